//! Lets a [`DeviceEvaluator`] alone decide sleep in a Rapier world, to test it on hard contacts and joints.
//!
//! Each step goes through the whole world, uploads it, and waits for the device three times. A game
//! should use the [`Adapter`](super::Adapter).
//!
//! A body that is not awake is kinematic inside Rapier, or fixed if it has joints. Its colliders meet fixed
//! and kinematic ones too, so Rapier keeps all its contacts, with their warm starts. A step of no length has
//! Rapier find the contacts that the coming solve will use, and the device sees them first.

mod bodies;
mod buffers;
mod contacts;
mod joints;
mod support;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

use rapier3d::prelude::{PhysicsWorld, RigidBody, RigidBodyHandle};

pub use self::buffers::Capacities;

use self::bodies::Bodies;
use self::buffers::Buffers;
use self::joints::Joints;
use super::adapter::solve::{Solve, Timing};
use crate::device::{DeviceEvaluator, FrozenLink, Inspection, Report};
use crate::gpu::Gpu;
use crate::{BodyHandle, GpuError, Policy, Result, Settings, State};

/// Keeps a [`DeviceEvaluator`] and one Rapier world in step, and carries out its decisions.
///
/// Insert and remove bodies, and edit joints, in the world itself. Edit bodies through
/// [`body_mut`](Self::body_mut). Edits of colliders show only in the mass and size of an awake body. A body's
/// own thresholds and delay are not read, and sensors are no links.
pub struct DeviceHost {
    gpu: Gpu,
    /// In a cell, since a question counts its readback.
    evaluator: RefCell<DeviceEvaluator>,
    is_verified: bool,
    buffers: Buffers,
    bodies: Bodies,
    joints: Joints,
    report: Report,
}

impl DeviceHost {
    /// Makes a host, which takes over a world at its first step, and wakes all that sleeps there. The
    /// evaluator's gravity follows the world's.
    ///
    /// # Errors
    /// If the settings are invalid, or the device cannot hold these capacities.
    pub fn new(gpu: &Gpu, settings: Settings, capacities: Capacities) -> Result<Self> {
        let buffers = Buffers::new(gpu, capacities)?;
        let mut evaluator = DeviceEvaluator::new(gpu, settings, &buffers.feed())?;
        Ok(Self {
            gpu: gpu.clone(),
            report: gpu.block_on(evaluator.report())?,
            evaluator: evaluator.into(),
            is_verified: false,
            buffers,
            bodies: Bodies::default(),
            joints: Joints::default(),
        })
    }

    /// Has each step end with [`DeviceEvaluator::verify`].
    ///
    /// # Errors
    /// If a step has been taken.
    pub fn verified(self) -> Result<Self> {
        let evaluator = self.evaluator.into_inner().verified()?.into();
        Ok(Self { evaluator, is_verified: true, ..self })
    }

    /// Takes the place of `PhysicsWorld::step`.
    ///
    /// # Errors
    /// If the world outgrows the capacities or has something that this host cannot hold still, the device
    /// finds a fault, or verification fails. [Release](Self::release) the world then.
    pub fn step(&mut self, world: &mut PhysicsWorld) -> Result<()> {
        self.step_with(world, PhysicsWorld::step)
    }

    /// Like [`step`](Self::step), but `solve` makes the call to Rapier, to time it.
    ///
    /// # Errors
    /// As for [`step`](Self::step).
    pub fn step_with(
        &mut self,
        world: &mut PhysicsWorld,
        solve: impl FnOnce(&mut PhysicsWorld),
    ) -> Result<()> {
        support::check(world)?;
        self.before_solver(world)?;
        solve(world);
        self.after_solver(world)?;

        let evaluator = self.evaluator.get_mut();
        self.report = self.gpu.block_on(evaluator.report())?;
        if let Some(fault) = self.report.problems.first() {
            let problem = format!("has a fault: {fault}");
            return Err(GpuError::HostBuffer { what: "feed", problem }.into());
        }
        if self.is_verified { self.gpu.block_on(evaluator.verify()) } else { Ok(()) }
    }

    fn before_solver(&mut self, world: &mut PhysicsWorld) -> Result<()> {
        let Self { evaluator, buffers, bodies, joints, .. } = self;
        let (evaluator, dt) = (evaluator.get_mut(), world.integration_parameters.dt);
        if evaluator.settings().gravity() != world.gravity.to_array() {
            evaluator.set_settings(evaluator.settings().with_gravity(world.gravity))?;
        }
        bodies.take_over(world);
        world.integration_parameters.dt = 0.0;
        world.step();
        world.integration_parameters.dt = dt;

        bodies.follow_edits(world);
        joints.follow_edits(world, bodies);
        buffers.write_bodies(&bodies.rows())?;
        buffers.write_flags(&bodies.flags)?;
        buffers.write_joints(&joints.rows())?;
        bodies.states = buffers.run(evaluator, |it, encoder| it.encode_begin_step(encoder, dt))?;
        buffers.write_contacts(&contacts::coming(world, bodies))?;
        bodies.states = buffers.run(evaluator, DeviceEvaluator::encode_wakes)?;
        bodies.hold_sleepers(world);
        Ok(())
    }

    fn after_solver(&mut self, world: &mut PhysicsWorld) -> Result<()> {
        let Self { evaluator, buffers, bodies, joints, .. } = self;
        let evaluator = evaluator.get_mut();
        let solve = &mut Solve::new(Timing::whole(world), true);
        bodies.follow_motion(world);
        if evaluator.settings().policy() == Policy::Frontier {
            joints.read_loads(world, solve, bodies);
            joints.group_stretched(world, evaluator.settings(), bodies);
        }
        buffers.write_bodies(&bodies.rows())?;
        buffers.write_joints(&joints.rows())?;
        buffers.write_contacts(&contacts::solved(world, solve, bodies))?;
        bodies.states = buffers.run(evaluator, DeviceEvaluator::encode_end_step)?;
        bodies.hold_sleepers(world);
        Ok(())
    }

    /// Takes the place of `world.bodies.get_mut`. A change of the body's pose, velocity, forces or other
    /// properties wakes it, whatever Rapier's wake flag. Writing the same value again does not.
    pub fn body_mut<'w>(
        &mut self,
        world: &'w mut PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Option<&'w mut RigidBody> {
        self.bodies.lend(world, body);
        world.bodies.get_mut(body)
    }

    /// Has a body fall asleep only when all that is awake in its island does, or ends that.
    pub fn set_can_freeze(&mut self, body: RigidBodyHandle, can_freeze: bool) {
        self.bodies.set_can_freeze(body, can_freeze);
    }

    /// Gives the world back to Rapier's own sleep, with every body's type and settings.
    pub fn release(mut self, world: &mut PhysicsWorld) {
        self.bodies.release(world);
    }

    /// A dynamic body's state as of the last step.
    pub fn state(&self, body: RigidBodyHandle) -> Option<State> {
        self.bodies.get(body).and_then(|_| self.bodies.state(body))
    }

    /// Whether a body is dynamic, but held still inside Rapier for now. Every one that is not awake is.
    pub fn is_frozen(&self, body: RigidBodyHandle) -> bool {
        self.bodies.get(body).is_some_and(|tracked| tracked.is_held)
    }

    /// The evaluator's name for a body, from its first step on.
    pub fn handle(&self, body: RigidBodyHandle) -> Option<BodyHandle> {
        self.bodies.get(body).map(|_| BodyHandle::from_bits(bodies::index(body).into()))
    }

    /// Rapier's handle for a body of the evaluator's reports and explanations.
    pub fn rapier_handle(&self, body: BodyHandle) -> Option<RigidBodyHandle> {
        self.bodies.at(body.index())
    }

    /// The device's report on the last step.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Waits for [`DeviceEvaluator::inspect`].
    ///
    /// # Errors
    /// If the device is lost or out of memory.
    pub fn inspect(&self) -> Result<Inspection> {
        self.gpu.block_on(self.evaluator.borrow_mut().inspect())
    }

    /// Waits for [`DeviceEvaluator::frozen_links`].
    ///
    /// # Errors
    /// If the device is lost or out of memory.
    pub fn frozen_links(&self) -> Result<Vec<FrozenLink>> {
        self.gpu.block_on(self.evaluator.borrow_mut().frozen_links())
    }
}

impl std::fmt::Debug for DeviceHost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DeviceHost").field("counts", &self.report.counts).finish_non_exhaustive()
    }
}
