//! The back ends and feeds against each other, and the rest rule against its textbook formulas.
#![cfg(feature = "blocking")]

mod devices;
mod faults;
mod kernels;
mod piles;
mod resident;
mod textbook;
mod traffic;
mod twins;
