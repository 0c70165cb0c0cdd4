//! Hands out bodies as the user knows them, and takes them back at the next step.
//!
//! A lent body is dynamic, and has the user's own sleep settings. Rapier finds all the contacts of a
//! body anew when its type changes, so a frozen one that comes back with nothing but new forces is
//! replaced by a copy from before, and its forces wait in the adapter until it thaws.

use rapier3d::prelude::{
    Aabb, PhysicsWorld, RigidBody, RigidBodyHandle, RigidBodySet, RigidBodyType, Vector,
};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Adapter;
use super::holding::Hold;
use super::timer::{JUST_STARTED, was_woken};
use super::traces::user_forces;
use crate::{BodyKind, Error, Wake};

/// A body as it was when the user got it.
#[derive(Clone, Serialize, Deserialize)]
struct Loan {
    body: RigidBodyHandle,
    hold: Hold,
    /// Rapier's flag and timer.
    sleep: (bool, f32),
    frozen: Option<Box<FrozenLoan>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct FrozenLoan {
    original: RigidBody,
    /// The body that was handed out, without its forces.
    rest: Vec<u8>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Loans {
    list: Vec<Loan>,
    pub bodies: FxHashSet<RigidBodyHandle>,
}

pub(super) fn set_forces(body: &mut RigidBody, [force, torque]: [Vector; 2]) {
    body.reset_forces(false);
    body.reset_torques(false);
    body.add_force(force, false);
    body.add_torque(torque, false);
}

/// A dynamic body's force and torque, and all its other fields as bytes.
fn take_apart(body: &mut RigidBody) -> ([Vector; 2], Vec<u8>) {
    let forces = user_forces(body);
    set_forces(body, [Vector::ZERO; 2]);
    let rest = postcard::to_extend(&*body, Vec::with_capacity(512)).unwrap_or_default();
    set_forces(body, forces);
    (forces, rest)
}

impl Adapter {
    /// Takes the place of `world.bodies.get_mut`. Impulses and forces must go through it under
    /// `frontier`, since Rapier drops those on a frozen body.
    ///
    /// The wake flags of Rapier's setters, `wake_up`, `sleep` and the body's own thresholds all
    /// keep their meaning.
    pub fn body_mut<'w>(
        &mut self,
        world: &'w mut PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Option<&'w mut RigidBody> {
        self.body_in(&mut world.bodies, body)
    }

    /// [`body_mut`](Self::body_mut) for a set of bodies that stands alone.
    pub fn body_in<'w>(
        &mut self,
        bodies: &'w mut RigidBodySet,
        body: RigidBodyHandle,
    ) -> Option<&'w mut RigidBody> {
        let rigid = bodies.get_mut(body)?;
        let tracked = self.bodies.get(body).filter(|it| it.kind == BodyKind::Dynamic);
        let Some(tracked) =
            tracked.filter(|_| !rigid.is_soft_frame() && self.loans.bodies.insert(body))
        else {
            return Some(rigid);
        };
        let (hold, before) = (tracked.hold, *rigid.activation());
        let is_frozen = hold == Hold::Frozen && rigid.body_type() == tracked.frozen_as;
        let original = is_frozen.then(|| rigid.clone());
        if is_frozen {
            rigid.set_body_type(RigidBodyType::Dynamic, false);
        }
        let own = tracked.own.updated_from(rigid);
        let lent = rigid.activation_mut();
        own.write(lent);
        if !was_woken(&before) {
            (lent.sleeping, lent.time_since_can_sleep) = (hold != Hold::Free, JUST_STARTED);
        }
        let frozen = original.map(|original| {
            let (forces, rest) = take_apart(rigid);
            set_forces(rigid, self.held.forces.remove(&body).unwrap_or(forces));
            Box::new(FrozenLoan { original, rest })
        });
        let sleep = (before.sleeping, before.time_since_can_sleep);
        self.loans.list.push(Loan { body, hold, sleep, frozen });
        Some(rigid)
    }

    /// Makes the frozen bodies in a box dynamic until the next step, for code that asks Rapier
    /// for their type or pushes them: a character controller, an explosion, a query for dynamic
    /// bodies. It only lends them: it wakes nothing, and those that nobody changes stay frozen.
    pub fn thaw_region(&mut self, world: &mut PhysicsWorld, region: Aabb) {
        if self.held.frozen == 0 {
            return;
        }
        let queries = world.query_pipeline();
        let parents = queries.intersect_aabb_conservative(region).filter_map(|(_, it)| it.parent());
        for body in parents.filter(|&body| self.bodies.is_frozen(body)).collect::<Vec<_>>() {
            self.body_mut(world, body);
        }
    }

    /// Ends all loans, and returns the bodies whose edits it has followed.
    pub(super) fn take_back(
        &mut self,
        world: &mut PhysicsWorld,
    ) -> Result<FxHashSet<RigidBodyHandle>, Error> {
        let Loans { list, mut bodies } = std::mem::take(&mut self.loans);
        for Loan { body, hold, sleep, frozen } in list {
            let (Some(tracked), Some(rigid)) = (self.bodies.get(body), world.bodies.get_mut(body))
            else {
                continue;
            };
            if let Some(frozen) = frozen.filter(|_| rigid.is_dynamic()) {
                let (forces, rest) = take_apart(rigid);
                if rest == frozen.rest && forces.iter().all(|force| force.is_finite()) {
                    *rigid = frozen.original;
                    self.held
                        .forces
                        .extend((forces != user_forces(rigid)).then_some((body, forces)));
                    bodies.remove(&body);
                    continue;
                }
            }

            let (handle, now) = (tracked.handle, *rigid.activation());
            let touched = now.time_since_can_sleep != JUST_STARTED;
            let wake = match (now.sleeping, touched, hold) {
                (true, ..) | (false, false, Hold::Free) => Wake::No,
                (false, true, _) => Wake::Strong,
                (false, false, Hold::Parked | Hold::Frozen) => Wake::Weak,
            };
            // Rapier's flag and timer change only by the evaluator's decision.
            let is_held = hold != Hold::Frozen && rigid.is_dynamic();
            let activation = rigid.activation_mut();
            (activation.sleeping, activation.time_since_can_sleep) =
                if is_held { sleep } else { (false, JUST_STARTED) };
            if hold == Hold::Frozen {
                self.note_thawed(world, body);
                self.held.lent_frozen.push(body);
            }
            self.follow_edited_body(world, body, wake, false)?;
            if now.sleeping && touched && self.bodies.is_dynamic(body) {
                self.evaluator.sleep(handle)?;
            }
        }
        Ok(bodies)
    }
}
