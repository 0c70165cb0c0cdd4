//! Turns a body's limits and radius into the plain bounds that the kernel compares with.

use bytemuck::{Pod, Zeroable};

use super::{SMOOTHING, TICKS_PER_SECOND};
use crate::{Limit, Profile, Settings};

/// Strict rest divides the drift limits by this. A servo at a tenth of the speed limit then stays
/// awake by a wide margin, while `f32` positions within 1 km of the origin can still pass.
const STRICTNESS: f64 = 100.0;

/// The limits in force for one body, in the host's units.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rules {
    limits: Profile,
    length_unit: f64,
    improved: bool,
    pub radius: f64,
    pub can_sleep: bool,
}

impl Rules {
    pub fn new(
        settings: &Settings,
        limits: &Profile,
        radius: f32,
        can_sleep: Option<bool>,
    ) -> Self {
        Self {
            limits: limits.over(&settings.limits),
            length_unit: settings.length_unit.into(),
            improved: settings.is_improved(),
            radius: radius.into(),
            can_sleep: settings.sleep_enabled && can_sleep.unwrap_or(settings.can_sleep_by_default),
        }
    }

    pub fn get(&self, limit: Limit) -> f64 {
        let value = f64::from(self.limits.resolve(limit));
        match limit {
            Limit::AngularSpeed | Limit::PointAngularSpeed | Limit::Delay => value,
            _ => value * self.length_unit,
        }
    }

    /// Two ticks short, so that steps whose `f32` lengths are rounded down still add up to it.
    pub fn delay_ticks(&self) -> u32 {
        ((self.get(Limit::Delay) * TICKS_PER_SECOND).round() as u32).saturating_sub(2)
    }

    /// A limit on the bounding sphere, in radians.
    pub fn in_radians(&self, length: f64) -> f64 {
        if self.radius > 0.0 { length / self.radius } else { f64::INFINITY }
    }

    /// The limit on angular speed that is in radians already.
    pub fn plain_spin_limit(&self) -> Limit {
        if self.radius > 0.0 { Limit::AngularSpeed } else { Limit::PointAngularSpeed }
    }

    /// How far a body may drift from its anchor.
    pub fn allowed_drift(&self, limit: Limit, strict: bool, dt: f32) -> f64 {
        let off = limit == Limit::RotationalDrift && !self.improved;
        if off || self.get(limit).is_infinite() {
            return f64::INFINITY;
        }
        let window = self.get(Limit::Delay).max(dt.into());
        self.get(limit) * window / if strict && self.improved { STRICTNESS } else { 1.0 }
    }

    pub fn thresholds(&self, strict: bool, dt: f32) -> RestThresholds {
        let on_sphere = |limit: Limit| self.in_radians(self.get(limit));
        let turn = self.in_radians(self.allowed_drift(Limit::RotationalDrift, strict, dt));
        RestThresholds {
            speed: bound(self.get(Limit::LinearSpeed)),
            spin: bound(on_sphere(Limit::RotationalSpeed).min(self.get(self.plain_spin_limit()))),
            drift: bound(self.allowed_drift(Limit::LinearDrift, strict, dt)),
            turn: bound(quaternion_distance(turn)),
            acceleration: bound(self.get(Limit::LinearAcceleration) * SMOOTHING),
            spin_acceleration: bound(on_sphere(Limit::RotationalAcceleration) * SMOOTHING),
            fast_speed: bound(self.get(Limit::NeighbourLinearSpeed)),
            fast_spin: bound(on_sphere(Limit::NeighbourRotationalSpeed)),
            delay: self.delay_ticks() | if self.can_sleep { 0 } else { RestThresholds::NEVER },
        }
    }
}

/// Bounds on the lengths of plain vectors. Bodies with equal limits and radius share one set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RestThresholds {
    pub speed: f32,
    pub spin: f32,
    pub drift: f32,
    /// On the distance between two quaternions.
    pub turn: f32,
    /// On the lag of the filter behind the velocity.
    pub acceleration: f32,
    pub spin_acceleration: f32,
    pub fast_speed: f32,
    pub fast_spin: f32,
    /// In ticks, with [`RestThresholds::NEVER`].
    pub delay: u32,
}

impl RestThresholds {
    /// The bit of `delay` that says the body is never ready.
    pub const NEVER: u32 = 1 << 31;
}

/// Keeps a bound where scaling by it cannot overflow. Only stillness passes the lowest, and every
/// valid value passes the highest.
fn bound(value: f64) -> f32 {
    value.clamp(1.0 / (1u64 << 40) as f64, (1u64 << 62) as f64) as f32
}

/// The distance between unit quaternions that differ by `angle`: 2 sin(angle / 4).
fn quaternion_distance(angle: f64) -> f64 {
    if angle > std::f64::consts::PI {
        return f64::INFINITY;
    }
    // The series is good to 1e-6 here and, unlike `sin`, the same on every platform.
    let x = angle / 4.0;
    2.0 * x * (1.0 - x * x / 6.0 * (1.0 - x * x / 20.0 * (1.0 - x * x / 42.0)))
}
