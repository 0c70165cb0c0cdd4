//! The checking set, and what wakes a checking body.

use super::Evaluator;
use crate::equilibrium::balance;
use crate::rest::verdict;
use crate::world::bodies::{Status, flag};
use crate::world::links::role;
use crate::{Reason, State, Wake};

impl Evaluator {
    /// Has a sleeper checked, because its load has changed.
    pub(super) fn hold(&mut self, slot: u32) {
        if self.world.settings.is_frontier()
            && self.world.status(slot).is_sleeper()
            && !self.world.has(slot, flag::HOLDING)
        {
            self.world.set_flag(slot, flag::HOLDING, true);
            self.due.suspects.push(slot);
        }
    }

    pub(super) fn awake_neighbours(&self, slot: u32) -> impl Iterator<Item = u32> + '_ {
        let joined = self.world.links.of(slot).iter().filter(|end| end.is(role::JOIN));
        joined.map(|end| end.other).filter(|&other| self.world.status(other) == Status::Awake)
    }

    pub(super) fn has_awake_neighbour(&self, slot: u32) -> bool {
        self.awake_neighbours(slot).next().is_some()
    }

    /// Brings the checking set up to date, and wakes the unsupported islands that sleep in part.
    /// The islands must be up to date.
    pub(super) fn watch(&mut self) {
        self.update_checking(true);
    }

    /// The same just before the kernels, which must see the active set that the solver saw.
    pub(super) fn watch_without_waking(&mut self) {
        self.update_checking(false);
    }

    fn update_checking(&mut self, may_wake: bool) {
        if !self.world.settings.is_frontier() && self.checking.is_empty() {
            self.due.suspects.clear();
            self.scratch.newly_awake.clear();
            return;
        }
        let mut checking = std::mem::take(&mut self.scratch.rows);
        self.due.suspects.extend(&self.checking);
        while self.world.settings.is_frontier() {
            self.islands.watch(
                &self.world,
                &self.due.suspects,
                &self.scratch.newly_awake,
                &mut checking,
            );
            let mut any_adrift = false;
            for &slot in &checking {
                if may_wake
                    && !self.world.has(slot, flag::SUPPORTED)
                    && self.has_awake_neighbour(slot)
                {
                    let by = self.awake_neighbours(slot).min();
                    self.request(slot, Wake::Strong, true, Reason::Unsupported, by);
                    any_adrift = true;
                }
            }
            if !any_adrift {
                break;
            }
            self.apply_wakes();
            checking.clear();
        }
        self.due.suspects.clear();
        self.scratch.newly_awake.clear();

        let mut before = std::mem::take(&mut self.checking);
        for slot in before.drain(..) {
            if self.world.status(slot) == Status::Checking && checking.binary_search(&slot).is_err()
            {
                self.world.set_status(slot, Status::Asleep);
                self.world.set_flag(slot, flag::JUDGED, false);
                self.emit(slot, State::Checking, State::Asleep, Reason::Unwatched);
            }
        }
        self.checking_handles.clear();
        for &slot in &checking {
            if self.world.status(slot) == Status::Asleep {
                self.world.set_status(slot, Status::Checking);
                self.emit(slot, State::Asleep, State::Checking, Reason::Watched);
            }
            self.checking_handles.push(self.world.bodies.handle(slot));
        }
        (self.checking, self.scratch.rows) = (checking, before);
    }

    /// Acts on the equilibrium kernel's verdicts, and on fast neighbours.
    pub(super) fn heed_balances(&mut self) {
        for link in &self.job.work.links {
            self.world.links.set_taken(link.slot, true);
        }
        for index in 0..self.job.work.bodies.len() {
            let (slot, balance) = (self.job.work.bodies[index].slot, self.scratch.balances[index]);
            self.world.set_flag(slot, flag::REMEMBERED, true);
            if index >= self.job.work.checking {
                if balance == balance::HOLDING {
                    self.hold(slot);
                }
                continue;
            }
            self.world.set_flag(slot, flag::JUDGED, true);
            self.world.set_flag(slot, flag::HOLDING, balance != balance::IDLE);
            let fast = self
                .awake_neighbours(slot)
                .filter(|&other| self.world.verdict(other) & verdict::FAST != 0)
                .min();
            let reason = match balance {
                _ if fast.is_some() => Reason::FastNeighbour,
                balance::UNBALANCED => Reason::Unbalanced,
                balance::STRANDED => Reason::Stranded,
                balance::INVALID => Reason::InvalidValue,
                _ => continue,
            };
            if balance == balance::INVALID {
                self.due.invalid.push(self.world.bodies.handle(slot));
            }
            self.request(slot, Wake::Strong, false, reason, fast);
        }
    }

    /// Stops watching islands in which nothing is awake and every load has been under the wake
    /// limits for the delay. Nothing can change there, and a small imbalance that no link takes up
    /// would otherwise keep its blockers checking for ever.
    pub(super) fn release_calm_islands(&mut self) {
        let (work, balances) = (&self.job.work, &self.scratch.balances);
        if !balances.contains(&balance::CALM) {
            return;
        }
        let (slots, uneasy) = (&mut self.scratch.slots, &mut self.scratch.regraced);
        slots.extend(work.bodies.iter().map(|body| body.slot));
        self.islands.have_awake(&self.world, slots, &mut self.scratch.answers);
        for (index, &slot) in slots.iter().enumerate() {
            if self.scratch.answers[index] || balances[index] == balance::HOLDING {
                uneasy.push(self.islands.label(slot));
            }
        }
        uneasy.sort_unstable();
        for slot in slots.drain(..) {
            if uneasy.binary_search(&self.islands.label(slot)).is_err() {
                self.world.set_flag(slot, flag::HOLDING, false);
            }
        }
        uneasy.clear();
        self.scratch.answers.clear();
    }
}
