//! What applies to the whole world.

use crate::builder::{properties, vectors};
use crate::names::named_enum;
use crate::numbers::{finite, require};
use crate::{Limit, Preset, Profile, Result};

named_enum! {
    /// How much of an island may sleep.
    #[derive(Default)]
    #[non_exhaustive]
    Policy, "policy" {
        /// All of it or none.
        #[default]
        Island = "island",
        /// Any resting part of a supported island. The host must report link [loads](crate::Load).
        Frontier = "frontier",
    }
}

named_enum! {
    /// A switch for comparing a mechanism under older and improved rules.
    #[derive(Default)]
    #[non_exhaustive]
    ImprovedSleep, "improved_sleep value" {
        /// Means `Enabled`.
        #[default]
        Default = "default",
        /// Every rule applies.
        Enabled = "enabled",
        /// No orientation-change test, no strict rest and no take-up of load: a checking body is
        /// judged on one step's raw forces.
        Disabled = "disabled",
    }
}

/// The world's limits and switches.
///
/// ```
/// use islesleep::{Limit, Policy, Preset, Settings};
///
/// let settings = Settings::new(Preset::Unity)
///     .with_policy(Policy::Frontier)
///     .with_limit(Limit::Delay, 1.0);
/// assert_eq!(settings.limit(Limit::LinearSpeed), 0.15);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub(crate) preset: Preset,
    pub(crate) policy: Policy,
    pub(crate) gravity: [f32; 3],
    pub(crate) length_unit: f32,
    pub(crate) improved_sleep: ImprovedSleep,
    pub(crate) sleep_enabled: bool,
    pub(crate) limits: Profile,
    pub(crate) strict_when_driven: bool,
    pub(crate) strict_when_unsupported: bool,
    pub(crate) gravity_wakes: bool,
    pub(crate) moved_static_wakes: bool,
    pub(crate) can_sleep_by_default: bool,
    pub(crate) margin: bool,
}

impl Settings {
    /// The preset's limits and switches, the `island` policy, and gravity of `[0, -9.81, 0]`.
    pub fn new(preset: Preset) -> Self {
        // The switches are in the order of `Preset::ALL`.
        let column = preset as usize;
        Self {
            preset,
            policy: Policy::Island,
            gravity: [0.0, -9.81, 0.0],
            length_unit: 1.0,
            improved_sleep: ImprovedSleep::Default,
            sleep_enabled: true,
            limits: preset.limits().collect(),
            strict_when_driven: [true, true, false, false, false][column],
            strict_when_unsupported: [true, false, false, false, false][column],
            gravity_wakes: [true, true, false, false, false][column],
            moved_static_wakes: [true, true, true, false, true][column],
            can_sleep_by_default: [true, true, true, true, false][column],
            margin: [true, false, true, true, true][column],
        }
    }

    /// The preset that these settings started from.
    pub fn preset(&self) -> Preset {
        self.preset
    }

    properties! {
        /// How much of an island may sleep.
        policy, with_policy: Policy;
        /// The size, in the host's units, of one unit of the limits: 100 for a host in
        /// centimetres, 0.28 for the `roblox` preset in metres. Gravity is not scaled.
        length_unit, with_length_unit: f32;
        /// Older or improved rules.
        improved_sleep, with_improved_sleep: ImprovedSleep;
        /// Whether anything may sleep.
        sleep_enabled, with_sleep_enabled: bool;
        /// Whether the ends of a driven link must rest strictly: with a hundredth of the drift.
        strict_when_driven, with_strict_when_driven: bool;
        /// Whether islands with no link to a static or kinematic body must rest strictly.
        strict_when_unsupported, with_strict_when_unsupported: bool;
        /// Whether a change of gravity wakes everything.
        gravity_wakes, with_gravity_wakes: bool;
        /// Whether a static body that moves, changes or gains a link wakes what it touches.
        moved_static_wakes, with_moved_static_wakes: bool;
        /// Whether bodies may sleep unless [told otherwise](crate::Body::can_sleep).
        can_sleep_by_default, with_can_sleep_by_default: bool;
        /// Whether [`Policy::Frontier`] goes on simulating the resting bodies next to what moves,
        /// and all that leans on a simulated body.
        margin, with_margin: bool;
    }

    vectors! {
        /// The acceleration of free fall, in the host's units.
        gravity, with_gravity: [3] => gravity;
    }

    /// The world's value of a limit. Infinity means that the test is off.
    pub fn limit(&self, limit: Limit) -> f32 {
        self.limits.resolve(limit)
    }

    /// Sets [`limit`](Self::limit).
    #[must_use]
    pub fn with_limit(mut self, limit: Limit, value: f32) -> Self {
        self.limits = self.limits.with(limit, value);
        self
    }

    pub(crate) fn is_frontier(&self) -> bool {
        self.policy == Policy::Frontier
    }

    pub(crate) fn is_improved(&self) -> bool {
        self.improved_sleep != ImprovedSleep::Disabled
    }

    pub(crate) fn check(&self) -> Result<()> {
        finite("gravity", &self.gravity)?;
        let valid = (1e-9..=1e9).contains(&self.length_unit);
        require(valid, "the length unit", self.length_unit, "from 1e-9 to 1e9")?;
        self.limits.check()
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Preset::Default)
    }
}
