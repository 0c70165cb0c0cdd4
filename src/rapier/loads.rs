//! Decides which loads the evaluator needs, and when they can be read.
//!
//! Only `frontier` uses loads, and only around frozen bodies: a body's links are read once when it
//! freezes, and its links to awake bodies at each step. An island that sleeps whole needs none.

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle};
use rustc_hash::FxHashMap;

use super::Adapter;
use super::contact_loads::contact_loads;
use super::contacts::PairKey;
use super::holding::Hold;
use super::joint_loads::joint_load;

use crate::{Error, Link, Load};

/// The timing of the solve that just ran.
pub(super) struct Solve {
    pub dt: f32,
    usual_substeps: usize,
    /// The substeps that groups of bodies took beyond the usual; found when first needed.
    extra_substeps: Option<FxHashMap<RigidBodyHandle, usize>>,
}

impl Solve {
    /// The length of one substep for a link between these bodies.
    pub fn substep(&mut self, world: &PhysicsWorld, bodies: [Option<RigidBodyHandle>; 2]) -> f32 {
        let extra = self.extra_substeps.get_or_insert_with(|| extra_substeps(world));
        let extra = bodies.iter().flatten().filter_map(|body| extra.get(body));
        self.dt / (self.usual_substeps + extra.max().unwrap_or(&0)) as f32
    }
}

/// Rapier gives connected dynamic bodies the most substeps that one of them asks for.
fn extra_substeps(world: &PhysicsWorld) -> FxHashMap<RigidBodyHandle, usize> {
    let asking = world.active_bodies();
    let asking = asking.map(|(body, rigid)| (rigid.additional_solver_iterations(), body));
    let mut pending: Vec<_> = asking.filter(|&(extra, _)| extra > 0).collect();
    pending.sort_by_key(|&(extra, _)| extra);
    let mut found = FxHashMap::default();
    while let Some((extra, body)) = pending.pop() {
        let Some(rigid) = world.bodies.get(body).filter(|rigid| rigid.is_dynamic()) else {
            continue;
        };
        if found.contains_key(&body) {
            continue;
        }
        found.insert(body, extra);
        let pairs = rigid.colliders().iter().flat_map(|&own| world.contact_pairs_with(own));
        let touching = pairs
            .filter(|pair| pair.has_any_active_contact())
            .flat_map(|pair| [pair.collider1, pair.collider2])
            .filter_map(|collider| world.colliders.get(collider)?.parent());
        let jointed = world.impulse_joints_with(body).flat_map(|(a, b, ..)| [a, b]);
        let linked = world.multibody_joints.attached_bodies(body);
        pending.extend(touching.chain(jointed).chain(linked).map(|other| (extra, other)));
    }
    found
}

impl Adapter {
    /// `None` if impulses cannot be turned into forces: no time passed, or CCD split the step into
    /// parts whose lengths Rapier does not tell.
    pub(super) fn last_solve(&self, world: &PhysicsWorld) -> Option<Solve> {
        let parameters = &world.integration_parameters;
        let whole = world.physics_pipeline.counters.ccd.num_substeps <= 1;
        (whole && parameters.dt > 0.0).then_some(Solve {
            dt: parameters.dt,
            usual_substeps: parameters.num_solver_iterations.max(1),
            extra_substeps: None,
        })
    }

    /// Reports the loads between frozen bodies and awake ones. The evaluator keeps those between
    /// sleepers, and adds to them what they take up.
    pub(super) fn report_live_loads(
        &mut self,
        world: &PhysicsWorld,
        solve: &mut Solve,
    ) -> Result<(), Error> {
        if self.held.frozen == 0 {
            return Ok(());
        }
        let checking = self.evaluator.checking().iter();
        let checking = checking.filter_map(|&body| self.bodies.rapier_handle(body));
        let frozen: Vec<_> = checking.filter(|&body| self.bodies.is_frozen(body)).collect();
        let is_awake = |adapter: &Self, body| {
            adapter.bodies.is_dynamic(body) && adapter.bodies.hold(body) == Some(Hold::Free)
        };
        frozen.into_iter().try_for_each(|body| self.report_loads_of(world, solve, body, is_awake))
    }

    /// Makes a parked body's loads unknown, so that the evaluator takes it to be in balance. Should
    /// anything bear on it, Rapier will simulate it.
    pub(super) fn forget_loads_of(
        &mut self,
        world: &PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Result<(), Error> {
        let Some(handle) = self.bodies.handle(body).filter(|_| self.pairs.any_loaded) else {
            return Ok(());
        };
        for key in self.pairs_of(handle) {
            if self.pairs.by_key[&key].loaded != 0 {
                self.set_contact_loads(key, &[Load::new()], 0)?;
            }
        }
        for (.., joint, _) in world.impulse_joints_with(body) {
            if let Some(known) = self.joints.impulse.get_mut(joint.0)
                && std::mem::take(&mut known.loaded) != 0
                && let Some(link) = known.link
            {
                self.evaluator.report_load(link, &Load::new())?;
            }
        }
        Ok(())
    }

    /// Reports the loads of a body's links to the bodies that `wanted` picks.
    pub(super) fn report_loads_of(
        &mut self,
        world: &PhysicsWorld,
        solve: &mut Solve,
        body: RigidBodyHandle,
        wanted: impl Fn(&Self, RigidBodyHandle) -> bool,
    ) -> Result<(), Error> {
        let Some(handle) = self.bodies.handle(body) else {
            return Ok(());
        };
        self.pairs.any_loaded = true;
        let mut loads = Vec::new();
        for key in self.pairs_of(handle) {
            let parents = key.colliders().map(|side| self.parent_of(side));
            let other = parents[usize::from(parents[0] == Some(body))];
            let pair = &self.pairs.by_key[&key];
            if pair.sensor
                || pair.muted
                || pair.loaded == self.step
                || !wanted(self, other.unwrap_or(RigidBodyHandle::invalid()))
            {
                continue;
            }
            let substep = solve.substep(world, parents);
            contact_loads(world, key.colliders(), solve.dt, substep, &mut loads);
            self.set_contact_loads(key, &loads, self.step)?;
        }

        for (a, b, handle, joint) in world.impulse_joints_with(body) {
            if wanted(self, if a == body { b } else { a })
                && let Some(known) = self.joints.impulse.get_mut(handle.0)
                && std::mem::replace(&mut known.loaded, self.step) != self.step
                && let Some(link) = known.link
                && let Some(load) = joint_load(world, solve, handle, joint)
            {
                self.evaluator.report_load(link, &load)?;
            }
        }
        Ok(())
    }

    /// Gives a pair one link for each point, since a link takes up no torque about its own point.
    fn set_contact_loads(&mut self, key: PairKey, loads: &[Load], step: u64) -> Result<(), Error> {
        let (Some(pair), [first, further @ ..]) = (self.pairs.by_key.get_mut(&key), loads) else {
            return Ok(());
        };
        pair.loaded = step;
        self.evaluator.report_load(pair.link, first)?;
        while pair.points.len() > further.len()
            && let Some(link) = pair.points.pop()
        {
            self.evaluator.remove_link(link, false)?;
        }
        for (index, load) in further.iter().enumerate() {
            match pair.points.get(index) {
                Some(&link) => self.evaluator.report_load(link, load)?,
                None => {
                    let link = Link::contact(pair.ends[0], pair.ends[1]);
                    let link = link.with_closing_speed(0.0).with_load(*load);
                    pair.points.push(self.evaluator.add_link(&link, false)?);
                }
            }
        }
        Ok(())
    }
}
