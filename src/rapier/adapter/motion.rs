//! Measures a body's motion from its change of pose.
//!
//! Rapier's own velocities hold what its solver had yet to cancel: metres a second on a loaded
//! chain that stands still.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::engine::prelude::{
    AngVector, PhysicsWorld, Pose, RigidBody, RigidBodyHandle, RigidBodyType, Vector,
};
use super::space;
use crate::Motion;

/// Past this turn in one step, in radians, a change of pose may alias, so Rapier's figure is used.
const LARGEST_MEASURED_TURN: f32 = 1.0;

/// A body's centre of mass and orientation.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Place {
    centre: Vec3,
    rotation: Quat,
}

impl Place {
    pub fn of(body: &RigidBody) -> Self {
        // A fixed body's centre of mass shifts with each collider that comes or goes, and nothing moves.
        let centre = if body.is_fixed() { body.translation() } else { body.center_of_mass() };
        Self { centre: space::linear(centre), rotation: space::rotation(*body.rotation()) }
    }

    /// About the most that a point within `radius` of the centre lies from where it does in `other`.
    pub fn distance(self, other: Self, radius: f32) -> f32 {
        let turn = self.rotation * other.rotation.conjugate();
        self.centre.distance(other.centre) + 2.0 * turn.xyz().length() * radius
    }

    /// Puts a body here, at rest.
    pub fn restore(self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        let (body, rotation) = (&mut world.bodies[body], space::own_rotation(self.rotation));
        let centre = Vector::from_slice(&self.centre.to_array());
        let origin = centre - rotation * body.local_center_of_mass();
        body.set_position(Pose::from_parts(origin, rotation), false);
        body.set_vels(Default::default(), false);
        for &own in body.colliders() {
            let collider = &mut world.colliders[own];
            let offset = collider.position_wrt_parent().copied().unwrap_or_default();
            collider.set_position(body.position() * offset);
        }
    }

    pub fn moving(self, velocity: Vec3, spin: Vec3) -> Motion {
        Motion {
            position: self.centre.to_array(),
            rotation: self.rotation.to_array(),
            velocity: velocity.to_array(),
            angular_velocity: spin.to_array(),
        }
    }

    /// Moves to where the body is, and gives its motion on the way.
    pub fn advance(&mut self, body: &RigidBody, inv_dt: f32) -> Motion {
        let now = Self::of(body);
        let before = std::mem::replace(self, now);
        let own = space::angular(body.angvel());
        let spin = if own.length_squared() > (LARGEST_MEASURED_TURN * inv_dt).powi(2) {
            own
        } else if now.rotation == before.rotation {
            Vec3::ZERO
        } else {
            // The series of 2 asin(s) / s, for s = sin(angle / 2).
            let turn = now.rotation * before.rotation.conjugate();
            let scale = 2.0 + turn.xyz().length_squared() / 3.0;
            turn.xyz() * (scale * inv_dt).copysign(turn.w)
        };
        now.moving((now.centre - before.centre) * inv_dt, spin)
    }
}

/// Rapier's linear and angular velocity.
pub fn velocities(body: &RigidBody) -> [Vec3; 2] {
    [space::linear(body.linvel()), space::angular(body.angvel())]
}

/// The linear and angular velocity that a kinematic body will have in the coming step.
pub fn kinematic_velocity(body: &RigidBody, inv_dt: f32) -> (Vector, AngVector) {
    let (from, to) = (body.position(), body.next_position());
    if body.body_type() != RigidBodyType::KinematicPositionBased {
        (body.linvel(), body.angvel())
    } else if from == to {
        Default::default()
    } else {
        let centre = body.local_center_of_mass();
        let shift = *to * centre - *from * centre;
        (shift * inv_dt, space::turn(from.rotation, to.rotation) * inv_dt)
    }
}
