//! Dynamic bodies that have yet to see a step.

use crate::sets::SlotSet;
use crate::world::World;
use crate::world::bodies::Status;

#[derive(Clone, Default)]
pub(super) struct Arrivals {
    /// The bodies that the next step will simulate for the first time: the pending ones, and the
    /// held ones that were admitted or came in the middle of a step.
    expected: SlotSet,
    /// The bodies that started asleep. New links do not wake them, so that a level can load asleep.
    unstepped: SlotSet,
}

impl Arrivals {
    pub fn expect(&mut self, slot: u32) {
        self.expected.insert(slot);
    }

    pub fn start_asleep(&mut self, slot: u32) {
        self.expected.remove(slot);
        self.unstepped.insert(slot);
    }

    pub fn is_expected(&self, slot: u32) -> bool {
        self.expected.has(slot)
    }

    pub fn expected(&self) -> impl Iterator<Item = u32> + '_ {
        self.expected.iter()
    }

    pub fn is_held(&self, world: &World, slot: u32) -> bool {
        world.status(slot) == Status::Held && !self.is_expected(slot)
    }

    pub fn is_unstepped(&self, slot: u32) -> bool {
        self.unstepped.has(slot)
    }

    pub fn unstepped(&self) -> impl Iterator<Item = u32> + '_ {
        self.unstepped.iter()
    }

    /// The expected bodies that are in no island yet, in order.
    pub fn admitted<'a>(&'a mut self, world: &'a World) -> impl Iterator<Item = u32> + 'a {
        self.expected.sort();
        self.expected.iter().filter(|&slot| world.status(slot) == Status::Held)
    }

    /// Moves the expected bodies to `slots`, in order.
    pub fn take_expected(&mut self, slots: &mut Vec<u32>) {
        self.expected.sort();
        self.expected.drain(|slot| slots.push(slot));
    }

    pub fn end_step(&mut self) {
        self.unstepped.clear();
    }

    #[inline]
    pub fn forget(&mut self, slot: u32) {
        self.expected.remove(slot);
        self.unstepped.remove(slot);
    }

    pub fn trim(&mut self) {
        self.expected.trim();
        self.unstepped.trim();
    }
}
