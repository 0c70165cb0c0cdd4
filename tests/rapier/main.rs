//! The Rapier adapter and the scenes, with Rapier solving.

mod cases;
mod controllers;
mod direct_edits;
mod disturbed;
mod edits;
mod engine_features;
mod events;
mod extremes;
mod forces;
mod frozen;
mod levels;
mod plain_calls;
mod rig;
mod rotors;
mod saving;
#[expect(dead_code, unused_imports, reason = "the command line uses the rest")]
#[path = "../../src/bin/islesleep/scenes/mod.rs"]
mod scenes;
mod settling;
mod statics;
#[path = "../support/rapier.rs"]
mod tools;
mod traps;

use rapier3d as engine;
