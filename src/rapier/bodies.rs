//! Follows Rapier's rigid bodies: what they are, and how they move.

use std::collections::BTreeMap;

use rapier3d::prelude::{
    LockedAxes as Locks, PhysicsWorld, RigidBody, RigidBodyActivation, RigidBodyHandle,
    RigidBodyType, Rotation, Vector,
};

use super::Adapter;
use super::holding::{Hold, OwnSleep};
use super::motion::{Place, kinematic_velocity};
use super::slots::Slots;
use crate::{Body, BodyHandle, BodyKind, Error, Limit, LockedAxes, Motion, State, Wake};

/// Stands for the radius of an unbounded shape, such as a half-space.
const UNBOUNDED_RADIUS: f32 = 1.0e6;

/// The masses that the evaluator takes.
const MASSES: std::ops::RangeInclusive<f32> = 1.0e-17..=1.0e17;

/// An enabled body.
pub(super) struct Tracked {
    pub handle: BodyHandle,
    /// The kind that the user gave it, also while it is frozen.
    pub kind: BodyKind,
    pub hold: Hold,
    pub own: OwnSleep,
    /// Where the evaluator last heard that it is.
    pub place: Place,
    /// The step at which its loads were last read for freezing.
    pub frozen_at: u64,
    /// The step at which Rapier finds its contacts anew, although it has not moved.
    pub refreshed: u64,
    /// The step at which it was added.
    pub born: u64,
}

/// The two-way map between Rapier's bodies and the evaluator's.
#[derive(Default)]
pub(super) struct Bodies {
    /// `None` for a disabled body, which the evaluator does not hold.
    pub slots: Slots<Option<Tracked>>,
    by_handle: Vec<RigidBodyHandle>,
    /// By the index of their handles.
    kinematic: BTreeMap<usize, RigidBodyHandle>,
    /// The kinematic bodies that move in this step.
    pub moving: Vec<RigidBodyHandle>,
    motions: Vec<Motion>,
}

impl Bodies {
    pub fn get(&self, body: RigidBodyHandle) -> Option<&Tracked> {
        self.slots.get(body.0)?.as_ref()
    }

    pub fn get_mut(&mut self, body: RigidBodyHandle) -> Option<&mut Tracked> {
        self.slots.get_mut(body.0)?.as_mut()
    }

    pub fn handle(&self, body: RigidBodyHandle) -> Option<BodyHandle> {
        self.get(body).map(|tracked| tracked.handle)
    }

    pub fn rapier_handle(&self, handle: BodyHandle) -> Option<RigidBodyHandle> {
        let body = *self.by_handle.get(handle.index())?;
        (self.handle(body)? == handle).then_some(body)
    }

    pub fn hold(&self, body: RigidBodyHandle) -> Option<Hold> {
        self.get(body).map(|tracked| tracked.hold)
    }

    pub fn is_frozen(&self, body: RigidBodyHandle) -> bool {
        self.hold(body) == Some(Hold::Frozen)
    }

    pub fn is_dynamic(&self, body: RigidBodyHandle) -> bool {
        self.get(body).is_some_and(|tracked| tracked.kind == BodyKind::Dynamic)
    }
}

fn kind_of(body: &RigidBody) -> BodyKind {
    match body.body_type() {
        RigidBodyType::Dynamic | RigidBodyType::SoftFrame => BodyKind::Dynamic,
        RigidBodyType::Fixed => BodyKind::Static,
        RigidBodyType::KinematicPositionBased | RigidBodyType::KinematicVelocityBased => {
            BodyKind::Kinematic
        }
    }
}

/// Whether Rapier will simulate it. It disables a body that has a value which is not finite.
fn is_usable(body: &RigidBody) -> bool {
    body.is_enabled()
        && body.position().is_finite()
        && body.vels().is_finite()
        && body.center_of_mass().is_finite()
        && (body.user_force() + body.user_torque()).is_finite()
        && body.gravity_scale().is_finite()
}

/// Writes a body's mass, size and forces over `base`.
fn describe(body: &RigidBody, base: Body) -> Body {
    let properties = &body.mass_properties().local_mprops;
    let (mass, inertia) = (properties.mass(), properties.principal_inertia().to_array());
    // Rapier takes a mass of zero as infinite, which to the evaluator is a lock.
    let has_mass = MASSES.contains(&mass);
    let locks = body.locked_axes();
    let linear =
        [Locks::TRANSLATION_LOCKED_X, Locks::TRANSLATION_LOCKED_Y, Locks::TRANSLATION_LOCKED_Z];
    let angular = [Locks::ROTATION_LOCKED_X, Locks::ROTATION_LOCKED_Y, Locks::ROTATION_LOCKED_Z];
    let frame = properties.principal_inertia_local_frame.normalize();
    base.with_mass(if has_mass { mass } else { 1.0 })
        .with_inertia(inertia.map(|moment| if moment.is_finite() { moment.max(0.0) } else { 0.0 }))
        .with_inertia_frame(if frame.is_finite() { frame } else { Rotation::IDENTITY })
        .with_radius(body.mass_properties().max_extent().min(UNBOUNDED_RADIUS))
        .with_gravity_scale(body.gravity_scale())
        .with_locked_axes(LockedAxes::new(
            linear.map(|axis| !has_mass || locks.contains(axis)),
            angular.map(|axis| locks.contains(axis)),
        ))
        .with_force(body.user_force())
        .with_torque(body.user_torque())
}

/// Carries what changed among a body's own sleep settings in Rapier over to its limits.
fn with_own_sleep(mut body: Body, old: OwnSleep, new: OwnSleep) -> Body {
    if new.can_sleep() != old.can_sleep() {
        body = body.with_can_sleep(new.can_sleep());
    }
    if new == old || !new.can_sleep() {
        return body;
    }
    let mut limits = body.limits();
    if new.linear != old.linear {
        // Rapier tests half the displacement against its threshold.
        for limit in
            [Limit::LinearSpeed, Limit::RotationalSpeed, Limit::LinearDrift, Limit::RotationalDrift]
        {
            limits = limits.with(limit, 2.0 * new.linear);
        }
    }
    if new.angular != old.angular {
        limits = limits.with(Limit::PointAngularSpeed, new.angular);
    }
    if new.delay != old.delay {
        limits = limits.with(Limit::Delay, new.delay.max(0.0));
    }
    body.with_limits(limits)
}

impl Adapter {
    /// Brings the evaluator's copy of a body up to date, adding or removing it as needed.
    ///
    /// `push` is the change of linear and angular velocity that the user made.
    pub(super) fn follow_body(
        &mut self,
        world: &mut PhysicsWorld,
        body: RigidBodyHandle,
        push: (Vector, Vector),
        wake: Wake,
    ) -> Result<(), Error> {
        let Some(rigid) = world.bodies.get(body) else {
            return self.forget_body(world, body);
        };
        if !is_usable(rigid) {
            self.forget_body(world, body)?;
            self.bodies.slots.insert(body.0, None);
            return Ok(());
        }
        let Some(tracked) = self.bodies.get_mut(body) else {
            return self.adopt_body(world, body);
        };

        let old = self.evaluator.body(tracked.handle)?;
        let kind = match tracked.hold {
            Hold::Frozen => BodyKind::Dynamic,
            Hold::Free | Hold::Parked => kind_of(rigid),
        };
        let (place, last) = (Place::of(rigid), old.motion());
        let moved = std::mem::replace(&mut tracked.place, place) != place;
        let mut motion = place.moving(
            Vector::from(last.velocity) + push.0,
            Vector::from(last.angular_velocity) + push.1,
        );
        if !moved {
            (motion.position, motion.rotation) = (last.position, last.rotation);
        }
        let mut new = describe(rigid, old).with_kind(kind).with_motion(motion);
        if let Some(own) = OwnSleep::of(rigid) {
            new = with_own_sleep(new, std::mem::replace(&mut tracked.own, own), own);
        }
        let changed_kind = std::mem::replace(&mut tracked.kind, kind) != kind;
        // Rapier's wake flag says nothing about what rests on a fixed or kinematic body.
        let always_wakes = changed_kind || (moved && kind != BodyKind::Dynamic);
        let wake = if always_wakes { Wake::Strong } else { wake };
        self.evaluator.edit_body(tracked.handle, &new, wake)?;

        if moved || push != Default::default() {
            self.edits.placed.extend(rigid.colliders());
        }
        if changed_kind {
            tracked.hold = Hold::Free;
            let index = tracked.handle.index();
            self.bodies.kinematic.remove(&index);
            return self.follow_attachments(world, body);
        }
        self.take_timer(world, body);
        Ok(())
    }

    fn adopt_body(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) -> Result<(), Error> {
        if let Some(removed) = self.bodies.slots.displaced_by(body.0) {
            self.forget_body(world, RigidBodyHandle(removed))?;
        }
        // Rapier leaves this until its next step.
        world.bodies[body].recompute_mass_properties_from_colliders(&world.colliders);
        let rigid = &world.bodies[body];
        let (kind, place) = (kind_of(rigid), Place::of(rigid));
        let usual = OwnSleep::from(&RigidBodyActivation::active());
        let own = OwnSleep::of(rigid).unwrap_or(usual);
        let asleep = kind == BodyKind::Dynamic && rigid.is_sleeping();
        let new = describe(rigid, Body::new(kind))
            .with_motion(place.moving(rigid.linvel(), rigid.angvel()))
            .with_asleep(asleep);
        let handle = self.evaluator.add_body(&with_own_sleep(new, usual, own))?;

        let by_handle = &mut self.bodies.by_handle;
        if by_handle.len() <= handle.index() {
            by_handle.resize(handle.index() + 1, RigidBodyHandle::invalid());
        }
        by_handle[handle.index()] = body;
        let tracked = Tracked {
            handle,
            kind,
            hold: Hold::Free,
            own,
            place,
            frozen_at: 0,
            refreshed: 0,
            born: self.step,
        };
        self.bodies.slots.insert(body.0, Some(tracked));
        self.follow_attachments(world, body)?;
        if asleep {
            self.park_unsolved(world, body);
            self.held.unsettled.push(body);
        }
        Ok(())
    }

    /// Sets up what depends on the kind of a body that is new, or of a new kind.
    fn follow_attachments(
        &mut self,
        world: &mut PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Result<(), Error> {
        self.take_timer(world, body);
        let rigid = &world.bodies[body];
        if let Some(handle) = self.bodies.handle(body).filter(|_| rigid.is_kinematic()) {
            self.bodies.kinematic.insert(handle.index(), body);
        }
        self.edits.recheck.extend(rigid.colliders());
        let joints = world.impulse_joints.attached_joints(body);
        self.edits.joints.extend(joints.map(|(.., joint, _)| (joint, true)));
        Ok(())
    }

    /// Removes a body from the evaluator, which wakes what it was linked to.
    pub(super) fn forget_body(
        &mut self,
        world: &mut PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Result<(), Error> {
        self.release_body(world, body);
        let Some(Some(tracked)) = self.bodies.slots.remove(body.0) else {
            return Ok(());
        };
        if tracked.kind == BodyKind::Kinematic {
            self.bodies.kinematic.remove(&tracked.handle.index());
        }
        self.remove_linked(tracked.handle)
    }

    /// Tells the evaluator how kinematic bodies are about to move, so that riders wake in time.
    pub(super) fn report_kinematic_bodies(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        let inv_dt = world.integration_parameters.inv_dt();
        let Bodies { slots, kinematic, moving, .. } = &mut self.bodies;
        moving.clear();
        for &body in kinematic.values() {
            let (Some(rigid), Some(Some(tracked))) =
                (world.bodies.get(body), slots.get_mut(body.0))
            else {
                continue;
            };
            let (velocity, spin) = kinematic_velocity(rigid, inv_dt);
            let place = Place::of(rigid);
            let moves = velocity != Vector::ZERO || spin != Vector::ZERO || place != tracked.place;
            if moves || self.evaluator.state(tracked.handle)? == State::Awake {
                tracked.place = place;
                self.evaluator.report(tracked.handle, &place.moving(velocity, spin))?;
            }
            if moves {
                moving.push(body);
            }
        }
        Ok(())
    }

    /// Reports the motion of the active set.
    pub(super) fn report_active_bodies(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        let inv_dt = world.integration_parameters.inv_dt();
        let Bodies { slots, by_handle, motions, .. } = &mut self.bodies;
        motions.clear();
        let mut unusual = Vec::new();
        for &handle in self.evaluator.active() {
            let body = by_handle.get(handle.index()).copied();
            let found = body.and_then(|body| {
                let tracked = slots.get_mut(body.0)?.as_mut()?;
                let rigid = world.bodies.get(body)?;
                (tracked.handle == handle).then_some((body, rigid, tracked))
            });
            let Some((body, rigid, tracked)) = found else {
                self.edits.rescan = true;
                motions.push(self.evaluator.motion(handle).unwrap_or(Motion::IDENTITY));
                continue;
            };
            // A step of no length measures nothing.
            motions.push(match inv_dt {
                0.0 => self.evaluator.motion(handle)?,
                _ => tracked.place.advance(rigid, inv_dt),
            });
            let plain = rigid.body_type() == RigidBodyType::Dynamic;
            if !plain || !rigid.is_enabled() || rigid.is_sleeping() {
                unusual.push((body, handle));
            }
        }
        self.evaluator.report_all(motions)?;

        for (body, handle) in unusual {
            let rigid = &world.bodies[body];
            if !rigid.is_enabled() || !rigid.is_dynamic() {
                self.edits.unseen.push(body);
            } else if rigid.is_sleeping() {
                self.held.slept_in_rapier.push(body);
            } else if !rigid.activation().is_eligible_for_sleep() {
                // A soft body's frame can stand still while its particles move.
                self.evaluator.wake(handle, Wake::Strong)?;
            }
        }
        Ok(())
    }
}
