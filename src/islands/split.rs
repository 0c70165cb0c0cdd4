//! Finds the pieces that islands fall into when links are cut.
//!
//! For each cut, a search grows from both ends in turn. It stops when the two meet, which in a
//! pile takes a few bodies, or when one runs out, which costs the smaller piece. Once the searches
//! in an island have cost as much as flooding it would, it is flooded, so no batch of cuts costs
//! more than a few passes over the island.
//!
//! All of a batch's links are gone before the first search. In X–Y–Z with both links cut, taking
//! Y out answers neither cut, as X and Z must still be compared. So a piece that is taken out is
//! *sealed*, and keeps as its *heir* the body across the cut; later cuts that end in the piece
//! stand for cuts that end at the heir.

use super::partition::Partition;
use crate::handle::NONE;
use crate::world::World;
use crate::world::links::role;

/// Cuts whose surroundings are fetched into the cache together.
const LOOK_AHEAD: usize = 16;
/// Fewer cuts than this are not worth counting by island first.
const MANY_CUTS: usize = 64;

enum Search {
    Met,
    /// The queue of this side holds a whole piece.
    RanOut(usize),
    OverBudget,
}

impl Partition {
    pub(super) fn split(&mut self, world: &World, cuts: &[[u32; 2]]) {
        // An island that lost a link for every other body is flooded without a search.
        if cuts.len() >= MANY_CUTS {
            for &[slot, _] in cuts {
                self.charge(self.labels[slot as usize], 2);
            }
            for index in 0..self.used.len() {
                let island = &self.islands[self.used[index] as usize];
                if island.scratch >= island.size {
                    self.flood(world, self.used[index]);
                }
            }
        }
        for (index, &cut) in cuts.iter().enumerate() {
            if index % LOOK_AHEAD == 0 && !self.island(cut[0]).sealed {
                self.warm(world, &cuts[index..cuts.len().min(index + LOOK_AHEAD)]);
            }
            let [a, b] = cut.map(|slot| self.heir(slot));
            if a == NONE || b == NONE || a == b {
                continue;
            }
            let label = self.labels[a as usize];
            match self.search(world, [a, b]) {
                Search::Met => {}
                Search::RanOut(side) => self.seal(side, label, [b, a][side]),
                Search::OverBudget => self.flood(world, label),
            }
        }
        self.reset_used();
    }

    /// Reads what the searches for these cuts will read first. A search waits for memory one read
    /// at a time, but these reads do not depend on each other, and so overlap.
    fn warm(&self, world: &World, cuts: &[[u32; 2]]) {
        // Far more links than a pile's body has means a hub, which a search may never read.
        let joined = |slot: u32| world.links.of(slot).iter().take(16).map(|end| end.other);
        let near = || cuts.iter().flatten().flat_map(|&slot| joined(slot));
        let lengths = near().fold(0, |all, slot| {
            all | world.links.of(slot).len() as u32 | self.marks[slot as usize]
        });
        let firsts = near()
            .fold(0, |all, slot| all | world.links.of(slot).last().map_or(0, |end| end.other));
        std::hint::black_box(lengths | firsts);
    }

    /// The body outside every sealed piece that stands for `slot`, or `NONE` after a flood.
    fn heir(&mut self, slot: u32) -> u32 {
        let mut last = slot;
        while last != NONE && self.island(last).sealed {
            last = self.island(last).scratch;
        }
        let mut on_the_way = slot;
        while on_the_way != last {
            on_the_way = std::mem::replace(&mut self.island(on_the_way).scratch, last);
        }
        last
    }

    fn search(&mut self, world: &World, starts: [u32; 2]) -> Search {
        let mark = self.fresh_marks();
        for (side, start) in starts.into_iter().enumerate() {
            self.queues[side].clear();
            self.queues[side].push(start);
            self.marks[start as usize] = mark + side as u32;
        }
        let label = self.labels[starts[0] as usize];
        let island = self.islands[label as usize];
        let budget = (island.size + 64).saturating_sub(island.scratch) as usize;

        let mut done = [0; 2];
        // The links that each side will have read once it has done its next body. The side with
        // fewer goes next, so a leaf is not made to wait for a hub.
        let mut next = starts.map(|slot| world.links.of(slot));
        let mut costs = next.map(<[_]>::len);
        let outcome = 'search: loop {
            let side = usize::from(costs[1] < costs[0]);
            let (mine, theirs) = (mark + side as u32, mark + 1 - side as u32);
            done[side] += 1;
            for end in next[side].iter().filter(|end| end.is(role::JOIN)) {
                let seen = &mut self.marks[end.other as usize];
                if *seen == theirs {
                    break 'search Search::Met;
                } else if *seen != mine {
                    *seen = mine;
                    self.queues[side].push(end.other);
                }
            }
            let Some(&slot) = self.queues[side].get(done[side]) else { break Search::RanOut(side) };
            if done[0] + done[1] > budget {
                break Search::OverBudget;
            }
            next[side] = world.links.of(slot);
            costs[side] += next[side].len();
        };
        // A piece that comes off pays for its own search.
        let spent = if matches!(outcome, Search::RanOut(_)) { 1 } else { done[0] + done[1] };
        self.charge(label, spent as u32);
        outcome
    }

    /// An unsealed island's scratch counts the bodies that its searches have visited.
    fn charge(&mut self, label: u32, visits: u32) {
        let island = &mut self.islands[label as usize];
        if island.scratch == 0 {
            self.used.push(label);
        }
        island.scratch = island.scratch.saturating_add(visits).min(island.size + 64);
    }

    /// Moves the bodies in a queue out of an island, into a sealed one.
    fn seal(&mut self, side: usize, from: u32, heir: u32) {
        let piece = std::mem::take(&mut self.queues[side]);
        let label = self.split_off(from, &piece);
        self.queues[side] = piece;
        let island = &mut self.islands[label as usize];
        (island.sealed, island.scratch) = (true, heir);
        self.used.push(label);
    }

    /// Splits an island into all its pieces. The last one found keeps the label.
    fn flood(&mut self, world: &World, label: u32) {
        let mut members = std::mem::take(&mut self.queues[1]);
        members.clear();
        self.for_each_member(label, |slot| members.push(slot));
        let mark = self.fresh_marks();
        for &start in &members {
            if std::mem::replace(&mut self.marks[start as usize], mark) == mark {
                continue;
            }
            let piece = &mut self.queues[0];
            piece.clear();
            piece.push(start);
            let mut done = 0;
            while let Some(&slot) = piece.get(done) {
                done += 1;
                for end in world.links.of(slot).iter().filter(|end| end.is(role::JOIN)) {
                    if std::mem::replace(&mut self.marks[end.other as usize], mark) != mark {
                        piece.push(end.other);
                    }
                }
            }
            if done < self.islands[label as usize].size as usize {
                self.seal(0, label, NONE);
            }
        }
        self.queues[1] = members;
        let island = &mut self.islands[label as usize];
        (island.sealed, island.scratch) = (true, NONE);
    }
}
