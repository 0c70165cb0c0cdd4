//! Answers the user's questions about the load on a contact or a joint, whoever holds it now.

use rapier3d::prelude::{
    ColliderHandle, ImpulseJointHandle, PhysicsWorld, RigidBodyHandle, Vector,
};
use rustc_hash::FxHashSet;

use super::Adapter;
use super::contact_loads::contact_loads;
use super::contacts::PairKey;
use super::holding::Hold;
use super::joint_loads::joint_load;
use super::loads::resultant;
use crate::{Error, Load};

/// The same load on the other body.
fn opposite(load: Load) -> Load {
    let Some(force) = load.force() else { return load };
    load.with_force(-Vector::from(force)).with_torque(-Vector::from(load.torque()))
}

impl Adapter {
    /// What the collider `by` exerts on the collider `on`: a force at a point, and a torque. `None`
    /// if they do not touch, or neither is dynamic.
    ///
    /// Between sleepers this includes the load that the contact has taken up since they froze, which
    /// Rapier does not know. The force is unknown after a step that CCD split, and in a level that was
    /// loaded asleep.
    ///
    /// # Errors
    ///
    /// If the back end is a GPU that cannot be read.
    pub fn contact_load(
        &self,
        world: &PhysicsWorld,
        on: ColliderHandle,
        by: ColliderHandle,
    ) -> Result<Option<Load>, Error> {
        let key = PairKey::new(on, by);
        if self.pairs.by_key.get(&key).is_none_or(|pair| pair.sensor) {
            return Ok(None);
        }
        let load = self.pair_loads(world, &[key])?.pop();
        Ok(if key.colliders()[0] == on { load } else { load.map(opposite) })
    }

    /// What an impulse joint exerts on its first body, as [`contact_load`](Self::contact_load) gives it
    /// for a contact. `None` if the joint is disabled, or has yet to see a step.
    ///
    /// A weld in a loop of welds to the level keeps the load with which it froze. Keep its bodies
    /// [from freezing](Self::set_can_freeze) if you need more.
    ///
    /// # Errors
    ///
    /// If the back end is a GPU that cannot be read.
    pub fn joint_load(
        &self,
        world: &PhysicsWorld,
        joint: ImpulseJointHandle,
    ) -> Result<Option<Load>, Error> {
        let link = self.joints.impulse.get(joint.0).and_then(|it| it.link);
        let (Some(link), Some(now)) = (link, world.impulse_joints.get(joint)) else {
            return Ok(None);
        };
        let ends = [now.body1(), now.body2()];
        if self.evaluator.link(link).is_err() {
            return Ok(None);
        } else if self.is_solved(ends.map(Some))
            || !ends.iter().any(|&end| self.bodies.is_frozen(end))
        {
            let solve = self.last_solve_of(ends.map(Some));
            return Ok(Some(
                solve.and_then(|mut it| joint_load(world, &mut it, joint)).unwrap_or_default(),
            ));
        }
        for [end, other] in [ends, [ends[1], ends[0]]] {
            if let Some(branch) = self.branch(world, joint, [end, other]) {
                let point = (world.bodies[ends[1]].position() * now.data.local_frame2).translation;
                let borne = self.load_on(world, &branch, point)?;
                return Ok(Some(if end == ends[0] { opposite(borne) } else { borne }));
            }
        }
        Ok(self.evaluator.current_loads(&[link])?.pop())
    }

    /// The dynamic bodies that only this joint holds, from `end` on.
    fn branch(
        &self,
        world: &PhysicsWorld,
        joint: ImpulseJointHandle,
        [end, other]: [RigidBodyHandle; 2],
    ) -> Option<Vec<RigidBodyHandle>> {
        let (mut branch, mut seen, mut done) = (vec![end], FxHashSet::from_iter([end]), 0);
        while let Some(&body) = branch.get(done) {
            done += 1;
            if body == other || !self.bodies.is_dynamic(body) {
                return None;
            }
            let joints = world
                .impulse_joints_with(body)
                .filter(|it| it.2 != joint && it.3.data.is_enabled());
            branch.extend(joints.flat_map(|(a, b, ..)| [a, b]).filter(|&next| seen.insert(next)));
        }
        Some(branch)
    }

    /// The sum about `point` of these bodies' weights, applied forces and contacts.
    fn load_on(
        &self,
        world: &PhysicsWorld,
        bodies: &[RigidBodyHandle],
        point: Vector,
    ) -> Result<Load, Error> {
        let mut loads = vec![Load::new().with_point(point)];
        for handle in bodies.iter().filter_map(|&body| self.bodies.handle(body)) {
            let (body, keys) = (self.evaluator.body(handle)?, self.pairs_of(handle));
            let force =
                world.gravity * body.gravity_scale() * body.mass() + Vector::from(body.force());
            loads.push(
                Load::new()
                    .with_force(force)
                    .with_torque(body.torque())
                    .with_point(body.motion().position),
            );
            for (key, load) in keys.iter().zip(self.pair_loads(world, &keys)?) {
                loads.push(if self.pairs.by_key[key].ends[0] == handle {
                    load
                } else {
                    opposite(load)
                });
            }
        }
        Ok(resultant(&loads))
    }

    fn is_solved(&self, ends: [Option<RigidBodyHandle>; 2]) -> bool {
        ends.into_iter()
            .flatten()
            .any(|end| self.bodies.is_dynamic(end) && self.bodies.hold(end) == Some(Hold::Free))
    }

    /// For each of these linked pairs, the load on its first collider.
    pub(super) fn pair_loads(
        &self,
        world: &PhysicsWorld,
        keys: &[PairKey],
    ) -> Result<Vec<Load>, Error> {
        // What Rapier knows, or else how many links the evaluator is asked about.
        let (mut found, mut links) = (Vec::new(), Vec::new());
        for key in keys {
            let ([a, b], pair) = (key.colliders(), &self.pairs.by_key[key]);
            let ends = [a, b].map(|side| self.parent_of(side));
            let is_frozen = ends.into_iter().flatten().any(|end| self.bodies.is_frozen(end));
            let contact = world.contact_pair(a, b).filter(|it| {
                it.has_any_active_contact()
                    && (self.is_solved(ends) || !is_frozen && it.total_impulse_magnitude() > 0.0)
            });
            found.push(match (contact, self.last_solve_of(ends)) {
                (Some(contact), Some(mut solve)) => {
                    let times = [solve.dt, solve.substep(world, ends)];
                    contact_loads(world, contact, a, times, &mut solve.loads);
                    Ok(resultant(&solve.loads))
                }
                (Some(_), None) => Ok(Load::new()),
                (None, _) => {
                    links.extend(std::iter::once(&pair.link).chain(&pair.points));
                    Err(1 + pair.points.len())
                }
            });
        }
        let mut held = self.evaluator.current_loads(&links)?.into_iter();
        let mut sum = |count| {
            let loads: Vec<_> = held.by_ref().take(count).collect();
            if loads.iter().any(|load| load.force().is_some()) {
                resultant(&loads)
            } else {
                Load::new()
            }
        };
        Ok(found.into_iter().map(|known| known.unwrap_or_else(&mut sum)).collect())
    }
}
