//! The table of joints: a link for each that is enabled, and whether it is driven.

use super::engine::prelude::{
    GenericJoint, ImpulseJointHandle, JointEnabled, PhysicsWorld, RigidBodyHandle,
};
use glam::Vec3;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::bodies::Bodies;
use super::slots::Slots;
use crate::{BodyHandle, Error, Evaluator, Link, LinkHandle};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Joint {
    pub link: Option<LinkHandle>,
    /// A second link, of unknown load, if one of its bodies needed that to freeze.
    pub slack: Option<LinkHandle>,
    /// What freezing one end has added to the force and torque that Rapier reports.
    pub excess: [Vec3; 2],
    pub ends: Option<[BodyHandle; 2]>,
    /// What the user set, as of the last look.
    settings: GenericJoint,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Joints {
    pub impulse: Slots<Joint>,
    /// By the body of the child link, each with whether the search under way has seen it.
    multibody: FxHashMap<RigidBodyHandle, (Joint, bool)>,
}

/// A joint without what the solver writes into it.
pub fn settings_of(joint: &GenericJoint) -> GenericJoint {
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
pub fn is_driven(joint: &GenericJoint) -> bool {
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

impl Joint {
    /// Makes its link match what was seen. Returns whether anything changed.
    fn update(
        &mut self,
        evaluator: &mut Evaluator,
        bodies: &Bodies,
        seen: &Sighting,
        wake: bool,
    ) -> Result<bool, Error> {
        let (settings, [a, b]) = (settings_of(seen.data), seen.bodies);
        let counts =
            settings.is_enabled() && a != b && (bodies.is_dynamic(a) || bodies.is_dynamic(b));
        let ends = bodies.handle(a).zip(bodies.handle(b)).filter(|_| counts).map(<[_; 2]>::from);
        if ends == self.ends && settings == self.settings {
            return Ok(false);
        }
        if ends != self.ends {
            self.unlink(evaluator, wake)?;
        }
        (self.ends, self.settings) = (ends, settings);
        let Some([a, b]) = ends else {
            return Ok(true);
        };
        let driven = seen.kinematic || is_driven(&settings);
        match self.link {
            Some(link) => {
                let edited = evaluator.link(link)?.with_driven(driven);
                evaluator.edit_link(link, &edited, wake)?;
                evaluator.link_changed(link, wake)?;
            }
            None => {
                self.link = Some(evaluator.add_link(&Link::joint(a, b).with_driven(driven), wake)?)
            }
        }
        Ok(true)
    }

    fn unlink(&mut self, evaluator: &mut Evaluator, wake: bool) -> Result<(), Error> {
        for (link, wake) in [(self.slack.take(), false), (self.link.take(), wake)] {
            // The link is gone already if one of its bodies is.
            if let Some(link) = link.filter(|&link| evaluator.link(link).is_ok()) {
                evaluator.remove_link(link, wake)?;
            }
        }
        Ok(())
    }
}

impl Joints {
    /// Brings an impulse joint up to date. Returns whether it changed.
    pub fn follow(
        &mut self,
        evaluator: &mut Evaluator,
        bodies: &Bodies,
        world: &PhysicsWorld,
        handle: ImpulseJointHandle,
        wake: bool,
    ) -> Result<bool, Error> {
        let now = world.impulse_joints.get(handle);
        let gone = if now.is_some() { self.impulse.displaced_by(handle.0) } else { Some(handle.0) };
        if let Some(mut gone) = gone.and_then(|gone| self.impulse.remove(gone)) {
            gone.unlink(evaluator, true)?;
        }
        let Some(now) = now else { return Ok(true) };
        let seen =
            Sighting { bodies: [now.body1(), now.body2()], data: &now.data, kinematic: false };
        let mut joint = self.impulse.get_mut(handle.0).map(std::mem::take).unwrap_or_default();
        let changed = joint.update(evaluator, bodies, &seen, wake);
        self.impulse.insert(handle.0, joint);
        changed
    }

    /// Looks for edits of a body's joints that left no trace, such as a motor that was switched on.
    pub fn follow_those_of(
        &mut self,
        evaluator: &mut Evaluator,
        bodies: &Bodies,
        world: &PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Result<bool, Error> {
        let mut changed = false;
        for (.., joint, _) in world.impulse_joints_with(body) {
            changed |= self.follow(evaluator, bodies, world, joint, true)?;
        }
        Ok(changed)
    }

    /// The impulse joints that have come or gone, and with `all` the rest too.
    pub fn to_compare(
        &self,
        world: &PhysicsWorld,
        all: bool,
    ) -> impl Iterator<Item = ImpulseJointHandle> {
        let known = self.impulse.indices().map(ImpulseJointHandle);
        let gone = known.filter(|&joint| !world.impulse_joints.contains(joint));
        let present = world.impulse_joints.iter().map(|(joint, _)| joint);
        gone.chain(present.filter(move |joint| all || self.impulse.get(joint.0).is_none()))
    }

    /// Looks at every multibody joint, as Rapier itself does at each step.
    pub fn follow_multibodies(
        &mut self,
        evaluator: &mut Evaluator,
        bodies: &Bodies,
        world: &PhysicsWorld,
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
                let (joint, is_seen) = self.multibody.entry(seen.bodies[1]).or_default();
                *is_seen = true;
                joint.update(evaluator, bodies, &seen, true)?;
            }
        }
        let mut gone: Vec<_> =
            self.multibody.extract_if(|_, (_, is_seen)| !std::mem::take(is_seen)).collect();
        gone.sort_unstable_by_key(|(body, _)| body.into_raw_parts());
        gone.into_iter().try_for_each(|(_, (mut joint, _))| joint.unlink(evaluator, true))
    }
}
