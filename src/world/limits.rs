//! The limits in force for one body: its own, over its profile's, over the world's.

use crate::{Limit, Profile, Settings};

/// In the host's units.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BodyLimits {
    limits: Profile,
    length_unit: f64,
    pub improved: bool,
    pub radius: f64,
    pub can_sleep: bool,
}

impl BodyLimits {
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

    /// A limit on the bounding sphere, in radians.
    pub fn in_radians(&self, length: f64) -> f64 {
        if self.radius > 0.0 { length / self.radius } else { f64::INFINITY }
    }

    /// The limit on angular speed that is in radians already.
    pub fn plain_spin_limit(&self) -> Limit {
        if self.radius > 0.0 { Limit::AngularSpeed } else { Limit::PointAngularSpeed }
    }
}
