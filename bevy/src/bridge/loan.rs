//! Moves a context's sets into the `PhysicsWorld` that an adapter takes.
//!
//! `islesleep`'s own `Sets` would keep the context borrowed. It is needed meanwhile, for the game's event
//! handler and for the host's clock.

use std::mem::swap;

use super::host::prelude::{
    RapierContextColliders, RapierContextJoints, RapierContextSimulation, RapierRigidBodySet,
};
use super::host::rapier::prelude::PhysicsWorld;

/// The components of a context that hold Rapier's sets.
pub struct Lender<'a> {
    pub simulation: &'a mut RapierContextSimulation,
    pub bodies: &'a mut RapierRigidBodySet,
    pub colliders: &'a mut RapierContextColliders,
    pub joints: &'a mut RapierContextJoints,
}

/// While it lasts, `world` has the sets and `lender` has empty ones. Their contents are not copied.
pub struct Loan<'a> {
    pub lender: Lender<'a>,
    pub world: PhysicsWorld,
}

impl<'a> Loan<'a> {
    pub fn new(lender: Lender<'a>) -> Self {
        let mut loan = Self { lender, world: PhysicsWorld::new() };
        loan.world.integration_parameters = loan.lender.simulation.integration_parameters;
        loan.exchange();
        loan
    }

    fn exchange(&mut self) {
        let Self { lender: Lender { simulation, bodies, colliders, joints }, world } = self;
        swap(&mut simulation.pipeline, &mut world.physics_pipeline);
        swap(&mut simulation.islands, &mut world.islands);
        swap(&mut simulation.broad_phase, &mut world.broad_phase);
        swap(&mut simulation.narrow_phase, &mut world.narrow_phase);
        swap(&mut simulation.ccd_solver, &mut world.ccd_solver);
        swap(&mut bodies.bodies, &mut world.bodies);
        swap(&mut bodies.soft_bodies, &mut world.soft_bodies);
        swap(&mut colliders.colliders, &mut world.colliders);
        swap(&mut joints.impulse_joints, &mut world.impulse_joints);
        swap(&mut joints.multibody_joints, &mut world.multibody_joints);
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.exchange();
    }
}
