//! Steady pushes and small loads.
//!
//! The equilibrium kernel tries each body against immovable neighbours, so it cannot see a row slide or a
//! ledge tip. The host's solver can. So when a [cause](super::causes) has shifted a sleeper's load, what
//! that might move is *tried*: it wakes, and stays awake while the cause lasts.
//!
//! - A small island or a *slender* structure is tried whole, whatever the load, which costs little.
//! - Of anything wider, a forcing cause tries as much as its push can slide or lift.

use glam::{IVec3, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::THAW;
use super::causes::Causes;
use super::leaning::rests_on;
use super::region::{MOST_RINGS, Region};
use super::rounds::Rounds;
use crate::equilibrium::describe::unit_exponent;
use crate::equilibrium::fixed::from_float;
use crate::islands::{Facts, Islands};
use crate::rounded::{exponent, is_within, length, power};
use crate::sets::{Bits, SlotSet};
use crate::sleep::requests::WakeQueue;
use crate::world::World;
use crate::world::links::role;
use crate::{LinkKind, Reason};

/// An island of so few bodies is tried whole.
pub(super) const SMALL: usize = 32;
/// A structure is slender for as long as each ring of it has at most this many bodies. At four, a brick in a
/// wall would count, and `tower` would simulate twice as much.
pub(super) const SLENDER: usize = 3;
/// Thin plates touch the next few in their stack, so a ring may have this many if it is all one stack.
pub(super) const STACKED: usize = 8;
/// The square of the cosine of 15°, in 256ths.
pub(super) const STRAIGHT: u32 = 238;
/// A body with more links is no part of a slender structure.
pub(super) const MOST_LINKS: usize = 64;
/// A push passes through this many awake bodies that are not being tried: the margin, and a linkage.
pub(super) const PUSH_RINGS: u32 = 2;
/// A push is taken to be this much stronger than it is, so that a growing one finds room.
pub(super) const HEADROOM: f32 = 1.5;
/// On anything more slippery, a push reaches as far as it may.
pub(super) const LEAST_FRICTION: f32 = 1.0 / 1024.0;

#[derive(Clone, Default)]
pub(super) struct Pushes {
    /// The awake bodies that were woken to be tried.
    pub tried: Bits,
    /// As of the last search, those that a cause still leads to.
    held: SlotSet,
    // Empty between searches.
    shifted: SlotSet,
    shifted_islands: FxHashSet<u32>,
    /// In a round, the bodies that are being tried, and their islands.
    on_trial: Vec<u32>,
    tried_islands: FxHashSet<u32>,
    /// By label, with the first of their causes.
    small_islands: FxHashMap<u32, u32>,
    forced: SlotSet,
    path: Vec<u32>,
    reached: Vec<(u32, u32)>,
}

/// What a search reads.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub facts: Facts<'a>,
    pub islands: &'a dyn Islands,
    pub causes: &'a Causes,
    pub now: u64,
}

impl Pushes {
    /// Whether a body must not freeze in the round that has begun.
    pub fn holds(&self, slot: u32) -> bool {
        self.held.has(slot)
    }

    /// Wakes what the causes may move, given the checking bodies whose load has `shifted`. In a step that
    /// begins a round, it also finds those that are [held](Self::holds).
    pub fn search(
        &mut self,
        scene: Scene<'_>,
        shifted: impl Iterator<Item = u32>,
        is_round: bool,
        region: &mut Region,
        rounds: &mut Rounds,
        queue: &mut WakeQueue,
    ) {
        let Scene { facts: Facts { world, verdicts, .. }, islands, causes, now } = scene;
        self.held.clear();
        self.shifted.extend(shifted);
        self.shifted_islands.extend(self.shifted.iter().map(|slot| islands.label(slot)));
        let awake = || world.active().iter().map(|body| body.index);
        if is_round && !self.tried.is_unused() {
            self.on_trial.extend(awake().filter(|&slot| self.tried.has(slot)));
            self.tried_islands.extend(self.on_trial.iter().map(|&slot| islands.label(slot)));
        }
        if self.shifted_islands.is_empty() && self.tried_islands.is_empty() {
            return;
        }
        for slot in awake().filter(|&slot| causes.is_cause(slot, now)) {
            let label = islands.label(slot);
            if self.shifted_islands.contains(&label) || self.tried_islands.contains(&label) {
                if islands.size(label) <= SMALL {
                    let by = self.small_islands.entry(label).or_insert(slot);
                    *by = slot.min(*by);
                    continue;
                }
                self.try_slender(world, slot);
                self.forced.extend(causes.is_forcing(world, verdicts, slot).then_some(slot));
            }
        }
        let is_in_small = |&slot: &u32| self.small_islands.contains_key(&islands.label(slot));
        self.held.extend(self.on_trial.drain(..).filter(is_in_small));
        for (label, by) in self.small_islands.drain() {
            if self.shifted_islands.contains(&label) {
                self.reached.extend(islands.members(label).into_iter().map(|slot| (slot, by)));
            }
        }
        let tried_whole = self.reached.len();
        self.pass_force_on(world);
        self.held.extend(self.forced.iter().filter(|&slot| self.tried.has(slot)));
        for slot in self.shifted.iter() {
            let by = world.awake_neighbours(slot).filter(|&other| self.forced.has(other)).min();
            if let Some((by, mass)) = by.and_then(|by| Some((by, mass_to_spare(world, slot)?))) {
                self.reached.extend(region.pushed(world, slot, mass).iter().map(|&it| (it, by)));
            }
        }
        for (place, (slot, by)) in self.reached.drain(..).enumerate() {
            // Freezing part of a stack or a mechanism may itself set the rest going.
            let may_recur = place < tried_whole || world.has_joint(slot);
            if may_recur && !world.is_awake(slot) && queue.effect_on(slot).is_none() {
                rounds.upset(world, slot, now);
            }
            self.tried.set(slot, true);
            queue.add(world, slot, THAW, Reason::Pushed, Some(by));
        }
        self.shifted.clear();
        self.shifted_islands.clear();
        self.tried_islands.clear();
        self.forced.clear();
    }

    fn try_slender(&mut self, world: &World, cause: u32) {
        self.path.clear();
        self.path.push(cause);
        let (mut behind, mut ring) = (0, 0..1);
        for _ in 0..MOST_RINGS {
            if ring.is_empty() || !self.add_slender_ring(world, behind, ring.start) {
                break;
            }
            (behind, ring) = (ring.start, ring.end..self.path.len());
        }
        let path = || self.path[1..ring.end].iter().copied().filter(|&slot| slot != cause);
        self.held.extend(path().filter(|&slot| self.tried.has(slot)));
        if path().any(|slot| self.shifted.has(slot)) {
            self.reached.extend(path().map(|slot| (slot, cause)));
        }
    }

    /// Adds what bears or stands beside the last ring, which starts at `start` of the path, and is in neither
    /// that nor the one `behind` it. Returns whether those are few enough.
    fn add_slender_ring(&mut self, world: &World, behind: usize, start: usize) -> bool {
        let (end, mut is_stack) = (self.path.len(), true);
        for at in start..end {
            let slot = self.path[at];
            if world.links.of(slot).len() > MOST_LINKS {
                return false;
            }
            for link in world.links.of(slot).iter().filter(|link| link.is(role::JOIN)) {
                if self.path[behind..end].contains(&link.other)
                    || rests_on(world, link.link(), link.other)
                {
                    continue;
                }
                is_stack &= is_straight_above(world, slot, link.other);
                if !self.path[end..].contains(&link.other) {
                    self.path.push(link.other);
                }
                if self.path.len() - end > if is_stack { STACKED } else { SLENDER } {
                    return false;
                }
            }
        }
        true
    }

    /// Adds the awake bodies through which the forcing ones may push.
    fn pass_force_on(&mut self, world: &World) {
        self.path.clear();
        self.path.extend(self.forced.iter());
        let (mut done, mut depth) = (0, 0);
        while done < self.path.len() {
            for at in std::mem::replace(&mut done, self.path.len())..done {
                let slot = self.path[at];
                for other in world.awake_neighbours(slot) {
                    let passes =
                        depth < PUSH_RINGS || self.tried.has(slot) || self.tried.has(other);
                    self.path.extend((passes && self.forced.insert(other)).then_some(other));
                }
            }
            depth += 1;
        }
    }
}

/// Whether the line between two centres is within 15° of the vertical.
fn is_straight_above(world: &World, slot: u32, other: u32) -> bool {
    let [own, other] = [slot, other].map(|slot| Vec3::from(world.motion(slot).position));
    is_within(other - own, world.free_fall(slot), STRAIGHT)
}

/// How much mass besides its own the awake bodies' push on a sleeper can slide or lift, if any.
fn mass_to_spare(world: &World, slot: u32) -> Option<f32> {
    // The sum is in integers, whose unit is about a hundredth of the wake limit.
    let unit = exponent(world.mass(slot)) + unit_exponent(&world.settings) + 4;
    let (mut sum, mut friction) = (IVec3::ZERO, 1.0_f32);
    for end in world.links.active_of(slot) {
        let load = world.links.load(end.link());
        if world.is_awake(end.other) {
            let force = load.force.unwrap_or_default();
            let force = IVec3::from(force.map(|c| from_float(c, power(-unit), 1 << 20)));
            sum = sum.wrapping_add(force * world.links.sign_for(end.link(), slot) as i32);
        } else if world.links.record(end.link()).kind == LinkKind::Contact && load.bears() {
            friction = friction.min(load.friction);
        }
    }
    let (push, down) = (sum.as_vec3() * power(unit), world.free_fall(slot));
    let slides = length(Vec3::cross(push, down)) / friction.max(LEAST_FRICTION);
    let spare = HEADROOM * (slides - push.dot(down)) / down.dot(down) - world.mass(slot);
    (spare > 0.0).then_some(spare)
}
