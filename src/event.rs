//! States, their changes, and the reasons for them.

use serde::Serialize;

use crate::BodyHandle;
use crate::names::named_enum;

named_enum! {
    /// Whether a body is simulated.
    State, "state" {
        /// Added, and not yet simulated.
        Pending = "pending",
        /// Simulated.
        Awake = "awake",
        /// Not simulated, but its forces are watched each step. The solver treats it as immovable.
        Checking = "checking",
        /// Not simulated, and costs nothing.
        Asleep = "asleep",
    }
}

named_enum! {
    /// Why a body changed state.
    #[non_exhaustive]
    Reason, "reason" {
        /// It entered the simulation.
        Added = "added",
        /// The host woke it, or woke everything.
        Requested = "requested",
        /// The host woke a region that it is in.
        Region = "region",
        /// The host changed it.
        Edited = "edited",
        /// It gained a link.
        LinkAdded = "link_added",
        /// It lost a link or a linked body.
        LinkRemoved = "link_removed",
        /// One of its joints or drive targets changed.
        LinkChanged = "link_changed",
        /// A static or kinematic body that it is linked to moved or changed.
        SupportChanged = "support_changed",
        /// Gravity, another world setting or its profile changed.
        SettingsChanged = "settings_changed",
        /// Another body of its island woke. Under `frontier`, one that it leans on, is tied to, or
        /// shares an impact with.
        Island = "island",
        /// A new contact would move it faster than the impact speed.
        Impact = "impact",
        /// A linked body is faster than the neighbour limits.
        FastNeighbour = "fast_neighbour",
        /// The forces on it passed the wake limits.
        Unbalanced = "unbalanced",
        /// It held load that found no way to the ground within the delay.
        Stranded = "stranded",
        /// A steady push or an added load may be able to move it, with the structure that it is part of.
        Pushed = "pushed",
        /// Its island has no support, and so cannot sleep in part.
        Unsupported = "unsupported",
        /// A value reported for it was not finite, or its load was too large to judge.
        InvalidValue = "invalid_value",
        /// It rested for the delay.
        Rested = "rested",
        /// The host put it to sleep.
        Forced = "forced",
        /// It is linked to an awake body, or holds load that was passed on to it.
        Watched = "watched",
        /// It has no awake neighbour and holds no load any more.
        Unwatched = "unwatched",
    }
}

/// The wake flag of an edit or a removal. `true` converts to `Strong` and `false` to `No`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Wake {
    /// Nothing wakes and no timer restarts.
    No,
    /// Sleepers wake, and may sleep again at the end of the step.
    Weak,
    /// Sleepers wake and must rest for the whole delay again; so must bodies already awake.
    Strong,
}

impl From<bool> for Wake {
    fn from(wake: bool) -> Self {
        if wake { Self::Strong } else { Self::No }
    }
}

/// One change of a body's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Event {
    pub(crate) body: BodyHandle,
    pub(crate) from: State,
    pub(crate) to: State,
    pub(crate) reason: Reason,
}

impl Event {
    /// The body that changed.
    pub fn body(&self) -> BodyHandle {
        self.body
    }

    /// The state that it left.
    pub fn from(&self) -> State {
        self.from
    }

    /// The state that it entered.
    pub fn to(&self) -> State {
        self.to
    }

    /// Why.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// Whether a sleeper entered the active set. Being added is no wake.
    pub fn woke(&self) -> bool {
        self.to == State::Awake && self.from != State::Pending
    }

    /// Whether the body left the active set.
    pub fn slept(&self) -> bool {
        self.from == State::Awake
    }
}

/// How many dynamic bodies are in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// Added, and not yet simulated.
    pub pending: usize,
    /// Simulated.
    pub awake: usize,
    /// Not simulated, but watched.
    pub checking: usize,
    /// Not simulated.
    pub asleep: usize,
}

impl Counts {
    /// All the dynamic bodies.
    pub fn total(&self) -> usize {
        self.pending + self.awake + self.checking + self.asleep
    }
}

/// Sums over the evaluator's life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// Steps completed.
    pub steps: u64,
    /// Sleepers that entered the active set.
    pub wakes: u64,
    /// Bodies that left the active set to sleep.
    pub sleeps: u64,
}
