//! The evaluator's buffers, and their sizes.

use serde::{Deserialize, Serialize};

use super::bits::{BLOCK, FRICTION_WORD};
use super::columns::{Column, Control, Graph, Motions, Properties, Standing};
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
}

/// The parts of a feed that take room only if it has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Parts {
    /// Radii or profiles.
    pub classes: bool,
    pub inertias: bool,
    /// Gravity scales, forces or torques.
    pub applied: bool,
    pub locks: bool,
}

/// The first of the evaluator's own buffers. After them come those of relaxing, which hold nothing between
/// steps.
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
    States,
    WorldCounts,
    Awake,
    Woken,
    AwakeArgs,
    WokenArgs,
}

pub(super) const STORED: [Own; 14] = {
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
        States,
        WorldCounts,
        Awake,
        Woken,
        AwakeArgs,
        WokenArgs,
    ]
};

fn words<T>() -> u64 {
    size_of::<T>() as u64 / 4
}

impl Layout {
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
    pub fn buffers(&self) -> [(&'static str, &'static str, u64); 19] {
        let (all, frontier, [bodies, links]) = (self.all(), self.on_frontier(), self.work_room());
        // A buffer that a shader names must hold one item, also where it is never read.
        let items = |count: u64, words: u64| count.max(1) * words;
        [
            ("control", Control::STRUCT, Control::words(self)),
            ("standing", Standing::STRUCT, Standing::words(self)),
            ("graph", Graph::STRUCT, Graph::words(self)),
            ("motions", Motions::STRUCT, Motions::words(self)),
            ("loads", "array<u32>", items(2 * self.links() * u64::from(self.load_words), 1)),
            ("taken", "array<u32>", items(self.links() * self.taken_words(), 1)),
            ("properties", Properties::STRUCT, Properties::words(self)),
            ("balances", "array<BalanceState>", items(frontier, words::<BalanceState>())),
            ("states", "array<u32>", all),
            ("world_counts", "array<u32>", self.worlds.into()),
            ("awake", "array<u32>", all),
            ("woken", "array<u32>", all),
            ("awake_args", "vec4<u32>", 4),
            ("woken_args", "vec4<u32>", 4),
            ("bodies", "array<WorkBody>", items(bodies, words::<WorkBody>())),
            ("links", "array<WorkLink>", items(links, words::<WorkLink>())),
            ("body_states", "array<BodyState>", items(bodies, BODY_STATE_WORDS.into())),
            ("link_states", "array<LinkState>", items(links, self.link_state_words())),
            ("nets", "array<Net>", items(bodies, NET_WORDS.into())),
        ]
    }

    pub fn constants(&self) -> [(&'static str, u64); 15] {
        [
            ("BODIES", self.all()),
            ("BLOCKS", self.all().div_ceil(BLOCK.into())),
            ("CONTACTS", self.contacts.into()),
            ("JOINTS", self.joints.into()),
            ("LINKS", self.links()),
            ("WORLDS", self.worlds.into()),
            ("EVENT_ROOM", self.events.into()),
            ("WAIT_ROOM", self.wait_room()),
            ("LOAD_WORDS", self.load_words.into()),
            ("TAKEN_WORDS", self.taken_words()),
            ("SEARCHERS", self.searchers()),
            ("CLOSER_GROUPS", self.closer_groups()),
            ("FOUND_ROOM", self.found_room()),
            ("WORK_BODY_ROOM", self.work_room()[0]),
            ("WORK_LINK_ROOM", self.work_room()[1]),
        ]
    }
}
