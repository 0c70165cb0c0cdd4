//! Lists the bodies that `states` must look at.

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;

use super::host::prelude::{RapierRigidBodyHandle, RigidBodyDisabled};

/// The bodies whose components may differ from their states.
#[derive(Resource, Default, Deref, DerefMut)]
pub struct Stale(EntityHashSet);

/// An observer, since a fixed schedule can miss what `RemovedComponents` holds.
pub fn note_removal(
    removal: On<Remove<(RapierRigidBodyHandle, RigidBodyDisabled)>>,
    mut stale: ResMut<Stale>,
) {
    stale.insert(removal.entity);
}
