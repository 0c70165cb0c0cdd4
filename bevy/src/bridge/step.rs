//! Steps each context through its adapter.
//!
//! The host's step runs next, with those contexts paused. It steps the ones that are left to it: those that
//! only detect collisions, where nothing sleeps, and those with soft bodies, whose tears only it can follow.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::{StaticSystemParam, SystemParam, SystemParamItem};
use bevy::prelude::*;
use islesleep::Error;

use super::events::Listener;
use super::hooks::GameHooks;
use super::host::prelude::{
    BevyPhysicsHooks, RapierConfiguration, RapierContextColliders, RapierContextEntityLink,
    RapierContextJoints, RapierContextSimulation, RapierRigidBodyHandle, RapierRigidBodySet,
    SimulationMode, SimulationToRenderTime, TimestepMode, TransformInterpolation,
};
use super::host::rapier::prelude::{PhysicsHooks, PhysicsWorld};
use super::loan::{Lender, Loan};
use super::outbox::Outbox;
use super::{SleepContext, timestep};
use crate::{SleepError, SleepSettings};

/// The contexts that the host must not step again.
#[derive(Resource, Default)]
pub struct Stepped(Vec<Entity>);

impl Stepped {
    fn set_active(&self, configs: &mut Query<&mut RapierConfiguration>, is_active: bool) {
        for &context in &self.0 {
            if let Ok(mut config) = configs.get_mut(context) {
                config.bypass_change_detection().physics_pipeline_active = is_active;
            }
        }
    }
}

/// The host's components of a context.
#[derive(QueryData)]
#[query_data(mutable)]
pub struct Context {
    entity: Entity,
    simulation: &'static mut RapierContextSimulation,
    bodies: &'static mut RapierRigidBodySet,
    colliders: &'static mut RapierContextColliders,
    joints: &'static mut RapierContextJoints,
    config: &'static RapierConfiguration,
    clock: &'static mut SimulationToRenderTime,
}

impl ContextItem<'_, '_> {
    fn lend(&mut self) -> (Loan<'_>, &mut SimulationToRenderTime) {
        let Self { simulation, bodies, colliders, joints, config, clock, .. } = self;
        let mut loan = Loan::new(Lender { simulation, bodies, colliders, joints });
        loan.world.gravity = config.gravity;
        (loan, clock)
    }
}

pub fn step_contexts<Hooks>(
    mut contexts: Query<(Context, Option<&mut SleepContext>)>,
    hooks: StaticSystemParam<Hooks>,
    mut stepper: Stepper,
) where
    Hooks: BevyPhysicsHooks + 'static,
    for<'w, 's> SystemParamItem<'w, 's, Hooks>: BevyPhysicsHooks,
{
    let hooks = GameHooks(hooks.into_inner());
    for (mut context, sleep) in &mut contexts {
        if let Err(error) = stepper.serve(&mut context, sleep.map(Mut::into_inner), &hooks) {
            stepper.outbox.send_errors(vec![error.into()], &[]);
        }
    }
}

/// A system apart from the step, so that the game's hooks may read the configuration.
pub fn pause(stepped: Res<Stepped>, mut configs: Query<&mut RapierConfiguration>) {
    stepped.set_active(&mut configs, false);
}

pub fn resume(mut stepped: ResMut<Stepped>, mut configs: Query<&mut RapierConfiguration>) {
    std::mem::take(&mut *stepped).set_active(&mut configs, true);
}

#[derive(SystemParam)]
pub struct Stepper<'w, 's> {
    settings: Option<Res<'w, SleepSettings>>,
    mode: Res<'w, TimestepMode>,
    time: Res<'w, Time>,
    stepped: ResMut<'w, Stepped>,
    interpolated: Query<
        'w,
        's,
        (
            &'static RapierContextEntityLink,
            &'static RapierRigidBodyHandle,
            &'static mut TransformInterpolation,
        ),
    >,
    outbox: Outbox<'w, 's>,
}

impl Stepper<'_, '_> {
    /// Takes a context over, runs it or gives it back.
    fn serve(
        &mut self,
        context: &mut ContextItem,
        sleep: Option<&mut SleepContext>,
        hooks: &dyn PhysicsHooks,
    ) -> Result<(), Error> {
        let is_ours = context.config.simulation_mode == SimulationMode::Full
            && context.bodies.soft_bodies.is_empty();
        if is_ours != sleep.is_some() {
            self.outbox.stale.extend(context.bodies.entity2body().keys().copied());
        }
        match sleep {
            Some(sleep) if is_ours => self.run(context, sleep, hooks),
            Some(sleep) => {
                let spent = std::mem::replace(sleep, SleepContext::new(&default())?);
                spent.adapter.release(&mut context.lend().0.world);
                self.outbox.commands.entity(context.entity).try_remove::<SleepContext>();
            }
            None if is_ours => {
                let mut sleep = SleepContext::new(&context.colliders.colliders)?;
                self.run(context, &mut sleep, hooks);
                self.outbox.commands.entity(context.entity).try_insert(sleep);
            }
            None => {}
        }
        Ok(())
    }

    fn run(
        &mut self,
        context: &mut ContextItem,
        sleep: &mut SleepContext,
        hooks: &dyn PhysicsHooks,
    ) {
        if !context.config.physics_pipeline_active {
            return;
        }
        self.stepped.0.push(context.entity);
        context.simulation.set_num_threads(context.config.num_threads);

        let entity = context.entity;
        let (mut loan, clock) = context.lend();
        let due = timestep::advance_clock(&mut loan.lender, *self.mode, &self.time, clock);
        loan.world.integration_parameters.dt = due.dt;

        let mut errors = Vec::new();
        let settings = self.settings.as_deref().copied().unwrap_or_default();
        if let Err(cause) = sleep.follow_settings(settings, &loan.world) {
            errors.push(SleepError::Settings { context: entity, cause });
        }
        for done in 0..=due.steps {
            if due.interpolation_start == Some(done) {
                self.start_interpolation(entity, &loan.world);
            }
            if done < due.steps
                && let Err(cause) = self.step(entity, &mut loan, sleep, hooks)
            {
                errors.push(SleepError::Step { context: entity, cause });
                break;
            }
        }
        // A run with no step cannot tell whether the last step's error still holds.
        if due.steps > 0 {
            let last = std::mem::replace(&mut sleep.errors, errors.clone());
            self.outbox.send_errors(errors, &last);
        }
    }

    fn step(
        &mut self,
        context: Entity,
        Loan { lender, world }: &mut Loan,
        sleep: &mut SleepContext,
        hooks: &dyn PhysicsHooks,
    ) -> Result<(), Error> {
        let listener = Listener::new(&sleep.owners, lender.simulation.event_handler());
        let stepped = sleep.adapter.step_with_events(world, hooks, &listener);
        let heard = listener.into_heard();
        self.outbox.send_contacts(sleep, heard);
        stepped?;
        sleep.is_current = true;
        self.outbox.send_transitions(sleep, world);
        self.outbox.send_quarantine(context, world);
        Ok(())
    }

    fn start_interpolation(&mut self, context: Entity, world: &PhysicsWorld) {
        for (link, handle, mut interpolation) in &mut self.interpolated {
            if let Some(body) = world.bodies.get(handle.0).filter(|_| link.0 == context) {
                *interpolation =
                    TransformInterpolation { start: Some(*body.position()), end: None };
            }
        }
    }
}
