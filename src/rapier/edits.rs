//! The accessors for colliders, joints and removals, and the queue of what has yet to be followed.

use rapier3d::prelude::Vector;
use rapier3d::prelude::{
    Collider, ColliderHandle, GenericJoint, ImpulseJoint, ImpulseJointHandle, PhysicsWorld,
    RigidBody, RigidBodyHandle,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Adapter;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Edits {
    /// Bodies that were removed, or that changed during a solve.
    pub unseen: Vec<RigidBodyHandle>,
    /// Dynamic bodies whose colliders changed.
    pub reshaped: Vec<RigidBodyHandle>,
    /// Colliders that were edited.
    pub colliders: Vec<ColliderHandle>,
    /// Colliders that may be new, or may have pairs that are not linked.
    pub recheck: Vec<ColliderHandle>,
    /// Joints that may be new or changed, each with its wake flag.
    pub joints: Vec<(ImpulseJointHandle, bool)>,
    pub removed_joints: Vec<(ImpulseJointHandle, bool)>,
    /// The velocities that were set for the coming solve.
    #[serde(skip)]
    pub velocities: FxHashMap<RigidBodyHandle, Vector>,
    /// Colliders that were put somewhere or pushed, and so may meet a sleeper.
    pub placed: Vec<ColliderHandle>,
    /// Whether to compare all handles with the world's.
    pub rescan: bool,
    /// Whether to compare everything.
    pub resync: bool,
}

impl Adapter {
    /// Takes the place of `world.colliders.get_mut`.
    ///
    /// The collider has your own event flags and collision types. The call itself counts as a change:
    /// it wakes the collider's body, or what rests on it.
    pub fn collider_mut<'w>(
        &mut self,
        world: &'w mut PhysicsWorld,
        collider: ColliderHandle,
    ) -> Option<&'w mut Collider> {
        self.release_collider(world, collider);
        self.edits.colliders.push(collider);
        world.colliders.get_mut(collider)
    }

    /// Takes the place of `world.impulse_joints.get_mut`.
    ///
    /// With `wake`, a change wakes the joint's bodies. Writing the same value again does not.
    pub fn impulse_joint_mut<'w>(
        &mut self,
        world: &'w mut PhysicsWorld,
        joint: ImpulseJointHandle,
        wake: bool,
    ) -> Option<&'w mut ImpulseJoint> {
        self.edits.joints.push((joint, wake));
        world.impulse_joints.get_mut(joint, false)
    }

    /// Takes the place of `PhysicsWorld::remove_body`.
    pub fn remove_body(
        &mut self,
        world: &mut PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Option<RigidBody> {
        world.bodies.get(body)?;
        let joints = world.impulse_joints.attached_joints(body);
        let joints = joints.map(|(.., joint, _)| (joint, true));
        self.edits.removed_joints.extend(joints);
        self.edits.unseen.push(body);
        self.release_body(world, body);
        world.remove_body(body)
    }

    /// Takes the place of `PhysicsWorld::remove_collider`.
    pub fn remove_collider(
        &mut self,
        world: &mut PhysicsWorld,
        collider: ColliderHandle,
    ) -> Option<Collider> {
        self.collider_mut(world, collider)?;
        world.remove_collider(collider)
    }

    /// Takes the place of `world.impulse_joints.remove`.
    pub fn remove_impulse_joint(
        &mut self,
        world: &mut PhysicsWorld,
        joint: ImpulseJointHandle,
        wake: bool,
    ) -> Option<GenericJoint> {
        self.edits.removed_joints.push((joint, wake));
        let removed = world.impulse_joints.remove(joint, false)?;
        Some(removed.data)
    }
}
