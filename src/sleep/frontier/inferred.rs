//! Stands in for link loads that the host could not give.
//!
//! A body that has rested for the delay is in balance. So if some of its links are of unknown
//! load, they exert exactly what the known forces lack. That sum is its *inferred load* from when
//! it freezes, and the equilibrium kernel then sees only what changes afterwards.

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::equilibrium::describe::for_summing;
use crate::equilibrium::watch::Sum;
use crate::sets::{Bits, SlotSet};
use crate::world::World;
use crate::world::bodies::Wrench;
use crate::{LinkKind, Load, Wake};

#[derive(Clone, Default)]
pub(super) struct InferredLoads {
    by_body: FxHashMap<u32, Wrench>,
    /// Bodies that froze, and whose loads are yet to be inferred.
    expected: SlotSet,
    /// Links that came after a body's load was inferred. What they exert is a change.
    later_links: Bits,
}

impl InferredLoads {
    pub fn by_body(&self) -> &FxHashMap<u32, Wrench> {
        &self.by_body
    }

    #[inline]
    pub fn set(&mut self, slot: u32, load: Option<Wrench>) {
        if let Some(load) = load {
            self.by_body.insert(slot, load);
        } else if !self.by_body.is_empty() {
            self.by_body.remove(&slot);
        }
    }

    pub fn expect(&mut self, slot: u32) {
        self.expected.insert(slot);
    }

    pub fn expected(&self) -> impl Iterator<Item = u32> + '_ {
        self.expected.iter()
    }

    pub fn came_later(&self, link: u32) -> bool {
        self.later_links.has(link)
    }

    pub fn set_came_later(&mut self, link: u32, later: bool) {
        self.later_links.set(link, later);
    }

    /// A link that comes without a wake was there all along, unless it is only a further point.
    pub fn link_added(&mut self, world: &World, link: u32, wake: Wake) {
        let is_late =
            world.links.record(link).bodies.iter().any(|end| self.by_body.contains_key(end));
        self.set_came_later(
            link,
            is_late && (wake != Wake::No || self.is_further_point(world, link)),
        );
    }

    /// Whether a link adds a point to a contact whose force is no part of what was inferred.
    fn is_further_point(&self, world: &World, link: u32) -> bool {
        let (links, mut ends) = (&world.links, world.links.record(link).bodies);
        ends.sort_unstable_by_key(|&end| links.of(end).len());
        let is_contact = |link: u32| links.record(link).kind == LinkKind::Contact;
        let is_apart =
            |point: u32| self.came_later(point) || !links.load(point).is_unknown(LinkKind::Contact);
        let mut pair =
            links.of(ends[0]).iter().filter(|end| end.other == ends[1]).map(|end| end.link());
        is_contact(link) && pair.any(|point| point != link && is_contact(point) && is_apart(point))
    }

    /// A link whose load becomes known was part of what was inferred, so that is inferred again.
    pub fn before_load(&mut self, world: &World, link: u32, new: &Load) {
        let record = world.links.record(link);
        let was_unknown = world.links.load(link).is_unknown(record.kind);
        if was_unknown && !new.is_unknown(record.kind) && !self.came_later(link) {
            self.expected
                .extend(record.bodies.into_iter().filter(|end| self.by_body.contains_key(end)));
        }
    }

    /// A link of unknown force that goes may have been all that held the body up.
    pub fn link_lost(&mut self, world: &World, slot: u32, link: u32) {
        if world.links.load(link).force.is_none() && !self.came_later(link) {
            self.set(slot, None);
        }
    }

    /// Infers the loads of the expected bodies. A resident host gives every force itself.
    #[inline]
    pub fn infer(&mut self, world: &World) {
        while let Some(slot) = self.expected.pop() {
            if world.status(slot).is_sleeper() && world.resident.is_none() {
                self.infer_one(world, slot);
            }
        }
    }

    fn infer_one(&mut self, world: &World, slot: u32) {
        let is_unknown =
            |link: u32| world.links.load(link).is_unknown(world.links.record(link).kind);
        if !world.infers_all_loads && !world.links.active_of(slot).any(|end| is_unknown(end.link()))
        {
            return self.set(slot, None);
        }
        self.set(slot, Some(lack_of_balance(world, slot)));
        for end in world.links.of(slot) {
            self.set_came_later(end.link(), false);
        }
    }

    pub fn trim(&mut self) {
        self.expected.trim();
    }
}

/// The force and torque that would balance the known ones. It sums the links as watching will.
fn lack_of_balance(world: &World, slot: u32) -> Wrench {
    let body = for_summing(world, slot);
    let mut sum = Sum::new(world, &body);
    world.links.active_of(slot).for_each(|end| sum.add(world, &body, end.link()));
    let [force, torque] = sum.wrench(&body).unwrap_or_default().map(Vec3::from);
    let weight = world.free_fall(slot) * world.mass(slot);
    let known = [force + weight, torque + Vec3::from(world.applied(slot)[1])];
    known.map(|vector| vector.to_array().map(|c| if c.is_finite() { -c } else { 0.0 }))
}
