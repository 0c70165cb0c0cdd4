//! Tools for tests of a Rapier world, in 2D or 3D.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::engine::prelude::*;

/// `PhysicsWorld` is not `Clone`, as its pipelines are only scratch space.
pub fn copy(world: &PhysicsWorld) -> PhysicsWorld {
    PhysicsWorld {
        gravity: world.gravity,
        integration_parameters: world.integration_parameters,
        islands: world.islands.clone(),
        broad_phase: world.broad_phase.clone(),
        narrow_phase: world.narrow_phase.clone(),
        bodies: world.bodies.clone(),
        colliders: world.colliders.clone(),
        impulse_joints: world.impulse_joints.clone(),
        multibody_joints: world.multibody_joints.clone(),
        soft_bodies: world.soft_bodies.clone(),
        ..PhysicsWorld::new()
    }
}

pub fn reload<T: Serialize + DeserializeOwned>(value: &T) -> T {
    postcard::from_bytes(&postcard::to_allocvec(value).unwrap()).unwrap()
}

/// The bits of every body's pose.
pub fn poses(world: &PhysicsWorld) -> Vec<u8> {
    let poses: Vec<_> = world.bodies.iter().map(|(_, body)| body.position()).collect();
    postcard::to_allocvec(&poses).unwrap()
}

/// The pairs that events have said to touch, each with its sensor flag.
#[derive(Default)]
pub struct Touching(pub BTreeSet<([(u32, u32); 2], bool)>);

impl Touching {
    pub fn key(a: ColliderHandle, b: ColliderHandle, sensor: bool) -> ([(u32, u32); 2], bool) {
        let [a, b] = [a, b].map(ColliderHandle::into_raw_parts);
        ([a.min(b), a.max(b)], sensor)
    }

    /// Fails unless each event changes what is known.
    #[track_caller]
    pub fn hear(&mut self, events: Vec<CollisionEvent>) {
        for event in events {
            let key = Self::key(event.collider1(), event.collider2(), event.sensor());
            let is_news = if event.started() { self.0.insert(key) } else { self.0.remove(&key) };
            assert!(is_news, "{event:?} has no partner");
        }
    }

    /// What Rapier holds to touch, of the pairs that `counts`.
    pub fn in_world(world: &PhysicsWorld, counts: impl Fn([ColliderHandle; 2]) -> bool) -> Self {
        let contacts = world.contact_pairs().filter(|pair| pair.has_any_active_contact());
        let contacts = contacts.map(|pair| (pair.collider1, pair.collider2, false));
        let overlaps = world.narrow_phase.intersection_pairs().filter(|&(.., overlap)| overlap);
        let pairs = contacts.chain(overlaps).filter(|&(a, b, _)| counts([a, b]));
        Self(pairs.map(|(a, b, sensor)| Self::key(a, b, sensor)).collect())
    }
}

/// The events that reach the user.
#[derive(Default)]
pub struct Heard {
    pub collisions: Mutex<Vec<CollisionEvent>>,
    pub forces: Mutex<Vec<f32>>,
}

impl EventHandler for Heard {
    fn handle_collision_event(
        &self,
        _: &RigidBodySet,
        _: &ColliderSet,
        event: CollisionEvent,
        _: Option<&ContactPair>,
    ) {
        self.collisions.lock().unwrap().push(event);
    }

    fn handle_contact_force_event(
        &self,
        _: f32,
        _: &RigidBodySet,
        _: &ColliderSet,
        _: &ContactPair,
        force: f32,
    ) {
        self.forces.lock().unwrap().push(force);
    }

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}
