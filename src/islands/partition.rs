//! Persistent islands: a label for each body, and counts for each island.
//!
//! A merge relabels the smaller island, so a body is relabelled at most log n times as an island
//! grows, and looking up a label is one load. Splits are in `split.rs`.

use super::{Facts, Islands, Reached};
use crate::handle::NONE;
use crate::lists::{put, trim};
use crate::world::World;
use crate::world::graph::Changes;

/// What an island counts among its members: the index of a count, and of a bit in `traits`.
pub(super) const AWAKE: usize = 0;
pub(super) const GROUNDED: usize = 1;
pub(super) const GRACED: usize = 2;
pub(super) const READY: usize = 3;

#[derive(Clone, Copy, Debug)]
pub(super) struct Island {
    /// Any member.
    pub head: u32,
    /// Zero if the label is free.
    pub size: u32,
    pub counts: [u32; 4],
    /// For the algorithm that is running; zero between them.
    pub scratch: u32,
    /// Whether its members were told that it is supported, apart from those listed in `unsure`.
    told: bool,
    /// It is listed in `recounted`.
    listed: bool,
    /// It is listed in `stirred`.
    pub stirred: bool,
    /// Found whole during this update, so no further cut can split it.
    pub sealed: bool,
}

impl Island {
    fn is_supported(&self) -> bool {
        self.counts[GROUNDED] > 0 || self.counts[GRACED] > 0
    }
}

#[derive(Default)]
pub(crate) struct Partition {
    pub(super) labels: Vec<u32>,
    /// The members of an island form a ring: [previous, next].
    rings: Vec<[u32; 2]>,
    traits: Vec<u8>,
    pub(super) islands: Vec<Island>,
    free: Vec<u32>,
    /// Islands whose support may have changed.
    recounted: Vec<u32>,
    /// Islands whose awake bodies may all have become ready.
    pub(super) stirred: Vec<u32>,
    /// Bodies that may have been told otherwise than their island's `told`.
    unsure: Vec<u32>,
    /// A body is marked while its entry is a value that `fresh_marks` gave.
    pub(super) marks: Vec<u32>,
    last_mark: u32,
    pub(super) queues: [Vec<u32>; 2],
    /// Islands whose `scratch` or `sealed` must be reset.
    pub(super) used: Vec<u32>,
}

impl Partition {
    pub(super) fn island(&mut self, slot: u32) -> &mut Island {
        &mut self.islands[self.labels[slot as usize] as usize]
    }

    /// The first of two consecutive marks that no body has.
    pub(super) fn fresh_marks(&mut self) -> u32 {
        if self.last_mark >= u32::MAX - 2 {
            self.marks.fill(0);
            self.last_mark = 0;
        }
        self.last_mark += 2;
        self.last_mark - 1
    }

    pub(super) fn reset_used(&mut self) {
        for label in self.used.drain(..) {
            let island = &mut self.islands[label as usize];
            (island.scratch, island.sealed) = (0, false);
        }
    }

    pub(super) fn ring(&self, label: u32) -> impl Iterator<Item = u32> + '_ {
        let island = &self.islands[label as usize];
        let members =
            std::iter::successors(Some(island.head), |&slot| Some(self.rings[slot as usize][1]));
        members.take(island.size as usize)
    }

    /// Visits an island's members. A large island is read off the labels, in order, which is far
    /// quicker than following its ring through memory.
    pub(super) fn for_each_member(&self, label: u32, mut visit: impl FnMut(u32)) {
        if self.islands[label as usize].size as usize > self.labels.len() / 16 {
            let members = self.labels.iter().enumerate().filter(|(_, other)| **other == label);
            members.for_each(|(slot, _)| visit(slot as u32));
        } else {
            self.ring(label).for_each(visit);
        }
    }

    /// A new island with no members, whose members-to-be were told what those of `like` were.
    fn open(&mut self, like: Option<u32>) -> u32 {
        let told = like.is_some_and(|label| self.islands[label as usize].told);
        let label = self.free.pop().unwrap_or(self.islands.len() as u32);
        let island = Island {
            head: NONE,
            size: 0,
            counts: [0; 4],
            scratch: 0,
            told,
            listed: false,
            stirred: false,
            sealed: false,
        };
        put(&mut self.islands, label, island);
        label
    }

    #[inline]
    fn recount(&mut self, label: u32) {
        let island = &mut self.islands[label as usize];
        if !std::mem::replace(&mut island.listed, true) {
            self.recounted.push(label);
        }
        self.stir(label);
    }

    #[inline]
    fn stir(&mut self, label: u32) {
        if !std::mem::replace(&mut self.islands[label as usize].stirred, true) {
            self.stirred.push(label);
        }
    }

    #[inline]
    fn insert(&mut self, slot: u32, label: u32) {
        let island = &mut self.islands[label as usize];
        if island.size == 0 {
            island.head = slot;
            self.rings[slot as usize] = [slot; 2];
        } else {
            let last = std::mem::replace(&mut self.rings[island.head as usize][0], slot);
            self.rings[last as usize][1] = slot;
            self.rings[slot as usize] = [last, island.head];
        }
        island.size += 1;
        for (bit, count) in island.counts.iter_mut().enumerate() {
            *count += u32::from(self.traits[slot as usize] >> bit & 1);
        }
        self.labels[slot as usize] = label;
        self.recount(label);
    }

    #[inline]
    pub(super) fn set_trait(&mut self, slot: u32, bit: usize, on: bool) {
        let label = self.label(slot);
        if label == NONE || (self.traits[slot as usize] >> bit & 1 == 1) == on {
            return;
        }
        self.traits[slot as usize] ^= 1 << bit;
        let count = &mut self.islands[label as usize].counts[bit];
        *count = if on { *count + 1 } else { *count - 1 };
        if matches!(bit, AWAKE | READY) { self.stir(label) } else { self.recount(label) }
    }

    fn traits_of(facts: Facts<'_>, slot: u32) -> u8 {
        let (world, awake) = (facts.world, facts.world.is_awake(slot));
        u8::from(awake) << AWAKE
            | u8::from(awake && facts.verdicts.was_counted_ready(world.row(slot))) << READY
            | u8::from(world.touches_ground(slot)) << GROUNDED
            | u8::from(facts.graced.has(slot)) << GRACED
    }

    /// Takes in a body that is in no island, into the one given or one of its own.
    fn admit(&mut self, facts: Facts<'_>, slot: u32, label: Option<u32>) -> u32 {
        let label = label.unwrap_or_else(|| self.open(None));
        self.traits[slot as usize] = Self::traits_of(facts, slot);
        self.insert(slot, label);
        if facts.supported.has(slot) != self.islands[label as usize].told {
            self.unsure.push(slot);
        }
        label
    }

    fn merge(&mut self, facts: Facts<'_>, [a, b]: [u32; 2]) {
        // New bodies join their neighbour's island directly, so a bulk load opens few islands.
        let (mut small, mut large) = match [a, b].map(|slot| self.labels[slot as usize]) {
            [NONE, NONE] => {
                let label = self.admit(facts, a, None);
                (label, self.admit(facts, b, Some(label)))
            }
            [NONE, label] => (label, self.admit(facts, a, Some(label))),
            [label, NONE] => (label, self.admit(facts, b, Some(label))),
            [first, second] => (first, second),
        };
        if small == large {
            return;
        }
        if self.islands[small as usize].size > self.islands[large as usize].size {
            std::mem::swap(&mut small, &mut large);
        }
        let told_alike = self.islands[small as usize].told == self.islands[large as usize].told;
        let Island { head, size, counts, .. } = self.islands[small as usize];
        let mut slot = head;
        for _ in 0..size {
            self.labels[slot as usize] = large;
            if !told_alike {
                self.unsure.push(slot);
            }
            slot = self.rings[slot as usize][1];
        }
        let island = &mut self.islands[large as usize];
        island.size += size;
        island.counts.iter_mut().zip(counts).for_each(|(count, more)| *count += more);
        // Splice the two rings.
        let [last, other_last] = [head, island.head].map(|head| self.rings[head as usize][0]);
        self.rings[last as usize][1] = island.head;
        self.rings[island.head as usize][0] = last;
        self.rings[other_last as usize][1] = head;
        self.rings[head as usize][0] = other_last;
        self.islands[small as usize].size = 0;
        self.free.push(small);
        self.recount(large);
    }

    /// Moves some of an island's members, but not all, into a new island.
    pub(super) fn split_off(&mut self, from: u32, members: &[u32]) -> u32 {
        let label = self.open(Some(from));
        let (mut counts, mut head) = ([0; 4], self.islands[from as usize].head);
        let mut last = members[members.len() - 1];
        for (index, &slot) in members.iter().enumerate() {
            let following = *members.get(index + 1).unwrap_or(&members[0]);
            let [previous, next] =
                std::mem::replace(&mut self.rings[slot as usize], [last, following]);
            self.rings[previous as usize][1] = next;
            self.rings[next as usize][0] = previous;
            if head == slot {
                head = next;
            }
            self.labels[slot as usize] = label;
            for (bit, count) in counts.iter_mut().enumerate() {
                *count += u32::from(self.traits[slot as usize] >> bit & 1);
            }
            last = slot;
        }
        let size = members.len() as u32;
        let new = &mut self.islands[label as usize];
        (new.head, new.size, new.counts) = (members[0], size, counts);
        let old = &mut self.islands[from as usize];
        (old.head, old.size) = (head, old.size - size);
        old.counts.iter_mut().zip(counts).for_each(|(count, gone)| *count -= gone);
        self.recount(from);
        self.recount(label);
        label
    }
}

impl Islands for Partition {
    fn update(&mut self, facts: Facts<'_>, changes: &Changes) {
        let world = facts.world;
        let slots = world.bodies.core.len();
        if self.labels.len() < slots {
            self.labels.resize(slots, NONE);
            self.rings.resize(slots, [NONE; 2]);
            self.traits.resize(slots, 0);
            self.marks.resize(slots, 0);
        }
        if changes.is_empty() {
            return;
        }
        for &pair in &changes.joined {
            self.merge(facts, pair);
        }
        let alone = changes.entered.iter().filter(|&&slot| self.label(slot) == NONE).count();
        self.islands.reserve(alone.saturating_sub(self.free.len()));
        for &slot in &changes.entered {
            if self.label(slot) == NONE {
                self.admit(facts, slot, None);
            } else {
                // It may have left and come back, with its grace and support forgotten.
                self.set_trait(slot, GRACED, facts.graced.has(slot));
                if facts.supported.has(slot) != self.island(slot).told {
                    self.unsure.push(slot);
                }
            }
        }
        for &slot in changes.landed.iter().chain(&changes.lifted) {
            self.set_trait(slot, GROUNDED, world.touches_ground(slot));
        }
        self.split(world, &changes.cut);
        for &slot in &changes.left {
            if self.label(slot) != NONE && !world.status(slot).is_member() {
                // Its links were cut, so it is an island by itself.
                let label = std::mem::replace(&mut self.labels[slot as usize], NONE);
                self.islands[label as usize].size = 0;
                self.free.push(label);
            }
        }
    }

    #[inline]
    fn label(&self, slot: u32) -> u32 {
        self.labels.get(slot as usize).copied().unwrap_or(NONE)
    }

    fn count(&self) -> usize {
        self.islands.len() - self.free.len()
    }

    fn members(&self, label: u32) -> Vec<u32> {
        self.ring(label).collect()
    }

    fn size(&self, label: u32) -> usize {
        self.islands[label as usize].size as usize
    }

    fn has_sleepers(&self, _: &World, label: u32) -> bool {
        let island = &self.islands[label as usize];
        island.counts[AWAKE] < island.size
    }

    fn is_grounded(&self, slot: u32) -> bool {
        self.islands
            .get(self.label(slot) as usize)
            .is_some_and(|island| island.counts[GROUNDED] > 0)
    }

    fn set_awake(&mut self, slots: &[u32], awake: bool) {
        for &slot in slots {
            self.set_trait(slot, AWAKE, awake);
            self.set_trait(slot, READY, false);
        }
    }

    fn support(&mut self, facts: Facts<'_>, regraced: &[u32], flips: &mut Vec<(u32, bool)>) {
        for &slot in regraced {
            self.set_trait(slot, GRACED, facts.graced.has(slot));
        }
        let mut tell = |slot: u32, supported: bool| {
            if facts.supported.has(slot) != supported {
                flips.push((slot, supported));
            }
        };
        while let Some(label) = self.recounted.pop() {
            let island = &mut self.islands[label as usize];
            island.listed = false;
            let supported = island.is_supported();
            if island.size > 0 && std::mem::replace(&mut island.told, supported) != supported {
                self.for_each_member(label, |slot| tell(slot, supported));
            }
        }
        while let Some(slot) = self.unsure.pop() {
            if self.label(slot) != NONE {
                tell(slot, self.island(slot).told);
            }
        }
    }

    fn spread(&mut self, world: &World, sources: &[Reached], sleepers: &mut Vec<Reached>) {
        self.find_sleepers(world, sources, sleepers);
    }

    fn ready_rows(&mut self, facts: Facts<'_>, flipped: &[u32], rows: &mut Vec<u32>) {
        self.find_ready_rows(facts, flipped, rows);
    }

    fn have_awake(&mut self, _: &World, bodies: &[u32], answers: &mut Vec<bool>) {
        answers.extend(bodies.iter().map(|&slot| self.island(slot).counts[AWAKE] > 0));
    }

    fn trim(&mut self) {
        let [first, second] = &mut self.queues;
        [first, second, &mut self.recounted, &mut self.stirred, &mut self.unsure, &mut self.used]
            .into_iter()
            .for_each(trim);
    }

    fn validate(&self, facts: Facts<'_>) -> Result<(), String> {
        let mut members = 0;
        for (label, island) in self.islands.iter().enumerate().filter(|(_, island)| island.size > 0)
        {
            let mut counts = [0; 4];
            let mut last = self.rings[island.head as usize][0];
            for slot in self.ring(label as u32) {
                let traits = self.traits[slot as usize];
                if self.label(slot) != label as u32 || self.rings[slot as usize][0] != last {
                    return Err(format!("the ring of island {label} is broken at body #{slot}"));
                }
                if traits != Self::traits_of(facts, slot) {
                    return Err(format!("island {label} has stale traits for body #{slot}"));
                }
                (0..4).for_each(|bit| counts[bit] += u32::from(traits >> bit & 1));
                last = slot;
            }
            let closed = self.rings[last as usize][1] == island.head;
            if !closed || counts != island.counts || island.scratch != 0 || island.sealed {
                return Err(format!("island {label} is miscounted: {island:?}"));
            }
            members += island.size as usize;
        }
        let labelled = self.labels.iter().filter(|&&label| label != NONE).count();
        let open = self.islands.iter().filter(|island| island.size > 0).count();
        if members != labelled || open != self.count() {
            return Err("the islands do not add up to the labelled bodies".to_owned());
        }
        Ok(())
    }
}
