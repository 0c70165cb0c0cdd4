//! Finds what the user did to the world since the last step, and follows it in order.
//!
//! Rapier's own lists say what to look at, so the cost is that of the changes. Where they do not add
//! up to the sizes of its sets, all handles are compared.

use rapier3d::prelude::{
    ColliderChanges, ColliderHandle, ImpulseJointHandle, PhysicsWorld, RigidBodyChanges,
    RigidBodyHandle, Vector,
};

use super::Adapter;
use super::colliders::Look;
use super::description::is_usable;
use super::holding::Hold;
use super::timer::{JUST_STARTED, was_woken};
use super::traces::{self, Traces, body_changes, collider_changes, sort_bodies};
use crate::{BodyKind, Error, Wake};

impl Adapter {
    /// Makes the next step compare the whole world with the evaluator's copy.
    ///
    /// Call it after an edit of which Rapier keeps no list: one of an impulse joint without the wake
    /// flag. What changed wakes. It costs time in proportion to the world.
    pub fn resync(&mut self) {
        self.edits.resync = true;
    }

    /// Tells the evaluator of everything that happened to the world since the last step.
    pub(super) fn follow_changes(&mut self, world: &mut PhysicsWorld) -> Result<(), Error> {
        if self.evaluator.is_in_step() {
            // An error cut the last step short.
            self.evaluator.end_step(0.0)?;
        }
        let traces = Traces::of(world);
        // Someone else has stepped the world or detected its collisions, and emptied Rapier's lists.
        let is_foreign =
            self.detections.is_some_and(|ours| Some(ours) != traces::detections(world));
        self.edits.resync |= is_foreign || traces.is_none();
        let (traces, resync) = (traces.unwrap_or_default(), self.edits.resync);

        let lent = self.take_back(world)?;
        let orphans = traces.removed_colliders.iter().filter_map(|&gone| self.parent_of(gone));
        let mut removed: Vec<_> = orphans.filter(|&body| !world.bodies.contains(body)).collect();
        removed.append(&mut self.edits.unseen);
        for body in removed {
            self.follow_body(world, body, Default::default(), Wake::Strong)?;
        }
        for body in traces.bodies.into_iter().filter(|body| !lent.contains(body)) {
            self.follow_touched_body(world, body, false)?;
        }
        // `PhysicsWorld::wake_up` does not list a body that Rapier had awake already.
        for (body, _) in world
            .active_bodies()
            .filter(|(_, it)| was_woken(it.activation()) && !it.is_soft_frame())
        {
            let tracked = self.bodies.get(body).filter(|it| it.kind == BodyKind::Dynamic);
            if let Some(tracked) = tracked.filter(|it| it.hold != Hold::Free || !it.was_restless) {
                self.evaluator.wake(tracked.handle, Wake::Strong)?;
            }
        }

        for collider in std::mem::take(&mut self.edits.colliders) {
            self.follow_collider(world, collider, Look::Edited)?;
        }
        for handle in traces.removed_colliders.into_iter().chain(traces.colliders) {
            let collider = world.colliders.get(handle);
            let is_reshaped =
                collider.is_some_and(|it| collider_changes(it).contains(ColliderChanges::SHAPE));
            // A soft body's surface changes at every step.
            let is_surface = collider.is_some_and(|it| it.deformable_mesh_ref().is_some());
            let look = if is_reshaped && !is_surface { Look::Edited } else { Look::Touched };
            self.follow_collider(world, handle, look)?;
        }

        for (joint, wake) in std::mem::take(&mut self.edits.removed_joints) {
            self.forget_joint(joint, wake)?;
        }
        // Removing a joint also names the fixed body at its other end, which may have thousands.
        for body in traces
            .jointed
            .into_iter()
            .filter(|&body| self.bodies.is_dynamic(body) || self.bodies.get(body).is_none())
        {
            let joints = world.impulse_joints.attached_joints(body);
            self.edits.joints.extend(joints.map(|(.., joint, _)| (joint, true)));
        }
        for [a, b] in traces.joined {
            self.edits
                .joints
                .extend(world.impulse_joints.joints_between(a, b).map(|(joint, _)| (joint, true)));
        }
        self.follow_queued(world)?;

        let sizes = [world.bodies.len(), world.colliders.len(), world.impulse_joints.len()];
        let known =
            [self.bodies.slots.len(), self.colliders.slots.len(), self.joints.impulse.len()];
        if std::mem::take(&mut self.edits.rescan) || resync || sizes != known {
            self.scan(world, resync)?;
        }
        self.follow_multibody_joints(world)?;
        self.follow_declared_links(world)?;
        if resync {
            self.drop_ended_pairs(world, is_foreign)?;
            let all = self.bodies.slots.indices().map(RigidBodyHandle);
            self.held.unsettled.extend(all);
            self.edits.resync = false;
        }
        if is_foreign {
            self.retype_again(world);
        }
        self.detections = traces::detections(world);
        Ok(())
    }

    /// Follows a body that may have been edited directly. With `is_stale`, Rapier's flags are gone.
    fn follow_touched_body(
        &mut self,
        world: &mut PhysicsWorld,
        body: RigidBodyHandle,
        is_stale: bool,
    ) -> Result<(), Error> {
        let (Some(tracked), Some(rigid)) = (self.bodies.get(body), world.bodies.get(body)) else {
            return self.follow_body(world, body, Default::default(), Wake::Strong);
        };
        if tracked.kind == BodyKind::Dynamic && !rigid.is_soft_frame() {
            let is_woken = was_woken(rigid.activation());
            let wake = if is_woken { Wake::Strong } else { Wake::No };
            return self.follow_edited_body(world, body, wake, is_stale);
        }
        // How a kinematic body or a soft one moves is followed at each step anyway.
        let edits = RigidBodyChanges::POSITION | RigidBodyChanges::TYPE;
        let is_edited = !rigid.is_soft_frame() && body_changes(rigid).intersects(edits);
        if is_stale || is_edited || !is_usable(rigid) {
            self.follow_body(world, body, Default::default(), Wake::from(is_stale))?;
        }
        Ok(())
    }

    /// Follows a dynamic body, whose edits had this wake flag.
    pub(super) fn follow_edited_body(
        &mut self,
        world: &mut PhysicsWorld,
        body: RigidBodyHandle,
        wake: Wake,
        is_stale: bool,
    ) -> Result<(), Error> {
        let (Some(tracked), Some(rigid)) = (self.bodies.get(body), world.bodies.get(body)) else {
            return Ok(());
        };
        let (handle, changes) = (tracked.handle, body_changes(rigid));
        let before = if tracked.hold == Hold::Free { tracked.velocity } else { Default::default() };
        let push = match wake {
            Wake::No => [Vector::ZERO; 2],
            _ => [rigid.linvel() - before[0], rigid.angvel() - before[1]],
        };
        if wake == Wake::No && tracked.hold == Hold::Frozen && rigid.is_moving() {
            world.bodies[body].set_vels(Default::default(), false);
        }
        if changes.intersects(RigidBodyChanges::LOCAL_MASS_PROPERTIES) {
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

    /// Keeps the wakes that the adapter and Rapier made from passing for the user's.
    pub(super) fn cover_own_traces(&self, world: &mut PhysicsWorld) {
        for body in traces::touched_bodies(world).unwrap_or_default() {
            if world
                .bodies
                .get(body)
                .is_some_and(|it| was_woken(it.activation()) && !it.is_soft_frame())
            {
                world.bodies[body].activation_mut().time_since_can_sleep = JUST_STARTED;
            }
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
                self.follow_body(world, body, Default::default(), Wake::Strong)?;
            }
        }
        for (joint, wake) in std::mem::take(&mut self.edits.joints) {
            self.follow_joint(world, joint, wake)?;
        }
        Ok(())
    }

    /// Compares every handle with the world's. With `contents`, also what the handles stand for.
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

        let known = self.joints.impulse.indices().map(ImpulseJointHandle);
        let gone = known.filter(|&joint| !world.impulse_joints.contains(joint));
        let present = world.impulse_joints.iter().map(|(joint, _)| joint);
        let new = present.filter(|joint| contents || self.joints.impulse.get(joint.0).is_none());
        self.edits.joints.extend(gone.chain(new).map(|joint| (joint, true)));
        self.follow_queued(world)
    }
}
