//! Stands between Rapier and the user's event handler.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rapier3d::prelude::{
    Collider, ColliderHandle, ColliderSet, CollisionEvent, CollisionEventFlags, ContactPair,
    EventHandler, PhysicsWorld, RigidBodySet, RigidBodyType, SoftBodySet, SoftBodyTearEvent,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::bodies::Bodies;
use super::colliders::{Colliders, is_watched};
use super::contacts::PairKey;

/// What happened to a pair of colliders during a solve.
#[derive(Clone, Copy)]
pub(super) enum Change {
    Started {
        sensor: bool,
        closing_speed: f32,
    },
    Stopped,
    /// It stopped because a collider was removed or disabled.
    Removed,
    /// Rapier dropped it only because a body is frozen.
    Muted,
}

/// What Rapier has said, and what the user has been told.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// Empty between steps.
    #[serde(skip)]
    pub changes: Vec<(PairKey, Change)>,
    /// The pairs that the user believes to touch, and whether as sensors.
    told: FxHashMap<PairKey, bool>,
    /// Events about muted pairs, which Rapier cannot send. Empty between steps.
    #[serde(skip)]
    outbox: Vec<CollisionEvent>,
}

fn flags_of(sensor: bool) -> CollisionEventFlags {
    if sensor { CollisionEventFlags::SENSOR } else { CollisionEventFlags::empty() }
}

impl Ledger {
    /// Notes a pair of which the user heard before the adapter did.
    pub fn assume_told(&mut self, key: PairKey, sensor: bool) {
        self.told.insert(key, sensor);
    }

    pub fn assume_untold(&mut self, key: PairKey) {
        self.told.remove(&key);
    }

    /// Notes that a pair touches, and returns whether that is news to the user. If it touched in the
    /// other way, the end of that is queued.
    fn start(&mut self, key: PairKey, sensor: bool) -> bool {
        self.tell_stopped(key, flags_of(!sensor));
        self.told.insert(key, sensor).is_none()
    }

    /// Notes that it no longer does, and returns whether that is news.
    fn stop(&mut self, key: PairKey, sensor: bool) -> bool {
        self.told.get(&key) == Some(&sensor) && self.told.remove(&key).is_some()
    }

    pub fn tell_started(&mut self, key: PairKey, sensor: bool) {
        if self.start(key, sensor) {
            let [a, b] = key.colliders();
            self.outbox.push(CollisionEvent::Started(a, b, flags_of(sensor)));
        }
    }

    pub fn tell_stopped(&mut self, key: PairKey, flags: CollisionEventFlags) {
        if self.stop(key, flags.contains(CollisionEventFlags::SENSOR)) {
            let [a, b] = key.colliders();
            self.outbox.push(CollisionEvent::Stopped(a, b, flags));
        }
    }

    pub fn deliver(&mut self, world: &PhysicsWorld, events: &dyn EventHandler) {
        for event in self.outbox.drain(..) {
            let pair = world.contact_pair(event.collider1(), event.collider2());
            events.handle_collision_event(&world.bodies, &world.colliders, event, pair);
        }
    }
}

/// Whether the types that their bodies have in Rapier now let two colliders meet.
pub(super) fn types_meet(bodies: &RigidBodySet, pair: [&Collider; 2]) -> bool {
    let [a, b] = pair.map(|collider| {
        let parent = collider.parent().and_then(|parent| bodies.get(parent));
        parent.map_or(RigidBodyType::Fixed, |body| body.body_type())
    });
    pair.iter().any(|collider| collider.active_collision_types().test(a, b))
}

/// Whether two colliders would meet by their own types, if nothing were frozen.
pub(super) fn own_types_meet(
    rigids: &RigidBodySet,
    bodies: &Bodies,
    colliders: &Colliders,
    pair: [(ColliderHandle, &Collider); 2],
) -> bool {
    let [a, b] = pair.map(|(_, collider)| match collider.parent() {
        Some(body) if bodies.is_frozen(body) => RigidBodyType::Dynamic,
        body => {
            body.and_then(|body| rigids.get(body)).map_or(RigidBodyType::Fixed, |it| it.body_type())
        }
    });
    pair.iter().any(|&(handle, collider)| colliders.own_types(handle, collider).test(a, b))
}

/// Whether Rapier holds a pair only because a body is frozen.
pub(super) fn is_artefact(
    rigids: &RigidBodySet,
    bodies: &Bodies,
    colliders: &Colliders,
    pair: [(ColliderHandle, &Collider); 2],
) -> bool {
    pair.iter().filter_map(|(_, collider)| collider.parent()).any(|body| bodies.is_frozen(body))
        && !own_types_meet(rigids, bodies, colliders, pair)
}

/// The highest speed at which the points of a contact approach each other.
fn closing_speed(bodies: &RigidBodySet, pair: &ContactPair) -> f32 {
    let mut fastest = 0.0_f32;
    for manifold in pair.solver_manifolds() {
        let data = &manifold.data;
        for contact in &data.solver_contacts {
            let (point, _) = data.solver_contact_world_points(contact, bodies);
            let [first, second] = [data.rigid_body1, data.rigid_body2].map(|body| {
                let body = body.and_then(|body| bodies.get(body));
                body.map(|body| body.velocity_at_point(point)).unwrap_or_default()
            });
            fastest = fastest.max((first - second).dot(data.normal));
        }
    }
    fastest
}

/// The handler that Rapier gets.
pub(super) struct EventFilter<'a> {
    ledger: Mutex<&'a mut Ledger>,
    bodies: &'a Bodies,
    colliders: &'a Colliders,
    user: &'a dyn EventHandler,
}

impl<'a> EventFilter<'a> {
    pub fn new(
        ledger: &'a mut Ledger,
        bodies: &'a Bodies,
        colliders: &'a Colliders,
        user: &'a dyn EventHandler,
    ) -> Self {
        Self { ledger: Mutex::new(ledger), bodies, colliders, user }
    }

    fn ledger(&self) -> MutexGuard<'_, &'a mut Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl EventHandler for EventFilter<'_> {
    fn handle_collision_event(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        event: CollisionEvent,
        pair: Option<&ContactPair>,
    ) {
        let key = PairKey::new(event.collider1(), event.collider2());
        let (handles, sensor) = (key.colliders(), event.sensor());
        let both = colliders.get(handles[0]).zip(colliders.get(handles[1]));
        let (change, pass_on) = match both.map(<[_; 2]>::from) {
            Some(both) if event.started() => {
                if is_artefact(
                    bodies,
                    self.bodies,
                    self.colliders,
                    [0, 1].map(|i| (handles[i], both[i])),
                ) {
                    return;
                }
                let closing_speed = pair.map_or(0.0, |pair| closing_speed(bodies, pair));
                let is_news = both.into_iter().any(is_watched) && self.ledger().start(key, sensor);
                (Change::Started { sensor, closing_speed }, is_news)
            }
            Some(both) if !event.removed() => {
                let mut parents = both.iter().filter_map(|collider| collider.parent());
                if parents.any(|body| self.bodies.is_frozen(body)) && !types_meet(bodies, both) {
                    (Change::Muted, false)
                } else {
                    (Change::Stopped, self.ledger().stop(key, sensor))
                }
            }
            _ => (Change::Removed, self.ledger().stop(key, sensor)),
        };
        self.ledger().changes.push((key, change));
        if pass_on {
            let earlier = std::mem::take(&mut self.ledger().outbox);
            for event in earlier {
                self.user.handle_collision_event(bodies, colliders, event, None);
            }
            self.user.handle_collision_event(bodies, colliders, event, pair);
        }
    }

    fn handle_contact_force_event(
        &self,
        dt: f32,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        pair: &ContactPair,
        total_force_magnitude: f32,
    ) {
        self.user.handle_contact_force_event(dt, bodies, colliders, pair, total_force_magnitude);
    }

    fn handle_soft_body_tear_event(&self, soft_bodies: &SoftBodySet, event: &SoftBodyTearEvent) {
        self.user.handle_soft_body_tear_event(soft_bodies, event);
    }
}
