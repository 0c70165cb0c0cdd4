//! Keeps `SleepState`, and the flag in `Sleeping`, equal to the evaluator's states.
//!
//! Only the bodies that changed are looked at. They wait for their context's next step, as the adapter
//! learns of an edit only then.

use bevy::prelude::*;

use super::SleepContext;
use super::host::prelude::{
    RapierContextEntityLink, RapierRigidBodyHandle, RigidBody, RigidBodyDisabled, Sleeping,
};
use super::sleeping::Known;
use super::stale::Stale;
use crate::SleepState;

pub fn refresh(
    mut stale: ResMut<Stale>,
    edited: Query<
        Entity,
        Or<(Changed<RapierRigidBodyHandle>, Changed<RigidBody>, Changed<RigidBodyDisabled>)>,
    >,
    bodies: Query<(&RapierContextEntityLink, &RapierRigidBodyHandle, &RigidBody)>,
    mut contexts: Query<&mut SleepContext>,
    mut shown: Query<(Option<&mut SleepState>, Option<&mut Sleeping>, Option<&mut Known>)>,
    mut commands: Commands,
) {
    stale.extend(&edited);
    stale.retain(|&entity| {
        let body = bodies.get(entity).ok().filter(|(.., kind)| **kind == RigidBody::Dynamic);
        let state = match body.map(|(link, handle, _)| (contexts.get(link.0), handle)) {
            Some((Ok(sleep), _)) if !sleep.is_current => return true,
            Some((Ok(sleep), handle)) => sleep.state(handle.0).map(SleepState),
            _ => None,
        };
        let Ok((old, sleeping, known)) = shown.get_mut(entity) else { return false };
        let Some(state) = state else {
            if old.is_some() {
                commands.entity(entity).try_remove::<(SleepState, Known)>();
            }
            return false;
        };
        if old.as_deref() != Some(&state) {
            put(&mut commands, entity, old, state);
        }
        if let Some(mut sleeping) = sleeping {
            let new = Known::show(known.as_deref().copied(), &mut sleeping, state.is_sleeping());
            put(&mut commands, entity, known, new);
        }
        false
    });
    contexts.iter_mut().for_each(|mut sleep| sleep.is_current = false);
}

/// Writes a component at once if the entity has it, and inserts it otherwise.
fn put<T: Component>(commands: &mut Commands, entity: Entity, old: Option<Mut<T>>, new: T) {
    match old {
        Some(mut old) => *old = new,
        None => _ = commands.entity(entity).try_insert(new),
    }
}
