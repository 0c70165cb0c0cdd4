//! The buffers that are structs of named columns. [`bits`](super::bits) has what is in them.

use std::ops::Range;

use super::bits::{BLOCK, CLOSERS};
use super::layout::Layout;

/// What the items of a column are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Word,
    /// Columns of these two come first, where they are aligned.
    Pair,
    Row,
    Three,
    /// The last moment at which something happened. See `shared.wgsl`.
    Stamp,
    /// Words that many threads add to at once. See `sum.wgsl`.
    Sum,
    /// The lengths of lists in which many threads take places at once. See `places.wgsl`.
    Length,
}

use Kind::*;

impl Kind {
    pub fn words(self) -> usize {
        match self {
            Pair => 2,
            Three => 3,
            Row => 4,
            Word | Stamp | Sum | Length => 1,
        }
    }
}

/// A column as the shaders declare it.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub name: &'static str,
    pub kind: Kind,
    /// If it is an array. That is never empty.
    pub length: Option<u64>,
}

/// The name of a column.
pub(super) trait Column: Copy + 'static {
    const STRUCT: &str;
    const ALL: &[Self];

    fn shape(self, layout: &Layout) -> Shape;

    fn index(self) -> usize;

    /// Its words in the buffer.
    fn range(self, layout: &Layout) -> Range<usize> {
        let length = |column: &Self| {
            let Shape { kind, length, .. } = column.shape(layout);
            kind.words() * length.unwrap_or(1) as usize
        };
        let start = Self::ALL[..self.index()].iter().map(length).sum();
        start..start + length(&self)
    }

    /// Of the whole buffer, which is padded to the widest item.
    fn words(layout: &Layout) -> u64 {
        Self::ALL.last().map_or(0, |last| last.range(layout).end.next_multiple_of(4) as u64)
    }
}

macro_rules! columns {
    ($(#[$doc:meta])* $table:ident, $layout:ident:
        $($(#[$meta:meta])* $name:ident: $kind:ident $([$length:expr])?;)+) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[expect(non_camel_case_types, reason = "they are named as in the shaders")]
        pub(super) enum $table {
            $($(#[$meta])* $name),+
        }

        impl Column for $table {
            const STRUCT: &str = stringify!($table);
            const ALL: &[Self] = &[$(Self::$name),+];

            fn shape(self, $layout: &Layout) -> Shape {
                match self {
                    $(Self::$name => {
                        let length = None $(.or(Some(u64::max($length, 1))))?;
                        Shape { name: stringify!($name), kind: $kind, length }
                    })+
                }
            }

            fn index(self) -> usize {
                self as usize
            }
        }
    };
}

columns! {
    /// The step, the worlds and the lists. A report reads all up to the end of the events.
    Control, it:
    /// How many contacts and joints the host listed: in the last step, before this one's solver, and after.
    old_pairs: Pair;
    fresh_pairs: Pair;
    listed_pairs: Pair;
    /// Before this step, with the low word first.
    total_wakes: Pair;
    total_sleeps: Pair;
    /// The number of steps begun.
    step: Word;
    /// The step's start and length in ticks, and the nanoseconds left over.
    now: Word[2];
    ticks: Word;
    carry: Word;
    dt: Word;
    last_dt: Word;
    /// The checksum of the settings, and the reason's bit if everything wakes in this step.
    epoch: Word;
    wake_all: Word;
    is_open: Word;
    was_unfinished: Word;
    /// Whether a fault kept everything awake in this step.
    was_vetoed: Word;
    had_checking: Word;
    had_sleepers: Word;
    /// Set by the migration of a snapshot that lacks the bodies' properties.
    must_read_all: Word;
    /// Which half of the waits is this step's.
    side: Word;
    old_waits: Word;
    new_waits: Word;
    kept_end: Word;
    free_kept: Length[1];
    /// The length of the active list, the changes that it lacks, and whether it is being written.
    listed: Word;
    unlisted: Sum[1];
    list_is_due: Word;
    /// The lengths of lists that each step starts empty. The woken are before the solver and after it; the
    /// work has bodies and links.
    woken_counts: Length[2];
    watched_count: Length[1];
    work_counts: Word[2];
    origin_counts: Length[3];

    any_reset: Stamp;
    any_edit: Stamp;
    /// An edit that linked bodies feel.
    any_felt_edit: Stamp;
    /// The host must list some kept links again.
    kept_are_due: Stamp;
    /// An edit may concern kept links.
    kept_are_edited: Stamp;
    restarts_are_due: Stamp;
    /// Of links.
    any_new: Stamp;
    any_displaced: Stamp;
    any_idle: Stamp;
    any_rechained: Stamp;
    /// Of islands.
    any_outdated: Stamp;
    any_outdated_next: Stamp;
    sleepers_outdated: Stamp;
    sleepers_outdated_next: Stamp;
    any_rebuilt: Stamp;
    sleepers_rebuilt: Stamp;
    any_whole: Stamp;
    /// Of bodies and worlds.
    any_minds_losses: Stamp;
    any_request: Stamp;
    any_ready: Stamp;
    any_slept: Stamp;
    any_woke: Stamp;
    any_recheck: Stamp;
    any_round: Stamp;
    any_nominated: Stamp;
    any_candidate: Stamp;
    any_shifted: Stamp;
    any_tried: Stamp;
    any_welds_stirred: Stamp;

    /// This step's faults, and all since the last report.
    faults: Word;
    unreported: Word;
    event_count: Sum[1];
    awake_count: Sum[1];
    checking_count: Sum[1];
    asleep_count: Sum[1];
    hash: Sum[1];
    /// In this step.
    wakes: Sum[1];
    sleeps: Sum[1];
    world_awake: Sum[it.homes()];
    events: Word[3 * u64::from(it.events)];
    world_reset_in: Word[it.homes()];
    world_start: Word[2 * it.homes()];
    world_has_round: Word[it.homes()];
    /// When its last round began.
    world_last_round: Word[2 * it.homes()];
    awake_bits: Word[it.all().div_ceil(32)];
    block_awake: Word[it.all().div_ceil(BLOCK.into())];
    block_starts: Word[it.all().div_ceil(BLOCK.into())];
    /// For each block, a bit for each row. See `sweeps.wgsl`. The stirred ones are of this step and the last; those
    /// whose island was found afresh are of the two moments.
    awake_rows: Word[it.all().div_ceil(BLOCK.into())];
    stirred_rows: Word[it.all().div_ceil(BLOCK.into())];
    rebuilt_rows: Word[it.all().div_ceil(BLOCK.into())];
    awake: Word[it.all()];
    /// For each end of a link, the next entry of its body's chain.
    chain_next: Word[it.links() * if it.is_frontier() { 6 } else { 2 }];
    /// The places among the kept links that are free.
    free_places: Word[it.links()];
    /// For each side: the body with its link's kind, the partner, and the ticks to go.
    waits: Word[6 * it.wait_room()];
    watched: Word[it.on_frontier()];
    /// The bodies from which searches start, and what each workgroup's has found.
    origins: Word[it.on_frontier()];
    found: Word[it.searchers() * it.found_room()];
    /// For each body: a bit for each workgroup whose search has found it, and the mass that a push on it can move.
    searches: Word[it.on_frontier()];
    spare_mass: Word[it.on_frontier()];
    /// For each body that takes part in relaxing: the number of its sleeping links, and its verdict.
    sleeping_links: Word[it.work_room()[0]];
    relaxed: Word[it.work_room()[0]];
    queue_heads: Word[u64::from(CLOSERS) * it.closer_groups()];
    queue: Word[2 * it.on_frontier()];
}

impl Control {
    /// In the order of the states.
    pub const COUNTS: [Self; 3] = [Self::awake_count, Self::checking_count, Self::asleep_count];
}

columns! {
    /// A word or more for each body.
    Standing, it:
    state: Word[it.all()];
    /// Only its own thread writes these, while any may set its marks.
    traits: Word[it.all()];
    marks: Word[it.all()];
    /// What the host did to it in this step.
    edit: Word[it.all()];
    /// The rest kernel's, or for a sleeper that of watching.
    verdict: Word[it.all()];
    /// Its place in the table of classes.
    kind: Word[it.with(it.parts.classes)];
    home: Word[it.all()];
    /// How often it has woken, above the place of the last reason.
    history: Word[it.all()];
    request: Word[it.all()];
    /// For how many more ticks it must be simulated.
    wait: Word[it.all()];
    grace_end: Word[it.all()];
    label: Word[it.all()];
    /// These two are of the island whose label it is: its bits, and the last step in which a member was not ready.
    island: Word[it.all()];
    vetoed_in: Word[it.all()];
    parent: Word[it.all() + it.with_welds()];
    live_head: Word[it.all()];
    live_count: Word[it.all()];

    kept_head: Word[it.on_frontier()];
    kept_count: Word[it.on_frontier()];
    /// The label of the sleepers that it is welded to.
    weld: Word[it.with_welds()];
    /// How a sleeper's load stands.
    load: Word[it.on_frontier()];
    /// The mass that its request can move.
    jolt: Word[it.on_frontier()];
    /// How much of its weight rests on bodies that are simulated.
    borne: Word[it.on_frontier()];
    /// For how many more ticks it is a cause.
    cause: Word[it.on_frontier()];
    waits_until: Word[2 * it.on_frontier()];
    work_place: Word[it.on_frontier()];
    /// The rest are of the island whose label it is.
    members: Sum[it.on_frontier()];
    sleepers: Sum[it.on_frontier()];
    newcomers: Sum[it.on_frontier()];
    /// How many bodies this moment's jolts have reached.
    jolted: Word[it.on_frontier()];
    /// A round's tallies.
    nominees: Sum[it.on_frontier()];
    loose_nominees: Sum[it.on_frontier()];
    restless: Sum[it.on_frontier()];
}

columns! {
    /// Each body's rest state, and under `frontier` its last motion.
    Motions, it:
    /// The position, and the last failed test.
    anchor: Row[it.all()];
    anchor_rotation: Row[it.all()];
    filter_and_timer: Row[it.all()];
    spin_filter_and_swings: Row[it.all()];
    rotation: Row[it.on_frontier()];
    position: Three[it.on_frontier()];
    velocity: Three[it.on_frontier()];
    spin: Three[it.on_frontier()];
}

columns! {
    /// `frontier` keeps its own copy of what the host has said of each body, since it reads no sleeper's.
    Properties, it:
    frame: Row[it.with(it.parts.inertias)];
    inertia: Three[it.with(it.parts.inertias)];
    force: Three[it.with(it.parts.applied)];
    torque: Three[it.with(it.parts.applied)];
    gravity_scale: Word[it.with(it.parts.applied)];
    locked_axes: Word[it.with(it.parts.locks)];
    mass: Word[it.on_frontier()];
    radius: Word[it.on_frontier()];
    /// What its links and its weight lacked for balance when it froze.
    inferred_force: Three[it.on_frontier()];
    inferred_torque: Three[it.on_frontier()];
    /// By how much this step's edit changed its speed, and its position.
    kick: Word[it.on_frontier()];
    leap: Word[it.on_frontier()];
}

impl Motions {
    /// The rows of a rest state, each with the places of its words in a [`RestState`](crate::rest::RestState).
    pub const OF_REST: [(Self, [usize; 4]); 4] = [
        (Self::anchor, [0, 1, 2, 14]),
        (Self::anchor_rotation, [3, 4, 5, 6]),
        (Self::filter_and_timer, [7, 8, 9, 13]),
        (Self::spin_filter_and_swings, [10, 11, 12, 15]),
    ];
}

columns! {
    /// See `graph.wgsl`.
    Graph, it:
    /// The live, the kept, the fresh and the former ones.
    links: Pair[4 * it.links()];
}

/// A copy of a buffer, or of its start.
pub(super) struct Table {
    pub layout: Layout,
    pub words: Vec<u32>,
}

impl Table {
    pub fn column(&self, column: impl Column) -> &[u32] {
        &self.words[column.range(&self.layout)]
    }

    pub fn column_mut(&mut self, column: impl Column) -> &mut [u32] {
        &mut self.words[column.range(&self.layout)]
    }

    pub fn word(&self, column: impl Column) -> u32 {
        self.column(column)[0]
    }
}
