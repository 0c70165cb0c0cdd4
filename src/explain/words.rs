//! Explanations as sentences.

use std::fmt::{self, Write};

use super::{Cause, Explanation, FailedTest};
use crate::{BodyHandle, BodyKind, LinkHandle};

/// A number to three significant digits.
fn figure(value: f32) -> String {
    let decimals = if value > 0.0 { (2.0 - value.log10().floor()).clamp(0.0, 12.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

impl fmt::Display for FailedTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at_least = if self.saturated { "at least " } else { "" };
        let strict = if self.strict { "strict " } else { "" };
        let (measured, limit) = (figure(self.measured), figure(self.limit));
        write!(f, "{} ({at_least}{measured} against a {strict}limit of {limit})", self.test)
    }
}

impl Cause {
    /// What follows "it" in a sentence about the body.
    pub(super) fn predicate(&self, name: &dyn Fn(BodyHandle) -> String) -> String {
        match self {
            Self::NotDynamic => "is not dynamic".to_owned(),
            Self::Pending => "has yet to be simulated".to_owned(),
            Self::NeverSleeps => "may not sleep".to_owned(),
            Self::InvalidValue => {
                "has a motion that is not finite, or a rotation that is not a unit quaternion"
                    .to_owned()
            }
            Self::Carried { by } => format!("is linked to the moving kinematic body {}", name(*by)),
            Self::Failing(failed) => format!("fails {failed}"),
            Self::Resting { .. } if self.is_jolt() => {
                "has rested for the delay, but was just jolted or is slowing down".to_owned()
            }
            Self::Resting { rested, delay, last_failed } => {
                // Rounding must not make it look done.
                let rested = rested.min(delay - 0.01).max(0.0);
                let since = last_failed.map(|failed| format!(", since it failed {failed}"));
                format!("has rested for {rested:.2} s of {delay:.2} s{}", since.unwrap_or_default())
            }
            Self::HeldBy { body, chain, links, because } => {
                let named = |hop: &(LinkHandle, BodyHandle)| name(hop.1);
                let is_whole = chain.len() == *links;
                let shown = if is_whole && *links <= 12 { 12 } else { 6 };
                let mut names: Vec<String> = chain.iter().take(shown).map(named).collect();
                if names.len() < *links {
                    names.push("...".to_owned());
                    match is_whole {
                        true => names.extend(chain[links - 5..].iter().map(named)),
                        false => names.push(name(*body)),
                    }
                }
                let path = match links {
                    1 => "linked to it".to_owned(),
                    links => format!("{links} links away by {}", names.join(" > ")),
                };
                format!("is held by {} ({path}), which {}", name(*body), because.predicate(name))
            }
            Self::Fault { problem } => format!("is kept awake by a fault ({problem})"),
            Self::Ready => "is ready to sleep".to_owned(),
            Self::HoldingLoad => "holds load that has yet to reach the ground".to_owned(),
            Self::LostLink => "has lost a link, and must be simulated without it".to_owned(),
            Self::CannotFreeze => {
                "is ready, but cannot freeze while others of its island are awake".to_owned()
            }
            Self::Asleep => "sleeps until a wake rule fires".to_owned(),
        }
    }
}

impl Explanation {
    /// The sentences that `Display` gives, with the host's own names for bodies.
    pub fn describe(&self, name: impl Fn(BodyHandle) -> String) -> String {
        let body = name(self.body);
        let mut text = match self.kind {
            BodyKind::Static => {
                return format!("{body} is static: it stays put, and has no sleep.");
            }
            BodyKind::Kinematic => {
                return format!("{body} is kinematic: the host moves it, and it has no sleep.");
            }
            BodyKind::Dynamic => {
                format!("{body} is {}: it {}.", self.state, self.cause.predicate(&name))
            }
        };
        if let Some(reason) = self.last_wake {
            let by = self.woken_by.map(|by| format!(", by {}", name(by))).unwrap_or_default();
            let _ = write!(text, " Last wake: {reason}{by} ({} in all).", self.wakes);
        }
        text
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(|body| body.to_string()))
    }
}
