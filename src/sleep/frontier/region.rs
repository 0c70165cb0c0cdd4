//! How far a sudden change reaches: outward, a ring of links at a time, until the bodies so far are
//! heavy enough to take its momentum.

use crate::sets::SlotSet;
use crate::world::World;
use crate::world::links::role;

/// A change that would need more rings than this wakes the whole island.
const MOST_RINGS: u32 = 64;
/// So do the rest of a phase's changes, once their searches have looked at this many more links than
/// four searches of the whole world would.
const SPARE_LINKS: usize = 1 << 16;
/// All the mass that is needed. Shares of it are integers, so that their order does not matter.
const ENOUGH: u64 = 1 << 32;

#[derive(Default)]
pub(super) struct Region {
    /// How many links the searches of this phase have looked at.
    pub spent: usize,
    // Empty between searches.
    marked: SlotSet,
    bodies: Vec<u32>,
}

impl Region {
    /// The bodies that a jolt to `origin` reaches if it needs this mass, or `None` for its whole island.
    pub fn find(&mut self, world: &World, origin: u32, mass: Option<f32>) -> Option<&[u32]> {
        self.bodies.clear();
        self.bodies.push(origin);
        let Some(mass) = mass else { return Some(&self.bodies) };
        self.marked.insert(origin);
        let is_bounded = mass.is_finite() && self.add_rings(world, mass.into());
        self.marked.clear();
        let is_known =
            is_bounded && (0..self.bodies.len()).all(|at| self.knows_loads(world, self.bodies[at]));
        is_known.then_some(&self.bodies)
    }

    /// Counts a look at a body's links. Returns whether there is room for it.
    fn spend(&mut self, world: &World, slot: u32) -> bool {
        self.spent += world.links.of(slot).len();
        self.spent <= SPARE_LINKS + 8 * world.links.slots.span()
    }

    fn add_rings(&mut self, world: &World, needed: f64) -> bool {
        let (mut found, mut done) = (if needed > 0.0 { 0 } else { ENOUGH }, 0);
        for _ in 0..MOST_RINGS {
            let ring = done..self.bodies.len();
            if found >= ENOUGH || ring.is_empty() {
                return true;
            }
            done = ring.end;
            for at in ring {
                if !self.spend(world, self.bodies[at]) {
                    return false;
                }
                for other in world.links.neighbours(self.bodies[at], role::JOIN) {
                    if self.marked.insert(other) {
                        found += ((world.mass(other) / needed).min(1.0) * ENOUGH as f64) as u64;
                        self.bodies.push(other);
                    }
                }
            }
        }
        found >= ENOUGH
    }

    /// Whether a sleeper has a known force from all that it is linked to. Further links of one pair
    /// may be unknown.
    fn knows_loads(&mut self, world: &World, slot: u32) -> bool {
        if !world.status(slot).is_sleeper() {
            return true;
        } else if !self.spend(world, slot) {
            return false;
        }
        let known =
            world.links.active_of(slot).filter(|end| world.links.load(end.link()).force.is_some());
        self.marked.extend(known.map(|end| end.other));
        let knows = world.links.active_of(slot).all(|end| self.marked.has(end.other));
        self.marked.clear();
        knows
    }

    pub fn trim(&mut self) {
        self.marked.trim();
        self.bodies.clear();
        crate::lists::trim(&mut self.bodies);
    }
}
