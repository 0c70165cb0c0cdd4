//! The public face. Edits change the world at once and note what is due; the phases of a step
//! carry that out, with the back end's kernels and island pass.

mod backend;
mod blockers;
mod bodies;
mod credit;
mod explain;
mod frontier;
#[cfg(feature = "gpu")]
mod gpu;
mod links;
mod migrate;
pub(crate) mod op;
mod query;
mod report;
mod settings;
mod snapshot;
mod step;
mod support;
mod survey;
mod transition;
mod validate;
mod wake;

pub use backend::Backend;
pub use explain::{Cause, Explanation, FailedTest};
pub use query::IslandId;
pub use snapshot::MAX_SNAPSHOT_BYTES;
pub use survey::{Blocker, Flapper, Survey};

use crate::backend::{Job, Kernels};
use crate::equilibrium::Supplied;
use crate::handle::next_first_generation;
use crate::islands::{Changes, Islands, WakeRequest, Woken};
use crate::lists::trim;
use crate::rest::RestReset;
use crate::world::World;
use crate::world::rows::LANES;
use crate::{BodyHandle, Error, Event, LinkHandle, ProfileHandle, Result, Settings, Totals};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Between,
    /// The host's solver is running.
    Solving,
    /// The kernels are running, for a step of this length.
    Judging(Clock),
}

/// Simulated time. Carrying the nanoseconds keeps rounding from adding up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Clock {
    ticks: u64,
    nanos: u32,
}

/// What edits leave for the next phase. Lists of slots may hold repeats and stale entries; the
/// bodies' flags are the truth.
#[derive(Default)]
struct Due {
    changes: Changes,
    requests: Vec<WakeRequest>,
    /// Pending and arriving bodies.
    arrivals: Vec<u32>,
    /// Awake bodies whose rest state must start again.
    resets: Vec<u32>,
    /// Bodies that were added asleep.
    unstepped: Vec<u32>,
    /// Bodies that froze, and whose links of unknown load are yet to be credited.
    frozen: Vec<u32>,
    /// Sleepers that may have to start checking.
    suspects: Vec<u32>,
    /// Bodies for which a bad value was reported.
    invalid: Vec<BodyHandle>,
    /// After the islands were rebuilt, which bodies had a way to the ground at the last phase.
    was_grounded: Option<Vec<bool>>,
}

/// Lists that live within a phase, kept so that a steady step allocates nothing.
#[derive(Default)]
struct Scratch {
    slots: Vec<u32>,
    rows: Vec<u32>,
    flipped: Vec<u32>,
    newly_awake: Vec<u32>,
    regraced: Vec<u32>,
    woken: Vec<Woken>,
    flips: Vec<(u32, bool)>,
    resets: Vec<(u32, RestReset)>,
    balances: Vec<u8>,
    answers: Vec<bool>,
    terms: Vec<[f64; 6]>,
}

/// Decides which bodies of one world may be skipped.
///
/// Add [bodies](Self::add_body) and [links](Self::add_link), and tell it of the user's edits.
/// Then, for each step:
///
/// 1. [`begin_step`](Self::begin_step) wakes what the edits must wake.
/// 2. Simulate the [`active`](Self::active) bodies, and [`report`](Self::report) their motion.
/// 3. [`end_step`](Self::end_step) judges them, and gives the transitions.
///
/// Edits are allowed at any time but while verdicts are on their way from a GPU. The wakes that
/// they cause take effect in the next of the two phases, so add new contacts before `begin_step`
/// if you can: a body that wakes after the solver has already been a wall for a step.
///
/// The [crate's documentation](crate) has a whole host loop.
pub struct Evaluator {
    pub(crate) world: World,
    pub(crate) kernels: Box<dyn Kernels>,
    islands: Box<dyn Islands>,
    backend: Backend,
    pub(crate) phase: Phase,
    /// What the host's own GPU buffers supply, if motion comes from there.
    pub(crate) resident: Option<Supplied>,
    pub(crate) job: Job,
    clock: Clock,
    totals: Totals,
    decision_hash: u64,
    due: Due,
    scratch: Scratch,
    /// Kinematic bodies that move, or did a moment ago.
    movers: Vec<u32>,
    graces: support::Graces,
    /// The checking set as of the last phase, by slot.
    checking: Vec<u32>,
    checking_handles: Vec<BodyHandle>,
    /// The first `delivered` belong to the last or current step; the rest await the next phase.
    events: Vec<Event>,
    delivered: usize,
    invalid: Vec<BodyHandle>,
    pub(crate) observer: Option<Box<dyn op::Observer + Send + Sync>>,
}

impl Evaluator {
    /// An empty world.
    ///
    /// # Errors
    /// If a setting is invalid, or the GPU cannot run the kernels.
    pub fn new(settings: Settings, backend: Backend) -> Result<Self> {
        settings.check()?;
        Self::around(World::new(settings, next_first_generation()), backend)
    }

    fn around(mut world: World, backend: Backend) -> Result<Self> {
        let (mut kernels, islands) = backend.open()?;
        kernels.attach(&mut world);
        Ok(Self {
            world,
            kernels,
            islands,
            backend,
            phase: Phase::Between,
            resident: None,
            job: Job::default(),
            clock: Clock::default(),
            totals: Totals::default(),
            decision_hash: 0,
            due: Due::default(),
            scratch: Scratch::default(),
            movers: Vec::new(),
            graces: support::Graces::default(),
            checking: Vec::new(),
            checking_handles: Vec::new(),
            events: Vec::new(),
            delivered: 0,
            invalid: Vec::new(),
            observer: None,
        })
    }

    /// Makes room for this many more bodies and links, which spares a large world the slack and
    /// the copying of growing step by step. It is only a hint.
    pub fn reserve(&mut self, bodies: usize, links: usize) {
        let (bodies, links) = (bodies.min(crate::MAX_BODIES), links.min(crate::MAX_LINKS));
        fn room<T>(vector: &mut Vec<T>, more: usize) {
            // Without the memory, the vector grows on demand as it would have.
            let _ = vector.try_reserve_exact(more);
        }
        let world = &mut self.world;
        room(&mut world.rows.handles, bodies);
        let padded = bodies.next_multiple_of(LANES);
        room(&mut world.rows.motions, padded / LANES);
        room(&mut world.rows.threshold_ids, padded);
        room(&mut world.rows.verdicts, padded);
        room(&mut world.rows.counted, padded);
        room(&mut world.bodies.slots.generations, bodies);
        room(&mut world.bodies.core, bodies);
        room(&mut world.bodies.mass, bodies);
        room(&mut world.bodies.history, bodies);
        room(&mut world.bodies.footing, bodies);
        room(&mut world.links.ends, bodies);
        room(&mut world.links.slots.generations, links);
        room(&mut world.links.records, links);
    }

    /// Gives back the memory that a burst of changes took.
    fn trim(&mut self) {
        let (due, scratch) = (&mut self.due, &mut self.scratch);
        let changes = &mut due.changes;
        [&mut changes.entered, &mut changes.left, &mut changes.landed, &mut changes.lifted]
            .into_iter()
            .for_each(trim);
        [
            &mut due.arrivals,
            &mut due.resets,
            &mut due.unstepped,
            &mut due.frozen,
            &mut due.suspects,
        ]
        .into_iter()
        .for_each(trim);
        [&mut scratch.slots, &mut scratch.rows, &mut scratch.newly_awake, &mut scratch.regraced]
            .into_iter()
            .for_each(trim);
        [&mut changes.joined, &mut changes.cut].into_iter().for_each(trim);
        trim(&mut due.requests);
        trim(&mut scratch.flipped);
        self.graces.trim();
        trim(&mut scratch.woken);
        trim(&mut scratch.flips);
        trim(&mut scratch.resets);
        trim(&mut self.events);
        self.islands.trim();
    }

    #[inline]
    pub(crate) fn idle(&self, call: &'static str) -> Result<()> {
        match self.phase {
            Phase::Judging(_) => Err(Error::OutOfOrder {
                call,
                remedy: "verdicts are on their way, so finish the step first",
            }),
            _ => Ok(()),
        }
    }

    #[inline]
    fn slot(&self, body: BodyHandle) -> Result<u32> {
        let valid = self.world.bodies.slots.holds(body.index, body.generation);
        if valid { Ok(body.index) } else { Err(Error::StaleBody(body)) }
    }

    #[inline]
    fn link_slot(&self, link: LinkHandle) -> Result<u32> {
        let valid = self.world.links.slots.holds(link.index, link.generation);
        if valid { Ok(link.index) } else { Err(Error::StaleLink(link)) }
    }

    fn profile_slot(&self, profile: ProfileHandle) -> Result<u32> {
        let valid = self.world.classes.profile_slots.holds(profile.index, profile.generation);
        if valid { Ok(profile.index) } else { Err(Error::StaleProfile(profile)) }
    }

    /// The slot of a body that `call` is about to change.
    #[inline]
    fn edit(&self, call: &'static str, body: BodyHandle) -> Result<u32> {
        self.idle(call)?;
        self.slot(body)
    }
}

impl std::fmt::Debug for Evaluator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Evaluator")
            .field("backend", &self.backend.name())
            .field("policy", &self.world.settings.policy)
            .field("counts", &self.counts())
            .field("totals", &self.totals)
            .finish_non_exhaustive()
    }
}
