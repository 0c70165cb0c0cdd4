//! Decides which rigid bodies a physics engine may skip.
//!
//! The host engine finds contacts and solves. It describes its [bodies](Body) and the
//! [links](Link) between them to an [`Evaluator`], simulates the active set, and reports the motion.
//! When in doubt, a body stays awake.
//!
//! ```
//! use islesleep::{Backend, Body, Evaluator, Link, Motion, Settings, State};
//!
//! let mut sleep = Evaluator::new(Settings::default(), Backend::cpu())?;
//! let shelf = sleep.add_body(&Body::fixed())?;
//! let vase = sleep.add_body(&Body::dynamic().with_position([0.0, 0.5, 0.0]))?;
//! sleep.add_link(&Link::contact(vase, shelf), true)?;
//!
//! while !sleep.is_settled() {
//!     sleep.begin_step()?;
//!     // The host's solver goes here. This one finds that nothing moves.
//!     let motions: Vec<Motion> =
//!         sleep.active().iter().map(|_| Motion::at([0.0, 0.5, 0.0])).collect();
//!     sleep.report_all(&motions)?;
//!     sleep.end_step(1.0 / 60.0)?;
//! }
//! assert_eq!((sleep.state(vase)?, sleep.totals().steps), (State::Asleep, 30));
//!
//! sleep.remove_body(shelf, true)?;
//! sleep.begin_step()?;
//! assert_eq!(sleep.active(), [vase]);
//! # Ok::<(), islesleep::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | choose limits, or another engine's rules | [`Settings`], [`Preset`], [`Profile`] |
//! | let part of an island sleep | [`Policy::Frontier`], [`Load`] |
//! | learn why a body is awake | [`Evaluator::explain`], [`Evaluator::survey`] |
//! | roll back or save a game | [`Evaluator::snapshot`] |
//! | use it with Rapier | the `rapier` module, or `rapier_2d` |
//! | keep a GPU solver's contacts and decisions on the GPU | the `device` module |
//! | judge on the GPU, with links given on the CPU | the `gpu` module |
//! | record or replay a simulation | the `trace` module |
//!
//! # Features
//!
//! All but `rapier2d` and `box3d` are on by default. With none, the crate has the `cpu` back end on one thread.
//!
//! | Feature | Adds |
//! |---|---|
//! | `parallel` | rayon threads for the `cpu` back end |
//! | `gpu` | the `gpu` back end and the device evaluator, on wgpu 30 or 31 |
//! | `blocking` | `gpu`, and the calls that wait for it; leave it off in a browser |
//! | `rapier` | the adapter for `rapier3d` |
//! | `rapier2d` | the adapter for `rapier2d` |
//! | `trace` | the recorder and the player |
//! | `solver` | `gpu`, and an example solver for it, which is outside the library's promises |
//! | `cli` | the `islesleep` program |
//! | `box3d` | `cli`, with Box3D as a peer in `islesleep bench` |

mod backend;
mod body;
mod builder;
mod cpu;
#[cfg(feature = "gpu")]
pub mod device;
mod envelope;
mod equilibrium;
mod error;
mod evaluator;
mod event;
mod explain;
#[cfg(feature = "gpu")]
pub mod gpu;
mod handle;
mod islands;
mod link;
mod lists;
mod names;
mod numbers;
mod preset;
mod profile;
#[cfg(feature = "rapier")]
pub mod rapier;
#[cfg(feature = "rapier2d")]
pub mod rapier_2d;
mod reference;
mod rest;
mod rounded;
mod sets;
mod settings;
mod sleep;
mod slots;
#[cfg(feature = "solver")]
pub mod solver;
#[cfg(feature = "trace")]
pub mod trace;
mod world;

pub use backend::Traffic;
pub use body::{Body, BodyKind, LockedAxes, Motion};
pub use cpu::CpuOptions;
pub use envelope::MAX_SNAPSHOT_BYTES;
pub use error::{Error, GpuError, Result};
pub use evaluator::{Backend, Evaluator, IslandId};
pub use event::{Counts, Event, Reason, State, Totals, Wake};
pub use explain::{Blocker, Cause, Cost, Explanation, FailedTest, FirstCause, Flapper, Survey};
pub use handle::{BodyHandle, LinkHandle, MAX_BODIES, MAX_LINKS, MAX_PROFILES, ProfileHandle};
pub use link::{FreeAxes, Link, LinkKind, Load};
pub use preset::Preset;
pub use profile::{Limit, Profile};
pub use settings::{ImprovedSleep, Policy, Settings};
/// The version of wgpu that the `gpu` back end is built on. A host that shares its device must use
/// this one.
#[cfg(feature = "gpu")]
pub use wgpu;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/reliability.md")]
#[doc = include_str!("../docs/sleep-checking.md")]
struct Readme;

#[cfg(all(doctest, feature = "rapier"))]
#[doc = include_str!("../docs/tutorial.md")]
#[doc = include_str!("../docs/rapier.md")]
#[doc = include_str!("../docs/presets.md")]
struct Manual;

#[cfg(all(doctest, feature = "blocking", feature = "solver"))]
#[doc = include_str!("../docs/example-solver.md")]
struct ExampleSolver;

/// The version of Rapier that the [adapter for 2D](rapier_2d::Adapter) is built on.
#[cfg(feature = "rapier2d")]
pub use rapier2d;
/// The version of Rapier that the [adapter](rapier::Adapter) is built on.
#[cfg(feature = "rapier")]
pub use rapier3d;
