//! Which bodies freeze, and which wake, without the rest of their island.
//!
//! A body is *bound* to a simulated one, and so is simulated too, if their link is `together` or if it
//! cannot freeze. Where there is a margin, so is one that leans on what moves, or may.

use super::leaning::Leaning;
use super::rounds::{Rounds, is_free};
use crate::islands::{Facts, Reached};
use crate::lists::trim;
use crate::rest::verdict;
use crate::sets::SlotSet;
use crate::world::World;
use crate::world::links::{End, role};

#[derive(Default)]
pub(super) struct Parts {
    // Empty between searches.
    marked: SlotSet,
    stack: Vec<u32>,
    leaning: Leaning,
}

impl Parts {
    /// Adds the sleepers among `sources`, and all that are bound to those. With `leaners`, that
    /// includes what leans on them.
    pub fn add_bound_sleepers(
        &mut self,
        world: &World,
        sources: &[Reached],
        leaners: bool,
        sleepers: &mut Vec<Reached>,
    ) {
        for &Reached { slot, rank } in sources {
            self.stack.extend(self.marked.insert(slot).then_some(slot));
            while let Some(slot) = self.stack.pop() {
                sleepers.extend(world.status(slot).is_sleeper().then_some(Reached { slot, rank }));
                for &end in world.links.of(slot) {
                    let is_new =
                        world.status(end.other).is_sleeper() && !self.marked.has(end.other);
                    if is_new && self.binds(world, end, leaners) {
                        self.marked.insert(end.other);
                        self.stack.push(end.other);
                    }
                }
            }
        }
        self.marked.clear();
        self.leaning.clear();
    }

    /// Whether one more link of a simulated body binds its other end.
    fn binds(&mut self, world: &World, end: End, leaners: bool) -> bool {
        end.is(role::JOIN)
            && (end.is(role::TOGETHER)
                || !world.can_freeze(end.other)
                || leaners && self.leaning.count(world, end))
    }

    /// Adds the bodies that freeze to `rows`, which ascend, and hold the islands that sleep whole.
    /// Where there is a margin, only those nominated for this round may.
    pub fn add_rows_to_freeze(&mut self, facts: Facts<'_>, rounds: &Rounds, rows: &mut Vec<u32>) {
        let Facts { world, verdicts, .. } = facts;
        let mut consider = |slot: u32| {
            if verdicts.is_ready(world, slot)
                && rows.binary_search(&(world.row(slot) as u32)).is_err()
                && is_free(facts, slot)
            {
                self.marked.insert(slot);
            }
        };
        if world.settings.margin {
            rounds.nominated.iter().for_each(consider);
        } else {
            verdicts.for_each_with(verdict::READY, |row| consider(world.rows.slot(row)));
        }

        // A body that stays awake keeps all that is bound to it awake.
        let mut staying: Vec<u32> = std::mem::take(&mut self.stack);
        let neighbours = self.marked.iter().flat_map(|slot| world.awake_neighbours(slot));
        staying.extend(neighbours.filter(|&other| !self.marked.has(other)));
        staying.sort_unstable();
        staying.dedup();
        while let Some(slot) = staying.pop() {
            // One that stays only because it may not sleep is as good as the ground, until the
            // forces on what leans on it say otherwise.
            let may_move = world.limits(slot).can_sleep || verdicts.is_failing(world, slot);
            for &end in world.links.of(slot) {
                let leaners =
                    || world.settings.margin && (may_move || rounds.waits.contains_key(&end.other));
                if self.marked.has(end.other) && self.binds(world, end, leaners()) {
                    self.marked.remove(end.other);
                    staying.push(end.other);
                }
            }
        }
        self.stack = staying;
        self.leaning.clear();
        self.marked.drain(|slot| rows.push(world.row(slot) as u32));
        rows.sort_unstable();
    }

    pub fn trim(&mut self) {
        self.marked.trim();
        trim(&mut self.stack);
    }
}
