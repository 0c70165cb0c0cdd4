//! The public face. Each call validates its arguments, hands the work to `sleep`, and is shown to
//! the observer. No rule lives here.

mod backend;
mod bodies;
mod contacts;
mod explain;
#[cfg(feature = "gpu")]
mod gpu;
mod links;
pub(crate) mod observer;
mod query;
mod report;
mod settings;
mod state;
mod step;
mod wake;

pub use backend::Backend;
pub use query::IslandId;

use crate::handle::next_first_generation;
use crate::sleep::{Phase, Sleep};
use crate::world::World;
use crate::{BodyHandle, Error, LinkHandle, ProfileHandle, Result, Settings};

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
    sleep: Sleep,
    backend: Backend,
    observer: Option<Box<dyn observer::Observer + Send + Sync>>,
}

impl Evaluator {
    /// An empty world.
    ///
    /// # Errors
    /// If a setting is invalid, or the GPU cannot run the kernels.
    pub fn new(settings: Settings, backend: Backend) -> Result<Self> {
        settings.check()?;
        let sleep =
            Sleep::new(World::new(settings, next_first_generation()), backend.open(&settings)?);
        Ok(Self { sleep, backend, observer: None })
    }

    /// Makes room for this many more bodies and links, which spares a large world the slack and
    /// the copying of growing step by step. It is only a hint.
    pub fn reserve(&mut self, bodies: usize, links: usize) {
        self.sleep.reserve(bodies.min(crate::MAX_BODIES), links.min(crate::MAX_LINKS));
    }

    #[inline]
    fn world(&self) -> &World {
        self.sleep.world()
    }

    #[inline]
    fn idle(&self, call: &'static str) -> Result<()> {
        match self.sleep.phase() {
            Phase::Judging(_) => Err(Error::OutOfOrder {
                call,
                remedy: "verdicts are on their way, so finish the step first",
            }),
            _ => Ok(()),
        }
    }

    #[inline]
    fn slot(&self, body: BodyHandle) -> Result<u32> {
        let valid = self.world().bodies.slots.holds(body.index, body.generation);
        if valid { Ok(body.index) } else { Err(Error::StaleBody(body)) }
    }

    #[inline]
    fn link_slot(&self, link: LinkHandle) -> Result<u32> {
        let valid = self.world().links.slots.holds(link.index, link.generation);
        if valid { Ok(link.index) } else { Err(Error::StaleLink(link)) }
    }

    fn profile_slot(&self, profile: ProfileHandle) -> Result<u32> {
        let valid = self.world().classes.profile_slots.holds(profile.index, profile.generation);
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
            .field("policy", &self.world().settings.policy)
            .field("counts", &self.counts())
            .field("totals", &self.totals())
            .finish_non_exhaustive()
    }
}
