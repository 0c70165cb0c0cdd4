//! The evaluator's own buffers.

use super::columns::{Control, Motions, Properties, Standing};
use super::layout::Layout;
use super::table::{Column, Table};
use crate::equilibrium::{BalanceState, WorkBody, WorkLink};
use crate::gpu::{BODY_STATE_WORDS, NET_WORDS};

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

impl Layout {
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
}

/// The bytes of the largest buffer that an evaluator needs for a feed of these capacities that has every part.
#[cfg(feature = "solver")]
pub(crate) fn largest_buffer(
    policy: crate::Policy,
    [bodies, contacts, joints, worlds]: [u32; 4],
) -> u64 {
    use super::bits::{FRICTION_WORD, STRENGTHS_WORD};
    use super::layout::{Parts, links_a_block};

    let (is_frontier, has_joints) = (policy == crate::Policy::Frontier, joints > 0);
    let last_word = if has_joints { STRENGTHS_WORD } else { FRICTION_WORD };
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
