//! Finds who keeps whom from sleeping, for any number of bodies in one search of their islands.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Evaluator;
use crate::world::bodies::Status;
use crate::world::links::role;

/// A body, and the first link on its shortest way to its blocker.
#[derive(Clone, Copy)]
struct Hop {
    slot: u32,
    link: u32,
    /// The hop at that link's other end. A blocker has none.
    next: Option<usize>,
    blocker: u32,
}

/// A forest whose roots are the bodies that are awake on their own account.
#[derive(Default)]
pub(super) struct Blockers {
    hops: Vec<Hop>,
    by_slot: FxHashMap<u32, usize>,
}

impl Blockers {
    /// The nearest restless body, or failing that the nearest that is not ready.
    pub fn blocker(&self, slot: u32) -> Option<u32> {
        self.hop(slot).map(|hop| hop.blocker)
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

impl Evaluator {
    /// Searches for the blockers of ready or checking bodies. Only awake bodies pass a hold on.
    pub(super) fn blockers(&self, held: Vec<u32>) -> Blockers {
        let is_awake = |slot: u32| self.world().status(slot) == Status::Awake;
        let mut within: FxHashSet<u32> = held.iter().copied().collect();
        let (mut unvisited, mut unready) = (held, Vec::new());
        while let Some(slot) = unvisited.pop() {
            if is_awake(slot) && !self.is_ready(slot) {
                unready.push(slot);
            }
            unvisited
                .extend(self.world().awake_neighbours(slot).filter(|&other| within.insert(other)));
        }
        // So that a tie goes the same way whichever bodies were asked about.
        unready.sort_unstable();

        let mut found = Blockers::default();
        for restless in [true, false] {
            let mut at = found.hops.len();
            for &slot in unready.iter().filter(|&&slot| self.is_restless(slot) == restless) {
                found.reach(Hop { slot, link: 0, next: None, blocker: slot });
            }
            while let Some(&Hop { slot, blocker, .. }) = found.hops.get(at) {
                let ends = if is_awake(slot) { self.world().links.of(slot) } else { &[] };
                for end in ends.iter().filter(|e| e.is(role::JOIN) && within.contains(&e.other)) {
                    found.reach(Hop { slot: end.other, link: end.link(), next: Some(at), blocker });
                }
                at += 1;
            }
        }
        found
    }
}
