//! The wakes that are due at the next phase.

use super::ledger::History;
use crate::lists::{grown, trim};
use crate::world::World;
use crate::{BodyHandle, Reason, Wake};

/// What a change can move besides the body that it wakes. `frontier/region.rs` finds those bodies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Jolt {
    /// The mass that must wake to take up its momentum; `None` if it is gentle.
    pub mass: Option<f32>,
    /// Whether what leans on the body wakes too.
    pub lets_go: bool,
}

impl Jolt {
    pub const NONE: Self = Self { mass: None, lets_go: false };
    pub const ISLAND: Self = Self { mass: Some(f32::INFINITY), lets_go: false };
    pub const LETS_GO: Self = Self { mass: Some(0.0), lets_go: true };

    /// The greater of two. The points of one contact all tell of the same momentum, so a sum would
    /// count it several times.
    pub fn and(self, other: Self) -> Self {
        let mass = if self.mass < other.mass { other.mass } else { self.mass };
        Self { mass, lets_go: self.lets_go | other.lets_go }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct WakeRequest {
    pub slot: u32,
    pub reason: Reason,
    pub by: BodyHandle,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Effect {
    /// The sleepers that it reaches must rest for the whole delay again.
    pub strong: bool,
    /// So must the body itself, if it is awake already.
    pub restarts: bool,
    /// How far it reaches where part of an island may wake.
    pub jolt: Jolt,
}

impl Effect {
    /// `None` if the flag wakes nothing.
    #[inline]
    pub fn of(wake: Wake, jolt: Jolt) -> Option<Self> {
        let strong = wake == Wake::Strong;
        (wake != Wake::No).then_some(Self { strong, restarts: strong, jolt })
    }

    fn and(self, other: Self) -> Self {
        Self {
            strong: self.strong | other.strong,
            restarts: self.restarts | other.restarts,
            jolt: self.jolt.and(other.jolt),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct WakeQueue {
    /// One for each body, however many edits asked for it.
    requests: Vec<WakeRequest>,
    /// By slot, one more than the index of the body's request, or zero.
    places: Vec<u32>,
}

impl WakeQueue {
    /// Requests a wake, if the body is in an island.
    #[inline]
    pub fn add(
        &mut self,
        world: &World,
        slot: u32,
        effect: Effect,
        reason: Reason,
        by: Option<u32>,
    ) {
        if world.status(slot).is_member() {
            let by = by.map_or(History::NOBODY, |by| world.bodies.handle(by));
            self.insert(WakeRequest { slot, reason, by, effect });
        }
    }

    /// Requests for one body add their effects. Which reason stays does not depend on their order.
    #[inline]
    pub fn insert(&mut self, new: WakeRequest) {
        let place = grown(&mut self.places, new.slot);
        if *place == 0 {
            self.requests.push(new);
            *place = self.requests.len() as u32;
        } else {
            let old = &mut self.requests[*place as usize - 1];
            (old.reason, old.by) = (old.reason, old.by).min((new.reason, new.by));
            old.effect = old.effect.and(new.effect);
        }
    }

    fn index_of(&self, slot: u32) -> Option<usize> {
        (*self.places.get(slot as usize)? as usize).checked_sub(1)
    }

    pub fn effect_on(&self, slot: u32) -> Option<Effect> {
        self.index_of(slot).map(|index| self.requests[index].effect)
    }

    pub fn cancel(&mut self, slot: u32) {
        if let Some(index) = self.index_of(slot) {
            self.places[self.requests[self.requests.len() - 1].slot as usize] = index as u32 + 1;
            self.places[slot as usize] = 0;
            self.requests.swap_remove(index);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &WakeRequest> {
        self.requests.iter()
    }

    /// In the order of their bodies. The queue takes nothing more until it is cleared.
    pub fn sorted(&mut self) -> &[WakeRequest] {
        self.requests.sort_unstable_by_key(|request| request.slot);
        &self.requests
    }

    pub fn clear(&mut self) {
        self.requests.drain(..).for_each(|request| self.places[request.slot as usize] = 0);
    }

    pub fn trim(&mut self) {
        trim(&mut self.requests);
    }
}
