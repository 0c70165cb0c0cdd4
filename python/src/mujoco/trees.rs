//! Makes MuJoCo's trees sleep and wake as the evaluator decides.
//!
//! `tree_asleep` counts up to -1 while a tree is slower than `sleep_tolerance`, and MuJoCo puts an
//! island to sleep once all its trees are there. So under a huge tolerance that counter alone decides.
//! A sleeper's counter is a link in a cycle that only MuJoCo may write; it wakes if a bit of its `qvel`
//! is set, and -0.0 is no motion. `_probe.py` checks all this.

use std::ops::Range;

use islesleep::State;
use numpy::PyArrayMethods;
use pyo3::prelude::*;

use super::disturbances::Disturbances;
use super::{Live, read};
use crate::error::Result;
use crate::world::World;

const FULLY_AWAKE: i32 = -11;
const READY_TO_SLEEP: i32 = -1;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Trees {
    /// For each tree: its first body, how many it has, and its first degree of freedom.
    trees: Vec<[usize; 3]>,
    /// The bodies that the model starts asleep. It is emptied once they sleep.
    start_asleep: Vec<usize>,
    tree_asleep: Live<i32>,
    qvel: Live<f64>,
    /// `tree_asleep` as the last step left it.
    #[pyo3(default, from_py_with = super::own)]
    seen: Vec<i32>,
    /// The first bodies of the trees that MuJoCo kept awake in this step, though they sleep here.
    #[pyo3(default, from_py_with = super::own)]
    refused: Vec<usize>,
}

/// Joints make a tree one island, so its first body speaks for it.
fn is_awake(world: &World, first: usize) -> bool {
    world.sleep.state(world.bodies[first]) != Ok(State::Asleep)
}

impl Trees {
    pub fn start(&mut self, py: Python, world: &mut World) -> Result {
        for row in std::mem::take(&mut self.start_asleep) {
            world.sleep.sleep(world.bodies[row])?;
        }
        self.remember(py)
    }

    fn remember(&mut self, py: Python) -> Result {
        self.seen = read(py, &self.tree_asleep, |counters| Ok(counters.to_vec()))?;
        Ok(())
    }

    /// Finds the trees that another call of MuJoCo's has woken since the last step.
    pub fn follow_wakes(&self, py: Python, found: &mut Disturbances) -> Result {
        read(py, &self.tree_asleep, |counters| {
            for ((&now, &seen), &[first, ..]) in counters.iter().zip(&self.seen).zip(&self.trees) {
                if now < 0 && seen >= 0 {
                    found.add(first, "a wake by MuJoCo");
                }
            }
            Ok(())
        })
    }

    /// Returns whether a tree is to fall asleep.
    pub fn command(&self, py: Python, world: &World) -> Result<bool> {
        let mut counters = self.tree_asleep.bind(py).try_readwrite().map_err(PyErr::from)?;
        let mut qvel = self.qvel.bind(py).try_readwrite().map_err(PyErr::from)?;
        let (mut qvel, mut any_sleeps) = (qvel.as_array_mut(), false);
        for (counter, &[first, _, dof]) in counters.as_array_mut().iter_mut().zip(&self.trees) {
            match (is_awake(world, first), *counter < 0) {
                (true, true) => *counter = FULLY_AWAKE,
                (true, false) if qvel[dof] == 0.0 => qvel[dof] = -0.0,
                (false, true) => (*counter, any_sleeps) = (READY_TO_SLEEP, true),
                _ => {}
            }
        }
        Ok(any_sleeps)
    }

    /// The bodies of each tree that is awake here or in MuJoCo, after its step.
    pub fn simulated(&mut self, py: Python, world: &World) -> Result<Vec<Range<usize>>> {
        self.remember(py)?;
        self.refused.clear();
        let mut simulated = Vec::new();
        for (&counter, &[first, count, _]) in self.seen.iter().zip(&self.trees) {
            let is_awake = is_awake(world, first);
            simulated.extend((is_awake || counter < 0).then_some(first..first + count));
            self.refused.extend((!is_awake && counter < 0).then_some(first));
        }
        Ok(simulated)
    }

    /// What MuJoCo simulates is awake, even if no link of ours says why.
    pub fn follow_refusals(&self, world: &World, found: &mut Disturbances) {
        for &first in self.refused.iter().filter(|&&first| !is_awake(world, first)) {
            found.add(first, "a wake by MuJoCo");
        }
    }
}
