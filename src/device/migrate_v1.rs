//! Turns the buffers of a version 1 snapshot into today's.
//!
//! Every body, state, timer, wait and link is kept. Version 1 has no loads that links could take up, so
//! sleepers that are linked wake together when a load on one of them next changes.

use super::bits::*;
use super::buffers::{Own, STORED};
use super::columns::{Control, Motions, Standing};
use super::layout::{Layout, slot_of};
use super::table::Table;
use crate::envelope::damaged;
use crate::{Reason, Result};

/// Where version 1 has these in its first buffer.
mod at {
    pub const STEP: usize = 0;
    pub const NOW: usize = 1;
    pub const TICKS: usize = 2;
    pub const CARRY: usize = 3;
    pub const EPOCH: usize = 4;
    pub const FAULTS: usize = 7;
    pub const UNREPORTED: usize = 8;
    pub const EVENT_COUNT: usize = 9;
    pub const HASH: usize = 13;
    pub const TOTALS: usize = 14;
    pub const SIDE: usize = 22;
    pub const NEW_LINKS: usize = 24;
    pub const NEW_WAITS: usize = 26;
    pub const KEPT_END: usize = 27;
    pub const COLUMNS: usize = 64;
}

/// The bits of its status, above the state, that mean what one of today's traits does.
const LASTING: [(u32, u32); 4] =
    [(1 << 3, IS_DRIVEN), (1 << 4, SLEEPLESS), (1 << 5, UNDESCRIBED), (1 << 6, GROUNDED)];
const WHILE_AWAKE: [(u32, u32); 5] = [
    (1 << 8, RESTARTS),
    (1 << 9, RESUMES),
    (1 << 11, CREEPS),
    (1 << 12, IS_STRICT),
    (1 << 15, WAITED),
];
const VERDICT: [(u32, u32); 3] = [(1 << 10, IS_SPEEDING), (1 << 13, IS_READY), (1 << 14, IS_FAST)];
const WAS_GRACED: u32 = 1 << 7;
/// A bit for each of the reasons from the ninth on, for which a sleeper is due to wake.
const FIRST_ASKED: u32 = 23;
const CARRIED: u32 = 8;
const IS_JOINT: u32 = 1 << 31;

const OLD_REASONS: [Reason; 16] = {
    use Reason::*;
    [
        Added,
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

fn reason(old: u32) -> u32 {
    place_of(OLD_REASONS[old as usize % OLD_REASONS.len()])
}

fn translated(status: u32, bits: &[(u32, u32)]) -> u32 {
    bits.iter().filter(|(old, _)| has(status, *old)).map(|(_, new)| new).sum()
}

struct New {
    control: Table,
    standing: Table,
    graph: Table,
    loads: Vec<u32>,
}

pub(super) fn upgrade(layout: Layout, old: Vec<Vec<u32>>) -> Result<Vec<Vec<u32>>> {
    let [bodies, worlds, links] =
        [layout.all(), layout.worlds.into(), layout.links()].map(|it| it as usize);
    let (first_column, wait_room) =
        (at::COLUMNS + 3 * worlds + 3 * layout.events as usize, links / 2 + 1024);
    let least = [first_column + 10 * bodies, 16 * bodies, 6 * links, 3 * links + 6 * wait_room];
    if old.len() < least.len() || old.iter().zip(least).any(|(words, least)| words.len() < least) {
        return Err(damaged("a buffer has the wrong length"));
    }
    let (words, live, kept) = (&old[0], &old[2], &old[3]);
    let mut all: Vec<_> = STORED.iter().map(|own| vec![0; own.length_of_copy(&layout)]).collect();
    let [control, standing, graph] = [Own::Control, Own::Standing, Own::Graph]
        .map(|own| Table { layout, words: std::mem::take(&mut all[own as usize]) });
    let mut new =
        New { control, standing, graph, loads: std::mem::take(&mut all[Own::Loads as usize]) };

    new.copy_clock(words);
    for body in 0..bodies {
        new.copy_body(
            body,
            std::array::from_fn(|column| words[first_column + column * bodies + body]),
        );
    }
    let side = words[at::SIDE] as usize % 2;
    let lives = live[2 * links * (1 + side)..]
        .as_chunks()
        .0
        .iter()
        .take(links.min(words[at::NEW_LINKS] as usize));
    for &pair in lives {
        new.copy_live_link(pair);
    }
    let kept_pairs = kept.as_chunks().0.iter().take(links.min(words[at::KEPT_END] as usize));
    let present = kept_pairs.filter(|[a, b]| (a & !IS_JOINT).max(*b) < layout.bodies);
    for (place, &pair) in present.enumerate() {
        new.copy_link(KEPT + place as u32, pair);
        new.set(Control::kept_end, place as u32 + 1);
    }
    let waits = kept[3 * (links + side * wait_room)..].as_chunks().0.iter();
    for &[body, _, ticks] in waits.take(wait_room.min(words[at::NEW_WAITS] as usize)) {
        if let Some(wait) =
            new.standing.column_mut(Standing::wait).get_mut((body & !IS_JOINT) as usize)
        {
            *wait = ticks.max(*wait);
        }
    }

    let shown = |&state: &u32| if is_dynamic(state) { state } else { 0 };
    all[Own::States as usize] = new.standing.column(Standing::state).iter().map(shown).collect();
    all[Own::WorldCounts as usize] = new.control.column(Control::world_awake)[..worlds].to_vec();
    let mut motions = Table { layout, words: std::mem::take(&mut all[Own::Motions as usize]) };
    for (column, places) in Motions::OF_REST {
        for (body, row) in motions.column_mut(column).as_chunks_mut().0.iter_mut().enumerate() {
            *row = places.map(|place| old[1][place * bodies + body]);
        }
    }
    all[Own::Motions as usize] = motions.words;
    all[Own::Loads as usize] = new.loads;
    all[..3].swap_with_slice(&mut [new.control.words, new.standing.words, new.graph.words]);
    Ok(all)
}

impl New {
    fn set(&mut self, column: Control, value: u32) {
        self.control.column_mut(column)[0] = value;
    }

    fn copy_clock(&mut self, words: &[u32]) {
        use Control::*;
        let (layout, next) = (self.control.layout, words[at::STEP].wrapping_add(1));
        for (column, old) in [
            (step, at::STEP),
            (now, at::NOW),
            (ticks, at::TICKS),
            (carry, at::CARRY),
            (epoch, at::EPOCH),
            (faults, at::FAULTS),
            (unreported, at::UNREPORTED),
            (event_count, at::EVENT_COUNT),
            (hash, at::HASH),
        ] {
            self.set(column, words[old]);
        }
        self.set(must_read_all, layout.is_frontier().into());
        self.control.column_mut(total_wakes).copy_from_slice(&words[at::TOTALS..][..2]);
        self.control.column_mut(total_sleeps).copy_from_slice(&words[at::TOTALS + 2..][..2]);
        self.control.column_mut(stirred_rows).fill(u32::MAX);
        let old_events = words[at::COLUMNS + layout.worlds as usize..].as_chunks().0;
        for (event, &[when, body, what]) in
            self.control.column_mut(events).as_chunks_mut().0.iter_mut().zip(old_events)
        {
            *event = [when, body, what & 0xffff | reason(what >> 16) << 16];
        }
        // The next step finds every island, and carries out what is due.
        for stamp in [
            kept_are_due,
            restarts_are_due,
            any_request,
            any_recheck,
            any_outdated,
            sleepers_outdated,
        ] {
            self.set(stamp, next.wrapping_mul(2));
        }
        self.set(any_woke, next.wrapping_mul(2).wrapping_sub(1));
        self.set(unlisted, 1);
    }

    fn copy_body(
        &mut self,
        body: usize,
        [status, class, _, woken, world, edited, _, _, _, grace]: [u32; 10],
    ) {
        use Standing::*;
        let (is_awake, asked) = (status & 7 == AWAKE, status >> FIRST_ASKED & 127);
        let only_if = |holds: bool, value: u32| if holds { value } else { 0 };
        let has_carried =
            edited == self.control.word(Control::step) << 6 | edited & 63 && has(edited, CARRIED);
        let is_asked = matches!(status & 7, CHECKING | ASLEEP) && asked != 0;
        for (column, value) in [
            (state, status & 7),
            (
                traits,
                translated(status, &LASTING)
                    | only_if(is_awake, translated(status, &WHILE_AWAKE) | SHOWN_AWAKE),
            ),
            (verdict, only_if(is_awake, translated(status, &VERDICT))),
            (marks, only_if(has(status, WAS_GRACED), GRACED) | RECHECK),
            (edit, only_if(has_carried, CARRIES)),
            (kind, class),
            (home, world),
            (history, woken & !0xff | reason(woken & 0xff)),
            (
                request,
                only_if(
                    is_asked,
                    IS_STRONG | RESTARTS_TIMER | 1 << reason(8 + asked.trailing_zeros()),
                ),
            ),
            (grace_end, grace),
            (label, body as u32),
            (island, IS_OUTDATED | HAS_SLEEPERS),
        ] {
            if let Some(word) = self.standing.column_mut(column).get_mut(body) {
                *word = value;
            }
        }
        if is_dynamic(status & 7) {
            self.control.column_mut(Control::COUNTS[((status & 7) - AWAKE) as usize])[0] += 1;
        }
        if is_awake {
            let world = world.min(self.control.layout.worlds) as usize;
            self.control.column_mut(Control::awake_bits)[body / 32] |= 1 << (body % 32);
            self.control.column_mut(Control::block_awake)[body / BLOCK as usize] += 1;
            self.control.column_mut(Control::world_awake)[world] += 1;
        }
    }

    /// Gives it the next place of its kind, if there is one.
    fn copy_live_link(&mut self, pair: [u32; 2]) {
        let (layout, is_joint) = (self.graph.layout, has(pair[0], IS_JOINT));
        let (first, room) =
            if is_joint { (layout.contacts, layout.joints) } else { (0, layout.contacts) };
        let count = &mut self.control.column_mut(Control::listed_pairs)[usize::from(is_joint)];
        if *count < room && pair[1] < layout.bodies {
            let link = first + *count;
            *count += 1;
            self.copy_link(link, pair);
        }
    }

    /// Stores a link and chains it, as `shaders/device/chains.wgsl` does.
    fn copy_link(&mut self, link: u32, [first, second]: [u32; 2]) {
        let (layout, ends) = (self.graph.layout, [first & !IS_JOINT, second]);
        let is_joint = has(first, IS_JOINT);
        if ends.iter().any(|&end| end >= layout.bodies) {
            return;
        }
        let flags = PRESENT | TOGETHER | if is_joint { JOINT } else { 0 };
        self.graph.words.as_chunks_mut().0[slot_of(link, 4)] =
            [ends[0] | flags << INDEX_BITS.count_ones(), ends[1]];
        if !layout.is_frontier() {
            return;
        }
        if is_joint && layout.load_words > FRICTION_WORD {
            self.loads[slot_of(link, 2) * layout.load_words as usize + FRICTION_WORD as usize] =
                ALL_FREE;
        }
        let (head, count, jointed) = match link >= KEPT {
            true => (Standing::kept_head, Standing::kept_count, HAS_KEPT_JOINT),
            false => (Standing::live_head, Standing::live_count, HAS_LIVE_JOINT),
        };
        for (side, body) in ends.map(|end| end as usize).into_iter().enumerate() {
            if is_dynamic(self.standing.column(Standing::state)[body]) {
                let entry = 2 * link + side as u32 + 1;
                let next = std::mem::replace(&mut self.standing.column_mut(head)[body], entry);
                self.control.column_mut(Control::chain_next)
                    [2 * slot_of(link, layout.chained_kinds()) + side] = next;
                self.standing.column_mut(count)[body] += 1;
                self.standing.column_mut(Standing::marks)[body] |=
                    if is_joint { jointed } else { 0 };
            }
        }
    }
}
