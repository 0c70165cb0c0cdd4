//! Where each word is in the evaluator's buffers, and what its bits mean. The shaders get all of it as
//! constants. A snapshot holds these words, so a change here needs a new version and a migration.

use std::fmt::Write;

use crate::rest::RestState;
use crate::{Reason, State};

/// Defines constants, and `$all`, which lists them for the shaders.
macro_rules! shared {
    ($all:ident: $($(#[$meta:meta])* $vis:vis $name:ident = $value:expr;)+) => {
        $($(#[$meta])* $vis const $name: u32 = $value;)+
        pub(super) const $all: &[(&str, u32)] = &[$((stringify!($name), $name)),+];
    };
}
pub(super) use shared;

// A *stamp* holds the step for which it is true.
shared! { CONTROL:
    /// The number of steps begun.
    pub STEP = 0;
    /// The step's start and length in ticks, and the nanoseconds left over.
    NOW = 1;
    TICKS = 2;
    CARRY = 3;
    /// The checksum of the settings, and the reason if everything wakes in this step.
    EPOCH = 4;
    WAKE_ALL = 5;
    pub IS_OPEN = 6;
    /// This step's faults, and all since the last report.
    pub FAULTS = 7;
    pub UNREPORTED = 8;
    pub EVENT_COUNT = 9;
    /// Awake, checking and asleep.
    pub COUNTS = 10;
    pub HASH = 13;
    /// Two words each.
    pub WAKES = 14;
    pub SLEEPS = 16;
    pub LIST_IS_STALE = 18;
    LIST_IS_DUE = 19;
    pub LISTED = 20;
    WOKEN = 21;
    /// Which half of the live links and of the waits is this step's.
    pub SIDE = 22;
    OLD_LINKS = 23;
    pub NEW_LINKS = 24;
    OLD_WAITS = 25;
    NEW_WAITS = 26;
    KEPT_END = 27;
    FREE_KEPT = 28;
    /// Stamps that spare a pass its search.
    ANY_RESET = 29;
    ANY_EDIT = 30;
    ANY_SLEPT = 31;
    ASKED_FOR = 32;
    RESTARTS_FOR = 33;
    KEPT_ARE_DUE = 34;
    FLOODED = 35;
    ANY_WARY = 36;
    ANY_ROUND = 37;
    CALLED_FOR = 38;
    /// Whether the old live links are chained.
    IS_CHAINED = 39;
    RING_TO_COUNT = 40;
    RING_TO_SHARE = 41;
    /// Two counts, for even and odd rings.
    SPILLS = 42;
    /// A stamp for each ring.
    RINGS_OPEN = 48;
    RINGS_ASLEEP = 56;
    pub CONTROL_WORDS = 64;
}

shared! { STATUS_BITS:
    pub STATE = 7;
    pub ABSENT = 0;
    pub PENDING = 1;
    pub AWAKE = 2;
    pub CHECKING = 3;
    pub ASLEEP = 4;
    pub STATIC = 5;
    pub KINEMATIC = 6;

    pub IS_DRIVEN = 1 << 3;
    pub SLEEPLESS = 1 << 4;
    /// Its radius, mass or profile is invalid.
    pub UNDESCRIBED = 1 << 5;
    /// Its island had a way to the ground when it was last awake.
    pub GROUNDED = 1 << 6;
    pub GRACED = 1 << 7;
    pub LASTING = IS_DRIVEN | SLEEPLESS | UNDESCRIBED | GROUNDED | GRACED;

    /// While it is awake: its timer is due to start again, from zero or as nearly ready.
    pub RESTARTS = 1 << 8;
    pub RESUMES = 1 << 9;
    /// Its timer is at zero.
    pub UNTIMED = 1 << 10;
    pub CREEPS = 1 << 11;
    pub IS_STRICT = 1 << 12;
    pub IS_READY = 1 << 13;
    pub IS_FAST = 1 << 14;
    pub WAITED = 1 << 15;
    /// What this step's links say of it. The first three also mark its island.
    pub ON_GROUND = 1 << 16;
    pub ON_SLEEPER = 1 << 17;
    pub WAITS = 1 << 18;
    pub JOINTED = 1 << 20;
    pub HELD = 1 << 21;
    /// It is ready, in a round.
    pub IN_ROUND = 1 << 19;
    /// A lost link would begin its grace; or a wait, which is shorter if it crept before the solver.
    pub LOST_GROUND = 1 << 23;
    pub WARY = 1 << 24;
    pub CREPT = 1 << 25;
    pub PASSING = ON_GROUND | ON_SLEEPER | WAITS | JOINTED | HELD | IN_ROUND | LOST_GROUND | WARY | CREPT;

    /// While it sleeps, it uses those bits again. It wakes with all that have its label and this bit.
    pub WHOLE = 1 << 8;
    /// The change of its load is over its limits.
    pub STRAINED = 1 << 9;
    pub BESIDE_AWAKE = 1 << 10;
    /// Why it must wake, in the order of [`ASKED_REASONS`].
    pub ASKED_BY_LINK = 1 << 23;
    pub ASKED_BY_LOSS = 1 << 24;
    pub ASKED_BY_SUPPORT = 1 << 25;
    pub ASKED_BY_VALUE = 1 << 26;
    pub ASKED_BY_IMPACT = 1 << 27;
    pub ASKED_BY_SPEED = 1 << 28;
    pub ASKED_BY_LOAD = 1 << 29;
    pub ASKED_STRONGLY = 15 << 23;
    pub ASKED = 127 << 23;
    /// No awake body has these, which say that a sleeper must be watched.
    pub TOUCHED = 1 << 22;
    pub JUST_FROZE = 1 << 30;
    pub WATCHED_BIT = 1 << 31;
}

pub(super) fn has(value: u32, bits: u32) -> bool {
    value & bits != 0
}

pub(super) fn is_awake(status: u32) -> bool {
    status & STATE == AWAKE
}

pub(super) fn is_sleeper(status: u32) -> bool {
    matches!(status & STATE, CHECKING | ASLEEP)
}

pub(super) fn is_dynamic(status: u32) -> bool {
    is_awake(status) || is_sleeper(status)
}

pub(super) fn is_ground(status: u32) -> bool {
    status & STATE >= STATIC
}

/// A body that is not dynamic counts as asleep.
pub(super) fn state_of(status: u32) -> State {
    match status & STATE {
        PENDING => State::Pending,
        AWAKE => State::Awake,
        CHECKING => State::Checking,
        _ => State::Asleep,
    }
}

shared! { EDIT_BITS:
    /// Its old links are void.
    pub REPLACED = 1;
    /// What it is linked to wakes.
    pub SHAKES = 2;
    /// It is not dynamic, and the host lists its pairs in this step.
    pub IS_LISTED = 4;
    /// It is kinematic, and moves.
    pub CARRIES = 8;
    /// The island of what leans on it wakes, or of all that it is linked to.
    pub LETS_GO = 16;
    pub FLOODS_ALL = 32;
}

shared! { FAULT_BITS:
    pub BAD_INDEX = 1;
    pub TOO_MANY_LINKS = 2;
    pub BAD_FLAG = 4;
    pub BAD_WORLD = 8;
    pub BAD_PROPERTY = 16;
    pub UNFINISHED_STEP = 32;
    pub EXHAUSTED = 64;
}

shared! { SWITCHES:
    pub MOVED_STATIC_WAKES = 1;
    pub CAN_SLEEP_BY_DEFAULT = 2;
    pub STRICT_WHEN_UNSUPPORTED = 4;
    pub STRICT_WHEN_DRIVEN = 8;
    pub MARGIN = 16;
}

shared! { PART_COLUMNS:
    MASSES = 0;
    RINGS = 1;
    NEEDS = 2;
    OUTLETS = 3;
    /// Six, six and one, which a body that freezes clears together.
    CHANGES = 4;
    MEANS = 10;
    GRIPS = 16;
    PARTS = 17;
}

shared! { BOUNDS:
    pub JOINT = 1 << 31;
    BLOCK = 1024;
    /// lavapipe silently ends a thread's loops after 65,535 turns in all. No thread has more than 64
    /// items of a kind, and none of those takes more hops than this.
    MOST_HOPS = 256;
    pub RING_COUNT = 4;
    pub MOST_NEED = 1 << 16;
    /// So much need in the last ring floods the island.
    pub LAST_NEED = 16 * 4;
    /// The bits of 2^-40 and 2^40.
    pub LIGHTEST = 87 << 23;
    pub HEAVIEST = 167 << 23;
}

/// The largest force on one end of a link, where the wake limit is from 2^8 to 2^10.
pub(super) const MOST_FORCE: i32 = 1 << 24;

/// A reason is stored as its place here. None is at zero.
pub(super) const REASONS: [Reason; 16] = {
    use Reason::*;
    [
        Forced,
        Added,
        Requested,
        Edited,
        SettingsChanged,
        Rested,
        Watched,
        Unwatched,
        LinkAdded,
        LinkRemoved,
        SupportChanged,
        InvalidValue,
        Impact,
        FastNeighbour,
        Unbalanced,
        Island,
    ]
};
/// The place of the reason for `ASKED_BY_LINK`. The others follow, and then that for none of them.
pub(super) const ASKED_REASONS: usize = 8;

/// What decides the size of every buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) struct Layout {
    pub bodies: u32,
    pub contacts: u32,
    pub joints: u32,
    pub worlds: u32,
    pub events: u32,
    /// For each end of a link: none under `island`, three of force, or six with torque.
    pub load_words: u32,
}

/// The columns of the buffer `words`, after its control words.
#[derive(Clone, Copy)]
#[expect(dead_code, reason = "only the shaders read the others")]
pub(super) enum Column {
    WorldCounts,
    Events,
    WorldSteps,
    WorldResets,
    Statuses,
    Classes,
    Labels,
    Histories,
    Homes,
    Edits,
    Parents,
    Marks,
    Calls,
    Graces,
    Floods,
    AwakeBits,
    BlockCounts,
    BlockStarts,
    BlocksAsked,
    BlocksWatched,
    End,
}

impl Layout {
    pub fn is_frontier(&self) -> bool {
        self.load_words > 0
    }

    pub fn links(&self) -> u64 {
        (u64::from(self.contacts) + u64::from(self.joints)).max(1)
    }

    /// Where one side's pairs start in the buffer `live`.
    pub fn live_pairs(&self, side: u32) -> u64 {
        2 * self.links() * u64::from(1 + side)
    }

    pub fn wait_room(&self) -> u64 {
        self.links() / 2 + 1024
    }

    /// Each with its name in the shaders, and its length.
    fn columns(&self) -> [(&'static str, u64); Column::End as usize] {
        let (bodies, worlds) = (u64::from(self.bodies), u64::from(self.worlds));
        let blocks = bodies.div_ceil(BLOCK.into());
        [
            ("WORLD_COUNTS", worlds),
            ("EVENTS", 3 * u64::from(self.events)),
            ("WORLD_STEPS", worlds),
            ("WORLD_RESETS", worlds),
            ("STATUSES", bodies),
            ("CLASSES", bodies),
            ("LABELS", bodies),
            ("HISTORIES", bodies),
            ("HOMES", bodies),
            ("EDITS", bodies),
            ("PARENTS", bodies),
            ("MARKS", bodies),
            ("CALLS", bodies),
            ("GRACES", bodies),
            ("FLOODS", if self.is_frontier() { bodies + 1 } else { 0 }),
            ("AWAKE_BITS", bodies.div_ceil(32)),
            ("BLOCK_COUNTS", blocks),
            ("BLOCK_STARTS", blocks),
            ("BLOCKS_ASKED", blocks),
            ("BLOCKS_WATCHED", blocks),
        ]
    }

    pub fn start_of(&self, column: Column) -> u64 {
        let before = &self.columns()[..column as usize];
        u64::from(CONTROL_WORDS) + before.iter().map(|(_, len)| len).sum::<u64>()
    }

    /// The evaluator's own buffers: name, type in the shaders, and length in words. A snapshot holds the
    /// first [`STORED`].
    pub fn buffers(&self) -> [(&'static str, &'static str, u64); 14] {
        let (bodies, links) = (u64::from(self.bodies), self.links());
        let (loads, frontier) =
            (2 * u64::from(self.load_words) * links, u64::from(self.is_frontier()));
        [
            ("words", "array<atomic<u32>>", self.start_of(Column::End)),
            ("rest_states", "array<u32>", bodies * size_of::<RestState>() as u64 / 4),
            ("live", "array<atomic<u32>>", 6 * links),
            ("kept", "array<u32>", 3 * links + 6 * self.wait_room()),
            ("parts", "array<atomic<u32>>", frontier * u64::from(PARTS) * bodies),
            ("live_loads", "array<i32>", loads),
            ("kept_loads", "array<i32>", loads),
            ("states", "array<u32>", bodies),
            ("world_counts", "array<u32>", self.worlds.into()),
            ("awake", "array<u32>", bodies),
            ("woken", "array<u32>", bodies),
            ("awake_args", "vec4<u32>", 4),
            ("woken_args", "vec4<u32>", 4),
            ("spills", "array<vec2<u32>>", frontier * 2 * links),
        ]
    }

    /// All of this file, as WGSL.
    pub fn constants(&self, more: &[(&str, u32)]) -> String {
        let (links, mut start) = (self.links(), u64::from(CONTROL_WORDS));
        let columns = self.columns().map(|(name, len)| {
            start += len;
            (name, start - len)
        });
        let sizes = [
            ("BODIES", self.bodies.into()),
            ("BLOCKS", u64::from(self.bodies.div_ceil(BLOCK))),
            ("CONTACTS", self.contacts.into()),
            ("JOINTS", self.joints.into()),
            ("LINKS", links),
            ("WORLDS", self.worlds.into()),
            ("EVENT_ROOM", self.events.into()),
            ("LOAD_WORDS", self.load_words.into()),
            ("WAIT_ROOM", self.wait_room()),
            // In the buffer `live`.
            ("HEADS", 0),
            ("NEXTS", links),
            ("PAIRS", self.live_pairs(0)),
            // In the buffer `kept`, after the links.
            ("FREE_PLACES", 2 * links),
            ("WAITS_AT", 3 * links),
        ];
        let named =
            [CONTROL, STATUS_BITS, EDIT_BITS, FAULT_BITS, SWITCHES, PART_COLUMNS, BOUNDS, more];
        let named =
            named.into_iter().flatten().map(|&(name, value)| (name.to_owned(), u64::from(value)));
        let reasons =
            REASONS.iter().zip(0..).map(|(reason, place)| (reason.name().to_uppercase(), place));
        let placed = columns.into_iter().chain(sizes).map(|(name, value)| (name.to_owned(), value));
        let mut text = format!(
            "const FRONTIER = {};\nconst MOST_FORCE: i32 = {MOST_FORCE};\nconst ASKED_REASONS = {ASKED_REASONS}u;\n",
            self.is_frontier()
        );
        for (name, value) in named.chain(reasons).chain(placed) {
            let _ = writeln!(text, "const {name}: u32 = {value}u;");
        }
        text
    }
}

pub(super) const STORED: usize = 13;
