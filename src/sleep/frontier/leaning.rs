//! Which bodies lean on others: a tenth of their weight or more rests on them.
//!
//! A solver sees a frozen body as infinitely heavy. One that leans on a simulated body is therefore
//! pushed far harder than it weighs, and does not follow when its support gives way.

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::LinkKind;
use crate::rounded::is_within;
use crate::world::World;
use crate::world::links::End;

/// A body's whole weight. Shares of it are integers, so that their order does not matter.
pub(super) const WEIGHT: f32 = 1e6;
pub(super) const LEANING: u32 = 100_000;
/// The square of the cosine of 60°, in 256ths.
pub(super) const BENEATH: u32 = 64;

/// Whether a link is a contact that bears the body from beneath: within 60° of the vertical. Without a
/// normal, the line between the centres stands in for it.
pub(super) fn rests_on(world: &World, link: u32, slot: u32) -> bool {
    let (record, load) = (world.links.record(link), world.links.load(link));
    if record.kind == LinkKind::Joint {
        return false;
    }
    let on_first = load.pushing_normal().unwrap_or_else(|| {
        let [a, b] = record.bodies.map(|end| Vec3::from(world.motion(end).position));
        a - b
    });
    is_within(on_first * -world.links.sign_for(link, slot), world.free_fall(slot), BENEATH)
}

/// How much of the body's weight a link holds up. In rubble, friction from the side holds up some of
/// nearly every body, and counting it would keep far more awake.
fn share_borne(world: &World, link: u32, slot: u32) -> u32 {
    let Some(force) = world.links.load(link).force else { return 0 };
    if world.links.record(link).kind != LinkKind::Joint && !rests_on(world, link, slot) {
        return 0;
    }
    let down = world.free_fall(slot);
    let lift = -Vec3::from(force).dot(down) * world.links.sign_for(link, slot) / world.mass(slot);
    // Without weight this is not a number, which becomes zero. So does a force that presses down.
    ((lift / down.dot(down) * WEIGHT) as u32).min(LEANING)
}

/// Adds up, for each body, what its links to some set of bodies hold up. It is empty between
/// searches.
#[derive(Default)]
pub(super) struct Leaning(FxHashMap<u32, u32>);

impl Leaning {
    /// Counts one link of a body that has joined the set. Returns whether its other end now leans.
    pub fn count(&mut self, world: &World, end: End) -> bool {
        let share = share_borne(world, end.link(), end.other);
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
