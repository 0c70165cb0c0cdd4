//! Measures a body's motion from its change of pose.
//!
//! Rapier's own velocities hold what its solver had yet to cancel: metres a second on a loaded
//! chain that stands still.

use rapier3d::prelude::{PhysicsWorld, RigidBody, RigidBodyType, Rotation, Vector};

use super::Adapter;
use crate::{Limit, Motion};

/// Past this turn in one step, in radians, a change of pose may alias, so Rapier's figure is used.
const LARGEST_MEASURED_TURN: f32 = 1.0;

/// Changes of velocity up to this share of the speed limit are smoothed; larger ones count at once.
/// Jointed bodies that lie on the ground tremble by about 0.01 m/s for ever, which the acceleration
/// test would take for motion.
const TREMBLE: f32 = 0.3;

/// The time constant of that smoothing, in seconds.
const SMOOTHING: f32 = 0.1;

/// A body's centre of mass and orientation.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place {
    centre: Vector,
    rotation: Rotation,
}

impl Place {
    pub fn of(body: &RigidBody) -> Self {
        Self { centre: body.center_of_mass(), rotation: *body.rotation() }
    }

    /// About how far a point of a body of this radius is from where it was at `other`.
    pub fn distance(self, other: Self, radius: f32) -> f32 {
        let turn = self.rotation * other.rotation.conjugate();
        self.centre.distance(other.centre).max(2.0 * turn.xyz().length() * radius)
    }

    pub fn moving(self, velocity: Vector, spin: Vector) -> Motion {
        Motion {
            position: self.centre.to_array(),
            rotation: self.rotation.to_array(),
            velocity: velocity.to_array(),
            angular_velocity: spin.to_array(),
        }
    }
}

/// What measuring needs to know of a step.
pub(super) struct Gauge {
    inv_dt: f32,
    /// The square of the largest change of velocity that is smoothed.
    tremble_squared: f32,
    /// The share of such a change that is left out.
    lag: f32,
}

impl Adapter {
    pub(super) fn gauge(&self, world: &PhysicsWorld) -> Gauge {
        let parameters = &world.integration_parameters;
        let limit = self.speed_limit(Limit::LinearSpeed);
        Gauge {
            inv_dt: parameters.inv_dt(),
            tremble_squared: if limit.is_finite() { (TREMBLE * limit).powi(2) } else { 0.0 },
            lag: SMOOTHING / (SMOOTHING + parameters.dt),
        }
    }
}

/// A body's motion as the evaluator last heard it.
pub(super) struct Tracker {
    pub place: Place,
    velocity: Vector,
    spin: Vector,
}

impl Tracker {
    pub fn new(body: &RigidBody) -> Self {
        Self { place: Place::of(body), velocity: body.linvel(), spin: body.angvel() }
    }

    /// The speed of the centre or of the turning surface, whichever is greater.
    pub fn speed(&self, radius: f32) -> f32 {
        self.velocity.length().max(self.spin.length() * radius)
    }

    /// The motion since the last call.
    pub fn advance(&mut self, body: &RigidBody, gauge: &Gauge) -> Motion {
        let (before, now, inv_dt) = (self.place, Place::of(body), gauge.inv_dt);
        self.place = now;
        if inv_dt == 0.0 {
            return now.moving(self.velocity, self.spin);
        }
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
        let smoothed = |old: Vector, new: Vector, radius: f32| {
            let trembles = (old - new).length_squared() * radius * radius < gauge.tremble_squared;
            let lag = (old - new) * gauge.lag;
            // The lag ends at some point, before it can sink into slow subnormal numbers.
            let counts = lag.length_squared() > gauge.tremble_squared * f32::EPSILON;
            if trembles && counts { new + lag } else { new }
        };
        self.velocity = smoothed(self.velocity, (now.centre - before.centre) * inv_dt, 1.0);
        let radius = body.mass_properties().max_extent();
        self.spin = if radius > 0.0 { smoothed(self.spin, spin, radius) } else { spin };
        now.moving(self.velocity, self.spin)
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
