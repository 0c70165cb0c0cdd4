#[allow(clippy::duplicate_mod, reason = "one source serves both of Rapier's crates")]
#[path = "shared/mod.rs"]
mod shared;

use islesleep::rapier::Adapter;
use rapier3d as engine;
