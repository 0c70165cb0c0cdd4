//! What the user has heard of each pair of colliders, so that cutting contacts does not show in events.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::engine::prelude::{
    ActiveEvents, ColliderHandle, CollisionEvent, CollisionEventFlags, EventHandler, PhysicsWorld,
};

/// Two colliders, in the order of their slots. The first one's body is end `a` of the links.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PairKey([ColliderHandle; 2]);

impl PairKey {
    pub fn new(a: ColliderHandle, b: ColliderHandle) -> Self {
        Self(if a.into_raw_parts() <= b.into_raw_parts() { [a, b] } else { [b, a] })
    }

    pub fn colliders(self) -> [ColliderHandle; 2] {
        self.0
    }

    pub fn parts(self) -> [(u32, u32); 2] {
        self.0.map(ColliderHandle::into_raw_parts)
    }

    /// Whether either collider asks for collision events. Ask between steps.
    pub fn is_watched(self, world: &PhysicsWorld) -> bool {
        let mut sides = self.0.into_iter().filter_map(|side| world.colliders.get(side));
        sides.any(|side| side.active_events().contains(ActiveEvents::COLLISION_EVENTS))
    }

    fn stopped(self, sensor: bool, removed: bool) -> CollisionEvent {
        let mut flags = CollisionEventFlags::empty();
        flags.set(CollisionEventFlags::SENSOR, sensor);
        flags.set(CollisionEventFlags::REMOVED, removed);
        CollisionEvent::Stopped(self.0[0], self.0[1], flags)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ledger {
    /// The pairs whose start the user has heard of. Only for these does Rapier report a removal.
    told: FxHashSet<PairKey>,
    /// The pairs that touch although Rapier has said that they stopped, and whether as sensors.
    cut: FxHashMap<PairKey, bool>,
    /// The ends of cut pairs, which Rapier cannot report. Empty between steps.
    #[serde(skip)]
    outbox: Vec<CollisionEvent>,
}

impl Ledger {
    /// Notes that Rapier holds a pair to touch, and returns whether the user is to hear of it.
    pub fn start(&mut self, key: PairKey, is_watched: bool) -> bool {
        let is_news = self.cut.remove(&key).is_none() && is_watched;
        self.told.extend(is_news.then_some(key));
        is_news
    }

    /// Notes that it no longer does, and returns whether the user heard of its start.
    pub fn stop(&mut self, key: PairKey) -> bool {
        self.told.remove(&key)
    }

    pub fn cut(&mut self, key: PairKey, sensor: bool) {
        self.cut.insert(key, sensor);
    }

    /// For a pair that starts. If it was cut as a contact and now overlaps as a sensor, or the other way
    /// round, returns the end of that.
    pub fn end_other_kind(&mut self, key: PairKey, sensor: bool) -> Option<CollisionEvent> {
        self.cut.get(&key).filter(|&&was_sensor| was_sensor != sensor)?;
        self.cut.remove(&key);
        self.stop(key);
        Some(key.stopped(!sensor, false))
    }

    /// Reports the end of a pair in Rapier's place, if it was cut.
    pub fn end_if_cut(&mut self, key: PairKey, removed: bool) {
        if let Some(sensor) = self.cut.remove(&key)
            && (self.stop(key) || !removed)
        {
            self.outbox.push(key.stopped(sensor, removed));
        }
    }

    pub fn deliver(&mut self, world: &PhysicsWorld, events: &dyn EventHandler) {
        for event in self.outbox.drain(..) {
            let (a, b) = (event.collider1(), event.collider2());
            if event.removed() || PairKey::new(a, b).is_watched(world) {
                let pair = world.contact_pair(a, b);
                events.handle_collision_event(&world.bodies, &world.colliders, event, pair);
            }
        }
    }
}
