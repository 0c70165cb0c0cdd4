//! Which bodies freeze, and which wake, without the rest of their island.
//!
//! The ends of a `together` link are *tied*: neither changes state without the other.

use crate::islands::{Facts, Reached};
use crate::lists::trim;
use crate::rest::verdict;
use crate::sets::SlotSet;
use crate::world::World;
use crate::world::links::role;

/// Both are empty between searches.
#[derive(Default)]
pub(super) struct Parts {
    marked: SlotSet,
    stack: Vec<u32>,
}

impl Parts {
    /// Adds the sleepers among `sources`, and all that are tied to a source through sleepers.
    pub fn add_tied_sleepers(
        &mut self,
        world: &World,
        sources: &[Reached],
        sleepers: &mut Vec<Reached>,
    ) {
        for &Reached { slot, rank } in sources {
            let mut is_new =
                |slot: u32| world.status(slot).is_sleeper() && self.marked.insert(slot);
            sleepers.extend(is_new(slot).then_some(Reached { slot, rank }));
            self.stack.push(slot);
            while let Some(from) = self.stack.pop() {
                for slot in
                    world.links.neighbours(from, role::TOGETHER).filter(|&slot| is_new(slot))
                {
                    sleepers.push(Reached { slot, rank });
                    self.stack.push(slot);
                }
            }
        }
        self.marked.clear();
    }

    /// In a supported island, a ready body with no fast neighbour freezes. `rows` ascend, and hold
    /// the islands that sleep whole.
    pub fn add_rows_to_freeze(&mut self, facts: Facts<'_>, rows: &mut Vec<u32>) {
        let Facts { world, verdicts, supported, .. } = facts;
        let (free, blocked) = (&mut self.marked, &mut self.stack);
        let mut sleeping = rows.iter().peekable();
        verdicts.for_each_with(verdict::READY, |row| {
            let slot = world.rows.slot(row);
            if sleeping.next_if_eq(&&(row as u32)).is_none()
                && supported.has(slot)
                && !world.awake_neighbours(slot).any(|other| verdicts.is_fast(world, other))
            {
                free.insert(slot);
            }
        });

        // A body that must stay awake keeps all that is tied to it awake.
        let tied = |slot| {
            world.links.neighbours(slot, role::TOGETHER).filter(|&other| world.is_awake(other))
        };
        blocked.extend(free.iter().filter(|&slot| tied(slot).any(|other| !free.has(other))));
        while let Some(slot) = blocked.pop() {
            if free.has(slot) {
                free.remove(slot);
                blocked.extend(tied(slot));
            }
        }
        free.drain(|slot| rows.push(world.row(slot) as u32));
        rows.sort_unstable();
    }

    pub fn trim(&mut self) {
        self.marked.trim();
        trim(&mut self.stack);
    }
}
