//! Lets an [`Evaluator`] decide sleep in a [Rapier](https://rapier.rs) world.
//!
//! Call [`Adapter::step`] where you called `PhysicsWorld::step`. Insert, edit and remove things
//! as before, but apply impulses and forces through [`Adapter::body_mut`].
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
//! sleep.body_mut(&mut world, cube).unwrap().apply_impulse(Vector::Y, true);
//! sleep.step(&mut world)?;
//! assert_eq!(sleep.state(cube), Some(State::Awake));
//! # Ok::<(), islesleep::Error>(())
//! ```
//!
//! # How a body is held still
//!
//! Rapier sleeps whole islands only, so there are two ways. An island that sleeps whole is
//! *parked*: it is handed to Rapier's own sleep, and Rapier wakes it when something touches it.
//! Under [`Policy::Frontier`](crate::Policy::Frontier), a body that sleeps while others of its
//! island are awake is *frozen*: it is kinematic or fixed inside Rapier until it wakes. So is a
//! large sleeping pile, which Rapier would wake whole at the first touch. Rapier
//! drops impulses and forces on such a body, which is why those go through the adapter.
//! `docs/rapier.md` has the rest.

mod belts;
mod bodies;
mod colliders;
mod contact_loads;
mod contacts;
mod declared;
mod description;
mod discovery;
mod edits;
mod event_filter;
mod forces;
mod freeze_groups;
mod holding;
mod joint_loads;
mod joints;
mod lending;
mod loads;
mod lookahead;
mod motion;
mod names;
#[cfg(all(feature = "blocking", not(target_family = "wasm")))]
#[doc(hidden)]
pub mod on_device;
mod saving;
mod scales;
mod sets;
mod simulated_sleepers;
mod slots;
mod solve;
mod timer;
mod traces;
mod transitions;
mod unfreezable;
mod vehicles;
mod warm_starts;

use std::fmt;

use rapier3d::prelude::{EventHandler, PhysicsHooks, PhysicsWorld, RigidBodyHandle};

pub use self::sets::Sets;

use self::bodies::Bodies;
use self::colliders::Colliders;
use self::contacts::Pairs;
use self::declared::Declared;
use self::edits::Edits;
use self::event_filter::{EventFilter, Ledger};
use self::holding::Held;
use self::joints::Joints;
use self::lending::Loans;
use self::solve::Timing;
use self::unfreezable::Pins;
use self::vehicles::Vehicles;
use crate::{BodyHandle, Error, Evaluator, State};

/// Keeps an [`Evaluator`] and one Rapier world in step, and carries out its decisions.
///
/// See the [module's documentation](self) for an example.
pub struct Adapter {
    evaluator: Evaluator,
    bodies: Bodies,
    colliders: Colliders,
    pairs: Pairs,
    joints: Joints,
    edits: Edits,
    loans: Loans,
    held: Held,
    pins: Pins,
    declared: Declared,
    vehicles: Vehicles,
    ledger: Ledger,
    /// The number of the coming solve, from 1. It moves on once a solve's contacts are followed.
    step: u64,
    /// That of the last solve.
    timing: Option<Timing>,
    /// [`traces::detections`] when the adapter last saw the world.
    detections: Option<u32>,
}

/// Removes all bodies, and with them all links.
fn emptied(mut evaluator: Evaluator) -> Evaluator {
    for body in evaluator.bodies().collect::<Vec<_>>() {
        // This fails only while verdicts are on their way, and then so does every step.
        let _ = evaluator.remove_body(body, false);
    }
    evaluator
}

impl Adapter {
    /// Makes an adapter, which takes over a world at its first step. The world may be running.
    ///
    /// The evaluator's gravity follows the world's. Its `length_unit` stays as you set it, and so do
    /// its other settings and profiles. If it has been stepped, its bodies are removed: to go on from a
    /// saved game, [restore](Self::restore) the whole adapter.
    pub fn new(evaluator: Evaluator) -> Self {
        Self {
            evaluator: if evaluator.totals().steps > 0 { emptied(evaluator) } else { evaluator },
            bodies: Bodies::default(),
            colliders: Colliders::default(),
            pairs: Pairs::default(),
            joints: Joints::default(),
            edits: Edits::default(),
            loans: Loans::default(),
            held: Held::default(),
            pins: Pins::default(),
            declared: Declared::default(),
            vehicles: Vehicles::default(),
            ledger: Ledger::default(),
            step: 1,
            timing: None,
            detections: None,
        }
    }

    /// Takes the place of `PhysicsWorld::step`.
    ///
    /// # Errors
    ///
    /// Those of the evaluator: an invalid gravity or `dt`, or a fault of its back end. Once the
    /// cause is mended, the next step goes on from where the world is.
    pub fn step(&mut self, world: &mut PhysicsWorld) -> Result<(), Error> {
        self.step_with_events(world, &(), &())
    }

    /// Takes the place of `PhysicsWorld::step_with_events`.
    ///
    /// `events` gets the collision events that its colliders ask for, and none that come only
    /// from freezing or thawing a body.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    pub fn step_with_events(
        &mut self,
        world: &mut PhysicsWorld,
        hooks: &dyn PhysicsHooks,
        events: &dyn EventHandler,
    ) -> Result<(), Error> {
        self.step_with(world, hooks, events, |world, events| {
            world.step_with_events(hooks, events);
        })
    }

    /// Like [`step_with_events`](Self::step_with_events), but you make the call to Rapier, to time
    /// it or to run it in a thread pool.
    ///
    /// `solve` must step the world once, with `hooks` and the handler that it is given.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    pub fn step_with(
        &mut self,
        world: &mut PhysicsWorld,
        hooks: &dyn PhysicsHooks,
        events: &dyn EventHandler,
        solve: impl FnOnce(&mut PhysicsWorld, &dyn EventHandler),
    ) -> Result<(), Error> {
        let result = self.before_solver(world, hooks).and_then(|()| {
            let raised = self.add_iterations(world)?;
            // Rapier writes this only when CCD splits the step, and clears it only when profiling.
            world.physics_pipeline.counters.ccd.num_substeps = 0;
            self.with_filter(world, events, solve);
            self.timing = Timing::of(world);
            warm_starts::restore_iterations(world, raised);
            self.after_solver(world)
        });
        self.finish(world, events, result)
    }

    /// Takes the place of `PhysicsWorld::detect_collisions`. A direct call is followed too, but costs the
    /// next step a [`resync`](Self::resync), and its handler gets the adapter's events among yours.
    ///
    /// # Errors
    ///
    /// If the evaluator cannot hold any more bodies or links.
    pub fn detect_collisions(
        &mut self,
        world: &mut PhysicsWorld,
        hooks: &dyn PhysicsHooks,
        events: &dyn EventHandler,
    ) -> Result<(), Error> {
        let result = self.follow_changes(world).and_then(|()| {
            self.with_filter(world, events, |world, events| world.detect_collisions(hooks, events));
            self.retype_again(world);
            self.follow_contacts(world)
        });
        self.finish(world, events, result)
    }

    /// Makes a call to Rapier, with a handler that stands before the user's.
    fn with_filter(
        &mut self,
        world: &mut PhysicsWorld,
        events: &dyn EventHandler,
        call: impl FnOnce(&mut PhysicsWorld, &dyn EventHandler),
    ) {
        self.ledger.deliver(world, events);
        call(world, &EventFilter::new(&mut self.ledger, &self.bodies, &self.colliders, events));
        self.detections = traces::detections(world);
    }

    fn finish(
        &mut self,
        world: &mut PhysicsWorld,
        events: &dyn EventHandler,
        result: Result<(), Error>,
    ) -> Result<(), Error> {
        self.ledger.deliver(world, events);
        if result.is_ok() {
            self.cover_own_traces(world);
        }
        // An error can leave changes half followed and transitions not carried out.
        self.edits.resync |= result.is_err();
        result.map_err(|error| self.with_name(error))
    }

    fn before_solver(
        &mut self,
        world: &mut PhysicsWorld,
        hooks: &dyn PhysicsHooks,
    ) -> Result<(), Error> {
        let dt = world.integration_parameters.dt;
        crate::numbers::non_negative("the world's dt", dt)?;
        self.follow_changes(world)?;
        if self.evaluator.settings().gravity() != world.gravity.to_array() {
            self.evaluator.set_gravity(world.gravity, true)?;
        }
        self.drop_abandoned_vehicles()?;
        self.review_pins(world)?;
        self.report_kinematic_bodies(world)?;
        self.look_ahead(world, hooks)?;
        self.begin_step(world)?;
        self.split_islands(world);
        Ok(())
    }

    fn after_solver(&mut self, world: &mut PhysicsWorld) -> Result<(), Error> {
        let simulated_sleepers = self.find_simulated_sleepers(world);
        self.take_back_idle_pushes(world);
        self.follow_contacts(world)?;
        self.held.thawed.clear();
        self.held.newly_frozen.clear();
        self.step += 1;
        self.report_active_bodies(world)?;
        self.follow_simulated_sleepers(world, &simulated_sleepers)?;
        self.group_stretched_joints(world)?;
        let ended = self.end_step(world);
        self.edits.velocities.clear();
        ended
    }

    /// Gives the world back to Rapier's own sleep, and returns the evaluator without the world's
    /// bodies, ready for another adapter.
    ///
    /// Frozen bodies become dynamic again, and every setting that the adapter changed gets your
    /// value back.
    pub fn release(mut self, world: &mut PhysicsWorld) -> Evaluator {
        self.release_bodies(world);
        self.release_colliders(world);
        emptied(self.evaluator)
    }

    /// Says why a body is in its state; `None` where [`handle`](Self::handle) gives that.
    ///
    /// # Errors
    ///
    /// If the back end is a GPU that cannot be read.
    pub fn explain(&self, body: RigidBodyHandle) -> Result<Option<crate::Explanation>, Error> {
        self.handle(body).map(|body| self.evaluator.explain(body)).transpose()
    }

    /// The evaluator, for its counts, events and explanations.
    pub fn evaluator(&self) -> &Evaluator {
        &self.evaluator
    }

    /// The evaluator, to change settings, profiles or the back end, or to wake bodies.
    ///
    /// Leave adding and removing bodies and links, and both phases of the step, to the adapter. A
    /// profile or limits that you give a body with `edit_body` stay with it.
    pub fn evaluator_mut(&mut self) -> &mut Evaluator {
        &mut self.evaluator
    }

    /// The evaluator's handle for a body: `None` before its first step, and while it is disabled.
    pub fn handle(&self, body: RigidBodyHandle) -> Option<BodyHandle> {
        self.bodies.handle(body)
    }

    /// Rapier's handle for one of the evaluator's bodies.
    ///
    /// A collider without a parent is a static body to the evaluator, and gives `None`.
    pub fn rapier_handle(&self, body: BodyHandle) -> Option<RigidBodyHandle> {
        self.bodies.rapier_handle(body)
    }

    /// A body's state as of the last step; `None` where [`handle`](Self::handle) gives that.
    pub fn state(&self, body: RigidBodyHandle) -> Option<State> {
        self.evaluator.state(self.handle(body)?).ok()
    }

    /// Whether a body is dynamic, but kinematic or fixed inside Rapier for now.
    pub fn is_frozen(&self, body: RigidBodyHandle) -> bool {
        self.bodies.is_frozen(body) && !self.loans.bodies.contains(&body)
    }
}

impl fmt::Debug for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Adapter")
            .field("counts", &self.evaluator.counts())
            .field("frozen", &self.held.frozen)
            .finish_non_exhaustive()
    }
}
