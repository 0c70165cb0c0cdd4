//! Turns the settings into the integers that the shaders compare with.

use bytemuck::{Pod, Zeroable};

use super::DeviceFeed;
use super::bits::{self, HEAVIEST_MASS, LIGHTEST_MASS};
use crate::equilibrium::Pace;
use crate::equilibrium::describe::{limits_in_units, unit_exponent};
use crate::numbers::{non_negative, require};
use crate::rest::thresholds::{delay_ticks, ticks_to_notice, ticks_to_show_a_load};
use crate::rest::{RestThresholds, Step};
use crate::rounded::length;
use crate::sleep::round_length;
use crate::world::classes::rounded_radius;
use crate::world::limits::BodyLimits;
use crate::{Error, Limit, Profile, Result, Settings};

const MOST_CLASSES: usize = 1 << 20;

/// What holds for the whole world in a step.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Rules {
    /// Its ticks are rounded down, and `nanos` is the rest.
    pub step: Step,
    pub gravity: [f32; 3],
    pub dt: f32,
    pub nanos: u32,
    /// A checksum of all that wakes everything when it changes.
    pub epoch: u32,
    pub switches: u32,
    /// The ticks from one round of freezing to the next.
    pub round: u32,
    pub mean_leak: i32,
    /// The exponent of the unit of acceleration.
    pub unit: i32,
    /// That of every contact, unless each has its own.
    pub friction: f32,
    pub spare: u32,
}

/// What holds for the bodies of one profile and radius.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Class {
    /// The thresholds of rest, in fours. Only drift and turn have strict ones, which come last.
    pub speeds_and_accelerations: [f32; 4],
    pub fast_speeds_and_delay: [u32; 4],
    pub drifts: [f32; 4],
    pub waits: [u32; 2],
    pub ticks_to_show_a_load: u32,
    pub rest: [i32; 2],
    pub wake: [i32; 2],
    pub impact: f32,
}

/// The settings, with the parts of a feed that rules depend on.
#[derive(Clone, PartialEq)]
pub(super) struct Terms {
    pub settings: Settings,
    pub profiles: Vec<Profile>,
    /// The first rounded radius without its low bits, and how many there are.
    pub radii: [u32; 2],
    friction: f32,
    /// Whether the feed lacks velocities, and whether it has rotations and lacks theirs.
    pub blind: [bool; 2],
}

impl Terms {
    pub fn new(settings: Settings, feed: &DeviceFeed) -> Result<Self> {
        let range = [*feed.radius_range.start(), *feed.radius_range.end()];
        range.iter().try_for_each(|&radius| non_negative("the radius", radius))?;
        require(
            range[0] <= range[1],
            "the range of radii",
            &feed.radius_range,
            "from a smaller to a larger",
        )?;
        non_negative("the friction", feed.friction)?;
        let mass = feed.mass.unwrap_or(1.0);
        require(
            (LIGHTEST_MASS..=HEAVIEST_MASS).contains(&mass.to_bits()),
            "the mass",
            mass,
            "from 1e-12 to 1e12",
        )?;
        let [first, last] = range.map(|radius| rounded_radius(radius) >> 12);
        let blind = [
            feed.velocities.is_none(),
            feed.rotations.is_some() && feed.angular_velocities.is_none(),
        ];
        Self {
            settings,
            profiles: feed.profiles.clone(),
            radii: [first, last - first + 1],
            friction: feed.friction,
            blind,
        }
        .checked()
    }

    pub fn with_settings(&self, settings: Settings) -> Result<Self> {
        Self { settings, ..self.clone() }.checked()
    }

    fn checked(self) -> Result<Self> {
        self.settings.check()?;
        let classes = self.profiles.len() * self.radii[1] as usize;
        let need = "from 1 to 1,048,576: give a profile, or narrow the range of radii, which has 2,048 to a doubling";
        require(
            (1..=MOST_CLASSES).contains(&classes),
            "the number of profiles times that of radii",
            classes,
            need,
        )?;
        for profile in &self.profiles {
            profile.check()?;
            let limits = self.limits(profile, 1.0);
            let [drift, turn] =
                [Limit::LinearDrift, Limit::RotationalDrift].map(|it| limits.get(it).is_finite());
            if self.blind[0] && !drift || self.blind[1] && !(turn && limits.improved) {
                return Err(Error::Unsupported {
                    what: "the feed lacks velocities and the settings do not limit drift, so nothing would show motion",
                    remedy: "give the linear and angular velocities, or set LinearDrift and RotationalDrift",
                });
            }
        }
        Ok(self)
    }

    fn limits(&self, profile: &Profile, radius: f32) -> BodyLimits {
        BodyLimits::new(&self.settings, profile, radius, Some(true))
    }

    pub fn limits_of(&self, class: u32) -> BodyLimits {
        let [first, count] = self.radii;
        let profile = self.profiles.get((class / count) as usize).copied().unwrap_or_default();
        self.limits(&profile, f32::from_bits((first + class % count) << 12))
    }

    /// `dt` as far as the classes depend on it.
    pub fn window(&self, dt: f32) -> f32 {
        let is_longer = |profile| f64::from(dt) > self.limits(profile, 0.0).get(Limit::Delay);
        if self.profiles.iter().any(is_longer) { dt } else { 0.0 }
    }

    /// Snapshots hold it, so it must stay the same for the same settings.
    fn epoch(&self, switches: u32) -> u32 {
        let settings = &self.settings;
        let mut words = vec![
            switches & !(bits::IMPROVED | bits::SLEEP_ENABLED),
            settings.is_improved().into(),
            settings.sleep_enabled.into(),
            settings.length_unit.to_bits(),
        ];
        words.extend(
            settings.gravity.map(|c| if settings.gravity_wakes { (c + 0.0).to_bits() } else { 0 }),
        );
        for limits in self.profiles.iter().map(|profile| profile.over(&settings.limits)) {
            words.extend(Limit::ALL.iter().map(|&limit| limits.resolve(limit).to_bits()));
        }
        crc32fast::hash(bytemuck::cast_slice(&words))
    }

    pub fn rules(&self, dt: f32) -> Rules {
        let settings = &self.settings;
        let nanos = ((f64::from(dt) * 1e9).round() as u64).min(1000 << 30);
        let switches = [
            (bits::MOVED_STATIC_WAKES, settings.moved_static_wakes),
            (bits::CAN_SLEEP_BY_DEFAULT, settings.can_sleep_by_default),
            (bits::STRICT_WHEN_UNSUPPORTED, settings.strict_when_unsupported),
            (bits::STRICT_WHEN_DRIVEN, settings.strict_when_driven),
            (bits::MARGIN, settings.margin),
            (bits::IMPROVED, settings.is_improved()),
            (bits::SLEEP_ENABLED, settings.sleep_enabled),
        ];
        let switches: u32 = switches.iter().filter(|(_, is_on)| *is_on).map(|(bit, _)| bit).sum();
        Rules {
            step: Step::new(dt, (nanos / 1000) as u32, settings.is_frontier()),
            gravity: settings.gravity,
            dt,
            nanos: (nanos % 1000) as u32,
            epoch: self.epoch(switches),
            switches,
            round: round_length(settings) as u32,
            mean_leak: Pace::new(dt, 0, true).leak,
            unit: unit_exponent(settings),
            friction: self.friction + 0.0,
            spare: 0,
        }
    }

    pub fn classes(&self, dt: f32) -> Vec<Class> {
        let (unit, gravity) = (unit_exponent(&self.settings), length(self.settings.gravity.into()));
        let class = |index| {
            let limits = self.limits_of(index);
            let wait = |creeps| match self.blind[0] {
                true => delay_ticks(&limits),
                false => ticks_to_notice(&limits, creeps, gravity),
            };
            let [rest, wake] = limits_in_units(&limits, unit);
            let [it, strict] = [false, true].map(|strict| RestThresholds::new(&limits, strict, dt));
            Class {
                speeds_and_accelerations: [
                    it.speed,
                    it.spin,
                    it.acceleration,
                    it.spin_acceleration,
                ],
                fast_speeds_and_delay: [
                    it.fast_speed.to_bits(),
                    it.fast_spin.to_bits(),
                    it.delay,
                    0,
                ],
                drifts: [it.drift, it.turn, strict.drift, strict.turn],
                waits: [false, true].map(wait),
                ticks_to_show_a_load: ticks_to_show_a_load(&limits),
                rest,
                wake,
                impact: limits.get(Limit::ImpactSpeed) as f32,
            }
        };
        (0..self.profiles.len() as u32 * self.radii[1]).map(class).collect()
    }
}
