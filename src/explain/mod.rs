//! Why a body is in its state, and why a world is not asleep. Nothing here runs unless asked, and
//! nothing here changes anything.

pub(crate) mod blockers;
mod first_causes;
pub(crate) mod inquiry;
pub(crate) mod own;
pub(crate) mod survey;
mod words;

pub use first_causes::FirstCause;
pub use survey::{Blocker, Cost, Flapper, Survey};

use serde::Serialize;

use crate::{BodyHandle, BodyKind, Limit, LinkHandle, Reason, State};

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
    /// It passes the tests, but has not yet done so for the delay. Or it has, and only a jolt keeps it awake.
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
        /// The links from this body to that one, each with the body that it leads to. From
        /// [`explain_all`](crate::Evaluator::explain_all), only the first of them.
        chain: Vec<(LinkHandle, BodyHandle)>,
        /// How many links the whole chain has.
        links: usize,
        /// Why that body is awake.
        because: Box<Cause>,
    },
    /// It is ready, and sleeps at the end of the next step if nothing changes.
    Ready,
    /// It is checking because it holds load that has yet to reach the ground.
    HoldingLoad,
    /// It is asleep.
    Asleep,
    /// It has rested for the delay, but lost a link and must first be simulated without it.
    LostLink,
    /// It is ready, but cannot freeze, and so waits for the rest of its island.
    CannotFreeze,
    /// A device evaluator found its input at fault in the last step.
    #[non_exhaustive]
    Fault {
        /// What is wrong and where, with the remedy.
        problem: String,
    },
}

impl Cause {
    /// Whether the body has rested for the delay, and is unready only for a moment.
    pub(crate) fn is_jolt(&self) -> bool {
        matches!(self, Self::Resting { rested, delay, .. } if rested >= delay)
    }
}

/// The answer of [`Evaluator::explain`](crate::Evaluator::explain). It displays as a sentence or
/// two.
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
    /// What it is. The state means something only for a dynamic body.
    pub kind: BodyKind,
}
