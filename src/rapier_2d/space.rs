//! What the adapter must know of `rapier2d`. Its plane is z = 0 in the evaluator's space.

use glam::{Quat, Vec3};
pub use rapier2d as engine;
use rapier2d::prelude::{
    AngVector, ContactData, IntegrationParameters, MassProperties, RigidBody, Rotation, Vector,
};

/// The start of a snapshot, and the call that gives one.
pub const SNAPSHOT: (&[u8; 8], &str) = (b"islerap2", "rapier_2d::Adapter::snapshot()");

/// Rapier's index for each axis of a joint, along and then about x, y and z. The plane locks the rest.
pub const JOINT_AXES: [Option<usize>; 6] = [Some(0), Some(1), None, None, None, Some(2)];

pub fn linear(vector: Vector) -> Vec3 {
    vector.extend(0.0)
}

pub fn angular(about_z: AngVector) -> Vec3 {
    Vec3::new(0.0, 0.0, about_z)
}

/// Halves the angle with a square root, which gives the same bits on every machine.
pub fn rotation(rotation: Rotation) -> Quat {
    let (cos, sin) = (rotation.cos(), rotation.sin());
    let (z, w) = if cos >= 0.0 { (sin, 1.0 + cos) } else { (1.0 - cos, sin) };
    Quat::from_xyzw(0.0, 0.0, z, w) / (z * z + w * w).sqrt()
}

pub fn own_rotation(rotation: Quat) -> Rotation {
    let [_, _, z, w] = rotation.to_array();
    Rotation::from_cos_sin_unchecked(w * w - z * z, 2.0 * w * z)
}

/// The shorter turn from one rotation to another.
pub fn turn(from: Rotation, to: Rotation) -> AngVector {
    (to * from.inverse()).angle()
}

/// The principal moments, and their frame.
pub fn inertia(properties: &MassProperties) -> (Vec3, Quat) {
    (Vec3::splat(properties.principal_inertia()), Quat::IDENTITY)
}

/// The angular acceleration that a torque gives a body.
pub fn turning(body: &RigidBody, torque: Vec3) -> Vec3 {
    angular(body.mass_properties().effective_world_inv_inertia * torque.z)
}

/// The torque of a unit impulse in the row that locks a joint about its one axis.
pub fn locked_turn(_frames: [Quat; 2], _axis: usize) -> Vec3 {
    Vec3::Z
}

/// A point's impulse of friction on the first body in the last substep, and its twist.
pub fn friction(point: &ContactData, normal: Vector) -> (Vec3, f32) {
    (linear(-normal.perp() * point.warmstart_tangent_impulse.x), 0.0)
}

/// Whether each point holds the friction of its whole manifold.
pub fn repeats_friction(_: &IntegrationParameters) -> bool {
    false
}
