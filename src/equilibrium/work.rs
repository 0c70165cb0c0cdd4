//! Lists the bodies and links that the equilibrium kernel must visit, and chooses their units.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::fixed::{OFF, ONE, RANGE};
use super::{LEAK_TIME, LoadRecord, Pace, WorkBody, WorkEnd, WorkLink};
use crate::handle::NONE;
use crate::rest::thresholds::delay_ticks;
use crate::sets::Bits;
use crate::world::World;
use crate::world::bodies::{Status, Wrench};
use crate::world::limits::BodyLimits;
use crate::world::links::End;
use crate::{FreeAxes, Limit, LinkKind, Load, Profile};

/// A link's force unit is finer than its body's by a quarter of the body's link count, up to this.
/// A sweep then still moves each of many links, while each of a few can carry hundreds of times the
/// body's weight, as the hinges of a sagging bridge do. It must not depend on the load, which a
/// resident host keeps on the GPU.
const FINEST_SPLIT: u32 = 8;
/// Lever and reach saturate here: a body may be 128 times as long as it is thick.
const THINNEST: f64 = 128.0;

/// What the choice of a link's units needs to know of a body.
#[derive(Clone, Copy)]
struct Bulk {
    mass: f64,
    length_exponent: i32,
    links: u32,
    sleeping_links: u32,
}

/// The checking bodies in slot order, then the boundary; and every link of a checking body.
#[derive(Default)]
pub(crate) struct Work {
    pub bodies: Vec<WorkBody>,
    pub checking: usize,
    pub links: Vec<WorkLink>,
    pub pace: Pace,
    bulks: Vec<Bulk>,
    index_of: FxHashMap<u32, u32>,
    /// Accelerations are in units of two to this power.
    unit_exponent: i32,
}

/// Where the state that the kernel keeps between steps still holds. Elsewhere it starts afresh.
#[derive(Default)]
pub(crate) struct Kept {
    /// Sleepers whose [`BalanceState`](super::BalanceState) holds.
    pub bodies: Bits,
    /// Those that were checking when the kernel last ran, so that their integral holds too.
    pub integrals: Bits,
    /// Links whose [`Taken`](super::Taken) holds.
    pub links: Bits,
}

impl Kept {
    /// Notes that the kernel has run on this work.
    pub fn note_run(&mut self, work: &Work) {
        for link in &work.links {
            self.links.set(link.slot, true);
        }
        for (index, body) in work.bodies.iter().enumerate() {
            self.bodies.set(body.slot, true);
            if index < work.checking {
                self.integrals.set(body.slot, true);
            }
        }
    }
}

/// All that the work is drawn from.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub world: &'a World,
    pub kept: &'a Kept,
    /// By body, what its links of unknown load exert.
    pub inferred: &'a FxHashMap<u32, Wrench>,
}

impl Work {
    pub fn rebuild(&mut self, sources: Sources<'_>, checking: &[u32], dt: f32, ticks: u32) {
        let world = sources.world;
        self.bodies.clear();
        self.links.clear();
        self.bulks.clear();
        self.index_of.clear();
        self.checking = checking.len();
        if checking.is_empty() {
            return;
        }
        let leak = f64::from(dt) / (LEAK_TIME + f64::from(dt));
        let improved = world.settings.is_improved().into();
        self.pace = Pace { ticks: ticks as i32, leak: q16(leak), improved };
        self.unit_exponent = unit_exponent(world);

        for &slot in checking {
            self.include(sources, slot);
        }
        for &slot in checking {
            for end in world.links.active_of(slot) {
                if world.status(end.other) != Status::Checking || slot < end.other {
                    self.push_link(sources, end);
                }
            }
        }
    }

    /// The body's index in the work, adding it if it is new.
    fn include(&mut self, sources: Sources<'_>, slot: u32) -> u32 {
        let next = self.bodies.len() as u32;
        let index = *self.index_of.entry(slot).or_insert(next);
        if index == next {
            let (body, bulk) = describe(sources, slot, self.unit_exponent);
            self.bodies.push(body);
            self.bulks.push(bulk);
        }
        index
    }

    fn push_link(&mut self, sources: Sources<'_>, end: End) {
        let world = sources.world;
        let record = &world.links.records[end.link() as usize];
        let load = world.links.load(end.link());
        let statuses = record.bodies.map(|slot| world.status(slot));
        let mut indices = [NONE; 2];
        for side in (0..2).filter(|&side| statuses[side].is_sleeper()) {
            indices[side] = self.include(sources, record.bodies[side]);
        }
        let bulks = indices.map(|index| self.bulks.get(index as usize).copied());

        let finest =
            |bulk: &Bulk| exponent(bulk.mass / f64::from((bulk.links / 4).clamp(1, FINEST_SPLIT)));
        let mass_exponent = bulks.iter().flatten().map(finest).min().unwrap_or(0);
        let length_exponent =
            bulks.iter().flatten().map(|bulk| bulk.length_exponent).min().unwrap_or(0);
        let force_exponent = mass_exponent + self.unit_exponent;
        let exponents = [force_exponent, force_exponent + length_exponent];

        let ends = [0, 1].map(|side| {
            let Some(bulk) = bulks[side] else {
                return WorkEnd { body: NONE, ..WorkEnd::default() };
            };
            let body = &mut self.bodies[indices[side] as usize];
            if exponents.iter().any(|exponent| exponent.abs() > 60) {
                body.flags |= WorkBody::OVERLOADED;
            }
            let gain = power(mass_exponent) / bulk.mass;
            let shift = (-1 - exponent(gain)).clamp(0, 30);
            let share = (gain * f64::from(bulk.sleeping_links) * 256.0).ceil().clamp(1.0, 1e8);
            WorkEnd {
                body: indices[side],
                gain: q16(gain * power(shift)),
                shift: shift as u32,
                share: if body.is(WorkBody::CHECKING) { share as u32 } else { 0 },
                length_shift: (bulk.length_exponent - length_exponent).min(30) as u32,
            }
        });

        let live = statuses.contains(&Status::Awake);
        let mut flags = match record.kind {
            _ if live || self.pace.improved == 0 => 0,
            LinkKind::Joint => {
                bearing_rows(load.free_linear) | bearing_rows(load.free_angular) << 3
            }
            _ => 0b111 | WorkLink::CONTACT,
        };
        let has_point = load.point.is_some() || world.resident.is_some_and(|host| host.has_points);
        flags |= if has_point { WorkLink::HAS_POINT } else { 0 };
        flags |= if sources.kept.links.has(end.link()) { 0 } else { WorkLink::FRESH };
        let scales = exponents.map(|exponent| power(-exponent.clamp(-60, 60)) as f32);
        self.links.push(WorkLink { slot: end.link(), flags, scales, ends });
    }
}

/// The unit of acceleration puts the world's wake limit between 2^11 and 2^12.
fn unit_exponent(world: &World) -> i32 {
    let limits = BodyLimits::new(&world.settings, &Profile::new(), 0.0, None);
    let length_unit = f64::from(world.settings.length_unit);
    let limit = limits.get(Limit::WakeLinearAcceleration);
    exponent(if limit.is_finite() { limit.max(length_unit / 1024.0) } else { length_unit }) - 11
}

fn describe(sources: Sources<'_>, slot: u32, unit_exponent: i32) -> (WorkBody, Bulk) {
    let Sources { world, kept, inferred } = sources;
    let properties = &world.bodies.mass[slot as usize];
    let mass = f64::from(properties.mass);
    let gyration = properties.inertia.map(|moment| (f64::from(moment) / mass).sqrt());
    let radius = match f64::from(properties.radius) {
        0.0 => gyration.into_iter().fold(0.0, f64::max),
        radius => radius,
    };
    let length_exponent = if radius > 0.0 { (exponent(radius) + 1).clamp(-40, 60) } else { 0 };
    let over_gyration = |length: f64| {
        gyration.map(|radius| if radius > 0.0 { q16((length / radius).min(THINNEST)) } else { 0 })
    };
    let lever = over_gyration(power(length_exponent));

    let unit = power(unit_exponent);
    let inferred = inferred.get(&slot).copied().unwrap_or_default();
    let applied = world.applied(slot);
    let sum = |part: usize, i: usize| f64::from(applied[part][i]) + f64::from(inferred[part][i]);
    let gravity =
        world.settings.gravity.map(|c| f64::from(c) * f64::from(properties.gravity_scale));
    let push = [0, 1, 2].map(|i| (gravity[i] + sum(0, i) / mass) / unit);
    let twist = [0, 1, 2].map(|i| sum(1, i) / (mass * power(length_exponent) * unit));
    // The bound on the twist leaves room for the lever, and for a rotation that is not quite unit.
    let push_range = f64::from(RANGE / 2);
    let twist_range = push_range / f64::from(4 * (lever.iter().fold(0, |a, b| a | b) / ONE + 1));
    let overloaded =
        push.iter().any(|c| c.abs() > push_range) || twist.iter().any(|c| c.abs() > twist_range);

    let limits = world.limits(slot);
    let wake = [Limit::WakeLinearAcceleration, Limit::WakeRotationalAcceleration]
        .map(|limit| limits.get(limit));
    let rest =
        [Limit::LinearAcceleration, Limit::RotationalAcceleration].map(|limit| limits.get(limit));
    // Where the rest test is off, load must still pass on: take the default preset's proportion.
    let rest =
        [0, 1].map(|i| if rest[i].is_finite() { rest[i].min(wake[i]) } else { wake[i] / 12.0 });
    let bound =
        |limit: f64| if limit.is_finite() { (limit / unit).clamp(16.0, 2e6) as i32 } else { OFF };

    let (mut links, mut sleeping_links) = (0, 0);
    for end in world.links.active_of(slot) {
        links += 1;
        sleeping_links += u32::from(world.status(end.other) != Status::Awake);
    }
    let flags = [
        (world.status(slot) == Status::Checking, WorkBody::CHECKING),
        (!kept.bodies.has(slot), WorkBody::FRESH),
        (!kept.integrals.has(slot), WorkBody::ENTERING),
        (overloaded, WorkBody::OVERLOADED),
    ];
    let locks = u32::from(properties.locked_axes.0);
    let body = WorkBody {
        slot,
        flags: flags.iter().fold(locks, |all, &(on, flag)| if on { all | flag } else { all }),
        stride: RANGE / links.max(1) as i32,
        arm_scale: power(16 - length_exponent) as f32,
        frame: world.inertia_frame(slot).map(|c| q16(c.into())),
        lever,
        reach: over_gyration(radius),
        push: push.map(|c| c.clamp(-push_range, push_range).round() as i32),
        twist: twist.map(|c| c.clamp(-twist_range, twist_range).round() as i32),
        rest: rest.map(bound),
        wake: wake.map(bound),
        delay: delay_ticks(limits) as i32,
    };
    (body, Bulk { mass, length_exponent, links: links.max(1), sleeping_links })
}

/// Which of three rows hold, where the first lies along the joint's axis.
fn bearing_rows(free: FreeAxes) -> u32 {
    match free {
        FreeAxes::None => 0b111,
        FreeAxes::Along(_) => 0b110,
        FreeAxes::AllBut(_) => 0b001,
        FreeAxes::All => 0,
    }
}

impl LoadRecord {
    pub fn of(world: &World, link: u32) -> Self {
        Self::new(world.links.records[link as usize].kind, &world.links.load(link))
    }

    fn new(kind: LinkKind, load: &Load) -> Self {
        let force = load.force.unwrap_or_default();
        let unit = |vector: Option<[f32; 3]>| {
            Vec3::from(vector.unwrap_or_default()).as_dvec3().normalize_or_zero()
        };
        let axes = if kind == LinkKind::Joint {
            [unit(load.free_linear.axis()), unit(load.free_angular.axis())]
        } else {
            let normal = unit(load.normal.or(load.force));
            let opposed = normal.dot(unit(load.force)) < 0.0;
            [if opposed { -normal } else { normal }, glam::DVec3::ZERO]
        };
        Self {
            force,
            torque: load.torque,
            point: load.point.unwrap_or_default(),
            axes: axes.map(|axis| axis.as_vec3().into()),
            friction: load.friction,
        }
    }
}

fn q16(value: f64) -> i32 {
    (value * f64::from(ONE)).round() as i32
}

/// The whole part of the base-two logarithm of a positive number.
fn exponent(value: f64) -> i32 {
    (value.to_bits() >> 52) as i32 - 1023
}

fn power(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
