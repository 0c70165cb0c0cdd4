//! The wakes that are due at the next phase, and how far each reaches.

use super::frontier::sudden::Jolt;
use super::frontier::{Frontier, Reach};
use super::ledger::History;
use super::support::Support;
use crate::islands::{Islands, Reached};
use crate::lists::{grown, trim};
use crate::world::World;
use crate::{BodyHandle, Reason, Wake};

/// In a rank, above the index of the request. Those that wake a whole island come first, and the strong
/// ones first among them.
const IN_PART: u32 = 1 << 31;
const WEAK: u32 = 1 << 30;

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

/// A sleeper that wakes.
pub(super) struct Woken<'a> {
    pub slot: u32,
    /// The first request that reached it.
    source: &'a WakeRequest,
    rank: u32,
    own: Option<&'a WakeRequest>,
}

impl Woken<'_> {
    /// A body that a wake reaches only in case it moves may freeze again as soon as it proves still.
    /// Along joints, the motion may take longer to reach it.
    pub fn is_strong(&self, world: &World) -> bool {
        match self.own {
            _ if self.rank & (IN_PART | WEAK) == 0 => true,
            Some(own) => own.effect.strong,
            None => {
                self.rank & IN_PART != 0 && (!world.settings.margin || world.has_joint(self.slot))
            }
        }
    }

    /// The reason, and the other body in it.
    #[inline]
    pub fn cause(&self, world: &World) -> (Reason, BodyHandle) {
        match self.own {
            Some(own) => (own.reason, own.by),
            None => (Reason::Island, world.bodies.handle(self.source.slot)),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct WakeQueue {
    /// One for each body, however many edits asked for it.
    requests: Vec<WakeRequest>,
    /// By slot, one more than the index of the body's request, or zero.
    places: Vec<u32>,
    // Empty but between `spread` and `clear`.
    whole: Vec<Reached>,
    in_part: [Vec<Reached>; 2],
    reached: Vec<Reached>,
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

    /// Finds the sleepers that the requests reach. The islands must be up to date, and the queue
    /// takes nothing more until it is cleared.
    pub fn spread(
        &mut self,
        world: &World,
        islands: &mut dyn Islands,
        frontier: &mut Frontier,
        support: &Support,
    ) {
        self.requests.sort_unstable_by_key(|request| request.slot);
        let (whole, in_part) = (&mut self.whole, &mut self.in_part);
        for weak in [0, WEAK] {
            let requests = self.requests.iter().zip(0..);
            for (request, index) in requests.filter(|(r, _)| r.effect.strong == (weak == 0)) {
                let source = Reached { slot: request.slot, rank: IN_PART | weak | index };
                let jolt = request.effect.jolt;
                let rank = match frontier.confine(world, islands, support, source, jolt, in_part) {
                    Reach::Part => continue,
                    Reach::Island => weak | index,
                    Reach::TooFar => index,
                };
                whole.push(Reached { rank, ..source });
            }
        }
        whole.sort_unstable_by_key(|source| source.rank);
        islands.spread(world, whole, &mut self.reached);
        frontier.spread(world, in_part, &mut self.reached);
        self.reached.sort_unstable();
        self.reached.dedup_by_key(|reached| reached.slot);
    }

    /// After [`spread`](Self::spread), the sleepers that wake, in order.
    pub fn woken(&self) -> impl Iterator<Item = Woken<'_>> {
        let mut requests = self.requests.iter().peekable();
        self.reached.iter().map(move |&Reached { slot, rank }| {
            while requests.next_if(|request| request.slot < slot).is_some() {}
            let own = requests.next_if(|request| request.slot == slot);
            Woken { slot, source: &self.requests[(rank % WEAK) as usize], rank, own }
        })
    }

    pub fn clear(&mut self) {
        self.requests.drain(..).for_each(|request| self.places[request.slot as usize] = 0);
        self.in_part.iter_mut().chain([&mut self.whole, &mut self.reached]).for_each(Vec::clear);
    }

    pub fn trim(&mut self) {
        trim(&mut self.requests);
        self.in_part.iter_mut().chain([&mut self.whole, &mut self.reached]).for_each(trim);
    }
}
