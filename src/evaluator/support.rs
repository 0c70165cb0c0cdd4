//! Brings the islands up to date, and with them which bodies are supported.
//!
//! A body at the end of a lost link whose island thereby lost the ground gets a *grace* of one
//! delay. An island is supported while it has a link to the ground or a body with grace.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Evaluator;
use crate::lists::grown;
use crate::world::bodies::flag;

/// When each grace ends, and whose it is. Graces of one length end in the order in which they
/// began, so each length has a plain queue. An entry that a later grace replaced is skipped.
#[derive(Default)]
pub(super) struct Graces(FxHashMap<u32, VecDeque<(u64, u32)>>);

impl Graces {
    pub fn slots(&self) -> impl Iterator<Item = u32> + '_ {
        self.0.values().flatten().map(|&(_, slot)| slot)
    }

    pub fn trim(&mut self) {
        self.0.retain(|_, queue| !queue.is_empty() || queue.capacity() <= 1 << 16);
    }
}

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
            let delay = self.world.rules(slot).delay_ticks();
            self.grant_grace(slot, self.clock.ticks + u64::from(delay), delay);
        }
        let crowded = self.graces.0.len() > 16;
        self.graces.0.retain(|_, queue| {
            for (until, slot) in queue.drain(..queue.partition_point(|grace| grace.0 <= now)) {
                if self.world.has(slot, flag::GRACED)
                    && self.world.bodies.grace[slot as usize] == until
                {
                    self.world.set_flag(slot, flag::GRACED, false);
                    regraced.push(slot);
                }
            }
            !(crowded && queue.is_empty())
        });

        self.islands.support(&self.world, &regraced, &mut self.scratch.flips);
        for (slot, supported) in self.scratch.flips.drain(..) {
            self.world.set_flag(slot, flag::SUPPORTED, supported);
            self.world.choose_thresholds(slot, self.world.class(slot));
        }
        regraced.clear();
        self.scratch.regraced = regraced;
    }

    /// No earlier grace in the same `queue` may end later.
    pub(super) fn grant_grace(&mut self, slot: u32, until: u64, queue: u32) {
        *grown(&mut self.world.bodies.grace, slot) = until;
        self.graces.0.entry(queue).or_default().push_back((until, slot));
        self.world.set_flag(slot, flag::GRACED, true);
    }
}
