//! For games that keep Rapier's sets apart, and have no `PhysicsWorld`.

use std::mem::swap;

use super::engine::prelude::{
    BroadPhaseBvh, CCDSolver, ColliderSet, EventHandler, ImpulseJointSet, IntegrationParameters,
    IslandManager, MultibodyJointSet, NarrowPhase, PhysicsHooks, PhysicsPipeline, PhysicsWorld,
    RigidBodySet, SoftBodySet, Vector,
};

use super::Adapter;
use crate::Error;

/// A pipeline, and the arguments of its `step`.
#[allow(missing_docs, reason = "they are the fields of Rapier's PhysicsWorld")]
pub struct Sets<'a> {
    pub physics_pipeline: &'a mut PhysicsPipeline,
    pub gravity: Vector,
    pub integration_parameters: &'a IntegrationParameters,
    pub islands: &'a mut IslandManager,
    pub broad_phase: &'a mut BroadPhaseBvh,
    pub narrow_phase: &'a mut NarrowPhase,
    pub bodies: &'a mut RigidBodySet,
    pub colliders: &'a mut ColliderSet,
    pub impulse_joints: &'a mut ImpulseJointSet,
    pub multibody_joints: &'a mut MultibodyJointSet,
    pub soft_bodies: &'a mut SoftBodySet,
    pub ccd_solver: &'a mut CCDSolver,
}

/// A world that holds the sets, and gives them back even if a hook panics.
struct Borrower<'a> {
    sets: Sets<'a>,
    world: PhysicsWorld,
}

impl Borrower<'_> {
    fn swap(&mut self) {
        let Self { sets, world } = self;
        swap(sets.physics_pipeline, &mut world.physics_pipeline);
        swap(sets.islands, &mut world.islands);
        swap(sets.broad_phase, &mut world.broad_phase);
        swap(sets.narrow_phase, &mut world.narrow_phase);
        swap(sets.bodies, &mut world.bodies);
        swap(sets.colliders, &mut world.colliders);
        swap(sets.impulse_joints, &mut world.impulse_joints);
        swap(sets.multibody_joints, &mut world.multibody_joints);
        swap(sets.soft_bodies, &mut world.soft_bodies);
        swap(sets.ccd_solver, &mut world.ccd_solver);
    }
}

impl Drop for Borrower<'_> {
    fn drop(&mut self) {
        self.swap();
    }
}

impl Sets<'_> {
    /// Moves the sets into a `PhysicsWorld` for the length of `call`, for any call of the adapter that
    /// takes one. Their contents are not copied. Changes to its gravity or parameters are not kept.
    pub fn as_world<T>(self, call: impl FnOnce(&mut PhysicsWorld) -> T) -> T {
        let (gravity, integration_parameters) = (self.gravity, *self.integration_parameters);
        let world = PhysicsWorld { gravity, integration_parameters, ..PhysicsWorld::new() };
        let mut borrower = Borrower { sets: self, world };
        borrower.swap();
        call(&mut borrower.world)
    }
}

impl Adapter {
    /// Takes the place of `PhysicsPipeline::step`.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    pub fn step_sets(
        &mut self,
        sets: Sets,
        hooks: &dyn PhysicsHooks,
        events: &dyn EventHandler,
    ) -> Result<(), Error> {
        sets.as_world(|world| self.step_with_events(world, hooks, events))
    }
}
