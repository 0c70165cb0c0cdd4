//! The graph, read afresh from the list of links. Nothing here reads the journal of changes, the
//! bodies' link lists or the links' roles.

use crate::LinkKind;
use crate::handle::NONE;
use crate::world::World;

pub(super) fn slots(world: &World) -> std::ops::Range<u32> {
    0..world.bodies.core.len() as u32
}

/// Every link but the sensors, once from each end: this body, and the other.
pub(super) fn solid_ends(world: &World) -> impl Iterator<Item = (u32, u32)> {
    let links = world.links.slots.used().map(|link| &world.links.records[link as usize]);
    links.filter(|link| link.kind != LinkKind::Sensor).flat_map(|link| {
        let [a, b] = link.bodies;
        [(a, b), (b, a)]
    })
}

/// Labels the members of islands by the lowest slot that links connect them to.
pub(super) fn components(world: &World) -> Vec<u32> {
    fn root(parents: &mut [u32], mut slot: u32) -> u32 {
        while parents[slot as usize] != slot {
            parents[slot as usize] = parents[parents[slot as usize] as usize];
            slot = parents[slot as usize];
        }
        slot
    }
    let mut parents: Vec<u32> = slots(world).collect();
    let is_member = |slot| world.status(slot).is_member();
    for (a, b) in solid_ends(world) {
        if a < b && is_member(a) && is_member(b) {
            let (a, b) = (root(&mut parents, a), root(&mut parents, b));
            parents[a.max(b) as usize] = a.min(b);
        }
    }
    slots(world).map(|slot| if is_member(slot) { root(&mut parents, slot) } else { NONE }).collect()
}

/// For each label, whether any of its bodies passes the test.
pub(super) fn any_by_label(labels: &[u32], test: impl Fn(u32) -> bool) -> Vec<bool> {
    let mut found = vec![false; labels.len()];
    for (slot, &label) in labels.iter().enumerate().filter(|(_, label)| **label != NONE) {
        found[label as usize] |= test(slot as u32);
    }
    found
}
