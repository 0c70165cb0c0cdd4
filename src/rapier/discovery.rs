//! Finds what was added to the world or removed from it, and follows the changes in order.
//!
//! Rapier's lists of changes are private. Additions show in the sizes of its sets, and are found
//! at the cost of their number. Anything that does not add up leads to a scan of all handles.

use rapier3d::prelude::{ColliderHandle, ImpulseJointHandle, PhysicsWorld, RigidBodyHandle};

use super::Adapter;
use crate::{Error, Wake};

impl Adapter {
    /// Makes the next step compare the whole world with the evaluator's copy.
    ///
    /// Call it after changing bodies, colliders or joints directly in the world. What changed
    /// wakes, and nothing else does. It costs time in proportion to the world. It cannot bring
    /// back an impulse or a force that Rapier dropped on a frozen body.
    pub fn resync(&mut self) {
        self.edits.resync = true;
    }

    /// Tells the evaluator of everything that happened to the world since the last step.
    pub(super) fn follow_changes(&mut self, world: &mut PhysicsWorld) -> Result<(), Error> {
        self.follow_lent_bodies(world)?;
        for body in std::mem::take(&mut self.edits.unseen) {
            self.follow_body(world, body, Default::default(), Wake::Strong)?;
        }
        for collider in std::mem::take(&mut self.edits.colliders) {
            self.follow_collider(world, collider, true)?;
        }
        for (joint, wake) in std::mem::take(&mut self.edits.removed_joints) {
            self.forget_joint(joint, wake)?;
        }

        let resync = self.edits.resync;
        let rescan = std::mem::take(&mut self.edits.rescan) || resync;
        if rescan || !self.follow_additions(world)? {
            self.scan(world, resync)?;
        }
        self.follow_queued(world)?;
        self.follow_multibody_joints(world)?;
        if resync {
            self.drop_ended_pairs(world)?;
            let all = self.bodies.slots.indices().map(RigidBodyHandle);
            self.held.unsettled.extend(all);
            self.edits.resync = false;
        }
        Ok(())
    }

    /// Follows the colliders and joints that following a body has queued.
    pub(super) fn follow_queued(&mut self, world: &mut PhysicsWorld) -> Result<(), Error> {
        while !self.edits.recheck.is_empty() {
            for collider in std::mem::take(&mut self.edits.recheck) {
                self.follow_collider(world, collider, false)?;
            }
        }
        for (joint, wake) in std::mem::take(&mut self.edits.joints) {
            self.follow_joint(world, joint, wake)?;
        }
        Ok(())
    }

    /// Adopts what was added. Returns false if that does not account for the world's sizes.
    fn follow_additions(&mut self, world: &mut PhysicsWorld) -> Result<bool, Error> {
        let body_at = |slot| world.bodies.get_unknown_gen(slot).map(|(_, h)| h.0);
        let collider_at = |slot| world.colliders.get_unknown_gen(slot).map(|(_, h)| h.0);
        let joint_set = &world.impulse_joints;
        let joint_at = |slot| joint_set.get_unknown_gen(slot).map(|(_, h)| h.0);
        let (Some(bodies), Some(colliders), Some(joints)) = (
            self.bodies.slots.additions(world.bodies.len(), body_at),
            self.colliders.additions(world.colliders.len(), collider_at),
            self.joints.impulse.additions(joint_set.len(), joint_at),
        ) else {
            return Ok(false);
        };
        // A joint that took another's slot leaves the size as it was, but comes last in the graph.
        let last = joint_set.joint_graph().raw_graph().raw_edges().last();
        let last =
            last.map(|edge| joint_set.joints_between(edge.weight.body1(), edge.weight.body2()));
        let swapped = |(joint, _): (ImpulseJointHandle, _)| {
            self.joints.impulse.displaced_by(joint.0).is_some()
        };
        if last.into_iter().flatten().any(swapped) {
            return Ok(false);
        }

        for body in bodies.into_iter().map(RigidBodyHandle) {
            self.follow_body(world, body, Default::default(), Wake::Strong)?;
        }
        // Those of new bodies are queued already.
        let queued = |collider: &ColliderHandle| {
            let parent = world.colliders[*collider].parent();
            parent
                .and_then(|parent| self.bodies.get(parent))
                .is_some_and(|body| body.born == self.step)
        };
        let colliders = colliders.into_iter().map(ColliderHandle);
        self.edits.recheck.extend(colliders.filter(|collider| !queued(collider)));
        let joints = joints.into_iter().map(ImpulseJointHandle);
        self.edits.joints.extend(joints.map(|joint| (joint, true)));
        Ok(true)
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
            self.follow_body(world, body, Default::default(), Wake::Strong)?;
        }

        let known = self.colliders.indices().map(ColliderHandle);
        let gone = known.filter(|&collider| !world.colliders.contains(collider));
        let present = world.colliders.iter().map(|(collider, _)| collider);
        let new = present.filter(|collider| contents || self.colliders.get(collider.0).is_none());
        self.edits.recheck.extend(gone.chain(new));

        let known = self.joints.impulse.indices().map(ImpulseJointHandle);
        let gone = known.filter(|&joint| !world.impulse_joints.contains(joint));
        let present = world.impulse_joints.iter().map(|(joint, _)| joint);
        let new = present.filter(|joint| contents || self.joints.impulse.get(joint.0).is_none());
        self.edits.joints.extend(gone.chain(new).map(|joint| (joint, true)));
        Ok(())
    }
}
