//! Checks every invariant of an evaluator.

use super::{Evaluator, Phase};
use crate::handle::NONE;
use crate::islands::{Changes, Islands};
use crate::reference::ReferenceIslands;
use crate::world::World;
use crate::world::bodies::{Status, flag};
use crate::world::classes::ClassKey;
use crate::world::links::role;
use crate::{Error, Result};

macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err(format!($($message)+));
        }
    };
}

type Check = Result<(), String>;

impl Evaluator {
    /// Checks every internal invariant, in time proportional to the whole world. No sequence of
    /// calls should make it fail, so use it to rule this library out while debugging a host.
    ///
    /// # Errors
    /// [`Error::Invariant`], naming the first fault.
    pub fn validate(&self) -> Result<()> {
        self.check_rows()
            .and_then(|()| self.check_links())
            .and_then(|()| self.check_flags())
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
                self.slot(body).is_ok() && world.row(body.index) == row,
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
                (world.rows.threshold_ids[row] & 1 == 1) == world.is_strict(slot),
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
            let active = || world.links.of(slot).iter().filter(|end| end.role() != role::IDLE);
            let footing = active().filter(|end| world.status(end.other).is_ground()).count();
            ensure!(
                world.bodies.footing[slot as usize] as usize == footing,
                "body #{slot} miscounts its supports"
            );
            let drives = active()
                .filter(|end| world.links.records[end.link() as usize].driven)
                .count() as u32;
            ensure!(
                world.bodies.drives.get(&slot).copied() == (drives > 0).then_some(drives),
                "body #{slot} miscounts its drives"
            );
        }
        Ok(())
    }

    fn check_flags(&self) -> Check {
        let (world, due) = (&self.world, &self.due);
        let listed = |slots: &mut dyn Iterator<Item = u32>| {
            let mut listed = vec![false; world.bodies.core.len()];
            slots.for_each(|slot| listed[slot as usize] = true);
            listed
        };
        let graces = listed(&mut self.graces.slots());
        let asked = listed(&mut due.requests.iter().map(|request| request.slot));
        let [resets, arrivals, unstepped, movers, checking] =
            [&due.resets, &due.arrivals, &due.unstepped, &self.movers, &self.checking]
                .map(|list| listed(&mut list.iter().copied()));
        for slot in world.bodies.slots.used() {
            let (index, status) = (slot as usize, world.status(slot));
            let has = |flag| world.has(slot, flag);
            let facts = [
                (has(flag::DRIVEN) == world.bodies.drives.contains_key(&slot), "its drives"),
                (!has(flag::GRACED) || graces[index], "its grace"),
                (has(flag::CREDITED) == world.bodies.credit.contains_key(&slot), "its credit"),
                (!has(flag::SUPPORTED | flag::GRACED) || status.is_member(), "its support"),
                (
                    !has(flag::UNSTEPPED
                        | flag::HOLDING
                        | flag::REMEMBERED
                        | flag::JUDGED
                        | flag::CREDITED)
                        || status.is_sleeper(),
                    "being a sleeper",
                ),
                (!has(flag::UNSTEPPED) || unstepped[index], "being added asleep"),
                (!has(flag::SEED) || resets[index], "its restart"),
                (!has(flag::ARRIVING) || status == Status::Held && arrivals[index], "its arrival"),
                (
                    status != Status::Pending || arrivals[index] && self.phase == Phase::Between,
                    "being pending",
                ),
                (status != Status::Checking || checking[index], "being checked"),
                (
                    !has(flag::MOVER | flag::DISPLACED)
                        || status == Status::Kinematic && movers[index],
                    "moving",
                ),
                (!self.is_moving(slot) || has(flag::MOVER), "having a velocity"),
                (
                    world.bodies.core[index].asked == 0 || asked[index] && status.is_member(),
                    "its wake",
                ),
                (
                    !status.is_sleeper()
                        || world.rules(slot).can_sleep
                        || world.bodies.core[index].asked != 0,
                    "being allowed to sleep",
                ),
            ];
            if let Some((_, what)) = facts.iter().find(|(holds, _)| !holds) {
                return Err(format!("the records of body #{slot} disagree on {what}"));
            }
        }
        let counted = self.checking_handles.len() == world.census[Status::Checking as usize];
        ensure!(
            counted && self.delivered <= self.events.len(),
            "the checking set or the events are miscounted"
        );
        Ok(())
    }

    /// Compares the islands with a fresh build, if no edit has outdated them.
    fn check_islands(&self) -> Check {
        let (world, changes) = (&self.world, &self.due.changes);
        let lists = [&changes.entered, &changes.left, &changes.landed, &changes.lifted];
        if lists.iter().any(|list| !list.is_empty())
            || !changes.joined.is_empty()
            || !changes.cut.is_empty()
        {
            return Ok(());
        }
        self.islands.validate(world)?;
        let mut fresh = ReferenceIslands::default();
        fresh.update(world, &Changes::default());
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
        // A rebuilt pass has yet to tell the bodies of their support.
        if self.due.was_grounded.is_none() {
            let mut flips = Vec::new();
            fresh.support(world, &[], &mut flips);
            ensure!(flips.is_empty(), "body #{} is wrong about its support", flips[0].0);
        }
        Ok(())
    }
}
