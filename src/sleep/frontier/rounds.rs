//! When bodies freeze, where there is a margin.
//!
//! Freezing is not free. It changes the solver's active set, and jolts what is still simulated. So it
//! is done in rounds, only in islands where it pays, and less often for a body that it did not suit.

use rustc_hash::FxHashMap;

use crate::islands::{Facts, Islands};
use crate::rest::{TICKS_PER_SECOND, verdict};
use crate::sets::SlotSet;
use crate::world::World;
use crate::{Limit, LinkKind, Settings};

/// To a delay.
pub(super) const ROUNDS: f64 = 3.0;
/// A body that a check wakes again within this many rounds of freezing has relapsed.
pub(super) const MEMORY: u64 = 12;
/// Each relapse in a row doubles the wait, this many times at most.
pub(super) const MOST_RELAPSES: u8 = 7;
/// A body that moves makes about this many others simulated or checking.
pub(super) const REACH: usize = 32;

/// How long a body must wait, because a check woke it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::sleep) struct Wait {
    pub relapses: u8,
    /// In ticks.
    pub until: u64,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    moving: usize,
    settling: usize,
    nominated: usize,
    /// The nominees that have no joint.
    loose: usize,
}

impl Tally {
    /// Where much moves, all that froze would be checking, and would soon wake again. Where much is
    /// settling, the island may sleep whole, and a jolt would only put that off. A tall structure may sway
    /// until its foot is frozen, so a third of the island is always enough.
    fn pays(self, members: usize) -> bool {
        let (staying, restless) = (members - self.nominated, self.moving + self.settling / 8);
        3 * self.loose >= members
            || self.nominated >= restless.saturating_sub(1) * staying.min(REACH)
    }
}

#[derive(Clone, Default)]
pub(in crate::sleep) struct Rounds {
    /// The bodies that may freeze in this step, or between steps in the next.
    pub nominated: SlotSet,
    pub waits: FxHashMap<u32, Wait>,
    /// By label, the islands that have nominees and no sleeper. Empty between rounds.
    islands: FxHashMap<u32, Tally>,
}

/// Whether an awake body rests, and will be ready if it goes on so.
fn is_settling(Facts { world, verdicts, .. }: Facts<'_>, slot: u32) -> bool {
    !verdicts.is_ready(world, slot)
        && !verdicts.is_failing(world, slot)
        && world.limits(slot).can_sleep
}

/// Of a round, in ticks.
pub(crate) fn length(settings: &Settings) -> u64 {
    ((f64::from(settings.limit(Limit::Delay)) * TICKS_PER_SECOND / ROUNDS) as u64).max(1)
}

/// Whether a round may begin for any body in the step between these ticks.
pub(super) fn begins(world: &World, [from, to]: [u64; 2]) -> bool {
    let settings = &world.settings;
    let is_turn = from / length(settings) != to / length(settings) || !world.births.is_empty();
    settings.is_frontier() && settings.margin && is_turn
}

impl Rounds {
    /// Notes that a body has had to wake, and should not have frozen.
    pub fn upset(&mut self, world: &World, slot: u32, now: u64) {
        if !world.settings.margin {
            return;
        }
        let relapses =
            self.waits.get(&slot).map_or(0, |wait| (wait.relapses.min(MOST_RELAPSES - 1)) + 1);
        self.waits.insert(
            slot,
            Wait { relapses, until: now + length(&world.settings) * ((1 << relapses) - 1) },
        );
    }

    pub fn forget(&mut self, slot: u32) {
        self.nominated.remove(slot);
        self.waits.remove(&slot);
    }

    /// Ends the step between these ticks. If a round began in it, this names the bodies that may
    /// freeze in the next, so that a host can report their loads.
    pub fn end_step(
        &mut self,
        facts: Facts<'_>,
        islands: &dyn Islands,
        is_held: impl Fn(u32) -> bool,
        ticks @ [_, to]: [u64; 2],
    ) {
        let Facts { world, verdicts, .. } = facts;
        self.nominated.clear();
        if !begins(world, ticks) {
            return;
        }
        let round = length(&world.settings);
        self.waits.retain(|&slot, wait| {
            if !world.has_turn(slot, round, ticks) {
                return true;
            }
            wait.until = if world.is_awake(slot) { wait.until.max(to) } else { wait.until };
            to < wait.until.saturating_add(MEMORY * round)
        });
        verdicts.for_each_with(verdict::READY, |row| {
            let slot = world.rows.slot(row);
            let is_due = world.has_turn(slot, round, ticks) && !self.is_waiting(slot, to);
            if is_due && !is_held(slot) && is_free(facts, slot) {
                self.nominated.insert(slot);
            }
        });
        self.hold_mechanisms(facts, to);
        for slot in self.nominated.iter() {
            let tally = self.islands.entry(islands.label(slot)).or_default();
            tally.nominated += 1;
            tally.loose += usize::from(!world.has_joint(slot));
        }
        // An island that is frozen in part already only gains by freezing more.
        self.islands.retain(|&label, _| !islands.has_sleepers(world, label));
        if self.islands.is_empty() {
            return;
        }
        for slot in world.active().iter().map(|body| body.index) {
            if let Some(tally) = self.islands.get_mut(&islands.label(slot)) {
                tally.settling += usize::from(is_settling(facts, slot));
                tally.moving += usize::from(verdicts.is_failing(world, slot));
            }
        }
        self.islands.retain(|&label, tally| !tally.pays(islands.size(label)));
        self.nominated.retain(|slot| !self.islands.contains_key(&islands.label(slot)));
        self.islands.clear();
    }

    fn is_waiting(&self, slot: u32, now: u64) -> bool {
        self.waits.get(&slot).is_some_and(|wait| wait.until > now)
    }

    /// Withdraws the nominees that are jointed to a body which may follow them soon. A mechanism that
    /// froze piece by piece would set what is left of it swinging each time.
    fn hold_mechanisms(&mut self, facts: Facts<'_>, now: u64) {
        let world = facts.world;
        let is_late = |&slot: &u32| {
            world.has_joint(slot)
                && (self.is_waiting(slot, now)
                    || is_settling(facts, slot) && !world.is_driven(slot))
        };
        let mut late: Vec<u32> =
            world.active().iter().map(|body| body.index).filter(is_late).collect();
        while let Some(slot) = late.pop() {
            for end in world.links.of(slot) {
                if self.nominated.has(end.other)
                    && world.links.record(end.link()).kind == LinkKind::Joint
                {
                    self.nominated.remove(end.other);
                    late.push(end.other);
                }
            }
        }
    }
}

/// Whether a ready body may freeze, unless it is bound to one that does not.
pub(super) fn is_free(Facts { world, verdicts, supported, .. }: Facts<'_>, slot: u32) -> bool {
    let keeps_awake = |other: u32| {
        verdicts.is_fast(world, other) || world.settings.margin && verdicts.is_failing(world, other)
    };
    supported.has(slot) && world.can_freeze(slot) && !world.awake_neighbours(slot).any(keeps_awake)
}
