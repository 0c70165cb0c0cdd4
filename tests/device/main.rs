//! The device evaluator. `scripts/check-drivers` runs these on each software driver.
#![cfg(feature = "blocking")]

#[path = "../parity/devices.rs"]
#[allow(dead_code, reason = "shared with the parity tests")]
mod devices;
mod faults;
#[cfg(feature = "cli")]
mod graphs;
mod growth;
mod host;
mod levels;
mod questions;
mod random;
mod rounded;
mod rules;
mod stored;
