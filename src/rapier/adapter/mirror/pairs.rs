//! The table of the pairs of colliders that touch or overlap, each with its links.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::engine::prelude::ColliderHandle;
use super::ledger::{Ledger, PairKey};
use crate::{BodyHandle, Error, Evaluator, LinkHandle};

#[derive(Clone, Serialize, Deserialize)]
pub struct Pair {
    pub ends: [BodyHandle; 2],
    pub link: LinkHandle,
    /// One more link for each further point of contact, from when loads were first needed.
    pub points: Vec<LinkHandle>,
    pub sensor: bool,
    /// Rapier does not hold it to touch, as it is cut or yet to come, and so will not say when it ends.
    pub muted: bool,
    /// Names the last reading of its loads.
    pub reading: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pairs {
    pub by_key: FxHashMap<PairKey, Pair>,
    /// Pairs that the look-ahead expects Rapier to find in this step.
    pub expected: Vec<PairKey>,
    pub ledger: Ledger,
    /// By the index of each pair's first link.
    #[serde(skip)]
    by_link: Vec<Option<(LinkHandle, PairKey)>>,
    /// Each pair in both orders, so that those of one collider lie together.
    #[serde(skip)]
    by_collider: BTreeSet<[(u32, u32); 2]>,
}

impl Pairs {
    /// Enters a pair in the tables that follow from `by_key`.
    pub fn index(&mut self, key: PairKey, link: LinkHandle) {
        if self.by_link.len() <= link.index() {
            self.by_link.resize(link.index() + 1, None);
        }
        self.by_link[link.index()] = Some((link, key));
        let [a, b] = key.parts();
        self.by_collider.extend([[a, b], [b, a]]);
    }

    /// Forgets a pair, and leaves its links to the caller. `removed` is the flag of Rapier's events.
    pub fn take(&mut self, key: PairKey, removed: bool) -> Option<Pair> {
        self.ledger.end_if_cut(key, removed);
        let pair = self.by_key.remove(&key)?;
        self.by_link[pair.link.index()] = None;
        let [a, b] = key.parts();
        self.by_collider.remove(&[a, b]);
        self.by_collider.remove(&[b, a]);
        Some(pair)
    }

    pub fn unlink(
        &mut self,
        evaluator: &mut Evaluator,
        key: PairKey,
        wake: bool,
        removed: bool,
    ) -> Result<(), Error> {
        let Some(pair) = self.take(key, removed) else { return Ok(()) };
        let mut links = std::iter::once(pair.link).chain(pair.points);
        links.try_for_each(|link| evaluator.remove_link(link, wake))
    }

    /// Unlinks a collider that was removed or disabled.
    pub fn unlink_collider(
        &mut self,
        evaluator: &mut Evaluator,
        collider: ColliderHandle,
    ) -> Result<(), Error> {
        self.of_collider(collider)
            .into_iter()
            .try_for_each(|key| self.unlink(evaluator, key, true, true))
    }

    /// Removes a body from the evaluator, and with it its links.
    pub fn remove_body(
        &mut self,
        evaluator: &mut Evaluator,
        body: BodyHandle,
    ) -> Result<(), Error> {
        for key in self.of_body(evaluator, body) {
            self.take(key, true);
        }
        evaluator.remove_body(body, true)
    }

    pub fn of_collider(&self, collider: ColliderHandle) -> Vec<PairKey> {
        let own = collider.into_raw_parts();
        let others = self.by_collider.range([own, (0, 0)]..=[own, (u32::MAX, u32::MAX)]);
        others
            .map(|&[_, (index, generation)]| {
                PairKey::new(collider, ColliderHandle::from_raw_parts(index, generation))
            })
            .collect()
    }

    /// In an order that a reload does not change.
    pub fn of_body(&self, evaluator: &Evaluator, body: BodyHandle) -> Vec<PairKey> {
        let links = evaluator.links_of(body).into_iter().flatten();
        let key = |link: LinkHandle| {
            let (first, key) = (*self.by_link.get(link.index())?)?;
            (first == link).then_some(key)
        };
        let mut keys: Vec<_> = links.filter_map(key).collect();
        keys.sort_unstable_by_key(|key| key.parts());
        keys
    }
}
