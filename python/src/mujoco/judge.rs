//! Asks the evaluator which islands rest.

use islesleep::{Limit, Link, Settings, State};
use pyo3::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::live::{Live, Span, own};
use super::motion::Kinematics;
use super::trees::Trees;
use crate::calls::SharedWorld;
use crate::error::Result;
use crate::world::World;

/// The evaluator is told of this many seconds at once, however short its delay.
const LONGEST_USUAL_STEP: f32 = 0.1;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Judge {
    pub world: Py<SharedWorld>,
    pub kinematics: Kinematics,
    /// The bodies of each tree. Joints make it one island, so its first body speaks for it.
    bodies: Vec<Span>,
    /// The rows that joints, tendons, actuators and flexes tie for good.
    joints: Vec<[usize; 2]>,
    gravity: Live<f64>,
    /// The world before its first step.
    #[pyo3(default, from_py_with = own)]
    blank: Option<World>,
    #[pyo3(default, from_py_with = own)]
    pub memory: Memory,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// Whether the evaluator has yet to hear of a restart.
    is_outdated: bool,
    /// Whether it has been told anything since it was blank.
    is_used: bool,
    judged_at: f64,
}

impl Judge {
    pub fn start(&mut self) -> Result<Settings> {
        let world = &mut *self.world.get().0.enter()?;
        for &[a, b] in &self.joints {
            world.sleep.add_link(&Link::joint(world.bodies[a], world.bodies[b]), true)?;
        }
        self.blank = Some(world.try_clone()?);
        Ok(world.sleep.settings())
    }

    pub fn restart(&mut self) {
        (self.memory.is_outdated, self.memory.judged_at) = (true, 0.0);
    }

    pub fn is_recording(&self) -> Result<bool> {
        Ok(self.world.get().0.enter()?.is_recording)
    }

    /// Judges the time since the last call, brings `trees` up to date with what has woken, and returns the islands that rest.
    pub fn judge(
        &mut self,
        py: Python,
        links: impl Iterator<Item = [usize; 2]>,
        is_held: impl Fn(usize) -> bool,
        trees: &mut Trees,
    ) -> Result<Vec<Vec<usize>>> {
        let shared = self.world.clone_ref(py);
        let world = &mut *shared.get().0.enter()?;
        if self.memory.is_outdated {
            self.forget_past(world, trees)?;
            (self.memory.is_outdated, self.memory.is_used) = (false, true);
        }
        self.feed(py, world, links, is_held, trees)?;
        // Time in which nothing was calm proves nothing, and must not pass for a whole delay.
        let elapsed = trees.now - std::mem::replace(&mut self.memory.judged_at, trees.now);
        let longest = (world.sleep.settings().limit(Limit::Delay) / 4.0).max(LONGEST_USUAL_STEP);
        world.end((elapsed as f32).min(longest))?;

        let (mut islands, mut woken) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        let has_changes = !world.sleep.events().is_empty();
        for tree in (0..trees.count()).filter(|_| has_changes) {
            let body = world.bodies[self.bodies[tree].0];
            match (world.sleep.state(body)? == State::Asleep, trees.is_asleep(tree)) {
                (true, false) => {
                    islands.entry(world.sleep.island_of(body)?).or_default().push(tree)
                }
                (false, true) => woken.push(tree),
                _ => {}
            }
        }
        // A timer that has restarted must not count the time that was just judged.
        self.restart_timers(world, trees)?;
        let is_proven = |island: &Vec<usize>| island.iter().all(|&tree| !trees.is_unproven(tree));
        let islands = islands.into_values().filter(is_proven).collect();
        trees.start_proving();
        woken.into_iter().for_each(|tree| trees.wake(tree));
        Ok(islands)
    }

    /// A world that knows all that has happened, for questions. They must not change what is decided, so
    /// it is a copy while anything is awake.
    pub fn current(
        &mut self,
        py: Python,
        links: impl Iterator<Item = [usize; 2]>,
        is_held: impl Fn(usize) -> bool,
        trees: &Trees,
    ) -> Result<Py<SharedWorld>> {
        if !self.memory.is_outdated && trees.asleep() == trees.count() {
            return Ok(self.world.clone_ref(py));
        }
        let mut copy = self.world.get().0.enter()?.try_clone()?;
        if self.memory.is_outdated {
            self.forget_past(&mut copy, trees)?;
        }
        if trees.now > 0.0 {
            self.feed(py, &mut copy, links, is_held, trees)?;
            copy.end(0.0)?;
        }
        Ok(Py::new(py, SharedWorld::from(copy))?)
    }

    /// What follows a restart must not depend on what came before it. A recording has to go on, though.
    fn forget_past(&self, world: &mut World, trees: &Trees) -> Result {
        if let Some(blank) =
            self.blank.as_ref().filter(|_| self.memory.is_used && !world.is_recording)
        {
            *world = blank.try_clone()?;
        }
        for tree in (0..trees.count()).filter(|&tree| trees.is_asleep(tree)) {
            for row in self.bodies[tree].range() {
                world.sleep.sleep(world.bodies[row])?;
            }
        }
        Ok(())
    }

    fn restart_timers(&self, world: &mut World, trees: &Trees) -> Result {
        let mut unproven = trees.awake().filter(|&tree| trees.is_unproven(tree));
        Ok(unproven
            .try_for_each(|tree| world.sleep.wake(world.bodies[self.bodies[tree].0], true))?)
    }

    /// Begins a step, and reports it.
    fn feed(
        &mut self,
        py: Python,
        world: &mut World,
        links: impl Iterator<Item = [usize; 2]>,
        is_held: impl Fn(usize) -> bool,
        trees: &Trees,
    ) -> Result {
        let gravity = [0, 1, 2].map(|axis| self.gravity.cells(py)[axis].get() as f32);
        if gravity != world.sleep.settings().gravity() && gravity.iter().all(|it| it.abs() < 1e18) {
            world.sleep.set_gravity(gravity, false)?;
        }
        for tree in trees.awake() {
            let handle = world.bodies[self.bodies[tree].0];
            let body = world.sleep.body(handle)?;
            if body.can_sleep() != Some(!is_held(tree)) {
                world.sleep.edit_body(handle, &body.with_can_sleep(!is_held(tree)), false)?;
            }
        }
        self.restart_timers(world, trees)?;
        self.kinematics.report_mocap(py, world)?;
        world.begin()?;
        world.contacts.clear();
        world.contacts.extend(links.map(|[a, b]| Link::contact(world.bodies[a], world.bodies[b])));
        world.sleep.set_contacts(&world.contacts)?;
        for (row, motion) in self.kinematics.motions(py, trees) {
            world.sleep.report(world.bodies[row], &motion)?;
        }
        Ok(())
    }
}
