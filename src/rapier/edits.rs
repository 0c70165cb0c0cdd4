//! The accessors through which the user changes the world.
//!
//! Each hands out Rapier's own object as the user knows it: thawed, and with the user's own flags
//! and thresholds. The next step reads what became of it.

use rapier3d::prelude::{
    Collider, ColliderHandle, GenericJoint, ImpulseJoint, ImpulseJointHandle, PhysicsWorld,
    RigidBody, RigidBodyHandle, RigidBodyVelocity,
};
use rustc_hash::FxHashSet;

use super::Adapter;
use super::holding::Hold;
use crate::{BodyKind, Error, Wake};

/// What a lent body's sleep timer reads, until a strong wake sets it to zero.
const UNTOUCHED_TIMER: f32 = f32::MIN_POSITIVE;

/// A body as it was when the user got it.
struct Lent {
    body: RigidBodyHandle,
    velocity: RigidBodyVelocity<f32>,
    hold: Hold,
    /// Rapier's flag and timer.
    sleep: (bool, f32),
}

/// What has yet to be followed.
#[derive(Default)]
pub(super) struct Edits {
    lent: Vec<Lent>,
    is_lent: FxHashSet<RigidBodyHandle>,
    /// Bodies that were removed, or that were seen to have changed without an accessor.
    pub unseen: Vec<RigidBodyHandle>,
    /// Colliders that were edited or removed.
    pub colliders: Vec<ColliderHandle>,
    /// Colliders that may be new or changed.
    pub recheck: Vec<ColliderHandle>,
    /// Joints that may be new or changed, each with its wake flag.
    pub joints: Vec<(ImpulseJointHandle, bool)>,
    pub removed_joints: Vec<(ImpulseJointHandle, bool)>,
    /// Colliders that were put somewhere or pushed, and so may meet a frozen body.
    pub placed: Vec<ColliderHandle>,
    /// Whether to compare all handles with the world's.
    pub rescan: bool,
    /// Whether to compare everything.
    pub resync: bool,
}

impl Adapter {
    /// Takes the place of `world.bodies.get_mut`.
    ///
    /// The wake flags of Rapier's setters, `wake_up`, `sleep` and the body's own thresholds all
    /// keep their meaning.
    pub fn body_mut<'w>(
        &mut self,
        world: &'w mut PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Option<&'w mut RigidBody> {
        let velocity = *world.bodies.get(body)?.vels();
        if self.edits.is_lent.insert(body) {
            let hold = self.bodies.hold(body).unwrap_or(Hold::Free);
            let activation = *world.bodies[body].activation();
            self.release_body(world, body);
            if self.bodies.is_dynamic(body) && !world.bodies[body].is_soft_frame() {
                let lent = world.bodies[body].activation_mut();
                lent.sleeping = hold != Hold::Free;
                lent.time_since_can_sleep = UNTOUCHED_TIMER;
            }
            self.edits.lent.push(Lent {
                body,
                velocity,
                hold,
                sleep: (activation.sleeping, activation.time_since_can_sleep),
            });
        }
        world.bodies.get_mut(body)
    }

    /// Takes the place of `world.colliders.get_mut`.
    ///
    /// Not every change to a shape can be seen, so the call itself counts as one: it wakes the
    /// collider's body, or what rests on it.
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
        self.edits.colliders.extend(world.bodies.get(body)?.colliders());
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

    /// Takes back the bodies that [`Self::body_mut`] handed out.
    pub(super) fn follow_lent_bodies(&mut self, world: &mut PhysicsWorld) -> Result<(), Error> {
        self.edits.is_lent.clear();
        for lent in std::mem::take(&mut self.edits.lent) {
            let Some(rigid) = world.bodies.get_mut(lent.body) else {
                continue;
            };
            let push =
                (rigid.linvel() - lent.velocity.linvel, rigid.angvel() - lent.velocity.angvel);
            let tracked = self.bodies.get(lent.body);
            let tracked = tracked.filter(|tracked| tracked.kind == BodyKind::Dynamic);
            let Some(handle) = tracked.map(|tracked| tracked.handle) else {
                // A kinematic body's velocity is reported apart.
                self.follow_body(world, lent.body, Default::default(), Wake::No)?;
                continue;
            };

            let now = *rigid.activation();
            let touched = now.time_since_can_sleep != UNTOUCHED_TIMER;
            let wake = match (now.sleeping, touched, lent.hold) {
                (true, ..) | (false, false, Hold::Free) => Wake::No,
                (false, true, _) => Wake::Strong,
                (false, false, Hold::Parked | Hold::Frozen) => Wake::Weak,
            };
            // Rapier's flag and timer change only by the evaluator's decision.
            if !rigid.is_soft_frame() {
                let activation = rigid.activation_mut();
                (activation.sleeping, activation.time_since_can_sleep) = match lent.hold {
                    Hold::Frozen => (false, 0.0),
                    Hold::Free | Hold::Parked => lent.sleep,
                };
            }
            if !rigid.is_dynamic() {
                rigid.wake_up(true);
            }
            rigid.recompute_mass_properties_from_colliders(&world.colliders);
            self.follow_body(world, lent.body, push, wake)?;

            if !self.bodies.is_dynamic(lent.body) {
                continue;
            }
            if now.sleeping && touched {
                self.evaluator.sleep(handle)?;
            } else if wake != Wake::No {
                self.evaluator.wake(handle, wake)?;
            }
            if lent.hold == Hold::Frozen {
                self.held.lent_frozen.push(lent.body);
            }
        }
        Ok(())
    }
}
