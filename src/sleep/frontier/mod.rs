//! The `frontier` policy: part of a supported island may sleep.
//!
//! | File | Decides |
//! |---|---|
//! | `parts.rs` | which bodies freeze, and which wake, without their island |
//! | `checking.rs` | which sleepers are watched |
//! | `balance.rs` | what wakes a watched sleeper |
//! | `adrift.rs` | what wakes sleepers whose island has lost the ground |
//! | `inferred.rs` | what links of unknown load exert |
//! | `sudden.rs` | which changes wake the whole island all the same |
//!
//! No other rule asks which policy holds. Under `island` these calls do nothing.

mod adrift;
mod balance;
mod checking;
mod inferred;
mod parts;
pub(super) mod sudden;

use self::adrift::CutOff;
use self::balance::Balances;
use self::checking::CheckingSet;
use self::inferred::InferredLoads;
use self::parts::Parts;
use super::ledger::Ledger;
use super::requests::{Effect, WakeQueue};
use super::support::Support;
use crate::equilibrium::{Kept, Sources, Work};
use crate::error::Difference;
use crate::islands::{Facts, Islands, Reached};
use crate::reference::{self, first_difference};
use crate::rest::Verdicts;
use crate::world::World;
use crate::world::bodies::{Status, Wrench};
use crate::world::links::role;
use crate::{BodyHandle, Load, Wake};

/// How this policy wakes a body: strongly, and without its island.
const THAW: Effect = Effect { strong: true, restarts: true, sudden: false };

#[derive(Default)]
pub(super) struct Frontier {
    parts: Parts,
    checking: CheckingSet,
    balances: Balances,
    cut_off: CutOff,
    inferred: InferredLoads,
    kept: Kept,
    /// Whether the reference repeats each search, and the first answer in which it differed.
    audited: bool,
    difference: Option<Difference>,
}

/// What the policy knows of a body. All but a sleeper have the default.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct BodyNotes {
    pub holds_load: bool,
    /// See [`Kept`].
    pub state_is_kept: bool,
    pub integral_is_kept: bool,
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

    pub fn set_audited(&mut self, audited: bool) {
        self.audited = audited;
    }

    /// Has the next phase ask whether this body must be checking.
    pub fn consider(&mut self, world: &World, slot: u32) {
        self.checking.consider(world, slot);
    }

    /// Has a sleeper checked, because its load has changed.
    pub fn load_changed(&mut self, world: &World, slot: u32) {
        self.checking.hold_load(world, slot);
    }

    /// Infers the unknown loads on newly frozen bodies now, while they still balance. An edit
    /// without the wake flag only describes that balance, and so does not end it.
    #[inline]
    pub fn before_edit(&mut self, world: &World, wake: Wake) {
        if wake != Wake::No {
            self.inferred.infer(world);
        }
    }

    /// Stores a link's load, and returns whether it changed. What it had taken up is then void.
    pub fn store_load(&mut self, world: &mut World, link: u32, load: &Load) -> bool {
        self.inferred.before_load(world, link, load);
        let changed = world.set_load(link, load);
        if changed {
            self.kept.links.set(link, false);
        }
        changed
    }

    pub fn link_added(&mut self, world: &World, link: u32, wake: Wake) {
        self.inferred.link_added(world, link, wake);
    }

    /// For a link that has just been given its role.
    pub fn connected(&mut self, world: &World, link: u32) {
        if world.settings.is_frontier() && world.links.role(link) & role::JOIN != 0 {
            world.links.record(link).bodies.into_iter().for_each(|end| self.consider(world, end));
        }
    }

    pub fn disconnected(&mut self, link: u32) {
        self.kept.links.set(link, false);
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

    /// What sleepers hold is in a unit that follows the world's limits.
    pub fn limits_changed(&mut self) {
        self.kept.bodies.clear();
    }

    /// The kernels have lost what they kept.
    pub fn kernels_forgot(&mut self, world: &World) {
        for slot in world.bodies.slots.used().filter(|&slot| self.kept.bodies.has(slot)) {
            // It may hold load that was passed on to it.
            self.checking.hold_load(world, slot);
        }
        self.kept.bodies.clear();
        self.kept.links.clear();
    }

    pub fn woke(&mut self, world: &World, slots: &[u32]) {
        // Not a question of the policy: a change of it wakes the sleepers that the other one knew.
        let flags = [self.checking.holding_load(), &self.kept.bodies, &self.kept.integrals];
        if !(flags.iter().all(|bits| bits.is_unused()) && self.inferred.by_body().is_empty()) {
            slots.iter().for_each(|&slot| self.restore_body(slot, BodyNotes::default()));
        }
        self.checking.woke(world, slots);
    }

    #[inline]
    pub fn froze(&mut self, world: &World, slot: u32) {
        if world.settings.is_frontier() {
            self.inferred.expect(slot);
            self.consider(world, slot);
            for end in world.links.of(slot) {
                self.kept.links.set(end.link(), false);
            }
        }
    }

    /// For a body that had this status, and is being removed or changing its kind.
    pub fn forget(&mut self, slot: u32, status: Status) {
        self.restore_body(slot, BodyNotes::default());
        if status == Status::Checking {
            self.checking.lose_member();
        }
    }

    pub fn trim(&mut self) {
        self.parts.trim();
        self.checking.trim();
        self.inferred.trim();
    }
}

/// The parts of a step.
impl Frontier {
    /// Whether the body may wake without its island.
    #[inline]
    pub fn splits(&self, world: &World, support: &Support, slot: u32) -> bool {
        world.settings.is_frontier() && support.has(slot)
    }

    /// Adds the sleepers that wakes reach which leave their island alone. Their ranks ascend.
    pub fn spread(&mut self, world: &World, sources: &[Reached], sleepers: &mut Vec<Reached>) {
        let start = sleepers.len();
        self.parts.add_tied_sleepers(world, sources, sleepers);
        if self.audited {
            sleepers[start..].sort_unstable();
            let expected = reference::frontier::tied_sleepers(world, sources);
            self.note(first_difference("waking", &sleepers[start..], &expected, |found| {
                found.slot
            }));
        }
    }

    /// Adds the rows that freeze while their island stays awake to `rows`, which ascend.
    pub fn add_rows_to_freeze(&mut self, facts: Facts<'_>, rows: &mut Vec<u32>) {
        if !facts.world.settings.is_frontier() {
            return;
        }
        let whole_islands = self.audited.then(|| rows.clone());
        self.parts.add_rows_to_freeze(facts, rows);
        if let Some(mut expected) = whole_islands {
            expected.extend(reference::frontier::rows_free_to_freeze(facts));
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

    /// Works out who must be checking. No state changes until
    /// [`commit_checking`](Self::commit_checking).
    pub fn find_checking(&mut self, world: &World) {
        self.checking.find(world);
        if self.audited && world.settings.is_frontier() {
            let expected = reference::frontier::checking(world, self.checking.holding_load());
            self.note(first_difference("checking", self.checking.found(), &expected, |slot| slot));
        }
    }

    pub fn wake_unsupported(&self, world: &World, support: &Support, queue: &mut WakeQueue) {
        adrift::wake_unsupported(world, self.checking.found(), support, queue);
    }

    pub fn wake_cut_off(
        &mut self,
        world: &World,
        islands: &mut dyn Islands,
        queue: &mut WakeQueue,
    ) {
        self.cut_off.wake(world, &self.checking, islands, queue);
    }

    pub fn withhold_ready(&self, world: &World, islands: &dyn Islands, verdicts: &mut Verdicts) {
        adrift::withhold_ready(world, self.checking.slots(), islands, verdicts);
    }

    pub fn commit_checking(&mut self, world: &mut World, ledger: &mut Ledger) {
        self.checking.commit(world, ledger, &mut self.kept);
    }

    pub fn assume_balanced(&mut self, world: &World, sleepers: impl Iterator<Item = u32>) {
        if world.settings.is_frontier() {
            sleepers.for_each(|slot| self.inferred.expect(slot));
        }
    }

    pub fn infer_loads(&mut self, world: &World) {
        self.inferred.infer(world);
    }

    pub fn list_work(&self, world: &World, work: &mut Work, dt: f32, ticks: u32) {
        let sources = Sources { world, kept: &self.kept, inferred: self.inferred.by_body() };
        work.rebuild(sources, self.checking.slots(), dt, ticks);
    }

    /// For the equilibrium kernel to fill.
    pub fn balances_mut(&mut self) -> &mut Vec<u8> {
        self.balances.verdicts_mut()
    }

    pub fn heed_balances(
        &mut self,
        world: &World,
        work: &Work,
        verdicts: &Verdicts,
        queue: &mut WakeQueue,
        ledger: &mut Ledger,
    ) {
        self.kept.note_run(work);
        self.balances.note_loads(world, work, &mut self.checking);
        self.balances.wake(world, work, verdicts, queue, ledger);
    }

    pub fn release_calm_islands(&mut self, world: &World, work: &Work, islands: &mut dyn Islands) {
        self.balances.release_calm_islands(world, work, islands, &mut self.checking);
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

    /// Whether an edit has left load on a sleeper that is not checking yet.
    pub fn has_load_to_check(&self) -> bool {
        self.checking.has_load_to_check()
    }

    pub fn body(&self, slot: u32) -> BodyNotes {
        BodyNotes {
            holds_load: self.checking.holding_load().has(slot),
            state_is_kept: self.kept.bodies.has(slot),
            integral_is_kept: self.kept.integrals.has(slot),
            inferred: self.inferred.by_body().get(&slot).copied(),
        }
    }

    #[inline]
    pub fn restore_body(&mut self, slot: u32, record: BodyNotes) {
        self.checking.set_holding_load(slot, record.holds_load);
        self.kept.bodies.set(slot, record.state_is_kept);
        self.kept.integrals.set(slot, record.integral_is_kept);
        self.inferred.set(slot, record.inferred);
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
