//! Why a body is in its state. Nothing here runs unless asked.

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Evaluator;
use super::blockers::Blockers;
use crate::backend::Wanted;
use crate::rest::exact::measured_length;
use crate::rest::thresholds::allowed_drift;
use crate::rest::{READY, RestState, RestThresholds, SMOOTHING, TICKS_PER_SECOND, test, verdict};
use crate::sleep::History;
use crate::world::bodies::Status;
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
        Ok(self.inquire(&[slot])?.explanation(slot))
    }

    /// [`explain`](Self::explain) for many bodies, in their order. It searches each island once and
    /// reads the GPU once, however many bodies there are.
    ///
    /// ```
    /// # use islesleep::{Backend, Body, Cause, Evaluator, Link, Settings};
    /// # let mut sleep = Evaluator::new(Settings::default(), Backend::cpu())?;
    /// let motor = sleep.add_body(&Body::dynamic().with_can_sleep(false))?;
    /// let arm = sleep.add_body(&Body::dynamic())?;
    /// let hand = sleep.add_body(&Body::dynamic())?;
    /// let shoulder = sleep.add_link(&Link::joint(motor, arm), true)?;
    /// let wrist = sleep.add_link(&Link::joint(arm, hand), true)?;
    /// for _ in 0..60 {
    ///     sleep.begin_step()?;
    ///     sleep.end_step(1.0 / 60.0)?;
    /// }
    ///
    /// let all: Vec<_> = sleep.explain_all(&[hand, motor])?.collect();
    /// let Cause::HeldBy { chain, .. } = &all[0].cause else { panic!("{}", all[0]) };
    /// assert_eq!(chain, &[(wrist, arm), (shoulder, motor)]);
    /// assert_eq!(all, [sleep.explain(hand)?, sleep.explain(motor)?]);
    /// # Ok::<(), islesleep::Error>(())
    /// ```
    ///
    /// # Errors
    /// As `explain`.
    pub fn explain_all(
        &self,
        bodies: &[BodyHandle],
    ) -> Result<impl ExactSizeIterator<Item = Explanation> + use<'_>> {
        let slots = bodies.iter().map(|&body| self.edit("explain_all", body));
        let slots = slots.collect::<Result<Vec<_>>>()?;
        let inquiry = self.inquire(&slots)?;
        Ok(slots.into_iter().map(move |slot| inquiry.explanation(slot)))
    }

    fn inquire(&self, slots: &[u32]) -> Result<Inquiry<'_>> {
        let (mut held, mut unready) = (Vec::new(), Vec::new());
        for &slot in slots {
            match self.world().status(slot) {
                Status::Awake if !self.is_ready(slot) => unready.push(slot),
                Status::Awake | Status::Checking => held.push(slot),
                _ => {}
            }
        }
        let blockers = self.blockers(held.clone());
        unready.extend(held.into_iter().filter_map(|slot| blockers.blocker(slot)));
        unready.sort_unstable();
        unready.dedup();
        let causes = self.own_causes(unready.clone())?;
        Ok(Inquiry { evaluator: self, blockers, own: unready.into_iter().zip(causes).collect() })
    }

    pub(super) fn is_ready(&self, slot: u32) -> bool {
        self.sleep.verdicts().of(self.world(), slot) & verdict::CODE == verdict::READY
    }

    /// Whether an awake body is awake for a reason that waiting will not cure.
    pub(super) fn is_restless(&self, slot: u32) -> bool {
        self.sleep.verdicts().of(self.world(), slot) & verdict::CODE > verdict::READY
            || !self.world().limits(slot).can_sleep
            || self.sleep.carrier(slot).is_some()
    }

    /// Why each of these awake bodies is not ready.
    pub(super) fn own_causes(&self, slots: Vec<u32>) -> Result<Vec<Cause>> {
        if slots.is_empty() {
            return Ok(Vec::new());
        }
        let mut wanted = Wanted::default();
        wanted.awake.extend(slots.iter().filter(|&&slot| self.kernel_knows(slot)));
        let mut states = self.sleep.kernels().export(self.world(), &wanted)?.rest.into_iter();
        let cause = |slot| {
            let state = if self.kernel_knows(slot) { states.next() } else { None };
            self.own_cause(slot, state.unwrap_or_default())
        };
        Ok(slots.into_iter().map(cause).collect())
    }

    /// Whether the kernel's state for a body still stands, or says which test it failed.
    fn kernel_knows(&self, slot: u32) -> bool {
        !self.sleep.is_restarting(slot)
            || self.sleep.verdicts().of(self.world(), slot) & verdict::CODE > verdict::READY
    }

    fn own_cause(&self, slot: u32, state: RestState) -> Cause {
        let rules = self.world().limits(slot);
        if !rules.can_sleep {
            return Cause::NeverSleeps;
        }
        if let Some(by) = self.sleep.carrier(slot) {
            return Cause::Carried { by: self.world().bodies.handle(by) };
        }
        let code = self.sleep.verdicts().of(self.world(), slot) & verdict::CODE;
        if code == verdict::INVALID {
            return Cause::InvalidValue;
        }
        match self.failed_test(slot, state.failed_test) {
            Some(failed) if code > verdict::READY => Cause::Failing(failed),
            last_failed => Cause::Resting {
                rested: (f64::from(state.timer & !READY) / TICKS_PER_SECOND) as f32,
                delay: rules.get(Limit::Delay) as f32,
                last_failed,
            },
        }
    }

    /// Turns what the kernel kept of a failure back into the host's terms.
    fn failed_test(&self, slot: u32, failed_test: u32) -> Option<FailedTest> {
        let rules = self.world().limits(slot);
        let thresholds =
            RestThresholds::new(rules, self.world().is_strict(slot), self.sleep.last_dt());
        let plain_spin = rules.plain_spin_limit();
        let on_sphere =
            rules.in_radians(rules.get(Limit::RotationalSpeed)) <= rules.get(plain_spin);
        let (test, bound, factor) = match failed_test >> 29 {
            test::SPEED => (Limit::LinearSpeed, thresholds.speed, 1.0),
            test::SPIN if on_sphere => (Limit::RotationalSpeed, thresholds.spin, rules.radius),
            test::SPIN => (plain_spin, thresholds.spin, 1.0),
            test::DRIFT => (Limit::LinearDrift, thresholds.drift, 1.0),
            test::TURN => (Limit::RotationalDrift, thresholds.turn, rules.radius),
            test::ACCELERATION => {
                (Limit::LinearAcceleration, thresholds.acceleration, 1.0 / SMOOTHING)
            }
            test::SPIN_ACCELERATION => (
                Limit::RotationalAcceleration,
                thresholds.spin_acceleration,
                rules.radius / SMOOTHING,
            ),
            _ => return None,
        };
        let (mut measured, saturated) = measured_length(failed_test, bound);
        if test == Limit::RotationalDrift {
            measured = 4.0 * (measured / 2.0).min(1.0).asin();
        }
        let is_drift = matches!(test, Limit::LinearDrift | Limit::RotationalDrift);
        let strict =
            is_drift && self.world().is_strict(slot) && self.world().settings.is_improved();
        let limit = if is_drift {
            allowed_drift(rules, test, strict, self.sleep.last_dt())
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
}

/// What was found out about some bodies. Chains of links can be long, so each explanation is put
/// together only when it is wanted.
struct Inquiry<'a> {
    evaluator: &'a Evaluator,
    blockers: Blockers,
    /// The causes of those that are awake on their own account, and of the blockers of the rest.
    own: FxHashMap<u32, Cause>,
}

impl Inquiry<'_> {
    fn explanation(&self, slot: u32) -> Explanation {
        let world = self.evaluator.world();
        let status = world.status(slot);
        let cause = match status {
            Status::Awake if !self.evaluator.is_ready(slot) => self.own[&slot].clone(),
            Status::Awake => self.held_by(slot).unwrap_or(Cause::Ready),
            Status::Checking => self.held_by(slot).unwrap_or(Cause::HoldingLoad),
            Status::Asleep => Cause::Asleep,
            Status::Held | Status::Pending => Cause::Pending,
            _ => Cause::NotDynamic,
        };
        let history = self.evaluator.sleep.ledger().history(slot);
        Explanation {
            body: world.bodies.handle(slot),
            state: self.evaluator.sleep.state(slot),
            cause,
            last_wake: (history.wakes > 0).then_some(history.reason),
            woken_by: (history.by != History::NOBODY).then_some(history.by),
            wakes: history.wakes.into(),
        }
    }

    fn held_by(&self, slot: u32) -> Option<Cause> {
        let world = self.evaluator.world();
        let blocker = self.blockers.blocker(slot)?;
        let handles = |(link, body)| (world.links.handle(link), world.bodies.handle(body));
        Some(Cause::HeldBy {
            body: world.bodies.handle(blocker),
            chain: self.blockers.chain(slot).map(handles).collect(),
            because: Box::new(self.own[&blocker].clone()),
        })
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
                let named = |hop: &(LinkHandle, BodyHandle)| name(hop.1);
                let names: Vec<String> = match chain.len() {
                    ..=12 => chain.iter().map(named).collect(),
                    links => (chain[..6].iter().map(named).chain(["...".to_owned()]))
                        .chain(chain[links - 5..].iter().map(named))
                        .collect(),
                };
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
