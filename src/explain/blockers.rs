//! Finds who keeps whom from sleeping, for any number of bodies in one search of their islands.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::own::is_restless;
use crate::sleep::Sleep;
use crate::world::links::role;

/// A body, and the first link on its shortest way to its blocker.
#[derive(Clone, Copy)]
struct Hop {
    slot: u32,
    link: u32,
    /// The hop at that link's other end. A blocker has none.
    next: Option<usize>,
    blocker: u32,
    /// How many links away that is.
    links: usize,
}

/// A forest whose roots are the bodies that are awake on their own account.
#[derive(Default)]
pub(super) struct Blockers {
    hops: Vec<Hop>,
    by_slot: FxHashMap<u32, usize>,
}

impl Blockers {
    /// Searches from ready or checking bodies. Only awake bodies keep others from sleeping.
    pub fn of(sleep: &Sleep, waiting: Vec<u32>) -> Self {
        let world = sleep.world();
        let mut within: FxHashSet<u32> = waiting.iter().copied().collect();
        let (mut unvisited, mut unready) = (waiting, Vec::new());
        while let Some(slot) = unvisited.pop() {
            if world.is_awake(slot) && !sleep.verdicts().is_ready(world, slot) {
                unready.push(slot);
            }
            unvisited.extend(world.awake_neighbours(slot).filter(|&other| within.insert(other)));
        }
        // Ties go by index: not by which bodies were asked about, nor by the order of a body's
        // links, which a snapshot does not keep.
        unready.sort_unstable();
        let (mut found, mut ends) = (Self::default(), Vec::new());
        for restless in [true, false] {
            let mut at = found.hops.len();
            for &slot in unready.iter().filter(|&&slot| is_restless(sleep, slot) == restless) {
                found.reach(Hop { slot, link: 0, next: None, blocker: slot, links: 0 });
            }
            while let Some(&Hop { slot, blocker, links, .. }) = found.hops.get(at) {
                let all = if world.is_awake(slot) { world.links.of(slot) } else { &[] };
                let onward =
                    all.iter().filter(|end| end.is(role::JOIN) && within.contains(&end.other));
                ends.extend(onward.map(|end| (end.link(), end.other)));
                ends.sort_unstable();
                for (link, slot) in ends.drain(..) {
                    found.reach(Hop { slot, link, next: Some(at), blocker, links: links + 1 });
                }
                at += 1;
            }
        }
        found
    }

    /// The nearest restless body, or failing that the nearest that is not ready, and how many links
    /// away it is.
    pub fn nearest(&self, slot: u32) -> Option<(u32, usize)> {
        self.hop(slot).map(|hop| (hop.blocker, hop.links))
    }

    /// The links from a body to its blocker, each with the body that it leads to.
    pub fn chain(&self, slot: u32) -> impl Iterator<Item = (u32, u32)> + '_ {
        let hops = std::iter::successors(self.hop(slot), |hop| Some(self.hops[hop.next?]));
        hops.filter_map(|hop| Some((hop.link, self.hops[hop.next?].slot)))
    }

    fn hop(&self, slot: u32) -> Option<Hop> {
        self.by_slot.get(&slot).map(|&at| self.hops[at])
    }

    fn reach(&mut self, hop: Hop) {
        if let Entry::Vacant(entry) = self.by_slot.entry(hop.slot) {
            entry.insert(self.hops.len());
            self.hops.push(hop);
        }
    }
}
