//! What the numbers and bits in the evaluator's [columns](super::columns) mean. The shaders get them as
//! constants. A snapshot holds them, so a change here needs a new version and a migration.

use crate::equilibrium::balance;
use crate::rest::{RestThresholds, verdict};
use crate::{Reason, State};

/// Defines constants, and `$all`, which lists them for the shaders.
macro_rules! shared {
    ($all:ident: $($(#[$meta:meta])* $vis:vis $name:ident = $value:expr;)+) => {
        $($(#[$meta])* $vis const $name: u32 = $value;)+
        pub(super) const $all: &[(&str, u32)] = &[$((stringify!($name), $name)),+];
    };
}
pub(super) use shared;

pub(super) const ALL: [&[(&str, u32)]; 11] = [
    STATES, TRAITS, EDITS, MARKS, OF_ISLANDS, EFFECTS, OF_LINKS, FAULTS, SWITCHES, VERDICTS, BOUNDS,
];

shared! { STATES:
    pub ABSENT = 0;
    /// Only an event has this one.
    pub PENDING = 1;
    pub AWAKE = 2;
    pub CHECKING = 3;
    pub ASLEEP = 4;
    pub STATIC = 5;
    pub KINEMATIC = 6;
}

shared! { TRAITS:
    pub IS_DRIVEN = 1;
    pub SLEEPLESS = 1 << 1;
    pub UNFREEZABLE = 1 << 2;
    /// One of its properties is out of range.
    pub UNDESCRIBED = 1 << 3;
    /// It is in the host's active set. A sleeper that the host has flagged is there before it wakes.
    pub SHOWN_AWAKE = 1 << 4;
    /// Its island had a link to the ground when that was last worked out.
    pub GROUNDED = 1 << 5;
    /// Its timer is due to start again: from zero, or as ready.
    pub RESTARTS = 1 << 6;
    pub RESUMES = 1 << 7;
    /// It was under half the speed limit when it was last judged.
    pub CREEPS = 1 << 8;
    pub IS_STRICT = 1 << 9;
    /// A wait kept it from being ready in the last step.
    pub WAITED = 1 << 10;
    /// It is a cause that the host is moving.
    IS_FORCED = 1 << 11;
    /// It was woken to see whether a load moves it.
    TRIED = 1 << 12;
    /// A check woke it lately.
    WAS_UPSET = 1 << 13;
    /// It is not awake, and the host lists its pairs in this step.
    IS_LISTED = 1 << 14;
    /// Its island's sleepers have never been simulated under its weight.
    IS_NEWCOMER = 1 << 15;
    /// How often in a row a check has woken it soon after it froze.
    RELAPSES = 15 << 16;
}

shared! { EDITS:
    /// Its old links are void.
    REPLACED = 1;
    IS_NEW_BODY = 1 << 1;
    /// Its properties are read in this step.
    DESCRIBED = 1 << 2;
    /// That is only because an old snapshot lacked them.
    ONLY_READ = 1 << 3;
    /// It is static or kinematic, and wakes what it supports.
    SHAKES = 1 << 4;
    /// It is static or kinematic, and was added or moved.
    WAS_PLACED = 1 << 5;
    /// It is kinematic and moves; and did in the last step.
    pub CARRIES = 1 << 6;
    CARRIED_BEFORE = 1 << 7;
    /// Its motion was edited; and its pose leapt.
    SHOVED = 1 << 8;
    TELEPORTED = 1 << 9;
    /// It was added asleep.
    STARTS_ASLEEP = 1 << 10;
}

shared! { MARKS:
    pub GRACED = 1;
    pub HAS_LIVE_JOINT = 1 << 1;
    pub HAS_KEPT_JOINT = 1 << 2;
    /// It is the label of sleepers that are welded to a static body.
    ANCHORS_WELDS = 1 << 3;
    /// The equilibrium kernel has seen it since it froze.
    WAS_WATCHED = 1 << 4;
    /// It may freeze in the next step.
    NOMINATED = 1 << 5;

    // Each of these is cleared by the pass that acts on it.
    /// It may have to start or stop checking.
    pub RECHECK = 1 << 6;
    MUST_PRUNE = 1 << 7;
    LOST_A_LINK = 1 << 8;
    /// Its island is being found afresh.
    REBUILT = 1 << 9;
    ON_GROUND = 1 << 10;
    WELDED_TO_STATIC = 1 << 11;
    MUST_RECHAIN = 1 << 12;

    /// The rest hold for one moment.
    PASSING_MARKS = !0 << 13;
    /// A wake has reached it; and reaches what leans on it.
    REACHED = 1 << 13;
    REACHED_WITH_LEANERS = 1 << 14;
    JUST_WOKE = 1 << 15;
    JUST_FROZE = 1 << 16;
    /// It is the label of welded sleepers, one of which has woken.
    WELDS_STIRRED = 1 << 17;
    /// A lost link could matter to it; and its island has just lost the ground.
    MINDS_LOSSES = 1 << 18;
    HAS_LIFTED = 1 << 19;
    AWAITS_A_FALL = 1 << 20;
    RELAXES = 1 << 21;
    IN_WORK = 1 << 22;
    /// It held load, and does no more.
    RELIEVED = 1 << 23;
    LOAD_SHIFTED = 1 << 24;
    PASSES_FORCE = 1 << 25;
    /// It is being tried, and a cause still leads to it.
    HELD = 1 << 26;
    /// A cause has led to it in a small island, or has tried it in a slender structure.
    TRIED_WHOLE = 1 << 27;
    MAY_FREEZE_NOW = 1 << 28;
    /// It stays awake beside one that may freeze.
    STAYS = 1 << 29;
    /// Its chain of live links is being made again.
    UNCHAINED = 1 << 30;
}

shared! { OF_ISLANDS:
    pub HAS_GROUND = 1;
    HAS_GRACE = 1 << 1;
    /// It has had a sleeper since it was last found.
    pub HAS_SLEEPERS = 1 << 2;
    pub IS_OUTDATED = 1 << 3;
    /// The rest hold for one moment.
    PASSING_OF_ISLAND = !0 << 4;
    WAKES_WHOLE = 1 << 4;
    WAKES_STRONGLY = 1 << 5;
    HAS_SHIFTED = 1 << 6;
    HAS_TRIED = 1 << 7;
    WAS_SEARCHED = 1 << 8;
}

/// A request has the bit of each reason's place here, and the first counts. They are in the order of
/// [`Reason`], as an `Evaluator`'s are.
pub(super) const REASONS: [Reason; 19] = {
    use Reason::*;
    [
        Added,
        Requested,
        Edited,
        LinkAdded,
        LinkRemoved,
        LinkChanged,
        SupportChanged,
        SettingsChanged,
        Island,
        Impact,
        FastNeighbour,
        Unbalanced,
        Stranded,
        Pushed,
        Unsupported,
        InvalidValue,
        Rested,
        Watched,
        Unwatched,
    ]
};

pub(super) const fn place_of(reason: Reason) -> u32 {
    let mut place = 0;
    while place + 1 < REASONS.len() && REASONS[place] as u32 != reason as u32 {
        place += 1;
    }
    place as u32
}

pub(super) fn reason_at(place: u32) -> Reason {
    REASONS[(place & 0xff) as usize % REASONS.len()]
}

shared! { EFFECTS:
    pub IS_STRONG = 1 << 24;
    pub RESTARTS_TIMER = 1 << 25;
    LETS_GO = 1 << 26;
    BY_A_CHECK = 1 << 27;
    FOR_A_BAD_LOAD = 1 << 28;
    /// What can have asked for a wake before the checks did.
    NOT_BY_A_CHECK = ((1 << place_of(Reason::FastNeighbour)) - 1) | 1 << place_of(Reason::Unsupported) | FOR_A_BAD_LOAD;
}

shared! { OF_LINKS:
    pub PRESENT = 1;
    pub JOINT = 1 << 1;
    pub TOGETHER = 1 << 2;
    /// It has a force or a torque.
    pub LOADED = 1 << 3;
    WELD = 1 << 4;
    /// The pair had no such link before.
    IS_NEW = 1 << 5;
    pub HAS_TAKEN = 1 << 6;
    /// It is about to take the place of a live link.
    DISPLACES = 1 << 7;
    /// An edit of one of its bodies keeps it from being steady.
    HAS_EDITED_END = 1 << 8;
    /// Of the word of each end. The flags are in the others.
    pub INDEX_BITS = (1 << 27) - 1;
    /// Where the numbers of each kind start. Those of the live ones are first.
    pub KEPT = crate::MAX_LINKS as u32;
    FRESH = 2 * KEPT;
    FORMER = 3 * KEPT;
}

shared! { FAULTS:
    pub BAD_INDEX = 1;
    pub TOO_MANY_LINKS = 2;
    pub BAD_FLAG = 4;
    pub BAD_WORLD = 8;
    pub BAD_PROPERTY = 16;
    pub UNFINISHED_STEP = 32;
    pub EXHAUSTED = 64;
    pub BAD_LOAD = 128;
    pub BAD_MOTION = 256;
    pub IMPULSES = 512;
    pub FAULT_KINDS = 10;
    /// These keep only their own bodies awake.
    LOCAL_FAULTS = BAD_PROPERTY | BAD_LOAD | BAD_MOTION;
    /// How many bodies must have frozen as if on impulses before that is a fault.
    ENOUGH_IMPULSES = 4;
}

shared! { SWITCHES:
    pub MOVED_STATIC_WAKES = 1;
    pub CAN_SLEEP_BY_DEFAULT = 2;
    pub STRICT_WHEN_UNSUPPORTED = 4;
    pub STRICT_WHEN_DRIVEN = 8;
    pub MARGIN = 16;
    pub IMPROVED = 32;
    pub SLEEP_ENABLED = 64;
}

shared! { VERDICTS:
    pub CODE = verdict::CODE as u32;
    pub IS_READY = verdict::READY as u32;
    pub IS_SPEEDING = verdict::SPEEDING as u32;
    IS_DRIFTING = verdict::DRIFTING as u32;
    IS_TURNING = verdict::TURNING as u32;
    IS_INVALID = verdict::INVALID as u32;
    pub IS_FAST = verdict::FAST as u32;
    NEVER_READY = RestThresholds::NEVER;
    LOAD_CHANGING = balance::CHANGING as u32;
    LOAD_PASSED_ON = balance::PASSED_ON as u32;
    LOAD_HOLDING = balance::HOLDING as u32;
    LOAD_UNBALANCED = balance::UNBALANCED as u32;
    LOAD_STRANDED = balance::STRANDED as u32;
    LOAD_INVALID = balance::INVALID as u32;
    LOAD_VOIDED = balance::VOIDED as u32;
}

shared! { BOUNDS:
    pub BLOCK = 1024;
    /// No tree of the union-find is so deep, unless a driver is at fault.
    MOST_HOPS = 256;
    /// The threads of each workgroup of `closures.wgsl`.
    pub CLOSERS = 64;
    /// The bits of 2^-40 and 2^40.
    pub LIGHTEST_MASS = 87 << 23;
    pub HEAVIEST_MASS = 167 << 23;
    /// Where each part of a link's load starts. A feed stores as many as it gives.
    pub FORCE_WORD = 0;
    pub AXIS_WORD = 3;
    pub POINT_WORD = 6;
    pub FRICTION_WORD = 9;
    pub TORQUE_WORD = 10;
    pub TURNING_AXIS_WORD = 13;
    pub STRENGTHS_WORD = 16;
    /// The freedom of a joint that holds in no way.
    pub ALL_FREE = 15;
    JOINT_TOGETHER = super::JointLoad::TOGETHER;
}

pub(super) fn has(value: u32, bits: u32) -> bool {
    value & bits != 0
}

pub(super) fn is_dynamic(state: u32) -> bool {
    (AWAKE..=ASLEEP).contains(&state)
}

/// A body that is not dynamic counts as asleep.
pub(super) fn state_of(state: u32) -> State {
    match state {
        PENDING => State::Pending,
        AWAKE => State::Awake,
        CHECKING => State::Checking,
        _ => State::Asleep,
    }
}
