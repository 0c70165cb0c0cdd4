//! Sleepers whose island has lost the ground.

use super::THAW;
use super::checking::CheckingSet;
use crate::Reason;
use crate::islands::Islands;
use crate::rest::Verdicts;
use crate::sleep::requests::{Effect, Jolt, WakeQueue};
use crate::sleep::support::Support;
use crate::world::World;

pub(super) const WHOLE_ISLAND: Effect = Effect { jolt: Jolt::ISLAND, ..THAW };

/// An island with no support cannot sleep in part.
pub(super) fn wake_unsupported(
    world: &World,
    checking: &[u32],
    support: &Support,
    queue: &mut WakeQueue,
) {
    for &slot in checking.iter().filter(|&&slot| !support.has(slot)) {
        if let by @ Some(_) = world.awake_neighbours(slot).min() {
            queue.add(world, slot, WHOLE_ISLAND, Reason::Unsupported, by);
        }
    }
}

/// A body that rests against a frozen one proves nothing while neither has a way to the ground. It
/// stays awake until the island lands, or its grace ends and it wakes whole.
pub(super) fn withhold_ready(
    world: &World,
    checking: &[u32],
    islands: &dyn Islands,
    verdicts: &mut Verdicts,
) {
    for &slot in checking
        .iter()
        .filter(|&&slot| world.status(slot).is_sleeper() && !islands.is_grounded(slot))
    {
        world.awake_neighbours(slot).for_each(|other| verdicts.withhold_ready(world, other));
    }
}

/// A sleeper that holds load wakes if its island has neither a link to the ground nor an awake body.
/// The load has nowhere to go, and under the wake limits it would hang in the air for good.
#[derive(Clone, Default)]
pub(super) struct CutOff {
    // Empty between phases.
    slots: Vec<u32>,
    beside_awake: Vec<bool>,
}

impl CutOff {
    pub fn wake(
        &mut self,
        world: &World,
        checking: &CheckingSet,
        islands: &mut dyn Islands,
        queue: &mut WakeQueue,
    ) {
        let is_cut_off = |slot: &u32| checking.holds_load(*slot) && !islands.is_grounded(*slot);
        self.slots.extend(checking.found().iter().copied().filter(is_cut_off));
        if self.slots.is_empty() {
            return;
        }
        islands.have_awake(world, &self.slots, &mut self.beside_awake);
        for (slot, beside_awake) in self.slots.drain(..).zip(self.beside_awake.drain(..)) {
            if !beside_awake {
                queue.add(world, slot, WHOLE_ISLAND, Reason::Unsupported, None);
            }
        }
    }
}
