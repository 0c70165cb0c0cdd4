//! The searches of `sleep/frontier`, stated over the whole world. Each list ascends.

use glam::Vec3;

use super::graph::{slots, solid_ends};
use crate::LinkKind;
use crate::islands::{Facts, Reached};
use crate::rounded::is_within;
use crate::world::World;
use crate::world::links::{End, role};

/// Whether a body must be simulated if those in `simulated` are. `leans` says whether it counts
/// that the first body leans on the second.
fn is_bound(
    world: &World,
    slot: u32,
    simulated: &[bool],
    leans: &impl Fn(u32, u32) -> bool,
) -> bool {
    let ends = || {
        world
            .links
            .of(slot)
            .iter()
            .filter(|end| end.is(role::JOIN) && simulated[end.other as usize])
    };
    let down = world.free_fall(slot);
    let millionths = |end: &End| {
        let (link, load) = (end.link(), world.links.load(end.link()));
        let sign = world.links.sign_for(link, slot);
        let lift = -Vec3::from(load.force.unwrap_or_default()).dot(down) * sign / world.mass(slot);
        let [own, other] = [slot, end.other].map(|slot| Vec3::from(world.motion(slot).position));
        let push = load.pushing_normal().map_or(own - other, |normal| normal * sign);
        // The square of the cosine of 60° is 64 in 256.
        let is_beneath = is_within(push, -down, 64);
        let counts = is_beneath || world.links.record(link).kind == LinkKind::Joint;
        if counts { u64::from((lift / down.dot(down) * 1e6) as u32) } else { 0 }
    };
    ends().any(|end| end.is(role::TOGETHER) || !world.can_freeze(slot))
        || ends().filter(|end| leans(slot, end.other)).map(millionths).sum::<u64>() >= 100_000
}

/// Adds to `simulated` those of `others` that are bound to it, until there are no more.
fn bind(world: &World, others: &[u32], simulated: &mut [bool], leans: impl Fn(u32, u32) -> bool) {
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        // Both ways, or a chain that runs against the list would take a pass for each body.
        for &slot in others.iter().chain(others.iter().rev()) {
            if !simulated[slot as usize] && is_bound(world, slot, simulated, &leans) {
                (simulated[slot as usize], has_grown) = (true, true);
            }
        }
    }
}

/// The sleepers among `sources`, and all that are bound to a source through sleepers.
pub(crate) fn bound_sleepers(world: &World, sources: &[Reached], leaners: bool) -> Vec<u32> {
    let mut woken = vec![false; world.bodies.core.len()];
    sources.iter().for_each(|source| woken[source.slot as usize] = true);
    let mut sleepers: Vec<u32> =
        slots(world).filter(|&slot| world.status(slot).is_sleeper()).collect();
    bind(world, &sleepers, &mut woken, |_, _| leaners);
    sleepers.retain(|&slot| woken[slot as usize]);
    sleepers
}

/// The awake rows of supported islands that are ready, can freeze, have no neighbour that is fast or
/// needs a margin, and are bound to nothing that stays awake.
pub(crate) fn rows_free_to_freeze(
    facts: Facts<'_>,
    is_nominated: impl Fn(u32) -> bool,
    was_upset: impl Fn(u32) -> bool,
) -> Vec<u32> {
    let Facts { world, verdicts, supported, .. } = facts;
    let margin = world.settings.margin;
    let stays = |slot: u32| {
        !(verdicts.is_ready(world, slot) && supported.has(slot) && world.can_freeze(slot))
            || margin && !is_nominated(slot)
    };
    let mut staying: Vec<bool> =
        slots(world).map(|slot| world.is_awake(slot) && stays(slot)).collect();
    for (body, other) in solid_ends(world).filter(|&(a, b)| world.is_awake(a) && world.is_awake(b))
    {
        staying[body as usize] |=
            verdicts.is_fast(world, other) || margin && verdicts.is_failing(world, other);
    }
    let awake: Vec<u32> = slots(world).filter(|&slot| world.is_awake(slot)).collect();
    let may_move = |slot: u32| world.limits(slot).can_sleep || verdicts.is_failing(world, slot);
    bind(world, &awake, &mut staying, |body, on| margin && (may_move(on) || was_upset(body)));
    (0..world.rows.awake as u32)
        .filter(|&row| !staying[world.rows.slot(row as usize) as usize])
        .collect()
}

/// The sleepers that hold load or are linked to an awake body.
pub(crate) fn checking(world: &World, holds_load: impl Fn(u32) -> bool) -> Vec<u32> {
    let mut watched: Vec<bool> = slots(world).map(holds_load).collect();
    for (body, other) in solid_ends(world) {
        watched[body as usize] |= world.is_awake(other);
    }
    slots(world).filter(|&slot| watched[slot as usize] && world.status(slot).is_sleeper()).collect()
}
