//! Rapier's sleep timer, which the adapter takes over, and what the user has set in it.
//!
//! The adapter writes values that no user would, so that a direct edit of one field shows.

use serde::{Deserialize, Serialize};

use super::engine::prelude::{PhysicsWorld, RigidBody, RigidBodyActivation};
use super::records;
use crate::numbers::MAX_DELAY;

/// The delay and the thresholds of a body whose sleep the adapter decides.
pub const NEVER: f32 = f32::MAX.next_down();
/// The delay of one that is to fall asleep as soon as Rapier lets it.
pub const AT_ONCE: f32 = -0.0;
/// What a timer reads in place of zero, which is left to mean the user's strong wake.
pub const JUST_STARTED: f32 = f32::MIN_POSITIVE;

// When a link ends, Rapier splits the island by a quick search unless both bodies are over their linear
// thresholds. If several links of a body end at once, that search leaves strangers in one island, where
// one would wake the other. So frozen bodies always count as over theirs, and simulated ones do at
// Rapier's usual speed.
const ALWAYS_OVER: f32 = -123_456.0;
const USUALLY_OVER: f32 = 0.050_123;

/// Whether a body was woken strongly since the adapter last saw it.
pub fn was_woken(activation: &RigidBodyActivation) -> bool {
    !activation.sleeping && activation.time_since_can_sleep.to_bits() == 0
}

/// Keeps the wakes that the adapter and Rapier made from passing for the user's.
pub fn cover_own_wakes(world: &mut PhysicsWorld) {
    for body in records::listed_bodies(&world.bodies) {
        let is_woken = |it: &RigidBody| was_woken(it.activation()) && !it.is_soft_frame();
        if world.bodies.get(body).is_some_and(is_woken) {
            world.bodies[body].activation_mut().time_since_can_sleep = JUST_STARTED;
        }
    }
}

/// Whether an adapter has frozen a body, going by the body alone.
pub fn looks_frozen(body: &RigidBody) -> bool {
    body.activation().normalized_linear_threshold == ALWAYS_OVER
}

/// The sleep settings that the user gave a body.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct OwnSleep {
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
    /// For an awake body that may meet frozen ones.
    pub const SIMULATED: Self = Self { linear: USUALLY_OVER, ..Self::TAKEN };
    pub const FROZEN: Self = Self { linear: ALWAYS_OVER, angular: NEVER, delay: AT_ONCE };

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
            let ours = [NEVER, AT_ONCE, ALWAYS_OVER, USUALLY_OVER].map(f32::to_bits);
            if ours.contains(&held.to_bits()) { own } else { held }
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
