//! Which numbers are valid. The calls and the kernels of every back end agree on it, bit for bit.

use crate::{Error, Result};

/// Numbers of this size or more count as infinite, so that scaling one never overflows.
pub(crate) const HUGE: f32 = (1u64 << 60) as f32;

/// Timers count microseconds in 31 bits, and must hold a delay plus a step.
pub(crate) const MAX_DELAY: f32 = 1000.0;

pub(crate) fn is_sane(values: &[f32]) -> bool {
    values.iter().all(|value| value.abs() < HUGE)
}

/// The bounds on a quaternion's squared length, with components scaled by 2^13: 1 ± 1/8.
pub(crate) const UNIT_RANGE: [i32; 2] = [7 << 23, 9 << 23];

/// A quaternion's component, scaled by 2^13.
pub(crate) fn coarse(component: f32) -> i32 {
    (component * 8192.0).clamp(-16384.0, 16384.0) as i32
}

pub(crate) fn is_unit(q: [f32; 4]) -> bool {
    (UNIT_RANGE[0]..=UNIT_RANGE[1]).contains(&q.iter().map(|&c| coarse(c).pow(2)).sum())
}

pub(crate) fn require(
    holds: bool,
    what: &'static str,
    value: impl std::fmt::Debug,
    need: &'static str,
) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(Error::InvalidValue { what, value: format!("{value:?}"), need })
}

pub(crate) fn finite(what: &'static str, values: &[f32]) -> Result<()> {
    require(is_sane(values), what, values, "finite and below 1e18")
}

pub(crate) fn non_negative(what: &'static str, value: f32) -> Result<()> {
    require((0.0..HUGE).contains(&value), what, value, "zero or more, and below 1e18")
}

pub(crate) fn unit_quaternion(what: &'static str, q: [f32; 4]) -> Result<()> {
    let holds = is_sane(&q) && is_unit(q);
    require(holds, what, q, "a quaternion [x, y, z, w] of length 1")
}
