//! The `island` and `frontier` policies over persistent islands.

use super::partition::{AWAKE, Partition, READY};
use super::{WakeRequest, Woken};
use crate::rest::verdict;
use crate::world::World;
use crate::world::bodies::{Status, flag};
use crate::world::links::role;

/// Whether the body may sleep or wake without the rest of its island.
fn stands_alone(world: &World, slot: u32) -> bool {
    world.settings.is_frontier() && world.has(slot, flag::SUPPORTED)
}

fn neighbours(world: &World, slot: u32, role: u32) -> impl Iterator<Item = u32> + '_ {
    world.links.of(slot).iter().filter(move |end| end.is(role)).map(|end| end.other)
}

impl Partition {
    pub(super) fn spread_asks(
        &mut self,
        world: &World,
        requests: &[WakeRequest],
        woken: &mut Vec<Woken>,
    ) {
        let mark = self.fresh_marks();
        let mut marks = std::mem::take(&mut self.marks);
        let mut reach = |slot: u32, request: u32, woken: &mut Vec<Woken>| {
            if world.status(slot).is_sleeper()
                && std::mem::replace(&mut marks[slot as usize], mark) != mark
            {
                woken.push(Woken { slot, request });
            }
        };
        for strong in [true, false] {
            for (request, index) in requests
                .iter()
                .zip(0..)
                .filter(|(request, _)| request.is(WakeRequest::STRONG) == strong)
            {
                let label = self.labels[request.slot as usize];
                let island = &mut self.islands[label as usize];
                if island.scratch != 0 || island.counts[AWAKE] == island.size {
                    continue;
                }
                if request.is(WakeRequest::WHOLE) || !stands_alone(world, request.slot) {
                    island.scratch = 1;
                    self.used.push(label);
                    self.for_each_member(label, |slot| reach(slot, index, woken));
                    continue;
                }
                reach(request.slot, index, woken);
                let (mut from, mut done) = (Some(request.slot), woken.len());
                while let Some(slot) = from {
                    neighbours(world, slot, role::TOGETHER)
                        .for_each(|other| reach(other, index, woken));
                    from = woken.get(done).map(|woken| woken.slot);
                    done += 1;
                }
            }
        }
        self.marks = marks;
        self.reset_used();
        woken.sort_unstable();
    }

    pub(super) fn find_sleepers(&mut self, world: &World, flipped: &[u32], rows: &mut Vec<u32>) {
        for row in flipped.iter().map(|&row| row as usize) {
            self.set_trait(world.rows.slot(row), READY, world.rows.counted[row] == 1);
        }
        let mut complete = std::mem::take(&mut self.stirred);
        let mut members = 0;
        complete.retain(|&label| {
            let island = &mut self.islands[label as usize];
            let listed = std::mem::take(&mut island.stirred);
            let is_complete = listed
                && island.size > 0
                && island.counts[AWAKE] > 0
                && island.counts[READY] == island.counts[AWAKE];
            members += if is_complete { island.size as usize } else { 0 };
            is_complete
        });

        if world.settings.is_frontier() || members > world.rows.awake / 16 {
            let free = self.mark_free_to_freeze(world);
            world.rows.for_each_with(verdict::READY, |row| {
                let slot = world.rows.slot(row);
                if self.is_complete(slot) || self.marks[slot as usize] == free {
                    rows.push(row as u32);
                }
            });
        } else {
            let members = complete.iter().flat_map(|&label| self.ring(label));
            rows.extend(
                members
                    .filter(|&slot| world.status(slot) == Status::Awake)
                    .map(|slot| world.row(slot) as u32),
            );
            rows.sort_unstable();
        }
        complete.clear();
        self.stirred = complete;
    }

    #[inline]
    fn is_complete(&self, slot: u32) -> bool {
        let counts = &self.islands[self.labels[slot as usize] as usize].counts;
        counts[READY] == counts[AWAKE]
    }

    /// Marks the ready bodies that may freeze while their island stays awake.
    fn mark_free_to_freeze(&mut self, world: &World) -> u32 {
        let free = self.fresh_marks();
        if !world.settings.is_frontier() {
            return free;
        }
        let is_awake = |slot: &u32| world.status(*slot) == Status::Awake;
        let mut tied = std::mem::take(&mut self.queues[0]);
        tied.clear();
        world.rows.for_each_with(verdict::READY, |row| {
            let slot = world.rows.slot(row);
            let is_fast =
                |other: u32| is_awake(&other) && world.verdict(other) & verdict::FAST != 0;
            if stands_alone(world, slot)
                && !self.is_complete(slot)
                && !neighbours(world, slot, role::JOIN).any(is_fast)
            {
                self.marks[slot as usize] = free;
                if neighbours(world, slot, role::TOGETHER).next().is_some() {
                    tied.push(slot);
                }
            }
        });
        // A body that must stay awake holds all that is tied to it.
        tied.retain(|&slot| {
            neighbours(world, slot, role::TOGETHER)
                .filter(is_awake)
                .any(|other| self.marks[other as usize] != free)
        });
        while let Some(slot) = tied.pop() {
            if std::mem::take(&mut self.marks[slot as usize]) == free {
                tied.extend(neighbours(world, slot, role::TOGETHER).filter(is_awake));
            }
        }
        self.queues[0] = tied;
        free
    }

    pub(super) fn find_checking(
        &mut self,
        world: &World,
        suspects: &[u32],
        awake: &[u32],
        checking: &mut Vec<u32>,
    ) {
        let mark = self.fresh_marks();
        let mut consider = |slot: u32| {
            if !world.status(slot).is_sleeper()
                || std::mem::replace(&mut self.marks[slot as usize], mark) == mark
            {
                return;
            }
            let is_awake = |other: u32| world.status(other) == Status::Awake;
            let any_awake = self.islands[self.labels[slot as usize] as usize].counts[AWAKE] > 0;
            if world.has(slot, flag::HOLDING)
                || any_awake && neighbours(world, slot, role::JOIN).any(is_awake)
            {
                checking.push(slot);
            }
        };
        suspects.iter().copied().for_each(&mut consider);
        if world.census[Status::Asleep as usize] > 0 {
            awake.iter().flat_map(|&slot| neighbours(world, slot, role::JOIN)).for_each(consider);
        }
        checking.sort_unstable();
    }
}
