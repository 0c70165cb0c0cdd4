//! What the host is told: events, totals, bad values, and what last woke each body.

use crate::lists::{make_room, push_bounded, put, trim};
use crate::world::{World, mix};
use crate::{BodyHandle, Event, Reason, State, Totals};

/// What last woke a body, how often it has woken, and how many wakes have started with it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct History {
    /// [`History::NOBODY`] if no other body was involved.
    pub by: BodyHandle,
    /// The body with which its last wake started. It has one if it has ever woken.
    pub first_cause: BodyHandle,
    pub wakes: u16,
    pub reason: Reason,
    /// How many wakes it is the first cause of.
    pub caused: u32,
    /// The reason for the latest that started with it.
    pub caused_by: Reason,
}

impl History {
    pub const NOBODY: BodyHandle = BodyHandle::from_bits(0);
    pub const NEW: Self = Self {
        by: Self::NOBODY,
        first_cause: Self::NOBODY,
        wakes: 0,
        reason: Reason::Added,
        caused: 0,
        caused_by: Reason::Added,
    };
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

    /// [`find_first_cause`](Self::find_first_cause) must follow, once all that wake together are awake.
    #[inline]
    pub(super) fn note_wake(&mut self, slot: u32, reason: Reason, by: BodyHandle) {
        let history = &mut self.histories[slot as usize];
        let wakes = history.wakes.saturating_add(1);
        *history = History { by, reason, wakes, first_cause: History::NOBODY, ..*history };
        self.totals.wakes += 1;
    }

    /// Follows who woke whom, and counts the wakes on the way against the body with which they started.
    pub(super) fn find_first_cause(&mut self, world: &World, woken: u32) {
        let exists = |body: BodyHandle| world.bodies.slots.holds(body.index, body.generation);
        let (mut slot, mut passed, mut last_reason) = (woken, 0, Reason::Added);
        let (first_cause, is_new) = loop {
            let (body, history) = (world.bodies.handle(slot), &mut self.histories[slot as usize]);
            let History { by, first_cause, reason, .. } = *history;
            if first_cause != History::NOBODY {
                let is_own = first_cause == body || !exists(first_cause);
                break (if is_own { body } else { first_cause }, is_own && history.caused == 0);
            }
            // It is its own for now, which ends a circle.
            (history.first_cause, passed, last_reason) = (body, passed + 1, reason);
            if !exists(by) {
                break (body, true);
            } else if !world.is_awake(by.index) || self.history(by.index).wakes == 0 {
                break (by, true);
            }
            slot = by.index;
        };
        let mut slot = woken;
        for _ in 0..passed {
            let history = &mut self.histories[slot as usize];
            (history.first_cause, slot) = (first_cause, history.by.index);
        }
        let first = &mut self.histories[first_cause.index as usize];
        first.caused = first.caused.saturating_add(passed);
        if is_new && passed > 0 {
            first.caused_by = last_reason;
        }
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
