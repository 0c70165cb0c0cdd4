//! The `frontier` policy: part of a supported island may sleep.
//!
//! | File | Decides |
//! |---|---|
//! | `parts.rs` | which bodies freeze, and which wake, without their island |
//! | `rounds.rs` | when they freeze |
//! | `leaning.rs` | which bodies lean on others |
//! | `checking.rs` | which sleepers are watched |
//! | `balance.rs` | what wakes a watched sleeper |
//! | `adrift.rs` | what wakes sleepers whose island has lost the ground |
//! | `newcomers.rs` | what wakes sleepers whose island has grown |
//! | `inferred.rs` | what links of unknown load exert |
//! | `sudden.rs` | which changes are sudden, and how much mass they can move |
//! | `causes.rs` | which awake bodies may be putting a new load on sleepers |
//! | `pushes.rs` | what such a load may move |
//! | `region.rs` | which bodies a jolt or a push reaches |
//!
//! No other rule asks which policy holds. Under `island` these calls do nothing.

mod adrift;
mod balance;
pub(super) mod causes;
mod checking;
#[cfg(feature = "gpu")]
pub(super) mod constants;
mod inferred;
mod leaning;
mod newcomers;
mod parts;
mod pushes;
mod region;
pub(super) mod rounds;
pub(super) mod sudden;

use self::adrift::CutOff;
use self::balance::Balances;
use self::causes::{Causes, Stir};
use self::checking::CheckingSet;
use self::inferred::InferredLoads;
use self::newcomers::Newcomers;
use self::parts::Parts;
use self::pushes::{Pushes, Scene};
use self::region::Region;
use self::rounds::Rounds;
use self::sudden::Jolt;
use super::ledger::Ledger;
use super::lost_links::LostLinks;
use super::requests::{Effect, WakeQueue};
use super::support::Support;
use crate::equilibrium::anchors::{is_weld, welded_to};
use crate::equilibrium::balance::{CHANGING, VOIDED};
use crate::equilibrium::{Descriptions, Kept, Sources, Work};
use crate::error::Difference;
use crate::islands::{Facts, Islands, Reached};
use crate::reference::{self, first_difference};
use crate::rest::Verdicts;
use crate::rest::thresholds::ticks_to_show_a_load;
use crate::world::World;
use crate::world::bodies::{Status, Wrench};
use crate::world::links::role;
use crate::{BodyHandle, LinkKind, Load, Reason, Wake};

/// How this policy wakes a body: strongly, and without its island.
const THAW: Effect = Effect { strong: true, restarts: true, jolt: Jolt::NONE };

#[derive(Default)]
pub(super) struct Frontier {
    parts: Parts,
    rounds: Rounds,
    checking: CheckingSet,
    region: Region,
    causes: Causes,
    pushes: Pushes,
    newcomers: Newcomers,
    /// The bodies that a check wakes in this step.
    upset: Vec<u32>,
    balances: Balances,
    cut_off: CutOff,
    inferred: InferredLoads,
    kept: Kept,
    descriptions: Descriptions,
    /// Whether the reference repeats each search, and the first answer in which it differed.
    audited: bool,
    difference: Option<Difference>,
}

/// How much of its island a wake reaches.
pub(super) enum Reach {
    Part,
    Island,
    /// The island, since a part would be too large. All of it must rest for the delay again.
    TooFar,
}

/// What the policy knows of a body. All but a sleeper have the default.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct BodyNotes {
    /// See [`CheckingSet::load`].
    pub load: u8,
    /// See [`Kept`].
    pub state_is_kept: bool,
    pub inferred: Option<Wrench>,
}

/// What it knows of a link.
#[derive(Clone, Copy)]
pub(super) struct LinkNotes {
    pub has_taken: bool,
    pub came_after_inference: bool,
}

/// Edits and changes of state.
impl Frontier {
    pub fn new(audited: bool) -> Self {
        Self { audited, ..Self::default() }
    }

    /// A copy without the scratch space and the caches.
    pub fn duplicate(&self) -> Self {
        Self {
            rounds: self.rounds.clone(),
            checking: self.checking.clone(),
            causes: self.causes.clone(),
            pushes: self.pushes.clone(),
            newcomers: self.newcomers.clone(),
            cut_off: self.cut_off.clone(),
            inferred: self.inferred.clone(),
            kept: self.kept.clone(),
            ..Self::default()
        }
    }

    pub fn set_audited(&mut self, audited: bool) {
        self.audited = audited;
    }

    /// Has the next phase ask whether this body must be checking.
    pub fn consider(&mut self, world: &World, slot: u32) {
        self.checking.consider(world, slot);
    }

    /// Has a sleeper checked, because its load has changed.
    pub fn load_changed(&mut self, world: &World, slot: u32) {
        self.checking.raise_load(world, slot, CHANGING);
    }

    /// For a body whose properties, limits, pose or applied force may have changed.
    #[inline]
    pub fn body_changed(&mut self, slot: u32) {
        self.descriptions.forget(slot);
    }

    /// For a change of gravity, of another setting or of the origin.
    pub fn world_changed(&mut self) {
        self.descriptions.forget_all();
    }

    /// Infers the unknown loads on newly frozen bodies now, while they still balance. An edit
    /// without the wake flag only describes that balance, and so does not end it.
    #[inline]
    pub fn before_edit(&mut self, world: &World, wake: Wake) {
        if wake != Wake::No {
            self.infer_loads(world);
        }
    }

    /// Stores a link's load, and returns whether it changed. What it had taken up is then void.
    pub fn store_load(&mut self, world: &mut World, link: u32, load: &Load) -> bool {
        self.inferred.before_load(world, link, load);
        let was_weld = is_weld(world, link);
        let changed = world.set_load(link, load);
        if is_weld(world, link) != was_weld {
            self.descriptions.weld_changed();
        }
        let ends = world.links.record(link).bodies;
        if changed && !ends.iter().any(|&end| world.is_awake(end)) {
            ends.into_iter().for_each(|end| self.descriptions.forget(end));
            self.void_taken(world, link);
        }
        changed
    }

    /// The sleepers at a link's ends must do without what it had taken up.
    #[inline]
    fn void_taken(&mut self, world: &World, link: u32) {
        if self.kept.links.set(link, false) {
            for end in world.links.record(link).bodies {
                self.checking.raise_load(world, end, VOIDED);
            }
        }
    }

    pub fn link_added(&mut self, world: &World, link: u32, wake: Wake) {
        self.inferred.link_added(world, link, wake);
    }

    /// For a link that has just been given its role.
    pub fn connected(&mut self, world: &World, link: u32) {
        self.forget_ends(world, link);
        if world.settings.is_frontier() && world.links.role(link) & role::JOIN != 0 {
            world.links.record(link).bodies.into_iter().for_each(|end| self.consider(world, end));
        }
    }

    pub fn disconnected(&mut self, world: &World, link: u32) {
        self.forget_ends(world, link);
        self.void_taken(world, link);
        // Either end may have been checking only for the other's sake.
        for end in world.links.record(link).bodies {
            if world.status(end) == Status::Checking {
                self.consider(world, end);
            }
        }
    }

    #[inline]
    fn forget_ends(&mut self, world: &World, link: u32) {
        let record = world.links.record(link);
        if record.kind == LinkKind::Joint && is_weld(world, link) {
            self.descriptions.weld_changed();
        }
        for end in record.bodies {
            self.descriptions.forget(end);
            // What touches a body depends on whether that has any joint.
            let was_only = || world.link_counts.joints.get(&end).is_none_or(|&joints| joints == 1);
            if record.kind == LinkKind::Joint && world.status(end).is_sleeper() && was_only() {
                self.descriptions.forget_neighbours(world, end);
            }
        }
    }

    /// For a link that is about to go, with the wake flag.
    pub fn link_lost(&mut self, world: &World, link: u32) {
        for (end, other) in world.links.active_ends(link) {
            if sudden::is_only_load(world, link, other) {
                self.inferred.link_lost(world, end, link);
                self.load_changed(world, end);
            }
        }
    }

    /// What sleepers hold is in a unit that follows the world's limits, so they start afresh.
    pub fn limits_changed(&mut self, world: &World) {
        self.kernels_forgot(world);
        self.rounds.nominated.clear();
    }

    /// The kernels have lost what they kept.
    pub fn kernels_forgot(&mut self, world: &World) {
        for slot in world.bodies.slots.used().filter(|&slot| self.kept.bodies.has(slot)) {
            // It may hold load that was passed on to it.
            self.checking.raise_load(world, slot, CHANGING);
        }
        self.kept = Kept::default();
    }

    /// For a body whose timer restarts at the tick `now`.
    #[inline]
    pub fn restarted(&mut self, world: &World, slot: u32, reason: Reason, now: u64) {
        if world.settings.is_frontier() {
            self.causes.restarted(world, slot, reason, now);
            if reason == Reason::Added {
                self.restore_newcomer(slot);
            }
        }
    }

    pub fn woke(&mut self, world: &World, slots: &[u32]) {
        // Not a question of the policy: a change of it wakes the sleepers that the other one knew.
        if self.checking.has_held_load()
            || !self.kept.bodies.is_unused()
            || !self.inferred.by_body().is_empty()
        {
            for &slot in slots {
                if self.kept.bodies.has(slot) {
                    world.links.of(slot).iter().for_each(|end| self.void_taken(world, end.link()));
                }
                self.restore_body(slot, BodyNotes::default());
            }
        }
        slots.iter().for_each(|&slot| self.descriptions.state_changed(world, slot));
        if !self.kept.bodies.is_unused() {
            // If they were welded to the ground, they took any load and passed none on.
            for slot in
                welded_to(world, slots).into_iter().filter(|&slot| self.kept.bodies.has(slot))
            {
                self.checking.raise_load(world, slot, CHANGING);
            }
        }
        self.checking.woke(world, slots);
    }

    #[inline]
    pub fn froze(&mut self, world: &World, slot: u32) {
        self.restore_trial(slot, Stir::default(), false);
        if world.settings.is_frontier() {
            self.rounds.nominated.remove(slot);
            self.descriptions.state_changed(world, slot);
            self.inferred.expect(slot);
            self.consider(world, slot);
            let neighbours = world.links.neighbours(slot, role::JOIN);
            for other in neighbours.filter(|&other| world.status(other) == Status::Checking) {
                self.consider(world, other);
            }
        }
    }

    /// For a body that had this status, and is being removed or changing its kind.
    pub fn forget(&mut self, slot: u32, status: Status) {
        self.restore_body(slot, BodyNotes::default());
        self.descriptions.forget(slot);
        self.rounds.forget(slot);
        self.newcomers.0.set(slot, false);
        self.restore_trial(slot, Stir::default(), false);
        if status == Status::Checking {
            self.checking.lose_member();
        }
    }

    pub fn trim(&mut self) {
        self.parts.trim();
        self.region.trim();
        self.rounds.nominated.trim();
        self.checking.trim();
        self.inferred.trim();
    }
}

/// The parts of a step.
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
        self.kept.note_run(work);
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

/// Questions, and snapshots.
impl Frontier {
    pub fn checking(&self, world: &World) -> &[BodyHandle] {
        self.checking.handles(world)
    }

    pub fn rounds(&self) -> &Rounds {
        &self.rounds
    }

    pub fn restore_rounds(&mut self) -> &mut Rounds {
        &mut self.rounds
    }

    /// Whether an edit has left load on a sleeper that is not checking yet.
    pub fn has_load_to_check(&self) -> bool {
        self.checking.has_load_to_check()
    }

    pub fn body(&self, slot: u32) -> BodyNotes {
        BodyNotes {
            load: self.checking.load(slot),
            state_is_kept: self.kept.bodies.has(slot),
            inferred: self.inferred.by_body().get(&slot).copied(),
        }
    }

    #[inline]
    pub fn restore_body(&mut self, slot: u32, record: BodyNotes) {
        self.checking.set_load(slot, record.load);
        self.kept.bodies.set(slot, record.state_is_kept);
        self.inferred.set(slot, record.inferred);
    }

    /// For how long an awake body is a cause, and whether it is being tried.
    pub fn trial(&self, slot: u32) -> (Stir, bool) {
        (self.causes.stir(slot), self.pushes.tried.has(slot))
    }

    #[inline]
    pub fn restore_trial(&mut self, slot: u32, stir: Stir, is_tried: bool) {
        self.causes.set(slot, stir);
        self.pushes.tried.set(slot, is_tried);
    }

    pub fn newcomers(&self) -> Vec<u32> {
        self.newcomers.0.ones().collect()
    }

    pub fn restore_newcomer(&mut self, slot: u32) {
        self.newcomers.0.set(slot, true);
    }

    pub fn link(&self, link: u32) -> LinkNotes {
        let came_after_inference = self.inferred.came_later(link);
        LinkNotes { has_taken: self.kept.links.has(link), came_after_inference }
    }

    pub fn restore_link(&mut self, link: u32, record: LinkNotes) {
        self.kept.links.set(link, record.has_taken);
        self.inferred.set_came_later(link, record.came_after_inference);
    }

    /// The bodies whose loads are yet to be inferred.
    pub fn newly_frozen(&self) -> impl Iterator<Item = u32> + '_ {
        self.inferred.expected()
    }

    /// Call it once the bodies have their statuses.
    pub fn restore(&mut self, world: &World, newly_frozen: &[u32]) {
        newly_frozen.iter().for_each(|&slot| self.inferred.expect(slot));
        self.checking.restore(world);
    }
}
