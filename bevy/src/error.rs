//! What can go wrong.

use bevy::prelude::*;

/// A fault of the set-up, the settings or a question.
///
/// Those that the plugin meets by itself are logged and written as messages, once for as long as they last.
#[derive(Message, Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum SleepError {
    #[error(
        "IslesleepPlugin found no RapierPhysicsPlugin: add one, and turn on bevy_islesleep's feature \
         for its crate, `rapier3d` or `rapier2d`"
    )]
    NoPhysics,
    #[error(
        "IslesleepPlugin leaves sleep to {host}, as no schedule has all its systems with the hooks \
         `{hooks}`: give `IslesleepPlugin::{with_hooks}` the type that RapierPhysicsPlugin has, and \
         add all three physics sets before the app starts"
    )]
    SystemsNotFound { host: &'static str, hooks: &'static str, with_hooks: &'static str },
    #[error("the context {context} keeps its last settings until SleepSettings is mended: {cause}")]
    Settings { context: Entity, cause: islesleep::Error },
    #[error("the context {context} stands still until this is mended: {cause}")]
    Step { context: Entity, cause: islesleep::Error },
    #[error(
        "{entity} has no sleep state: ask about an enabled rigid body that has seen a step, in a \
         context that simulates in full and has no soft bodies"
    )]
    NoState { entity: Entity },
    /// The evaluator refused a call.
    #[error(transparent)]
    Evaluator(#[from] islesleep::Error),
}

impl SleepError {
    /// Logs the error and returns it, to be written as a message.
    pub(crate) fn logged(self) -> Self {
        log::error!("{self}");
        self
    }
}
