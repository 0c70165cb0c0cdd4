//! The evaluator's buffers, and their sizes.

use serde::{Deserialize, Serialize};

use super::bits::{BLOCK, FRICTION_WORD, KEPT};
use super::columns::{Control, Motions, Properties, Standing};
use super::table::{Column, Table};
use crate::equilibrium::{BalanceState, WorkBody, WorkLink};
use crate::gpu::{BODY_STATE_WORDS, LINK_STATE_WORDS, NET_WORDS};
use crate::sleep::LARGEST_SEARCH;

/// What decides the size of every buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Layout {
    pub bodies: u32,
    pub contacts: u32,
    pub joints: u32,
    pub worlds: u32,
    pub events: u32,
    /// Of each link's load; none under `island`.
    pub load_words: u32,
    pub parts: Parts,
    /// How many links go with each block of bodies. It stays as the first feed had it.
    pub links_a_block: u32,
}

/// The parts of a feed that take room only if it has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Parts {
    pub joints: bool,
    /// Radii or profiles.
    pub classes: bool,
    pub inertias: bool,
    /// Gravity scales, forces or torques.
    pub applied: bool,
    pub locks: bool,
}

/// The first of the evaluator's own buffers. After them come those of relaxing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Own {
    Control,
    Standing,
    Graph,
    Motions,
    Loads,
    Taken,
    Properties,
    Balances,
    Waits,
    States,
    WorldCounts,
    Awake,
    Woken,
    AwakeArgs,
    WokenArgs,
    AwakeJoints,
    JointArgs,
}

/// The others hold nothing between steps.
pub(super) const STORED: [Own; 15] = {
    use Own::*;
    [
        Control,
        Standing,
        Graph,
        Motions,
        Loads,
        Taken,
        Properties,
        Balances,
        Waits,
        States,
        WorldCounts,
        Awake,
        Woken,
        AwakeArgs,
        WokenArgs,
    ]
};

/// Evaluates `$table` with `$C` as the columns of a buffer that is a table, or else `$plain`.
macro_rules! if_table {
    ($own:expr, $C:ident => $table:expr, $plain:expr) => {
        if_table!($own, $C => $table, $plain, Control Standing Motions Properties)
    };
    ($own:expr, $C:ident => $table:expr, $plain:expr, $($name:ident)+) => {
        match $own {
            $(Own::$name => {
                type $C = $name;
                $table
            })+
            _ => $plain,
        }
    };
}

/// A *copy* of a buffer is what the CPU reads and a snapshot holds. It has each column in one piece.
impl Own {
    pub fn copy_from(self, layout: Layout, buffer: Vec<u32>) -> Vec<u32> {
        if_table!(self, C => Table::from_buffer::<C>(layout, &buffer).words, buffer)
    }

    pub fn length_of_copy(self, layout: &Layout) -> usize {
        if_table!(self, C => Table::length::<C>(layout), layout.buffers()[self as usize].2 as usize)
    }

    /// For an evaluator of this layout, whose capacities are at least the copy's.
    pub fn buffer_from(self, mut copy: Table, layout: Layout) -> Vec<u32> {
        if_table!(self, C => copy.to_buffer::<C>(layout), {
            copy.words.resize(self.length_of_copy(&layout), 0);
            copy.words
        })
    }
}

fn words<T>() -> u64 {
    size_of::<T>() as u64 / 4
}

/// Where a link is in an array that holds the first so many kinds. The twin of `slot_of` in `graph.wgsl`.
pub(super) fn slot_of(link: u32, kinds: u32) -> usize {
    (link % KEPT / 64 * kinds + link / KEPT) as usize * 64 + link as usize % 64
}

pub(super) fn links_a_block(bodies: u32, links: u64) -> u32 {
    let share = links * u64::from(BLOCK) / u64::from(bodies.max(1));
    share.clamp(1 << 10, 1 << 16).next_multiple_of(64) as u32
}

/// The bytes of the largest buffer that an evaluator needs for a feed of these capacities that has every part.
#[cfg(feature = "solver")]
pub(crate) fn largest_buffer(
    policy: crate::Policy,
    [bodies, contacts, joints, worlds]: [u32; 4],
) -> u64 {
    let (is_frontier, has_joints) = (policy == crate::Policy::Frontier, joints > 0);
    let last_word = if has_joints { super::bits::STRENGTHS_WORD } else { FRICTION_WORD };
    let layout = Layout {
        bodies,
        contacts,
        joints,
        worlds,
        events: 0,
        load_words: if is_frontier { last_word + 1 } else { 0 },
        links_a_block: links_a_block(bodies, u64::from(contacts) + u64::from(joints)),
        parts: Parts {
            joints: has_joints,
            classes: true,
            inertias: is_frontier,
            applied: is_frontier,
            locks: is_frontier,
        },
    };
    layout.largest_buffer()
}

impl Layout {
    /// That of one block of the [tables](super::table).
    pub fn block(&self) -> Self {
        Self { bodies: BLOCK, contacts: self.links_a_block, joints: 0, ..*self }
    }

    pub fn is_frontier(&self) -> bool {
        self.load_words > 0
    }

    pub fn all(&self) -> u64 {
        self.bodies.into()
    }

    /// The length of a column that has an item for each body, if it is there.
    pub fn with(&self, is_there: bool) -> u64 {
        if is_there { self.all() } else { 0 }
    }

    pub fn on_frontier(&self) -> u64 {
        self.with(self.is_frontier())
    }

    /// The length of a column that only a feed with the loads of joints has.
    pub fn with_welds(&self) -> u64 {
        self.with(self.load_words > FRICTION_WORD + 1)
    }

    /// The worlds, and one more for the bodies of none.
    pub fn homes(&self) -> u64 {
        u64::from(self.worlds) + 1
    }

    pub fn links(&self) -> u64 {
        (u64::from(self.contacts) + u64::from(self.joints)).max(1)
    }

    /// The length of an array that holds so many kinds of links.
    pub fn link_slots(&self, kinds: u32) -> u64 {
        u64::from(kinds) * self.links().next_multiple_of(64)
    }

    /// Under `island` only live links are in chains, and under `frontier` all but the former ones.
    pub fn chained_kinds(&self) -> u32 {
        if self.is_frontier() { 3 } else { 1 }
    }

    pub fn wait_room(&self) -> u64 {
        self.links() / 8 + 1024
    }

    /// The workgroups that share the searches. Each has a bit of a word.
    pub fn searchers(&self) -> u64 {
        (self.all() / 4096).clamp(2, 32)
    }

    /// The workgroups that share the closures.
    pub fn closer_groups(&self) -> u64 {
        (self.on_frontier() / 16_384).clamp(1, 256)
    }

    pub fn found_room(&self) -> u64 {
        self.on_frontier().min(LARGEST_SEARCH.into())
    }

    /// How many bodies and links can relax in one step. The links' states fit wgpu's default binding.
    pub fn work_room(&self) -> [u64; 2] {
        let links = if self.is_frontier() { self.links() } else { 0 };
        [
            self.on_frontier().min(16_384 + self.all() / 16),
            links.min(32_768 + links / 32).min(200_000),
        ]
    }

    /// Only a joint takes up torque.
    pub fn taken_words(&self) -> u64 {
        if self.with_welds() > 0 { 6 } else { self.load_words.min(3).into() }
    }

    /// Each row that a link can do without has six words and a weight at each end.
    pub fn link_state_words(&self) -> u64 {
        u64::from(LINK_STATE_WORDS) - 14 * (6 - self.taken_words())
    }

    /// In the order of [`Own`]: the name and type in the shaders, and the length in words.
    pub fn buffers(&self) -> [(&'static str, &'static str, u64); 22] {
        let (all, frontier, [bodies, links]) = (self.all(), self.on_frontier(), self.work_room());
        // A buffer that a shader names must hold one item, also where it is never read.
        let items = |count: u64, words: u64| count.max(1) * words;
        [
            ("control", Control::STRUCT, Control::words(self)),
            ("standing", Standing::STRUCT, Standing::words(self)),
            ("graph", "array<vec2<u32>>", 2 * self.link_slots(4)),
            ("motions", Motions::STRUCT, Motions::words(self)),
            ("loads", "array<u32>", items(self.link_slots(2) * u64::from(self.load_words), 1)),
            ("taken", "array<u32>", items(self.links() * self.taken_words(), 1)),
            ("properties", Properties::STRUCT, Properties::words(self)),
            ("balances", "array<BalanceState>", items(frontier, words::<BalanceState>())),
            // For two steps in turn: the body with its link's kind, the partner, and the ticks to go.
            ("link_waits", "array<u32>", 2 * 3 * self.wait_room()),
            ("states", "array<u32>", all),
            ("world_counts", "array<u32>", self.worlds.into()),
            ("awake", "array<u32>", all),
            ("woken", "array<u32>", all),
            ("awake_args", "vec4<u32>", 4),
            ("woken_args", "vec4<u32>", 4),
            ("awake_joints", "array<u32>", items(self.joints.into(), 1)),
            ("joint_args", "vec4<u32>", 4),
            ("bodies", "array<WorkBody>", items(bodies, words::<WorkBody>())),
            ("links", "array<WorkLink>", items(links, words::<WorkLink>())),
            ("body_states", "array<BodyState>", items(bodies, BODY_STATE_WORDS.into())),
            ("link_states", "array<LinkState>", items(links, self.link_state_words())),
            ("nets", "array<Net>", items(bodies, NET_WORDS.into())),
        ]
    }

    /// In bytes.
    pub fn largest_buffer(&self) -> u64 {
        self.buffers().iter().fold(0, |most, (.., words)| most.max(4 * words))
    }

    /// What is compiled into the shaders.
    pub fn constants(&self) -> [(&'static str, u64); 5] {
        [
            ("WORLDS", self.worlds.into()),
            ("EVENT_ROOM", self.events.into()),
            ("LOAD_WORDS", self.load_words.into()),
            ("TAKEN_WORDS", self.taken_words()),
            ("CHAINED_KINDS", self.chained_kinds().into()),
        ]
    }

    /// What they read from `sizes`.
    pub fn sizes(&self) -> [(&'static str, u64); 11] {
        [
            ("bodies", self.all()),
            ("blocks", self.all().div_ceil(BLOCK.into())),
            ("contacts", self.contacts.into()),
            ("joints", self.joints.into()),
            ("links", self.links()),
            ("wait_room", self.wait_room()),
            ("searchers", self.searchers()),
            ("closer_groups", self.closer_groups()),
            ("found_room", self.found_room()),
            ("work_body_room", self.work_room()[0]),
            ("work_link_room", self.work_room()[1]),
        ]
    }
}
