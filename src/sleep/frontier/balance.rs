//! Acts on the equilibrium kernel's verdicts: what wakes a checking body, and when it stops being
//! watched.

use super::THAW;
use super::checking::CheckingSet;
use crate::Reason;
use crate::equilibrium::{Work, balance};
use crate::islands::Islands;
use crate::rest::Verdicts;
use crate::sleep::ledger::Ledger;
use crate::sleep::requests::WakeQueue;
use crate::world::World;

#[derive(Default)]
pub(super) struct Balances {
    /// One for each body of the work.
    verdicts: Vec<u8>,
    // Empty between steps.
    slots: Vec<u32>,
    beside_awake: Vec<bool>,
    busy_islands: Vec<u32>,
}

impl Balances {
    pub fn verdicts_mut(&mut self) -> &mut Vec<u8> {
        &mut self.verdicts
    }

    fn by_body<'a>(&'a self, work: &'a Work) -> impl Iterator<Item = (u32, u8)> + 'a {
        work.bodies.iter().map(|body| body.slot).zip(self.verdicts.iter().copied())
    }

    /// A body on the boundary that has collected load starts checking.
    pub fn note_loads(&self, world: &World, work: &Work, checking: &mut CheckingSet) {
        for (index, (slot, verdict)) in self.by_body(work).enumerate() {
            if index < work.checking {
                checking.set_holding_load(slot, verdict != balance::IDLE);
            } else if verdict == balance::HOLDING {
                checking.hold_load(world, slot);
            }
        }
    }

    /// A checking body wakes beside a fast one, or if its forces do not balance.
    pub fn wake(
        &self,
        world: &World,
        work: &Work,
        rest: &Verdicts,
        queue: &mut WakeQueue,
        ledger: &mut Ledger,
    ) {
        for (slot, verdict) in self.by_body(work).take(work.checking) {
            let fast =
                world.awake_neighbours(slot).filter(|&other| rest.is_fast(world, other)).min();
            let reason = match verdict {
                _ if fast.is_some() => Reason::FastNeighbour,
                balance::UNBALANCED => Reason::Unbalanced,
                balance::STRANDED => Reason::Stranded,
                balance::INVALID => Reason::InvalidValue,
                _ => continue,
            };
            if verdict == balance::INVALID {
                ledger.note_invalid(world, slot);
            }
            queue.add(world, slot, THAW, reason, fast);
        }
    }

    /// Stops watching islands in which nothing is awake and every load has been under the wake
    /// limits for the delay. Nothing can change there, and a small imbalance that no link takes up
    /// would otherwise keep its bodies checking for ever.
    pub fn release_calm_islands(
        &mut self,
        world: &World,
        work: &Work,
        islands: &mut dyn Islands,
        checking: &mut CheckingSet,
    ) {
        if !self.verdicts.contains(&balance::CALM) {
            return;
        }
        self.slots.extend(work.bodies.iter().map(|body| body.slot));
        islands.have_awake(world, &self.slots, &mut self.beside_awake);
        for (index, &slot) in self.slots.iter().enumerate() {
            if self.beside_awake[index] || self.verdicts[index] == balance::HOLDING {
                self.busy_islands.push(islands.label(slot));
            }
        }
        self.busy_islands.sort_unstable();
        for slot in self.slots.drain(..) {
            if self.busy_islands.binary_search(&islands.label(slot)).is_err() {
                checking.set_holding_load(slot, false);
            }
        }
        self.busy_islands.clear();
        self.beside_awake.clear();
    }
}
