//! Runs the reference beside a back end, and compares every answer.

use super::{ReferenceIslands, ReferenceKernels};
use crate::Result;
use crate::backend::{Job, Kernels, Memory, Traffic, Wanted};
use crate::error::Difference;
use crate::handle::NONE;
use crate::islands::{Changes, Islands, WakeRequest, Woken};
use crate::rest::{RestReset, verdict};
use crate::world::World;

pub(crate) fn verified(
    kernels: Box<dyn Kernels>,
    islands: Box<dyn Islands>,
) -> (Box<dyn Kernels>, Box<dyn Islands>) {
    (
        Box::new(VerifiedKernels {
            tested: kernels,
            oracle: ReferenceKernels::default(),
            expected: Vec::new(),
        }),
        Box::new(VerifiedIslands {
            tested: islands,
            oracle: ReferenceIslands::default(),
            difference: None,
        }),
    )
}

struct VerifiedKernels {
    tested: Box<dyn Kernels>,
    oracle: ReferenceKernels,
    expected: Vec<u8>,
}

impl Kernels for VerifiedKernels {
    fn attach(&mut self, world: &mut World) {
        self.tested.attach(world);
    }

    fn row_moved(&mut self, from: usize, to: usize) {
        self.tested.row_moved(from, to);
    }

    fn reset(&mut self, world: &World, resets: &[(u32, RestReset)]) {
        self.oracle.reset(world, resets);
        self.tested.reset(world, resets);
    }

    fn launch(&mut self, world: &mut World, job: &Job) -> Result<()> {
        self.oracle.launch(world, job)?;
        // The reference's verdicts are taken away, so that a back end cannot pass by writing none.
        let verdicts = &mut world.rows.verdicts[..world.rows.awake];
        self.expected = verdicts.to_vec();
        verdicts.fill(verdict::INVALID);
        self.tested.launch(world, job)
    }

    fn collect(
        &mut self,
        world: &mut World,
        job: &Job,
        balances: &mut Vec<u8>,
        wait: bool,
    ) -> Result<bool> {
        if !self.tested.collect(world, job, balances, wait)? {
            return Ok(false);
        }
        let mut expected_balances = Vec::new();
        self.oracle.collect(world, job, &mut expected_balances, wait)?;
        let mismatch = |found: &[u8], expected: &[u8]| {
            let index =
                (0..expected.len()).find(|&index| found.get(index) != expected.get(index))?;
            Some((index, found.get(index).copied().unwrap_or(u8::MAX), expected[index]))
        };
        let detail =
            |found, expected| format!("its verdict is {found} and the reference's {expected}");
        let difference =
            if let Some((row, found, expected)) = mismatch(&world.rows.verdicts, &self.expected) {
                // The tests run in order, so the earlier of two failures is where they parted.
                let codes = [found, expected].map(|verdict| usize::from(verdict & verdict::CODE));
                let code = codes.into_iter().filter(|&code| code > verdict::READY.into()).min();
                let test = if codes[0] == codes[1] {
                    "neighbour speed"
                } else {
                    verdict::NAMES[code.unwrap_or(0)]
                };
                Difference { slot: world.rows.slot(row), test, detail: detail(found, expected) }
            } else if let Some((index, found, expected)) = mismatch(balances, &expected_balances) {
                Difference {
                    slot: job.work.bodies[index].slot,
                    test: "equilibrium",
                    detail: detail(found, expected),
                }
            } else {
                return Ok(true);
            };
        Err(difference.to_error(world.bodies.handle(difference.slot), job.number))
    }

    fn export(&self, world: &World, wanted: &Wanted) -> Result<Memory> {
        self.tested.export(world, wanted)
    }

    fn import(&mut self, world: &World, wanted: &Wanted, memory: &Memory) {
        self.oracle.import(world, wanted, memory);
        self.tested.import(world, wanted, memory);
    }

    fn traffic(&self) -> Traffic {
        self.tested.traffic()
    }

    #[cfg(feature = "gpu")]
    fn arrival(&mut self) -> crate::backend::Awaited<'_, ()> {
        self.tested.arrival()
    }
}

struct VerifiedIslands {
    tested: Box<dyn Islands>,
    oracle: ReferenceIslands,
    difference: Option<Difference>,
}

impl VerifiedIslands {
    /// Asks both passes for a sorted list, and notes the first entry in which they differ.
    fn compare<T: Copy + Ord + std::fmt::Debug>(
        &mut self,
        test: &'static str,
        found: &mut Vec<T>,
        slot_of: impl Fn(T) -> u32,
        request: impl Fn(&mut dyn Islands, &mut Vec<T>),
    ) {
        let mut expected = Vec::new();
        request(&mut self.oracle, &mut expected);
        request(self.tested.as_mut(), found);
        let index = (0..found.len().max(expected.len())).find(|&i| found.get(i) != expected.get(i));
        let Some(index) = index else { return };
        let (found, expected) = (found.get(index), expected.get(index));
        if let Some(&first) = found.into_iter().chain(expected).min() {
            let detail = format!("it lists {found:?} where the reference lists {expected:?}");
            self.difference.get_or_insert(Difference { slot: slot_of(first), test, detail });
        }
    }
}

impl Islands for VerifiedIslands {
    fn update(&mut self, world: &World, changes: &Changes) {
        self.compare(
            "island membership",
            &mut Vec::new(),
            |(slot, ..): (u32, u32, bool)| slot,
            |pass, found| {
                pass.update(world, changes);
                // Labels are arbitrary, so name each island by its lowest slot.
                let mut lowest = rustc_hash::FxHashMap::default();
                let members =
                    (0..world.bodies.core.len() as u32).filter(|&slot| pass.label(slot) != NONE);
                found.extend(members.map(|slot| {
                    (slot, *lowest.entry(pass.label(slot)).or_insert(slot), pass.is_grounded(slot))
                }));
            },
        );
    }

    fn label(&self, slot: u32) -> u32 {
        self.tested.label(slot)
    }

    fn count(&self) -> usize {
        self.tested.count()
    }

    fn members(&self, label: u32) -> Vec<u32> {
        self.tested.members(label)
    }

    fn is_grounded(&self, slot: u32) -> bool {
        self.tested.is_grounded(slot)
    }

    fn set_awake(&mut self, slots: &[u32], awake: bool) {
        self.tested.set_awake(slots, awake);
    }

    fn support(&mut self, world: &World, regraced: &[u32], flips: &mut Vec<(u32, bool)>) {
        self.compare(
            "support",
            flips,
            |(slot, _)| slot,
            |pass, flips| {
                pass.support(world, regraced, flips);
                flips.sort_unstable();
                flips.dedup();
            },
        );
    }

    fn spread(&mut self, world: &World, requests: &[WakeRequest], woken: &mut Vec<Woken>) {
        self.compare(
            "waking",
            woken,
            |woken| woken.slot,
            |pass, woken| pass.spread(world, requests, woken),
        );
    }

    fn sleepers(&mut self, world: &World, flipped: &[u32], rows: &mut Vec<u32>) {
        let slot_of = |row| world.rows.slot(row as usize);
        self.compare("sleeping", rows, slot_of, |pass, rows| pass.sleepers(world, flipped, rows));
    }

    fn watch(&mut self, world: &World, suspects: &[u32], awake: &[u32], checking: &mut Vec<u32>) {
        self.compare(
            "checking",
            checking,
            |slot| slot,
            |pass, list| pass.watch(world, suspects, awake, list),
        );
    }

    fn have_awake(&mut self, world: &World, bodies: &[u32], answers: &mut Vec<bool>) {
        let mut found = Vec::new();
        self.compare(
            "awake islands",
            &mut found,
            |(slot, _)| slot,
            |pass, found| {
                let mut answers = Vec::new();
                pass.have_awake(world, bodies, &mut answers);
                found.extend(bodies.iter().copied().zip(answers));
            },
        );
        answers.extend(found.into_iter().map(|(_, answer)| answer));
    }

    fn trim(&mut self) {
        self.tested.trim();
    }

    fn validate(&self, world: &World) -> Result<(), String> {
        self.tested.validate(world)
    }

    fn take_difference(&mut self) -> Option<Difference> {
        self.difference.take()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::islands::Partition;
    use crate::{Backend, Body, Error, Evaluator, Link, Settings};

    #[test]
    fn a_wrong_verdict_is_named_by_step_body_and_test() {
        let mut sleep = Evaluator::new(Settings::default(), Backend::cpu()).unwrap();
        sleep.add_body(&Body::dynamic()).unwrap();
        let strayed = sleep.add_body(&Body::dynamic().with_position([5.0; 3])).unwrap();
        sleep.begin_step().unwrap();
        sleep.end_step(0.01).unwrap();
        // This reference has missed the second body's anchor, so it alone sees that body drift.
        let tested = sleep.kernels;
        let mut oracle = ReferenceKernels::default();
        oracle.reset(&sleep.world, &[(0, RestReset::Restart)]);
        sleep.kernels = Box::new(VerifiedKernels { tested, oracle, expected: Vec::new() });

        sleep.begin_step().unwrap();
        let error = sleep.end_step(0.01).unwrap_err();
        assert!(
            matches!(error, Error::Diverged { step: 2, body, test: "linear drift", .. } if body == strayed),
            "{error}"
        );
    }

    #[test]
    fn wrong_islands_are_named_by_body() {
        let mut sleep = Evaluator::new(Settings::default(), Backend::cpu()).unwrap();
        let [a, b] = [(); 2].map(|()| sleep.add_body(&Body::dynamic()).unwrap());
        sleep.add_link(&Link::contact(a, b), true).unwrap();
        // Only the persistent pass relies on the journal, from which the link is missing.
        let (_, mut islands) =
            verified(Box::<ReferenceKernels>::default(), Box::<Partition>::default());
        islands.update(&sleep.world, &Changes { entered: vec![0, 1], ..Changes::default() });
        let difference = islands.take_difference().unwrap();
        assert_eq!((difference.slot, difference.test), (b.index, "island membership"));
    }
}
