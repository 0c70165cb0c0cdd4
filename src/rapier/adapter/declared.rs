//! Links that the user declares, because Rapier does not know of them.

use std::collections::BTreeSet;

use super::engine::prelude::{PhysicsWorld, RigidBodyHandle};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::mirror::Mirror;
use crate::{Error, Link, LinkHandle};

/// A body's slot and generation.
type Key = (u32, u32);
/// Two bodies, in the order of their slots.
type Ends = [RigidBodyHandle; 2];

fn ends(a: RigidBodyHandle, b: RigidBodyHandle) -> Ends {
    if a.into_raw_parts() <= b.into_raw_parts() { [a, b] } else { [b, a] }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Declared {
    /// Each declared pair, in both orders.
    pairs: BTreeSet<[Key; 2]>,
    /// The evaluator's links. One is gone if either of its bodies was disabled or removed.
    links: FxHashMap<Ends, LinkHandle>,
    changed: Vec<Ends>,
}

impl Declared {
    fn partners(&self, body: RigidBodyHandle) -> impl Iterator<Item = RigidBodyHandle> {
        let own = body.into_raw_parts();
        let pairs = self.pairs.range([own, (0, 0)]..=[own, (u32::MAX, u32::MAX)]);
        pairs.map(|&[_, (slot, generation)]| RigidBodyHandle::from_raw_parts(slot, generation))
    }

    pub fn names(&self, body: RigidBodyHandle) -> bool {
        self.partners(body).next().is_some()
    }

    fn has(&self, ends: Ends) -> bool {
        self.pairs.contains(&ends.map(RigidBodyHandle::into_raw_parts))
    }

    fn set(&mut self, ends: Ends, is_linked: bool) {
        let [a, b] = ends.map(RigidBodyHandle::into_raw_parts);
        for pair in [[a, b], [b, a]] {
            if is_linked {
                self.pairs.insert(pair)
            } else {
                self.pairs.remove(&pair)
            };
        }
    }

    pub fn declare(&mut self, a: RigidBodyHandle, b: RigidBodyHandle) {
        if a != b && !self.has([a, b]) {
            self.set([a, b], true);
            self.changed.push(ends(a, b));
        }
    }

    pub fn retract(&mut self, a: RigidBodyHandle, b: RigidBodyHandle) {
        self.set([a, b], false);
        self.changed.push(ends(a, b));
    }

    /// Makes the evaluator's links match. Returns the bodies of those that may be new.
    pub fn follow(
        &mut self,
        mirror: &mut Mirror,
        world: &PhysicsWorld,
    ) -> Result<Vec<RigidBodyHandle>, Error> {
        let Mirror { evaluator, bodies, edits, .. } = mirror;
        let mut changed = std::mem::take(&mut self.changed);
        for &body in &edits.come_or_gone {
            changed.extend(self.partners(body).map(|partner| ends(body, partner)));
        }
        let mut linked = Vec::new();
        for ends in changed {
            if !ends.iter().all(|&end| world.bodies.contains(end)) {
                self.set(ends, false);
            }
            let known = self.links.remove(&ends).filter(|&it| evaluator.link(it).is_ok());
            let link = match (known, ends.map(|end| bodies.handle(end))) {
                (Some(link), _) if !self.has(ends) => {
                    evaluator.remove_link(link, true)?;
                    continue;
                }
                (Some(link), _) => link,
                (None, [Some(a), Some(b)]) if self.has(ends) => {
                    evaluator.add_link(&Link::joint(a, b), true)?
                }
                (None, _) => continue,
            };
            self.links.insert(ends, link);
            linked.extend(ends);
        }
        Ok(linked)
    }
}
