//! What the rest kernel reads and writes, on every back end.
//!
//! The rule itself is `reference/rest.rs`. Its twins are `cpu/rest.rs` and `shaders/rest.wgsl`.

pub(crate) mod exact;
mod table;
pub(crate) mod thresholds;
pub(crate) mod verdict;

use bytemuck::{Pod, Zeroable};

pub(crate) use table::ThresholdTable;
pub(crate) use thresholds::RestThresholds;
pub(crate) use verdict::Verdicts;

use crate::Motion;

/// Timers count microseconds.
pub(crate) const TICKS_PER_SECOND: f64 = 1e6;

/// The time constant of the velocity filter, in seconds. Velocity noise passes up to this times
/// the acceleration limit. At 0.1, an acceleration 1% over the limit shows within a delay of 0.5.
pub(crate) const SMOOTHING: f64 = 0.1;

/// The filter holds velocities with this many more bits than the tests use, so that a step of a
/// tenth of a millisecond still moves it.
pub(crate) const FILTER_BITS: u32 = 4;
/// The largest velocity that the filter holds. One this large fails the acceleration test.
pub(crate) const FILTER_RANGE: i32 = 1 << 29;
/// The filter lags a velocity by at most this: 8 to 16 times the limit. However hard an impact
/// was, the filter has forgotten it within three time constants.
pub(crate) const FILTER_LAG: i32 = 1 << 21;

/// A *swing* is a reversal of the acceleration. This many in a row, each within [`SWING_TICKS`] of
/// the last, are a tremble. A fall, a bounce and the fall after it are only three.
pub(crate) const TREMBLE: u32 = 4;
/// An acceleration that keeps its direction for this long, or for the delay, is sustained.
pub(crate) const SWING_TICKS: u32 = 500_000;

/// The bit of a timer that says the body is ready. The rest counts ticks since the anchor.
pub(crate) const READY: u32 = 1 << 31;

/// The bit of [`RestState::failed_test`] that says the anchor, the filter and the swings are out of date. A body
/// that passes the neighbour speed keeps none of them, so that judging it takes little more than its velocity.
pub(crate) const UNTRACKED: u32 = 1 << 28;

/// What a step's length means to the kernels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Step {
    pub ticks: u32,
    /// The filter closes `leak / 2^(10 + leak_shift)` of its lag.
    pub leak: i32,
    pub leak_shift: u32,
    /// Whether verdicts carry the `FAST` bit.
    pub frontier: u32,
}

impl Step {
    pub fn new(dt: f32, ticks: u32, frontier: bool) -> Self {
        // Backward Euler: under steady acceleration the lag is exactly acceleration × SMOOTHING,
        // whatever the step.
        let mut leak = f64::from(dt) / (SMOOTHING + f64::from(dt)) * 1024.0;
        let mut leak_shift = 0;
        while leak < 512.0 && leak_shift < 20 {
            leak *= 2.0;
            leak_shift += 1;
        }
        Self { ticks, leak: (leak.round() as i32).min(1023), leak_shift, frontier: frontier.into() }
    }
}

/// What the kernel remembers of an awake body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RestState {
    /// The pose that drift is measured from: position, then rotation.
    pub anchor: [f32; 7],
    /// Low-passed linear and angular velocity.
    pub filter: [i32; 6],
    pub timer: u32,
    /// The last failed test and what it measured: see [`exact::pack_failure`] and [`UNTRACKED`].
    pub failed_test: u32,
    /// From the bottom: the ticks within which the next swing must come (20 bits), the number of
    /// swings in a row (four), and a bit for each component that the last made negative (six). Once
    /// the ticks have run out, the acceleration is sustained.
    pub swings: u32,
}

/// How a body's [`RestState`] starts again. A greater value includes the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RestReset {
    /// Only the filter, whose unit follows the acceleration limits.
    Filter = 1,
    /// Everything, as if the body had rested for the delay.
    Ready = 2,
    /// Everything, with the whole delay to go.
    Restart = 3,
}

impl RestState {
    pub fn after_reset(
        self,
        reset: RestReset,
        motion: &Motion,
        thresholds: &RestThresholds,
    ) -> Self {
        let words = motion.words().map(|c| if crate::numbers::is_sane(&[c]) { c } else { 0.0 });
        let limits = [thresholds.acceleration, thresholds.spin_acceleration];
        let filter = std::array::from_fn(|i| exact::for_filter(words[7 + i], limits[i / 3]));
        if reset == RestReset::Filter {
            return Self { filter, swings: 0, ..self };
        }
        let timer = if reset == RestReset::Ready { READY } else { 0 };
        Self { anchor: std::array::from_fn(|i| words[i]), filter, timer, ..Self::default() }
    }
}

/// The tests, in the order in which a failure is reported.
pub(crate) mod test {
    pub const SPEED: u32 = 1;
    pub const SPIN: u32 = 2;
    pub const DRIFT: u32 = 3;
    pub const TURN: u32 = 4;
    pub const ACCELERATION: u32 = 5;
    pub const SPIN_ACCELERATION: u32 = 6;
    pub const INVALID: u32 = 7;
}
