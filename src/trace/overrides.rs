//! Replaying a trace under other rules than its own.

use super::describe;
use super::fields::{Fields, Read};
use crate::{ImprovedSleep, Policy, Preset, Settings};

/// Settings that take the place of a trace's own, to see how it fares under other rules.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Overrides {
    pub(super) preset: Option<Preset>,
    policy: Option<Policy>,
    improved_sleep: Option<ImprovedSleep>,
}

impl Overrides {
    /// Overrides nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the trace's preset. Limits and switches that the trace sets by name still apply.
    #[must_use]
    pub fn with_preset(self, preset: impl Into<Option<Preset>>) -> Self {
        Self { preset: preset.into(), ..self }
    }

    /// Replaces the trace's policy.
    #[must_use]
    pub fn with_policy(self, policy: impl Into<Option<Policy>>) -> Self {
        Self { policy: policy.into(), ..self }
    }

    /// Replaces the trace's `improved_sleep`.
    #[must_use]
    pub fn with_improved_sleep(self, switch: impl Into<Option<ImprovedSleep>>) -> Self {
        Self { improved_sleep: switch.into(), ..self }
    }

    /// The settings after a `world` or `settings` line.
    pub(super) fn settings(&self, line: &Fields, old: Settings) -> Read<Settings> {
        let new = describe::settings(line, old, self.preset)?;
        Ok(new
            .with_policy(self.policy.unwrap_or(new.policy))
            .with_improved_sleep(self.improved_sleep.unwrap_or(new.improved_sleep)))
    }
}
