//! Puts a sleeper into the kernel's units.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::anchors::{Anchors, is_weld};
use super::body::GRIP_PER_LIMIT;
use super::fixed::{OFF, RANGE};
use super::watch::twist_range;
use super::{Sources, WorkBody};
use crate::rest::thresholds::delay_ticks;
use crate::rounded::{exponent, length, power, q16, root};
use crate::world::World;
use crate::world::limits::BodyLimits;
use crate::{FreeAxes, Limit, LinkKind, Profile, Settings};

/// A link's force unit is finer than its body's by a quarter of the body's link count, up to this.
/// A sweep then still moves each of many links, while each of a few can carry hundreds of times the
/// body's weight, as the hinges of a sagging bridge do. It must not depend on the load, which a
/// resident host keeps on the GPU.
pub(crate) const FINEST_SPLIT: u32 = 8;
/// Lever and reach saturate here: a body may be 128 times as long as it is thick.
pub(crate) const THINNEST: f32 = 128.0;

pub(crate) const LARGEST_LIMIT: u32 = 2_000_000;

/// A body passes its load on once in this many ticks for each of its links, up to the most.
/// Relaxing a link costs about as much as simulating a body, so this keeps checking
/// the cheaper of the two.
pub(crate) const TICKS_PER_LINK: u32 = 1 << 14;
pub(crate) const MOST_LINKS: usize = 32;

/// The ticks between a body's turns to relax. It is a power of two, so whenever its turn comes, so
/// does that of any with a shorter period. Load on a mechanism is followed sooner, since it turns
/// into motion more easily.
pub(crate) fn period(world: &World, slot: u32) -> u32 {
    let links = world.links.of(slot).len().clamp(1, MOST_LINKS);
    let period = TICKS_PER_LINK << (links + links / 2).ilog2();
    if world.has_joint(slot) { period / 4 } else { period }
}

/// What the choice of a link's units needs to know of a body.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Bulk {
    pub mass: f32,
    /// Of the units of mass and length in which its links' loads are best counted.
    pub mass_exponent: i32,
    pub length_exponent: i32,
    pub sleeping_links: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Description {
    pub body: WorkBody,
    pub bulk: Bulk,
    /// Counts from one. While this stays, so do the body, its links and their loads, but for the loads of links to
    /// awake bodies.
    pub edition: u64,
}

/// By slot, the descriptions that still hold. They must be told of every change to what they read.
#[derive(Default)]
pub(crate) struct Descriptions {
    by_slot: FxHashMap<u32, Description>,
    editions: u64,
    anchors: Anchors,
}

impl Descriptions {
    pub fn is_empty(&self) -> bool {
        self.by_slot.is_empty()
    }

    #[inline]
    pub fn forget(&mut self, slot: u32) {
        if !self.is_empty() {
            self.by_slot.remove(&slot);
        }
    }

    pub fn forget_neighbours(&mut self, world: &World, slot: u32) {
        if !self.is_empty() {
            world.links.of(slot).iter().for_each(|end| self.forget(end.other));
        }
    }

    pub fn forget_all(&mut self) {
        self.by_slot.clear();
        self.anchors.0.clear();
    }

    /// For a link that is or was a weld, and has changed.
    pub fn weld_changed(&mut self) {
        if !self.anchors.0.is_empty() {
            self.forget_all();
        }
    }

    /// For a body that has just woken or frozen.
    #[inline]
    pub fn state_changed(&mut self, world: &World, slot: u32) {
        self.forget(slot);
        self.forget_neighbours(world, slot);
        if !self.anchors.0.is_empty()
            && world.has_joint(slot)
            && world.links.active_of(slot).any(|end| is_weld(world, end.link()))
        {
            self.forget_all();
        }
    }

    /// The first of these bodies whose description is out of date, which none should be.
    pub fn find_stale(
        &self,
        sources: Sources<'_>,
        mut slots: impl Iterator<Item = u32>,
    ) -> Option<u32> {
        let anchors = &mut Anchors::default();
        slots.find(|&slot| {
            self.by_slot
                .get(&slot)
                .is_some_and(|old| *old != describe(sources, anchors, slot, old.edition))
        })
    }

    #[inline]
    pub(super) fn get(&mut self, sources: Sources<'_>, slot: u32) -> Description {
        let mut found = *self.by_slot.entry(slot).or_insert_with(|| {
            self.editions += 1;
            describe(sources, &mut self.anchors, slot, self.editions)
        });
        found.body.flags |= if sources.kept.bodies.has(slot) { 0 } else { WorkBody::FRESH };
        found
    }
}

/// The unit of acceleration is two to this power. It puts the world's wake limit between 2^11 and
/// 2^12.
pub(crate) fn unit_exponent(settings: &Settings) -> i32 {
    let limits = BodyLimits::new(settings, &Profile::new(), 0.0, None);
    let (limit, length_unit) =
        (limits.get(Limit::WakeLinearAcceleration) as f32, settings.length_unit);
    exponent(if limit.is_finite() { limit.max(length_unit / 1024.0) } else { length_unit }) - 11
}

fn describe(sources: Sources<'_>, anchors: &mut Anchors, slot: u32, edition: u64) -> Description {
    let (world, unit_exponent) = (sources.world, unit_exponent(&sources.world.settings));
    let (mut body, bulk) = build(world, slot, unit_exponent);
    if world.settings.is_improved() {
        fit_limits(world, anchors, &mut body, unit_exponent);
    }
    let [force, torque] = sources.inferred.get(&slot).copied().unwrap_or_default().map(Vec3::from);
    let torque = torque + Vec3::from(world.applied(slot)[1]);
    let push = (world.free_fall(slot) + force / bulk.mass) * power(-unit_exponent);
    let twist = torque / bulk.mass * power(-unit_exponent - bulk.length_exponent);
    let [push, twist] = [push, twist].map(|vector| vector.to_array().map(|c| c as i32));
    let fits = |vector: [i32; 3], range: i32| vector.iter().all(|c| (-range..=range).contains(c));
    if fits(push, RANGE / 2) && fits(twist, twist_range(&body.lever)) {
        (body.push, body.twist) = (push, twist);
    } else {
        body.flags |= WorkBody::OVERLOADED;
    }
    Description { body, bulk, edition }
}

/// Enough of a description to sum the body's links.
pub(crate) fn for_summing(world: &World, slot: u32) -> WorkBody {
    build(world, slot, unit_exponent(&world.settings)).0
}

/// Fits a body's limits to what holds it.
fn fit_limits(world: &World, anchors: &mut Anchors, body: &mut WorkBody, unit_exponent: i32) {
    let slot = body.slot;
    if world.has_joint(slot) {
        if world.links.active_of(slot).any(|end| is_weld(world, end.link()))
            && anchors.holds(world, slot)
        {
            (body.rest, body.wake) = ([OFF; 2], [OFF; 2]);
            return;
        } else if hangs(world, slot) {
            body.wake = body.rest;
            return;
        } else if has_frozen_joint_that_may_break(world, slot) {
            // A load that it held would be hidden from that joint.
            return;
        }
    }
    let (to_limit, mut grip) =
        (power(-unit_exponent) / world.mass(slot) / GRIP_PER_LIMIT as f32, 0u32);
    let is_contact = |link: u32| world.links.record(link).kind != LinkKind::Joint;
    for end in world
        .links
        .active_of(slot)
        .filter(|end| !world.is_awake(end.other) && is_contact(end.link()))
    {
        if world.has_joint(end.other) && world.status(end.other).is_sleeper() {
            // It lies on a mechanism, which a small load may move.
            return;
        }
        let load = world.links.load(end.link());
        let holds = length(load.force.unwrap_or_default().into()) * load.friction.min(1.0);
        grip = grip.saturating_add((holds * to_limit) as u32);
    }
    body.flags |=
        if body.wake.iter().any(|&limit| grip / 2 > limit as u32) { WorkBody::GRIPPED } else { 0 };
    body.wake = body.wake.map(|limit| limit.max(grip.min(LARGEST_LIMIT) as i32));
    body.flags |= if body.wake.contains(&OFF) { 0 } else { WorkBody::PILED };
}

fn has_frozen_joint_that_may_break(world: &World, slot: u32) -> bool {
    let mut links =
        world.links.active_of(slot).filter(|end| !world.is_awake(end.other)).map(|end| end.link());
    links.any(|link| {
        world.links.record(link).kind == LinkKind::Joint && world.links.load(link).may_break()
    })
}

/// Whether the body can swing about a joint away from its centre, and no sleeping contact holds it up. A small imbalance then
/// turns into a long swing, so it must meet its rest limits.
fn hangs(world: &World, slot: u32) -> bool {
    let (down, mut swings) = (world.free_fall(slot), false);
    for end in world.links.active_of(slot).filter(|end| !world.is_awake(end.other)) {
        let load = world.links.load(end.link());
        if world.links.record(end.link()).kind == LinkKind::Joint {
            let centre = Vec3::from(world.motion(slot).position);
            let is_off_centre = load.point.map_or(world.has_point(end.link()), |point| {
                length(Vec3::from(point) - centre) > world.radius(slot) / 16.0
            });
            swings |= is_off_centre
                && load.free_angular != FreeAxes::None
                && load.free_linear != FreeAxes::All;
        } else if let Some(push) = load.force.or(load.normal)
            && Vec3::from(push).dot(down) * world.links.sign_for(end.link(), slot) < 0.0
        {
            return false;
        }
    }
    swings
}

/// The rest limits and the wake limits, each linear and rotational, in the unit of acceleration.
pub(crate) fn limits_in_units(limits: &BodyLimits, unit_exponent: i32) -> [[i32; 2]; 2] {
    let wake = [Limit::WakeLinearAcceleration, Limit::WakeRotationalAcceleration]
        .map(|limit| limits.get(limit));
    let rest =
        [Limit::LinearAcceleration, Limit::RotationalAcceleration].map(|limit| limits.get(limit));
    // Where the rest test is off, load must still pass on: take the default preset's proportion.
    let rest =
        [0, 1].map(|i| if rest[i].is_finite() { rest[i].min(wake[i]) } else { wake[i] / 12.0 });
    let bound = |limit: f64| {
        let units = limit * f64::from(power(-unit_exponent));
        if limit.is_finite() { units.clamp(16.0, LARGEST_LIMIT.into()) as i32 } else { OFF }
    };
    [rest.map(bound), wake.map(bound)]
}

/// What follows from the body's own properties and limits, and from the number of its links.
fn build(world: &World, slot: u32, unit_exponent: i32) -> (WorkBody, Bulk) {
    let (properties, mass) = (&world.bodies.mass[slot as usize], world.mass(slot));
    let gyration = properties.inertia.map(|moment| root(moment / mass));
    let radius = match properties.radius {
        0.0 => gyration.into_iter().fold(0.0, f32::max),
        radius => radius,
    };
    let length_exponent = if radius > 0.0 { (exponent(radius) + 1).clamp(-40, 60) } else { 0 };
    let over_gyration = |length: f32| {
        gyration.map(|radius| if radius > 0.0 { q16((length / radius).min(THINNEST)) } else { 0 })
    };

    let ends = || world.links.active_of(slot);
    let (links, sleeping_links) =
        (ends().count() as u32, ends().filter(|end| !world.is_awake(end.other)).count() as u32);
    let mass_exponent = exponent(mass / (links / 4).clamp(1, FINEST_SPLIT) as f32);
    // Watching adds all the links up, so a unit as fine as theirs would leave it too little range.
    let summing = mass_exponent.max(exponent(mass) - 1);
    let exponents = [0, length_exponent].map(|length| summing + unit_exponent + length);
    let flags = [
        (WorkBody::BESIDE_AWAKE, sleeping_links < links),
        (WorkBody::OVERLOADED, exponents.iter().any(|exponent| exponent.abs() > 60)),
    ];
    let flags: u32 = flags.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag).sum();

    let delay = delay_ticks(world.limits(slot)) as i32;
    let [rest, wake] = limits_in_units(world.limits(slot), unit_exponent);
    let body = WorkBody {
        slot,
        flags: u32::from(properties.locked_axes.0) | flags,
        stride: RANGE / links.max(1) as i32,
        arm_scale: power(16 - length_exponent),
        frame: world.inertia_frame(slot).map(q16),
        lever: over_gyration(power(length_exponent)),
        reach: over_gyration(radius),
        scales: scales(exponents),
        gain: q16(power(summing) / mass),
        rest,
        wake,
        delay,
        turn: (period(world, slot) as i32).min(delay / 4),
        ..WorkBody::default()
    };
    (body, Bulk { mass, mass_exponent, length_exponent, sleeping_links })
}

/// What scales a force and a torque to the units with these exponents.
pub(super) fn scales(exponents: [i32; 2]) -> [f32; 2] {
    exponents.map(|exponent| power(-exponent.clamp(-60, 60)))
}
