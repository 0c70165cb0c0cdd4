//! Acts on the equilibrium kernel's verdicts: what wakes a checking body, and whose load is passed
//! on next.

use super::checking::CheckingSet;
use crate::Reason;
use crate::equilibrium::{Work, WorkBody, balance, period};
use crate::rest::Verdicts;
use crate::sets::SlotSet;
use crate::sleep::requests::{Effect, Jolt};
use crate::world::World;
use crate::world::links::role;

#[derive(Default)]
pub(super) struct Balances {
    /// The kernel's, in the order of [`Work::slots`].
    pub verdicts: Vec<u8>,
    /// Empty between steps.
    relieved: Vec<u32>,
    pub relaxing: SlotSet,
}

impl Balances {
    /// Chooses the bodies that relax in the step between these ticks.
    ///
    /// One that holds load waits for the turn of each neighbour that does, and takes along those that
    /// have passed theirs on. Otherwise two bodies could hand a load back and forth for ever, each
    /// taking the other for the ground.
    pub fn choose_relaxing(&mut self, world: &World, checking: &CheckingSet, ticks: [u64; 2]) {
        self.relaxing.clear();
        let is_turn_of = |slot: u32| world.has_turn(slot, period(world, slot).into(), ticks);
        let holds = |slot: &u32| checking.load(*slot) >= balance::HOLDING;
        for slot in checking.slots().iter().copied().filter(holds) {
            let neighbours = || world.links.neighbours(slot, role::JOIN);
            if is_turn_of(slot) && neighbours().filter(holds).all(is_turn_of) {
                self.relaxing.insert(slot);
                self.relaxing.extend(
                    neighbours().filter(|&other| checking.load(other) == balance::PASSED_ON),
                );
            }
        }
    }

    /// A sleeper is checking for as long as it has a verdict.
    pub fn note_loads(&mut self, world: &World, work: &Work, checking: &mut CheckingSet) {
        for (index, (slot, &verdict)) in work.slots().zip(&self.verdicts).enumerate() {
            let load = (verdict & !balance::SHIFTED).min(balance::HOLDING);
            if index >= work.watched.len() {
                checking.raise_load(world, slot, load);
                continue;
            } else if checking.load(slot) == balance::VOIDED && !self.relaxing.has(slot) {
                continue;
            }
            if checking.load(slot) >= balance::PASSED_ON && load < balance::PASSED_ON {
                self.relieved.push(slot);
            }
            checking.set_load(slot, load);
        }
        for slot in self.relieved.drain(..) {
            let holds = |other: u32| checking.load(other) >= balance::HOLDING;
            if world.links.neighbours(slot, role::JOIN).any(holds) {
                checking.raise_load(world, slot, balance::PASSED_ON);
            }
        }
    }

    /// The checking bodies on which awake ones exert other forces than when they froze.
    pub fn shifted<'a>(&'a self, work: &'a Work) -> impl Iterator<Item = u32> + 'a {
        let watched = work.watched.iter().zip(&self.verdicts);
        watched
            .filter(|(body, verdict)| {
                **verdict & balance::SHIFTED != 0 && body.is(WorkBody::BESIDE_AWAKE)
            })
            .map(|(body, _)| body.slot)
    }

    /// A checking body wakes beside a fast one, or if its forces do not balance.
    pub fn wake(
        &self,
        world: &World,
        work: &Work,
        rest: &Verdicts,
        checking: &CheckingSet,
        mut wake: impl FnMut(u32, Effect, Reason, Option<u32>),
    ) {
        for (index, (slot, &verdict)) in work.slots().zip(&self.verdicts).enumerate() {
            let (verdict, mut fast) = (verdict & !balance::SHIFTED, None);
            if work.watched.get(index).is_some_and(|body| body.is(WorkBody::BESIDE_AWAKE)) {
                fast =
                    world.awake_neighbours(slot).filter(|&other| rest.is_fast(world, other)).min();
            }
            let reason = match verdict {
                balance::INVALID => Reason::InvalidValue,
                _ if fast.is_some() => Reason::FastNeighbour,
                balance::UNBALANCED => Reason::Unbalanced,
                balance::STRANDED => Reason::Stranded,
                _ => continue,
            };
            // With a margin, a body that an awake one has upset gets a second opinion from the host's
            // solver: if it proves still, it freezes again at the next round, with fresh forces.
            let by = fast.or(world.awake_neighbours(slot).min());
            let strong = !world.settings.margin || by.is_none() || verdict == balance::INVALID;
            let effect = Effect {
                strong,
                restarts: strong,
                jolt: Jolt { mass: None, lets_go: world.settings.margin },
            };
            wake(slot, effect, reason, by);
            // Load that has nowhere to go moves its holders together.
            let others =
                world.links.neighbours(slot, role::JOIN).filter(|_| verdict == balance::STRANDED);
            for other in others.filter(|&other| checking.load(other) >= balance::HOLDING) {
                wake(other, effect, reason, Some(slot));
            }
        }
    }
}
