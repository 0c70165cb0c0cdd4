//! The back ends and feeds against each other, and the rest rule against its textbook formulas.
#![cfg(feature = "blocking")]

mod devices;
mod encoders;
mod faults;
mod kernels;
mod piles;
mod questions;
mod resident;
mod textbook;
mod traffic;
mod twins;
