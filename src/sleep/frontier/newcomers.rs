//! The bodies whose weight an island's sleepers have never been simulated under.
//!
//! A frozen body does not give under a load. A heap that grows on a frozen base therefore stands higher than
//! the solver would have it, and more so the softer its contacts are. To bound that error, an island that
//! has grown by a tenth is simulated whole.

use rustc_hash::FxHashMap;

use super::adrift::WHOLE_ISLAND;
use super::rounds;
use crate::Reason;
use crate::islands::{Facts, Islands};
use crate::sets::Bits;
use crate::sleep::requests::{Effect, WakeQueue};
use crate::world::World;

/// An island has outgrown its sleepers once one in so many of its members is a newcomer.
pub(super) const MEMBERS_TO_A_NEWCOMER: usize = 10;
/// How far a heap gives follows the load on it. Without a floor, a small one that grows would never freeze.
pub(super) const FEWEST_NEWCOMERS: usize = 256;

/// A body is one from when it is added or is in flight, until all of its island is awake and on the ground.
#[derive(Clone, Default)]
pub(super) struct Newcomers(pub Bits);

/// The awake bodies that have a round in the step between these ticks.
fn in_round(world: &World, ticks: [u64; 2]) -> impl Iterator<Item = u32> + '_ {
    let awake = if rounds::begins(world, ticks) { world.active() } else { &[] };
    let round = rounds::length(&world.settings);
    awake.iter().map(|body| body.index).filter(move |&slot| world.has_turn(slot, round, ticks))
}

impl Newcomers {
    /// Wakes each island that has outgrown its sleepers, while more are arriving.
    pub fn wake_outgrown(
        &self,
        world: &World,
        islands: &dyn Islands,
        queue: &mut WakeQueue,
        ticks: [u64; 2],
    ) {
        // By label: an awake newcomer, and how many there are in all.
        let mut growing = FxHashMap::<u32, (u32, usize)>::default();
        for slot in in_round(world, ticks).filter(|&slot| self.0.has(slot)) {
            let label = islands.label(slot);
            if islands.size(label) >= FEWEST_NEWCOMERS && islands.has_sleepers(world, label) {
                let first = &mut growing.entry(label).or_insert((slot, 0)).0;
                *first = slot.min(*first);
            }
        }
        if growing.is_empty() {
            return;
        }
        for slot in self.0.ones() {
            growing.entry(islands.label(slot)).and_modify(|(_, count)| *count += 1);
        }
        for (label, (slot, count)) in growing {
            if count >= FEWEST_NEWCOMERS.max(islands.size(label) / MEMBERS_TO_A_NEWCOMER) {
                let effect = Effect { restarts: false, ..WHOLE_ISLAND };
                queue.add(world, slot, effect, Reason::Island, None);
            }
        }
    }

    /// Ends the step between these ticks.
    pub fn end_step(&mut self, facts: Facts<'_>, islands: &dyn Islands, ticks: [u64; 2]) {
        let is_at_home = |slot| {
            islands.is_grounded(slot) && !islands.has_sleepers(facts.world, islands.label(slot))
        };
        for slot in in_round(facts.world, ticks) {
            if !facts.supported.has(slot) {
                self.0.set(slot, true);
            } else if self.0.has(slot) && is_at_home(slot) {
                self.0.set(slot, false);
            }
        }
    }
}
