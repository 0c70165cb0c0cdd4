//! Speaks of the evaluator's bodies by Rapier's handles.

use rapier3d::prelude::ColliderHandle;

use super::Adapter;
use crate::{BodyHandle, Error};

impl Adapter {
    /// Says why the world is not asleep, as [`Evaluator::survey`](crate::Evaluator::survey) does, with
    /// Rapier's handles.
    ///
    /// # Errors
    ///
    /// If the back end is a GPU that cannot be read.
    pub fn survey(&self, most: usize) -> Result<String, Error> {
        Ok(self.evaluator.survey(most)?.describe(|body| self.name(body)))
    }

    /// Rapier's handle for one of the evaluator's bodies as text, such as `RigidBodyHandle(7, 0)`, for
    /// [`Explanation::describe`](crate::Explanation::describe).
    pub fn name(&self, body: BodyHandle) -> String {
        if let Some(handle) = self.bodies.rapier_handle(body) {
            return format!("RigidBodyHandle{:?}", handle.into_raw_parts());
        }
        let mut colliders = self.colliders.slots.indices().map(ColliderHandle);
        match colliders
            .find(|&it| self.colliders.get(it).is_some_and(|it| it.stand_in == Some(body)))
        {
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
}
