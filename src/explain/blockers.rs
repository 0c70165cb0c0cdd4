//! Finds who keeps whom from sleeping, for any number of bodies in one search of their islands.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Cause;
use crate::{BodyHandle, LinkHandle};

/// How a body stands with sleep.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Standing {
    /// Awake for a reason that waiting will not cure.
    Restless,
    /// Awake, and not ready yet.
    Settling,
    Ready,
    /// It is not simulated.
    Idle,
}

/// The bodies and links of either evaluator, by index.
pub(crate) trait Graph {
    fn standing(&self, body: u32) -> Standing;
    /// The links that join it to an island, each with its other end.
    fn links(&self, body: u32) -> impl Iterator<Item = (u32, u32)>;
    fn body_handle(&self, body: u32) -> BodyHandle;
    fn link_handle(&self, link: u32) -> LinkHandle;

    fn is_awake(&self, body: u32) -> bool {
        self.standing(body) != Standing::Idle
    }
}

/// A body, and the first link on its shortest way to its blocker.
#[derive(Clone, Copy)]
struct Hop {
    body: u32,
    link: u32,
    /// The hop at that link's other end. A blocker has none.
    next: Option<usize>,
    blocker: u32,
    /// How many links away that is.
    links: usize,
}

/// A forest whose roots are the bodies that are awake on their own account.
#[derive(Default)]
pub(crate) struct Blockers {
    hops: Vec<Hop>,
    by_body: FxHashMap<u32, usize>,
}

impl Blockers {
    /// Searches from awake or checking bodies. Only awake bodies keep others from sleeping.
    pub fn of(graph: &impl Graph, waiting: Vec<u32>) -> Self {
        let mut within: FxHashSet<u32> = waiting.iter().copied().collect();
        let (mut unvisited, mut unready) = (waiting, Vec::new());
        while let Some(body) = unvisited.pop() {
            if matches!(graph.standing(body), Standing::Restless | Standing::Settling) {
                unready.push(body);
            }
            let others = graph.links(body).map(|(_, other)| other);
            unvisited.extend(others.filter(|&other| graph.is_awake(other) && within.insert(other)));
        }
        // Ties go by index: not by which bodies were asked about, nor by the order of a body's
        // links, which a snapshot does not keep.
        unready.sort_unstable();
        let (mut found, mut ends) = (Self::default(), Vec::new());
        for standing in [Standing::Restless, Standing::Settling] {
            let mut at = found.hops.len();
            for &body in unready.iter().filter(|&&body| graph.standing(body) == standing) {
                found.reach(Hop { body, link: 0, next: None, blocker: body, links: 0 });
            }
            while let Some(&Hop { body, blocker, links, .. }) = found.hops.get(at) {
                if graph.is_awake(body) {
                    ends.extend(graph.links(body).filter(|(_, other)| within.contains(other)));
                }
                ends.sort_unstable();
                for (link, body) in ends.drain(..) {
                    found.reach(Hop { body, link, next: Some(at), blocker, links: links + 1 });
                }
                at += 1;
            }
        }
        found
    }

    /// The nearest restless body, or failing that the nearest that is settling, if that is another.
    pub fn nearest(&self, body: u32) -> Option<u32> {
        self.hop(body).map(|hop| hop.blocker).filter(|&blocker| blocker != body)
    }

    /// Says that a body is held by its blocker, with no more than the first `most_links` of the chain.
    pub fn held_by(
        &self,
        graph: &impl Graph,
        body: u32,
        most_links: usize,
        because: Cause,
    ) -> Option<Cause> {
        let first = self.hop(body).filter(|hop| hop.links > 0)?;
        let hops = std::iter::successors(Some(first), |hop| Some(self.hops[hop.next?]));
        let chain = hops.take(most_links).filter_map(|hop| {
            Some((graph.link_handle(hop.link), graph.body_handle(self.hops[hop.next?].body)))
        });
        Some(Cause::HeldBy {
            body: graph.body_handle(first.blocker),
            chain: chain.collect(),
            links: first.links,
            because: Box::new(because),
        })
    }

    /// Up to `most` blockers, each with how many ready bodies it keeps awake, worst first.
    pub fn worst(&self, graph: &impl Graph, most: usize) -> Vec<(u32, usize)> {
        let mut kept = vec![0; self.hops.len()];
        for hop in self.hops.iter().filter(|hop| graph.standing(hop.body) == Standing::Ready) {
            kept[self.by_body[&hop.blocker]] += 1;
        }
        let roots = self.hops.iter().zip(kept).filter(|(hop, _)| hop.links == 0);
        let mut worst: Vec<_> = roots.map(|(hop, kept)| (hop.body, kept)).collect();
        worst.sort_by_key(|&(_, kept)| std::cmp::Reverse(kept));
        worst.truncate(most);
        worst
    }

    fn hop(&self, body: u32) -> Option<Hop> {
        self.by_body.get(&body).map(|&at| self.hops[at])
    }

    fn reach(&mut self, hop: Hop) {
        if let Entry::Vacant(entry) = self.by_body.entry(hop.body) {
            entry.insert(self.hops.len());
            self.hops.push(hop);
        }
    }
}
