//! Joins an adapter to either of bevy_rapier's crates, which is called `host` here.
//!
//! Three of the host's systems get ours before or after them:
//!
//! | The host's | Ours | Job |
//! |---|---|---|
//! | `apply_rigid_body_user_changes` | `sleeping` | only the game's edits of `Sleeping` reach Rapier |
//! | `step_simulation` | `step` | steps each context through its adapter |
//! | `writeback_rigid_bodies` | `sleeping`, `states` | `Sleeping` and `SleepState` show the evaluator's states |

mod context;
mod events;
mod hooks;
mod loan;
mod outbox;
mod questions;
mod sleeping;
mod stale;
mod states;
mod step;
mod timestep;

use bevy::ecs::schedule::Schedules;
use bevy::ecs::system::SystemParamItem;
use bevy::prelude::*;

pub use self::context::SleepContext;
pub use self::questions::Questions;

use self::host::plugin::RapierContextInitialization;
use self::host::plugin::systems::{
    apply_rigid_body_user_changes, step_simulation, writeback_rigid_bodies,
};
use self::host::prelude::BevyPhysicsHooks;
use super::{Adapter, HOST, WITH_HOOKS, host};
use crate::SleepError;
use crate::schedules::Replacement;

/// Replaces all three systems, or none. Gives `None` if the app does not use the host.
pub fn install<Hooks>(world: &mut World) -> Option<Result<(), SleepError>>
where
    Hooks: BevyPhysicsHooks + 'static,
    for<'w, 's> SystemParamItem<'w, 's, Hooks>: BevyPhysicsHooks,
{
    world.get_resource::<RapierContextInitialization>()?;
    let replacements = [
        Replacement::new(apply_rigid_body_user_changes, || {
            sleeping::hide_echoes.pipe(apply_rigid_body_user_changes).pipe(sleeping::reveal_echoes)
        }),
        Replacement::new(step_simulation::<Hooks>, || {
            let ours = step::step_contexts::<Hooks>.pipe(step::pause);
            ours.pipe(step_simulation::<Hooks>).pipe(step::resume)
        }),
        Replacement::new(writeback_rigid_bodies, || {
            writeback_rigid_bodies.pipe(sleeping::undo_writeback).pipe(states::refresh)
        }),
    ];
    let mut schedules = world.get_resource_mut::<Schedules>()?;
    if !replacements.iter().all(|it| it.is_possible(&schedules)) {
        let hooks = std::any::type_name::<Hooks>();
        return Some(Err(SleepError::SystemsNotFound {
            host: HOST,
            hooks,
            with_hooks: WITH_HOOKS,
        }));
    }
    replacements.iter().for_each(|it| it.make(&mut schedules));

    world.init_resource::<sleeping::Echoes>();
    world.init_resource::<stale::Stale>();
    world.init_resource::<step::Stepped>();
    world.add_observer(stale::note_removal);
    Some(Ok(()))
}

/// The host keeps an object's entity in its user data.
fn entity_in(user_data: u128) -> Option<Entity> {
    Entity::try_from_bits(user_data as u64)
}
