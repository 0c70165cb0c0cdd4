//! Questions that cost nothing to ask.

use super::Evaluator;
use crate::handle::NONE;
use crate::{
    Backend, BodyHandle, Counts, Event, Limit, LinkHandle, Motion, Result, State, Totals, Traffic,
};

/// Names an island until the next phase of a step. It is only for comparing with another from the
/// same evaluator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct IslandId(pub(crate) u32);

impl Evaluator {
    /// The awake bodies: the set to simulate. Its order depends only on the calls made so far, and
    /// is the same on every back end. Removing an awake body or putting it to sleep changes it.
    pub fn active(&self) -> &[BodyHandle] {
        self.world().active()
    }

    /// The checking bodies as of the last phase, in order of index. The solver treats them as
    /// immovable, and reports the loads of their links to awake bodies.
    pub fn checking(&self) -> &[BodyHandle] {
        self.sleep.checking()
    }

    /// The awake bodies that may freeze at the end of this step, if they lean on nothing that stays
    /// awake. The loads of their links decide that. A host that reports every load has no need of
    /// this; one for which loads are dear reports only these and those of the checking bodies.
    ///
    /// It is empty in most steps, and always without a [margin](crate::Settings::margin).
    pub fn about_to_freeze(&self) -> impl Iterator<Item = BodyHandle> + '_ {
        self.sleep.about_to_freeze().map(|slot| self.world().bodies.handle(slot))
    }

    /// Whether an awake body was edited or has moved within the last delay.
    #[cfg(any(feature = "rapier", feature = "rapier2d"))]
    pub(crate) fn is_cause(&self, body: BodyHandle) -> bool {
        self.slot(body).is_ok_and(|slot| self.sleep.is_cause(slot))
    }

    /// The transitions of both phases of the last step, or of the current step so far.
    pub fn events(&self) -> &[Event] {
        self.sleep.ledger().events()
    }

    /// A body's state. A kinematic body is `Awake` while it moves and `Asleep` otherwise, and a
    /// static one is always `Asleep`.
    ///
    /// # Errors
    /// If the handle is stale.
    #[inline]
    pub fn state(&self, body: BodyHandle) -> Result<State> {
        Ok(self.sleep.state(self.slot(body)?))
    }

    /// A body's motion as last given.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn motion(&self, body: BodyHandle) -> Result<Motion> {
        Ok(self.world().motion(self.slot(body)?))
    }

    /// How many dynamic bodies are in each state.
    pub fn counts(&self) -> Counts {
        self.world().counts()
    }

    /// Whether every dynamic body is asleep, and no edit so far will change that.
    pub fn is_settled(&self) -> bool {
        self.sleep.is_settled()
    }

    /// Steps, wakes and sleeps so far.
    pub fn totals(&self) -> Totals {
        self.sleep.ledger().totals()
    }

    /// A hash of every body's state after every step so far. The same calls give the same hash on
    /// every back end and platform.
    pub fn decision_hash(&self) -> u64 {
        self.sleep.ledger().decision_hash()
    }

    /// The bodies for which the last step met a value that it could not judge: motion or a load
    /// that is not finite, or a load of thousands of times the body's weight. They are kept awake.
    pub fn invalid_bodies(&self) -> &[BodyHandle] {
        self.sleep.ledger().invalid_bodies()
    }

    /// Every body, in order of index.
    pub fn bodies(&self) -> impl Iterator<Item = BodyHandle> + '_ {
        self.world().bodies.slots.used().map(|slot| self.world().bodies.handle(slot))
    }

    /// Every link, in order of index.
    pub fn links(&self) -> impl Iterator<Item = LinkHandle> + '_ {
        self.world().links.slots.used().map(|link| self.world().links.handle(link))
    }

    /// A body's links, in no particular order.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn links_of(&self, body: BodyHandle) -> Result<impl Iterator<Item = LinkHandle> + '_> {
        let ends = self.world().links.of(self.slot(body)?);
        Ok(ends.iter().map(|end| self.world().links.handle(end.link())))
    }

    /// How many islands there were at the last phase, awake or not.
    pub fn island_count(&self) -> usize {
        self.sleep.islands().count()
    }

    /// A body's island at the last phase. Static, kinematic and pending bodies have none.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn island_of(&self, body: BodyHandle) -> Result<Option<IslandId>> {
        let slot = self.slot(body)?;
        let label = self.sleep.islands().label(slot);
        Ok((label != NONE && self.world().status(slot).is_member()).then_some(IslandId(label)))
    }

    /// The bodies of a body's island at the last phase, in order of index.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn island_bodies(&self, body: BodyHandle) -> Result<Vec<BodyHandle>> {
        let mut slots = self
            .island_of(body)?
            .map(|island| self.sleep.islands().members(island.0))
            .unwrap_or_default();
        slots.retain(|&slot| self.world().status(slot).is_member());
        slots.sort_unstable();
        Ok(slots.into_iter().map(|slot| self.world().bodies.handle(slot)).collect())
    }

    /// A limit as it holds for one body: its own, or else its profile's, or else the world's. It is
    /// in the host's units, and infinite if the test is off.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn limit_of(&self, body: BodyHandle, limit: Limit) -> Result<f32> {
        Ok(self.world().limits(self.slot(body)?).get(limit) as f32)
    }

    /// Whether a step has begun and not ended, as after an error in the middle of one.
    pub fn is_in_step(&self) -> bool {
        self.sleep.phase() != crate::sleep::Phase::Between
    }

    /// The back end in use.
    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    /// What crossed the bus in the last step.
    pub fn traffic(&self) -> Traffic {
        self.sleep.kernels().traffic()
    }
}
