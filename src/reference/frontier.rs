//! The searches of `sleep/frontier`, stated over the whole world. Each list ascends.

use super::graph::{any_by_label, components, slots, solid_ends};
use crate::handle::NONE;
use crate::islands::{Facts, Reached};
use crate::sets::Bits;
use crate::world::World;
use crate::world::bodies::Status;

/// The sleepers among `sources`, and all that are tied to a source through sleepers.
pub(crate) fn tied_sleepers(world: &World, sources: &[Reached]) -> Vec<Reached> {
    let groups = components(world, Status::is_sleeper, |link| link.together);
    let (mut by_slot, mut by_group) = (vec![NONE; groups.len()], vec![NONE; groups.len()]);
    sources.iter().for_each(|source| by_slot[source.slot as usize] = source.rank);
    let ties = solid_ends(world).filter(|(link, ..)| link.together).map(|(_, a, b)| (a, b));
    for (body, other) in slots(world).map(|slot| (slot, slot)).chain(ties) {
        if let Some(lowest) = by_group.get_mut(groups[other as usize] as usize) {
            *lowest = by_slot[body as usize].min(*lowest);
        }
    }
    let reached = |slot: u32| {
        let rank = *by_group.get(groups[slot as usize] as usize)?;
        (rank != NONE).then_some(Reached { slot, rank })
    };
    slots(world).filter_map(reached).collect()
}

/// The awake rows of supported islands that are ready and have no fast neighbour, as has all that
/// is tied to them.
pub(crate) fn rows_free_to_freeze(facts: Facts<'_>) -> Vec<u32> {
    let Facts { world, verdicts, supported, .. } = facts;
    let mut by_fast_body = vec![false; world.bodies.core.len()];
    for (_, body, other) in solid_ends(world) {
        by_fast_body[body as usize] |= world.is_awake(other) && verdicts.is_fast(world, other);
    }
    let groups = components(world, |status| status == Status::Awake, |link| link.together);
    let waiting = any_by_label(&groups, |slot| {
        !verdicts.is_ready(world, slot) || by_fast_body[slot as usize]
    });
    let is_free = |row: &u32| {
        let slot = world.rows.slot(*row as usize);
        supported.has(slot) && !waiting[groups[slot as usize] as usize]
    };
    (0..world.rows.awake as u32).filter(is_free).collect()
}

/// The sleepers that hold load or are linked to an awake body.
pub(crate) fn checking(world: &World, holding_load: &Bits) -> Vec<u32> {
    let mut watched: Vec<bool> = slots(world).map(|slot| holding_load.has(slot)).collect();
    for (_, body, other) in solid_ends(world) {
        watched[body as usize] |= world.is_awake(other);
    }
    slots(world).filter(|&slot| watched[slot as usize] && world.status(slot).is_sleeper()).collect()
}
