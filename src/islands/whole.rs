//! Finds whole islands that wake, or that are ready to sleep.

use super::partition::{AWAKE, Partition, READY};
use super::{Facts, Reached};
use crate::rest::verdict;
use crate::world::World;

impl Partition {
    pub(super) fn find_sleepers(
        &mut self,
        world: &World,
        sources: &[Reached],
        sleepers: &mut Vec<Reached>,
    ) {
        for &Reached { slot, rank } in sources {
            let label = self.labels[slot as usize];
            let island = &mut self.islands[label as usize];
            if island.scratch == 0 && island.counts[AWAKE] < island.size {
                island.scratch = 1;
                self.used.push(label);
                self.for_each_member(label, |slot| {
                    if world.status(slot).is_sleeper() {
                        sleepers.push(Reached { slot, rank });
                    }
                });
            }
        }
        self.reset_used();
    }

    pub(super) fn find_ready_rows(
        &mut self,
        facts: Facts<'_>,
        flipped: &[u32],
        rows: &mut Vec<u32>,
    ) {
        let Facts { world, verdicts, .. } = facts;
        for row in flipped.iter().map(|&row| row as usize) {
            self.set_trait(world.rows.slot(row), READY, verdicts.was_counted_ready(row));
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

        if members > world.rows.awake / 16 {
            verdicts.for_each_with(verdict::READY, |row| {
                let counts = &self.island(world.rows.slot(row)).counts;
                if counts[READY] == counts[AWAKE] {
                    rows.push(row as u32);
                }
            });
        } else {
            let members = complete.iter().flat_map(|&label| self.ring(label));
            rows.extend(
                members.filter(|&slot| world.is_awake(slot)).map(|slot| world.row(slot) as u32),
            );
            rows.sort_unstable();
        }
        complete.clear();
        self.stirred = complete;
    }
}
