//! Asks the adapter of an entity's context.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use islesleep::Error;

use super::host::prelude::{RapierContextEntityLink, RapierRigidBodyHandle, RapierRigidBodySet};
use super::{SleepContext, entity_in};
use crate::explain::Answer;

#[derive(SystemParam)]
pub struct Questions<'w, 's> {
    bodies: Query<'w, 's, (&'static RapierContextEntityLink, &'static RapierRigidBodyHandle)>,
    contexts: Query<'w, 's, (&'static SleepContext, &'static RapierRigidBodySet)>,
    names: Query<'w, 's, &'static Name>,
}

impl Questions<'_, '_> {
    /// Gives `None` if no adapter knows the entity.
    pub fn answer(&self, entity: Entity) -> Result<Option<Answer>, Error> {
        let Ok((link, handle)) = self.bodies.get(entity) else { return Ok(None) };
        let Ok((sleep, set)) = self.contexts.get(link.0) else { return Ok(None) };
        let Some(explanation) = sleep.explain(handle.0)? else { return Ok(None) };
        let words = explanation.describe(|body| {
            let rigid = sleep.rapier_handle(body).and_then(|it| set.bodies.get(it));
            let entity = rigid.and_then(|it| entity_in(it.user_data));
            entity.map_or_else(|| sleep.name(body), |entity| self.name(entity))
        });
        Ok(Some((explanation, words)))
    }

    fn name(&self, entity: Entity) -> String {
        match self.names.get(entity) {
            Ok(name) => format!("{name} ({entity})"),
            Err(_) => entity.to_string(),
        }
    }
}
