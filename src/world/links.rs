//! Links, and each body's list of them.

use super::dirty::Dirty;
use crate::handle::Slots;
use crate::lists::put;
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

#[derive(Default)]
pub(crate) struct Links {
    pub slots: Slots,
    pub records: Vec<LinkRecord>,
    /// By body slot.
    pub ends: Vec<Vec<End>>,
    /// Grows only as far as the host gives loads, so the `island` policy pays nothing.
    loads: Vec<Load>,
    /// Whether the back end holds load that this link has taken up. Grows on demand too.
    taken: Vec<bool>,
    /// Whether the link is newer than the credit of its bodies. Grows on demand too.
    uncredited: Vec<bool>,
    /// Links whose load changed.
    pub reloaded: Dirty,
}

impl Links {
    pub fn handle(&self, link: u32) -> LinkHandle {
        LinkHandle { index: link, generation: self.slots.generations[link as usize] }
    }

    #[inline]
    pub fn of(&self, slot: u32) -> &[End] {
        &self.ends[slot as usize]
    }

    /// Enters an allocated link in both bodies' lists.
    pub fn insert(&mut self, link: u32, mut record: LinkRecord, role: u32) {
        for side in 0..2 {
            let ends = &mut self.ends[record.bodies[side] as usize];
            record.places[side] = ends.len() as u32;
            ends.push(End { other: record.bodies[1 - side], link_and_role: link | role });
        }
        put(&mut self.records, link, record);
        self.reloaded.insert(link);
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
        self.set_taken(link, false);
        self.set_uncredited(link, false);
        self.slots.release(link);
    }

    pub fn role(&self, link: u32) -> u32 {
        let record = &self.records[link as usize];
        self.of(record.bodies[0])[record.places[0] as usize].role()
    }

    pub fn set_role(&mut self, link: u32, role: u32) {
        let record = &self.records[link as usize];
        for (slot, place) in record.bodies.into_iter().zip(record.places) {
            self.ends[slot as usize][place as usize].link_and_role = link | role;
        }
    }

    pub fn load(&self, link: u32) -> Load {
        self.loads.get(link as usize).copied().unwrap_or_default()
    }

    /// Returns whether the load changed. What the link had taken up is then void.
    pub fn set_load(&mut self, link: u32, load: &Load) -> bool {
        if self.load(link) == *load {
            return false;
        }
        if self.loads.len() <= link as usize {
            self.loads.resize(link as usize + 1, Load::new());
        }
        self.loads[link as usize] = *load;
        self.set_taken(link, false);
        self.reloaded.insert(link);
        true
    }

    pub fn move_points(&mut self, shift: impl Fn(&mut [f32])) {
        for (link, load) in self.loads.iter_mut().enumerate() {
            if let Some(point) = &mut load.point {
                shift(point);
                self.reloaded.insert(link as u32);
            }
        }
    }

    pub fn has_taken(&self, link: u32) -> bool {
        self.taken.get(link as usize) == Some(&true)
    }

    pub fn set_taken(&mut self, link: u32, taken: bool) {
        set_flag(&mut self.taken, link, taken);
    }

    pub fn is_uncredited(&self, link: u32) -> bool {
        self.uncredited.get(link as usize) == Some(&true)
    }

    pub fn set_uncredited(&mut self, link: u32, uncredited: bool) {
        set_flag(&mut self.uncredited, link, uncredited);
    }
}

fn set_flag(flags: &mut Vec<bool>, link: u32, on: bool) {
    if on && flags.len() <= link as usize {
        flags.resize(link as usize + 1, false);
    }
    if let Some(flag) = flags.get_mut(link as usize) {
        *flag = on;
    }
}
