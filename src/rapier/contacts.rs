//! Keeps a link for each pair of colliders that touch or overlap.
//!
//! Pairs come and go by Rapier's collision events, so the cost follows the changes. Rapier drops
//! the pairs between frozen bodies. Those are *muted*: their links stay, and are checked against
//! Rapier's pairs once one of the bodies has thawed.

use std::collections::BTreeSet;

use rapier3d::prelude::{ColliderHandle, CollisionEventFlags, PhysicsWorld};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Adapter;
use super::colliders::is_watched;
use super::contact_loads::no_load;
use super::description::LARGEST;
use super::event_filter::{Change, is_artefact, types_meet};
use super::holding::Hold;
use crate::{BodyHandle, BodyKind, Error, Link, LinkHandle, LinkKind};

/// Two colliders, in the order of their slots. The first one's body is end `a` of the links.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct PairKey([ColliderHandle; 2]);

impl PairKey {
    pub fn new(a: ColliderHandle, b: ColliderHandle) -> Self {
        Self(if a.into_raw_parts() <= b.into_raw_parts() { [a, b] } else { [b, a] })
    }

    pub fn colliders(self) -> [ColliderHandle; 2] {
        self.0
    }

    fn parts(self) -> [(u32, u32); 2] {
        self.0.map(ColliderHandle::into_raw_parts)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Pair {
    pub ends: [BodyHandle; 2],
    pub link: LinkHandle,
    /// One more link for each further point of contact, from when loads were first needed.
    pub points: Vec<LinkHandle>,
    pub sensor: bool,
    /// Rapier does not hold this pair, so it will send no event when it ends.
    pub muted: bool,
    /// Names the last reading of its loads.
    pub reading: u64,
}

impl Pair {
    fn flags(&self) -> CollisionEventFlags {
        let mut flags = CollisionEventFlags::empty();
        flags.set(CollisionEventFlags::SENSOR, self.sensor);
        flags
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Pairs {
    pub by_key: FxHashMap<PairKey, Pair>,
    /// By the index of each pair's first link.
    #[serde(skip)]
    by_link: Vec<Option<(LinkHandle, PairKey)>>,
    /// Each pair in both orders, so that those of one collider lie together.
    #[serde(skip)]
    by_collider: BTreeSet<[(u32, u32); 2]>,
    /// Pairs that the look-ahead expects Rapier to find in this step.
    pub expected: Vec<PairKey>,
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

    fn take(&mut self, key: PairKey) -> Option<Pair> {
        let pair = self.by_key.remove(&key)?;
        self.by_link[pair.link.index()] = None;
        let [a, b] = key.parts();
        self.by_collider.remove(&[a, b]);
        self.by_collider.remove(&[b, a]);
        Some(pair)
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
}

impl Adapter {
    /// In an order that a reload does not change.
    pub(super) fn pairs_of(&self, body: BodyHandle) -> Vec<PairKey> {
        let links = self.evaluator.links_of(body).into_iter().flatten();
        let key = |link: LinkHandle| {
            let (first, key) = (*self.pairs.by_link.get(link.index())?)?;
            (first == link).then_some(key)
        };
        let mut keys: Vec<_> = links.filter_map(key).collect();
        keys.sort_unstable_by_key(|key| key.parts());
        keys
    }

    /// For a body whose dominance has changed.
    pub(super) fn follow_dominance(&mut self, body: BodyHandle) -> Result<(), Error> {
        for key in self.pairs_of(body) {
            let Pair { link, ends, .. } = self.pairs.by_key[&key];
            let edited = self.evaluator.link(link)?.with_together(self.bodies.are_unequal(ends));
            self.evaluator.edit_link(link, &edited, true)?;
        }
        Ok(())
    }

    /// Links a pair, unless neither body is dynamic. Returns it if it is linked.
    pub(super) fn add_pair(
        &mut self,
        key: PairKey,
        sensor: bool,
        closing_speed: f32,
        wake: bool,
    ) -> Result<Option<&mut Pair>, Error> {
        let known = self.pairs.by_key.get(&key).map(|pair| pair.sensor);
        if known == Some(sensor) {
            return Ok(self.pairs.by_key.get_mut(&key));
        }
        if known.is_some() {
            self.drop_pair(key, true, CollisionEventFlags::empty())?;
        }
        let mut parents = key.0.iter().filter_map(|&side| self.parent_of(side));
        if !parents.any(|body| self.bodies.is_dynamic(body)) {
            return Ok(None);
        }
        let (Some(a), Some(b)) = (self.body_for(key.0[0])?, self.body_for(key.0[1])?) else {
            return Ok(None);
        };
        if a == b {
            return Ok(None);
        }
        let kind = if sensor { LinkKind::Sensor } else { LinkKind::Contact };
        let mut link = Link::new(kind, a, b)
            .with_closing_speed(closing_speed.min(LARGEST))
            .with_together(self.bodies.are_unequal([a, b]));
        let holds = key.0.map(|side| self.bodies.hold(self.parent_of(side)?));
        if holds.contains(&Some(Hold::Frozen)) {
            // Were it unknown at first, the evaluator would count its first load as balanced already.
            link = link.with_load(no_load());
        }
        self.held.disturbed |= wake && !sensor && holds.contains(&Some(Hold::Parked));
        let link = self.evaluator.add_link(&link, wake)?;
        self.pairs.index(key, link);
        Ok(Some(self.pairs.by_key.entry(key).or_insert(Pair {
            ends: [a, b],
            link,
            points: Vec::new(),
            sensor,
            muted: false,
            reading: 0,
        })))
    }

    /// Unlinks a pair. If it is muted, the user is told in Rapier's place, with `flags`.
    pub(super) fn drop_pair(
        &mut self,
        key: PairKey,
        wake: bool,
        flags: CollisionEventFlags,
    ) -> Result<(), Error> {
        let Some(pair) = self.pairs.take(key) else {
            return Ok(());
        };
        if pair.muted {
            self.ledger.tell_stopped(key, pair.flags() | flags);
        }
        for link in std::iter::once(pair.link).chain(pair.points) {
            self.evaluator.remove_link(link, wake)?;
        }
        Ok(())
    }

    /// Unlinks a collider that was removed or disabled.
    pub(super) fn drop_pairs_of(&mut self, collider: ColliderHandle) -> Result<(), Error> {
        for key in self.pairs.of_collider(collider) {
            self.drop_pair(key, true, CollisionEventFlags::REMOVED)?;
        }
        Ok(())
    }

    /// Removes a body from the evaluator, and with it its links.
    pub(super) fn remove_linked(&mut self, body: BodyHandle) -> Result<(), Error> {
        for key in self.pairs_of(body) {
            if let Some(pair) = self.pairs.take(key).filter(|pair| pair.muted) {
                let flags = pair.flags() | CollisionEventFlags::REMOVED;
                self.ledger.tell_stopped(key, flags);
            }
        }
        self.evaluator.remove_body(body, true)
    }

    /// Links the pairs that Rapier found for a collider while it sent the adapter no events.
    pub(super) fn adopt_pairs_of(
        &mut self,
        world: &PhysicsWorld,
        collider: ColliderHandle,
    ) -> Result<(), Error> {
        let contacts = world.narrow_phase.contact_pairs_with(collider);
        let contacts = contacts
            .filter(|pair| pair.has_any_active_contact())
            .map(|pair| (pair.collider1, pair.collider2, false));
        let overlaps = world.narrow_phase.intersection_pairs_with(collider);
        for (a, b, sensor) in contacts.chain(overlaps.filter(|&(.., overlap)| overlap)) {
            let key = PairKey::new(a, b);
            let enabled = |side| world.colliders.get(side).filter(|side| side.is_enabled());
            let (Some(first), Some(second)) = (enabled(a), enabled(b)) else {
                continue;
            };
            let is_known = self.pairs.by_key.get(&key).is_some_and(|pair| !pair.muted);
            if is_known
                || is_artefact(
                    &world.bodies,
                    &self.bodies,
                    &self.colliders,
                    [(a, first), (b, second)],
                )
            {
                continue;
            }
            if is_watched(first) || is_watched(second) {
                self.ledger.assume_told(key, sensor);
            }
            let wake = self.is_news(key);
            if let Some(pair) = self.add_pair(key, sensor, 0.0, wake)? {
                pair.muted = false;
            }
        }
        Ok(())
    }

    /// Unlinks the pairs whose end the adapter did not hear of. With `was_told`, the user did.
    pub(super) fn drop_ended_pairs(
        &mut self,
        world: &PhysicsWorld,
        was_told: bool,
    ) -> Result<(), Error> {
        let touches = |PairKey([a, b]): PairKey| {
            let contact = world.contact_pair(a, b);
            contact.is_some_and(|pair| pair.has_any_active_contact())
                || world.intersection_pair(a, b) == Some(true)
        };
        let pairs = self.pairs.by_key.iter_mut();
        let ended = pairs.filter(|(key, pair)| !pair.muted && !touches(**key));
        let mut ended: Vec<_> = ended
            .map(|(key, pair)| {
                pair.muted = true;
                *key
            })
            .collect();
        ended.sort_unstable_by_key(|key| key.parts());
        if was_told {
            ended.iter().for_each(|&key| self.ledger.assume_untold(key));
        }
        self.drop_unless_hidden(world, ended)
    }

    /// Whether a pair's start or end is news, and not just Rapier's second look at still bodies.
    fn is_news(&self, key: PairKey) -> bool {
        let sides = key.0.map(|side| self.bodies.get(self.parent_of(side)?));
        let mut sides = sides.iter().flatten();
        sides.clone().any(|body| body.kind == BodyKind::Dynamic && body.hold == Hold::Free)
            || sides.all(|body| body.refreshed != self.step)
    }

    /// Applies the collision events of the solve that just ran.
    pub(super) fn follow_contacts(&mut self, world: &mut PhysicsWorld) -> Result<(), Error> {
        let mut changes = std::mem::take(&mut self.ledger.changes);
        let mut sides = changes.iter().flat_map(|(key, _)| key.0);
        if sides.any(|side| self.colliders.get(side).is_none() && world.colliders.contains(side)) {
            self.scan(world, false)?;
        }
        for (key, change) in changes.drain(..) {
            match change {
                Change::Started { sensor, closing_speed } => {
                    let wake = self.is_news(key);
                    if let Some(pair) = self.add_pair(key, sensor, closing_speed, wake)? {
                        pair.muted = false;
                    }
                }
                Change::Stopped => {
                    self.drop_pair(key, self.is_news(key), CollisionEventFlags::empty())?;
                }
                Change::Removed => {
                    self.edits.rescan |= self.pairs.by_key.contains_key(&key);
                    self.drop_pair(key, true, CollisionEventFlags::REMOVED)?;
                }
                Change::Muted => {
                    if let Some(pair) = self.pairs.by_key.get_mut(&key) {
                        pair.muted = true;
                    }
                }
            }
        }
        self.ledger.changes = changes;
        self.check_muted_pairs(world)
    }

    /// Unlinks the muted pairs that Rapier could have found in this step, and did not.
    fn check_muted_pairs(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        let mut keys = std::mem::take(&mut self.pairs.expected);
        for handle in self.held.thawed.iter().filter_map(|&body| self.bodies.handle(body)) {
            keys.extend(self.pairs_of(handle));
        }
        self.drop_unless_hidden(world, keys)
    }

    /// Unlinks those of these pairs that are muted, unless freezing hides them from Rapier.
    fn drop_unless_hidden(
        &mut self,
        world: &PhysicsWorld,
        keys: Vec<PairKey>,
    ) -> Result<(), Error> {
        for key in keys {
            if !self.pairs.by_key.get(&key).is_some_and(|pair| pair.muted) {
                continue;
            }
            let mut parents = key.0.iter().filter_map(|&side| self.parent_of(side));
            if let [Some(a), Some(b)] = key.0.map(|side| world.colliders.get(side))
                && parents.any(|body| self.bodies.is_frozen(body))
                && !types_meet(&world.bodies, [a, b])
            {
                continue;
            }
            self.drop_pair(key, self.is_news(key), CollisionEventFlags::empty())?;
        }
        Ok(())
    }
}
