//! Why an awake body is not ready, on its own account.

use rustc_hash::FxHashSet;

use super::blockers::{Graph, Standing};
use super::{Cause, FailedTest};
use crate::backend::{Memory, Question, Wanted};
use crate::rest::exact::measured_length;
use crate::rest::thresholds::allowed_drift;
use crate::rest::{READY, RestState, RestThresholds, SMOOTHING, TICKS_PER_SECOND, test, verdict};
use crate::sleep::Sleep;
use crate::world::limits::BodyLimits;
use crate::world::links::role;
use crate::{BodyHandle, Limit, LinkHandle};

/// What is known of a body before its rest state is read.
pub(crate) struct Suspect {
    /// The cause, if the state has no say in it.
    pub plain_cause: Option<Cause>,
    pub has_state: bool,
    pub is_failing: bool,
    pub lost_a_link: bool,
    pub limits: BodyLimits,
    pub strict: bool,
    pub dt: f32,
}

/// The cause for each of these bodies, which are awake and not ready.
pub(super) fn causes(
    sleep: &Sleep,
    slots: &[u32],
) -> Question<impl FnOnce(Memory) -> Vec<Cause> + use<>> {
    let (world, lost_a_link) = (sleep.world(), sleep.lost_a_link().collect::<FxHashSet<_>>());
    let suspect = |&slot: &u32| Suspect {
        plain_cause: plain_cause(sleep, slot),
        has_state: sleep.has_rest_state(slot),
        is_failing: sleep.verdicts().is_failing(world, slot),
        lost_a_link: lost_a_link.contains(&slot),
        limits: *world.limits(slot),
        strict: world.is_strict(slot),
        dt: sleep.last_dt(),
    };
    let suspects: Vec<Suspect> = slots.iter().map(suspect).collect();
    let awake = slots.iter().copied().filter(|&slot| sleep.has_rest_state(slot)).collect();
    let answer = move |memory: Memory| {
        let mut states = memory.rest.into_iter();
        let cause = |suspect: Suspect| {
            let state = if suspect.has_state { states.next() } else { None };
            suspect.cause(state.unwrap_or_default())
        };
        suspects.into_iter().map(cause).collect()
    };
    Question { wanted: Wanted { awake, ..Wanted::default() }, answer }
}

impl Graph for Sleep {
    fn standing(&self, slot: u32) -> Standing {
        let (world, verdicts) = (self.world(), self.verdicts());
        if !world.is_awake(slot) {
            Standing::Idle
        } else if verdicts.is_ready(world, slot) {
            Standing::Ready
        } else if verdicts.is_failing(world, slot) || plain_cause(self, slot).is_some() {
            Standing::Restless
        } else {
            Standing::Settling
        }
    }

    fn links(&self, slot: u32) -> impl Iterator<Item = (u32, u32)> {
        let joining = self.world().links.of(slot).iter().filter(|end| end.is(role::JOIN));
        joining.map(|end| (end.link(), end.other))
    }

    fn body_handle(&self, slot: u32) -> BodyHandle {
        self.world().bodies.handle(slot)
    }

    fn link_handle(&self, link: u32) -> LinkHandle {
        self.world().links.handle(link)
    }

    fn is_awake(&self, slot: u32) -> bool {
        self.world().is_awake(slot)
    }
}

fn plain_cause(sleep: &Sleep, slot: u32) -> Option<Cause> {
    let world = sleep.world();
    if !world.limits(slot).can_sleep {
        Some(Cause::NeverSleeps)
    } else if let Some(by) = sleep.carrier(slot) {
        Some(Cause::Carried { by: world.bodies.handle(by) })
    } else {
        let code = sleep.verdicts().of(world, slot) & verdict::CODE;
        (code == verdict::INVALID).then_some(Cause::InvalidValue)
    }
}

impl Suspect {
    pub fn cause(self, state: RestState) -> Cause {
        // The timer starts again at each delay that it completes.
        let delay = self.limits.get(Limit::Delay);
        let rested = if state.timer & READY != 0 {
            delay
        } else {
            f64::from(state.timer) / TICKS_PER_SECOND
        };
        match (self.failed_test(state.failed_test), self.plain_cause) {
            (_, Some(cause)) => cause,
            (Some(failed), _) if self.is_failing => Cause::Failing(failed),
            _ if self.lost_a_link && state.timer & READY != 0 => Cause::LostLink,
            (last_failed, _) => {
                Cause::Resting { rested: rested as f32, delay: delay as f32, last_failed }
            }
        }
    }

    /// Turns what the kernel kept of a failure back into the host's terms.
    fn failed_test(&self, packed: u32) -> Option<FailedTest> {
        let (limits, dt) = (&self.limits, self.dt);
        let thresholds = RestThresholds::new(limits, self.strict, dt);
        let plain_spin = limits.plain_spin_limit();
        let on_sphere =
            limits.in_radians(limits.get(Limit::RotationalSpeed)) <= limits.get(plain_spin);
        let (test, bound, factor) = match packed >> 29 {
            test::SPEED => (Limit::LinearSpeed, thresholds.speed, 1.0),
            test::SPIN if on_sphere => (Limit::RotationalSpeed, thresholds.spin, limits.radius),
            test::SPIN => (plain_spin, thresholds.spin, 1.0),
            test::DRIFT => (Limit::LinearDrift, thresholds.drift, 1.0),
            test::TURN => (Limit::RotationalDrift, thresholds.turn, limits.radius),
            test::ACCELERATION => {
                (Limit::LinearAcceleration, thresholds.acceleration, 1.0 / SMOOTHING)
            }
            test::SPIN_ACCELERATION => (
                Limit::RotationalAcceleration,
                thresholds.spin_acceleration,
                limits.radius / SMOOTHING,
            ),
            _ => return None,
        };
        let (mut measured, saturated) = measured_length(packed, bound);
        if test == Limit::RotationalDrift {
            measured = 4.0 * (measured / 2.0).min(1.0).asin();
        }
        let is_drift = matches!(test, Limit::LinearDrift | Limit::RotationalDrift);
        let strict = is_drift && self.strict && limits.improved;
        let limit =
            if is_drift { allowed_drift(limits, test, strict, dt) } else { limits.get(test) };
        Some(FailedTest {
            test,
            measured: (measured * factor) as f32,
            saturated,
            limit: limit as f32,
            strict,
        })
    }
}
