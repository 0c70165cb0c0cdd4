//! Finds the mechanisms that cannot freeze in part, and ties their links.

use rapier3d::prelude::{ImpulseJoint, MotorModel, PhysicsWorld};
use rustc_hash::FxHashSet;

use super::Adapter;
use crate::{Error, Limit, LinkKind, Policy};

/// The joints of awake bodies are checked once in this many steps.
const PERIOD: u64 = 8;

/// Whether the joint's force would jump if one of its bodies froze.
///
/// Rapier's joints give under load, by an amount that depends on both masses: centimetres in a long
/// or heavily loaded chain. Its servos are as stiff as their bodies are heavy, unless told otherwise.
fn is_stretched(world: &PhysicsWorld, joint: &ImpulseJoint, slack: f32) -> bool {
    let (Some(a), Some(b)) = (world.bodies.get(joint.body1()), world.bodies.get(joint.body2()))
    else {
        return false;
    };
    let data = &joint.data;
    let error = (a.position() * data.local_frame1).inv_mul(&(b.position() * data.local_frame2));
    let reach = a.mass_properties().max_extent().min(b.mass_properties().max_extent());
    let errors = [error.translation, error.rotation.xyz() * 2.0 * reach];
    (0..6).any(|axis| {
        let motor = &data.motors[axis];
        if data.locked_axes.bits() & (1 << axis) != 0 {
            errors[axis / 3][axis % 3].abs() > slack
        } else {
            a.is_dynamic()
                && b.is_dynamic()
                && data.motor_axes.bits() & (1 << axis) != 0
                && motor.stiffness > 0.0
                && motor.model == MotorModel::AccelerationBased
        }
    })
}

impl Adapter {
    /// Has each body with a stretched joint freeze only together with all that it is linked to.
    ///
    /// That takes in its other joints, since the solver leaves a chain's stretch in every second
    /// one, and its contacts, since a frozen load would pin it.
    pub(super) fn tie_stretched_joints(&mut self, world: &PhysicsWorld) -> Result<(), Error> {
        if self.evaluator.settings().policy() != Policy::Frontier
            || world.impulse_joints.is_empty()
            || !self.step.is_multiple_of(PERIOD)
        {
            return Ok(());
        }
        // Letting go of this much stretch in one step stays under the speed limit.
        let slack = 0.5 * self.speed_limit(Limit::LinearSpeed) * world.integration_parameters.dt;
        let (mut links, mut tied) = (Vec::new(), FxHashSet::default());
        for &handle in self.evaluator.active() {
            let Some(body) = self.bodies.rapier_handle(handle) else { continue };
            let mut joints = world.impulse_joints_with(body).peekable();
            if joints.peek().is_some() {
                links.extend(self.evaluator.links_of(handle)?);
            }
            if joints.any(|(.., joint)| is_stretched(world, joint, slack)) {
                tied.insert(handle);
            }
        }
        for handle in links {
            let link = self.evaluator.link(handle)?;
            let [Some(a), Some(b)] = [link.a(), link.b()].map(|end| self.bodies.rapier_handle(end))
            else {
                continue;
            };
            let together = tied.contains(&link.a())
                || tied.contains(&link.b())
                || link.kind() == LinkKind::Joint
                    && (Self::is_special(world, a) || Self::is_special(world, b));
            let may_change = |body| self.bodies.is_dynamic(body) && !self.bodies.is_frozen(body);
            if together != link.together() && may_change(a) && may_change(b) {
                self.evaluator.edit_link(handle, &link.with_together(together), false)?;
            }
        }
        Ok(())
    }
}
