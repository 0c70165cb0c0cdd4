//! Turns Rapier's events into the host's messages. The host's own queue is private.

use std::sync::{Mutex, PoisonError};

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::entity_in;
use super::host::prelude::{CollisionEvent, ContactForceEvent};
use super::host::rapier::prelude::{
    self as raw, ColliderHandle, ColliderSet, ContactPair, EventHandler, RigidBodySet, SoftBodySet,
};

/// The entities of colliders that may be in a collision, as its end can come after they are despawned.
///
/// A slot of Rapier's set has one entry, so the table is never larger than that set.
pub struct Owners(HashMap<u32, (ColliderHandle, Entity)>);

impl Owners {
    pub fn of(colliders: &ColliderSet) -> Self {
        let mut owners = Self(HashMap::default());
        for (handle, collider) in colliders.iter() {
            owners.note(entity_in(collider.user_data).map(|entity| (handle, entity)));
        }
        owners
    }

    pub fn note(&mut self, owners: impl IntoIterator<Item = (ColliderHandle, Entity)>) {
        self.0.extend(owners.into_iter().map(|owner| (owner.0.into_raw_parts().0, owner)));
    }

    fn get(&self, handle: ColliderHandle) -> Option<Entity> {
        let &(known, entity) = self.0.get(&handle.into_raw_parts().0)?;
        (known == handle).then_some(entity)
    }
}

/// What one step brought.
#[derive(Default)]
pub struct Heard {
    pub collisions: Vec<CollisionEvent>,
    pub forces: Vec<ContactForceEvent>,
    /// The colliders that started a collision.
    pub owners: Vec<(ColliderHandle, Entity)>,
}

/// The handler that the adapter gets. It also calls the game's own.
pub struct Listener<'a> {
    owners: &'a Owners,
    game: Option<&'a (dyn EventHandler + Send + Sync)>,
    heard: Mutex<Heard>,
}

impl<'a> Listener<'a> {
    pub fn new(owners: &'a Owners, game: Option<&'a (dyn EventHandler + Send + Sync)>) -> Self {
        Self { owners, game, heard: Mutex::default() }
    }

    pub fn into_heard(self) -> Heard {
        self.heard.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn entities(&self, colliders: &ColliderSet, pair: [ColliderHandle; 2]) -> Option<[Entity; 2]> {
        let [a, b] = pair.map(|handle| match colliders.get(handle) {
            Some(collider) => entity_in(collider.user_data),
            None => self.owners.get(handle),
        });
        Some([a?, b?])
    }
}

impl EventHandler for Listener<'_> {
    fn handle_collision_event(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        event: raw::CollisionEvent,
        pair: Option<&ContactPair>,
    ) {
        if let Some(game) = self.game {
            game.handle_collision_event(bodies, colliders, event, pair);
        }
        let handles = [event.collider1(), event.collider2()];
        let Some([a, b]) = self.entities(colliders, handles) else { return };
        let mut heard = self.heard.lock().unwrap_or_else(PoisonError::into_inner);
        let message = match event {
            raw::CollisionEvent::Started(.., flags) => {
                heard.owners.extend(handles.into_iter().zip([a, b]));
                CollisionEvent::Started(a, b, flags)
            }
            raw::CollisionEvent::Stopped(.., flags) => CollisionEvent::Stopped(a, b, flags),
        };
        heard.collisions.push(message);
    }

    fn handle_contact_force_event(
        &self,
        dt: f32,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        pair: &ContactPair,
        magnitude: f32,
    ) {
        if let Some(game) = self.game {
            game.handle_contact_force_event(dt, bodies, colliders, pair, magnitude);
        }
        let force = raw::ContactForceEvent::from_contact_pair(dt, pair, magnitude);
        let Some([a, b]) = self.entities(colliders, [force.collider1, force.collider2]) else {
            return;
        };
        self.heard.lock().unwrap_or_else(PoisonError::into_inner).forces.push(ContactForceEvent {
            collider1: a,
            collider2: b,
            started: force.started,
            total_force: force.total_force,
            total_force_magnitude: force.total_force_magnitude,
            max_force_direction: force.max_force_direction,
            max_force_magnitude: force.max_force_magnitude,
        });
    }

    /// Never called, as a context with soft bodies is left to the host.
    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &raw::SoftBodyTearEvent) {}
}
