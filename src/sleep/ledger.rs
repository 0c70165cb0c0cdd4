//! What the host is told: events, totals, bad values, and what last woke each body.

use crate::lists::{make_room, push_bounded, put, trim};
use crate::world::{World, mix};
use crate::{BodyHandle, Event, Reason, State, Totals};

/// What last woke a body, and how often it has woken.
#[derive(Clone, Copy, Debug)]
pub(crate) struct History {
    /// [`History::NOBODY`] if no other body was involved.
    pub by: BodyHandle,
    pub wakes: u16,
    pub reason: Reason,
}

impl History {
    pub const NOBODY: BodyHandle = BodyHandle::from_bits(0);
    pub const NEW: Self = Self { by: Self::NOBODY, wakes: 0, reason: Reason::Added };
}

#[derive(Clone, Default)]
pub(crate) struct Ledger {
    /// The first `delivered` belong to the last or current step; the rest await the next phase.
    events: Vec<Event>,
    delivered: usize,
    totals: Totals,
    decision_hash: u64,
    /// The bodies with a bad value in the last step, and in this one so far.
    invalid: [Vec<BodyHandle>; 2],
    /// By slot.
    histories: Vec<History>,
}

/// All of a ledger but the histories.
pub(super) struct Entries {
    pub events: Vec<Event>,
    pub delivered: usize,
    pub totals: Totals,
    pub decision_hash: u64,
    pub invalid: [Vec<BodyHandle>; 2],
}

impl Ledger {
    pub fn events(&self) -> &[Event] {
        &self.events[..self.delivered]
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    pub fn decision_hash(&self) -> u64 {
        self.decision_hash
    }

    pub fn invalid_bodies(&self) -> &[BodyHandle] {
        &self.invalid[0]
    }

    pub fn history(&self, slot: u32) -> History {
        self.histories[slot as usize]
    }

    /// The slot is the next, or was used before.
    pub(super) fn set_history(&mut self, slot: u32, history: History) {
        put(&mut self.histories, slot, history);
    }

    #[inline]
    pub(super) fn emit(
        &mut self,
        world: &World,
        slot: u32,
        from: State,
        to: State,
        reason: Reason,
    ) {
        self.events.push(Event { body: world.bodies.handle(slot), from, to, reason });
    }

    #[inline]
    pub(super) fn note_wake(&mut self, slot: u32, reason: Reason, by: BodyHandle) {
        let history = &mut self.histories[slot as usize];
        *history = History { by, reason, wakes: history.wakes.saturating_add(1) };
        self.totals.wakes += 1;
    }

    /// For a body that has just left the active set.
    #[inline]
    pub(super) fn note_sleep(&mut self, world: &World, slot: u32, reason: Reason) {
        self.emit(world, slot, State::Awake, world.status(slot).state(), reason);
        self.totals.sleeps += 1;
    }

    pub(super) fn note_invalid(&mut self, world: &World, slot: u32) {
        // A slot may change hands once in a step.
        let distinct = 2 * world.bodies.slots.span();
        push_bounded(&mut self.invalid[1], world.bodies.handle(slot), distinct);
    }

    pub(super) fn start_step(&mut self) {
        self.events.drain(..self.delivered);
        self.delivered = 0;
    }

    /// Makes the events so far visible, and returns where the new ones start.
    pub(super) fn deliver(&mut self) -> usize {
        std::mem::replace(&mut self.delivered, self.events.len())
    }

    pub(super) fn end_step(&mut self, world: &World) {
        let [last, current] = &mut self.invalid;
        last.clear();
        last.append(current);
        last.sort_unstable();
        last.dedup();
        self.totals.steps += 1;
        self.decision_hash =
            mix(self.decision_hash.rotate_left(1) ^ mix(world.status_sum ^ self.totals.steps));
    }

    /// Whether no body has changed state in this step.
    pub(super) fn is_quiet(&self) -> bool {
        self.events.is_empty()
    }

    pub(super) fn entries(&self) -> Entries {
        let Self { delivered, totals, decision_hash, .. } = *self;
        let (events, invalid) = (self.events.clone(), self.invalid.clone());
        Entries { events, delivered, totals, decision_hash, invalid }
    }

    pub(super) fn restore(&mut self, entries: Entries) {
        let Entries { events, delivered, totals, decision_hash, invalid } = entries;
        let histories = std::mem::take(&mut self.histories);
        *self = Self { events, delivered, totals, decision_hash, invalid, histories };
    }

    pub(super) fn reserve(&mut self, bodies: usize) {
        make_room(&mut self.histories, bodies);
    }

    pub(super) fn trim(&mut self) {
        trim(&mut self.events);
    }
}
