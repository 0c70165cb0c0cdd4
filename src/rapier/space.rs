//! What the adapter must know of `rapier3d`, and not of `rapier2d`. The evaluator's space is the same.

use glam::{Quat, Vec3};
pub use rapier3d as engine;
use rapier3d::prelude::{
    AngVector, ContactData, FrictionModel, IntegrationParameters, MassProperties, RigidBody,
    Rotation, Vector,
};
use rapier3d::utils::{AngularInertiaOps, RotationOps};

/// The start of a snapshot, and the call that gives one.
pub const SNAPSHOT: (&[u8; 8], &str) = (b"islerapr", "rapier::Adapter::snapshot()");

/// Rapier's index for each axis of a joint, along and then about x, y and z.
pub const JOINT_AXES: [Option<usize>; 6] = [Some(0), Some(1), Some(2), Some(3), Some(4), Some(5)];

pub fn linear(vector: Vector) -> Vec3 {
    vector
}

pub fn angular(vector: AngVector) -> Vec3 {
    vector
}

pub fn rotation(rotation: Rotation) -> Quat {
    rotation
}

pub fn own_rotation(rotation: Quat) -> Rotation {
    rotation
}

/// The shorter turn from one rotation to another.
pub fn turn(from: Rotation, to: Rotation) -> AngVector {
    let turn = to * from.conjugate();
    (if turn.w < 0.0 { -turn } else { turn }).to_scaled_axis()
}

/// The principal moments, and their frame.
pub fn inertia(properties: &MassProperties) -> (Vec3, Quat) {
    (properties.principal_inertia(), properties.principal_inertia_local_frame)
}

/// The angular acceleration that a torque gives a body.
pub fn turning(body: &RigidBody, torque: Vec3) -> Vec3 {
    body.mass_properties().effective_world_inv_inertia.transform_vector(torque)
}

/// The torque of a unit impulse in the row that locks a joint about one of its axes.
pub fn locked_turn([first, second]: [Quat; 2], axis: usize) -> Vec3 {
    first.diff_conj1_2_tr(&second).col(axis) * 1.0_f32.copysign(first.dot(second))
}

/// A point's impulse of friction on the first body in the last substep, and its twist.
pub fn friction(point: &ContactData, _normal: Vector) -> (Vec3, f32) {
    (point.warmstart_tangent_world, point.warmstart_twist_impulse)
}

/// Whether each point holds the friction of its whole manifold.
pub fn repeats_friction(parameters: &IntegrationParameters) -> bool {
    parameters.friction_model == FrictionModel::Simplified
}
