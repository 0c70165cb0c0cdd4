//! The table of Rapier's rigid bodies: what they are, and how they move.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::description::{describe, is_wild, kind_of, tame_motion, user_forces, with_own_sleep};
use super::edits::Edits;
use super::engine::prelude::{LockedAxes, PhysicsWorld, RigidBody, RigidBodyHandle, RigidBodyType};
use super::motion::{Place, kinematic_velocity, velocities};
use super::slots::Slots;
use super::solve::Timing;
use super::space;
use super::timer::{OwnSleep, looks_frozen, was_woken};
use crate::{Body, BodyHandle, BodyKind, Error, Evaluator, Motion, State, Wake};

/// What the adapter has done to a dynamic body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hold {
    Free,
    /// Asleep in Rapier with its whole island, or free to fall asleep as soon as that allows.
    Parked,
    /// Cut off from other frozen bodies, and locked in any step in which Rapier may move it.
    Frozen,
}

/// An enabled body.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tracked {
    pub handle: BodyHandle,
    pub kind: BodyKind,
    pub hold: Hold,
    /// Whether the adapter has told the evaluator that it cannot freeze.
    pub pinned: bool,
    /// See [`is_wild`].
    pub is_wild: bool,
    pub dominance: i8,
    /// Whether the user has locked all its translations.
    pub only_turns: bool,
    pub own: OwnSleep,
    /// Where it was when last seen.
    pub place: Place,
    /// Rapier's linear and angular velocity then, if it is free.
    pub velocity: [Vec3; 2],
    /// Whether Rapier itself had set its timer to zero then.
    pub was_restless: bool,
    /// Whether it is frozen, and was awake to Rapier then.
    pub was_held: bool,
    /// The step at which its loads were last read for freezing.
    pub frozen_at: u64,
    /// The step at which Rapier finds its contacts anew, although it has not moved.
    pub refreshed: u64,
    /// The step at which it was added.
    pub born: u64,
    /// The solve whose impulses Rapier keeps while it is parked.
    pub last_solve: Option<Timing>,
}

/// What an edit changed of a body, beyond the evaluator's copy of it.
pub struct Changed {
    pub kind: bool,
    /// What decides whether it [sleeps only together](Bodies::must_sleep_together) with others.
    pub standing: bool,
    /// It may meet a sleeper that it was not about to.
    pub course: bool,
}

/// The two-way map between Rapier's bodies and the evaluator's.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bodies {
    /// `None` for a disabled body, which the evaluator does not hold.
    pub slots: Slots<Option<Tracked>>,
    /// Whether any has ever asked for more solver iterations.
    pub may_have_substeps: bool,
    /// Whether the policy lets any freeze.
    pub may_freeze: bool,
    /// The number of frozen bodies.
    #[serde(skip)]
    pub frozen: usize,
    /// None of them has less mass than this.
    pub lightest: f32,
    /// Nor a lower impact speed than this.
    pub touchiest: f32,
    /// Those whose links Rapier must cut or restore in the coming step, as after freezing or thawing.
    pub rewired: Vec<RigidBodyHandle>,
    /// Whether that has woken a body since the last solve, and with it any parked ones of its island.
    pub stirred: bool,
    /// Whether a parked body was woken or touched since the last solve.
    pub disturbed: bool,
    /// Parked with no delay, for one step.
    pub hurried: Vec<RigidBodyHandle>,
    /// The kinematic bodies that move in this step.
    #[serde(skip)]
    pub moving: Vec<RigidBodyHandle>,
    #[serde(skip)]
    by_handle: Vec<RigidBodyHandle>,
    /// By the index of their handles.
    #[serde(skip)]
    kinematic: BTreeMap<usize, RigidBodyHandle>,
    #[serde(skip)]
    motions: Vec<Motion>,
}

fn only_turns(body: &RigidBody) -> bool {
    body.locked_axes().contains(LockedAxes::TRANSLATION_LOCKED)
}

impl Bodies {
    /// Enters a body in the tables that follow from `slots`.
    pub fn index(&mut self, body: RigidBodyHandle) {
        let Some(&Tracked { handle, kind, .. }) = self.get(body) else { return };
        if self.by_handle.len() <= handle.index() {
            self.by_handle.resize(handle.index() + 1, RigidBodyHandle::invalid());
        }
        self.by_handle[handle.index()] = body;
        if kind == BodyKind::Kinematic {
            self.kinematic.insert(handle.index(), body);
        } else {
            self.kinematic.remove(&handle.index());
        }
    }

    pub fn get(&self, body: RigidBodyHandle) -> Option<&Tracked> {
        self.slots.get(body.0)?.as_ref()
    }

    pub fn get_mut(&mut self, body: RigidBodyHandle) -> Option<&mut Tracked> {
        self.slots.get_mut(body.0)?.as_mut()
    }

    pub fn handle(&self, body: RigidBodyHandle) -> Option<BodyHandle> {
        self.get(body).map(|tracked| tracked.handle)
    }

    pub fn rapier_handle(&self, handle: BodyHandle) -> Option<RigidBodyHandle> {
        let body = *self.by_handle.get(handle.index())?;
        (self.handle(body)? == handle).then_some(body)
    }

    pub fn hold(&self, body: RigidBodyHandle) -> Option<Hold> {
        self.get(body).map(|tracked| tracked.hold)
    }

    pub fn is_frozen(&self, body: RigidBodyHandle) -> bool {
        self.hold(body) == Some(Hold::Frozen)
    }

    pub fn are_frozen(&self, ends: [Option<RigidBodyHandle>; 2]) -> bool {
        ends.into_iter().all(|end| end.is_some_and(|end| self.is_frozen(end)))
    }

    pub fn is_dynamic(&self, body: RigidBodyHandle) -> bool {
        self.get(body).is_some_and(|tracked| tracked.kind == BodyKind::Dynamic)
    }

    /// Whether one of two dynamic bodies that touch cannot give way to the other, as it dominates or only
    /// turns. Were the other frozen, Rapier would find no force between them, or one without bound.
    pub fn must_sleep_together(&self, ends: [BodyHandle; 2]) -> bool {
        let dynamic =
            |end| self.get(self.rapier_handle(end)?).filter(|it| it.kind == BodyKind::Dynamic);
        let both = dynamic(ends[0]).zip(dynamic(ends[1]));
        both.is_some_and(|(a, b)| a.dominance != b.dominance || a.only_turns || b.only_turns)
    }

    pub fn set_hold(&mut self, body: RigidBodyHandle, hold: Hold) {
        let Some(tracked) = self.get_mut(body) else { return };
        let was_frozen = std::mem::replace(&mut tracked.hold, hold) == Hold::Frozen;
        if was_frozen != (hold == Hold::Frozen) {
            tracked.velocity = Default::default();
            self.frozen = if was_frozen { self.frozen - 1 } else { self.frozen + 1 };
            self.rewired.push(body);
        }
    }

    /// Gives the evaluator a new body. Returns whether it arrives asleep.
    pub fn adopt(
        &mut self,
        evaluator: &mut Evaluator,
        (body, rigid): (RigidBodyHandle, &RigidBody),
        step: u64,
    ) -> Result<bool, Error> {
        let (kind, place, velocity) = (kind_of(rigid), Place::of(rigid), velocities(rigid));
        let (own, is_wild) = (OwnSleep::usual().updated_from(rigid), is_wild(rigid));
        // One that was copied or saved while frozen has lost the loads under which it slept.
        let was_frozen = looks_frozen(rigid);
        let asleep = kind == BodyKind::Dynamic && rigid.is_sleeping() && !was_frozen;
        let new = describe(rigid, user_forces(rigid), Body::new(kind))
            .with_motion(tame_motion(place.moving(velocity[0], velocity[1])))
            .with_asleep(asleep && !is_wild);
        let handle = evaluator.add_body(&with_own_sleep(new, OwnSleep::usual(), own))?;
        let tracked = Tracked {
            handle,
            kind,
            hold: Hold::Free,
            pinned: false,
            is_wild,
            dominance: rigid.dominance_group(),
            only_turns: only_turns(rigid),
            own,
            place,
            velocity,
            was_restless: false,
            was_held: false,
            frozen_at: 0,
            refreshed: 0,
            born: step,
            last_solve: None,
        };
        self.slots.insert(body.0, Some(tracked));
        self.rewired.extend(was_frozen.then_some(body));
        Ok(asleep)
    }

    /// Brings the evaluator's copy of a known body up to date.
    ///
    /// `push` is the change of linear and angular velocity that the user made.
    pub fn update(
        &mut self,
        evaluator: &mut Evaluator,
        (body, rigid): (RigidBodyHandle, &RigidBody),
        push: [Vec3; 2],
        wake: Wake,
    ) -> Result<Option<Changed>, Error> {
        let Some(tracked) = self.get_mut(body) else { return Ok(None) };
        let (handle, hold, old) = (tracked.handle, tracked.hold, evaluator.body(tracked.handle)?);
        let (kind, place, last) = (kind_of(rigid), Place::of(rigid), old.motion());
        let moved = std::mem::replace(&mut tracked.place, place) != place;
        let mut motion = place.moving(
            Vec3::from(last.velocity) + push[0],
            Vec3::from(last.angular_velocity) + push[1],
        );
        if !moved {
            (motion.position, motion.rotation) = (last.position, last.rotation);
        }
        let own = tracked.own.updated_from(rigid);
        let new = describe(rigid, user_forces(rigid), old.with_kind(kind));
        let new = new.with_motion(tame_motion(motion));
        let new = with_own_sleep(new, std::mem::replace(&mut tracked.own, own), own);
        let standing = (rigid.dominance_group(), only_turns(rigid));
        let mut changed = Changed {
            kind: std::mem::replace(&mut tracked.kind, kind) != kind,
            standing: (tracked.dominance, tracked.only_turns) != standing,
            course: push != [Vec3::ZERO; 2],
        };
        (tracked.dominance, tracked.only_turns) = standing;
        (tracked.is_wild, tracked.velocity) = (is_wild(rigid), velocities(rigid));
        // The user has replaced its sleep settings, or the world is not the one that was last stepped.
        let is_unlike_its_hold = looks_frozen(rigid) != (hold == Hold::Frozen);
        let must_wake = changed.standing
            || kind == BodyKind::Dynamic && (tracked.is_wild || is_unlike_its_hold);
        self.rewired.extend(is_unlike_its_hold.then_some(body));
        if changed.kind {
            self.set_hold(body, Hold::Free);
        }

        // Rapier's wake flag says nothing about what rests on a fixed or kinematic body.
        let always_wakes = changed.kind || (moved && kind != BodyKind::Dynamic);
        // Most of Rapier's setters leave a sign of it only on a body that sleeps there.
        let always_wakes = always_wakes
            || kind == BodyKind::Dynamic
                && (hold != Hold::Parked || wake != Wake::No)
                && new.with_motion(last).with_force(old.force()).with_torque(old.torque()) != old;
        if new != old {
            evaluator.edit_body(handle, &new, if always_wakes { Wake::Strong } else { wake })?;
        }
        if must_wake {
            evaluator.wake(handle, Wake::Strong)?;
        }
        changed.course |= changed.kind || moved && (wake != Wake::No || always_wakes);
        Ok(Some(changed))
    }

    /// Returns the evaluator's handle, if it had one.
    pub fn remove(&mut self, body: RigidBodyHandle) -> Option<BodyHandle> {
        self.set_hold(body, Hold::Free);
        let handle = self.slots.remove(body.0)??.handle;
        self.kinematic.remove(&handle.index());
        Some(handle)
    }

    /// Tells the evaluator how kinematic bodies are about to move, so that riders wake in time.
    pub fn report_kinematic(
        &mut self,
        evaluator: &mut Evaluator,
        world: &PhysicsWorld,
    ) -> Result<(), Error> {
        let inv_dt = world.integration_parameters.inv_dt();
        self.moving.clear();
        for &body in self.kinematic.values() {
            let (Some(rigid), Some(Some(tracked))) =
                (world.bodies.get(body), self.slots.get_mut(body.0))
            else {
                continue;
            };
            let (velocity, spin) = kinematic_velocity(rigid, inv_dt);
            let (velocity, spin) = (space::linear(velocity), space::angular(spin));
            let place = Place::of(rigid);
            let moves = velocity != Vec3::ZERO || spin != Vec3::ZERO || place != tracked.place;
            if moves || evaluator.state(tracked.handle)? == State::Awake {
                tracked.place = place;
                evaluator.report(tracked.handle, &place.moving(velocity, spin))?;
            }
            if moves {
                self.moving.push(body);
            }
        }
        Ok(())
    }

    /// Reports the motion of the active set.
    pub fn report_active(
        &mut self,
        evaluator: &mut Evaluator,
        edits: &mut Edits,
        world: &PhysicsWorld,
    ) -> Result<(), Error> {
        let inv_dt = world.integration_parameters.inv_dt();
        let Self { slots, by_handle, motions, .. } = self;
        motions.clear();
        let mut unusual = Vec::new();
        for &handle in evaluator.active() {
            let body = by_handle.get(handle.index()).copied();
            let found = body.and_then(|body| {
                let tracked = slots.get_mut(body.0)?.as_mut()?;
                let rigid = world.bodies.get(body)?;
                (tracked.handle == handle).then_some((body, rigid, tracked))
            });
            let Some((body, rigid, tracked)) = found else {
                edits.rescan = true;
                motions.push(evaluator.motion(handle).unwrap_or(Motion::IDENTITY));
                continue;
            };
            // A step of no length measures nothing.
            let motion = match inv_dt {
                0.0 => evaluator.motion(handle)?,
                _ => tracked.place.advance(rigid, inv_dt),
            };
            // This has the evaluator keep the body awake, and list it.
            let unknown = Motion { velocity: [f32::INFINITY; 3], ..motion };
            motions.push(if tracked.is_wild { unknown } else { motion });
            tracked.velocity = velocities(rigid);
            tracked.was_restless = was_woken(rigid.activation());
            let plain = rigid.body_type() == RigidBodyType::Dynamic;
            if !plain || !rigid.is_enabled() || rigid.is_sleeping() {
                unusual.push((body, handle));
            }
        }
        evaluator.report_all(motions)?;

        for (body, handle) in unusual {
            let rigid = &world.bodies[body];
            if !rigid.is_enabled() || !rigid.is_dynamic() {
                edits.unseen.push(body);
            } else if rigid.is_sleeping() {
                edits.slept_in_rapier.push(body);
            } else if !rigid.activation().is_eligible_for_sleep() {
                // A soft body's frame can stand still while its particles move.
                evaluator.wake(handle, Wake::Strong)?;
            }
        }
        Ok(())
    }
}
