//! Follows Rapier's rigid bodies: what they are, and how they move.

use std::collections::BTreeMap;

use rapier3d::prelude::{PhysicsWorld, RigidBodyChanges, RigidBodyHandle, RigidBodyType, Vector};
use serde::{Deserialize, Serialize};

use super::Adapter;
use super::description::{describe, is_usable, is_wild, kind_of, tame_motion, with_own_sleep};
use super::holding::Hold;
use super::motion::{Place, kinematic_velocity};
use super::slots::Slots;
use super::solve::Timing;
use super::timer::{OwnSleep, looks_frozen, was_woken};
use super::traces::{body_changes, user_forces};
use crate::{Body, BodyHandle, BodyKind, Error, Motion, State, Wake};

/// An enabled body.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tracked {
    pub handle: BodyHandle,
    /// The kind that the user gave it, also while it is frozen.
    pub kind: BodyKind,
    pub hold: Hold,
    /// Its type while it is frozen.
    pub frozen_as: RigidBodyType,
    /// Whether the adapter has told the evaluator that it cannot freeze.
    pub pinned: bool,
    /// See [`is_wild`].
    is_wild: bool,
    dominance: i8,
    pub own: OwnSleep,
    /// Where the evaluator last heard that it is.
    pub place: Place,
    /// Rapier's linear and angular velocity then, if it is free.
    pub velocity: [Vector; 2],
    /// Whether Rapier itself had set its timer to zero then.
    pub was_restless: bool,
    /// The step at which its loads were last read for freezing.
    pub frozen_at: u64,
    /// The step at which Rapier finds its contacts anew, although it has not moved.
    pub refreshed: u64,
    /// The step at which it was added.
    pub born: u64,
    /// The solve whose impulses Rapier keeps while it is parked.
    pub last_solve: Option<Timing>,
}

/// The two-way map between Rapier's bodies and the evaluator's.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Bodies {
    /// `None` for a disabled body, which the evaluator does not hold.
    pub slots: Slots<Option<Tracked>>,
    /// Whether any has ever asked for more solver iterations.
    pub may_have_substeps: bool,
    #[serde(skip)]
    by_handle: Vec<RigidBodyHandle>,
    /// By the index of their handles.
    #[serde(skip)]
    kinematic: BTreeMap<usize, RigidBodyHandle>,
    /// The kinematic bodies that move in this step.
    #[serde(skip)]
    pub moving: Vec<RigidBodyHandle>,
    #[serde(skip)]
    motions: Vec<Motion>,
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

    pub fn is_dynamic(&self, body: RigidBodyHandle) -> bool {
        self.get(body).is_some_and(|tracked| tracked.kind == BodyKind::Dynamic)
    }

    /// Whether one of two dynamic bodies dominates the other. Rapier would find no force between them
    /// if the lesser were frozen, and so they sleep only together.
    pub fn are_unequal(&self, ends: [BodyHandle; 2]) -> bool {
        let dynamic =
            |end| self.get(self.rapier_handle(end)?).filter(|it| it.kind == BodyKind::Dynamic);
        dynamic(ends[0]).zip(dynamic(ends[1])).is_some_and(|(a, b)| a.dominance != b.dominance)
    }
}

impl Adapter {
    /// Brings the evaluator's copy of a body up to date, adding or removing it as needed.
    ///
    /// `push` is the change of linear and angular velocity that the user made.
    pub(super) fn follow_body(
        &mut self,
        world: &mut PhysicsWorld,
        body: RigidBodyHandle,
        push: [Vector; 2],
        wake: Wake,
    ) -> Result<(), Error> {
        let Some(rigid) = world.bodies.get(body) else {
            return self.forget_body(world, body);
        };
        if let Some(removed) = self.bodies.slots.displaced_by(body.0) {
            self.forget_body(world, RigidBodyHandle(removed))?;
        } else if self
            .bodies
            .get(body)
            .is_some_and(|it| it.hold == Hold::Frozen && it.frozen_as != rigid.body_type())
        {
            self.note_thawed(world, body);
            self.held.lent_frozen.push(body);
        } else if looks_frozen(rigid)
            && self.bodies.hold(body).is_some_and(|it| it != Hold::Frozen)
            && !self.held.hurried.contains(&body)
        {
            // The world is from another moment than the adapter.
            world.bodies[body].set_body_type(RigidBodyType::Dynamic, true);
        }
        let rigid = &world.bodies[body];
        self.bodies.may_have_substeps |= rigid.additional_solver_iterations() > 0;
        if !is_usable(rigid) {
            if body_changes(rigid).contains(RigidBodyChanges::POSITION) {
                self.edits.colliders.extend(rigid.colliders());
            }
            self.forget_body(world, body)?;
            self.bodies.slots.insert(body.0, None);
            return Ok(());
        }
        let Some(tracked) = self.bodies.get_mut(body) else {
            return self.adopt_body(world, body);
        };

        let old = self.evaluator.body(tracked.handle)?;
        let kind = if tracked.hold == Hold::Frozen { BodyKind::Dynamic } else { kind_of(rigid) };
        let forces = self.held.forces.get(&body).copied().unwrap_or_else(|| user_forces(rigid));
        let (place, last) = (Place::of(rigid), old.motion());
        let moved = std::mem::replace(&mut tracked.place, place) != place;
        let mut motion = place.moving(
            Vector::from(last.velocity) + push[0],
            Vector::from(last.angular_velocity) + push[1],
        );
        if !moved {
            (motion.position, motion.rotation) = (last.position, last.rotation);
        }
        let own = tracked.own.updated_from(rigid);
        let new = describe(rigid, forces, old.with_kind(kind)).with_motion(tame_motion(motion));
        let new = with_own_sleep(new, std::mem::replace(&mut tracked.own, own), own);
        let changed_kind = std::mem::replace(&mut tracked.kind, kind) != kind;
        let dominance = rigid.dominance_group();
        let changed_dominance = std::mem::replace(&mut tracked.dominance, dominance) != dominance;
        (tracked.is_wild, tracked.velocity) =
            (is_wild(rigid, forces), [rigid.linvel(), rigid.angvel()]);
        let (handle, must_wake) =
            (tracked.handle, changed_dominance || tracked.is_wild && kind == BodyKind::Dynamic);
        if changed_kind {
            tracked.hold = Hold::Free;
        }

        // Rapier's wake flag says nothing about what rests on a fixed or kinematic body.
        let always_wakes = changed_kind || (moved && kind != BodyKind::Dynamic);
        // Most of Rapier's setters leave a sign of it only on a body that sleeps there.
        let always_wakes = always_wakes
            || kind == BodyKind::Dynamic
                && (tracked.hold != Hold::Parked || wake != Wake::No)
                && new.with_motion(last).with_force(old.force()).with_torque(old.torque()) != old;
        if new != old {
            self.evaluator.edit_body(
                handle,
                &new,
                if always_wakes { Wake::Strong } else { wake },
            )?;
        }
        if must_wake {
            self.evaluator.wake(handle, Wake::Strong)?;
        }
        if changed_dominance || changed_kind {
            self.follow_dominance(handle)?;
        }
        if changed_kind || moved && (wake != Wake::No || always_wakes) || push != [Vector::ZERO; 2]
        {
            self.edits.placed.extend(rigid.colliders());
        }
        if push[0] != Vector::ZERO {
            self.edits.velocities.insert(body, rigid.linvel());
        }
        if changed_kind {
            self.follow_attachments(world, body);
        }
        self.take_timer(world, body);
        Ok(())
    }

    fn adopt_body(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) -> Result<(), Error> {
        let is_new = body_changes(&world.bodies[body]) == RigidBodyChanges::all();
        let rigid = &mut world.bodies[body];
        if looks_frozen(rigid) {
            // It was copied or saved while frozen.
            rigid.set_body_type(RigidBodyType::Dynamic, true);
        }
        // Rapier leaves this until its next step.
        rigid.recompute_mass_properties_from_colliders(&world.colliders);
        let (kind, place) = (kind_of(rigid), Place::of(rigid));
        let own = OwnSleep::usual().updated_from(rigid);
        let forces = user_forces(rigid);
        let is_wild = is_wild(rigid, forces);
        let asleep = kind == BodyKind::Dynamic && rigid.is_sleeping();
        let new = describe(rigid, forces, Body::new(kind))
            .with_motion(tame_motion(place.moving(rigid.linvel(), rigid.angvel())))
            .with_asleep(asleep && !is_wild);
        let handle = self.evaluator.add_body(&with_own_sleep(new, OwnSleep::usual(), own))?;
        let tracked = Tracked {
            handle,
            kind,
            hold: Hold::Free,
            frozen_as: RigidBodyType::Fixed,
            pinned: false,
            is_wild,
            dominance: rigid.dominance_group(),
            own,
            place,
            velocity: [rigid.linvel(), rigid.angvel()],
            was_restless: false,
            frozen_at: 0,
            refreshed: 0,
            born: self.step,
            last_solve: None,
        };
        self.bodies.slots.insert(body.0, Some(tracked));
        self.follow_attachments(world, body);
        self.take_timer(world, body);
        if asleep {
            // If Rapier knows the body already, it has a reason for waking it in the coming step.
            if is_new {
                self.park_unsolved(world, body)
            } else {
                self.park(world, body)
            }
            self.held.unsettled.push(body);
        }
        Ok(())
    }

    /// Queues what depends on the kind of a body that is new, or of a new kind.
    fn follow_attachments(&mut self, world: &PhysicsWorld, body: RigidBodyHandle) {
        self.bodies.index(body);
        self.edits.recheck.extend(world.bodies[body].colliders());
        let joints = world.impulse_joints.attached_joints(body);
        self.edits.joints.extend(joints.map(|(.., joint, _)| (joint, true)));
        self.declared.recheck(body);
    }

    /// Removes a body from the evaluator, which wakes what it was linked to.
    pub(super) fn forget_body(
        &mut self,
        world: &mut PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Result<(), Error> {
        self.release_body(world, body);
        if world.bodies.contains(body) {
            let joints = world.impulse_joints.attached_joints(body);
            self.edits.joints.extend(joints.map(|(.., joint, _)| (joint, true)));
        } else {
            self.pins.forget(body);
            self.declared.recheck(body);
        }
        let Some(Some(tracked)) = self.bodies.slots.remove(body.0) else {
            return Ok(());
        };
        if tracked.kind == BodyKind::Kinematic {
            self.bodies.kinematic.remove(&tracked.handle.index());
        }
        self.remove_linked(tracked.handle)
    }

    /// Tells the evaluator how kinematic bodies are about to move, so that riders wake in time.
    pub(super) fn report_kinematic_bodies(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        let inv_dt = world.integration_parameters.inv_dt();
        let Bodies { slots, kinematic, moving, .. } = &mut self.bodies;
        moving.clear();
        for &body in kinematic.values() {
            let (Some(rigid), Some(Some(tracked))) =
                (world.bodies.get(body), slots.get_mut(body.0))
            else {
                continue;
            };
            let (velocity, spin) = kinematic_velocity(rigid, inv_dt);
            let place = Place::of(rigid);
            let moves = velocity != Vector::ZERO || spin != Vector::ZERO || place != tracked.place;
            if moves || self.evaluator.state(tracked.handle)? == State::Awake {
                tracked.place = place;
                self.evaluator.report(tracked.handle, &place.moving(velocity, spin))?;
            }
            if moves {
                moving.push(body);
            }
        }
        Ok(())
    }

    /// Reports the motion of the active set.
    pub(super) fn report_active_bodies(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        let inv_dt = world.integration_parameters.inv_dt();
        let Bodies { slots, by_handle, motions, .. } = &mut self.bodies;
        motions.clear();
        let mut unusual = Vec::new();
        for &handle in self.evaluator.active() {
            let body = by_handle.get(handle.index()).copied();
            let found = body.and_then(|body| {
                let tracked = slots.get_mut(body.0)?.as_mut()?;
                let rigid = world.bodies.get(body)?;
                (tracked.handle == handle).then_some((body, rigid, tracked))
            });
            let Some((body, rigid, tracked)) = found else {
                self.edits.rescan = true;
                motions.push(self.evaluator.motion(handle).unwrap_or(Motion::IDENTITY));
                continue;
            };
            // A step of no length measures nothing.
            let motion = match inv_dt {
                0.0 => self.evaluator.motion(handle)?,
                _ => tracked.place.advance(rigid, inv_dt),
            };
            // This has the evaluator keep the body awake, and list it.
            let unknown = Motion { velocity: [f32::INFINITY; 3], ..motion };
            motions.push(if tracked.is_wild { unknown } else { motion });
            tracked.velocity = [rigid.linvel(), rigid.angvel()];
            tracked.was_restless = was_woken(rigid.activation());
            let plain = rigid.body_type() == RigidBodyType::Dynamic;
            if !plain || !rigid.is_enabled() || rigid.is_sleeping() {
                unusual.push((body, handle));
            }
        }
        self.evaluator.report_all(motions)?;

        for (body, handle) in unusual {
            let rigid = &world.bodies[body];
            if !rigid.is_enabled() || !rigid.is_dynamic() {
                self.edits.unseen.push(body);
            } else if rigid.is_sleeping() {
                self.held.slept_in_rapier.push(body);
            } else if !rigid.activation().is_eligible_for_sleep() {
                // A soft body's frame can stand still while its particles move.
                self.evaluator.wake(handle, Wake::Strong)?;
            }
        }
        Ok(())
    }
}
