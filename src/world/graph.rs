//! Gives links their roles, and keeps the counts and the journal that follow from them.

use rustc_hash::FxHashMap;

use super::World;
use super::links::{LinkRecord, role};
use crate::LinkKind;
use crate::lists::{push_bounded, trim};

/// A journal of the graph. Entries may repeat or be undone by later ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Changes {
    /// Bodies that became members, and that stopped being members.
    pub entered: Vec<u32>,
    pub left: Vec<u32>,
    /// Pairs of members that gained a link, and that lost one.
    pub joined: Vec<[u32; 2]>,
    pub cut: Vec<[u32; 2]>,
    /// Bodies that gained their first link to the ground, and that lost their last.
    pub landed: Vec<u32>,
    pub lifted: Vec<u32>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        [&self.entered, &self.left, &self.landed, &self.lifted].iter().all(|list| list.is_empty())
            && self.joined.is_empty()
            && self.cut.is_empty()
    }

    pub fn trim(&mut self) {
        [&mut self.entered, &mut self.left, &mut self.landed, &mut self.lifted]
            .into_iter()
            .for_each(trim);
        [&mut self.joined, &mut self.cut].into_iter().for_each(trim);
    }

    pub fn clear(&mut self) {
        self.entered.clear();
        self.left.clear();
        self.joined.clear();
        self.cut.clear();
        self.landed.clear();
        self.lifted.clear();
    }

    /// The bodies that may have lost their way to the ground.
    pub fn loosened(&self) -> impl Iterator<Item = u32> + '_ {
        self.cut.iter().flatten().chain(&self.lifted).copied()
    }
}

/// Counts of each body's links that are not idle.
#[derive(Clone, Default)]
pub(crate) struct LinkCounts {
    /// Of those to static and kinematic bodies, by slot.
    pub to_ground: Vec<u32>,
    /// Of the driven ones, for the bodies that have any.
    pub driven: FxHashMap<u32, u32>,
    /// The same of the joints.
    pub joints: FxHashMap<u32, u32>,
}

impl World {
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

    /// Gives an idle link its role.
    pub fn wire(&mut self, link: u32) {
        let role = self.role_for(self.links.record(link));
        self.links.set_role(link, role);
        self.count_link(link, role, true);
    }

    /// Makes a link idle. Its bodies must have the statuses that it was wired with.
    pub fn unwire(&mut self, link: u32) {
        let role = self.links.role(link);
        self.links.set_role(link, role::IDLE);
        self.count_link(link, role, false);
    }

    fn count_link(&mut self, link: u32, role: u32, added: bool) {
        let LinkRecord { bodies, driven, kind, .. } = *self.links.record(link);
        let step = if added { 1 } else { -1 };
        if role & role::JOIN != 0 {
            let pairs = if added { &mut self.changes.joined } else { &mut self.changes.cut };
            push_bounded(pairs, bodies, self.links.slots.span());
        } else if role == role::GROUND {
            let slot = bodies[usize::from(self.status(bodies[0]).is_ground())];
            let count = &mut self.link_counts.to_ground[slot as usize];
            *count = count.wrapping_add_signed(step);
            if *count == u32::from(added) {
                let slots = if added { &mut self.changes.landed } else { &mut self.changes.lifted };
                push_bounded(slots, slot, self.bodies.slots.span());
            }
        }
        let LinkCounts { driven: drives, joints, .. } = &mut self.link_counts;
        for (counts, applies) in [(drives, driven), (joints, kind == LinkKind::Joint)] {
            for slot in bodies.into_iter().filter(|_| applies && role != role::IDLE) {
                let count = counts.remove(&slot).unwrap_or(0).wrapping_add_signed(step);
                counts.extend((count > 0).then_some((slot, count)));
            }
        }
    }

    /// Notes that a body joins the islands, or leaves them.
    pub fn note_membership(&mut self, slot: u32, is_member: bool) {
        let slots = if is_member { &mut self.changes.entered } else { &mut self.changes.left };
        push_bounded(slots, slot, self.bodies.slots.span());
    }

    pub fn touches_ground(&self, slot: u32) -> bool {
        self.link_counts.to_ground[slot as usize] > 0
    }

    #[inline]
    pub fn is_driven(&self, slot: u32) -> bool {
        self.link_counts.driven.contains_key(&slot)
    }

    #[inline]
    pub fn has_joint(&self, slot: u32) -> bool {
        self.link_counts.joints.contains_key(&slot)
    }

    /// The awake bodies that a body is linked to, once for each link.
    #[inline]
    pub fn awake_neighbours(&self, slot: u32) -> impl Iterator<Item = u32> + '_ {
        self.links.neighbours(slot, role::JOIN).filter(|&other| self.is_awake(other))
    }
}
