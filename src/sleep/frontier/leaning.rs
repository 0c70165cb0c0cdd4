//! Which bodies lean on others: a tenth of their weight or more rests on them.
//!
//! A solver sees a frozen body as infinitely heavy. One that leans on a simulated body is therefore
//! pushed far harder than it weighs, and does not follow when its support gives way.

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::LinkKind;
use crate::world::World;
use crate::world::links::End;

/// A body's whole weight. Shares of it are integers, so that their order does not matter.
const WEIGHT: f64 = 1e6;
const LEANING: u32 = 100_000;

/// The cosine of the widest angle from the vertical at which a contact's other body is beneath.
const BENEATH: f64 = 0.4;

/// Whether a link is a joint, or a contact with a body beneath. In rubble, friction from the side
/// holds up some of nearly every body, and counting it would keep far more awake.
fn is_a_support(world: &World, link: u32, slot: u32, weight: DVec3) -> bool {
    let record = world.links.record(link);
    let [a, b] = record.bodies.map(|end| Vec3::from(world.motion(end).position).as_dvec3());
    let towards = (b - a) * world.links.sign_for(link, slot);
    record.kind == LinkKind::Joint
        || towards.dot(weight) >= BENEATH * towards.length() * weight.length()
}

/// Adds up, for each body, what its links to some set of bodies hold up. It is empty between
/// searches.
#[derive(Default)]
pub(super) struct Leaning(FxHashMap<u32, u32>);

impl Leaning {
    /// Counts one link of a body that has joined the set. Returns whether its other end now leans.
    pub fn count(&mut self, world: &World, end: End) -> bool {
        let Some(force) = world.links.load(end.link()).force else { return false };
        let weight = world.weight_of(end.other);
        if !is_a_support(world, end.link(), end.other, weight) {
            return false;
        }
        let lift =
            -Vec3::from(force).as_dvec3().dot(weight) * world.links.sign_for(end.link(), end.other);
        // Without weight this is not a number, which becomes zero. So does a force that presses down.
        let share = (lift / weight.length_squared() * WEIGHT) as u32;
        share > 0 && {
            let sum = self.0.entry(end.other).or_default();
            *sum = sum.saturating_add(share);
            *sum >= LEANING
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
