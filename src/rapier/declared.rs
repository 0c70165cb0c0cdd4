//! Links that the user declares, because Rapier does not know of them.

use std::collections::BTreeSet;

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Adapter;
use crate::{Error, Link, LinkHandle};

/// A body's slot and generation.
type Key = (u32, u32);
/// Two bodies, in the order of their slots.
type Ends = [RigidBodyHandle; 2];

fn ends(a: RigidBodyHandle, b: RigidBodyHandle) -> Ends {
    if a.into_raw_parts() <= b.into_raw_parts() { [a, b] } else { [b, a] }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Declared {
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

    /// For a body that has come to the evaluator, or left the world.
    pub fn recheck(&mut self, body: RigidBodyHandle) {
        let all: Vec<_> = self.partners(body).map(|partner| ends(body, partner)).collect();
        self.changed.extend(all);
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
}

impl Adapter {
    /// Links two bodies that act on each other through your own code: a rope, a magnet, a hovering
    /// craft and its pad. They then sleep and wake as if a joint held them, and neither is frozen.
    ///
    /// The link lasts until you retract it or remove one of the bodies. Declaring it again, or
    /// between a body and itself, does nothing.
    pub fn declare_link(&mut self, a: RigidBodyHandle, b: RigidBodyHandle) {
        if a != b && !self.declared.has([a, b]) {
            self.declared.set([a, b], true);
            self.declared.changed.push(ends(a, b));
        }
    }

    /// Ends a [declared](Self::declare_link) link, which wakes its bodies.
    pub fn retract_link(&mut self, a: RigidBodyHandle, b: RigidBodyHandle) {
        self.declared.set([a, b], false);
        self.declared.changed.push(ends(a, b));
    }

    pub(super) fn follow_declared_links(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        for ends in std::mem::take(&mut self.declared.changed) {
            if !ends.iter().all(|&end| world.bodies.contains(end)) {
                self.declared.set(ends, false);
            }
            let known =
                self.declared.links.remove(&ends).filter(|&it| self.evaluator.link(it).is_ok());
            let link = match (known, ends.map(|end| self.bodies.handle(end))) {
                (Some(link), _) if !self.declared.has(ends) => {
                    self.evaluator.remove_link(link, true)?;
                    continue;
                }
                (Some(link), _) => link,
                (None, [Some(a), Some(b)]) if self.declared.has(ends) => {
                    self.evaluator.add_link(&Link::joint(a, b), true)?
                }
                (None, _) => continue,
            };
            self.declared.links.insert(ends, link);
            self.pins.recheck.extend(ends);
        }
        Ok(())
    }
}
