//! Moves bodies between states, keeping the rows, the islands' counts and the events in step.

use super::Evaluator;
use crate::rest::{RestReset, verdict};
use crate::world::bodies::{Status, flag};
use crate::{Event, Reason, State};

impl Evaluator {
    #[inline]
    pub(super) fn emit(&mut self, slot: u32, from: State, to: State, reason: Reason) {
        self.events.push(Event { body: self.world.bodies.handle(slot), from, to, reason });
    }

    /// Makes a held body a member, and its links new.
    pub(super) fn enter(&mut self, slot: u32, status: Status) {
        self.world.set_flag(slot, flag::ARRIVING, false);
        self.world.set_flag(slot, flag::UNSTEPPED, status.is_sleeper());
        self.world.set_status(slot, status);
        self.due.changes.entered.push(slot);
        for index in 0..self.world.links.of(slot).len() {
            let link = self.world.links.of(slot)[index].link();
            self.wire(link);
            self.link_appeared(link, self.world.links.records[link as usize].wake, None);
        }
    }

    pub(super) fn start_asleep(&mut self, slot: u32) {
        self.world.set_status(slot, Status::Asleep);
        self.world.set_flag(slot, flag::UNSTEPPED, true);
        self.due.unstepped.push(slot);
        if self.world.settings.is_frontier() {
            self.due.suspects.push(slot);
        }
    }

    /// Makes the bodies that were held until now pending.
    pub(super) fn let_in(&mut self) {
        self.due.arrivals.sort_unstable();
        self.due.arrivals.dedup();
        for index in 0..self.due.arrivals.len() {
            if self.world.has(self.due.arrivals[index], flag::ARRIVING) {
                self.enter(self.due.arrivals[index], Status::Pending);
            }
        }
    }

    /// Makes the pending bodies awake.
    pub(super) fn start_pending(&mut self) {
        let mut slots = std::mem::take(&mut self.due.arrivals);
        slots.retain(|&slot| self.world.status(slot) == Status::Pending);
        for &slot in &slots {
            self.note_awake(slot, Reason::Added, RestReset::Restart);
        }
        self.activate(&slots);
        slots.clear();
        self.due.arrivals = slots;
    }

    /// The first half of waking a body; [`activate`](Self::activate) must follow.
    #[inline]
    pub(super) fn note_awake(&mut self, slot: u32, reason: Reason, reset: RestReset) {
        self.emit(slot, self.world.status(slot).state(), State::Awake, reason);
        self.world.set_status(slot, Status::Awake);
        if self.world.has(slot, flag::CREDITED) {
            self.world.bodies.credit.remove(&slot);
        }
        let of_sleepers =
            flag::UNSTEPPED | flag::HOLDING | flag::REMEMBERED | flag::JUDGED | flag::CREDITED;
        self.world.set_flag(slot, of_sleepers | flag::SEED, false);
        self.reseed(slot, reset);
    }

    /// Brings the rows of newly awake bodies into the active set. Those that already lie just past
    /// its end stay where they are, so waking everything moves nothing.
    pub(super) fn activate(&mut self, slots: &[u32]) {
        let world = &mut self.world;
        let (start, end) = (world.rows.awake, world.rows.awake + slots.len());
        let mut vacancy = start;
        for &slot in slots {
            if world.row(slot) >= end {
                while world.status(world.rows.slot(vacancy)) == Status::Awake {
                    vacancy += 1;
                }
                world.swap_rows(world.row(slot), vacancy);
            }
        }
        world.rows.awake = end;
        // Until it is judged, a body may be as fast as any.
        world.rows.verdicts[start..end].fill(verdict::RESTING | verdict::FAST);
        world.rows.counted[start..end].fill(0);
        if world.rows.changed.is_on() {
            (start..end).for_each(|row| world.rows.changed.insert(row as u32));
        }
        self.islands.set_awake(slots, true);
        if world.settings.is_frontier() {
            self.scratch.newly_awake.extend(slots);
        }
    }

    /// Puts the bodies of these rows, which ascend, to sleep.
    pub(super) fn put_to_sleep(&mut self, rows: &[u32]) {
        let mut slots = std::mem::take(&mut self.scratch.slots);
        slots.extend(rows.iter().map(|&row| self.world.rows.slot(row as usize)));
        for &slot in &slots {
            self.world.set_status(slot, Status::Asleep);
        }
        let frontier = self.world.settings.is_frontier();
        for &slot in &slots {
            self.note_frozen(slot, Reason::Rested);
            // A body that freezes beside an awake one goes straight to checking, in one event.
            if frontier && self.has_awake_neighbour(slot) {
                self.world.set_status(slot, Status::Checking);
                if let Some(event) = self.events.last_mut() {
                    event.to = State::Checking;
                }
            }
        }
        self.deactivate(rows, &slots);
        slots.clear();
        self.scratch.slots = slots;
    }

    #[inline]
    pub(super) fn note_frozen(&mut self, slot: u32, reason: Reason) {
        self.emit(slot, State::Awake, State::Asleep, reason);
        self.totals.sleeps += 1;
        if self.world.settings.is_frontier() {
            self.due.frozen.push(slot);
            self.due.suspects.push(slot);
            for index in 0..self.world.links.of(slot).len() {
                self.world.links.set_taken(self.world.links.of(slot)[index].link(), false);
            }
        }
    }

    pub(super) fn deactivate_one(&mut self, slot: u32, status: Status) {
        self.world.set_status(slot, status);
        self.deactivate(&[self.world.row(slot) as u32], &[slot]);
    }

    /// Takes bodies that are no longer awake out of the active set, filling the gaps from its end.
    fn deactivate(&mut self, rows: &[u32], slots: &[u32]) {
        let world = &mut self.world;
        let end = world.rows.awake - rows.len();
        let mut filler = end;
        for row in rows.iter().map(|&row| row as usize).take_while(|&row| row < end) {
            while world.status(world.rows.slot(filler)) != Status::Awake {
                filler += 1;
            }
            world.swap_rows(row, filler);
            self.kernels.row_moved(filler, row);
        }
        world.rows.awake = end;
        self.islands.set_awake(slots, false);
    }
}
