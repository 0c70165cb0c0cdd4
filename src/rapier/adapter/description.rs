//! What one of Rapier's bodies is to the evaluator. Whatever Rapier takes must give a valid body.

use glam::{Quat, Vec3};

use super::engine::prelude::{RigidBody, RigidBodyType};
use super::space;
use super::timer::OwnSleep;
use crate::numbers::{is_sane, is_unit};
use crate::{Body, BodyKind, Limit, LockedAxes, Motion};

/// Stands for the radius of an unbounded shape, such as a half-space.
const UNBOUNDED_RADIUS: f32 = 1.0e6;

/// The largest number that is passed on to the evaluator.
pub const LARGEST: f32 = 1.0e17;
const MASSES: std::ops::RangeInclusive<f32> = 1.0 / LARGEST..=LARGEST;

pub fn kind_of(body: &RigidBody) -> BodyKind {
    match body.body_type() {
        RigidBodyType::Dynamic | RigidBodyType::SoftFrame => BodyKind::Dynamic,
        RigidBodyType::Fixed => BodyKind::Static,
        RigidBodyType::KinematicPositionBased | RigidBodyType::KinematicVelocityBased => {
            BodyKind::Kinematic
        }
    }
}

/// The force and torque that the user applied.
pub fn user_forces(body: &RigidBody) -> [Vec3; 2] {
    [space::linear(body.user_force()), space::angular(body.user_torque())]
}

/// Whether Rapier will simulate it. It disables a body that has a value which is not finite.
pub fn is_usable(body: &RigidBody) -> bool {
    body.is_enabled()
        && body.position().is_finite()
        && body.vels().is_finite()
        && body.center_of_mass().is_finite()
        && user_forces(body).iter().all(|it| it.is_finite())
        && body.gravity_scale().is_finite()
}

/// The nearest vector that the evaluator takes.
fn tame(vector: impl Into<Vec3>) -> [f32; 3] {
    vector.into().to_array().map(|c| if c.is_nan() { 0.0 } else { c.clamp(-LARGEST, LARGEST) })
}

pub fn tame_motion(motion: Motion) -> Motion {
    let is_rotation = is_sane(&motion.rotation) && is_unit(motion.rotation);
    Motion {
        position: tame(motion.position),
        rotation: if is_rotation { motion.rotation } else { Motion::IDENTITY.rotation },
        velocity: tame(motion.velocity),
        angular_velocity: tame(motion.angular_velocity),
    }
}

/// Whether a body's pose or forces had to be tamed, so that the evaluator cannot judge it.
pub fn is_wild(body: &RigidBody) -> bool {
    let [force, torque] = user_forces(body);
    let largest = space::linear(body.center_of_mass()).abs().max(force.abs()).max(torque.abs());
    largest.max_element().max(body.gravity_scale().abs()) > LARGEST
}

/// Writes a body's mass and size, and this force and torque, over `base`.
pub fn describe(body: &RigidBody, [force, torque]: [Vec3; 2], base: Body) -> Body {
    if base.kind() == BodyKind::Static {
        // Its mass changes with each collider that it gains, which must not wake all that is on it.
        return base;
    }
    let properties = &body.mass_properties().local_mprops;
    let (mass, (inertia, frame)) = (properties.mass(), space::inertia(properties));
    // Rapier takes a mass of zero as infinite, which to the evaluator is a lock.
    let has_mass = MASSES.contains(&mass);
    // Rapier's bits are in the order of the joints' axes in 3D. A plane locks those that it lacks.
    let is_locked = |axis: usize| {
        space::JOINT_AXES[axis].is_none() || body.locked_axes().bits() >> axis & 1 != 0
    };
    let (inertia, frame) = (inertia.to_array(), frame.normalize());
    base.with_mass(if has_mass { mass } else { 1.0 })
        .with_inertia(inertia.map(|moment| if moment.is_finite() { moment.max(0.0) } else { 0.0 }))
        .with_inertia_frame(if frame.is_finite() { frame } else { Quat::IDENTITY })
        .with_radius(body.mass_properties().max_extent().abs().min(UNBOUNDED_RADIUS))
        .with_gravity_scale(body.gravity_scale().clamp(-LARGEST, LARGEST))
        .with_locked_axes(LockedAxes::new(
            [0, 1, 2].map(|axis| !has_mass || is_locked(axis)),
            [3, 4, 5].map(is_locked),
        ))
        .with_force(tame(force))
        .with_torque(tame(torque))
}

/// Carries what changed among a body's own sleep settings in Rapier over to its limits.
pub fn with_own_sleep(mut body: Body, old: OwnSleep, new: OwnSleep) -> Body {
    use Limit::{
        Delay, LinearDrift, LinearSpeed, PointAngularSpeed, RotationalDrift, RotationalSpeed,
    };
    if new == old {
        return body;
    } else if new.can_sleep() != old.can_sleep() {
        body = body.with_can_sleep(new.can_sleep());
    }
    // Those that are as Rapier makes them leave the limit to the preset.
    let chosen = |own: OwnSleep| {
        let (usual, own) =
            (OwnSleep::usual(), if own.can_sleep() { own } else { OwnSleep::usual() });
        [
            // Rapier tests half the displacement against its threshold.
            (own.linear != usual.linear).then_some(2.0 * own.linear),
            (own.angular != usual.angular).then_some(own.angular),
            (own.delay != usual.delay).then_some(own.delay.max(0.0)),
        ]
    };
    let speeds = [LinearSpeed, RotationalSpeed, LinearDrift, RotationalDrift];
    let groups: [&[Limit]; 3] = [&speeds, &[PointAngularSpeed], &[Delay]];
    for ((group, old), new) in groups.into_iter().zip(chosen(old)).zip(chosen(new)) {
        if new != old {
            let kept = body
                .limits()
                .iter()
                .filter(|(limit, _)| !group.contains(limit))
                .collect::<Vec<_>>();
            let set = group.iter().filter_map(|&limit| Some((limit, new?)));
            body = body.with_limits(kept.into_iter().chain(set).collect());
        }
    }
    body
}
