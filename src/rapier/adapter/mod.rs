//! The adapter, for either of Rapier's crates. `space` holds what differs between them.
//!
//! A step goes through these parts, each of which keeps its own state:
//!
//! | Part | Job |
//! |---|---|
//! | `mirror` | keeps the evaluator's bodies and links equal to the world's |
//! | `declared`, `vehicles` | links of which Rapier does not know |
//! | `pins` | bodies that must not freeze |
//! | `lookahead` | contacts with sleepers that the coming solve will find |
//! | `transitions` | runs the evaluator's two phases, and parks, freezes and frees bodies |
//! | `rim`, `in_step`, `filter` | hold the frozen bodies still for the length of Rapier's step |
//! | `loads`, `forces` | read Rapier's impulses, for the evaluator and for the user |

mod belts;
pub(super) mod contact_loads;
mod declared;
pub(super) mod description;
mod filter;
mod forces;
pub(super) mod freeze_groups;
mod in_step;
pub(super) mod joint_loads;
pub(super) mod loads;
mod lookahead;
mod migrate_v1;
pub(super) mod mirror;
pub(super) mod motion;
mod pins;
mod questions;
pub(super) mod records;
mod rim;
mod saving;
mod scales;
mod sets;
mod slots;
pub(super) mod solve;
mod takeover;
pub(super) mod timer;
mod transitions;
mod unlisted;
mod vehicles;

use serde::{Deserialize, Serialize};

pub use self::sets::Sets;
#[allow(unused_imports, reason = "only rapier3d has vehicles")]
pub(super) use self::vehicles::Wheels;

use self::declared::Declared;
use self::engine::prelude::{
    EventHandler, ImpulseJoint, ImpulseJointHandle, PhysicsHooks, PhysicsWorld, RigidBodyHandle,
};
use self::filter::{Events, Hooks};
use self::in_step::{InStep, Refresh};
use self::mirror::Mirror;
use self::pins::Pins;
use self::rim::Rim;
use self::solve::Timing;
use self::takeover::Takeover;
use self::vehicles::Vehicles;
use super::space::{self, engine};
use crate::{Error, Evaluator};

/// Keeps an [`Evaluator`] and one Rapier world in step, and carries out its decisions.
///
/// Its module's documentation has an example.
pub struct Adapter {
    mirror: Mirror,
    parts: Parts,
}

/// All but the mirror.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Parts {
    /// Until the first step.
    takeover: Option<Takeover>,
    rim: Rim,
    pins: Pins,
    declared: Declared,
    vehicles: Vehicles,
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
    /// The evaluator's gravity follows the world's. So does its `length_unit`, until you give it another
    /// value. If it has been stepped, its bodies are removed: to go on from a saved game,
    /// [restore](Self::restore) the whole adapter.
    pub fn new(evaluator: Evaluator) -> Self {
        let evaluator = if evaluator.totals().steps > 0 { emptied(evaluator) } else { evaluator };
        let parts = Parts { takeover: Some(Takeover::default()), ..Parts::default() };
        Self { mirror: Mirror::new(evaluator), parts }
    }

    /// Takes the place of `PhysicsWorld::step`.
    ///
    /// # Errors
    ///
    /// Those of the evaluator: an invalid gravity, `length_unit` or `dt`, or a fault of its back end. Once
    /// the cause is mended, the next step goes on from where the world is.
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
        self.step_with(world, hooks, events, PhysicsWorld::step_with_events)
    }

    /// Like [`step_with_events`](Self::step_with_events), but you make the call to Rapier, to time
    /// it or to run it in a thread pool.
    ///
    /// `solve` must step the world once, with the hooks and the handler that it is given. They call yours.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    pub fn step_with(
        &mut self,
        world: &mut PhysicsWorld,
        hooks: &dyn PhysicsHooks,
        events: &dyn EventHandler,
        solve: impl FnOnce(&mut PhysicsWorld, &dyn PhysicsHooks, &dyn EventHandler),
    ) -> Result<(), Error> {
        let result = self.before_solver(world, hooks).and_then(|()| {
            // Rapier writes this only when CCD splits the step, and clears it only when profiling.
            world.physics_pipeline.counters.ccd.num_substeps = 0;
            let changes = self.call_rapier(world, Refresh::Step, (hooks, events), solve);
            self.mirror.timing = Timing::of(world);
            self.after_solver(world, changes)
        });
        self.finish(world, events, result)
    }

    /// Takes the place of `PhysicsWorld::detect_collisions`. A direct call is followed too, but costs the
    /// next step a [`resync`](Self::resync), and repeats the start of some contacts between frozen bodies.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    pub fn detect_collisions(
        &mut self,
        world: &mut PhysicsWorld,
        hooks: &dyn PhysicsHooks,
        events: &dyn EventHandler,
    ) -> Result<(), Error> {
        let result = self.follow_changes(world).and_then(|()| {
            let detect = PhysicsWorld::detect_collisions;
            let changes = self.call_rapier(world, Refresh::Detection, (hooks, events), detect);
            self.mirror.follow_contacts(world, changes)
        });
        self.finish(world, events, result)
    }

    fn follow_changes(&mut self, world: &mut PhysicsWorld) -> Result<(), Error> {
        if let Some(takeover) = &self.parts.takeover {
            takeover.prepare(world)?;
            self.parts.takeover = None;
        }
        self.mirror.follow_changes(world)?;
        let Parts { declared, pins, .. } = &mut self.parts;
        pins.recheck(declared.follow(&mut self.mirror, world)?);
        Ok(())
    }

    fn before_solver(
        &mut self,
        world: &mut PhysicsWorld,
        hooks: &dyn PhysicsHooks,
    ) -> Result<(), Error> {
        crate::numbers::non_negative("the world's dt", world.integration_parameters.dt)?;
        self.follow_changes(world)?;
        let Self { mirror, parts: Parts { pins, declared, vehicles, .. } } = self;
        vehicles.drop_abandoned(mirror)?;
        pins.review(mirror, world, &|body| declared.names(body) || vehicles.contains(body))?;
        mirror.bodies.report_kinematic(&mut mirror.evaluator, world)?;
        lookahead::link_coming_contacts(mirror, world, hooks)?;
        transitions::begin_step(mirror, pins, world)
    }

    /// Makes a call to Rapier with the frozen bodies held still, and returns the contacts that changed.
    fn call_rapier(
        &mut self,
        world: &mut PhysicsWorld,
        refresh: Refresh,
        (hooks, events): (&dyn PhysicsHooks, &dyn EventHandler),
        call: impl FnOnce(&mut PhysicsWorld, &dyn PhysicsHooks, &dyn EventHandler),
    ) -> Vec<mirror::Change> {
        let Self { mirror, parts: Parts { rim, .. } } = self;
        mirror.pairs.ledger.deliver(world, events);
        mirror.bodies.stir_rewired(world);
        rim.update(mirror, world);
        let in_step = InStep::begin(mirror, rim, refresh, world);

        let Mirror { bodies, pairs, .. } = mirror;
        let events = Events::new(bodies, &mut pairs.ledger, events);
        call(world, &Hooks { bodies, pairs: &pairs.by_key, user: hooks }, &events);
        let changes = events.into_changes();

        in_step.end(&mut mirror.bodies, world);
        mirror.detections = Some(records::detections(world));
        changes
    }

    fn after_solver(
        &mut self,
        world: &mut PhysicsWorld,
        changes: Vec<mirror::Change>,
    ) -> Result<(), Error> {
        let Self { mirror, parts: Parts { rim, pins, vehicles, .. } } = self;
        mirror.bodies.end_hurry(world);
        vehicles.take_back_idle_pushes(world);
        let rewired = std::mem::take(&mut mirror.bodies.rewired);
        mirror.follow_contacts(world, changes)?;
        mirror.drop_pairs_not_found(world, &rewired)?;
        transitions::follow_simulated_sleepers(mirror, rim, world)?;
        mirror.step += 1;
        mirror.bodies.report_active(&mut mirror.evaluator, &mut mirror.edits, world)?;
        freeze_groups::group_stretched_joints(mirror, world)?;
        let ended = transitions::end_step(mirror, pins, world);
        mirror.edits.velocities.clear();
        ended
    }

    fn finish(
        &mut self,
        world: &mut PhysicsWorld,
        events: &dyn EventHandler,
        result: Result<(), Error>,
    ) -> Result<(), Error> {
        self.mirror.pairs.ledger.deliver(world, events);
        if result.is_ok() {
            timer::cover_own_wakes(world);
        }
        // An error can leave changes half followed and transitions not carried out.
        self.mirror.edits.resync |= result.is_err();
        result.map_err(|error| self.with_name(error))
    }

    /// Gives the world back to Rapier's own sleep, and returns the evaluator without the world's
    /// bodies, ready for another adapter.
    ///
    /// Each body gets its own sleep settings back. Frozen bodies wake, and the next step reports the
    /// contacts between them as started.
    pub fn release(mut self, world: &mut PhysicsWorld) -> Evaluator {
        if let Some(takeover) = &self.parts.takeover {
            takeover.mend_stand_ins(world);
        }
        self.mirror.bodies.release_all(world);
        emptied(self.mirror.evaluator)
    }

    /// Makes the next step compare the whole world with the evaluator's copy.
    ///
    /// Call it after an edit of which Rapier keeps no list: one of an impulse joint without the wake
    /// flag. What changed wakes. It costs time in proportion to the world.
    pub fn resync(&mut self) {
        self.mirror.edits.resync = true;
    }

    /// Takes the place of `world.impulse_joints.get_mut`, for a joint that you write at every step.
    ///
    /// With `wake`, a change wakes the joint's bodies. Writing the same value again does not.
    pub fn impulse_joint_mut<'w>(
        &mut self,
        world: &'w mut PhysicsWorld,
        joint: ImpulseJointHandle,
        wake: bool,
    ) -> Option<&'w mut ImpulseJoint> {
        self.mirror.edits.joints.push((joint, wake));
        world.impulse_joints.get_mut(joint, false)
    }

    /// Keeps a body from ever being frozen, or lets it be again. It then falls asleep only when all that
    /// is awake in its island does.
    pub fn set_can_freeze(&mut self, body: RigidBodyHandle, can_freeze: bool) {
        self.parts.pins.set_by_user(body, !can_freeze);
    }

    /// Links two bodies that act on each other through your own code: a rope, a magnet, a hovering
    /// craft and its pad. They then sleep and wake as if a joint held them, and neither is frozen.
    ///
    /// The link lasts until you retract it or remove one of the bodies. Declaring it again, or
    /// between a body and itself, does nothing.
    pub fn declare_link(&mut self, a: RigidBodyHandle, b: RigidBodyHandle) {
        self.parts.declared.declare(a, b);
    }

    /// Ends a [declared](Self::declare_link) link, which wakes its bodies.
    pub fn retract_link(&mut self, a: RigidBodyHandle, b: RigidBodyHandle) {
        self.parts.declared.retract(a, b);
    }

    #[allow(dead_code, reason = "only rapier3d has vehicles")]
    pub(super) fn follow_wheels(
        &mut self,
        world: &mut PhysicsWorld,
        chassis: RigidBodyHandle,
        wheels: Wheels,
    ) -> Result<(), Error> {
        let Parts { pins, vehicles, .. } = &mut self.parts;
        pins.recheck((!vehicles.contains(chassis)).then_some(chassis));
        vehicles.follow(&mut self.mirror, world, chassis, wheels)
    }

    /// The evaluator, to change settings, profiles or the back end, or to wake bodies.
    ///
    /// Leave adding and removing bodies and links, and both phases of the step, to the adapter. A
    /// profile or limits that you give a body with `edit_body` stay with it.
    pub fn evaluator_mut(&mut self) -> &mut Evaluator {
        &mut self.mirror.evaluator
    }
}
