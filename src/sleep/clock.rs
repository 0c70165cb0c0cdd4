//! Simulated time.

/// A step counts for at most this, 18 minutes, which is longer than any delay.
const MAX_TICKS: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    pub now: Instant,
    /// The length of the last step that was judged.
    pub last_dt: f32,
}

/// Carrying the nanoseconds keeps rounding from adding up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Instant {
    pub(super) ticks: u64,
    pub(super) nanos: u32,
}

impl Instant {
    pub(super) fn after(self, dt: f32) -> Self {
        let nanos =
            ((f64::from(dt) * 1e9).round() as u64).min(MAX_TICKS * 1000) + u64::from(self.nanos);
        Self { ticks: self.ticks + nanos / 1000, nanos: (nanos % 1000) as u32 }
    }
}
