//! Lets an [`Evaluator`](crate::Evaluator) decide sleep in a [Rapier](https://rapier.rs) world.
//!
//! Call [`Adapter::step`] where you called `PhysicsWorld::step`. Read and edit the world as before.
//!
//! ```
//! use islesleep::rapier::Adapter;
//! use islesleep::{Backend, Evaluator, Settings, State};
//! use rapier3d::prelude::*;
//!
//! let mut world = PhysicsWorld::new();
//! world.insert(RigidBodyBuilder::fixed(), ColliderBuilder::cuboid(5.0, 0.5, 5.0));
//! let body = RigidBodyBuilder::dynamic().translation(Vector::Y);
//! let (cube, _) = world.insert(body, ColliderBuilder::cuboid(0.5, 0.5, 0.5));
//!
//! let mut sleep = Adapter::new(Evaluator::new(Settings::default(), Backend::cpu())?);
//! for _ in 0..90 {
//!     sleep.step(&mut world)?;
//! }
//! assert_eq!(sleep.state(cube), Some(State::Asleep));
//!
//! world.bodies[cube].apply_impulse(Vector::Y, true);
//! sleep.step(&mut world)?;
//! assert_eq!(sleep.state(cube), Some(State::Awake));
//! # Ok::<(), islesleep::Error>(())
//! ```
//!
//! `docs/rapier.md` is the manual, and `docs/rapier-internals.md` says how sleepers are held still.

// `rapier_2d` compiles the same `adapter` over a `space` of its own.
mod adapter;
mod cars;
#[cfg(all(feature = "blocking", not(target_family = "wasm")))]
#[doc(hidden)]
pub mod on_device;
mod space;

pub use self::adapter::{Adapter, Sets};
