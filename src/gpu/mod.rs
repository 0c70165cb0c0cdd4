//! The `gpu` back end, on wgpu.
//!
//! Open a [`Gpu`] or borrow the host's device, and pass it to
//! [`Backend::gpu`](crate::Backend::gpu). There are two ways to feed it:
//!
//! - **Host-fed**, the default. The host reports motion as on the CPU. Each step uploads what
//!   moved, submits once, and reads back four bits for each awake body.
//! - **Resident.** The host's solver is on the GPU already, and binds its own buffers as a
//!   [`Feed`]. The evaluator records into the host's encoder, and gives it an [`ActiveSet`] to
//!   dispatch over. This is where a GPU pays off, since no motion crosses the bus.
//!
//! ```no_run
//! # #[cfg(feature = "blocking")] {
//! use islesleep::{Backend, Evaluator, Settings, gpu::Gpu};
//!
//! let backend = Gpu::open_hardware().map_or(Backend::cpu(), |gpu| Backend::gpu(&gpu));
//! let sleep = Evaluator::new(Settings::default(), backend)?;
//! # }
//! # Ok::<(), islesleep::Error>(())
//! ```

// Every buffer that grows with the world is a paged table, so that none passes the device's limit
// on a binding. A pass is dispatched once for each window in which all its tables are bindable.

mod active_set;
mod commands;
mod copies;
mod dense;
mod device;
mod driver;
mod equilibrium;
mod export;
mod feed;
mod kernels;
mod pipelines;
mod queued;
mod readback;
mod recordings;
mod rest;
#[cfg(test)]
pub(crate) mod shader_tests;
mod stable;
mod table;
mod verdicts;

pub use active_set::ActiveSet;
pub(crate) use copies::{Copies, whole};
pub(crate) use dense::{BODY_STATE_WORDS, NET_WORDS};
#[cfg(feature = "blocking")]
pub use device::adapters;
#[cfg(feature = "solver")]
pub(crate) use device::check_binding;
pub(crate) use device::{CAN_WAIT, LateAnswer};
pub use device::{Gpu, is_software};
pub(crate) use equilibrium::LINK_STATE_WORDS;
pub use feed::{Feed, Field};
pub(crate) use kernels::GpuKernels;
pub(crate) use readback::Readback;
