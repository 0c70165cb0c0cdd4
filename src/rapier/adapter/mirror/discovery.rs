//! Finds what the user did to the world since the last step, and follows it in order.
//!
//! Rapier's own lists say what to look at, so the cost is that of the changes. Where they do not add
//! up to the sizes of its sets, all handles are compared.

use glam::Vec3;

use super::bodies::{Hold, Tracked};
use super::description::{is_usable, kind_of};
use super::engine::prelude::{
    ColliderChanges, ColliderHandle, PhysicsWorld, RigidBody, RigidBodyChanges, RigidBodyHandle,
};
use super::motion::{Place, velocities};
use super::records::{self, body_changes, collider_changes, sort_bodies};
use super::solve::is_special;
use super::timer::{looks_frozen, was_woken};
use super::{Mirror, space};
use crate::{BodyKind, Error, Policy, Wake};

/// So many bodies are looked at in each step, to see that the world is still the same one.
const WITNESSES: usize = 4;
const NO_PUSH: [Vec3; 2] = [Vec3::ZERO; 2];

/// Why a collider is looked at.
#[derive(Clone, Copy, PartialEq)]
enum Look {
    /// It may have changed.
    Touched,
    /// It counts as changed, whatever its fingerprint says.
    Edited,
    /// It may also have pairs of which the adapter has not heard.
    Thorough,
}

/// Whether a dynamic body's timer shows a strong wake that Rapier itself did not make.
fn was_woken_by_user(tracked: &Tracked, rigid: &RigidBody) -> bool {
    was_woken(rigid.activation()) && (tracked.hold != Hold::Free || !tracked.was_restless)
}

impl Mirror {
    /// Tells the evaluator of everything that happened to the world since the last step.
    pub fn follow_changes(&mut self, world: &mut PhysicsWorld) -> Result<(), Error> {
        if self.evaluator.is_in_step() {
            // An error cut the last step short.
            self.evaluator.end_step(0.0)?;
        }
        self.follow_settings(world)?;
        if self.is_foreign(world) {
            self.edits.resync = true;
            // Rapier may have found the rim's contacts anew without the hooks, and so given them to its solver.
            let rim = world.islands.active_bodies().filter(|&body| self.bodies.is_frozen(body));
            let rim: Vec<_> = rim.collect();
            self.bodies.rewired.extend(rim);
        }
        let resync = self.edits.resync;
        self.follow_bodies(world)?;
        self.follow_colliders(world)?;
        self.queue_joints(world);
        self.follow_queued(world)?;

        let sizes = [world.bodies.len(), world.colliders.len()];
        let known = [self.bodies.slots.len(), self.colliders.slots.len()];
        if std::mem::take(&mut self.edits.rescan) || resync || sizes != known {
            self.scan(world, resync)?;
        }
        if resync || world.impulse_joints.len() != self.joints.impulse.len() {
            self.edits.joints.extend(self.joints.to_compare(world, resync).map(|it| (it, true)));
            self.follow_queued(world)?;
        }
        self.joints.follow_multibodies(&mut self.evaluator, &self.bodies, world)?;
        if resync {
            self.edits.unsettled.extend(self.bodies.slots.indices().map(RigidBodyHandle));
            self.edits.resync = false;
        }
        self.detections = Some(records::detections(world));
        Ok(())
    }

    fn follow_settings(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        let old = self.evaluator.settings();
        self.bodies.may_freeze = old.policy() == Policy::Frontier;
        let mut new = old.with_gravity(space::linear(world.gravity));
        let follows_unit = old.length_unit() == self.followed_unit;
        if follows_unit {
            new = new.with_length_unit(world.integration_parameters.length_unit);
        }
        if new.gravity() != old.gravity() || new.length_unit() != old.length_unit() {
            self.evaluator.set_settings(&new, true)?;
        }
        if follows_unit {
            self.followed_unit = new.length_unit();
        }
        Ok(())
    }

    /// Whether Rapier's lists cannot be trusted: someone else has stepped the world or detected its
    /// collisions, or it is another world.
    fn is_foreign(&self, world: &PhysicsWorld) -> bool {
        let differs = |body: RigidBodyHandle, tracked: &Tracked| {
            let Some(rigid) = world.bodies.get(body) else { return false };
            let has_moved =
                tracked.kind != BodyKind::Kinematic && Place::of(rigid) != tracked.place;
            (has_moved
                || kind_of(rigid) != tracked.kind
                || looks_frozen(rigid) != (tracked.hold == Hold::Frozen))
                && !body_changes(rigid).contains(RigidBodyChanges::IN_MODIFIED_SET)
                && !is_special(world, body)
        };
        let mut witnesses = self.bodies.slots.sample(self.step, WITNESSES);
        self.detections.is_some_and(|ours| ours != records::detections(world))
            || witnesses.any(|(index, it)| {
                it.as_ref().is_some_and(|it| differs(RigidBodyHandle(index), it))
            })
    }

    fn follow_bodies(&mut self, world: &mut PhysicsWorld) -> Result<(), Error> {
        let listed = records::listed_bodies(&world.bodies);
        let gone = records::removed_colliders(&world.colliders).into_iter();
        let orphans = gone.filter_map(|gone| self.colliders.parent_of(gone));
        let mut removed: Vec<_> = orphans.filter(|&body| !world.bodies.contains(body)).collect();
        removed.append(&mut self.edits.unseen);
        for body in removed {
            self.follow_body(world, body, NO_PUSH, Wake::Strong)?;
        }
        for body in listed {
            self.follow_touched_body(world, body, false)?;
        }
        // `PhysicsWorld::wake_up` does not list a body that Rapier had awake already.
        for (body, rigid) in world.active_bodies() {
            if was_woken(rigid.activation())
                && let Some(tracked) = self.bodies.get(body)
                && rigid.is_dynamic()
                && !rigid.is_soft_frame()
                && was_woken_by_user(tracked, rigid)
            {
                self.evaluator.wake(tracked.handle, Wake::Strong)?;
            }
        }
        Ok(())
    }

    /// Follows a body that may have been edited. With `is_stale`, Rapier's flags are gone.
    fn follow_touched_body(
        &mut self,
        world: &mut PhysicsWorld,
        body: RigidBodyHandle,
        is_stale: bool,
    ) -> Result<(), Error> {
        let (Some(tracked), Some(rigid)) = (self.bodies.get(body), world.bodies.get(body)) else {
            return self.follow_body(world, body, NO_PUSH, Wake::Strong);
        };
        let changes = body_changes(rigid);
        if tracked.kind != BodyKind::Dynamic || rigid.is_soft_frame() {
            // How a kinematic body or a soft one moves is followed at each step anyway.
            let edits = RigidBodyChanges::POSITION | RigidBodyChanges::TYPE;
            let is_edited = !rigid.is_soft_frame() && changes.intersects(edits);
            if is_stale || is_edited || !is_usable(rigid) {
                self.follow_body(world, body, NO_PUSH, Wake::from(is_stale))?;
            }
            return Ok(());
        }

        let (handle, hold, now) = (tracked.handle, tracked.hold, velocities(rigid));
        let wake = match hold {
            _ if was_woken_by_user(tracked, rigid) => Wake::Strong,
            // Under Rapier's own sleep it may well be awake, and would then move whatever the flag.
            Hold::Frozen if now != NO_PUSH => Wake::Strong,
            Hold::Frozen if !tracked.was_held && !rigid.is_sleeping() => Wake::Weak,
            _ => Wake::No,
        };
        let push = match hold {
            Hold::Free => [0, 1].map(|part| now[part] - tracked.velocity[part]),
            _ if wake == Wake::No => NO_PUSH,
            _ => now,
        };
        if hold == Hold::Frozen && changes.intersects(records::REFRESHING) {
            self.bodies.rewired.push(body);
        }
        if changes.contains(RigidBodyChanges::LOCAL_MASS_PROPERTIES) {
            world.bodies[body].recompute_mass_properties_from_colliders(&world.colliders);
        }
        // Rapier wakes a body that was moved, whatever the flag.
        let is_moved = changes.contains(RigidBodyChanges::POSITION);
        self.follow_body(
            world,
            body,
            push,
            if is_stale || is_moved { Wake::Strong } else { wake },
        )?;
        if wake != Wake::No && self.bodies.is_dynamic(body) {
            self.evaluator.wake(handle, wake)?;
        }
        Ok(())
    }

    /// Brings the evaluator's copy of a body up to date, adding or removing it as needed.
    fn follow_body(
        &mut self,
        world: &mut PhysicsWorld,
        body: RigidBodyHandle,
        push: [Vec3; 2],
        wake: Wake,
    ) -> Result<(), Error> {
        if !world.bodies.contains(body) {
            return self.forget_body(world, body);
        } else if let Some(removed) = self.bodies.slots.displaced_by(body.0) {
            self.forget_body(world, RigidBodyHandle(removed))?;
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
        let Some(changed) = self.bodies.update(&mut self.evaluator, (body, rigid), push, wake)?
        else {
            return self.adopt_body(world, body);
        };
        if let Some(handle) = self.bodies.handle(body).filter(|_| changed.standing || changed.kind)
        {
            self.follow_standing(handle)?;
        }
        if changed.course {
            self.edits.placed.extend(rigid.colliders());
        }
        if push[0] != Vec3::ZERO {
            self.edits.velocities.insert(body, space::linear(rigid.linvel()));
        }
        if changed.kind {
            self.queue_attachments(world, body);
        }
        self.bodies.take_timer(world, body);
        Ok(())
    }

    fn adopt_body(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) -> Result<(), Error> {
        let is_new = body_changes(&world.bodies[body]) == RigidBodyChanges::all();
        let rigid = &mut world.bodies[body];
        // Rapier leaves this until its next step.
        rigid.recompute_mass_properties_from_colliders(&world.colliders);
        let is_asleep = self.bodies.adopt(&mut self.evaluator, (body, rigid), self.step)?;
        self.queue_attachments(world, body);
        self.bodies.take_timer(world, body);
        if is_asleep {
            // If Rapier knows the body already, it has a reason for waking it in the coming step.
            if is_new {
                self.bodies.park_unsolved(world, body, self.step);
            } else {
                self.bodies.park(world, body);
            }
            self.edits.unsettled.push(body);
        }
        Ok(())
    }

    /// Queues what depends on the kind of a body that is new, or of a new kind.
    fn queue_attachments(&mut self, world: &PhysicsWorld, body: RigidBodyHandle) {
        self.bodies.index(body);
        self.edits.recheck.extend(world.bodies[body].colliders());
        self.queue_joints_of(world, body);
        self.edits.come_or_gone.push(body);
    }

    fn queue_joints_of(&mut self, world: &PhysicsWorld, body: RigidBodyHandle) {
        self.edits
            .joints
            .extend(world.impulse_joints_with(body).map(|(.., joint, _)| (joint, true)));
    }

    /// Removes a body from the evaluator, which wakes what it was linked to.
    fn forget_body(
        &mut self,
        world: &mut PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Result<(), Error> {
        self.bodies.release(world, body);
        if world.bodies.contains(body) {
            self.queue_joints_of(world, body);
        } else {
            self.edits.come_or_gone.push(body);
        }
        match self.bodies.remove(body) {
            Some(handle) => self.pairs.remove_body(&mut self.evaluator, handle),
            None => Ok(()),
        }
    }

    fn follow_colliders(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        for collider in std::mem::take(&mut self.edits.colliders) {
            self.follow_collider(world, collider, Look::Edited)?;
        }
        let removed = records::removed_colliders(&world.colliders);
        for handle in removed.into_iter().chain(records::listed_colliders(&world.colliders)) {
            let collider = world.colliders.get(handle);
            let changes = collider.map(collider_changes).unwrap_or_default();
            // A soft body's surface changes at every step.
            let is_surface = collider.is_some_and(|it| it.deformable_mesh_ref().is_some());
            let is_reshaped = changes.contains(ColliderChanges::SHAPE) && !is_surface;
            let parent =
                collider.and_then(|it| it.parent()).filter(|&it| self.bodies.is_frozen(it));
            self.bodies.rewired.extend(parent.filter(|_| changes.needs_narrow_phase_update()));
            let look = if is_reshaped { Look::Edited } else { Look::Touched };
            self.follow_collider(world, handle, look)?;
        }
        Ok(())
    }

    /// Brings a collider up to date.
    fn follow_collider(
        &mut self,
        world: &PhysicsWorld,
        handle: ColliderHandle,
        look: Look,
    ) -> Result<(), Error> {
        let Some(collider) = world.colliders.get(handle) else {
            return self.forget_collider(handle);
        };
        if let Some(removed) = self.colliders.slots.displaced_by(handle.0) {
            self.forget_collider(ColliderHandle(removed))?;
        }
        let parent = collider.parent();
        let born = parent.and_then(|parent| self.bodies.get(parent)).map(|it| it.born);
        let known = self.colliders.get(handle);
        if known.is_some_and(|it| it.parent != parent || born.is_some() && it.stand_in.is_some()) {
            self.forget_collider(handle)?;
        }
        let (is_new, is_on) =
            (self.colliders.get(handle).is_none(), records::is_on(world, collider));
        let is_changed = self.colliders.update(handle, collider, is_on) || look == Look::Edited;
        // A body that arrives with its colliders has not changed.
        if is_changed && !(is_new && born == Some(self.step)) {
            self.collider_changed(handle)?;
        }
        if !is_on {
            return self.pairs.unlink_collider(&mut self.evaluator, handle);
        } else if is_changed {
            self.edits.placed.push(handle);
        }
        if is_new || look == Look::Thorough { self.poll_pairs_of(world, handle) } else { Ok(()) }
    }

    /// Wakes a collider's body or, if that is not dynamic, what touches this part of it.
    fn collider_changed(&mut self, handle: ColliderHandle) -> Result<(), Error> {
        let parent = self.colliders.parent_of(handle).filter(|&it| self.bodies.is_dynamic(it));
        if let Some(body) = parent.and_then(|parent| self.bodies.handle(parent)) {
            self.edits.reshaped.extend(parent);
            return self.evaluator.shape_changed(body, true);
        }
        for key in self.pairs.of_collider(handle) {
            self.evaluator.link_changed(self.pairs.by_key[&key].link, true)?;
        }
        Ok(())
    }

    fn forget_collider(&mut self, handle: ColliderHandle) -> Result<(), Error> {
        let Some(gone) = self.colliders.slots.remove(handle.0) else { return Ok(()) };
        self.edits.reshaped.extend(gone.parent.filter(|&parent| self.bodies.is_dynamic(parent)));
        match gone.stand_in {
            Some(stand_in) => self.pairs.remove_body(&mut self.evaluator, stand_in),
            None => self.pairs.unlink_collider(&mut self.evaluator, handle),
        }
    }

    fn queue_joints(&mut self, world: &PhysicsWorld) {
        for body in records::jointed(world) {
            // Removing a joint also names the fixed body at its other end, which may have thousands.
            if self.bodies.is_dynamic(body) || self.bodies.get(body).is_none() {
                self.queue_joints_of(world, body);
            }
        }
        for [a, b] in records::joined(world) {
            let joints = world.impulse_joints.joints_between(a, b);
            self.edits.joints.extend(joints.map(|(joint, _)| (joint, true)));
        }
    }

    /// Follows what following something else has queued.
    fn follow_queued(&mut self, world: &mut PhysicsWorld) -> Result<(), Error> {
        while !(self.edits.recheck.is_empty() && self.edits.reshaped.is_empty()) {
            for collider in std::mem::take(&mut self.edits.recheck) {
                self.follow_collider(world, collider, Look::Thorough)?;
            }
            let mut reshaped = std::mem::take(&mut self.edits.reshaped);
            sort_bodies(&mut reshaped);
            for body in reshaped {
                if let Some(rigid) = world.bodies.get_mut(body) {
                    rigid.recompute_mass_properties_from_colliders(&world.colliders);
                }
                self.follow_body(world, body, NO_PUSH, Wake::Strong)?;
            }
        }
        for (handle, wake) in std::mem::take(&mut self.edits.joints) {
            self.joints.follow(&mut self.evaluator, &self.bodies, world, handle, wake)?;
            // Handing it out has made it join its bodies' islands again.
            if let Some(ends) = world.impulse_joints.get(handle).map(|it| [it.body1(), it.body2()])
                && self.bodies.are_frozen(ends.map(Some))
            {
                self.bodies.rewired.extend(ends);
            }
        }
        Ok(())
    }

    /// Compares the handles of all bodies and colliders with the world's. With `contents`, also what the
    /// handles stand for.
    pub(super) fn scan(&mut self, world: &mut PhysicsWorld, contents: bool) -> Result<(), Error> {
        let known = self.bodies.slots.indices().map(RigidBodyHandle);
        let gone = known.filter(|&body| !world.bodies.contains(body));
        let present = world.bodies.iter().filter(|(body, rigid)| {
            contents
                || self.bodies.get(*body).is_some() != rigid.is_enabled()
                || self.bodies.slots.get(body.0).is_none()
        });
        let bodies: Vec<_> = gone.chain(present.map(|(body, _)| body)).collect();
        for body in bodies {
            self.follow_touched_body(world, body, true)?;
        }

        let known = self.colliders.slots.indices().map(ColliderHandle);
        let gone = known.filter(|&collider| !world.colliders.contains(collider));
        let present = world.colliders.iter().map(|(collider, _)| collider);
        let new = present.filter(|collider| contents || self.colliders.get(*collider).is_none());
        self.edits.recheck.extend(gone.chain(new));
        self.follow_queued(world)
    }
}
