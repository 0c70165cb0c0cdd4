//! Keeps a link for each pair of colliders that touch or overlap.
//!
//! Pairs come and go by Rapier's collision events, so the cost follows the changes. A contact between
//! frozen bodies is *cut*: Rapier holds that it has stopped, and its link stays. It is checked against
//! Rapier's pairs once one of the bodies has thawed.

use rustc_hash::FxHashSet;

use super::Mirror;
use super::bodies::Hold;
use super::contact_loads::no_load;
use super::description::LARGEST;
use super::engine::prelude::{ColliderHandle, PhysicsWorld, RigidBodyHandle};
use super::ledger::PairKey;
use super::pairs::Pair;
use crate::{BodyHandle, BodyKind, Error, Link, LinkKind};

/// What happened to a pair of colliders in a call of Rapier's.
#[derive(Clone, Copy)]
pub struct Change {
    pub key: PairKey,
    pub what: What,
}

#[derive(Clone, Copy)]
pub enum What {
    Started {
        sensor: bool,
        closing_speed: f32,
    },
    Stopped,
    /// It stopped because a collider was removed or disabled.
    Removed,
    Cut,
}

impl Mirror {
    fn parents(&self, key: PairKey) -> [Option<RigidBodyHandle>; 2] {
        key.colliders().map(|side| self.colliders.parent_of(side))
    }

    /// For a body whose kind, dominance or locks have changed.
    pub(super) fn follow_standing(&mut self, body: BodyHandle) -> Result<(), Error> {
        for key in self.pairs_of(body) {
            let Pair { link, ends, .. } = self.pairs.by_key[&key];
            let edited =
                self.evaluator.link(link)?.with_together(self.bodies.must_sleep_together(ends));
            self.evaluator.edit_link(link, &edited, true)?;
        }
        Ok(())
    }

    /// Links a pair, unless neither body is dynamic. Returns it if it is linked.
    fn add_pair(
        &mut self,
        key: PairKey,
        sensor: bool,
        closing_speed: f32,
        wake: bool,
    ) -> Result<Option<&mut Pair>, Error> {
        let parents = self.parents(key);
        let Self { evaluator, bodies, colliders, pairs, .. } = self;
        match pairs.by_key.get(&key).map(|pair| pair.sensor) {
            Some(known) if known == sensor => return Ok(pairs.by_key.get_mut(&key)),
            Some(_) => pairs.unlink(evaluator, key, true, false)?,
            None => {}
        }
        if !parents.into_iter().flatten().any(|body| bodies.is_dynamic(body)) {
            return Ok(None);
        }
        let [a, b] = key.colliders().map(|side| colliders.body_for(evaluator, bodies, side));
        let Some((a, b)) = a?.zip(b?).filter(|(a, b)| a != b) else { return Ok(None) };
        let kind = if sensor { LinkKind::Sensor } else { LinkKind::Contact };
        let mut link = Link::new(kind, a, b)
            .with_closing_speed(closing_speed.min(LARGEST))
            .with_together(bodies.must_sleep_together([a, b]));
        let holds = parents.map(|parent| bodies.hold(parent?));
        if holds.contains(&Some(Hold::Frozen)) {
            // Were it unknown at first, the evaluator would count its first load as balanced already.
            link = link.with_load(no_load());
        }
        bodies.disturbed |= wake && !sensor && holds.contains(&Some(Hold::Parked));
        let link = evaluator.add_link(&link, wake)?;
        pairs.index(key, link);
        let pair =
            Pair { ends: [a, b], link, points: Vec::new(), sensor, muted: false, reading: 0 };
        Ok(Some(pairs.by_key.entry(key).or_insert(pair)))
    }

    /// Links a contact that the coming solve will find.
    pub fn expect_pair(&mut self, key: PairKey, closing_speed: f32) -> Result<(), Error> {
        if let Some(pair) = self.add_pair(key, false, closing_speed, true)? {
            pair.muted = true;
            self.pairs.expected.push(key);
        }
        Ok(())
    }

    /// For a pair that Rapier holds to touch.
    fn start_pair(&mut self, key: PairKey, sensor: bool, closing_speed: f32) -> Result<(), Error> {
        if let Some(pair) = self.add_pair(key, sensor, closing_speed, self.is_news(key))? {
            pair.muted = false;
        }
        let parents = self.parents(key);
        if !sensor && self.bodies.are_frozen(parents) {
            self.bodies.rewired.extend(parents.into_iter().flatten());
        }
        Ok(())
    }

    fn stop_pair(&mut self, key: PairKey) -> Result<(), Error> {
        let wake = self.is_news(key);
        self.pairs.unlink(&mut self.evaluator, key, wake, false)
    }

    /// Whether a pair's start or end is news, and not just Rapier's second look at still bodies.
    fn is_news(&self, key: PairKey) -> bool {
        let sides = self.parents(key).map(|parent| self.bodies.get(parent?));
        let mut sides = sides.iter().flatten();
        sides.clone().any(|body| body.kind == BodyKind::Dynamic && body.hold == Hold::Free)
            || sides.all(|body| body.refreshed != self.step)
    }

    /// Compares a collider's pairs with Rapier's, for one whose events the adapter may have missed.
    pub fn poll_pairs_of(
        &mut self,
        world: &PhysicsWorld,
        collider: ColliderHandle,
    ) -> Result<(), Error> {
        let contacts = world.narrow_phase.contact_pairs_with(collider);
        let contacts = contacts
            .filter(|pair| pair.has_any_active_contact())
            .map(|pair| (pair.collider1, pair.collider2, false));
        let overlaps = world.narrow_phase.intersection_pairs_with(collider);
        let mut touching = FxHashSet::default();
        for (a, b, sensor) in contacts.chain(overlaps.filter(|&(.., overlap)| overlap)) {
            let key = PairKey::new(a, b);
            touching.insert(key);
            let is_enabled = |side| world.colliders.get(side).is_some_and(|it| it.is_enabled());
            let is_known = self.pairs.by_key.get(&key).is_some_and(|pair| !pair.muted);
            if !is_known && is_enabled(a) && is_enabled(b) {
                self.pairs.ledger.start(key, key.is_watched(world));
                self.start_pair(key, sensor, 0.0)?;
            }
        }
        for key in self.pairs.of_collider(collider) {
            if !self.pairs.by_key[&key].muted && !touching.contains(&key) {
                self.pairs.ledger.stop(key);
                self.stop_pair(key)?;
            }
        }
        Ok(())
    }

    /// Applies the collision events of the call that just ran.
    pub fn follow_contacts(
        &mut self,
        world: &mut PhysicsWorld,
        changes: Vec<Change>,
    ) -> Result<(), Error> {
        let mut sides = changes.iter().flat_map(|change| change.key.colliders());
        if sides.any(|side| self.colliders.get(side).is_none() && world.colliders.contains(side)) {
            self.scan(world, false)?;
        }
        for Change { key, what } in changes {
            match (what, self.pairs.by_key.get_mut(&key)) {
                (What::Started { sensor, closing_speed }, _) => {
                    self.start_pair(key, sensor, closing_speed)?;
                }
                (What::Cut, Some(pair)) => pair.muted = true,
                (What::Cut | What::Stopped, _) => self.stop_pair(key)?,
                (What::Removed, known) => {
                    self.edits.rescan |= known.is_some();
                    self.pairs.unlink(&mut self.evaluator, key, true, true)?;
                }
            }
        }
        Ok(())
    }

    /// Unlinks the muted pairs that Rapier could have found in this step, and did not.
    pub fn drop_pairs_not_found(
        &mut self,
        world: &PhysicsWorld,
        rewired: &[RigidBodyHandle],
    ) -> Result<(), Error> {
        let mut keys = std::mem::take(&mut self.pairs.expected);
        let thawed = rewired.iter().filter(|&&body| !self.bodies.is_frozen(body));
        for handle in thawed.filter_map(|&body| self.bodies.handle(body)) {
            keys.extend(self.pairs_of(handle));
        }
        for key in keys {
            let is_muted = self.pairs.by_key.get(&key).is_some_and(|pair| pair.muted);
            if !is_muted || self.bodies.are_frozen(self.parents(key)) {
                continue;
            }
            let [a, b] = key.colliders();
            if world.contact_pair(a, b).is_some_and(|pair| pair.has_any_active_contact()) {
                // It started in a step in which neither collider asked for events.
                self.pairs.ledger.start(key, false);
                self.start_pair(key, false, 0.0)?;
            } else {
                self.stop_pair(key)?;
            }
        }
        Ok(())
    }
}
