//! Rapier's sleep timer, which the adapter takes over, and what the user has set in it.
//!
//! The adapter writes values that no user would, so that a direct edit of one field shows.

use rapier3d::prelude::{RigidBody, RigidBodyActivation};
use serde::{Deserialize, Serialize};

use crate::numbers::MAX_DELAY;

/// The delay and the thresholds of a body whose sleep the adapter decides.
pub(super) const NEVER: f32 = f32::MAX.next_down();
/// The delay of one that is to fall asleep as soon as Rapier lets it.
pub(super) const AT_ONCE: f32 = -0.0;
/// What a timer reads in place of zero, which is left to mean the user's strong wake.
pub(super) const JUST_STARTED: f32 = f32::MIN_POSITIVE;

/// Whether a body was woken strongly since the adapter last saw it.
pub(super) fn was_woken(activation: &RigidBodyActivation) -> bool {
    !activation.sleeping && activation.time_since_can_sleep.to_bits() == 0
}

/// Whether an adapter has frozen a body, going by the body alone. A saved world may hold `f32::MAX`
/// in place of `NEVER`.
pub(super) fn looks_frozen(body: &RigidBody) -> bool {
    let OwnSleep { linear, angular, delay } = body.activation().into();
    !body.is_dynamic() && linear == angular && (NEVER..=f32::MAX).contains(&linear) && delay == 0.0
}

/// The sleep settings that the user gave a body.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct OwnSleep {
    pub linear: f32,
    pub angular: f32,
    pub delay: f32,
}

impl From<&RigidBodyActivation> for OwnSleep {
    fn from(activation: &RigidBodyActivation) -> Self {
        Self {
            linear: activation.normalized_linear_threshold,
            angular: activation.angular_threshold,
            delay: activation.time_until_sleep,
        }
    }
}

impl OwnSleep {
    pub const TAKEN: Self = Self { linear: NEVER, angular: NEVER, delay: NEVER };

    pub fn usual() -> Self {
        Self::from(&RigidBodyActivation::active())
    }

    /// These settings, with those of the body's that are not the adapter's.
    pub fn updated_from(self, body: &RigidBody) -> Self {
        let held = Self::from(body.activation());
        // A saved world may hold these in place of `NEVER`.
        if held.linear == f32::MAX && held.angular == f32::MAX {
            return self;
        }
        let choose = |held: f32, own| {
            if held == NEVER || held.to_bits() == AT_ONCE.to_bits() { own } else { held }
        };
        Self {
            linear: choose(held.linear, self.linear),
            angular: choose(held.angular, self.angular),
            delay: choose(held.delay, self.delay),
        }
    }

    /// A delay that the evaluator cannot count is as good as none.
    pub fn can_sleep(self) -> bool {
        self.linear >= 0.0 && self.angular >= 0.0 && self.delay <= MAX_DELAY
    }

    pub fn write(self, activation: &mut RigidBodyActivation) {
        activation.normalized_linear_threshold = self.linear;
        activation.angular_threshold = self.angular;
        activation.time_until_sleep = self.delay;
    }
}
