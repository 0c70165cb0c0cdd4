//! Questions that cost nothing to ask.

use super::Evaluator;
use crate::handle::NONE;
use crate::world::bodies::Status;
use crate::{
    Backend, BodyHandle, Counts, Event, LinkHandle, Motion, Result, State, Totals, Traffic,
};

/// Names an island until the next phase of a step. It is only for comparing with another from the
/// same evaluator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct IslandId(u32);

impl Evaluator {
    /// The awake bodies: the set to simulate. Its order depends only on the calls made so far, and
    /// is the same on every back end. Removing an awake body or putting it to sleep changes it.
    pub fn active(&self) -> &[BodyHandle] {
        &self.world.rows.handles[..self.world.rows.awake]
    }

    /// The checking bodies as of the last phase, in order of index. The solver treats them as
    /// immovable, and reports the loads of their links to awake bodies.
    pub fn checking(&self) -> &[BodyHandle] {
        &self.checking_handles
    }

    /// The transitions of both phases of the last step, or of the current step so far.
    pub fn events(&self) -> &[Event] {
        &self.events[..self.delivered]
    }

    /// A body's state. A kinematic body is `Awake` while it moves and `Asleep` otherwise, and a
    /// static one is always `Asleep`.
    ///
    /// # Errors
    /// If the handle is stale.
    #[inline]
    pub fn state(&self, body: BodyHandle) -> Result<State> {
        let slot = self.slot(body)?;
        Ok(if self.is_moving(slot) { State::Awake } else { self.world.status(slot).state() })
    }

    /// A body's motion as last given.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn motion(&self, body: BodyHandle) -> Result<Motion> {
        Ok(self.world.motion(self.slot(body)?))
    }

    /// How many dynamic bodies are in each state.
    pub fn counts(&self) -> Counts {
        let count = |status: Status| self.world.census[status as usize];
        Counts {
            pending: count(Status::Held) + count(Status::Pending),
            awake: count(Status::Awake),
            checking: count(Status::Checking),
            asleep: count(Status::Asleep),
        }
    }

    /// Whether every dynamic body is asleep, and no edit so far will change that.
    pub fn is_settled(&self) -> bool {
        let counts = self.counts();
        let due = |slot: u32| self.world.bodies.core[slot as usize].asked != 0;
        let held = |slot: &u32| self.world.has(*slot, crate::world::bodies::flag::HOLDING);
        let carries = |slot: &u32| {
            self.is_moving(*slot) && self.world.links.of(*slot).iter().any(|end| end.role() != 0)
        };
        counts.asleep == counts.total()
            && !self.due.requests.iter().any(|request| due(request.slot))
            && !self.due.suspects.iter().any(held)
            && !self.movers.iter().any(carries)
    }

    /// Steps, wakes and sleeps so far.
    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// A hash of every body's state after every step so far. The same calls give the same hash on
    /// every back end and platform.
    pub fn decision_hash(&self) -> u64 {
        self.decision_hash
    }

    /// The bodies for which the last step met a value that it could not judge: motion or a load
    /// that is not finite, or a load of thousands of times the body's weight. They are kept awake.
    pub fn invalid_bodies(&self) -> &[BodyHandle] {
        &self.invalid
    }

    /// Every body, in order of index.
    pub fn bodies(&self) -> impl Iterator<Item = BodyHandle> + '_ {
        self.world.bodies.slots.used().map(|slot| self.world.bodies.handle(slot))
    }

    /// Every link, in order of index.
    pub fn links(&self) -> impl Iterator<Item = LinkHandle> + '_ {
        self.world.links.slots.used().map(|link| self.world.links.handle(link))
    }

    /// A body's links, in no particular order.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn links_of(&self, body: BodyHandle) -> Result<impl Iterator<Item = LinkHandle> + '_> {
        let ends = self.world.links.of(self.slot(body)?);
        Ok(ends.iter().map(|end| self.world.links.handle(end.link())))
    }

    /// How many islands there were at the last phase, awake or not.
    pub fn island_count(&self) -> usize {
        self.islands.count()
    }

    /// A body's island at the last phase. Static, kinematic and pending bodies have none.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn island_of(&self, body: BodyHandle) -> Result<Option<IslandId>> {
        let slot = self.slot(body)?;
        let label = self.islands.label(slot);
        Ok((label != NONE && self.world.status(slot).is_member()).then_some(IslandId(label)))
    }

    /// The bodies of a body's island at the last phase, in order of index.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn island_bodies(&self, body: BodyHandle) -> Result<Vec<BodyHandle>> {
        let mut slots =
            self.island_of(body)?.map(|island| self.islands.members(island.0)).unwrap_or_default();
        slots.retain(|&slot| self.world.status(slot).is_member());
        slots.sort_unstable();
        Ok(slots.into_iter().map(|slot| self.world.bodies.handle(slot)).collect())
    }

    /// The back end in use.
    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    /// What crossed the bus in the last step.
    pub fn traffic(&self) -> Traffic {
        self.kernels.traffic()
    }
}
