//! The two ways in which Rapier is made to leave a body alone: parking and freezing.
//!
//! Rapier's own timer is set never to run out. To park a body, the adapter winds that timer to its
//! end, and Rapier puts the island to sleep before its next solve. `RigidBody::sleep` would not do:
//! while Rapier has yet to split an island it goes on moving such a body, without its joints.
//!
//! A frozen body is kinematic. Rapier keeps it in the solver while it touches an awake body, and
//! puts it to sleep otherwise, so the inside of a frozen pile costs nothing. One with joints is
//! fixed instead, as Rapier would go on solving the joints between kinematic bodies.

use rapier3d::prelude::{
    ActiveCollisionTypes as Types, PhysicsWorld, RigidBody, RigidBodyHandle, RigidBodyType,
    RigidBodyVelocity, Vector,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Adapter;
use super::lending::set_forces;
use super::timer::{AT_ONCE, JUST_STARTED, NEVER, OwnSleep};
use crate::{BodyKind, Limit};

/// Rapier splits an island at most once in this many steps.
const SPLIT_PERIOD: u64 = 16;
/// So few frozen bodies in the wrong island cost less than splitting it.
const LEFT_BEHIND: usize = 16;

/// What the adapter has done to a dynamic body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Hold {
    Free,
    /// Asleep in Rapier, or free to fall asleep as soon as Rapier's island allows.
    Parked,
    /// Kinematic or fixed in Rapier.
    Frozen,
}

/// The bodies whose hold needs attention.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Held {
    /// The number of frozen bodies.
    #[serde(skip)]
    pub frozen: usize,
    /// None of them has less mass than this.
    pub lightest: f32,
    /// Nor a lower impact speed than this.
    pub touchiest: f32,
    /// The force and torque of those on which they changed while they stayed frozen.
    pub forces: FxHashMap<RigidBodyHandle, [Vector; 2]>,
    /// Whether a body changed its type since the last solve. Rapier then wakes all that is near it.
    pub retyped: bool,
    /// Whether a parked body was woken or touched since the last solve.
    pub disturbed: bool,
    /// The step of the last freeze, until Rapier's islands have been split after it.
    pub unsplit_since: Option<u64>,
    /// Fixed for one step, to have them split.
    pub splitter: Option<RigidBodyHandle>,
    /// Thawed since the last solve.
    pub thawed: Vec<RigidBodyHandle>,
    /// Frozen since the last solve.
    pub newly_frozen: Vec<RigidBodyHandle>,
    /// Parked with no delay, for one step.
    pub hurried: Vec<RigidBodyHandle>,
    /// Thawed only to be handed to the user.
    pub lent_frozen: Vec<RigidBodyHandle>,
    /// Their hold may not match their state, although no event says so.
    pub unsettled: Vec<RigidBodyHandle>,
    /// Awake, but put to sleep in Rapier by other hands.
    pub slept_in_rapier: Vec<RigidBodyHandle>,
}

impl Adapter {
    /// Stops Rapier's timer from deciding for a dynamic body. A soft body keeps its own.
    pub(super) fn take_timer(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        let (Some(tracked), Some(rigid)) = (self.bodies.get(body), world.bodies.get(body)) else {
            return;
        };
        if tracked.hold == Hold::Frozen || rigid.is_soft_frame() {
            return;
        }
        let wanted = match tracked.kind {
            // Rapier keeps one that cannot sleep awake by itself, and a saved world keeps that.
            BodyKind::Dynamic if tracked.own.can_sleep() || tracked.hold == Hold::Parked => {
                OwnSleep::TAKEN
            }
            _ => tracked.own,
        };
        let held = OwnSleep::from(rigid.activation());
        let is_hurried = tracked.hold == Hold::Parked && held.delay.to_bits() == AT_ONCE.to_bits();
        let wanted = OwnSleep { delay: if is_hurried { AT_ONCE } else { wanted.delay }, ..wanted };
        // Rapier rebuilds its solver's graph after any mutable access, so none is made in vain.
        if held != wanted {
            wanted.write(world.bodies[body].activation_mut());
        }
    }

    /// Makes Rapier simulate a body.
    pub(super) fn free(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        self.thaw(world, body);
        if let Some(tracked) = self.bodies.get_mut(body) {
            self.held.disturbed |= std::mem::replace(&mut tracked.hold, Hold::Free) == Hold::Parked;
            world.wake_up(body, true);
        }
        self.take_timer(world, body);
    }

    pub(super) fn park(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        let (Some(tracked), Some(rigid)) = (self.bodies.get_mut(body), world.bodies.get_mut(body))
        else {
            return;
        };
        tracked.hold = Hold::Parked;
        if !rigid.is_soft_frame() {
            // Rapier keeps a body awake above this spin, whatever its thresholds.
            if rigid.angvel().length() >= std::f32::consts::FRAC_PI_2 {
                rigid.set_angvel(Vector::ZERO, false);
            }
            let activation = rigid.activation_mut();
            OwnSleep::TAKEN.write(activation);
            activation.time_since_can_sleep = NEVER;
        }
    }

    /// Parks a body whose contacts Rapier has yet to find.
    ///
    /// Finding them restarts its timer. With no delay it falls asleep all the same, unsolved.
    pub(super) fn park_unsolved(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        self.thaw(world, body);
        self.park(world, body);
        if let (Some(tracked), Some(rigid)) =
            (self.bodies.get_mut(body), world.bodies.get_mut(body))
            && !rigid.is_soft_frame()
        {
            tracked.refreshed = self.step;
            rigid.activation_mut().time_until_sleep = AT_ONCE;
            self.held.hurried.push(body);
        }
    }

    /// Ends the step without delay that [`Self::park_unsolved`] began.
    pub(super) fn end_hurry(&mut self, world: &mut PhysicsWorld) {
        for body in std::mem::take(&mut self.held.hurried) {
            if self.bodies.hold(body) == Some(Hold::Parked)
                && let Some(rigid) = world.bodies.get_mut(body)
            {
                let activation = rigid.activation_mut();
                activation.time_until_sleep = NEVER;
                activation.time_since_can_sleep = NEVER;
            }
        }
    }

    /// With `stays_warm`, Rapier keeps its contacts with other frozen bodies, and so their warm starts.
    pub(super) fn freeze(
        &mut self,
        world: &mut PhysicsWorld,
        body: RigidBodyHandle,
        stays_warm: bool,
    ) {
        let (Some(tracked), Some(rigid)) = (self.bodies.get_mut(body), world.bodies.get_mut(body))
        else {
            return;
        };
        if std::mem::replace(&mut tracked.hold, Hold::Frozen) == Hold::Frozen {
            return;
        }
        tracked.refreshed = self.step;
        let impact = self.evaluator.limit_of(tracked.handle, Limit::ImpactSpeed).unwrap_or(0.0);
        if self.held.frozen == 0 {
            (self.held.lightest, self.held.touchiest) = (f32::MAX, f32::MAX);
        }
        self.held.lightest = self.held.lightest.min(rigid.mass());
        self.held.touchiest = self.held.touchiest.min(impact);
        self.held.frozen += 1;
        self.held.unsplit_since.get_or_insert(self.step);
        self.held.retyped = true;
        self.held.newly_frozen.push(body);
        let jointed = world.impulse_joints.attached_joints(body).next().is_some();
        // It goes on meeting dynamic bodies, the level, and the level's sensors.
        let (with_dynamic, with_fixed);
        (tracked.frozen_as, with_dynamic, with_fixed) = if jointed {
            (RigidBodyType::Fixed, Types::DYNAMIC_FIXED, Types::FIXED_FIXED)
        } else {
            (
                RigidBodyType::KinematicVelocityBased,
                Types::DYNAMIC_KINEMATIC,
                Types::KINEMATIC_FIXED,
            )
        };
        let with_frozen = if stays_warm { Types::KINEMATIC_KINEMATIC } else { Types::empty() };
        rigid.set_vels(RigidBodyVelocity::zero(), false);
        rigid.set_body_type(tracked.frozen_as, false);
        let activation = rigid.activation_mut();
        OwnSleep { delay: AT_ONCE, ..OwnSleep::TAKEN }.write(activation);
        activation.time_since_can_sleep = JUST_STARTED;

        for index in 0..rigid.colliders().len() {
            let collider = world.bodies[body].colliders()[index];
            let meets_level =
                world.colliders[collider].active_collision_types().contains(Types::DYNAMIC_FIXED);
            let with_fixed = if meets_level { with_fixed } else { Types::empty() };
            self.set_added_types(world, collider, with_dynamic | with_fixed | with_frozen);
        }
    }

    /// Rapier's `detect_collisions` empties its list of changed bodies without telling its islands.
    pub(super) fn retype_again(&mut self, world: &mut PhysicsWorld) {
        for &body in self.held.newly_frozen.iter().chain(&self.held.thawed) {
            if let Some(rigid) = world.bodies.get_mut(body) {
                let body_type = rigid.body_type();
                rigid.set_body_type(RigidBodyType::KinematicPositionBased, false);
                rigid.set_body_type(body_type, false);
            }
        }
    }

    /// When many contacts end in one step, Rapier leaves some bodies in an island that they no longer
    /// touch, and goes on colliding them: 300 in a heap of 2,000. It splits an island afresh only
    /// when that loses a member, so one such body is made fixed for a step.
    pub(super) fn split_islands(&mut self, world: &mut PhysicsWorld) {
        let (body, body_type) = match self.held.splitter.take() {
            Some(body) => (Some(body), RigidBodyType::KinematicVelocityBased),
            None if self
                .held
                .unsplit_since
                .take_if(|since| self.step >= *since + SPLIT_PERIOD)
                .is_some() =>
            {
                let is_left_behind = |(body, rigid): &(RigidBodyHandle, &RigidBody)| {
                    let pairs =
                        rigid.colliders().iter().flat_map(|&own| world.contact_pairs_with(own));
                    let mut sides = pairs
                        .filter(|pair| pair.has_any_active_contact())
                        .flat_map(|pair| [pair.collider1, pair.collider2]);
                    rigid.is_kinematic()
                        && self.bodies.is_frozen(*body)
                        && sides.all(|side| {
                            self.parent_of(side).is_none_or(|other| {
                                !world.bodies.get(other).is_some_and(RigidBody::is_dynamic)
                            })
                        })
                };
                self.held.splitter = world
                    .active_bodies()
                    .filter(is_left_behind)
                    .nth(LEFT_BEHIND)
                    .map(|(body, _)| body);
                (self.held.splitter, RigidBodyType::Fixed)
            }
            None => return,
        };
        if let Some(body) = body
            && let Some(tracked) = self.bodies.get_mut(body).filter(|own| own.hold == Hold::Frozen)
            && world.impulse_joints_with(body).next().is_none()
            && let Some(rigid) = world.bodies.get_mut(body)
        {
            (tracked.refreshed, self.held.retyped) = (self.step, true);
            tracked.frozen_as = body_type;
            rigid.set_body_type(body_type, false);
        }
    }

    fn thaw(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        let Some(tracked) = self.bodies.get(body).filter(|it| it.hold == Hold::Frozen) else {
            return;
        };
        // The user may have given it another type, or even the same one while it was lent.
        let is_ours = |it: &&mut RigidBody| {
            it.body_type() == tracked.frozen_as && !self.loans.bodies.contains(&body)
        };
        if let Some(rigid) = world.bodies.get_mut(body).filter(is_ours) {
            rigid.set_body_type(RigidBodyType::Dynamic, true);
        }
        self.note_thawed(world, body);
    }

    /// Ends the freezing of a body that has the user's type again.
    pub(super) fn note_thawed(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        let Some(tracked) = self.bodies.get_mut(body).filter(|it| it.hold == Hold::Frozen) else {
            return;
        };
        (tracked.hold, tracked.velocity) = (Hold::Free, Default::default());
        self.held.frozen -= 1;
        let forces = self.held.forces.remove(&body);
        let Some(rigid) = world.bodies.get_mut(body) else {
            return;
        };
        self.held.retyped = true;
        self.held.thawed.push(body);
        if let Some(forces) = forces {
            // Rapier drops forces on a body of any other type.
            let body_type = rigid.body_type();
            rigid.set_body_type(RigidBodyType::Dynamic, false);
            set_forces(rigid, forces);
            rigid.set_body_type(body_type, false);
        }
        for index in 0..rigid.colliders().len() {
            let collider = world.bodies[body].colliders()[index];
            self.set_added_types(world, collider, Types::empty());
        }
    }

    /// Gives a body its own type and sleep settings back.
    pub(super) fn release_body(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        self.thaw(world, body);
        if let Some(tracked) = self.bodies.get(body).filter(|it| it.kind == BodyKind::Dynamic)
            && let Some(rigid) = world.bodies.get_mut(body).filter(|it| !it.is_soft_frame())
        {
            let own = tracked.own.updated_from(rigid);
            let activation = rigid.activation_mut();
            own.write(activation);
            // A lent body may only pretend to sleep.
            activation.sleeping &=
                tracked.hold != Hold::Free || activation.time_since_can_sleep != JUST_STARTED;
            activation.time_since_can_sleep =
                if activation.time_since_can_sleep == NEVER || activation.sleeping {
                    own.delay
                } else {
                    0.0
                };
        }
    }

    pub(super) fn release_bodies(&mut self, world: &mut PhysicsWorld) {
        for index in self.bodies.slots.indices().collect::<Vec<_>>() {
            self.release_body(world, RigidBodyHandle(index));
        }
    }
}
