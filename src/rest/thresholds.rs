//! Turns a body's limits and radius into the plain bounds that the kernel compares with.

use bytemuck::{Pod, Zeroable};

use super::exact::{exceeds, gap, scale};
use super::{SMOOTHING, TICKS_PER_SECOND};
use crate::Limit;
use crate::world::limits::BodyLimits;

/// Strict rest divides the drift limits by this. A servo at a tenth of the speed limit then stays
/// awake by a wide margin, while `f32` positions within 1 km of the origin can still pass.
const STRICTNESS: f64 = 100.0;

/// Two ticks short, so that steps whose `f32` lengths are rounded down still add up to it.
pub(crate) fn delay_ticks(limits: &BodyLimits) -> u32 {
    ((limits.get(Limit::Delay) * TICKS_PER_SECOND).round() as u32).saturating_sub(2)
}

/// Whether a velocity is under half the speed limit. The twin of `is_creeping` in `shaders/device/`.
pub(crate) fn is_creeping(velocity: [f32; 3], limit: f32) -> bool {
    let half = limit / 2.0;
    let [x, y, z] = velocity.map(|c| gap(c, 0.0, scale(half)));
    !exceeds([x, y, z, 0], half)
}

/// For how many ticks a resting body must be simulated before this acceleration is sure to fail a
/// test. It is at least one. It is at most the delay, since a body whose timer restarts is watched
/// for no longer than that either.
pub(crate) fn ticks_to_notice(limits: &BodyLimits, is_creeping: bool, acceleration: f32) -> u32 {
    if acceleration == 0.0 {
        return 1;
    }
    // It may be moving the other way. The acceleration test is no help, since it lets a body off
    // that has been trembling.
    let change = bound(limits.get(Limit::LinearSpeed)) * if is_creeping { 1.5 } else { 2.0 };
    let ticks = (change / acceleration * TICKS_PER_SECOND as f32) as u32;
    ticks.saturating_add(1).min(delay_ticks(limits)).max(1)
}

/// For how many ticks a body that a check has woken must be simulated, before the least load which wakes it
/// is sure to show. It starts from rest, and so has no tremble for the acceleration test to let off.
pub(crate) fn ticks_to_show_a_load(limits: &BodyLimits) -> u32 {
    let ticks = |(wake, acceleration)| {
        let (load, noticed) = (limits.get(wake), 2.0 * limits.get(acceleration));
        let by_speed = ticks_to_notice(limits, true, load as f32);
        let by_acceleration = (SMOOTHING * noticed / load * TICKS_PER_SECOND).ceil() as u32;
        if noticed <= load { by_speed.min(by_acceleration) } else { by_speed }
    };
    let linear = (Limit::WakeLinearAcceleration, Limit::LinearAcceleration);
    ticks(linear).max(ticks((Limit::WakeRotationalAcceleration, Limit::RotationalAcceleration)))
}

/// How far a body may drift from its anchor.
pub(crate) fn allowed_drift(limits: &BodyLimits, limit: Limit, strict: bool, dt: f32) -> f64 {
    let off = limit == Limit::RotationalDrift && !limits.improved;
    if off || limits.get(limit).is_infinite() {
        return f64::INFINITY;
    }
    let window = limits.get(Limit::Delay).max(dt.into());
    limits.get(limit) * window / if strict && limits.improved { STRICTNESS } else { 1.0 }
}

/// The thresholds on linear and angular acceleration, which also set the unit of the filter.
pub(crate) fn filter_units(limits: &BodyLimits) -> [f32; 2] {
    let angular = limits.in_radians(limits.get(Limit::RotationalAcceleration));
    [limits.get(Limit::LinearAcceleration), angular].map(|limit| bound(limit * SMOOTHING))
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

    pub fn new(limits: &BodyLimits, strict: bool, dt: f32) -> Self {
        let on_sphere = |limit: Limit| limits.in_radians(limits.get(limit));
        let drift = |limit: Limit| allowed_drift(limits, limit, strict, dt);
        let [acceleration, spin_acceleration] = filter_units(limits);
        Self {
            speed: bound(limits.get(Limit::LinearSpeed)),
            spin: bound(
                on_sphere(Limit::RotationalSpeed).min(limits.get(limits.plain_spin_limit())),
            ),
            drift: bound(drift(Limit::LinearDrift)),
            turn: bound(quaternion_distance(limits.in_radians(drift(Limit::RotationalDrift)))),
            acceleration,
            spin_acceleration,
            fast_speed: bound(limits.get(Limit::NeighbourLinearSpeed)),
            fast_spin: bound(on_sphere(Limit::NeighbourRotationalSpeed)),
            delay: delay_ticks(limits) | if limits.can_sleep { 0 } else { Self::NEVER },
        }
    }
}

/// Keeps a bound where scaling by it cannot overflow. Only stillness passes the lowest, and every
/// valid value passes the highest.
pub(crate) fn bound(value: f64) -> f32 {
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
