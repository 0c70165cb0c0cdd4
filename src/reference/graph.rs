//! The graph, read afresh from the list of links. Nothing here reads the journal of changes, the
//! bodies' link lists or the links' roles.

use crate::LinkKind;
use crate::handle::NONE;
use crate::world::World;
use crate::world::bodies::Status;
use crate::world::links::LinkRecord;

pub(super) fn slots(world: &World) -> std::ops::Range<u32> {
    0..world.bodies.core.len() as u32
}

/// Every link but the sensors, once from each end: (link, this body, the other).
pub(super) fn solid_ends(world: &World) -> impl Iterator<Item = (&LinkRecord, u32, u32)> {
    let links = world.links.slots.used().map(|link| &world.links.records[link as usize]);
    links.filter(|link| link.kind != LinkKind::Sensor).flat_map(|link| {
        let [a, b] = link.bodies;
        [(link, a, b), (link, b, a)]
    })
}

/// Labels the bodies that `include` accepts by the lowest slot that `joins` connects them to.
pub(super) fn components(
    world: &World,
    include: impl Fn(Status) -> bool,
    joins: impl Fn(&LinkRecord) -> bool,
) -> Vec<u32> {
    fn root(parents: &mut [u32], mut slot: u32) -> u32 {
        while parents[slot as usize] != slot {
            parents[slot as usize] = parents[parents[slot as usize] as usize];
            slot = parents[slot as usize];
        }
        slot
    }
    let mut parents: Vec<u32> = slots(world).collect();
    for (link, a, b) in solid_ends(world) {
        if a < b && joins(link) && include(world.status(a)) && include(world.status(b)) {
            let (a, b) = (root(&mut parents, a), root(&mut parents, b));
            parents[a.max(b) as usize] = a.min(b);
        }
    }
    slots(world)
        .map(|slot| if include(world.status(slot)) { root(&mut parents, slot) } else { NONE })
        .collect()
}

/// For each label, whether any of its bodies passes the test.
pub(super) fn any_by_label(labels: &[u32], test: impl Fn(u32) -> bool) -> Vec<bool> {
    let mut found = vec![false; labels.len()];
    for (slot, &label) in labels.iter().enumerate().filter(|(_, label)| **label != NONE) {
        found[label as usize] |= test(slot as u32);
    }
    found
}
