//! Measures a body's motion from its change of pose.
//!
//! Rapier's own velocities hold what its solver had yet to cancel: metres a second on a loaded
//! chain that stands still.

use rapier3d::prelude::{RigidBody, RigidBodyType, Rotation, Vector};
use serde::{Deserialize, Serialize};

use super::timer::looks_frozen;
use crate::Motion;

/// Past this turn in one step, in radians, a change of pose may alias, so Rapier's figure is used.
const LARGEST_MEASURED_TURN: f32 = 1.0;

/// A body's centre of mass and orientation.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Place {
    centre: Vector,
    rotation: Rotation,
}

impl Place {
    pub fn of(body: &RigidBody) -> Self {
        // A fixed body's centre of mass shifts with each collider that comes or goes, and nothing moves.
        let is_level = body.is_fixed() && !looks_frozen(body);
        Self {
            centre: if is_level { body.translation() } else { body.center_of_mass() },
            rotation: *body.rotation(),
        }
    }

    pub fn moving(self, velocity: Vector, spin: Vector) -> Motion {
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
        let spin = if body.angvel().length_squared() > (LARGEST_MEASURED_TURN * inv_dt).powi(2) {
            body.angvel()
        } else if now.rotation == before.rotation {
            Vector::ZERO
        } else {
            // The series of 2 asin(s) / s, for s = sin(angle / 2).
            let turn = now.rotation * before.rotation.conjugate();
            let scale = 2.0 + turn.xyz().length_squared() / 3.0;
            turn.xyz() * (scale * inv_dt).copysign(turn.w)
        };
        now.moving((now.centre - before.centre) * inv_dt, spin)
    }
}

/// The linear and angular velocity that a kinematic body will have in the coming step.
pub(super) fn kinematic_velocity(body: &RigidBody, inv_dt: f32) -> (Vector, Vector) {
    let (from, to) = (body.position(), body.next_position());
    if body.body_type() != RigidBodyType::KinematicPositionBased {
        (body.linvel(), body.angvel())
    } else if from == to {
        (Vector::ZERO, Vector::ZERO)
    } else {
        let centre = body.local_center_of_mass();
        let turn = to.rotation * from.rotation.conjugate();
        let turn = if turn.w < 0.0 { -turn } else { turn };
        let shift = *to * centre - *from * centre;
        (shift * inv_dt, turn.to_scaled_axis() * inv_dt)
    }
}
