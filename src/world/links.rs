//! Links, and each body's list of them.

use crate::lists::put;
use crate::slots::Slots;
use crate::{LinkHandle, LinkKind, Load, Wake};

/// What a link does to islands.
pub(crate) mod role {
    /// A sensor, a link of a body that is held back, or one with no dynamic end.
    pub const IDLE: u32 = 0;
    /// Joins two dynamic bodies.
    pub const JOIN: u32 = 1 << 29;
    /// Supports a dynamic body on a static or kinematic one.
    pub const GROUND: u32 = 1 << 30;
    /// With `JOIN`: the ends freeze and thaw only together.
    pub const TOGETHER: u32 = 1 << 31;
}

/// A link as one of its bodies sees it: all that a search of an island reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct End {
    pub other: u32,
    link_and_role: u32,
}

impl End {
    #[inline]
    pub fn link(self) -> u32 {
        self.link_and_role & (role::JOIN - 1)
    }

    #[inline]
    pub fn role(self) -> u32 {
        self.link_and_role & !(role::JOIN - 1)
    }

    #[inline]
    pub fn is(self, role: u32) -> bool {
        self.link_and_role & role != 0
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkRecord {
    pub bodies: [u32; 2],
    /// Where the link is in each body's list.
    pub places: [u32; 2],
    pub kind: LinkKind,
    pub driven: bool,
    pub together: bool,
    /// The wake flag that it was added with, for when a held body is let in.
    pub wake: Wake,
}

impl LinkRecord {
    /// A link that is neither driven nor ties its bodies together.
    pub fn new(bodies: [u32; 2], kind: LinkKind, wake: Wake) -> Self {
        Self { bodies, places: [0; 2], kind, driven: false, together: false, wake }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Links {
    pub slots: Slots,
    pub records: Vec<LinkRecord>,
    /// By body slot.
    pub ends: Vec<Vec<End>>,
    /// Grows only as far as the host gives loads, so the `island` policy pays nothing.
    loads: Vec<Load>,
}

impl Links {
    pub fn handle(&self, link: u32) -> LinkHandle {
        LinkHandle { index: link, generation: self.slots.generations[link as usize] }
    }

    #[inline]
    pub fn of(&self, slot: u32) -> &[End] {
        &self.ends[slot as usize]
    }

    pub fn record(&self, link: u32) -> &LinkRecord {
        &self.records[link as usize]
    }

    /// The bodies at the other ends of a body's links of this role.
    #[inline]
    pub fn neighbours(&self, slot: u32, role: u32) -> impl Iterator<Item = u32> + '_ {
        self.of(slot).iter().filter(move |end| end.is(role)).map(|end| end.other)
    }

    /// A body's links that are not idle.
    pub fn active_of(&self, slot: u32) -> impl Iterator<Item = End> + '_ {
        self.of(slot).iter().copied().filter(|end| end.role() != role::IDLE)
    }

    /// Each end of a link with the other end, or nothing if the link is idle.
    pub fn active_ends(&self, link: u32) -> impl Iterator<Item = (u32, u32)> + use<> {
        let ([a, b], active) = (self.record(link).bodies, self.role(link) != role::IDLE);
        [(a, b), (b, a)].into_iter().filter(move |_| active)
    }

    /// Enters an allocated link in both bodies' lists, idle.
    pub(super) fn insert(&mut self, link: u32, mut record: LinkRecord) {
        for side in 0..2 {
            let ends = &mut self.ends[record.bodies[side] as usize];
            record.places[side] = ends.len() as u32;
            ends.push(End { other: record.bodies[1 - side], link_and_role: link | role::IDLE });
        }
        put(&mut self.records, link, record);
    }

    pub fn remove(&mut self, link: u32) {
        let record = self.records[link as usize];
        for (slot, place) in record.bodies.into_iter().zip(record.places) {
            let ends = &mut self.ends[slot as usize];
            ends.swap_remove(place as usize);
            if let Some(moved) = ends.get(place as usize) {
                let moved = &mut self.records[moved.link() as usize];
                moved.places[usize::from(moved.bodies[1] == slot)] = place;
            }
        }
        if let Some(load) = self.loads.get_mut(link as usize) {
            *load = Load::new();
        }

        self.slots.release(link);
    }

    pub fn role(&self, link: u32) -> u32 {
        let record = &self.records[link as usize];
        self.of(record.bodies[0])[record.places[0] as usize].role()
    }

    pub(super) fn set_role(&mut self, link: u32, role: u32) {
        let record = &self.records[link as usize];
        for (slot, place) in record.bodies.into_iter().zip(record.places) {
            self.ends[slot as usize][place as usize].link_and_role = link | role;
        }
    }

    #[inline]
    pub fn load(&self, link: u32) -> &Load {
        self.loads.get(link as usize).unwrap_or(&Load::UNKNOWN)
    }

    /// Turns a link's load into that on one of its bodies.
    #[inline]
    pub fn sign_for(&self, link: u32, slot: u32) -> f32 {
        if self.record(link).bodies[0] == slot { 1.0 } else { -1.0 }
    }

    /// Returns whether the load changed.
    pub(super) fn set_load(&mut self, link: u32, load: &Load) -> bool {
        if self.load(link) == load {
            return false;
        }
        if self.loads.len() <= link as usize {
            self.loads.resize(link as usize + 1, Load::new());
        }
        self.loads[link as usize] = *load;

        true
    }

    /// Each link's point, from the first link on.
    pub(super) fn points_mut(&mut self) -> impl Iterator<Item = Option<&mut [f32; 3]>> {
        self.loads.iter_mut().map(|load| load.point.as_mut())
    }
}
