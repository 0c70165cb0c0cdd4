#![cfg_attr(feature = "rapier3d", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "rapier3d"), doc = "Lets islesleep decide sleep in `bevy_rapier2d`.")]
#![allow(clippy::type_complexity, reason = "a query reads best where it is used")]

#[cfg(not(any(feature = "rapier3d", feature = "rapier2d")))]
compile_error!("bevy_islesleep has no physics to serve: turn on `rapier3d`, `rapier2d` or both");

mod error;
mod explain;
mod plugin;
#[cfg(feature = "rapier3d")]
pub mod rapier;
#[cfg(feature = "rapier2d")]
pub mod rapier_2d;
mod schedules;
mod settings;
mod state;

pub use error::SleepError;
pub use explain::Explain;
/// The version of islesleep that the plugin is built on.
pub use islesleep;
pub use plugin::IslesleepPlugin;
pub use settings::SleepSettings;
pub use state::{BodySlept, BodyWoke, SleepState};
