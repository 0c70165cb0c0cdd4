//! Decides which rigid bodies a physics engine may skip.

mod backend;
mod body;
mod builder;
mod cpu;
mod equilibrium;
mod error;
mod evaluator;
mod event;
#[cfg(feature = "gpu")]
pub mod gpu;
mod handle;
mod islands;
mod link;
mod names;
mod preset;
mod profile;
#[cfg(feature = "rapier")]
pub mod rapier;
mod reference;
mod rest;
mod settings;
#[cfg(feature = "trace")]
pub mod trace;
mod world;

pub use backend::{Backend, Traffic};
pub use body::{Body, BodyKind, LockedAxes, Motion};
pub use cpu::CpuOptions;
pub use error::{Error, GpuError, Result};
pub use evaluator::{
    Blocker, Cause, Evaluator, Explanation, FailedTest, Flapper, IslandId, MAX_SNAPSHOT_BYTES,
    Survey,
};
pub use event::{Counts, Event, Reason, State, Totals, Wake};
pub use handle::{BodyHandle, LinkHandle, MAX_BODIES, MAX_LINKS, MAX_PROFILES, ProfileHandle};
pub use link::{FreeAxes, Link, LinkKind, Load};
pub use preset::Preset;
pub use profile::{Limit, Profile};
pub use settings::{ImprovedSleep, Policy, Settings};
/// The version of wgpu that the `gpu` back end is built on. A host that shares its device must use
/// this one.
#[cfg(feature = "gpu")]
pub use wgpu;
