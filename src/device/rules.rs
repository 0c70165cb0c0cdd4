//! Turns the settings into the integers that the shaders compare with.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::DeviceFeed;
use super::layout::{self, HEAVIEST, LIGHTEST, MOST_FORCE};
use crate::equilibrium::LEAK_TIME;
use crate::equilibrium::describe::GRIP_PER_LIMIT;
use crate::numbers::{non_negative, require};
use crate::rest::thresholds::{bound, delay_ticks, ticks_to_notice};
use crate::rest::{RestThresholds, SMOOTHING, Step, TICKS_PER_SECOND};
use crate::world::classes::rounded_radius;
use crate::world::limits::BodyLimits;
use crate::{Error, Limit, Profile, Result, Settings, rounded};

/// To a delay.
const ROUNDS: f32 = 3.0;
/// In the unit of acceleration. A lower wake limit would be lost in rounding.
const LEAST_LIMIT: i32 = 4;
const MOST_CLASSES: usize = 1 << 20;

fn exponent(value: f64) -> i32 {
    rounded::exponent(value as f32)
}

fn power(exponent: i32) -> f64 {
    rounded::power(exponent).into()
}

fn q16(value: f64) -> i32 {
    rounded::q16(value as f32)
}

/// What holds for the whole world in a step.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Rules {
    /// Its ticks are rounded down, and `nanos` is the rest.
    pub step: Step,
    pub nanos: u32,
    /// A checksum of all that wakes everything when it changes.
    pub epoch: u32,
    /// Steps from one round of freezing to the next.
    pub round: u32,
    /// In Q16, as are `up` and `grip`.
    pub mean_leak: i32,
    pub up: [i32; 3],
    /// A tenth of gravity, in the unit of acceleration.
    pub leaning: i32,
    /// That unit's exponent, where a float has its own.
    pub unit: u32,
    /// The share of its contacts' forces by which a sleeper's load may change.
    pub grip: i32,
    pub switches: u32,
    pub spare: u32,
}

/// What holds for the bodies of one profile and radius.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Class {
    pub thresholds: [RestThresholds; 2],
    pub waits: [u32; 2],
    /// The timer of a body that a weak wake reached: so near the delay that the least load which wakes it
    /// just has time to show.
    pub resumed: u32,
    /// On force and on torque.
    pub wake: [i32; 2],
    /// Scales a lever arm to Q16 of a power of two near the radius.
    pub arm_scale: f32,
    pub impact: f32,
}

/// The settings, with the parts of a feed that rules depend on.
#[derive(Clone)]
pub(super) struct Terms {
    pub settings: Settings,
    pub profiles: Vec<Profile>,
    /// The first rounded radius without its low bits, and how many there are.
    pub radii: [u32; 2],
    friction: f32,
    /// Whether the feed lacks velocities, and whether it has rotations and lacks theirs.
    blind: [bool; 2],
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
            (LIGHTEST..=HEAVIEST).contains(&mass.to_bits()),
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
        let is_seen = self.gravity() == 0.0
            || self.gravity() / 4.0 >= f64::from(LEAST_LIMIT) * power(self.unit());
        let need = "a sixteenth of WakeLinearAcceleration or more under frontier; lower that limit or length_unit, or use the island policy";
        require(is_seen || !self.settings.is_frontier(), "gravity", self.settings.gravity, need)?;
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

    fn gravity(&self) -> f64 {
        Vec3::from(self.settings.gravity).as_dvec3().length()
    }

    /// Under weak gravity, a body that loses its support must still wake.
    fn wake_limit(&self, limits: &BodyLimits, limit: Limit) -> f64 {
        let most = if self.gravity() > 0.0 { self.gravity() / 4.0 } else { f64::INFINITY };
        limits.get(limit).min(most)
    }

    /// For a body that starts from rest, and so has no tremble for the acceleration test to let off.
    fn ticks_to_show_a_load(&self, limits: &BodyLimits) -> u32 {
        let ticks = |(wake, acceleration)| {
            let (load, noticed) = (self.wake_limit(limits, wake), 2.0 * limits.get(acceleration));
            let by_acceleration = if noticed <= load {
                SMOOTHING * noticed / load * TICKS_PER_SECOND
            } else {
                f64::INFINITY
            };
            ticks_to_notice(limits, true, load as f32).min(by_acceleration.ceil() as u32).max(1)
        };
        let tests = [
            (Limit::WakeLinearAcceleration, Limit::LinearAcceleration),
            (Limit::WakeRotationalAcceleration, Limit::RotationalAcceleration),
        ];
        tests.map(ticks).into_iter().fold(0, u32::max)
    }

    /// The unit of acceleration is two to this power. It does not follow gravity, whose change may wake
    /// nothing.
    fn unit(&self) -> i32 {
        let limit = self.limits(&Profile::new(), 0.0).get(Limit::WakeLinearAcceleration);
        let length = f64::from(self.settings.length_unit);
        (exponent(if limit.is_finite() { limit.max(length / 1024.0) } else { length }) - 8)
            .clamp(-40, 40)
    }

    /// Snapshots hold it, so it must stay the same for the same settings.
    fn epoch(&self, switches: u32) -> u32 {
        let settings = &self.settings;
        let mut words = vec![
            switches,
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
            (layout::MOVED_STATIC_WAKES, settings.moved_static_wakes),
            (layout::CAN_SLEEP_BY_DEFAULT, settings.can_sleep_by_default),
            (layout::STRICT_WHEN_UNSUPPORTED, settings.strict_when_unsupported),
            (layout::STRICT_WHEN_DRIVEN, settings.strict_when_driven),
            (layout::MARGIN, settings.margin),
        ];
        let switches = switches.iter().filter(|(_, is_on)| *is_on).map(|(bit, _)| bit).sum();
        let round = if settings.margin {
            (settings.limit(Limit::Delay) / ROUNDS / dt).round() as u32
        } else {
            1
        };
        let leak = f64::from(dt) / (f64::from(LEAK_TIME) + f64::from(dt));
        Rules {
            step: Step::new(dt, (nanos / 1000) as u32, settings.is_frontier()),
            nanos: (nanos % 1000) as u32,
            epoch: self.epoch(switches),
            round: round.max(1),
            mean_leak: q16(if settings.is_improved() { leak } else { 1.0 }),
            up: (-Vec3::from(settings.gravity))
                .normalize_or_zero()
                .to_array()
                .map(|c| q16(c.into())),
            leaning: (self.gravity() / 10.0 / power(self.unit())).min(f64::from(MOST_FORCE / 4))
                as i32,
            unit: (self.unit() << 23) as u32,
            grip: if settings.is_improved() {
                q16(f64::from(self.friction.min(1.0)) / f64::from(GRIP_PER_LIMIT))
            } else {
                0
            },
            switches,
            spare: 0,
        }
    }

    pub fn classes(&self, dt: f32) -> Vec<Class> {
        let unit = power(self.unit());
        let class = |index| {
            let limits = self.limits_of(index);
            let length = exponent(limits.radius.max(1e-9));
            // On a sphere, torque over mass and radius turns into two and a half times the acceleration.
            let turning = limits.radius / power(length) / 2.5;
            let wake = [
                (Limit::WakeLinearAcceleration, 1.0),
                (Limit::WakeRotationalAcceleration, turning),
            ];
            let wait = |creeps| match self.blind[0] {
                true => delay_ticks(&limits),
                false => ticks_to_notice(&limits, creeps, self.gravity() as f32),
            };
            Class {
                thresholds: [false, true].map(|strict| RestThresholds::new(&limits, strict, dt)),
                waits: [false, true].map(wait),
                resumed: delay_ticks(&limits).saturating_sub(self.ticks_to_show_a_load(&limits)),
                wake: wake.map(|(limit, factor)| {
                    ((self.wake_limit(&limits, limit) * factor / unit) as i32)
                        .clamp(LEAST_LIMIT, MOST_FORCE / 4)
                }),
                arm_scale: power(16 - length) as f32,
                impact: bound(limits.get(Limit::ImpactSpeed)),
            }
        };
        (0..self.profiles.len() as u32 * self.radii[1]).map(class).collect()
    }
}
