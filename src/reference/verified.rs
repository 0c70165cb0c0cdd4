//! Runs the reference beside a back end, and compares every answer.

use super::graph::slots;
use super::{ReferenceIslands, ReferenceKernels};
use crate::backend::{Job, Kernels, Memory, Traffic, Wanted, WorldView};
use crate::error::Difference;
use crate::handle::NONE;
use crate::islands::{Facts, Islands, Reached};
use crate::rest::{RestReset, Verdicts, verdict};
use crate::world::World;
use crate::world::graph::Changes;
use crate::world::updates::Updates;
use crate::{Result, Settings};

pub(crate) fn verified(
    kernels: Box<dyn Kernels>,
    islands: Box<dyn Islands>,
) -> (Box<dyn Kernels>, Box<dyn Islands>) {
    (
        Box::new(VerifiedKernels {
            tested: kernels,
            oracle: ReferenceKernels::default(),
            expected: Vec::new(),
            expected_balances: Vec::new(),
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
    expected_balances: Vec<u8>,
}

impl Kernels for VerifiedKernels {
    fn subscribe(&self, world: &World) -> Updates {
        self.tested.subscribe(world)
    }

    fn set_up(&mut self, settings: &Settings) {
        self.tested.set_up(settings);
    }

    fn row_moved(&mut self, from: usize, to: usize) {
        self.tested.row_moved(from, to);
    }

    fn reset(&mut self, view: WorldView<'_>, resets: &[(u32, RestReset)]) {
        self.oracle.reset(view, resets);
        self.tested.reset(view, resets);
    }

    fn launch(
        &mut self,
        view: WorldView<'_>,
        updates: &mut Updates,
        job: &Job,
        verdicts: &mut Verdicts,
        balances: &mut Vec<u8>,
    ) -> Result<()> {
        let world = view.world;
        self.oracle.launch(view, updates, job, verdicts, &mut self.expected_balances)?;
        // The reference's verdicts are taken away, so that a back end cannot pass by writing none.
        let awake = &mut verdicts.by_row()[..world.rows.awake];
        self.expected = awake.to_vec();
        awake.fill(verdict::INVALID);
        balances.clear();
        self.tested.launch(view, updates, job, verdicts, balances)
    }

    fn collect(
        &mut self,
        world: &World,
        job: &Job,
        verdicts: &mut Verdicts,
        balances: &mut Vec<u8>,
        wait: bool,
    ) -> Result<bool> {
        if !self.tested.collect(world, job, verdicts, balances, wait)? {
            return Ok(false);
        }
        let mismatch = |found: &[u8], expected: &[u8]| {
            let index =
                (0..expected.len()).find(|&index| found.get(index) != expected.get(index))?;
            Some((index, found.get(index).copied().unwrap_or(u8::MAX), expected[index]))
        };
        let detail =
            |found, expected| format!("its verdict is {found} and the reference's {expected}");
        let difference = if let Some((row, found, expected)) =
            mismatch(verdicts.by_row(), &self.expected)
        {
            // The tests run in order, so the earlier of two failures is where they parted.
            let codes = [found, expected].map(|verdict| usize::from(verdict & verdict::CODE));
            let code = codes.into_iter().filter(|&code| code > verdict::READY.into()).min();
            let test = if codes[0] == codes[1] {
                "neighbour speed"
            } else {
                verdict::NAMES[code.unwrap_or(0)]
            };
            Difference { slot: world.rows.slot(row), test, detail: detail(found, expected) }
        } else if let Some((index, found, expected)) = mismatch(balances, &self.expected_balances) {
            Difference {
                slot: job.work.slots().nth(index).unwrap_or_default(),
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

    #[cfg(feature = "gpu")]
    fn export_later(
        &self,
        world: &World,
        wanted: &Wanted,
    ) -> crate::backend::Awaited<'static, Result<Memory>> {
        self.tested.export_later(world, wanted)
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
        ask: impl Fn(&mut dyn Islands, &mut Vec<T>),
    ) {
        let mut expected = Vec::new();
        ask(&mut self.oracle, &mut expected);
        ask(self.tested.as_mut(), found);
        self.difference =
            self.difference.take().or(first_difference(test, found, &expected, slot_of));
    }
}

/// The first entry in which a sorted list differs from the reference's.
pub(crate) fn first_difference<T: Copy + Ord + std::fmt::Debug>(
    test: &'static str,
    found: &[T],
    expected: &[T],
    slot_of: impl Fn(T) -> u32,
) -> Option<Difference> {
    let index = (0..found.len().max(expected.len())).find(|&i| found.get(i) != expected.get(i))?;
    let (found, expected) = (found.get(index), expected.get(index));
    let first = *found.into_iter().chain(expected).min()?;
    let detail = format!("it lists {found:?} where the reference lists {expected:?}");
    Some(Difference { slot: slot_of(first), test, detail })
}

impl Islands for VerifiedIslands {
    fn update(&mut self, facts: Facts<'_>, changes: &Changes) {
        self.compare(
            "island membership",
            &mut Vec::new(),
            |(slot, ..): (u32, u32, bool)| slot,
            |pass, found| {
                pass.update(facts, changes);
                // Labels are arbitrary, so name each island by its lowest slot.
                let mut lowest = rustc_hash::FxHashMap::default();
                let members = slots(facts.world).filter(|&slot| pass.label(slot) != NONE);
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

    fn size(&self, label: u32) -> usize {
        self.tested.size(label)
    }

    fn has_sleepers(&self, world: &World, label: u32) -> bool {
        self.tested.has_sleepers(world, label)
    }

    fn is_grounded(&self, slot: u32) -> bool {
        self.tested.is_grounded(slot)
    }

    fn set_awake(&mut self, slots: &[u32], awake: bool) {
        self.tested.set_awake(slots, awake);
    }

    fn support(&mut self, facts: Facts<'_>, regraced: &[u32], flips: &mut Vec<(u32, bool)>) {
        self.compare(
            "support",
            flips,
            |(slot, _)| slot,
            |pass, flips| {
                pass.support(facts, regraced, flips);
                flips.sort_unstable();
                flips.dedup();
            },
        );
    }

    fn spread(&mut self, world: &World, sources: &[Reached], sleepers: &mut Vec<Reached>) {
        self.compare(
            "waking",
            sleepers,
            |sleeper| sleeper.slot,
            |pass, sleepers| {
                pass.spread(world, sources, sleepers);
                sleepers.sort_unstable();
            },
        );
    }

    fn ready_rows(&mut self, facts: Facts<'_>, flipped: &[u32], rows: &mut Vec<u32>) {
        let slot_of = |row| facts.world.rows.slot(row as usize);
        self.compare("sleeping", rows, slot_of, |pass, rows| pass.ready_rows(facts, flipped, rows));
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

    fn validate(&self, facts: Facts<'_>) -> Result<(), String> {
        self.tested.validate(facts)
    }

    fn take_difference(&mut self) -> Option<Difference> {
        self.difference.take()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::islands::Partition;
    use crate::rest::{Step, ThresholdTable};
    use crate::sets::Bits;
    use crate::world::bodies::Status;
    use crate::world::links::LinkRecord;
    use crate::{Body, Error, LinkKind, Wake};

    /// Two awake bodies, of which the second is away from the origin.
    fn two_bodies() -> (World, Verdicts) {
        let (mut world, mut verdicts) = (World::new(Default::default(), 1), Verdicts::default());
        for position in [0.0, 5.0] {
            let slot = world.bodies.slots.allocate("bodies", 2).unwrap();
            world.clear_slot(slot);
            world.place(slot, &Body::dynamic().with_position([position; 3]));
            world.set_status(slot, Status::Awake);
        }
        world.activate(&[0, 1]);
        verdicts.resize(2);
        (world, verdicts)
    }

    #[test]
    fn a_wrong_verdict_is_named_by_step_body_and_test() {
        let ((mut world, mut verdicts), mut table) = (two_bodies(), ThresholdTable::default());
        table.follow_classes(&mut world, 0.01);
        let view = WorldView { world: &world, threshold_table: table.entries() };
        // The tested kernels miss the second body's anchor, so they alone see that body drift.
        let [mut tested, mut oracle] = [(); 2].map(|()| ReferenceKernels::default());
        tested.reset(view, &[(0, RestReset::Restart)]);
        oracle.reset(view, &[(0, RestReset::Restart), (1, RestReset::Restart)]);
        let mut kernels = VerifiedKernels {
            tested: Box::new(tested),
            oracle,
            expected: Vec::new(),
            expected_balances: Vec::new(),
        };

        let job = Job { step: Step::new(0.01, 10_000, false), number: 2, ..Job::default() };
        kernels
            .launch(view, &mut Updates::default(), &job, &mut verdicts, &mut Vec::new())
            .unwrap();
        let error =
            kernels.collect(&world, &job, &mut verdicts, &mut Vec::new(), true).unwrap_err();
        assert!(
            matches!(error, Error::Diverged { step: 2, body, test: "linear drift", .. } if body.index() == 1),
            "{error}"
        );
    }

    #[test]
    fn wrong_islands_are_named_by_body() {
        let (mut world, verdicts) = two_bodies();
        let link = world.links.slots.allocate("links", 1).unwrap();
        world.insert_link(
            link,
            LinkRecord::new([0, 1], LinkKind::Contact, Wake::No),
            &Default::default(),
        );
        world.wire(link);
        // Only the persistent pass relies on the journal, from which the link is missing.
        let (_, mut islands) =
            verified(Box::<ReferenceKernels>::default(), Box::<Partition>::default());
        let none = &Bits::default();
        let facts = Facts { world: &world, verdicts: &verdicts, graced: none, supported: none };
        islands.update(facts, &Changes { entered: vec![0, 1], ..Changes::default() });
        let difference = islands.take_difference().unwrap();
        assert_eq!((difference.slot, difference.test), (1, "island membership"));
    }
}
