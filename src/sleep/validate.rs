//! Checks every invariant of an evaluator.

use super::frontier::BodyNotes;
use super::{Phase, Sleep, strict};
use crate::handle::NONE;
use crate::islands::Islands;
use crate::reference::ReferenceIslands;
use crate::world::World;
use crate::world::bodies::Status;
use crate::world::classes::ClassKey;
use crate::world::graph::Changes;
use crate::{Error, Result};

macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err(format!($($message)+));
        }
    };
}

type Check = Result<(), String>;

impl Sleep {
    pub fn validate(&self) -> Result<()> {
        self.check_rows()
            .and_then(|()| self.check_links())
            .and_then(|()| self.check_rules())
            .and_then(|()| self.check_islands())
            .map_err(Error::Invariant)
    }

    fn check_rows(&self) -> Check {
        let world = &self.world;
        let slots = [&world.bodies.slots, &world.links.slots, &world.classes.profile_slots];
        ensure!(slots.iter().all(|slots| slots.is_consistent()), "a free list is wrong");
        ensure!(
            world.rows.handles.len() == world.bodies.slots.count(),
            "the rows and the bodies differ in number"
        );
        let (mut census, mut sum) = ([0; 8], 0u64);
        let mut users = vec![0; world.classes.list.len()];
        for (row, &body) in world.rows.handles.iter().enumerate() {
            ensure!(
                world.bodies.slots.holds(body.index, body.generation)
                    && world.row(body.index) == row,
                "body {body} is not in its row"
            );
            let (slot, status) = (body.index, world.status(body.index));
            ensure!(status != Status::Vacant, "body {body} has no status");
            ensure!(
                (status == Status::Awake) == (row < world.rows.awake),
                "body {body} is on the wrong side of the active set"
            );
            let class = world.class(slot) as usize;
            ensure!(
                world.classes.list[class].key == ClassKey::of(&world.body(slot)),
                "body {body} is in the wrong class"
            );
            ensure!(
                world.is_strict(slot) == strict::applies(world, slot, self.support.has(slot)),
                "body {body} has the wrong thresholds"
            );
            users[class] += 1;
            census[status as usize] += 1;
            sum = sum.wrapping_add(World::weight(slot).wrapping_mul(status as u64));
        }
        ensure!(census == world.census && sum == world.status_sum, "the statuses are miscounted");
        ensure!(
            world.classes.list.iter().map(|class| class.users).eq(users),
            "the classes are miscounted"
        );
        Ok(())
    }

    fn check_links(&self) -> Check {
        let world = &self.world;
        for link in world.links.slots.used() {
            let record = &world.links.records[link as usize];
            for side in 0..2 {
                ensure!(
                    world.bodies.slots.in_use(record.bodies[side]),
                    "link #{link} has lost a body"
                );
                let end = world.links.of(record.bodies[side]).get(record.places[side] as usize);
                let expected = (link, record.bodies[1 - side], world.role_for(record));
                let found = end.map(|end| (end.link(), end.other, end.role()));
                ensure!(
                    found == Some(expected),
                    "link #{link} is listed as {found:?}, not {expected:?}"
                );
            }
        }
        let ends: usize = world.links.ends.iter().map(Vec::len).sum();
        ensure!(ends == 2 * world.links.slots.count(), "a body lists a link that is gone");
        for slot in world.bodies.slots.used() {
            let active = || world.links.active_of(slot);
            let to_ground = active().filter(|end| world.status(end.other).is_ground()).count();
            ensure!(
                world.link_counts.to_ground[slot as usize] as usize == to_ground,
                "body #{slot} miscounts its supports"
            );
            let drives = active()
                .filter(|end| world.links.records[end.link() as usize].driven)
                .count() as u32;
            ensure!(
                world.link_counts.driven.get(&slot).copied() == (drives > 0).then_some(drives),
                "body #{slot} miscounts its drives"
            );
        }
        Ok(())
    }

    fn check_rules(&self) -> Check {
        let world = &self.world;
        for slot in world.bodies.slots.used() {
            let (status, is_expected) = (world.status(slot), self.arrivals.is_expected(slot));
            let has_support = self.support.has(slot) || self.support.grace_end(slot).is_some();
            let (moved, is_due) =
                (self.movers.moved_lately(slot), self.requests.effect_on(slot).is_some());
            let has_velocity = self.movers.is_moving(world, slot);
            let facts = [
                (!has_support || status.is_member(), "its support"),
                (
                    self.frontier.body(slot) == BodyNotes::default() || status.is_sleeper(),
                    "being a sleeper",
                ),
                (!self.arrivals.is_unstepped(slot) || status.is_sleeper(), "being added asleep"),
                (!is_expected || matches!(status, Status::Held | Status::Pending), "its arrival"),
                (
                    status != Status::Pending || is_expected && self.phase == Phase::Between,
                    "being pending",
                ),
                (!moved || status == Status::Kinematic, "moving"),
                (moved || !has_velocity && !self.movers.is_displaced(slot), "having moved"),
                (!is_due || status.is_member(), "its wake"),
                (
                    !status.is_sleeper() || world.limits(slot).can_sleep || is_due,
                    "being allowed to sleep",
                ),
            ];
            if let Some((_, what)) = facts.iter().find(|(holds, _)| !holds) {
                return Err(format!("the records of body #{slot} disagree on {what}"));
            }
        }
        let checking =
            world.bodies.slots.used().filter(|&slot| world.status(slot) == Status::Checking);
        ensure!(
            checking.map(|slot| world.bodies.handle(slot)).eq(self.checking().iter().copied()),
            "the checking set is not the checking bodies"
        );
        Ok(())
    }

    /// Compares the islands with a fresh build, if no edit has outdated them.
    fn check_islands(&self) -> Check {
        let (world, facts) = (&self.world, self.support.facts(&self.world, &self.verdicts));
        if !world.changes.is_empty() {
            return Ok(());
        }
        self.islands.validate(facts)?;
        let mut fresh = ReferenceIslands::default();
        fresh.update(facts, &Changes::default());
        ensure!(
            fresh.count() == self.islands.count(),
            "there are {} islands, not {}",
            fresh.count(),
            self.islands.count()
        );
        for slot in 0..world.bodies.core.len() as u32 {
            let expected = if fresh.label(slot) == NONE {
                NONE
            } else {
                self.islands.label(fresh.label(slot))
            };
            let same = self.islands.label(slot) == expected
                && self.islands.is_grounded(slot) == fresh.is_grounded(slot);
            ensure!(same, "body #{slot} is in the wrong island");
        }
        if !self.support.is_stale() {
            let mut flips = Vec::new();
            fresh.support(facts, &[], &mut flips);
            ensure!(flips.is_empty(), "body #{} is wrong about its support", flips[0].0);
        }
        Ok(())
    }
}
