//! Explanations by entity.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use islesleep::Explanation;

use crate::SleepError;

/// A system parameter that says why a body is awake or asleep.
#[derive(SystemParam)]
pub struct Explain<'w, 's> {
    #[cfg(feature = "rapier3d")]
    in_3d: crate::rapier::bridge::Questions<'w, 's>,
    #[cfg(feature = "rapier2d")]
    in_2d: crate::rapier_2d::bridge::Questions<'w, 's>,
}

/// An explanation, and the same in words.
pub(crate) type Answer = (Explanation, String);

impl Explain<'_, '_> {
    /// Says why a body is in its state.
    ///
    /// # Errors
    ///
    /// [`SleepError::NoState`] if the plugin does not know the entity as a body.
    pub fn explain(&self, entity: Entity) -> Result<Explanation, SleepError> {
        self.answer(entity).map(|(explanation, _)| explanation)
    }

    /// The same in words, which call each body by its `Name` and its entity.
    ///
    /// # Errors
    ///
    /// As for [`explain`](Self::explain).
    pub fn describe(&self, entity: Entity) -> Result<String, SleepError> {
        self.answer(entity).map(|(_, words)| words)
    }

    fn answer(&self, entity: Entity) -> Result<Answer, SleepError> {
        #[cfg(feature = "rapier3d")]
        if let Some(answer) = self.in_3d.answer(entity)? {
            return Ok(answer);
        }
        #[cfg(feature = "rapier2d")]
        if let Some(answer) = self.in_2d.answer(entity)? {
            return Ok(answer);
        }
        Err(SleepError::NoState { entity })
    }
}
