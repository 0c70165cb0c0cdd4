//! The command line, run as a user or a script would run it.

#![cfg(feature = "cli")]

mod bench;
mod compare;
mod device;
mod docs;
mod files;
mod gpu_scenes;
mod levels;
mod program;
mod refusals;
mod run;
mod scenes;
