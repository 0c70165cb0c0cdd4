//! Which changes a frozen body can take, and which are sudden.
//!
//! A frozen neighbour would swallow the momentum of a sudden change, so such a change wakes the
//! whole island before the solver. Under `island` every wake does, and none of this matters.

use glam::Vec3;

use crate::rest::Verdicts;
use crate::world::World;
use crate::world::bodies::Status;
use crate::{Limit, LinkKind, Motion};

/// Whether gaining or losing this link to `other` is only a change of load for a sleeper.
pub(in crate::sleep) fn is_only_load(world: &World, link: u32, other: u32) -> bool {
    world.settings.is_frontier()
        && world.links.record(link).kind != LinkKind::Joint
        && world.status(other).is_simulated()
}

/// Whether a new link strikes the body `end`.
pub(in crate::sleep) fn is_impact(
    world: &World,
    verdicts: &Verdicts,
    link: u32,
    end: u32,
    given_speed: Option<f32>,
) -> bool {
    world.settings.is_frontier()
        && world.links.record(link).kind != LinkKind::Joint
        && world.status(end).is_member()
        && is_kick(
            world,
            end,
            given_speed.unwrap_or_else(|| closing_speed(world, verdicts, link)).into(),
        )
}

pub(in crate::sleep) fn is_hard_impulse(world: &World, slot: u32, impulse: [f32; 3]) -> bool {
    let kick = Vec3::from(impulse).length() / world.bodies.mass[slot as usize].mass;
    is_kick(world, slot, kick.into())
}

/// Whether a body that had the motion `old` was teleported or kicked. Setting its pose is how a
/// kinematic body moves, so for one only a leap from rest within `dt` is a teleport.
pub(in crate::sleep) fn is_jolt(
    world: &World,
    slot: u32,
    old: &Motion,
    was_moving: bool,
    dt: f32,
) -> bool {
    let (new, limits) = (world.motion(slot), world.limits(slot));
    let apart = |a: [f32; 3], b: [f32; 3]| f64::from(Vec3::from(a).distance(b.into()));
    let kick = apart(new.velocity, old.velocity)
        .max(apart(new.angular_velocity, old.angular_velocity) * limits.radius);
    let teleported = if world.status(slot) == Status::Kinematic {
        let in_one_step = limits.get(Limit::ImpactSpeed) * f64::from(dt);
        !was_moving && apart(new.position, old.position) > in_one_step
    } else {
        !new.same_pose(old)
    };
    teleported || is_kick(world, slot, kick)
}

/// Whether the link carries load, or might.
pub(in crate::sleep) fn carries_load(world: &World, link: u32) -> bool {
    let load = world.links.load(link);
    world.resident.is_some() || load.force != Some([0.0; 3]) || load.torque != [0.0; 3]
}

fn is_kick(world: &World, slot: u32, speed: f64) -> bool {
    speed > world.limits(slot).get(Limit::ImpactSpeed)
}

/// How fast a contact's bodies approach, going by their last known velocities. What the load
/// does not say of the contact's geometry is assumed to be the worst.
fn closing_speed(world: &World, verdicts: &Verdicts, link: u32) -> f32 {
    let load = world.links.load(link);
    let normal = load.normal.and_then(|normal| Vec3::from(normal).try_normalize());
    let (mut relative, mut unknown) = (Vec3::ZERO, 0.0);
    for (slot, sign) in world.links.record(link).bodies.into_iter().zip([1.0, -1.0]) {
        let status = world.status(slot);
        if status == Status::Awake && world.is_unseen(slot) {
            unknown += if verdicts.is_fast(world, slot) { f32::INFINITY } else { 0.0 };
        } else if !status.is_sleeper() && status != Status::Static {
            let motion = world.motion(slot);
            let spin = Vec3::from(motion.angular_velocity);
            relative += sign * Vec3::from(motion.velocity);
            match load.point {
                Some(point) => {
                    relative += sign * spin.cross(Vec3::from(point) - Vec3::from(motion.position))
                }
                None => unknown += spin.length() * world.bodies.mass[slot as usize].radius,
            }
        }
    }
    let speed = normal.map_or(relative.length(), |normal| relative.dot(normal).abs()) + unknown;
    if speed.is_nan() { f32::INFINITY } else { speed }
}
