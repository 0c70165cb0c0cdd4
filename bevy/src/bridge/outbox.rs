//! Tells the game what came of a step.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::events::Heard;
use super::host::prelude::{
    ColliderDisabled, CollisionEvent, ContactForceEvent, PhysicsQuarantineEvent, RigidBodyDisabled,
};
use super::host::rapier::prelude::PhysicsWorld;
use super::stale::Stale;
use super::{Adapter, SleepContext, entity_in};
use crate::{BodySlept, BodyWoke, SleepError};

#[derive(SystemParam)]
pub struct Outbox<'w, 's> {
    pub commands: Commands<'w, 's>,
    pub stale: ResMut<'w, Stale>,
    collisions: MessageWriter<'w, CollisionEvent>,
    forces: MessageWriter<'w, ContactForceEvent>,
    quarantines: MessageWriter<'w, PhysicsQuarantineEvent>,
    sleeps: MessageWriter<'w, BodySlept>,
    wakes: MessageWriter<'w, BodyWoke>,
    errors: MessageWriter<'w, SleepError>,
}

impl Outbox<'_, '_> {
    pub fn send_contacts(&mut self, sleep: &mut SleepContext, heard: Heard) {
        sleep.owners.note(heard.owners);
        self.collisions.write_batch(heard.collisions);
        self.forces.write_batch(heard.forces);
    }

    pub fn send_transitions(&mut self, adapter: &Adapter, world: &PhysicsWorld) {
        for event in adapter.evaluator().events() {
            let body = adapter.rapier_handle(event.body()).and_then(|it| world.bodies.get(it));
            let dynamic = body.filter(|it| it.is_dynamic());
            let Some(entity) = dynamic.and_then(|it| entity_in(it.user_data)) else { continue };
            self.stale.insert(entity);
            if event.slept() {
                self.sleeps.write(BodySlept { entity, reason: event.reason() });
            } else if event.woke() {
                self.wakes.write(BodyWoke { entity, reason: event.reason() });
            }
        }
    }

    /// Rapier disables what is not finite. As under the host, the entity gets the component that says so.
    pub fn send_quarantine(&mut self, context: Entity, world: &PhysicsWorld) {
        let quarantine = world.quarantine();
        if quarantine.is_empty() {
            return;
        }
        let bodies = quarantine.bodies().iter().filter_map(|&it| world.bodies.get(it));
        let bodies: Vec<_> = bodies.filter_map(|it| entity_in(it.user_data)).collect();
        let colliders = quarantine.colliders().iter().filter_map(|&it| world.colliders.get(it));
        let colliders: Vec<_> = colliders.filter_map(|it| entity_in(it.user_data)).collect();
        log::warn!("Rapier disabled {bodies:?} and the colliders {colliders:?}, as not finite");

        let disabled = bodies.iter().map(|&it| (it, RigidBodyDisabled));
        self.commands.try_insert_batch(disabled.collect::<Vec<_>>());
        let disabled = colliders.iter().map(|&it| (it, ColliderDisabled));
        self.commands.try_insert_batch(disabled.collect::<Vec<_>>());
        let soft_bodies = Vec::new();
        self.quarantines.write(PhysicsQuarantineEvent { context, bodies, colliders, soft_bodies });
    }

    /// Sends those that the last run did not have.
    pub fn send_errors(&mut self, errors: Vec<SleepError>, last: &[SleepError]) {
        // By their words, since one that holds a NaN does not equal itself.
        let is_new = |it: &SleepError| last.iter().all(|old| old.to_string() != it.to_string());
        self.errors.write_batch(errors.into_iter().filter(is_new).map(SleepError::logged));
    }
}
