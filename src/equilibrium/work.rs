//! Lists the bodies and links that the equilibrium kernel must visit.

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::describe::{Bulk, Description, Descriptions, scales, unit_exponent};
use super::fixed::{ONE, basis};
use super::link::packed_strengths;
use super::{Kept, LoadRecord, Pace, Sources, Taken, WorkBody, WorkEnd, WorkLink};
use crate::handle::NONE;
use crate::rounded::{direction, exponent, power, q16};
use crate::world::World;
use crate::{FreeAxes, LinkKind, Load};

/// One step's work. The kernel relaxes first, and then watches.
#[derive(Default)]
pub(crate) struct Work {
    /// The checking bodies, in slot order.
    pub watched: Vec<WorkBody>,
    /// Of their descriptions.
    pub editions: Vec<u64>,
    /// Those of them that relax, then their boundary.
    pub bodies: Vec<WorkBody>,
    pub relaxing: usize,
    /// The links of the relaxing bodies that can take up load.
    pub links: Vec<WorkLink>,
    pub pace: Pace,
    bulks: Vec<Bulk>,
    index_of: FxHashMap<u32, u32>,
    unit_exponent: i32,
}

impl Work {
    /// Notes that the kernel has run on it.
    pub fn note_run(&self, kept: &mut Kept) {
        self.links.iter().for_each(|link| _ = kept.links.set(link.slot, true));
        self.slots().for_each(|slot| _ = kept.bodies.set(slot, true));
    }

    /// The body of each of the kernel's verdicts.
    pub fn slots(&self) -> impl Iterator<Item = u32> + '_ {
        self.watched.iter().chain(&self.bodies).map(|body| body.slot)
    }

    pub fn rebuild(
        &mut self,
        sources: Sources<'_>,
        known: &mut Descriptions,
        checking: &[u32],
        relaxes: impl Fn(u32) -> bool,
        dt: f32,
        ticks: u32,
    ) {
        let world = sources.world;
        self.watched.clear();
        self.editions.clear();
        self.bodies.clear();
        self.links.clear();
        self.bulks.clear();
        self.index_of.clear();
        self.relaxing = 0;
        if checking.is_empty() {
            return;
        }
        let improved = world.settings.is_improved();
        self.pace = Pace::new(dt, ticks, improved);
        self.unit_exponent = unit_exponent(&world.settings);

        for &slot in checking.iter().filter(|&&slot| improved && relaxes(slot)) {
            self.include(sources, known, slot);
            self.bodies[self.relaxing].flags |= WorkBody::RELAXING;
            self.relaxing += 1;
        }
        for index in 0..self.relaxing {
            let slot = self.bodies[index].slot;
            for end in world.links.active_of(slot).filter(|end| !world.is_awake(end.other)) {
                if self.index_of.get(&end.other).is_none_or(|&other| other as usize > index) {
                    self.push_link(sources, known, end.link());
                }
            }
        }
        for &slot in checking {
            let Description { mut body, edition, .. } = known.get(sources, slot);
            self.editions.push(edition);
            if body.is(WorkBody::FRESH) && self.index_of.contains_key(&slot) {
                body.flags &= !WorkBody::FRESH;
            }
            self.watched.push(body);
        }
    }

    /// The body's index in `bodies`, adding it if it is new.
    fn include(&mut self, sources: Sources<'_>, known: &mut Descriptions, slot: u32) -> u32 {
        let next = self.bodies.len() as u32;
        let index = *self.index_of.entry(slot).or_insert(next);
        if index == next {
            let Description { body, bulk, .. } = known.get(sources, slot);
            self.bodies.push(body);
            self.bulks.push(bulk);
        }
        index
    }

    fn push_link(&mut self, sources: Sources<'_>, known: &mut Descriptions, link: u32) {
        let world = sources.world;
        let (record, load) = (world.links.record(link), world.links.load(link));
        let mut flags = match record.kind {
            LinkKind::Joint => {
                bearing_rows(load.free_linear) | bearing_rows(load.free_angular) << 3
            }
            _ if load.bears() => 0b111 | WorkLink::CONTACT,
            _ => 0,
        };
        if flags == 0 {
            return;
        }
        flags |= if world.has_point(link) { WorkLink::HAS_POINT } else { 0 };
        flags |= if sources.kept.links.has(link) { 0 } else { WorkLink::FRESH };

        let indices = record.bodies.map(|slot| match world.status(slot).is_sleeper() {
            true => self.include(sources, known, slot),
            false => NONE,
        });
        let bulks = indices.map(|index| self.bulks.get(index as usize).copied());
        let least = |of: fn(&Bulk) -> i32| bulks.iter().flatten().map(of).min().unwrap_or(0);
        let mass_exponent = least(|bulk| bulk.mass_exponent);
        let length_exponent = least(|bulk| bulk.length_exponent);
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
            let share = (gain * bulk.sleeping_links as f32 * 256.0).min(1e8) as u32 + 1;
            WorkEnd {
                body: indices[side],
                gain: q16(gain * power(shift)),
                shift: shift as u32,
                share: if body.is(WorkBody::RELAXING) { share } else { 0 },
                length_shift: (bulk.length_exponent - length_exponent).min(30) as u32,
            }
        });
        self.links.push(WorkLink { slot: link, flags, scales: scales(exponents), ends });
    }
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

/// A link's load together with what it has taken up.
pub(crate) fn load_with(kind: LinkKind, load: &Load, taken: &Taken) -> Load {
    let record = LoadRecord::new(kind, load);
    let [force, torque] = [(0, record.force), (1, record.torque)].map(|(part, load)| {
        let rows = basis(record.axes[part]).0.map(|row| IVec3::from(row).as_vec3() / ONE as f32);
        (0..3).fold(Vec3::from(load), |sum, row| sum + rows[row] * taken[3 * part + row])
    });
    load.with_force(force).with_torque(torque)
}

impl LoadRecord {
    pub fn of(world: &World, link: u32) -> Self {
        Self::new(world.links.records[link as usize].kind, world.links.load(link))
    }

    fn new(kind: LinkKind, load: &Load) -> Self {
        let force = load.force.unwrap_or_default();
        let axes = if kind == LinkKind::Joint {
            [load.free_linear, load.free_angular].map(|free| free.axis().unwrap_or_default().into())
        } else if load.normal.is_some() {
            [load.pushing_normal().unwrap_or_default(), Vec3::ZERO]
        } else {
            [force.into(), Vec3::ZERO]
        };
        Self {
            force,
            torque: load.torque,
            point: load.point.unwrap_or_default(),
            axes: axes.map(|axis| direction(axis).into()),
            friction: match kind {
                LinkKind::Joint => packed_strengths(load.strengths()),
                _ => load.friction,
            },
        }
    }
}
