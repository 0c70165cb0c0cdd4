//! How far the wakes that are due reach.

use super::frontier::{Frontier, Reach};
use super::requests::WakeRequest;
use super::support::Support;
use crate::islands::{Islands, Reached};
use crate::lists::trim;
use crate::world::World;
use crate::{BodyHandle, Reason};

/// In a rank, above the index of the request. Those that wake a whole island come first, and the strong
/// ones first among them.
const IN_PART: u32 = 1 << 31;
const WEAK: u32 = 1 << 30;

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

/// Lists that are kept for their memory.
#[derive(Default)]
pub(super) struct Spreading {
    whole: Vec<Reached>,
    in_part: [Vec<Reached>; 2],
    reached: Vec<Reached>,
}

impl Spreading {
    /// Finds the sleepers that these requests reach, which are in the order of their bodies. The islands
    /// must be up to date.
    pub fn spread(
        &mut self,
        requests: &[WakeRequest],
        world: &World,
        islands: &mut dyn Islands,
        frontier: &mut Frontier,
        support: &Support,
    ) {
        let (whole, in_part) = (&mut self.whole, &mut self.in_part);
        for weak in [0, WEAK] {
            let requests = requests.iter().zip(0..);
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

    /// After [`spread`](Self::spread) of the same requests, the sleepers that wake, in order.
    pub fn woken<'a>(&'a self, requests: &'a [WakeRequest]) -> impl Iterator<Item = Woken<'a>> {
        let mut rest = requests.iter().peekable();
        self.reached.iter().map(move |&Reached { slot, rank }| {
            while rest.next_if(|request| request.slot < slot).is_some() {}
            let own = rest.next_if(|request| request.slot == slot);
            Woken { slot, source: &requests[(rank % WEAK) as usize], rank, own }
        })
    }

    pub fn clear(&mut self) {
        self.lists().for_each(Vec::clear);
    }

    pub fn trim(&mut self) {
        self.lists().for_each(trim);
    }

    fn lists(&mut self) -> impl Iterator<Item = &mut Vec<Reached>> {
        self.in_part.iter_mut().chain([&mut self.whole, &mut self.reached])
    }
}
