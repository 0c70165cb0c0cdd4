//! The data that every back end reads: bodies, links and limits. It holds no rules.

pub(crate) mod bodies;
pub(crate) mod classes;
pub(crate) mod dirty;
pub(crate) mod links;
pub(crate) mod rows;

use bodies::{Bodies, Mass, Status, Wrench, flag};
use classes::{ClassKey, Classes};
use dirty::Dirty;
use links::{LinkRecord, Links, role};
use rows::Rows;

use crate::body::NO_ROTATION;
use crate::handle::Slots;
use crate::rest::{RestThresholds, Rules};
use crate::{Body, LinkKind, Motion, Settings};

/// Scatters the bits of a number: the finaliser of SplitMix64.
#[inline]
pub(crate) fn mix(mut x: u64) -> u64 {
    x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

#[derive(Default)]
pub(crate) struct World {
    pub settings: Settings,
    pub bodies: Bodies,
    pub rows: Rows,
    pub links: Links,
    pub classes: Classes,
    /// How many slots have each status, vacant ones apart.
    pub census: [usize; 8],
    /// A sum over slots that changes with any status, and costs nothing while none does.
    pub status_sum: u64,
    /// Slots whose status changed.
    pub restated: Dirty,
}

impl World {
    pub fn new(settings: Settings, first_generation: u32) -> Self {
        let mut world = Self { settings, ..Self::default() };
        world.bodies.slots = Slots::new(first_generation);
        world.links.slots = Slots::new(first_generation);
        world.classes.profile_slots = Slots::new(first_generation);
        world
    }

    #[inline]
    pub fn status(&self, slot: u32) -> Status {
        self.bodies.core[slot as usize].status
    }

    #[inline]
    pub fn set_status(&mut self, slot: u32, status: Status) {
        let before = std::mem::replace(&mut self.bodies.core[slot as usize].status, status);
        self.census[before as usize] -= usize::from(before != Status::Vacant);
        self.census[status as usize] += usize::from(status != Status::Vacant);
        let change = (status as u64).wrapping_sub(before as u64);
        self.status_sum = self.status_sum.wrapping_add(Self::weight(slot).wrapping_mul(change));
        self.restated.insert(slot);
    }

    /// A slot adds its status times this to `status_sum`.
    #[inline]
    pub fn weight(slot: u32) -> u64 {
        mix(u64::from(slot) + 1) | 1
    }

    #[inline]
    pub fn has(&self, slot: u32, flag: u16) -> bool {
        self.bodies.core[slot as usize].flags & flag != 0
    }

    #[inline]
    pub fn set_flag(&mut self, slot: u32, flag: u16, on: bool) {
        let flags = &mut self.bodies.core[slot as usize].flags;
        *flags = if on { *flags | flag } else { *flags & !flag };
    }

    #[inline]
    pub fn row(&self, slot: u32) -> usize {
        self.bodies.core[slot as usize].row as usize
    }

    pub fn motion(&self, slot: u32) -> Motion {
        self.rows.motion(self.row(slot))
    }

    /// The verdict of an awake body.
    #[inline]
    pub fn verdict(&self, slot: u32) -> u8 {
        self.rows.verdicts[self.row(slot)]
    }

    pub fn class(&self, slot: u32) -> u32 {
        self.rows.threshold_ids[self.row(slot)] / 2
    }

    pub fn rules(&self, slot: u32) -> &Rules {
        &self.classes.list[self.class(slot) as usize].rules
    }

    pub fn thresholds(&self, row: usize) -> &RestThresholds {
        &self.classes.threshold_table[self.rows.threshold_ids[row] as usize]
    }

    pub fn is_strict(&self, slot: u32) -> bool {
        self.settings.strict_when_driven && self.has(slot, flag::DRIVEN)
            || self.settings.strict_when_unsupported && !self.has(slot, flag::SUPPORTED)
    }

    /// Points the body's row at the thresholds of `class` that its links and support call for.
    pub fn choose_thresholds(&mut self, slot: u32, class: u32) {
        self.rows.set_threshold_id(self.row(slot), 2 * class + u32::from(self.is_strict(slot)));
    }

    pub fn swap_rows(&mut self, a: usize, b: usize) {
        self.rows.swap(a, b);
        for row in [a, b] {
            self.bodies.core[self.rows.slot(row) as usize].row = row as u32;
        }
    }

    /// The role that a link's kind and its bodies' statuses call for.
    pub fn role_for(&self, record: &LinkRecord) -> u32 {
        let [a, b] = record.bodies.map(|slot| self.status(slot));
        if record.kind == LinkKind::Sensor {
            role::IDLE
        } else if a.is_member() && b.is_member() {
            role::JOIN | if record.together { role::TOGETHER } else { 0 }
        } else if a.is_member() && b.is_ground() || a.is_ground() && b.is_member() {
            role::GROUND
        } else {
            role::IDLE
        }
    }

    /// Gives a slot that was reset a row, a class and the body's properties.
    pub fn place(&mut self, slot: u32, body: &Body) {
        let row = self.rows.push(self.bodies.handle(slot), &body.motion);
        self.bodies.core[slot as usize].row = row;
        let class = self.classes.acquire(ClassKey::of(body), &self.settings);
        self.choose_thresholds(slot, class);
        self.set_properties(slot, body);
    }

    /// Stores all that [`body`](Self::body) reads but the kind, the motion and the class.
    pub fn set_properties(&mut self, slot: u32, body: &Body) {
        self.bodies.mass[slot as usize] = Mass {
            mass: body.mass,
            radius: body.radius,
            inertia: body.inertia(),
            gravity_scale: body.gravity_scale,
            locked_axes: body.locked_axes,
            inertia_is_set: body.inertia.is_some(),
        };
        if body.inertia_frame == NO_ROTATION {
            self.bodies.inertia_frames.remove(&slot);
        } else {
            self.bodies.inertia_frames.insert(slot, body.inertia_frame);
        }
        self.set_applied(slot, [body.force, body.torque]);
    }

    pub fn applied(&self, slot: u32) -> Wrench {
        self.bodies.applied.get(&slot).copied().unwrap_or_default()
    }

    pub fn set_applied(&mut self, slot: u32, wrench: Wrench) {
        if wrench == Wrench::default() {
            self.bodies.applied.remove(&slot);
        } else {
            self.bodies.applied.insert(slot, wrench);
        }
    }

    pub fn inertia_frame(&self, slot: u32) -> [f32; 4] {
        self.bodies.inertia_frames.get(&slot).copied().unwrap_or(NO_ROTATION)
    }

    pub fn body(&self, slot: u32) -> Body {
        let mass = &self.bodies.mass[slot as usize];
        let key = &self.classes.list[self.class(slot) as usize].key;
        let [force, torque] = self.applied(slot);
        Body {
            kind: self.status(slot).kind(),
            motion: self.motion(slot),
            mass: mass.mass,
            radius: mass.radius,
            inertia: mass.inertia_is_set.then_some(mass.inertia),
            inertia_frame: self.inertia_frame(slot),
            gravity_scale: mass.gravity_scale,
            locked_axes: mass.locked_axes,
            force,
            torque,
            can_sleep: key.can_sleep,
            profile: key.profile,
            limits: key.limits,
            asleep: false,
            held: false,
        }
    }
}
