//! How far a jolt or a push reaches: outward, a ring of links at a time, until the bodies so far are
//! heavy enough to take it.

use rustc_hash::FxHashMap;

use super::leaning::rests_on;
use crate::islands::Islands;
use crate::sets::SlotSet;
use crate::world::World;
use crate::world::links::{End, role};

/// A jolt that would need more rings or more bodies than these wakes the whole island.
pub(super) const MOST_RINGS: u32 = 64;
pub(super) const MOST_JOLTED: usize = 8192;
/// So do a phase's jolts once they have reached, together, so many more bodies than that for each member.
pub(super) const JOLTS_TO_A_MEMBER: usize = 4;
/// A push reaches no more than these at once. If it goes on, it reaches further from there.
pub(super) const MOST_PUSHED: usize = 32;
/// All the mass that is needed. Shares of it are integers, so that their order does not matter.
pub(super) const ENOUGH: u32 = 1 << 18;

#[derive(Default)]
pub(super) struct Region {
    /// By label, how many more bodies this phase's jolts may reach; `None` if they went too far.
    budgets: FxHashMap<u32, Option<usize>>,
    // Empty between searches.
    marked: SlotSet,
    known: SlotSet,
    bodies: Vec<u32>,
}

impl Region {
    /// The bodies that a jolt to `origin` reaches if it needs this mass, or `None` for its whole island.
    pub fn jolted(
        &mut self,
        world: &World,
        islands: &dyn Islands,
        origin: u32,
        mass: f32,
    ) -> Option<&[u32]> {
        let label = islands.label(origin);
        let whole = || Some(MOST_JOLTED + JOLTS_TO_A_MEMBER * islands.size(label));
        let budget = (*self.budgets.entry(label).or_insert_with(whole))?;
        let is_bounded = self.add_rings(world, origin, mass, MOST_JOLTED, |_, _| true)
            && self.cross_unknown_loads(world);
        self.marked.clear();
        let left = budget.checked_sub(self.bodies.len()).filter(|_| is_bounded);
        self.budgets.insert(label, left);
        left.map(|_| &self.bodies[..])
    }

    /// The sleepers that are in the way of a push on `origin` which can move this much more mass. What
    /// they rest on is not in its way.
    pub fn pushed(&mut self, world: &World, origin: u32, mass: f32) -> &[u32] {
        self.add_rings(world, origin, mass, MOST_PUSHED, |slot, end| {
            world.status(end.other).is_sleeper() && !rests_on(world, end.link(), slot)
        });
        self.marked.clear();
        &self.bodies
    }

    pub fn end_phase(&mut self) {
        self.budgets.clear();
    }

    /// Adds whole rings of no more than `most` bodies in all. Returns whether they found the mass, or
    /// all that there is.
    fn add_rings(
        &mut self,
        world: &World,
        origin: u32,
        needed: f32,
        most: usize,
        follows: impl Fn(u32, End) -> bool,
    ) -> bool {
        self.bodies.clear();
        self.bodies.push(origin);
        self.marked.insert(origin);
        let (mut found, mut done) = (if needed > 0.0 { 0 } else { ENOUGH }, 0);
        for _ in 0..MOST_RINGS {
            let ring = done..self.bodies.len();
            if found >= ENOUGH || ring.is_empty() {
                return true;
            }
            done = ring.end;
            for at in ring {
                let slot = self.bodies[at];
                for &end in world.links.of(slot).iter().filter(|end| end.is(role::JOIN)) {
                    if self.marked.has(end.other) || !follows(slot, end) {
                        continue;
                    } else if self.bodies.len() == most {
                        self.bodies.truncate(done);
                        return false;
                    }
                    self.marked.insert(end.other);
                    self.bodies.push(end.other);
                    found += ((world.mass(end.other) / needed).min(1.0) * ENOUGH as f32) as u32;
                }
            }
        }
        found >= ENOUGH
    }

    /// Adds the sleepers that may lean on one of the bodies, since no link between the two has a known
    /// force. Returns whether there was room for them.
    fn cross_unknown_loads(&mut self, world: &World) -> bool {
        let mut done = 0;
        while let Some(&slot) = self.bodies.get(done).filter(|_| self.bodies.len() <= MOST_JOLTED) {
            done += 1;
            if !world.status(slot).is_sleeper() {
                continue;
            }
            let ends =
                || world.links.active_of(slot).filter(|end| world.status(end.other).is_sleeper());
            let known = ends().filter(|end| world.links.load(end.link()).force.is_some());
            self.known.extend(known.map(|end| end.other));
            let unknown = ends().map(|end| end.other).filter(|&other| !self.known.has(other));
            self.bodies.extend(unknown.filter(|&other| self.marked.insert(other)));
            self.known.clear();
        }
        self.bodies.len() <= MOST_JOLTED
    }

    pub fn trim(&mut self) {
        self.marked.trim();
        self.known.trim();
    }
}
