//! Which bodies are supported.
//!
//! A body at the end of a lost link whose island thereby lost the ground gets a *grace* of one
//! delay. An island is supported while it has a link to the ground or a body with grace.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::strict;
use crate::islands::{Facts, Islands};
use crate::lists::{grown, trim};
use crate::rest::Verdicts;
use crate::rest::thresholds::delay_ticks;
use crate::sets::Bits;
use crate::world::World;
use crate::world::graph::Changes;
use crate::world::links::role;

#[derive(Clone, Default)]
pub(super) struct Support {
    supported: Bits,
    graced: Bits,
    /// By slot, the tick at which a graced body's grace ends.
    grace_ends: Vec<u64>,
    /// When each grace ends, and whose it is. Graces of one length end in the order in which they
    /// began, so each length has a plain queue. An entry that a later grace replaced is skipped.
    queues: FxHashMap<u32, VecDeque<(u64, u32)>>,
    /// After the islands were rebuilt, which bodies had a way to the ground at the last phase.
    grounded_before_rebuild: Option<Vec<bool>>,
    // Empty between updates.
    regraced: Vec<u32>,
    flips: Vec<(u32, bool)>,
}

impl Support {
    #[inline]
    pub fn has(&self, slot: u32) -> bool {
        self.supported.has(slot)
    }

    pub fn grace_end(&self, slot: u32) -> Option<u64> {
        self.graced.has(slot).then(|| self.grace_ends[slot as usize])
    }

    /// Whether the body's island had a link to the ground at the last phase.
    pub fn was_grounded(&self, islands: &dyn Islands, slot: u32) -> bool {
        match &self.grounded_before_rebuild {
            Some(grounded) => grounded.get(slot as usize) == Some(&true),
            None => islands.is_grounded(slot),
        }
    }

    /// Whether a rebuilt island pass has yet to tell the bodies of their support.
    pub fn is_stale(&self) -> bool {
        self.grounded_before_rebuild.is_some()
    }

    pub fn facts<'a>(&'a self, world: &'a World, verdicts: &'a Verdicts) -> Facts<'a> {
        Facts { world, verdicts, graced: &self.graced, supported: &self.supported }
    }

    /// Brings the islands up to date with the world's journal, and support with them. New graces
    /// begin at the tick `now`, and those that end by `until` are over.
    pub fn update(
        &mut self,
        world: &mut World,
        islands: &mut dyn Islands,
        verdicts: &Verdicts,
        now: u64,
        until: u64,
    ) {
        let mut regraced = std::mem::take(&mut self.regraced);
        regraced.extend(world.changes.loosened().filter(|&slot| self.was_grounded(islands, slot)));
        self.grounded_before_rebuild = None;
        islands.update(self.facts(world, verdicts), &world.changes);
        world.changes.clear();

        regraced.retain(|&slot| !islands.is_grounded(slot) && world.status(slot).is_member());
        for &slot in &regraced {
            let delay = delay_ticks(world.limits(slot));
            self.grant_grace(slot, now + u64::from(delay), delay);
        }
        self.end_graces(until, &mut regraced);

        let mut flips = std::mem::take(&mut self.flips);
        islands.support(self.facts(world, verdicts), &regraced, &mut flips);
        for (slot, supported) in flips.drain(..) {
            self.supported.set(slot, supported);
            strict::update(world, slot, supported);
        }
        regraced.clear();
        (self.regraced, self.flips) = (regraced, flips);
    }

    /// No earlier grace in the same `queue` may end later.
    fn grant_grace(&mut self, slot: u32, end: u64, queue: u32) {
        let is_later = std::mem::replace(grown(&mut self.grace_ends, slot), end) != end;
        if self.graced.set(slot, true) || is_later {
            self.queues.entry(queue).or_default().push_back((end, slot));
        }
    }

    fn end_graces(&mut self, until: u64, ended: &mut Vec<u32>) {
        let crowded = self.queues.len() > 16;
        self.queues.retain(|_, queue| {
            for (end, slot) in queue.drain(..queue.partition_point(|grace| grace.0 <= until)) {
                if self.grace_ends[slot as usize] == end && self.graced.set(slot, false) {
                    ended.push(slot);
                }
            }
            !(crowded && queue.is_empty())
        });
    }

    /// Tells a new island pass of the whole world. What may have lost the ground since the last
    /// phase stays in the journal, so that the next grants the same graces.
    pub fn rebuild(
        &mut self,
        world: &mut World,
        islands: &mut dyn Islands,
        verdicts: &Verdicts,
        was_grounded: Vec<bool>,
    ) {
        let members = world.bodies.slots.used().filter(|&slot| world.status(slot).is_member());
        let joins =
            world.links.slots.used().filter(|&link| world.links.role(link) & role::JOIN != 0);
        let everything = Changes {
            entered: members.collect(),
            joined: joins.map(|link| world.links.record(link).bodies).collect(),
            ..Changes::default()
        };
        islands.update(self.facts(world, verdicts), &everything);
        world.changes =
            Changes { lifted: world.changes.loosened().collect(), ..Changes::default() };
        self.grounded_before_rebuild = Some(was_grounded);
    }

    /// Takes the supported bodies, and the ends of the graces with their bodies.
    pub fn restore(supported: Bits, mut graces: Vec<(u64, u32)>) -> Self {
        let mut this = Self { supported, ..Self::default() };
        graces.sort_unstable();
        graces.into_iter().for_each(|(end, slot)| this.grant_grace(slot, end, u32::MAX));
        this
    }

    pub fn forget(&mut self, slot: u32) {
        self.supported.set(slot, false);
        self.graced.set(slot, false);
    }

    pub fn trim(&mut self) {
        self.queues.retain(|_, queue| !queue.is_empty() || queue.capacity() <= 1 << 16);
        trim(&mut self.regraced);
        trim(&mut self.flips);
    }
}
