//! Decides every body's state.
//!
//! Each rule is a module that keeps its state to itself. [`Sleep`] holds one of each, and only
//! tells them what happened: `edits` of the host's changes, `transitions` of changes of state, and
//! `step` of their turn. Its arguments were validated by the evaluator.

mod arrivals;
mod clock;
#[cfg(feature = "gpu")]
mod device_terms;
mod edits;
mod frontier;
mod ledger;
mod lost_links;
mod migrate;
mod movers;
mod requests;
mod resets;
mod snapshot;
mod spreading;
mod step;
mod strict;
mod support;
mod transitions;
mod validate;
mod wake;

#[cfg(feature = "gpu")]
pub(crate) use frontier::constants::{CONSTANTS, LARGEST_SEARCH};
#[cfg(feature = "gpu")]
pub(crate) use frontier::rounds::length as round_length;
pub(crate) use ledger::History;
pub(crate) use step::Phase;

use self::arrivals::Arrivals;
use self::clock::Clock;
use self::frontier::Frontier;
use self::ledger::Ledger;
use self::lost_links::LostLinks;
use self::movers::Movers;
use self::requests::WakeQueue;
use self::resets::Resets;
use self::spreading::Spreading;
use self::support::Support;
use self::wake::WakeRules;
use crate::backend::{Job, Kernels, Memory, Question, Wanted, WorldView};
use crate::equilibrium::load_with;
use crate::islands::Islands;
use crate::lists::trim;
use crate::rest::{RestReset, ThresholdTable, Verdicts};
use crate::world::World;
use crate::world::updates::Updates;
use crate::{BodyHandle, Load, State};

/// The parts that differ between back ends.
pub(crate) struct Passes {
    pub kernels: Box<dyn Kernels>,
    pub islands: Box<dyn Islands>,
    /// Whether the reference repeats the searches of `frontier`, which all back ends share.
    pub audited: bool,
}

pub(crate) struct Sleep {
    world: World,
    kernels: Box<dyn Kernels>,
    islands: Box<dyn Islands>,
    // What the kernels read and write.
    thresholds: ThresholdTable,
    job: Job,
    verdicts: Verdicts,
    // The rules.
    arrivals: Arrivals,
    frontier: Frontier,
    lost_links: LostLinks,
    movers: Movers,
    requests: WakeQueue,
    spreading: Spreading,
    resets: Resets,
    support: Support,
    // What has happened.
    phase: Phase,
    clock: Clock,
    ledger: Ledger,
    // Empty between uses, and kept so that a steady step allocates nothing.
    slots: Vec<u32>,
    rows: Vec<u32>,
}

/// The kernels, with all that a call to them takes.
pub(crate) struct KernelCall<'a> {
    pub kernels: &'a mut dyn Kernels,
    pub view: WorldView<'a>,
    pub updates: &'a mut Updates,
    pub job: &'a Job,
    pub verdicts: &'a mut Verdicts,
    pub balances: &'a mut Vec<u8>,
}

impl Sleep {
    pub fn new(mut world: World, passes: Passes) -> Self {
        world.updates = passes.kernels.subscribe(&world);
        Self {
            world,
            kernels: passes.kernels,
            islands: passes.islands,
            thresholds: ThresholdTable::default(),
            job: Job::default(),
            verdicts: Verdicts::default(),
            arrivals: Arrivals::default(),
            frontier: Frontier::new(passes.audited),
            lost_links: LostLinks::default(),
            movers: Movers::default(),
            requests: WakeQueue::default(),
            spreading: Spreading::default(),
            resets: Resets::default(),
            support: Support::default(),
            phase: Phase::Between,
            clock: Clock::default(),
            ledger: Ledger::default(),
            slots: Vec::new(),
            rows: Vec::new(),
        }
    }

    fn wake_rules(&mut self) -> WakeRules<'_> {
        WakeRules {
            world: &self.world,
            arrivals: &self.arrivals,
            movers: &self.movers,
            verdicts: &self.verdicts,
            queue: &mut self.requests,
        }
    }

    pub fn with_kernels<T>(&mut self, call: impl FnOnce(KernelCall<'_>) -> T) -> T {
        self.thresholds.follow_classes(&mut self.world, self.clock.last_dt);
        self.world.lend(|world, updates| {
            call(KernelCall {
                kernels: self.kernels.as_mut(),
                view: WorldView { world, threshold_table: self.thresholds.entries() },
                updates,
                job: &self.job,
                verdicts: &mut self.verdicts,
                balances: self.frontier.balances_mut(),
            })
        })
    }

    pub fn reserve(&mut self, bodies: usize, links: usize) {
        self.world.reserve(bodies, links);
        self.ledger.reserve(bodies);
    }

    /// Gives back the memory that a burst of changes took.
    fn trim(&mut self) {
        self.world.changes.trim();
        self.islands.trim();
        self.arrivals.trim();
        self.frontier.trim();
        self.lost_links.trim();
        self.requests.trim();
        self.spreading.trim();
        self.resets.trim();
        self.support.trim();
        self.ledger.trim();
        [&mut self.slots, &mut self.rows].into_iter().for_each(trim);
    }
}

/// What may be read from outside.
impl Sleep {
    #[inline]
    pub fn world(&self) -> &World {
        &self.world
    }

    #[inline]
    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn kernels(&self) -> &dyn Kernels {
        self.kernels.as_ref()
    }

    #[cfg(feature = "gpu")]
    pub fn kernels_mut(&mut self) -> &mut dyn Kernels {
        self.kernels.as_mut()
    }

    pub fn islands(&self) -> &dyn Islands {
        self.islands.as_ref()
    }

    pub fn verdicts(&self) -> &Verdicts {
        &self.verdicts
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub fn last_dt(&self) -> f32 {
        self.clock.last_dt
    }

    pub fn checking(&self) -> &[BodyHandle] {
        self.frontier.checking(&self.world)
    }

    pub fn about_to_freeze(&self) -> impl Iterator<Item = u32> + '_ {
        self.frontier.rounds().nominated.iter()
    }

    #[cfg(any(feature = "rapier", feature = "rapier2d"))]
    pub fn is_cause(&self, slot: u32) -> bool {
        self.frontier.trial(slot).0.until > self.clock.now.ticks
    }

    /// The links' loads, with what they have taken up.
    pub fn current_loads(
        &self,
        links: Vec<u32>,
    ) -> Question<impl FnOnce(Memory) -> Vec<Load> + '_> {
        let has_taken = |link: &u32| self.frontier.link(*link).has_taken;
        let wanted = Wanted {
            links: links.iter().copied().filter(has_taken).collect(),
            ..Wanted::default()
        };
        let answer = move |memory: Memory| {
            let (stored, mut taken) = (&self.world.links, memory.taken.iter());
            let load = |link: &u32| match has_taken(link).then(|| taken.next()).flatten() {
                Some(taken) => load_with(stored.record(*link).kind, stored.load(*link), taken),
                None => *stored.load(*link),
            };
            links.iter().map(load).collect()
        };
        Question { wanted, answer }
    }

    /// A kinematic body counts as awake while it moves.
    #[inline]
    pub fn state(&self, slot: u32) -> State {
        let moves = self.movers.is_moving(&self.world, slot);
        if moves { State::Awake } else { self.world.status(slot).state() }
    }

    /// The pending bodies, and the kinematic ones that move.
    pub fn starting(&self) -> impl Iterator<Item = u32> + '_ {
        self.arrivals.expected().chain(self.movers.moving(&self.world))
    }

    /// A moving kinematic body that keeps this one awake.
    pub fn carrier(&self, slot: u32) -> Option<u32> {
        self.movers.carrier(&self.world, slot)
    }

    /// Whether the host holds the body back, and has not yet admitted it.
    pub fn is_held(&self, slot: u32) -> bool {
        self.arrivals.is_held(&self.world, slot)
    }

    /// Whether an awake body's timer and anchor are about to start again.
    fn is_restarting(&self, slot: u32) -> bool {
        self.resets.due(slot) > Some(RestReset::Filter)
    }

    /// Whether the kernel's state for an awake body still stands, or says which test it failed.
    pub fn has_rest_state(&self, slot: u32) -> bool {
        !self.is_restarting(slot) || self.verdicts.is_failing(&self.world, slot)
    }

    /// The bodies that must be simulated without a link that they lost, some more than once.
    pub fn lost_a_link(&self) -> impl Iterator<Item = u32> + '_ {
        self.lost_links.losses().iter().map(|loss| loss.slot)
    }

    /// Whether every dynamic body is asleep, and no edit so far will change that.
    pub fn is_settled(&self) -> bool {
        let counts = self.world.counts();
        counts.asleep == counts.total()
            && self.requests.is_empty()
            && !self.frontier.has_load_to_check()
            && !self.movers.carry_any(&self.world)
    }
}
