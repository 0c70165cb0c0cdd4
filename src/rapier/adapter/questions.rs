//! What the user may ask an adapter, by Rapier's handles.

use std::fmt;

use super::engine::prelude::{ColliderHandle, ImpulseJointHandle, PhysicsWorld, RigidBodyHandle};
use super::{Adapter, forces};
use crate::{BodyHandle, Error, Evaluator, Explanation, Load, State};

impl Adapter {
    /// The evaluator, for its counts, events and explanations.
    pub fn evaluator(&self) -> &Evaluator {
        &self.mirror.evaluator
    }

    /// The evaluator's handle for a body: `None` before its first step, and while it is disabled.
    pub fn handle(&self, body: RigidBodyHandle) -> Option<BodyHandle> {
        self.mirror.bodies.handle(body)
    }

    /// Rapier's handle for one of the evaluator's bodies.
    ///
    /// A collider without a parent is a static body to the evaluator, and gives `None`.
    pub fn rapier_handle(&self, body: BodyHandle) -> Option<RigidBodyHandle> {
        self.mirror.bodies.rapier_handle(body)
    }

    /// A body's state as of the last step; `None` where [`handle`](Self::handle) gives that.
    pub fn state(&self, body: RigidBodyHandle) -> Option<State> {
        self.mirror.state(body)
    }

    /// Whether a body sleeps apart from its island, as under `frontier` it may. Rapier then does not
    /// solve its contacts with other frozen bodies, and may not count it as sleeping.
    pub fn is_frozen(&self, body: RigidBodyHandle) -> bool {
        self.mirror.bodies.is_frozen(body)
    }

    /// Says why a body is in its state; `None` where [`handle`](Self::handle) gives that.
    ///
    /// # Errors
    ///
    /// If the back end is a GPU that cannot be read.
    pub fn explain(&self, body: RigidBodyHandle) -> Result<Option<Explanation>, Error> {
        self.handle(body).map(|body| self.evaluator().explain(body)).transpose()
    }

    /// Says why the world is not asleep, as [`Evaluator::survey`] does, with Rapier's handles.
    ///
    /// # Errors
    ///
    /// If the back end is a GPU that cannot be read.
    pub fn survey(&self, most: usize) -> Result<String, Error> {
        Ok(self.evaluator().survey(most)?.describe(|body| self.name(body)))
    }

    /// Rapier's handle for one of the evaluator's bodies as text, such as `RigidBodyHandle(7, 0)`, for
    /// [`Explanation::describe`].
    pub fn name(&self, body: BodyHandle) -> String {
        if let Some(handle) = self.rapier_handle(body) {
            return format!("RigidBodyHandle{:?}", handle.into_raw_parts());
        }
        match self.mirror.colliders.with_stand_in(body) {
            Some(handle) => format!("ColliderHandle{:?}", handle.into_raw_parts()),
            None => "a body that has gone".to_owned(),
        }
    }

    /// Adds Rapier's handle to the one error of a step that is about a body.
    pub(super) fn with_name(&self, mut error: Error) -> Error {
        if let Error::Diverged { body, detail, .. } = &mut error {
            *detail = format!("{detail} ({})", self.name(*body));
        }
        error
    }

    /// What the collider `by` exerts on the collider `on`: a force at a point, and a torque. `None`
    /// if they do not touch, or neither is dynamic.
    ///
    /// Between sleepers this includes the load that the contact has taken up since they froze, which
    /// Rapier does not know. The force is unknown after a step that CCD split, and in a level that was
    /// loaded asleep.
    ///
    /// # Errors
    ///
    /// If the back end is a GPU that cannot be read.
    pub fn contact_load(
        &self,
        world: &PhysicsWorld,
        on: ColliderHandle,
        by: ColliderHandle,
    ) -> Result<Option<Load>, Error> {
        forces::on_contact(&self.mirror, world, on, by)
    }

    /// What an impulse joint exerts on its first body, as [`contact_load`](Self::contact_load) gives it
    /// for a contact. `None` if the joint is disabled, or has yet to see a step.
    ///
    /// A weld in a loop of welds to the level keeps the load with which it froze. Keep its bodies
    /// [from freezing](Self::set_can_freeze) if you need more.
    ///
    /// # Errors
    ///
    /// If the back end is a GPU that cannot be read.
    pub fn joint_load(
        &self,
        world: &PhysicsWorld,
        joint: ImpulseJointHandle,
    ) -> Result<Option<Load>, Error> {
        forces::on_joint(&self.mirror, world, joint)
    }
}

impl fmt::Debug for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Adapter")
            .field("counts", &self.evaluator().counts())
            .field("frozen", &self.mirror.bodies.frozen)
            .finish_non_exhaustive()
    }
}
