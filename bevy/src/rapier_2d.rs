//! What is particular to `bevy_rapier2d`.

#[allow(clippy::duplicate_mod, reason = "one source serves both of bevy_rapier's crates")]
#[path = "bridge/mod.rs"]
pub(crate) mod bridge;

use bevy_rapier2d as host;
use islesleep::rapier_2d::Adapter;

pub use self::bridge::SleepContext;

const HOST: &str = "bevy_rapier2d";
const WITH_HOOKS: &str = "with_hooks_2d";
