//! Which changes a frozen body can take, and which are sudden.
//!
//! A frozen neighbour would swallow the momentum of a sudden change, so such a change wakes as much
//! as it can move, before the solver. Under `island` every wake reaches the whole island, and none
//! of this matters.

use glam::Vec3;

use crate::rest::Verdicts;
use crate::rounded::{direction, length};
use crate::sleep::requests::Jolt;
use crate::world::World;
use crate::world::bodies::Status;
use crate::{Limit, LinkKind, Motion};

/// Whether gaining or losing this link to `other` is only a change of load for a sleeper.
pub(in crate::sleep) fn is_only_load(world: &World, link: u32, other: u32) -> bool {
    world.settings.is_frontier()
        && world.links.record(link).kind != LinkKind::Joint
        && world.status(other).is_simulated()
}

/// What a new link to `other` does to the body `end`.
pub(in crate::sleep) fn impact(
    world: &World,
    verdicts: &Verdicts,
    link: u32,
    [end, other]: [u32; 2],
    given_speed: Option<f32>,
) -> Jolt {
    let is_contact = world.links.record(link).kind != LinkKind::Joint;
    if !(world.settings.is_frontier() && is_contact && world.status(end).is_member()) {
        return Jolt::NONE;
    }
    let closing = given_speed.unwrap_or_else(|| closing_speed(world, verdicts, link));
    let is_hard = closing > impact_speed(world, end);
    let (momentum, extra) = match world.status(other) {
        // It sets the body going at its own speed. What lies further in its path is then pushed.
        Status::Kinematic => (world.mass(end) * closing, 0.0),
        status if status.is_simulated() => {
            // Of two that move, each brings only its own share of the closing speed.
            let is_shared = !world.status(end).is_sleeper() && !world.is_unseen(other);
            let speed = if is_shared { closing.min(top_speed(world, other)) } else { closing };
            // The search for mass will come upon the striker too, whose own does not count.
            (world.mass(other) * speed, world.mass(other))
        }
        _ => (0.0, 0.0),
    };
    let mass = push(world, end, momentum, extra).mass.or(is_hard.then_some(0.0));
    Jolt { mass, lets_go: false }
}

pub(in crate::sleep) fn impulse(world: &World, slot: u32, impulse: [f32; 3]) -> Jolt {
    push(world, slot, length(impulse.into()), 0.0)
}

/// A change that the host has made to a body's motion.
#[derive(Clone, Copy)]
pub(in crate::sleep) struct Shove {
    /// The change of speed.
    kick: f32,
    teleported: bool,
    of_ground: bool,
}

impl Shove {
    /// From the motion `old`. Setting its pose is how a kinematic body moves, so for one only a leap from
    /// rest within `dt` is a teleport.
    pub fn new(world: &World, slot: u32, old: &Motion, was_moving: bool, dt: f32) -> Self {
        let new = world.motion(slot);
        let apart = |a: [f32; 3], b: [f32; 3]| length(Vec3::from(a) - Vec3::from(b));
        let kick = apart(new.velocity, old.velocity)
            .max(apart(new.angular_velocity, old.angular_velocity) * world.radius(slot));
        let teleported = if world.status(slot) == Status::Kinematic {
            !was_moving && apart(new.position, old.position) > impact_speed(world, slot) * dt
        } else {
            !new.same_pose(old)
        };
        Self { kick, teleported, of_ground: world.status(slot).is_ground() }
    }

    /// What it does to the body, or to one that the ground which was shoved supports.
    pub fn jolt(self, world: &World, slot: u32) -> Jolt {
        let kicked = push(world, slot, world.mass(slot) * self.kick, 0.0);
        match (self.of_ground, self.teleported) {
            (true, _) if self.teleported || kicked.mass.is_some() => kicked.and(Jolt::LETS_GO),
            // Any mass at all asks for one ring: the bodies that it has left.
            (false, true) => kicked.and(Jolt { mass: Some(f32::MIN_POSITIVE), lets_go: true }),
            _ => kicked,
        }
    }
}

/// What the removal of a joint, or of the body at a link's other end, does.
pub(in crate::sleep) fn removal(world: &World, link: u32) -> Jolt {
    let load = world.links.load(link);
    match load.force {
        _ if world.resident.is_some() || !world.settings.is_frontier() => Jolt::ISLAND,
        None if has_known_twin(world, link) => Jolt::LETS_GO,
        None => Jolt::ISLAND,
        Some(force) if force != [0.0; 3] || load.torque != [0.0; 3] => Jolt::LETS_GO,
        Some(_) => Jolt::NONE,
    }
}

/// Whether another link of the same pair has a known force.
fn has_known_twin(world: &World, link: u32) -> bool {
    let mut ends = world.links.record(link).bodies;
    ends.sort_unstable_by_key(|&end| world.links.of(end).len());
    let mut twins = world.links.active_of(ends[0]).filter(|twin| twin.other == ends[1]);
    twins.any(|twin| world.links.load(twin.link()).force.is_some())
}

fn impact_speed(world: &World, slot: u32) -> f32 {
    world.limits(slot).get(Limit::ImpactSpeed) as f32
}

/// Asks for the mass that would take `momentum` at the impact speed, and `extra`.
fn push(world: &World, slot: u32, momentum: f32, extra: f32) -> Jolt {
    let lacking = momentum / impact_speed(world, slot) - world.mass(slot);
    Jolt { mass: (lacking > 0.0).then_some(lacking + extra), lets_go: false }
}

fn top_speed(world: &World, slot: u32) -> f32 {
    let motion = world.motion(slot);
    length(motion.velocity.into()) + length(motion.angular_velocity.into()) * world.radius(slot)
}

/// The point of an unused place of a manifold may be anywhere. A radius of zero was not given, and proves nothing.
fn is_off_the_body(arm: Vec3, radius: f32) -> bool {
    radius > 0.0 && length(arm) > 2.0 * radius
}

/// How fast a contact's bodies approach, going by their last known velocities. What the load
/// does not say of the contact's geometry is assumed to be the worst.
fn closing_speed(world: &World, verdicts: &Verdicts, link: u32) -> f32 {
    let load = world.links.load(link);
    let normal = load.normal.map(|it| direction(it.into())).filter(|&it| it != Vec3::ZERO);
    let (mut relative, mut unknown) = (Vec3::ZERO, 0.0);
    for (slot, sign) in world.links.record(link).bodies.into_iter().zip([1.0, -1.0]) {
        let status = world.status(slot);
        if status == Status::Awake && world.is_unseen(slot) {
            unknown += if verdicts.is_fast(world, slot) { f32::INFINITY } else { 0.0 };
        } else if !status.is_sleeper() && status != Status::Static {
            let motion = world.motion(slot);
            let spin = Vec3::from(motion.angular_velocity);
            relative += sign * Vec3::from(motion.velocity);
            let radius = world.radius(slot);
            let arm = load.point.map(|point| Vec3::from(point) - Vec3::from(motion.position));
            match arm.filter(|&arm| !is_off_the_body(arm, radius)) {
                Some(arm) => relative += sign * spin.cross(arm),
                None => unknown += length(spin) * radius,
            }
        }
    }
    let speed =
        normal.map_or_else(|| length(relative), |normal| relative.dot(normal).abs()) + unknown;
    if speed.is_nan() { f32::INFINITY } else { speed }
}
