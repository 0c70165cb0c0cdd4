//! Finds the mechanisms that Rapier cannot hold still in part, and has them freeze only together.

use super::engine::prelude::{ImpulseJoint, JointAxesMask, MotorModel, PhysicsWorld};
use rustc_hash::FxHashMap;

use super::mirror::Mirror;
use super::space::{self, JOINT_AXES};
use crate::{BodyHandle, Error, Limit, Policy};

/// Whether the joint's force would jump if one of its bodies froze.
///
/// Rapier's joints give under load, by an amount that depends on both masses: centimetres in a long
/// or heavily loaded chain. Its servos are as stiff as their bodies are heavy, unless told otherwise.
/// A weld takes the jump up.
pub fn is_stretched(world: &PhysicsWorld, joint: &ImpulseJoint, slack: f32) -> bool {
    let (Some(a), Some(b)) = (world.bodies.get(joint.body1()), world.bodies.get(joint.body2()))
    else {
        return false;
    };
    let data = &joint.data;
    let error = (a.position() * data.local_frame1).inv_mul(&(b.position() * data.local_frame2));
    let reach = a.mass_properties().max_extent().min(b.mass_properties().max_extent());
    let errors =
        [space::linear(error.translation), space::rotation(error.rotation).xyz() * 2.0 * reach];
    data.locked_axes != JointAxesMask::all()
        && (0..6).any(|axis| {
            let Some(index) = JOINT_AXES[axis] else { return false };
            let motor = &data.motors[index];
            if data.locked_axes.bits() & (1 << index) != 0 {
                errors[axis / 3][axis % 3].abs() > slack
            } else {
                a.is_dynamic()
                    && b.is_dynamic()
                    && data.motor_axes.bits() & (1 << index) != 0
                    && motor.stiffness > 0.0
                    && motor.model == MotorModel::AccelerationBased
            }
        })
}

/// Letting go of this much stretch in one step stays under the speed limit, even in a taut chain, which
/// snaps sideways several times as fast.
pub fn harmless_stretch(speed_limit: f32, dt: f32) -> f32 {
    0.1 * speed_limit * dt
}

/// Has each body with a stretched joint freeze only together with all that it is linked to.
///
/// That takes in its other joints, since the solver leaves a chain's stretch in every second
/// one, and its contacts, since a frozen load would pin it.
pub fn group_stretched_joints(mirror: &mut Mirror, world: &PhysicsWorld) -> Result<(), Error> {
    let settings = mirror.evaluator.settings();
    if settings.policy() != Policy::Frontier || world.impulse_joints.is_empty() {
        return Ok(());
    }
    let mut bodies: Vec<_> = mirror.evaluator.about_to_freeze().collect();
    bodies.extend(mirror.evaluator.active().iter().filter(|_| !settings.margin()));
    let (mut links, mut stretched) = (Vec::new(), FxHashMap::default());
    for body in bodies {
        links.extend(mirror.evaluator.links_of(body)?);
    }
    links.sort_unstable();
    links.dedup();
    for handle in links {
        let link = mirror.evaluator.link(handle)?;
        let mut together = mirror.bodies.must_sleep_together([link.a(), link.b()]);
        let is_awake = |end: BodyHandle| {
            mirror.bodies.rapier_handle(end).is_some_and(|body| {
                mirror.bodies.is_dynamic(body) && !mirror.bodies.is_frozen(body)
            })
        };
        if !is_awake(link.a()) || !is_awake(link.b()) {
            continue;
        }
        for end in [link.a(), link.b()] {
            let speed = mirror.evaluator.limit_of(end, Limit::LinearSpeed)?;
            let slack = harmless_stretch(speed, world.integration_parameters.dt);
            together |= *stretched.entry(end).or_insert_with(|| {
                let mut joints = mirror
                    .bodies
                    .rapier_handle(end)
                    .into_iter()
                    .flat_map(|body| world.impulse_joints_with(body));
                joints.any(|(.., joint)| is_stretched(world, joint, slack))
            });
        }
        if together != link.together() {
            mirror.evaluator.edit_link(handle, &link.with_together(together), false)?;
        }
    }
    Ok(())
}
