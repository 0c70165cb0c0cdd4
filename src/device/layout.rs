//! The evaluator's capacities, and the sizes that follow from them.

use serde::{Deserialize, Serialize};

use super::bits::{BLOCK, FRICTION_WORD, KEPT};
use crate::gpu::LINK_STATE_WORDS;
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

/// Where a link is in an array that holds the first so many kinds. The twin of `slot_of` in `graph.wgsl`.
pub(super) fn slot_of(link: u32, kinds: u32) -> usize {
    (link % KEPT / 64 * kinds + link / KEPT) as usize * 64 + link as usize % 64
}

pub(super) fn links_a_block(bodies: u32, links: u64) -> u32 {
    let share = links * u64::from(BLOCK) / u64::from(bodies.max(1));
    share.clamp(1 << 10, 1 << 16).next_multiple_of(64) as u32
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

/// The joints' places follow the room for contacts, so they move when that grows. This gives the counts of pairs
/// with which the next step looks at every place, and so finds them again.
pub(super) fn counts_after_growth(old: &Layout, new: &Layout) -> Option<[u32; 6]> {
    let have_moved = old.joints > 0 && new.contacts > old.contacts;
    have_moved.then(|| bytemuck::cast([[new.contacts, new.joints]; 3]))
}
