//! Keeps a link for each enabled joint, and knows which joints are driven.

use rapier3d::prelude::{
    GenericJoint, ImpulseJointHandle, JointEnabled, PhysicsWorld, RigidBodyHandle, Vector,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Adapter;
use super::slots::Slots;
use crate::{BodyHandle, Error, Link, LinkHandle};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Joint {
    pub link: Option<LinkHandle>,
    /// A second link, of unknown load, if one of its bodies needed that to freeze.
    pub slack: Option<LinkHandle>,
    /// What freezing one end has added to the force and torque that Rapier reports.
    pub excess: [Vector; 2],
    pub ends: Option<[BodyHandle; 2]>,
    /// What the user set, as of the last look.
    settings: GenericJoint,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Joints {
    pub impulse: Slots<Joint>,
    /// By the body of the child link, each with whether the search under way has seen it.
    multibody: FxHashMap<RigidBodyHandle, (Joint, bool)>,
}

/// A joint without what the solver writes into it.
pub(super) fn settings_of(joint: &GenericJoint) -> GenericJoint {
    let mut settings = *joint;
    settings.user_data = 0;
    if settings.enabled == JointEnabled::DisabledByAttachedBody {
        settings.enabled = JointEnabled::Enabled;
    }
    for (limit, motor) in settings.limits.iter_mut().zip(&mut settings.motors) {
        (limit.impulse, motor.impulse) = (0.0, 0.0);
    }
    settings
}

/// Whether a motor is trying to move the joint. A brake and a `SpringJoint` are not.
pub(super) fn is_driven(joint: &GenericJoint) -> bool {
    let free = joint.motor_axes - joint.locked_axes;
    joint.motors.iter().enumerate().any(|(axis, motor)| {
        let servo = motor.stiffness > 0.0 && joint.coupled_axes.bits() & (1 << axis) == 0;
        free.bits() & (1 << axis) != 0
            && motor.max_force > 0.0
            && (motor.target_vel != 0.0 || servo)
    })
}

/// A joint as Rapier holds it now.
struct Sighting<'a> {
    bodies: [RigidBodyHandle; 2],
    data: &'a GenericJoint,
    /// The user moves it directly.
    kinematic: bool,
}

impl Adapter {
    /// Makes a joint's link match what was seen. Returns whether anything changed.
    fn update_joint(
        &mut self,
        joint: &mut Joint,
        seen: &Sighting,
        wake: bool,
    ) -> Result<bool, Error> {
        let settings = settings_of(seen.data);
        let [a, b] = seen.bodies;
        let counts = settings.is_enabled()
            && a != b
            && (self.bodies.is_dynamic(a) || self.bodies.is_dynamic(b));
        let ends = self.bodies.handle(a).zip(self.bodies.handle(b));
        if settings.is_enabled() && ends.is_none() {
            self.pins.recheck.extend(seen.bodies);
        }
        let ends = ends.filter(|_| counts).map(<[_; 2]>::from);
        if ends == joint.ends && settings == joint.settings {
            return Ok(false);
        }
        if ends != joint.ends {
            self.unlink_joint(joint, wake)?;
        }
        (joint.ends, joint.settings) = (ends, settings);
        let Some([a, b]) = ends else {
            return Ok(true);
        };
        let driven = seen.kinematic || is_driven(&settings);
        match joint.link {
            Some(link) => {
                let edited = self.evaluator.link(link)?.with_driven(driven);
                self.evaluator.edit_link(link, &edited, wake)?;
                self.evaluator.link_changed(link, wake)?;
            }
            None => {
                let link = Link::joint(a, b).with_driven(driven);
                joint.link = Some(self.evaluator.add_link(&link, wake)?);
            }
        }
        Ok(true)
    }

    fn unlink_joint(&mut self, joint: &mut Joint, wake: bool) -> Result<(), Error> {
        for (link, wake) in [(joint.slack.take(), false), (joint.link.take(), wake)] {
            // The link is gone already if one of its bodies is.
            if let Some(link) = link.filter(|&link| self.evaluator.link(link).is_ok()) {
                self.evaluator.remove_link(link, wake)?;
            }
        }
        Ok(())
    }

    /// Brings an impulse joint up to date. Returns whether it changed.
    pub(super) fn follow_joint(
        &mut self,
        world: &PhysicsWorld,
        handle: ImpulseJointHandle,
        wake: bool,
    ) -> Result<bool, Error> {
        let Some(now) = world.impulse_joints.get(handle) else {
            return self.forget_joint(handle, wake).map(|()| true);
        };
        if let Some(removed) = self.joints.impulse.displaced_by(handle.0) {
            self.forget_joint(ImpulseJointHandle(removed), true)?;
        }
        let bodies = [now.body1(), now.body2()];
        let seen = Sighting { bodies, data: &now.data, kinematic: false };
        let known = self.joints.impulse.get_mut(handle.0);
        let mut joint = known.map(std::mem::take).unwrap_or_default();
        let changed = self.update_joint(&mut joint, &seen, wake);
        self.joints.impulse.insert(handle.0, joint);
        changed
    }

    pub(super) fn forget_joint(
        &mut self,
        handle: ImpulseJointHandle,
        wake: bool,
    ) -> Result<(), Error> {
        match self.joints.impulse.remove(handle.0) {
            Some(mut joint) => self.unlink_joint(&mut joint, wake),
            None => Ok(()),
        }
    }

    /// Looks for direct edits to a body's joints, such as a motor that was switched on.
    pub(super) fn follow_joints_of(
        &mut self,
        world: &PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Result<bool, Error> {
        let mut changed = false;
        for (.., joint, _) in world.impulse_joints.attached_joints(body) {
            changed |= self.follow_joint(world, joint, true)?;
        }
        Ok(changed)
    }

    /// Looks at every multibody joint, as Rapier itself does at each step.
    pub(super) fn follow_multibody_joints(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        let mut known = std::mem::take(&mut self.joints.multibody);
        let result = self.compare_multibody_joints(world, &mut known);
        self.joints.multibody = known;
        result
    }

    fn compare_multibody_joints(
        &mut self,
        world: &PhysicsWorld,
        known: &mut FxHashMap<RigidBodyHandle, (Joint, bool)>,
    ) -> Result<(), Error> {
        for multibody in world.multibody_joints.multibodies() {
            for link in multibody.links() {
                let Some(parent) = link.parent_id().and_then(|id| multibody.link(id)) else {
                    continue;
                };
                let seen = Sighting {
                    bodies: [parent.rigid_body_handle(), link.rigid_body_handle()],
                    data: &link.joint.data,
                    kinematic: link.joint.kinematic,
                };
                let (joint, is_seen) = known.entry(seen.bodies[1]).or_default();
                *is_seen = true;
                self.update_joint(joint, &seen, true)?;
            }
        }
        let mut gone: Vec<_> =
            known.extract_if(|_, (_, is_seen)| !std::mem::take(is_seen)).collect();
        gone.sort_unstable_by_key(|(body, _)| body.into_raw_parts());
        for (_, (mut joint, _)) in gone {
            self.unlink_joint(&mut joint, true)?;
        }
        Ok(())
    }
}
