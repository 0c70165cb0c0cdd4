//! Which changes a frozen body can take, and which are sudden.
//!
//! A frozen neighbour would swallow the momentum of a sudden change, so such a change wakes as much
//! as it can move, before the solver. Under `island` every wake reaches the whole island, and none
//! of this matters.

use glam::Vec3;

use crate::rest::Verdicts;
use crate::world::World;
use crate::world::bodies::Status;
use crate::{Limit, LinkKind, Motion};

/// What a change can move besides the body that it wakes. `region.rs` finds those bodies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::sleep) struct Jolt {
    /// The mass that must wake to take up its momentum; `None` if it is gentle.
    pub mass: Option<f32>,
    /// Whether what leans on the body wakes too.
    pub lets_go: bool,
}

impl Jolt {
    pub const NONE: Self = Self { mass: None, lets_go: false };
    pub const ISLAND: Self = Self { mass: Some(f32::INFINITY), lets_go: false };
    const LETS_GO: Self = Self { mass: Some(0.0), lets_go: true };

    /// The greater of two. The points of one contact all tell of the same momentum, so a sum would
    /// count it several times.
    pub fn and(self, other: Self) -> Self {
        let mass = if self.mass < other.mass { other.mass } else { self.mass };
        Self { mass, lets_go: self.lets_go | other.lets_go }
    }
}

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
    let closing = f64::from(given_speed.unwrap_or_else(|| closing_speed(world, verdicts, link)));
    let is_hard = closing > impact_speed(world, end);
    match world.status(other) {
        // Nothing slows it, so its momentum has no bound.
        Status::Kinematic if is_hard && (!world.is_awake(end) || top_speed(world, other) > 0.0) => {
            Jolt::ISLAND
        }
        status if status.is_simulated() => {
            // Of two that move, each brings only its own share of the closing speed.
            let is_shared = !world.status(end).is_sleeper() && !world.is_unseen(other);
            let speed = if is_shared { closing.min(top_speed(world, other)) } else { closing };
            // The search for mass will come upon the striker too, whose own does not count.
            let jolt = push(world, end, world.mass(other) * speed, world.mass(other));
            Jolt { mass: jolt.mass.or(is_hard.then_some(0.0)), ..jolt }
        }
        _ => Jolt { mass: is_hard.then_some(0.0), lets_go: false },
    }
}

pub(in crate::sleep) fn impulse(world: &World, slot: u32, impulse: [f32; 3]) -> Jolt {
    push(world, slot, Vec3::from(impulse).as_dvec3().length(), 0.0)
}

/// What a change from the motion `old` does. Setting its pose is how a kinematic body moves, so for
/// one only a leap from rest within `dt` is a teleport.
pub(in crate::sleep) fn edit(
    world: &World,
    slot: u32,
    old: &Motion,
    was_moving: bool,
    dt: f32,
) -> Jolt {
    let (new, limit) = (world.motion(slot), impact_speed(world, slot));
    let apart = |a: [f32; 3], b: [f32; 3]| f64::from(Vec3::from(a).distance(b.into()));
    let kick = apart(new.velocity, old.velocity)
        .max(apart(new.angular_velocity, old.angular_velocity) * world.limits(slot).radius);
    let teleported = if world.status(slot) == Status::Kinematic {
        !was_moving && apart(new.position, old.position) > limit * f64::from(dt)
    } else {
        !new.same_pose(old)
    };
    match (world.status(slot).is_ground(), teleported) {
        (true, _) if kick > limit => Jolt::ISLAND,
        (true, true) => Jolt::LETS_GO,
        (true, false) => Jolt::NONE,
        // Any mass at all asks for one ring: the bodies that it has left.
        (false, true) => push(world, slot, world.mass(slot) * kick, 0.0)
            .and(Jolt { mass: Some(f32::MIN_POSITIVE), lets_go: true }),
        (false, false) => push(world, slot, world.mass(slot) * kick, 0.0),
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

fn impact_speed(world: &World, slot: u32) -> f64 {
    world.limits(slot).get(Limit::ImpactSpeed)
}

/// Asks for the mass that would take `momentum` at the impact speed, and `extra`.
fn push(world: &World, slot: u32, momentum: f64, extra: f64) -> Jolt {
    let lacking = momentum / impact_speed(world, slot) - world.mass(slot);
    Jolt { mass: (lacking > 0.0).then_some((lacking + extra) as f32), lets_go: false }
}

fn top_speed(world: &World, slot: u32) -> f64 {
    let motion = world.motion(slot);
    let length = |vector: [f32; 3]| Vec3::from(vector).as_dvec3().length();
    length(motion.velocity) + length(motion.angular_velocity) * world.limits(slot).radius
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
