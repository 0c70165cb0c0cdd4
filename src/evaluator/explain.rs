//! Why a body is in its state. Nothing here runs unless asked.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::fmt::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Evaluator;
use crate::backend::Wanted;
use crate::rest::exact::witnessed;
use crate::rest::{READY, RestState, SMOOTHING, Seed, TICKS_PER_SECOND, test, verdict};
use crate::world::bodies::{History, Status, flag};
use crate::world::links::role;
use crate::{BodyHandle, Limit, LinkHandle, Reason, Result, State};

/// A rest test that a body failed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FailedTest {
    /// The limit that it passed.
    pub test: Limit,
    /// What was measured, in the host's units. For drift it is the distance from the anchor.
    pub measured: f32,
    /// Whether the true value may be larger: measurements saturate hundreds of times past a limit.
    pub saturated: bool,
    /// The value that it had to stay under, in the same unit.
    pub limit: f32,
    /// Whether strict rest lowered that value.
    pub strict: bool,
}

/// What decides a body's state.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "cause", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// It is static or kinematic.
    NotDynamic,
    /// It has yet to be simulated.
    Pending,
    /// It may not sleep.
    NeverSleeps,
    /// Its last motion was not finite, or its rotation not a unit quaternion.
    InvalidValue,
    /// It is linked to a kinematic body that moves.
    #[non_exhaustive]
    Carried {
        /// That body.
        by: BodyHandle,
    },
    /// It failed a test in the last step.
    Failing(FailedTest),
    /// It passes the tests, but has not yet done so for the delay.
    #[non_exhaustive]
    Resting {
        /// Seconds for which it has rested.
        rested: f32,
        /// Seconds for which it must.
        delay: f32,
        /// The test that last restarted its timer, if one did.
        last_failed: Option<FailedTest>,
    },
    /// It is ready to sleep, or checking, because of another body that is awake.
    #[non_exhaustive]
    HeldBy {
        /// That body.
        body: BodyHandle,
        /// The links from this body to that one, each with the body that it leads to.
        chain: Vec<(LinkHandle, BodyHandle)>,
        /// Why that body is awake.
        because: Box<Cause>,
    },
    /// It is ready, and sleeps at the end of the next step if nothing changes.
    Ready,
    /// It is checking because it holds load that has yet to reach the ground.
    HoldingLoad,
    /// It is asleep.
    Asleep,
}

/// The answer of [`Evaluator::explain`]. It displays as a sentence or two.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The body in question.
    pub body: BodyHandle,
    /// Its state.
    pub state: State,
    /// Why.
    pub cause: Cause,
    /// What last woke it, if it has ever woken.
    pub last_wake: Option<Reason>,
    /// The other body in that wake, if there was one. It may since have been removed.
    pub woken_by: Option<BodyHandle>,
    /// How often it has woken, up to 65,535.
    pub wakes: u32,
}

impl Evaluator {
    /// Says why a body is in its state. It searches the body's island, and on a GPU it waits for a
    /// small readback.
    ///
    /// ```
    /// # use islesleep::{Backend, Body, Cause, Evaluator, Limit, Settings};
    /// # let mut sleep = Evaluator::new(Settings::default(), Backend::cpu())?;
    /// let ball = sleep.add_body(&Body::dynamic().with_velocity([2.0, 0.0, 0.0]))?;
    /// sleep.begin_step()?;
    /// sleep.end_step(1.0 / 60.0)?;
    ///
    /// let why = sleep.explain(ball)?;
    /// assert!(matches!(why.cause, Cause::Failing(failed) if failed.test == Limit::LinearSpeed));
    /// assert_eq!(why.to_string(), "#0 is awake: it fails linear_speed (2.00 against a limit of 0.100).");
    /// # Ok::<(), islesleep::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the handle is stale, verdicts are on their way, or the GPU cannot be read.
    pub fn explain(&self, body: BodyHandle) -> Result<Explanation> {
        let slot = self.edit("explain", body)?;
        let cause = match self.world.status(slot) {
            Status::Awake if !self.is_ready(slot) => self.own_cause(slot)?,
            Status::Awake => self.held_by(slot)?.unwrap_or(Cause::Ready),
            Status::Checking => self.held_by(slot)?.unwrap_or(Cause::HoldingLoad),
            Status::Asleep => Cause::Asleep,
            Status::Held | Status::Pending => Cause::Pending,
            _ => Cause::NotDynamic,
        };
        let history = self.world.bodies.history[slot as usize];
        Ok(Explanation {
            body,
            state: self.state(body)?,
            cause,
            last_wake: (history.wakes > 0).then_some(history.reason),
            woken_by: (history.by != History::NOBODY).then_some(history.by),
            wakes: history.wakes.into(),
        })
    }

    pub(super) fn is_ready(&self, slot: u32) -> bool {
        self.world.verdict(slot) & verdict::CODE == verdict::READY
    }

    /// Whether an awake body is awake for a reason that waiting will not cure.
    pub(super) fn is_restless(&self, slot: u32) -> bool {
        self.world.verdict(slot) & verdict::CODE > verdict::READY
            || !self.world.rules(slot).can_sleep
            || self.carrier(slot).is_some()
    }

    fn carrier(&self, slot: u32) -> Option<u32> {
        let supports = self.world.links.of(slot).iter().filter(|end| end.is(role::GROUND));
        supports.map(|end| end.other).filter(|&other| self.world.has(other, flag::MOVER)).min()
    }

    /// Why an awake body that is not ready is not.
    pub(super) fn own_cause(&self, slot: u32) -> Result<Cause> {
        let rules = self.world.rules(slot);
        if !rules.can_sleep {
            return Ok(Cause::NeverSleeps);
        }
        if let Some(by) = self.carrier(slot) {
            return Ok(Cause::Carried { by: self.world.bodies.handle(by) });
        }
        let code = self.world.verdict(slot) & verdict::CODE;
        if code == verdict::INVALID {
            return Ok(Cause::InvalidValue);
        }
        let restarted = self.seed_due(slot) > Some(Seed::Filter);
        let mut state = RestState::default();
        if !restarted || code > verdict::READY {
            let wanted = Wanted { awake: vec![slot], ..Wanted::default() };
            state = self.kernels.export(&self.world, &wanted)?.rest[0];
        }
        Ok(match self.failed_test(slot, state.witness) {
            Some(failed) if code > verdict::READY => Cause::Failing(failed),
            last_failed => Cause::Resting {
                rested: (f64::from(state.timer & !READY) / TICKS_PER_SECOND) as f32,
                delay: rules.get(Limit::Delay) as f32,
                last_failed,
            },
        })
    }

    /// Turns what the kernel kept of a failure back into the host's terms.
    fn failed_test(&self, slot: u32, witness: u32) -> Option<FailedTest> {
        let (rules, gate) = (self.world.rules(slot), self.world.gate(self.world.row(slot)));
        let plain_spin = rules.plain_spin_limit();
        let on_sphere =
            rules.in_radians(rules.get(Limit::RotationalSpeed)) <= rules.get(plain_spin);
        let (test, bound, factor) = match witness >> 29 {
            test::SPEED => (Limit::LinearSpeed, gate.speed, 1.0),
            test::SPIN if on_sphere => (Limit::RotationalSpeed, gate.spin, rules.radius),
            test::SPIN => (plain_spin, gate.spin, 1.0),
            test::DRIFT => (Limit::LinearDrift, gate.drift, 1.0),
            test::TURN => (Limit::RotationalDrift, gate.turn, rules.radius),
            test::ACCELERATION => (Limit::LinearAcceleration, gate.acceleration, 1.0 / SMOOTHING),
            test::SPIN_ACCELERATION => {
                (Limit::RotationalAcceleration, gate.spin_acceleration, rules.radius / SMOOTHING)
            }
            _ => return None,
        };
        let (mut measured, saturated) = witnessed(witness, bound);
        if test == Limit::RotationalDrift {
            measured = 4.0 * (measured / 2.0).min(1.0).asin();
        }
        let is_drift = matches!(test, Limit::LinearDrift | Limit::RotationalDrift);
        let strict = is_drift && self.world.is_strict(slot) && self.world.settings.is_improved();
        let limit = if is_drift {
            rules.allowed_drift(test, strict, self.world.classes.dt)
        } else {
            rules.get(test)
        };
        Some(FailedTest {
            test,
            measured: (measured * factor) as f32,
            saturated,
            limit: limit as f32,
            strict,
        })
    }

    /// Searches outwards over awake bodies for the nearest restless one, or failing that the
    /// nearest that is not ready.
    fn held_by(&self, start: u32) -> Result<Option<Cause>> {
        let mut came_from = FxHashMap::default();
        came_from.insert(start, (0, start));
        let mut queue = VecDeque::from([start]);
        let mut culprit = None;
        while let Some(slot) = queue.pop_front() {
            if slot != start && !self.is_ready(slot) {
                let restless = self.is_restless(slot);
                if restless || culprit.is_none() {
                    culprit = Some(slot);
                }
                if restless {
                    break;
                }
            }
            for end in self.world.links.of(slot).iter().filter(|end| end.is(role::JOIN)) {
                if let (Status::Awake, Entry::Vacant(entry)) =
                    (self.world.status(end.other), came_from.entry(end.other))
                {
                    entry.insert((end.link(), slot));
                    queue.push_back(end.other);
                }
            }
        }
        let Some(culprit) = culprit else { return Ok(None) };
        let mut chain = Vec::new();
        let mut slot = culprit;
        while slot != start {
            let (link, previous) = came_from[&slot];
            chain.push((self.world.links.handle(link), self.world.bodies.handle(slot)));
            slot = previous;
        }
        chain.reverse();
        let because = Box::new(self.own_cause(culprit)?);
        Ok(Some(Cause::HeldBy { body: self.world.bodies.handle(culprit), chain, because }))
    }
}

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
            Self::Resting { rested, delay, last_failed } => {
                let since = last_failed.map(|failed| format!(", since it failed {failed}"));
                format!("has rested for {rested:.2} s of {delay:.2} s{}", since.unwrap_or_default())
            }
            Self::HeldBy { body, chain, because } => {
                let mut names: Vec<String> = chain.iter().map(|(_, body)| name(*body)).collect();
                if names.len() > 12 {
                    names.splice(6..names.len() - 5, ["...".to_owned()]);
                }
                let path = match chain.len() {
                    1 => "linked to it".to_owned(),
                    links => format!("{links} links away by {}", names.join(" > ")),
                };
                format!("is held by {} ({path}), which {}", name(*body), because.predicate(name))
            }
            Self::Ready => "is ready to sleep".to_owned(),
            Self::HoldingLoad => "holds load that has yet to reach the ground".to_owned(),
            Self::Asleep => "sleeps until a wake rule fires".to_owned(),
        }
    }
}

impl Explanation {
    /// The sentences that `Display` gives, with the host's own names for bodies.
    pub fn describe(&self, name: impl Fn(BodyHandle) -> String) -> String {
        let mut text =
            format!("{} is {}: it {}.", name(self.body), self.state, self.cause.predicate(&name));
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
