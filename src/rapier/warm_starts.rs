//! Keeps the warm starts that freezing would lose, or makes up for them.
//!
//! Rapier drops the contacts between frozen bodies, and after a thaw builds their impulses up from
//! nothing. Meanwhile a light body under a heavy load gives way, an arch spreads, and a wall comes to
//! share its weight differently. So bodies that freeze a few at a time keep their contacts. For the
//! others that would cost too much, and the solver gets more iterations in the step of the thaw.

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle, Vector};
use rustc_hash::FxHashMap;

use super::Adapter;
use crate::Error;

/// One iteration is added for each such distance that the load alone would move the body in a step.
const GIVE: f32 = 0.01;
/// A stack of seven with a top ten times as heavy dips by 5.8 mm with none, 2.4 with two, and 1.1 with four.
const MOST_ITERATIONS: usize = 4;
/// So many bodies of one island may freeze at once and keep their contacts. If all did, Rapier would spend
/// three times as long on a `wall` of 1,200.
const MOST_KEPT_WARM: usize = 32;

impl Adapter {
    /// For each of the bodies that freeze now, whether it keeps its contacts with frozen ones.
    pub(super) fn stay_warm(&self, freezing: &[RigidBodyHandle]) -> Vec<bool> {
        let island = |&body| self.evaluator.island_of(self.bodies.handle(body)?).ok()?;
        let mut counts = FxHashMap::<_, usize>::default();
        freezing.iter().for_each(|body| *counts.entry(island(body)).or_default() += 1);
        freezing.iter().map(|body| counts[&island(body)] <= MOST_KEPT_WARM).collect()
    }

    /// Returns the bodies that got more iterations, each with the number that the user gave it.
    pub(super) fn add_iterations(
        &self,
        world: &mut PhysicsWorld,
    ) -> Result<Vec<(RigidBodyHandle, usize)>, Error> {
        let mut raised = Vec::new();
        let parameters = world.integration_parameters;
        for &body in &self.held.thawed {
            let (Some(handle), Some(rigid)) = (self.bodies.handle(body), world.bodies.get(body))
            else {
                continue;
            };
            let mut heaviest = 0.0_f32;
            for key in self.pairs_of(handle) {
                let pair = &self.pairs.by_key[&key];
                let mut ends = key.colliders().into_iter().filter_map(|side| self.parent_of(side));
                if pair.muted && !ends.any(|end| self.bodies.is_frozen(end)) {
                    let mut force = Vector::ZERO;
                    for &link in std::iter::once(&pair.link).chain(&pair.points) {
                        force += Vector::from(
                            self.evaluator.link(link)?.load().force().unwrap_or_default(),
                        );
                    }
                    heaviest = heaviest.max(force.length());
                }
            }
            let give = heaviest / rigid.mass() * parameters.dt.powi(2) / parameters.length_unit;
            let wanted = ((give / GIVE) as usize).min(MOST_ITERATIONS);
            let own = rigid.additional_pgs_iterations();
            if wanted > own && rigid.is_dynamic() {
                raised.push((body, own));
                world.bodies[body].set_additional_pgs_iterations(wanted);
            }
        }
        Ok(raised)
    }
}

pub(super) fn restore_iterations(world: &mut PhysicsWorld, raised: Vec<(RigidBodyHandle, usize)>) {
    for (body, own) in raised {
        if let Some(rigid) = world.bodies.get_mut(body) {
            rigid.set_additional_pgs_iterations(own);
        }
    }
}
