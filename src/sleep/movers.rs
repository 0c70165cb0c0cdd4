//! Kinematic bodies that move: their velocity is not exactly zero, or their pose changed.

use crate::Motion;
use crate::sets::{Bits, SlotSet};
use crate::world::World;
use crate::world::bodies::Status;
use crate::world::links::role;

#[derive(Clone, Default)]
pub(super) struct Movers {
    /// Those that move, or did in the last step.
    recent: SlotSet,
    /// Those whose pose changed in this step.
    displaced: Bits,
}

impl Movers {
    /// Follows a kinematic body's new motion.
    pub fn note(&mut self, world: &World, slot: u32, displaced: bool) {
        if displaced {
            self.displaced.set(slot, true);
        }
        if self.is_moving(world, slot) {
            self.recent.insert(slot);
        }
    }

    #[inline]
    pub fn is_moving(&self, world: &World, slot: u32) -> bool {
        world.status(slot) == Status::Kinematic
            && (self.is_displaced(slot) || has_velocity(world, slot))
    }

    pub fn is_displaced(&self, slot: u32) -> bool {
        self.displaced.has(slot)
    }

    /// Whether the body moves, or did in the last step.
    pub fn moved_lately(&self, slot: u32) -> bool {
        self.recent.has(slot)
    }

    pub fn moving<'a>(&'a self, world: &'a World) -> impl Iterator<Item = u32> + 'a {
        self.recent.iter().filter(|&slot| self.is_moving(world, slot))
    }

    pub fn carrier(&self, world: &World, slot: u32) -> Option<u32> {
        world.links.neighbours(slot, role::GROUND).filter(|&other| self.moved_lately(other)).min()
    }

    pub fn carry_any(&self, world: &World) -> bool {
        self.moving(world).any(|slot| world.links.active_of(slot).next().is_some())
    }

    pub fn end_step(&mut self, world: &World) {
        self.recent.retain(|slot| self.displaced.set(slot, false) || has_velocity(world, slot));
    }

    pub fn restore(&mut self, slot: u32, moved_lately: bool, displaced: bool) {
        self.recent.extend(moved_lately.then_some(slot));
        self.displaced.set(slot, displaced);
    }

    pub fn forget(&mut self, slot: u32) {
        self.recent.remove(slot);
        self.displaced.set(slot, false);
    }
}

fn has_velocity(world: &World, slot: u32) -> bool {
    !world.motion(slot).same_velocity(&Motion::IDENTITY)
}
