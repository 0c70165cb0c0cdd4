//! The limits that the rules compare against, and sets of them.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::Result;
use crate::names::named_enum;
use crate::numbers::{MAX_DELAY, require};

named_enum! {
    /// A limit of the sleep rules. Lengths are multiplied by
    /// [`Settings::length_unit`](crate::Settings::length_unit). *Rotational* limits apply to a
    /// point on the bounding sphere, and so are lengths too.
    #[non_exhaustive]
    Limit, "limit" {
        /// The speed of a resting body's centre of mass.
        LinearSpeed = "linear_speed",
        /// A resting body's angular speed times its radius.
        RotationalSpeed = "rotational_speed",
        /// A resting body's angular speed, in radians a second.
        AngularSpeed = "angular_speed",
        /// Replaces `AngularSpeed` for a body of radius zero, if set.
        PointAngularSpeed = "point_angular_speed",
        /// Change of position over the delay, for each second. It follows `LinearSpeed` unless
        /// you or the preset set it.
        LinearDrift = "linear_drift",
        /// Change of orientation over the delay, for each second. It follows `RotationalSpeed`
        /// unless you or the preset set it.
        RotationalDrift = "rotational_drift",
        /// The smoothed acceleration of a resting body's centre of mass. A tremble may pass it.
        LinearAcceleration = "linear_acceleration",
        /// A resting body's smoothed angular acceleration times its radius.
        RotationalAcceleration = "rotational_acceleration",
        /// The seconds for which a body must rest. At most 1,000.
        Delay = "delay",
        /// Under `frontier`, a body faster than this keeps its neighbours awake.
        NeighbourLinearSpeed = "neighbour_linear_speed",
        /// The same, for rotation.
        NeighbourRotationalSpeed = "neighbour_rotational_speed",
        /// Under `frontier`, forces that would accelerate a checking body this much wake it. One
        /// that hangs must meet its rest limit too, and one that a pile presses on may take more.
        WakeLinearAcceleration = "wake_linear_acceleration",
        /// The same, for torques.
        WakeRotationalAcceleration = "wake_rotational_acceleration",
        /// Under `frontier`, a new contact or a change of velocity wakes as much mass as would
        /// take its momentum at this speed. A body that is struck faster always wakes.
        ImpactSpeed = "impact_speed",
    }
}

/// Values for some of the limits. Infinity turns a test off.
///
/// A body takes each limit from the first of these that sets it: [its own
/// limits](crate::Body::limits), its [shared profile](crate::Evaluator::add_profile), the
/// [world's settings](crate::Settings::limit).
///
/// ```
/// use islesleep::{Limit, Profile};
///
/// let debris = Profile::new()
///     .with(Limit::Delay, 0.2)
///     .with(Limit::LinearAcceleration, f32::INFINITY);
/// assert_eq!(debris.get(Limit::Delay), Some(0.2));
/// assert_eq!(debris.get(Limit::LinearSpeed), None);
/// ```
#[derive(Clone, Copy, Default)]
pub struct Profile {
    /// A bit for each limit that is set. The values of the others are zero.
    set: u16,
    values: [f32; Limit::ALL.len()],
}

impl Profile {
    /// Sets no limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets one limit.
    #[must_use]
    pub fn with(mut self, limit: Limit, value: f32) -> Self {
        self.set |= 1 << limit as u16;
        // Adding zero turns -0 into 0, so that equal profiles have equal bits.
        self.values[limit as usize] = value + 0.0;
        self
    }

    /// Leaves one limit to the layer below.
    #[must_use]
    pub fn without(mut self, limit: Limit) -> Self {
        self.set &= !(1 << limit as u16);
        self.values[limit as usize] = 0.0;
        self
    }

    /// The limit's value, if this profile sets it.
    pub fn get(&self, limit: Limit) -> Option<f32> {
        (self.set >> limit as u16 & 1 == 1).then(|| self.values[limit as usize])
    }

    /// The limits that this profile sets.
    pub fn iter(&self) -> impl Iterator<Item = (Limit, f32)> + '_ {
        Limit::ALL.iter().filter_map(|&limit| Some((limit, self.get(limit)?)))
    }

    /// This profile, with `below` filling its gaps.
    pub(crate) fn over(&self, below: &Self) -> Self {
        self.iter().fold(*below, |merged, (limit, value)| merged.with(limit, value))
    }

    /// The value in force when this is the merge of all layers.
    pub(crate) fn resolve(&self, limit: Limit) -> f32 {
        self.get(limit).unwrap_or_else(|| match limit {
            Limit::LinearDrift => self.resolve(Limit::LinearSpeed),
            Limit::RotationalDrift => self.resolve(Limit::RotationalSpeed),
            Limit::PointAngularSpeed => self.resolve(Limit::AngularSpeed),
            Limit::Delay => MAX_DELAY,
            _ => f32::INFINITY,
        })
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.iter().try_for_each(|(limit, value)| match limit {
            Limit::Delay => {
                let valid = (0.0..=MAX_DELAY).contains(&value);
                require(valid, limit.name(), value, "from 0 to 1000 seconds")
            }
            _ => require(value >= 0.0, limit.name(), value, "zero or more; infinity turns it off"),
        })
    }

    fn bits(&self) -> (u16, &[u8]) {
        (self.set, bytemuck::cast_slice(&self.values))
    }
}

impl FromIterator<(Limit, f32)> for Profile {
    fn from_iter<I: IntoIterator<Item = (Limit, f32)>>(limits: I) -> Self {
        limits.into_iter().fold(Self::new(), |profile, (limit, value)| profile.with(limit, value))
    }
}

impl PartialEq for Profile {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for Profile {}

impl Hash for Profile {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
