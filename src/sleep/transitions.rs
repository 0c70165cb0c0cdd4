//! Moves bodies between states, and tells each rule of it.

use super::{Phase, Sleep};
use crate::rest::RestReset;
use crate::world::bodies::Status;
use crate::{BodyKind, Reason, State};

impl Sleep {
    /// Gives a body with no active links the first status of its kind.
    pub(super) fn start_as(&mut self, slot: u32, kind: BodyKind) {
        match kind {
            BodyKind::Static => self.world.set_status(slot, Status::Static),
            BodyKind::Kinematic => {
                self.world.set_status(slot, Status::Kinematic);
                self.movers.note(&self.world, slot, false);
            }
            BodyKind::Dynamic if self.phase == Phase::Between => {
                self.world.set_status(slot, Status::Pending);
                self.world.note_membership(slot, true);
                self.arrivals.expect(slot);
            }
            BodyKind::Dynamic => {
                // It misses this step, so its island must be able to sleep without it.
                self.world.set_status(slot, Status::Held);
                self.arrivals.expect(slot);
            }
        }
    }

    /// Puts a body to sleep that was never simulated.
    pub(super) fn start_asleep(&mut self, slot: u32) {
        self.arrivals.start_asleep(slot);
        if self.world.status(slot).is_member() {
            self.world.set_status(slot, Status::Asleep);
        } else {
            self.enter(slot, Status::Asleep);
        }
        self.frontier.consider(&self.world, slot);
    }

    /// Makes a body a member of the islands, and its links new.
    fn enter(&mut self, slot: u32, status: Status) {
        self.world.set_status(slot, status);
        self.world.note_membership(slot, true);
        for index in 0..self.world.links.of(slot).len() {
            let link = self.world.links.of(slot)[index].link();
            self.connect(link);
            let wake = self.world.links.record(link).wake;
            self.wake_rules().link_added(link, wake, None);
        }
    }

    /// Makes the expected bodies that were held until now pending.
    pub(super) fn let_in(&mut self) {
        let mut slots = std::mem::take(&mut self.slots);
        slots.extend(self.arrivals.admitted(&self.world));
        slots.drain(..).for_each(|slot| self.enter(slot, Status::Pending));
        self.slots = slots;
    }

    /// Makes the pending bodies awake.
    pub(super) fn start_pending(&mut self) {
        let mut slots = std::mem::take(&mut self.slots);
        self.arrivals.take_expected(&mut slots);
        for &slot in &slots {
            self.mark_awake(slot, Reason::Added, RestReset::Restart);
            self.frontier.restarted(&self.world, slot, Reason::Added, self.clock.now.ticks);
        }
        self.activate(slots);
    }

    /// Carries out the wakes that were requested. The islands must be up to date.
    pub(super) fn apply_wakes(&mut self) {
        if self.requests.is_empty() {
            return;
        }
        let (mut queue, mut spreading) =
            (std::mem::take(&mut self.requests), std::mem::take(&mut self.spreading));
        let requests = queue.sorted();
        spreading.spread(
            requests,
            &self.world,
            self.islands.as_mut(),
            &mut self.frontier,
            &self.support,
        );
        for request in requests.iter().filter(|request| request.effect.restarts) {
            self.frontier.restarted(
                &self.world,
                request.slot,
                request.reason,
                self.clock.now.ticks,
            );
            if self.world.is_awake(request.slot) {
                self.resets.add(request.slot, RestReset::Restart);
            }
        }
        let mut slots = std::mem::take(&mut self.slots);
        for woken in spreading.woken(requests) {
            let (reason, by) = woken.cause(&self.world);
            self.ledger.note_wake(woken.slot, reason, by);
            let reset =
                if woken.is_strong(&self.world) { RestReset::Restart } else { RestReset::Ready };
            self.mark_awake(woken.slot, reason, reset);
            slots.push(woken.slot);
        }
        slots.iter().for_each(|&slot| self.ledger.find_first_cause(&self.world, slot));
        self.activate(slots);
        queue.clear();
        spreading.clear();
        (self.requests, self.spreading) = (queue, spreading);
    }

    /// The first half of waking a body; [`activate`](Self::activate) must follow.
    #[inline]
    fn mark_awake(&mut self, slot: u32, reason: Reason, reset: RestReset) {
        self.ledger.emit(&self.world, slot, self.world.status(slot).state(), State::Awake, reason);
        self.world.set_status(slot, Status::Awake);
        self.arrivals.forget(slot);
        self.resets.replace(slot, reset);
    }

    /// Takes the spare list of slots back.
    fn activate(&mut self, mut slots: Vec<u32>) {
        self.world.activate(&slots);
        self.verdicts.resize(self.world.rows.awake);
        self.islands.set_awake(&slots, true);
        self.frontier.woke(&self.world, &slots);
        slots.clear();
        self.slots = slots;
    }

    /// Stops simulating the islands that are ready, and the parts that the policy lets freeze.
    pub(super) fn put_ready_to_sleep(&mut self) {
        let (mut rows, mut slots) =
            (std::mem::take(&mut self.rows), std::mem::take(&mut self.slots));
        let flipped = &mut slots;
        self.verdicts.recount_ready(flipped);
        let facts = self.support.facts(&self.world, &self.verdicts);
        self.islands.ready_rows(facts, flipped, &mut rows);
        self.frontier.add_rows_to_freeze(facts, &mut rows);

        slots.clear();
        slots.extend(rows.iter().map(|&row| self.world.rows.slot(row as usize)));
        for &slot in &slots {
            self.world.set_status(slot, Status::Asleep);
        }
        for &slot in &slots {
            self.frontier.froze(&self.world, slot);
            // A body that freezes beside an awake one goes straight to checking, in one event.
            if self.frontier.is_beside_awake(&self.world, slot) {
                self.world.set_status(slot, Status::Checking);
            }
            self.ledger.note_sleep(&self.world, slot, Reason::Rested);
        }
        self.deactivate(&rows, &slots);
        rows.clear();
        slots.clear();
        (self.rows, self.slots) = (rows, slots);
    }

    /// Puts a body to sleep by hand, if it may sleep, and cancels the wakes that are due for it.
    pub fn force_asleep(&mut self, slot: u32) -> bool {
        let status = self.world.status(slot);
        let is_dynamic = status.kind() == BodyKind::Dynamic;
        if !is_dynamic || self.is_held(slot) || !self.world.limits(slot).can_sleep {
            return false;
        }
        if status == Status::Awake {
            self.deactivate_one(slot, Status::Asleep);
            self.frontier.froze(&self.world, slot);
            self.ledger.note_sleep(&self.world, slot, Reason::Forced);
        } else if !status.is_sleeper() {
            self.start_asleep(slot);
            self.ledger.emit(&self.world, slot, State::Pending, State::Asleep, Reason::Forced);
        }
        self.requests.cancel(slot);
        true
    }

    /// Takes a body with no active links out of the active set, its island and every rule.
    pub(super) fn withdraw(&mut self, slot: u32) {
        let status = self.world.status(slot);
        if status == Status::Awake {
            self.deactivate_one(slot, Status::Held);
        }
        if status.is_member() {
            self.world.note_membership(slot, false);
        }
        self.arrivals.forget(slot);
        self.frontier.forget(slot, status);
        self.movers.forget(slot);
        self.requests.cancel(slot);
        self.resets.forget(slot);
        self.support.forget(slot);
    }

    fn deactivate_one(&mut self, slot: u32, status: Status) {
        self.world.set_status(slot, status);
        self.deactivate(&[self.world.row(slot) as u32], &[slot]);
    }

    fn deactivate(&mut self, rows: &[u32], slots: &[u32]) {
        self.world.deactivate(rows, |from, to| {
            self.verdicts.row_moved(from, to);
            self.kernels.row_moved(from, to);
        });
        self.verdicts.resize(self.world.rows.awake);
        self.islands.set_awake(slots, false);
    }
}
