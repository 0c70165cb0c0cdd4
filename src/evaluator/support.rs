//! Brings the islands up to date, and with them which bodies are supported.
//!
//! A body at the end of a lost link whose island thereby lost the ground gets a *grace* of one
//! delay. An island is supported while it has a link to the ground or a body with grace.

use std::cmp::Reverse;

use super::Evaluator;
use crate::world::bodies::flag;

impl Evaluator {
    /// Whether the body's island had a link to the ground at the last phase.
    pub(super) fn was_grounded(&self, slot: u32) -> bool {
        match &self.due.was_grounded {
            Some(saved) => saved.get(slot as usize) == Some(&true),
            None => self.islands.is_grounded(slot),
        }
    }

    /// Graces that end by the tick `now` are over.
    pub(super) fn update_islands(&mut self, now: u64) {
        let mut regraced = std::mem::take(&mut self.scratch.regraced);
        regraced.extend(self.due.changes.loosened().filter(|&slot| self.was_grounded(slot)));
        self.due.was_grounded = None;
        self.islands.update(&self.world, &self.due.changes);
        self.due.changes.clear();

        regraced
            .retain(|&slot| !self.islands.is_grounded(slot) && self.world.status(slot).is_member());
        for &slot in &regraced {
            let until = self.clock.ticks + u64::from(self.world.rules(slot).delay_ticks());
            self.grant_grace(slot, until);
        }
        while let Some(&Reverse((until, slot))) =
            self.graces.peek().filter(|grace| grace.0.0 <= now)
        {
            self.graces.pop();
            if self.world.bodies.grace.get(&slot) == Some(&until) {
                self.world.bodies.grace.remove(&slot);
                self.world.set_flag(slot, flag::GRACED, false);
                regraced.push(slot);
            }
        }

        self.islands.support(&self.world, &regraced, &mut self.scratch.flips);
        for (slot, supported) in self.scratch.flips.drain(..) {
            self.world.set_flag(slot, flag::SUPPORTED, supported);
            self.world.choose_gate(slot, self.world.class(slot));
        }
        regraced.clear();
        self.scratch.regraced = regraced;
    }

    pub(super) fn grant_grace(&mut self, slot: u32, until: u64) {
        if self.world.bodies.grace.insert(slot, until) != Some(until) {
            self.graces.push(Reverse((until, slot)));
        }
        self.world.set_flag(slot, flag::GRACED, true);
    }
}
