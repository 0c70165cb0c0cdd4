//! The checking set: the sleepers that are linked to an awake body, or that hold load.

use std::sync::OnceLock;

use crate::equilibrium::balance;
use crate::lists::{grown, trim};
use crate::sets::SlotSet;
use crate::sleep::ledger::Ledger;
use crate::world::World;
use crate::world::bodies::Status;
use crate::world::links::role;
use crate::{BodyHandle, Reason, State};

#[derive(Clone, Default)]
pub(super) struct CheckingSet {
    /// The set as of the last phase, in order.
    slots: Vec<u32>,
    handles: Vec<BodyHandle>,
    /// If an edit has since removed one of them, the rest. Listing those only on demand keeps many
    /// removals linear.
    remaining: Option<OnceLock<Vec<BodyHandle>>>,
    /// By slot, how a sleeper's load stands: a [`balance`] up to `HOLDING`, or `VOIDED`.
    loads: Vec<u8>,
    /// Sleepers that may have to start or stop checking, and bodies whose neighbours may.
    candidates: SlotSet,
    newly_awake: Vec<u32>,
    /// The next set, between `find` and `commit`.
    found: Vec<u32>,
}

impl CheckingSet {
    pub fn slots(&self) -> &[u32] {
        &self.slots
    }

    pub fn handles(&self, world: &World) -> &[BodyHandle] {
        let is_checking = |body: &BodyHandle| world.status(body.index) == Status::Checking;
        match &self.remaining {
            Some(remaining) => {
                remaining.get_or_init(|| self.handles.iter().copied().filter(is_checking).collect())
            }
            None => &self.handles,
        }
    }

    pub fn lose_member(&mut self) {
        self.remaining = Some(OnceLock::new());
    }

    #[inline]
    pub fn consider(&mut self, world: &World, slot: u32) {
        if world.settings.is_frontier() && world.status(slot).is_sleeper() {
            self.candidates.insert(slot);
        }
    }

    pub fn woke(&mut self, world: &World, slots: &[u32]) {
        if world.settings.is_frontier() {
            self.newly_awake.extend(slots);
        }
    }

    #[inline]
    pub fn load(&self, slot: u32) -> u8 {
        self.loads.get(slot as usize).copied().unwrap_or(balance::IDLE)
    }

    /// Whether a sleeper's load has changed, or has yet to reach the ground.
    #[inline]
    pub fn holds_load(&self, slot: u32) -> bool {
        self.load(slot) != balance::IDLE
    }

    #[inline]
    pub fn set_load(&mut self, slot: u32, load: u8) {
        if self.holds_load(slot) != (load != balance::IDLE) {
            self.candidates.insert(slot);
        }
        if self.load(slot) != load {
            *grown(&mut self.loads, slot) = load;
        }
    }

    pub fn raise_load(&mut self, world: &World, slot: u32, load: u8) {
        if world.settings.is_frontier() && world.status(slot).is_sleeper() {
            self.set_load(slot, load.max(self.load(slot)));
        }
    }

    /// Whether any body ever held load.
    pub fn has_held_load(&self) -> bool {
        !self.loads.is_empty()
    }

    pub fn has_load_to_check(&self) -> bool {
        self.candidates.iter().any(|slot| self.holds_load(slot))
    }

    /// Whether the set is empty, and nothing has happened that could add to it.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.slots.is_empty()
            && self.newly_awake.is_empty()
            && self.candidates.iter().next().is_none()
    }

    pub fn find(&mut self, world: &World) {
        self.found.clear();
        if !world.settings.is_frontier() {
            return;
        }
        if world.census[Status::Asleep as usize] > 0 {
            let neighbours =
                self.newly_awake.iter().flat_map(|&slot| world.links.neighbours(slot, role::JOIN));
            self.candidates.extend(neighbours.filter(|&slot| world.status(slot).is_sleeper()));
        }
        let mut found = std::mem::take(&mut self.found);
        let stays =
            |slot: &u32| world.status(*slot) == Status::Checking && !self.candidates.has(*slot);
        found.extend(self.slots.iter().copied().filter(stays));
        found.extend(self.candidates.iter().filter(|&slot| {
            world.status(slot).is_sleeper()
                && (self.holds_load(slot) || world.awake_neighbours(slot).next().is_some())
        }));
        found.sort_unstable();
        self.found = found;
    }

    pub fn found(&self) -> &[u32] {
        &self.found
    }

    pub fn commit(&mut self, world: &mut World, ledger: &mut Ledger) {
        self.candidates.clear();
        self.newly_awake.clear();
        let mut found = self.found.iter().peekable();
        for &slot in &self.slots {
            while found.next_if(|&&other| other < slot).is_some() {}
            if world.status(slot) == Status::Checking && found.peek() != Some(&&slot) {
                world.set_status(slot, Status::Asleep);
                ledger.emit(world, slot, State::Checking, State::Asleep, Reason::Unwatched);
            }
        }
        for &slot in &self.found {
            if world.status(slot) == Status::Asleep {
                world.set_status(slot, Status::Checking);
                ledger.emit(world, slot, State::Asleep, State::Checking, Reason::Watched);
            }
        }
        std::mem::swap(&mut self.slots, &mut self.found);
        self.list_handles(world);
    }

    fn list_handles(&mut self, world: &World) {
        self.remaining = None;
        self.handles.clear();
        self.handles.extend(self.slots.iter().map(|&slot| world.bodies.handle(slot)));
    }

    pub fn restore(&mut self, world: &World) {
        for slot in world.bodies.slots.used() {
            self.consider(world, slot);
            self.slots.extend((world.status(slot) == Status::Checking).then_some(slot));
        }
        self.list_handles(world);
    }

    pub fn trim(&mut self) {
        self.candidates.trim();
        [&mut self.newly_awake, &mut self.found].into_iter().for_each(trim);
    }
}
