//! What is particular to `bevy_rapier3d`.

#[path = "bridge/mod.rs"]
pub(crate) mod bridge;

use bevy_rapier3d as host;
use islesleep::rapier::Adapter;

pub use self::bridge::SleepContext;

const HOST: &str = "bevy_rapier3d";
const WITH_HOOKS: &str = "with_hooks_3d";
