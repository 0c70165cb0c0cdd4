//! What `run` prints: one JSON object, or a few lines to read.

use std::fmt;

use islesleep::{ImprovedSleep, Policy, Preset, Settings};
use serde::Serialize;

use super::{Decider, Outcome, milliseconds};
use crate::options::Opened;
use crate::output::{counted, grouped};
use crate::report::Census;

/// Who decided sleep, and how. Under Rapier's own sleep or none, only `sleep` has a value, and a GPU
/// scene's adapter.
#[derive(Serialize)]
pub struct Rules {
    sleep: Decider,
    backend: Option<&'static str>,
    adapter: Option<String>,
    policy: Option<Policy>,
    preset: Option<Preset>,
    improved_sleep: Option<ImprovedSleep>,
    #[serde(skip)]
    in_words: String,
}

impl Rules {
    pub fn ours(settings: &Settings, opened: &Opened) -> Self {
        let (policy, preset) = (settings.policy(), settings.preset());
        let older = settings.improved_sleep() == ImprovedSleep::Disabled;
        let switch = if older { ", improved sleep disabled" } else { "" };
        Self {
            sleep: Decider::Islesleep,
            backend: Some(opened.name()),
            adapter: opened.adapter(),
            policy: Some(policy),
            preset: Some(preset),
            improved_sleep: Some(settings.improved_sleep()),
            in_words: format!("{policy} policy, {preset} preset{switch}, {opened}"),
        }
    }

    pub fn host() -> Self {
        Self::not_ours(Decider::Host, "Rapier's own sleep")
    }

    pub fn off() -> Self {
        Self::not_ours(Decider::Off, "sleep off")
    }

    pub fn off_on(opened: &Opened) -> Self {
        Self {
            adapter: opened.adapter(),
            ..Self::not_ours(Decider::Off, &format!("sleep off, {opened}"))
        }
    }

    fn not_ours(sleep: Decider, in_words: &str) -> Self {
        Self {
            sleep,
            backend: None,
            adapter: None,
            policy: None,
            preset: None,
            improved_sleep: None,
            in_words: in_words.to_owned(),
        }
    }
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_words)
    }
}

#[derive(Serialize)]
pub struct Summary {
    pub scene: &'static str,
    #[serde(flatten)]
    pub rules: Rules,
    #[serde(flatten)]
    pub outcome: Outcome,
    pub verified: bool,
    /// Why the scene has not settled.
    pub survey: Option<String>,
    /// The answer to `--explain`.
    pub explanation: Option<String>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scene, rules, outcome, .. } = self;
        writeln!(f, "{scene}: {}; {rules}", outcome.size())?;
        let mut line = |label: &str, text: &str| writeln!(f, "  {label:9}{text}");

        let Census { pending, awake, checking, asleep } = outcome.census;
        let states =
            [(awake, "awake"), (checking, "checking"), (asleep, "asleep"), (pending, "pending")];
        let present = states.iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = present.map(|(n, state)| format!("{} {state}", grouped(*n))).collect();
        let settled =
            outcome.settled_step.map(|step| format!("all asleep from step {}", grouped(step)));
        line("end", &settled.unwrap_or_else(|| counts.join(", ")))?;

        let sleeps = counted(outcome.sleeps, "sleep", "sleeps");
        line("changes", &format!("{sleeps}, {}", counted(outcome.wakes, "wake", "wakes")))?;
        line("skipped", &format!("{} of body-steps", outcome.skipped_percent()))?;
        let total = format!("{} ms in all", milliseconds(Some(outcome.times.total_ms)));
        line(
            "time",
            &format!(
                "{total}, {} ms in the worst step after the first",
                milliseconds(outcome.times.worst_step_ms)
            ),
        )?;
        let mut times = format!("{} ms in Rapier", milliseconds(outcome.host_step_ms));
        if let Some(waits) = outcome.waits {
            times = format!(
                "{} ms, with {} for the evaluator",
                milliseconds(outcome.step_ms),
                counted(waits, "wait", "waits")
            );
        } else if outcome.decision_hash.is_some() {
            times += &format!(", {} ms deciding sleep", milliseconds(outcome.evaluate_ms));
        }
        line("step", &format!("{times} (medians of the last quarter)"))?;
        if let Some(slipped) = outcome.slipped {
            line(
                "audit",
                &format!(
                    "{} slipped in a second with sleep off",
                    counted(slipped, "sleeper", "sleepers")
                ),
            )?;
        }
        if let Some(hash) = &outcome.decision_hash {
            let checked =
                if self.verified { ", and the reference agreed at every step" } else { "" };
            line("hash", &format!("{hash}{checked}"))?;
        }

        if let Some(survey) = &self.survey {
            writeln!(f, "\nWhy it has not settled: {survey}")?;
        }
        self.explanation.iter().try_for_each(|explanation| writeln!(f, "\n{explanation}"))
    }
}
