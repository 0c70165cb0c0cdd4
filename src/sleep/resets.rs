//! Awake bodies whose timer, anchor or filter must start again before the next solve.

use crate::backend::{Kernels, WorldView};
use crate::lists::{grown, trim};
use crate::rest::{RestReset, Verdicts};
use crate::world::World;

#[derive(Clone, Copy, Default)]
struct Entry {
    due: Option<RestReset>,
    is_listed: bool,
}

#[derive(Clone, Default)]
pub(super) struct Resets {
    by_slot: Vec<Entry>,
    listed: Vec<u32>,
    /// Empty between flushes.
    by_row: Vec<(u32, RestReset)>,
}

impl Resets {
    /// Means nothing for a body that is not awake.
    #[inline]
    pub fn due(&self, slot: u32) -> Option<RestReset> {
        self.by_slot.get(slot as usize)?.due
    }

    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    /// Of two resets for one body, the greater holds.
    #[inline]
    pub fn add(&mut self, slot: u32, reset: RestReset) {
        self.replace(slot, self.due(slot).map_or(reset, |due| due.max(reset)));
    }

    #[inline]
    pub fn replace(&mut self, slot: u32, reset: RestReset) {
        let entry = Entry { due: Some(reset), is_listed: true };
        if !std::mem::replace(grown(&mut self.by_slot, slot), entry).is_listed {
            self.listed.push(slot);
        }
    }

    /// Hands the resets that are due to the kernels.
    pub fn flush(&mut self, kernels: &mut dyn Kernels, view: WorldView<'_>) {
        for slot in self.listed.drain(..) {
            let due = std::mem::take(&mut self.by_slot[slot as usize]).due;
            if let Some(reset) = due.filter(|_| view.world.is_awake(slot)) {
                self.by_row.push((view.world.row(slot) as u32, reset));
            }
        }
        kernels.reset(view, &self.by_row);
        self.by_row.clear();
    }

    /// A body whose timer is about to restart is not ready, whatever the kernel made of the old one.
    pub fn withhold_ready(&self, world: &World, verdicts: &mut Verdicts) {
        for &slot in &self.listed {
            if self.due(slot) == Some(RestReset::Restart) && world.is_awake(slot) {
                verdicts.withhold_ready(world, slot);
            }
        }
    }

    pub fn forget(&mut self, slot: u32) {
        if let Some(entry) = self.by_slot.get_mut(slot as usize) {
            entry.due = None;
        }
    }

    pub fn trim(&mut self) {
        trim(&mut self.listed);
        trim(&mut self.by_row);
    }
}
