//! The Rapier adapter and the scenes, with Rapier solving.

mod cases;
mod disturbed;
mod edits;
mod engine_features;
mod levels;
mod rig;
mod rotors;
#[expect(dead_code, unused_imports, reason = "the command line uses the rest")]
#[path = "../../src/bin/islesleep/scenes/mod.rs"]
mod scenes;
mod settling;
mod statics;
mod traps;
