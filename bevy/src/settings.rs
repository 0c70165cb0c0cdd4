//! The settings, as a resource.

use bevy::prelude::*;
use islesleep::{Policy, Settings};

/// The rules of sleep for all contexts. Insert or change it at any time; a change wakes every body.
///
/// The default is islesleep's, but with [`Policy::Frontier`]. Gravity is always the context's. So is
/// `length_unit`, unless it is other than 1 here.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Deref, DerefMut)]
pub struct SleepSettings(pub Settings);

impl Default for SleepSettings {
    fn default() -> Self {
        Self(Settings::default().with_policy(Policy::Frontier))
    }
}

impl SleepSettings {
    /// These settings for a context with this gravity and this unit of length.
    pub(crate) fn for_context(self, gravity: [f32; 3], length_unit: f32) -> Settings {
        let length_unit = if self.length_unit() == 1.0 { length_unit } else { self.length_unit() };
        self.with_gravity(gravity).with_length_unit(length_unit)
    }
}
