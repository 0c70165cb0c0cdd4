//! The parts of a step that are `frontier`'s. `sleep/step.rs` calls them in their order.

use super::pushes::Scene;
use super::{Frontier, THAW, adrift, rounds};
use crate::Reason;
use crate::equilibrium::{Sources, Work};
use crate::error::Difference;
use crate::islands::{Facts, Islands, Reached};
use crate::reference::{self, first_difference};
use crate::rest::Verdicts;
use crate::rest::thresholds::ticks_to_show_a_load;
use crate::sleep::ledger::Ledger;
use crate::sleep::lost_links::LostLinks;
use crate::sleep::requests::{Jolt, WakeQueue};
use crate::sleep::support::Support;
use crate::world::World;
use crate::world::bodies::Status;

/// How much of its island a wake reaches.
pub(in crate::sleep) enum Reach {
    Part,
    Island,
    /// The island, since a part would be too large. All of it must rest for the delay again.
    TooFar,
}

impl Frontier {
    /// Adds the bodies that a wake reaches directly to `sources`: to the second list if what leans on
    /// them wakes too.
    #[inline]
    pub fn confine(
        &mut self,
        world: &World,
        islands: &dyn Islands,
        support: &Support,
        source: Reached,
        jolt: Jolt,
        sources: &mut [Vec<Reached>; 2],
    ) -> Reach {
        let has_sleepers =
            world.census[Status::Checking as usize] + world.census[Status::Asleep as usize] > 0;
        let is_local = world.settings.is_frontier() && has_sleepers && support.has(source.slot);
        let bodies = match jolt.mass {
            _ if !is_local => return Reach::Island,
            Some(f32::INFINITY) => return Reach::Island,
            Some(mass) => match self.region.jolted(world, islands, source.slot, mass) {
                Some(bodies) => bodies,
                None => return Reach::TooFar,
            },
            None => &[source.slot][..],
        };
        let counts = |slot: &&u32| **slot == source.slot || world.status(**slot).is_sleeper();
        // If they stayed frozen while it sank away, their other contacts might seem to wedge them.
        let may_move = jolt.mass.is_some() || world.status(source.slot).is_sleeper();
        let leaners = jolt.lets_go || may_move && world.settings.margin;
        sources[usize::from(leaners)]
            .extend(bodies.iter().filter(counts).map(|&slot| Reached { slot, ..source }));
        Reach::Part
    }

    /// Adds the sleepers that wakes reach which leave their island alone. Their ranks ascend.
    pub fn spread(
        &mut self,
        world: &World,
        sources: &[Vec<Reached>; 2],
        sleepers: &mut Vec<Reached>,
    ) {
        self.region.end_phase();
        for (sources, leaners) in sources.iter().zip([false, true]).filter(|(it, _)| !it.is_empty())
        {
            let start = sleepers.len();
            self.parts.add_bound_sleepers(world, sources, leaners, sleepers);
            if self.audited {
                let mut found: Vec<u32> =
                    sleepers[start..].iter().map(|found| found.slot).collect();
                found.sort_unstable();
                let expected = reference::frontier::bound_sleepers(world, sources, leaners);
                self.note(first_difference("waking", &found, &expected, |slot| slot));
            }
        }
    }

    /// Ends the step between these ticks.
    pub fn end_step(&mut self, facts: Facts<'_>, islands: &dyn Islands, ticks: [u64; 2]) {
        self.rounds.end_step(facts, islands, |slot| self.pushes.holds(slot), ticks);
        self.newcomers.end_step(facts, islands, ticks);
    }

    /// Adds the rows that freeze while their island stays awake to `rows`, which ascend.
    pub fn add_rows_to_freeze(&mut self, facts: Facts<'_>, rows: &mut Vec<u32>) {
        if !facts.world.settings.is_frontier() {
            return;
        }
        let whole_islands = self.audited.then(|| rows.clone());
        self.parts.add_rows_to_freeze(facts, &self.rounds, rows);
        if let Some(mut expected) = whole_islands {
            expected.extend(reference::frontier::rows_free_to_freeze(
                facts,
                |slot| self.rounds.nominated.has(slot),
                |slot| self.rounds.waits.contains_key(&slot),
            ));
            expected.sort_unstable();
            expected.dedup();
            let slot_of = |row| facts.world.rows.slot(row as usize);
            self.note(first_difference("sleeping", rows, &expected, slot_of));
        }
    }

    #[inline]
    pub fn is_beside_awake(&self, world: &World, slot: u32) -> bool {
        world.settings.is_frontier() && world.awake_neighbours(slot).next().is_some()
    }

    /// Whether a search for checking bodies can be spared. An audit spares none.
    #[inline]
    pub fn has_none_to_check(&self) -> bool {
        self.checking.is_idle() && !self.audited
    }

    /// Works out who must be checking, and changes no state.
    fn find_checking(&mut self, world: &World) {
        self.checking.find(world);
        if self.audited && world.settings.is_frontier() {
            let expected =
                reference::frontier::checking(world, |slot| self.checking.holds_load(slot));
            self.note(first_difference("checking", self.checking.found(), &expected, |slot| slot));
        }
    }

    /// Wakes the bodies that would be checking, and must not be.
    pub fn wake_unfit(
        &mut self,
        world: &World,
        islands: &mut dyn Islands,
        support: &Support,
        queue: &mut WakeQueue,
    ) {
        self.find_checking(world);
        for &slot in self.checking.found().iter().filter(|&&slot| !world.can_freeze(slot)) {
            queue.add(world, slot, THAW, Reason::Island, world.awake_neighbours(slot).min());
        }
        adrift::wake_unsupported(world, self.checking.found(), support, queue);
        self.cut_off.wake(world, &self.checking, islands, queue);
    }

    pub fn withhold_ready(&self, world: &World, islands: &dyn Islands, verdicts: &mut Verdicts) {
        adrift::withhold_ready(world, self.checking.slots(), islands, verdicts);
    }

    pub fn update_checking(&mut self, world: &mut World, ledger: &mut Ledger) {
        self.find_checking(world);
        self.checking.commit(world, ledger);
    }

    pub fn assume_balanced(&mut self, world: &World, sleepers: impl Iterator<Item = u32>) {
        if world.settings.is_frontier() {
            sleepers.for_each(|slot| self.inferred.expect(slot));
        }
    }

    #[inline]
    pub fn infer_loads(&mut self, world: &World) {
        self.inferred.expected().for_each(|slot| self.descriptions.forget(slot));
        self.inferred.infer(world);
    }

    /// Lists the kernel's work for the step between these ticks.
    pub fn list_work(&mut self, world: &World, work: &mut Work, dt: f32, ticks: [u64; 2]) {
        let Self { kept, descriptions, checking, inferred, balances, .. } = self;
        balances.choose_relaxing(world, checking, ticks);
        let sources = Sources { world, kept, inferred: inferred.by_body() };
        let relaxes = |slot| balances.relaxing.has(slot);
        work.rebuild(
            sources,
            descriptions,
            checking.slots(),
            relaxes,
            dt,
            (ticks[1] - ticks[0]) as u32,
        );
        if self.audited {
            let stale = descriptions.find_stale(sources, work.slots());
            let detail = "its description is out of date".to_owned();
            self.note(stale.map(|slot| Difference { slot, test: "equilibrium", detail }));
        }
    }

    /// For the equilibrium kernel to fill.
    pub fn balances_mut(&mut self) -> &mut Vec<u8> {
        &mut self.balances.verdicts
    }

    pub fn heed_balances(
        &mut self,
        Facts { world, verdicts, .. }: Facts<'_>,
        work: &Work,
        queue: &mut WakeQueue,
        ledger: &mut Ledger,
        now: u64,
    ) {
        work.note_run(&mut self.kept);
        self.balances.note_loads(world, work, &mut self.checking);
        self.balances.wake(world, work, verdicts, &self.checking, |slot, effect, reason, by| {
            if reason == Reason::InvalidValue {
                ledger.note_invalid(world, slot);
            }
            if queue.effect_on(slot).is_none() {
                self.rounds.upset(world, slot, now);
                self.upset.push(slot);
            }
            queue.add(world, slot, effect, reason, by);
        });
    }

    /// Wakes what the loads that have shifted in the step between these ticks may move.
    pub fn heed_pushes(
        &mut self,
        facts: Facts<'_>,
        islands: &dyn Islands,
        work: &Work,
        queue: &mut WakeQueue,
        ticks @ [_, now]: [u64; 2],
    ) {
        if facts.world.settings.is_frontier() {
            self.causes.follow_motion(facts.world, facts.verdicts, now);
            let scene = Scene { facts, islands, causes: &self.causes, now };
            let (shifted, is_round) =
                (self.balances.shifted(work), rounds::begins(facts.world, ticks));
            self.pushes.search(scene, shifted, is_round, &mut self.region, &mut self.rounds, queue);
            self.newcomers.wake_outgrown(facts.world, islands, queue, ticks);
        }
    }

    /// The bodies that a check has just woken are simulated until their load would show.
    pub fn await_loads(&mut self, world: &World, waits: &mut LostLinks) {
        for slot in self.upset.drain(..) {
            waits.wait(slot, ticks_to_show_a_load(world.limits(slot)));
        }
    }

    fn note(&mut self, difference: Option<Difference>) {
        self.difference = self.difference.take().or(difference);
    }

    pub fn take_difference(&mut self) -> Option<Difference> {
        self.difference.take()
    }
}
