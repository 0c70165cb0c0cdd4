//! What a game reads of each body.

use bevy::prelude::*;
use islesleep::{Reason, State};

/// The state of an enabled dynamic body, as of the last step. The plugin adds, updates and removes it in
/// `PhysicsSet::Writeback`.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct SleepState(pub(crate) State);

impl SleepState {
    /// The state. A `Checking` body is a sleeper whose load is watched.
    pub fn get(self) -> State {
        self.0
    }

    /// Whether the body is left out of the simulation.
    pub fn is_sleeping(self) -> bool {
        matches!(self.0, State::Asleep | State::Checking)
    }
}

/// A dynamic body fell asleep.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
pub struct BodySlept {
    /// The body.
    pub entity: Entity,
    /// Why.
    pub reason: Reason,
}

/// A sleeping dynamic body woke. Being spawned is no wake.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
pub struct BodyWoke {
    /// The body.
    pub entity: Entity,
    /// Why.
    pub reason: Reason,
}
