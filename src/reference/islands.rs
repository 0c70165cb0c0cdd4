//! Islands, worked out from scratch in every phase.

use super::graph::{any_by_label, components, slots, solid_ends};
use crate::handle::NONE;
use crate::islands::{Facts, Islands, Reached};
use crate::world::World;
use crate::world::bodies::Status;
use crate::world::graph::Changes;

#[derive(Default)]
pub(crate) struct ReferenceIslands {
    /// For each slot, the lowest slot of its island.
    labels: Vec<u32>,
    /// By label.
    grounded: Vec<bool>,
}

impl Islands for ReferenceIslands {
    fn update(&mut self, Facts { world, .. }: Facts<'_>, _: &Changes) {
        self.labels = components(world);
        self.grounded = vec![false; self.labels.len()];
        for (body, other) in solid_ends(world) {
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

    fn support(&mut self, facts: Facts<'_>, _: &[u32], flips: &mut Vec<(u32, bool)>) {
        let graced = any_by_label(&self.labels, |slot| facts.graced.has(slot));
        for slot in slots(facts.world).filter(|&slot| self.label(slot) != NONE) {
            let supported = self.is_grounded(slot) || graced[self.label(slot) as usize];
            if supported != facts.supported.has(slot) {
                flips.push((slot, supported));
            }
        }
    }

    fn spread(&mut self, world: &World, sources: &[Reached], sleepers: &mut Vec<Reached>) {
        let mut ranks = vec![NONE; self.labels.len()];
        for source in sources {
            let lowest = &mut ranks[self.label(source.slot) as usize];
            *lowest = source.rank.min(*lowest);
        }
        for slot in slots(world).filter(|&slot| world.status(slot).is_sleeper()) {
            let rank = ranks[self.label(slot) as usize];
            sleepers.extend((rank != NONE).then_some(Reached { slot, rank }));
        }
    }

    fn ready_rows(&mut self, facts: Facts<'_>, _: &[u32], rows: &mut Vec<u32>) {
        let Facts { world, verdicts, .. } = facts;
        let waiting = any_by_label(&self.labels, |slot| {
            world.is_awake(slot) && !verdicts.is_ready(world, slot)
        });
        let is_ready = |row: &u32| !waiting[self.label(world.rows.slot(*row as usize)) as usize];
        rows.extend((0..world.rows.awake as u32).filter(is_ready));
    }

    fn have_awake(&mut self, world: &World, bodies: &[u32], answers: &mut Vec<bool>) {
        let awake = any_by_label(&self.labels, |slot| world.status(slot) == Status::Awake);
        answers.extend(bodies.iter().map(|&slot| awake[self.label(slot) as usize]));
    }
}
