//! The plugin, which installs one bridge for each of bevy_rapier's crates that the app uses.

use bevy::ecs::system::SystemParamItem;
use bevy::prelude::*;

use crate::{BodySlept, BodyWoke, SleepError, SleepSettings};

/// Installs a bridge. Gives `None` if the app does not use that crate.
type Install = fn(&mut World) -> Option<Result<(), SleepError>>;

/// Lets islesleep decide sleep in every context of `bevy_rapier3d` and `bevy_rapier2d`.
///
/// Add it before or after `RapierPhysicsPlugin`. In `PreStartup` it takes the place of bevy_rapier's
/// step, in whichever schedule and under whichever run conditions that is. If it cannot, it writes a
/// [`SleepError`] and changes nothing.
#[derive(Clone, Copy, Debug)]
pub struct IslesleepPlugin {
    #[cfg(feature = "rapier3d")]
    in_3d: Install,
    #[cfg(feature = "rapier2d")]
    in_2d: Install,
}

impl Default for IslesleepPlugin {
    fn default() -> Self {
        Self {
            #[cfg(feature = "rapier3d")]
            in_3d: crate::rapier::bridge::install::<()>,
            #[cfg(feature = "rapier2d")]
            in_2d: crate::rapier_2d::bridge::install::<()>,
        }
    }
}

impl IslesleepPlugin {
    /// For a game with `bevy_rapier3d`'s `RapierPhysicsPlugin::<Hooks>`.
    #[cfg(feature = "rapier3d")]
    #[must_use]
    pub fn with_hooks_3d<Hooks>(mut self) -> Self
    where
        Hooks: bevy_rapier3d::pipeline::BevyPhysicsHooks + 'static,
        for<'w, 's> SystemParamItem<'w, 's, Hooks>: bevy_rapier3d::pipeline::BevyPhysicsHooks,
    {
        self.in_3d = crate::rapier::bridge::install::<Hooks>;
        self
    }

    /// For a game with `bevy_rapier2d`'s `RapierPhysicsPlugin::<Hooks>`.
    #[cfg(feature = "rapier2d")]
    #[must_use]
    pub fn with_hooks_2d<Hooks>(mut self) -> Self
    where
        Hooks: bevy_rapier2d::pipeline::BevyPhysicsHooks + 'static,
        for<'w, 's> SystemParamItem<'w, 's, Hooks>: bevy_rapier2d::pipeline::BevyPhysicsHooks,
    {
        self.in_2d = crate::rapier_2d::bridge::install::<Hooks>;
        self
    }

    fn install(self, world: &mut World) {
        let bridges = [
            #[cfg(feature = "rapier3d")]
            self.in_3d,
            #[cfg(feature = "rapier2d")]
            self.in_2d,
        ];
        let mut outcomes: Vec<_> = bridges.iter().filter_map(|install| install(world)).collect();
        if outcomes.is_empty() {
            outcomes.push(Err(SleepError::NoPhysics));
        }
        for error in outcomes.into_iter().filter_map(Result::err) {
            world.write_message(error.logged());
        }
    }
}

impl Plugin for IslesleepPlugin {
    fn build(&self, app: &mut App) {
        let plugin = *self;
        app.init_resource::<SleepSettings>()
            .add_message::<BodySlept>()
            .add_message::<BodyWoke>()
            .add_message::<SleepError>()
            // Unlike `Plugin::finish`, this also runs in an app that is driven by `App::update` alone.
            .add_systems(PreStartup, move |world: &mut World| plugin.install(world));
    }
}
