//! What `frontier` knows of each body and link, as a snapshot saves and restores it.

use super::Frontier;
use super::causes::Stir;
use super::rounds::Rounds;
use crate::world::World;
use crate::world::bodies::Wrench;

/// What the policy knows of a body. All but a sleeper have the default.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::sleep) struct BodyNotes {
    /// See [`CheckingSet::load`](super::CheckingSet::load).
    pub load: u8,
    /// See [`Kept`](super::Kept).
    pub state_is_kept: bool,
    pub inferred: Option<Wrench>,
}

/// What it knows of a link.
#[derive(Clone, Copy)]
pub(in crate::sleep) struct LinkNotes {
    pub has_taken: bool,
    pub came_after_inference: bool,
}

impl Frontier {
    pub fn restore_rounds(&mut self) -> &mut Rounds {
        &mut self.rounds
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
