//! What the plugin keeps for each context.

use bevy::prelude::*;
use islesleep::{Backend, Error, Evaluator};

use super::Adapter;
use super::events::Owners;
use super::host::rapier::prelude::{ColliderSet, PhysicsWorld};
use crate::{SleepError, SleepSettings};

/// The adapter of a context, on the entity that has its `RapierContextSimulation`.
///
/// Use it for counts, a survey, `set_can_freeze` or `declare_link`; a body's handle is in its
/// `RapierRigidBodyHandle`. Leave stepping to the plugin, and the settings to [`SleepSettings`].
///
/// It comes with the first run of `PhysicsSet::StepSimulation`, and goes while the context is left to
/// bevy_rapier.
#[derive(Component, Deref, DerefMut)]
pub struct SleepContext {
    #[deref]
    pub(super) adapter: Adapter,
    pub(super) owners: Owners,
    /// Whether it has made a step since the last writeback, so that the adapter has seen all the game's edits.
    pub(super) is_current: bool,
    /// Those of the last run, which are not reported again.
    pub(super) errors: Vec<SleepError>,
}

impl SleepContext {
    pub(super) fn new(colliders: &ColliderSet) -> Result<Self, Error> {
        Ok(Self {
            adapter: Adapter::new(Evaluator::new(*SleepSettings::default(), Backend::cpu())?),
            owners: Owners::of(colliders),
            is_current: false,
            errors: Vec::new(),
        })
    }

    pub(super) fn follow_settings(
        &mut self,
        settings: SleepSettings,
        world: &PhysicsWorld,
    ) -> Result<(), Error> {
        let held = self.evaluator().settings();
        let wanted = settings.for_context(held.gravity(), world.integration_parameters.length_unit);
        if wanted == held { Ok(()) } else { self.evaluator_mut().set_settings(&wanted, true) }
    }
}
