//! Links that the user declares, because Rapier does not know of them.

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Adapter;
use crate::{Error, Link, LinkHandle};

/// Two bodies, in the order of their slots.
type Ends = [RigidBodyHandle; 2];

fn ends(a: RigidBodyHandle, b: RigidBodyHandle) -> Ends {
    if a.into_raw_parts() <= b.into_raw_parts() { [a, b] } else { [b, a] }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Declared {
    /// Each body's declared partners.
    partners: FxHashMap<RigidBodyHandle, Vec<RigidBodyHandle>>,
    /// The evaluator's links. One is gone if either of its bodies was disabled or removed.
    links: FxHashMap<Ends, LinkHandle>,
    changed: Vec<Ends>,
}

impl Declared {
    pub fn names(&self, body: RigidBodyHandle) -> bool {
        self.partners.contains_key(&body)
    }

    /// For a body that has come to the evaluator, or left the world.
    pub fn recheck(&mut self, body: RigidBodyHandle) {
        let partners = self.partners.get(&body).into_iter().flatten();
        self.changed.extend(partners.map(|&partner| ends(body, partner)));
    }

    fn has(&self, [a, b]: Ends) -> bool {
        let lists = self.partners.get(&a).zip(self.partners.get(&b));
        lists.is_some_and(|(of_a, of_b)| {
            if of_a.len() < of_b.len() { of_a.contains(&b) } else { of_b.contains(&a) }
        })
    }

    fn remove(&mut self, [a, b]: Ends) {
        for [body, partner] in [[a, b], [b, a]] {
            if let Some(partners) = self.partners.get_mut(&body) {
                partners.retain(|&other| other != partner);
                if partners.is_empty() {
                    self.partners.remove(&body);
                }
            }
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
            self.declared.partners.entry(a).or_default().push(b);
            self.declared.partners.entry(b).or_default().push(a);
            self.declared.changed.push(ends(a, b));
        }
    }

    /// Ends a [declared](Self::declare_link) link, which wakes its bodies.
    pub fn retract_link(&mut self, a: RigidBodyHandle, b: RigidBodyHandle) {
        self.declared.remove([a, b]);
        self.declared.changed.push(ends(a, b));
    }

    pub(super) fn follow_declared_links(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        for ends in std::mem::take(&mut self.declared.changed) {
            if !ends.iter().all(|&end| world.bodies.contains(end)) {
                self.declared.remove(ends);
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
