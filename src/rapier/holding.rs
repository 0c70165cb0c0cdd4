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
    ActiveCollisionTypes, PhysicsWorld, RigidBody, RigidBodyActivation, RigidBodyHandle,
    RigidBodyType, RigidBodyVelocity, Vector,
};

use super::Adapter;
use super::freezing::Wait;
use crate::BodyKind;

/// The delay and the thresholds of a body whose sleep the adapter decides.
const NEVER: f32 = f32::MAX;

/// What the adapter has done to a dynamic body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hold {
    Free,
    /// Asleep in Rapier, or free to fall asleep as soon as Rapier's island allows.
    Parked,
    /// Kinematic or fixed in Rapier.
    Frozen,
}

/// The sleep settings that the user gave a body.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct OwnSleep {
    pub linear: f32,
    pub angular: f32,
    pub delay: f32,
}

impl From<&RigidBodyActivation> for OwnSleep {
    fn from(activation: &RigidBodyActivation) -> Self {
        Self {
            linear: activation.normalized_linear_threshold,
            angular: activation.angular_threshold,
            delay: activation.time_until_sleep,
        }
    }
}

impl OwnSleep {
    const TAKEN: Self = Self { linear: NEVER, angular: NEVER, delay: NEVER };

    /// The settings that a body holds, unless they are the adapter's.
    pub fn of(body: &RigidBody) -> Option<Self> {
        let held = Self::from(body.activation());
        (held.linear != NEVER && held.angular != NEVER && held.delay != NEVER).then_some(held)
    }

    pub fn can_sleep(self) -> bool {
        self.linear >= 0.0 && self.angular >= 0.0 && self.delay < NEVER
    }

    fn write(self, activation: &mut RigidBodyActivation) {
        activation.normalized_linear_threshold = self.linear;
        activation.angular_threshold = self.angular;
        activation.time_until_sleep = self.delay;
    }
}

/// The bodies whose hold needs attention.
#[derive(Default)]
pub(super) struct Held {
    /// The number of frozen bodies.
    pub frozen: usize,
    /// Whether a body changed its type since the last solve. Rapier then wakes all that is near it.
    pub retyped: bool,
    /// Thawed since the last solve.
    pub thawed: Vec<RigidBodyHandle>,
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
            BodyKind::Dynamic => OwnSleep::TAKEN,
            _ => tracked.own,
        };
        // Rapier rebuilds its solver's graph after any mutable access, so none is made in vain.
        if OwnSleep::from(rigid.activation()) != wanted {
            wanted.write(world.bodies[body].activation_mut());
        }
    }

    /// Makes Rapier simulate a body.
    pub(super) fn free(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        if let Some(tracked) = self.bodies.get_mut(body).filter(|own| own.hold == Hold::Frozen) {
            tracked.record.thawed(self.step);
        }
        self.thaw(world, body);
        if let Some(tracked) = self.bodies.get_mut(body) {
            tracked.hold = Hold::Free;
            world.wake_up(body, true);
        }
        self.take_timer(world, body);
    }

    pub(super) fn park(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        let (Some(tracked), Some(rigid)) = (self.bodies.get_mut(body), world.bodies.get_mut(body))
        else {
            return;
        };
        if std::mem::replace(&mut tracked.hold, Hold::Parked) == Hold::Free {
            tracked.wait = Wait::new(self.step, tracked.tracker.place);
        }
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
            rigid.activation_mut().time_until_sleep = 0.0;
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

    /// Whether a body is a moving link of a multibody, or a frame of a soft body.
    pub(super) fn is_special(world: &PhysicsWorld, body: RigidBodyHandle) -> bool {
        let is_link = world.multibody_joints.rigid_body_link(body).is_some();
        let rigid = world.bodies.get(body);
        rigid.is_some_and(|rigid| rigid.is_soft_frame() || (is_link && rigid.is_dynamic()))
    }

    /// Whether changing a body's type holds it still and hides no load on it.
    ///
    /// Rapier moves the links of a multibody and the frames of a soft body whatever their type,
    /// and reports no usable force for what is joined to them, or touches a soft body.
    pub(super) fn can_freeze(world: &PhysicsWorld, body: RigidBodyHandle) -> bool {
        let is_soft = |body| world.bodies.get(body).is_some_and(RigidBody::is_soft_frame);
        let is_special = |body| Self::is_special(world, body);
        let mut joints = world.impulse_joints.attached_joints(body);
        if is_special(body) || joints.any(|(a, b, ..)| is_special(a) || is_special(b)) {
            return false;
        }
        if world.soft_bodies.is_empty() {
            return true;
        }
        let mut pins = world.soft_bodies.iter().flat_map(|(_, soft)| soft.particle_attachments());
        let colliders = world.bodies.get(body).map_or(&[][..], RigidBody::colliders);
        let pairs = colliders.iter().flat_map(|&own| world.contact_pairs_with(own));
        let mut neighbours = pairs
            .flat_map(|pair| [pair.collider1, pair.collider2])
            .filter_map(|collider| world.colliders.get(collider)?.parent());
        !pins.any(|pin| pin.body == body) && !neighbours.any(is_soft)
    }

    pub(super) fn freeze(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        let (Some(tracked), Some(rigid)) = (self.bodies.get_mut(body), world.bodies.get_mut(body))
        else {
            return;
        };
        if std::mem::replace(&mut tracked.hold, Hold::Frozen) == Hold::Frozen {
            return;
        }
        tracked.refreshed = self.step;
        self.held.frozen += 1;
        self.held.retyped = true;
        let jointed = world.impulse_joints.attached_joints(body).next().is_some();
        let (frozen_type, with_fixed) = if jointed {
            (RigidBodyType::Fixed, ActiveCollisionTypes::FIXED_FIXED)
        } else {
            (RigidBodyType::KinematicVelocityBased, ActiveCollisionTypes::KINEMATIC_FIXED)
        };
        rigid.set_vels(RigidBodyVelocity::zero(), false);
        rigid.set_body_type(frozen_type, false);
        let activation = rigid.activation_mut();
        OwnSleep::TAKEN.write(activation);
        activation.time_until_sleep = 0.0;

        // Its contacts with the level, and the level's sensors, stay real.
        for index in 0..rigid.colliders().len() {
            let collider = world.bodies[body].colliders()[index];
            let own = world.colliders[collider].active_collision_types();
            if own.contains(ActiveCollisionTypes::DYNAMIC_FIXED) {
                self.set_added_types(world, collider, with_fixed);
            }
        }
    }

    fn thaw(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        let Some(tracked) = self.bodies.get_mut(body) else {
            return;
        };
        if tracked.hold != Hold::Frozen {
            return;
        }
        tracked.hold = Hold::Free;
        self.held.frozen -= 1;
        let Some(rigid) = world.bodies.get_mut(body) else {
            return;
        };
        self.held.retyped = true;
        self.held.thawed.push(body);
        rigid.set_body_type(RigidBodyType::Dynamic, true);
        for index in 0..rigid.colliders().len() {
            let collider = world.bodies[body].colliders()[index];
            self.set_added_types(world, collider, ActiveCollisionTypes::empty());
        }
    }

    /// Gives a body its own type and sleep settings back.
    pub(super) fn release_body(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        self.thaw(world, body);
        if let Some(tracked) = self.bodies.get(body)
            && let Some(rigid) = world.bodies.get_mut(body)
            && OwnSleep::of(rigid).is_none()
        {
            let activation = rigid.activation_mut();
            tracked.own.write(activation);
            activation.time_since_can_sleep = match tracked.hold {
                Hold::Parked => tracked.own.delay,
                Hold::Free | Hold::Frozen => 0.0,
            };
        }
    }

    pub(super) fn release_bodies(&mut self, world: &mut PhysicsWorld) {
        for index in self.bodies.slots.indices().collect::<Vec<_>>() {
            self.release_body(world, RigidBodyHandle(index));
        }
    }
}
