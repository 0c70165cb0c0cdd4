//! The three buffers that are structs of named columns. [`bits`](super::bits) has what is in them.
//!
//! A column is atomic only if two threads of one pass may write the same word of it.

use std::fmt::Write;
use std::ops::Range;

use super::bits::{BLOCK, LISTS, STAMPS, TALLIES};
use super::layout::Layout;

/// The name of a column.
pub(super) trait Column: Copy + 'static {
    const STRUCT: &str;
    const ALL: &[Self];

    /// Its name and type in the shaders, and its length if it is an array.
    fn shape(self, layout: &Layout) -> (&'static str, &'static str, Option<u64>);

    fn index(self) -> usize;

    /// Its words in the buffer.
    fn range(self, layout: &Layout) -> Range<usize> {
        let length = |column: &Self| column.shape(layout).2.unwrap_or(1).max(1) as usize;
        let start = Self::ALL[..self.index()].iter().map(length).sum();
        start..start + length(&self)
    }

    fn words(layout: &Layout) -> u64 {
        Self::ALL.last().map_or(0, |last| last.range(layout).end as u64)
    }

    fn wgsl(layout: &Layout) -> String {
        let mut text = format!("struct {} {{\n", Self::STRUCT);
        for (name, kind, length) in Self::ALL.iter().map(|column| column.shape(layout)) {
            let _ = match length {
                Some(length) => writeln!(text, "    {name}: array<{kind}, {}>,", length.max(1)),
                None => writeln!(text, "    {name}: {kind},"),
            };
        }
        text + "}\n"
    }
}

const PLAIN: &str = "u32";
const ATOMIC: &str = "atomic<u32>";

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

            fn shape(self, $layout: &Layout) -> (&'static str, &'static str, Option<u64>) {
                match self {
                    $(Self::$name => (stringify!($name), $kind, None $(.or(Some($length)))?)),+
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
    /// The number of steps begun.
    step: PLAIN;
    /// The step's start and length in ticks, and the nanoseconds left over.
    now: PLAIN[2];
    ticks: PLAIN;
    carry: PLAIN;
    dt: PLAIN;
    last_dt: PLAIN;
    /// The checksum of the settings, and the reason's bit if everything wakes in this step.
    epoch: PLAIN;
    wake_all: PLAIN;
    is_open: PLAIN;
    was_unfinished: PLAIN;
    /// Whether a fault kept everything awake in this step.
    was_vetoed: PLAIN;
    had_sleepers: PLAIN;
    /// Set by the migration of a snapshot that lacks the bodies' properties.
    must_read_all: PLAIN;
    /// Which half of the live links and of the waits is this step's.
    side: PLAIN;
    old_links: PLAIN;
    new_links: PLAIN;
    fresh_links: PLAIN;
    listed_contacts: PLAIN;
    old_waits: PLAIN;
    new_waits: ATOMIC;
    kept_end: ATOMIC;
    free_kept: ATOMIC;
    /// The length of the active list, and whether that is being written.
    listed: PLAIN;
    list_is_due: PLAIN;
    stamps: ATOMIC[STAMPS.into()];
    lengths: ATOMIC[LISTS.into()];
    /// This step's faults, and all since the last report.
    faults: ATOMIC;
    unreported: ATOMIC;
    event_count: ATOMIC;
    /// Awake, checking and asleep.
    counts: ATOMIC[3];
    hash: ATOMIC;
    totals: ATOMIC[4];
    world_awake: ATOMIC[it.homes()];
    events: PLAIN[3 * u64::from(it.events)];
    world_reset_in: PLAIN[it.homes()];
    world_start: PLAIN[2 * it.homes()];
    world_has_round: PLAIN[it.homes()];
    /// When its last round began.
    world_last_round: PLAIN[2 * it.homes()];
    awake_bits: ATOMIC[it.all().div_ceil(32)];
    block_awake: ATOMIC[it.all().div_ceil(BLOCK.into())];
    block_starts: PLAIN[it.all().div_ceil(BLOCK.into())];
    /// The last step in which something happened to one of its bodies.
    block_stirred: ATOMIC[it.all().div_ceil(BLOCK.into())];
    awake: PLAIN[it.all()];
    /// The places among the kept links that are free.
    free_places: PLAIN[it.links()];
    /// For each side: the body with its link's kind, the partner, and the ticks to go.
    waits: PLAIN[6 * it.wait_room()];
    watched: PLAIN[it.on_frontier()];
    /// The bodies from which searches start, and what each workgroup's has found.
    origins: PLAIN[it.on_frontier()];
    found: PLAIN[it.searchers() * it.found_room()];
    queue: PLAIN[2 * it.on_frontier()];
}

columns! {
    /// A word or more for each body.
    Standing, it:
    state: PLAIN[it.all()];
    /// Only its own thread writes these, while any may set its marks.
    traits: PLAIN[it.all()];
    marks: ATOMIC[it.all()];
    /// What the host did to it in this step.
    edit: PLAIN[it.all()];
    /// The rest kernel's, or for a sleeper that of watching.
    verdict: PLAIN[it.all()];
    /// Its place in the table of classes.
    kind: PLAIN[it.all()];
    home: PLAIN[it.all()];
    /// How often it has woken, above the place of the last reason.
    history: PLAIN[it.all()];
    request: ATOMIC[it.all()];
    /// For how many more ticks it must be simulated.
    wait: ATOMIC[it.all()];
    grace_end: PLAIN[it.all()];
    label: PLAIN[it.all()];
    /// Of the island whose label it is.
    island: ATOMIC[it.all()];
    parent: ATOMIC[it.all() + it.on_frontier()];
    live_head: ATOMIC[it.all()];
    live_count: ATOMIC[it.all()];

    kept_head: ATOMIC[it.on_frontier()];
    kept_count: ATOMIC[it.on_frontier()];
    /// The label of the sleepers that it is welded to.
    weld: PLAIN[it.on_frontier()];
    /// How a sleeper's load stands.
    load: ATOMIC[it.on_frontier()];
    /// The mass that its request can move.
    jolt: ATOMIC[it.on_frontier()];
    /// How much of its weight rests on bodies that are simulated.
    borne: ATOMIC[it.on_frontier()];
    searches: ATOMIC[it.on_frontier()];
    /// For how many more ticks it is a cause.
    cause: PLAIN[it.on_frontier()];
    spare_mass: PLAIN[it.on_frontier()];
    relapses: PLAIN[it.on_frontier()];
    waits_until: PLAIN[2 * it.on_frontier()];
    work_place: PLAIN[it.on_frontier()];
    sleeping_links: PLAIN[it.on_frontier()];
    /// The verdict of relaxing.
    relaxed: PLAIN[it.on_frontier()];
    /// The rest are of the island whose label it is.
    members: ATOMIC[it.on_frontier()];
    sleepers: ATOMIC[it.on_frontier()];
    /// How many bodies this moment's jolts have reached.
    jolted: ATOMIC[it.on_frontier()];
    tallies: ATOMIC[u64::from(TALLIES) * it.on_frontier()];
}

columns! {
    /// Both sides' live links, the kept ones, and under `frontier` the fresh ones.
    Graph, it:
    first: PLAIN[it.links() * if it.is_frontier() { 4 } else { 3 }];
    second: PLAIN[it.links() * if it.is_frontier() { 4 } else { 3 }];
    /// For each end, the next entry of its body's chain.
    next: PLAIN[it.links() * if it.is_frontier() { 6 } else { 2 }];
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
