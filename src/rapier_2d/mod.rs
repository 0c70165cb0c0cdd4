//! Lets an [`Evaluator`](crate::Evaluator) decide sleep in a world of `rapier2d`.
//!
//! The adapter has the calls of the one for 3D, but for its car. To the evaluator the world lies in the
//! plane z = 0, so forces have a z of zero, and a torque has only a z.
//!
//! ```
//! use islesleep::rapier_2d::Adapter;
//! use islesleep::{Backend, Evaluator, Settings, State};
//! use rapier2d::prelude::*;
//!
//! let mut world = PhysicsWorld::new();
//! world.insert(RigidBodyBuilder::fixed(), ColliderBuilder::cuboid(5.0, 0.5));
//! let body = RigidBodyBuilder::dynamic().translation(Vector::Y);
//! let (square, _) = world.insert(body, ColliderBuilder::cuboid(0.5, 0.5));
//!
//! let mut sleep = Adapter::new(Evaluator::new(Settings::default(), Backend::cpu())?);
//! for _ in 0..90 {
//!     sleep.step(&mut world)?; // in place of world.step()
//! }
//! assert_eq!(sleep.state(square), Some(State::Asleep));
//! # Ok::<(), islesleep::Error>(())
//! ```

#[allow(clippy::duplicate_mod, reason = "one source serves both of Rapier's crates")]
#[path = "../rapier/adapter/mod.rs"]
mod adapter;
mod space;

pub use self::adapter::{Adapter, Sets};
