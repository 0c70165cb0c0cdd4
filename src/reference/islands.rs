//! Islands and the two policies, worked out afresh from the list of links for every question.
//! Nothing here reads the journal of changes, the bodies' link lists or the links' roles.

use crate::LinkKind;
use crate::handle::NONE;
use crate::islands::{Changes, Islands, WakeRequest, Woken};
use crate::rest::verdict;
use crate::world::World;
use crate::world::bodies::{Status, flag};
use crate::world::links::LinkRecord;

#[derive(Default)]
pub(crate) struct ReferenceIslands {
    /// For each slot, the lowest slot of its island.
    labels: Vec<u32>,
    /// By label.
    grounded: Vec<bool>,
}

fn slots(world: &World) -> std::ops::Range<u32> {
    0..world.bodies.core.len() as u32
}

/// Every link but the sensors, once from each end: (link, this body, the other).
fn solid_ends(world: &World) -> impl Iterator<Item = (&LinkRecord, u32, u32)> {
    let links = world.links.slots.used().map(|link| &world.links.records[link as usize]);
    links.filter(|link| link.kind != LinkKind::Sensor).flat_map(|link| {
        let [a, b] = link.bodies;
        [(link, a, b), (link, b, a)]
    })
}

/// Labels the bodies that `include` accepts by the lowest slot that `joins` connects them to.
fn components(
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
fn any_by_label(labels: &[u32], test: impl Fn(u32) -> bool) -> Vec<bool> {
    let mut found = vec![false; labels.len()];
    for (slot, &label) in labels.iter().enumerate().filter(|(_, label)| **label != NONE) {
        found[label as usize] |= test(slot as u32);
    }
    found
}

impl Islands for ReferenceIslands {
    fn update(&mut self, world: &World, _: &Changes) {
        self.labels = components(world, Status::is_member, |_| true);
        self.grounded = vec![false; self.labels.len()];
        for (_, body, other) in solid_ends(world) {
            if world.status(body).is_member() && world.status(other).is_ground() {
                self.grounded[self.labels[body as usize] as usize] = true;
            }
        }
    }

    fn label(&self, slot: u32) -> u32 {
        self.labels.get(slot as usize).copied().unwrap_or(NONE)
    }

    fn count(&self) -> usize {
        self.labels.iter().enumerate().filter(|&(slot, &label)| slot == label as usize).count()
    }

    fn members(&self, label: u32) -> Vec<u32> {
        (0..self.labels.len() as u32).filter(|&slot| self.label(slot) == label).collect()
    }

    fn is_grounded(&self, slot: u32) -> bool {
        self.grounded.get(self.label(slot) as usize) == Some(&true)
    }

    fn support(&mut self, world: &World, _: &[u32], flips: &mut Vec<(u32, bool)>) {
        let graced = any_by_label(&self.labels, |slot| world.has(slot, flag::GRACED));
        for slot in slots(world).filter(|&slot| self.label(slot) != NONE) {
            let supported = self.is_grounded(slot) || graced[self.label(slot) as usize];
            if supported != world.has(slot, flag::SUPPORTED) {
                flips.push((slot, supported));
            }
        }
    }

    fn spread(&mut self, world: &World, requests: &[WakeRequest], woken: &mut Vec<Woken>) {
        let groups = components(world, Status::is_sleeper, |link| link.together);
        // The best request is a strong one, and among equals the first.
        const NOBODY: (bool, u32) = (true, NONE);
        let mut by_slot = vec![NOBODY; groups.len()];
        let mut by_island = by_slot.clone();
        let mut by_group = by_slot.clone();
        let offer = |best: &mut (bool, u32), rank| *best = (*best).min(rank);
        for (index, request) in requests.iter().enumerate() {
            let rank = (!request.is(WakeRequest::STRONG), index as u32);
            let in_part = world.settings.is_frontier() && world.has(request.slot, flag::SUPPORTED);
            if request.is(WakeRequest::WHOLE) || !in_part {
                offer(&mut by_island[self.label(request.slot) as usize], rank);
            } else if world.status(request.slot).is_sleeper() {
                offer(&mut by_group[groups[request.slot as usize] as usize], rank);
            } else {
                by_slot[request.slot as usize] = rank;
            }
        }
        for (link, body, other) in solid_ends(world) {
            if link.together && world.status(other).is_sleeper() {
                offer(&mut by_group[groups[other as usize] as usize], by_slot[body as usize]);
            }
        }
        for slot in slots(world).filter(|&slot| world.status(slot).is_sleeper()) {
            let best =
                by_island[self.label(slot) as usize].min(by_group[groups[slot as usize] as usize]);
            if best != NOBODY {
                woken.push(Woken { slot, request: best.1 });
            }
        }
    }

    fn sleepers(&mut self, world: &World, _: &[u32], rows: &mut Vec<u32>) {
        let is_awake = |slot| world.status(slot) == Status::Awake;
        let is_restless =
            |slot| is_awake(slot) && world.verdict(slot) & verdict::CODE != verdict::READY;
        let restless_islands = any_by_label(&self.labels, is_restless);

        let mut by_fast_body = vec![false; self.labels.len()];
        for (_, body, other) in solid_ends(world) {
            by_fast_body[body as usize] |=
                is_awake(other) && world.verdict(other) & verdict::FAST != 0;
        }
        let groups = components(world, |status| status == Status::Awake, |link| link.together);
        let restless_groups =
            any_by_label(&groups, |slot| is_restless(slot) || by_fast_body[slot as usize]);

        for row in 0..world.rows.awake {
            let slot = world.rows.slot(row);
            let in_part = world.settings.is_frontier() && world.has(slot, flag::SUPPORTED);
            if !restless_islands[self.label(slot) as usize]
                || in_part && !restless_groups[groups[slot as usize] as usize]
            {
                rows.push(row as u32);
            }
        }
    }

    fn watch(&mut self, world: &World, _: &[u32], _: &[u32], checking: &mut Vec<u32>) {
        let mut watched: Vec<bool> =
            slots(world).map(|slot| world.has(slot, flag::HOLDING)).collect();
        for (_, body, other) in solid_ends(world) {
            watched[body as usize] |= world.status(other) == Status::Awake;
        }
        checking.extend(
            slots(world).filter(|&slot| watched[slot as usize] && world.status(slot).is_sleeper()),
        );
    }

    fn have_awake(&mut self, world: &World, bodies: &[u32], answers: &mut Vec<bool>) {
        let awake = any_by_label(&self.labels, |slot| world.status(slot) == Status::Awake);
        answers.extend(bodies.iter().map(|&slot| awake[self.label(slot) as usize]));
    }
}
