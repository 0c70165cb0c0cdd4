//! The two ways in which Rapier is made to leave a body alone: parking and freezing.
//!
//! Rapier's own timer is set never to run out. To park a body, the adapter winds that timer to its
//! end, and Rapier puts the island to sleep before its next solve. `RigidBody::sleep` would not do:
//! while Rapier has yet to split an island it goes on moving such a body, without its joints.
//!
//! A frozen body has no delay at all, so it sleeps in Rapier whenever its island there has nothing
//! awake. The next step cuts its links to other frozen bodies, which leaves most in islands of their own.

use super::bodies::{Bodies, Hold};
use super::engine::prelude::{PhysicsWorld, RigidBody, RigidBodyHandle};
use super::motion::Place;
use super::records::sort_bodies;
use super::space;
use super::timer::{AT_ONCE, JUST_STARTED, NEVER, OwnSleep, looks_frozen};
use crate::BodyKind;

/// Makes Rapier, with no adapter, find all the links of a body anew.
fn reconnect(world: &mut PhysicsWorld, body: RigidBodyHandle) {
    let Some(rigid) = world.bodies.get(body) else { return };
    for &own in rigid.colliders() {
        let collider = &mut world.colliders[own];
        let groups = collider.collision_groups();
        collider.set_collision_groups(groups.with_filter(!groups.filter));
        collider.set_collision_groups(groups);
    }
    for joint in world.impulse_joints_with(body).map(|(.., it, _)| it).collect::<Vec<_>>() {
        world.impulse_joints.get_mut(joint, false);
    }
    world.wake_up(body, true);
}

impl Bodies {
    /// Stops Rapier's timer from deciding for a dynamic body. A soft body keeps its own.
    pub fn take_timer(&self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        let (Some(tracked), Some(rigid)) = (self.get(body), world.bodies.get(body)) else {
            return;
        };
        let held = OwnSleep::from(rigid.activation());
        let wanted = match tracked.hold {
            _ if rigid.is_soft_frame() => return,
            Hold::Frozen => OwnSleep::FROZEN,
            Hold::Parked if held.delay.to_bits() == AT_ONCE.to_bits() => {
                OwnSleep { delay: AT_ONCE, ..OwnSleep::TAKEN }
            }
            Hold::Parked => OwnSleep::TAKEN,
            // Rapier keeps one that cannot sleep awake by itself, and a saved world keeps that.
            Hold::Free if tracked.kind != BodyKind::Dynamic || !tracked.own.can_sleep() => {
                tracked.own
            }
            Hold::Free if self.may_freeze => OwnSleep::SIMULATED,
            Hold::Free => OwnSleep::TAKEN,
        };
        // Rapier rebuilds its solver's graph after any mutable access, so none is made in vain.
        if held != wanted {
            wanted.write(world.bodies[body].activation_mut());
        }
    }

    /// Makes Rapier simulate a body.
    pub fn free(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        self.disturbed |= self.hold(body) == Some(Hold::Parked);
        self.set_hold(body, Hold::Free);
        world.wake_up(body, true);
        self.take_timer(world, body);
    }

    pub fn park(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        if self.is_frozen(body) {
            // Rapier restores the contacts only of a body that is awake there.
            world.wake_up(body, true);
            self.stirred = true;
        }
        self.set_hold(body, Hold::Parked);
        let Some(rigid) = world.bodies.get_mut(body).filter(|it| !it.is_soft_frame()) else {
            return;
        };
        // Rapier keeps a body awake above this spin, whatever its thresholds.
        if space::angular(rigid.angvel()).length() >= std::f32::consts::FRAC_PI_2 {
            rigid.set_angvel(Default::default(), false);
        }
        let activation = rigid.activation_mut();
        OwnSleep::TAKEN.write(activation);
        activation.time_since_can_sleep = NEVER;
    }

    /// Parks a body whose contacts Rapier has yet to find.
    ///
    /// Finding them restarts its timer. With no delay it falls asleep all the same, unsolved.
    pub fn park_unsolved(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle, step: u64) {
        self.park(world, body);
        if let (Some(tracked), Some(rigid)) = (self.get_mut(body), world.bodies.get_mut(body))
            && !rigid.is_soft_frame()
        {
            tracked.refreshed = step;
            rigid.activation_mut().time_until_sleep = AT_ONCE;
            self.hurried.push(body);
        }
    }

    /// Ends the step without delay that [`Self::park_unsolved`] began.
    pub fn end_hurry(&mut self, world: &mut PhysicsWorld) {
        for body in std::mem::take(&mut self.hurried) {
            if self.hold(body) == Some(Hold::Parked)
                && let Some(rigid) = world.bodies.get_mut(body)
            {
                let activation = rigid.activation_mut();
                activation.time_until_sleep = NEVER;
                activation.time_since_can_sleep = NEVER;
            }
        }
    }

    pub fn freeze(
        &mut self,
        world: &mut PhysicsWorld,
        body: RigidBodyHandle,
        impact_speed: f32,
        step: u64,
    ) {
        let (Some(tracked), Some(rigid)) = (self.get_mut(body), world.bodies.get_mut(body)) else {
            return;
        };
        (tracked.refreshed, tracked.was_held) = (step, !rigid.is_sleeping());
        if self.frozen == 0 {
            (self.lightest, self.touchiest) = (f32::MAX, f32::MAX);
        }
        self.lightest = self.lightest.min(rigid.mass());
        self.touchiest = self.touchiest.min(impact_speed);
        self.set_hold(body, Hold::Frozen);
        rigid.set_vels(Default::default(), false);
        let activation = rigid.activation_mut();
        OwnSleep::FROZEN.write(activation);
        activation.time_since_can_sleep = JUST_STARTED;
    }

    /// Has Rapier look at the links of the bodies that are to be rewired, which it does only for awake ones.
    pub fn stir_rewired(&mut self, world: &mut PhysicsWorld) {
        sort_bodies(&mut self.rewired);
        for &body in &self.rewired {
            if self.hold(body).is_some_and(|hold| hold != Hold::Parked) {
                self.stirred |= world.bodies.get(body).is_some_and(RigidBody::is_sleeping);
                world.wake_up(body, false);
            }
        }
    }

    /// For a frozen body that was locked in a step. Rounding may have changed the last bits of its pose.
    pub fn note_held(&mut self, body: RigidBodyHandle, rigid: &RigidBody) {
        if let Some(tracked) = self.get_mut(body) {
            (tracked.place, tracked.was_held) = (Place::of(rigid), !rigid.is_sleeping());
        }
    }

    /// Gives a body its own sleep settings back.
    pub fn release(&self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        let Some(tracked) = self.get(body).filter(|it| it.kind == BodyKind::Dynamic) else {
            return;
        };
        let Some(rigid) = world.bodies.get_mut(body).filter(|it| !it.is_soft_frame()) else {
            return;
        };
        let own = tracked.own.updated_from(rigid);
        let activation = rigid.activation_mut();
        own.write(activation);
        let has_slept = activation.time_since_can_sleep == NEVER || activation.sleeping;
        activation.time_since_can_sleep = if has_slept { own.delay } else { 0.0 };
    }

    /// Leaves the world to Rapier.
    pub fn release_all(&mut self, world: &mut PhysicsWorld) {
        let frozen = world.bodies.iter().filter(|(_, rigid)| looks_frozen(rigid));
        self.rewired.extend(frozen.map(|(body, _)| body));
        for body in self.slots.indices().map(RigidBodyHandle) {
            self.release(world, body);
        }
        for &body in &self.rewired {
            if let Some(rigid) = world.bodies.get_mut(body).filter(|it| looks_frozen(it)) {
                OwnSleep::usual().updated_from(rigid).write(rigid.activation_mut());
            }
            reconnect(world, body);
        }
    }
}
