//! Finds the user's writes to MuJoCo's data, by comparing each array with a copy.

use std::cell::Cell;

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use super::live::{Live, own};
use super::trees::Trees;

/// A filter's activation never quite stops changing. Changes add up until they pass this share of its
/// size, or of 1 if that is more.
const ACTIVATION_TOLERANCE: f64 = 1e-6;

const STATE_CAUSES: [&str; 6] = [
    "a write to qpos",
    "a write to qvel",
    "a write to act",
    "a write to history",
    "a write to plastic",
    "a write to plugin_state",
];
const ACT: usize = 2;

/// The bits of an array, and for each number the trees that it acts on.
#[derive(FromPyObject)]
struct Input(Live<u64>, Vec<Vec<usize>>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Inputs {
    time: Live<f64>,
    /// What MuJoCo advances, in the order of [`STATE_CAUSES`].
    state: [Input; 6],
    /// `qfrc_applied` and `xfrc_applied`.
    forces: [Input; 2],
    /// `mocap_pos` and `mocap_quat`.
    mocap: [Input; 2],
    ctrl: Input,
    /// The seconds that each control takes to reach its actuator.
    ctrl_delays: Vec<f64>,
    eq_active: Live<u8>,
    eq_trees: Vec<Vec<usize>>,
    #[pyo3(default, from_py_with = own)]
    pub seen: Seen,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Seen {
    time: f64,
    state: [Vec<u64>; 6],
    forces: [Vec<u64>; 2],
    mocap: [Vec<u64>; 2],
    ctrl: Vec<u64>,
    eq_active: Vec<u8>,
    /// The trees under an applied force.
    pushed: Vec<usize>,
    /// Each activation when it last counted as changed.
    activations: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Change {
    place: usize,
    /// The old one and the new.
    values: [f64; 2],
}

impl Input {
    /// Shows `found` each number whose bits have changed, with each of its trees. Returns whether any has.
    #[inline]
    fn compare(&self, py: Python, seen: &mut [u64], mut found: impl FnMut(Change, usize)) -> bool {
        if seen.is_empty() || !self.0.differs(py, seen) {
            return false;
        }
        for (place, (old, new)) in seen.iter_mut().zip(self.0.cells(py)).enumerate() {
            if *old != new.get() {
                let values = [std::mem::replace(old, new.get()), new.get()].map(f64::from_bits);
                self.1[place].iter().for_each(|&tree| found(Change { place, values }, tree));
            }
        }
        true
    }
}

impl Inputs {
    /// Takes the data as it is. Controls and forces count as changed from zero.
    pub fn restart(&mut self, py: Python, trees: &mut Trees) {
        self.seen = Seen {
            forces: self.forces.each_ref().map(|input| vec![0; input.1.len()]),
            ctrl: vec![0; self.ctrl.1.len()],
            ..Seen::default()
        };
        for (input, seen) in self.mocap.iter().zip(&mut self.seen.mocap) {
            input.0.copy_to(py, seen);
        }
        self.eq_active.copy_to(py, &mut self.seen.eq_active);
        self.state[ACT].0.copy_to(py, &mut self.seen.activations);
        self.accept_state(py);
        for (acted_on, &delay) in self.ctrl.1.iter().zip(&self.ctrl_delays) {
            for &tree in acted_on.iter().filter(|_| delay > 0.0) {
                trees.disturb_for(tree, "a control that may be on its way", delay);
            }
        }
    }

    /// Takes the present state for MuJoCo's own work.
    pub fn accept_state(&mut self, py: Python) {
        self.seen.time = self.time.get(py);
        for (input, seen) in self.state.iter().zip(&mut self.seen.state) {
            if !input.1.is_empty() {
                input.0.copy_to(py, seen);
            }
        }
    }

    pub fn time(&self, py: Python) -> f64 {
        self.time.get(py)
    }

    /// Whether the time is not where the last step left it, as after a reset or a rollback.
    pub fn has_jumped(&self, py: Python) -> bool {
        self.time.get(py) != self.seen.time
    }

    /// Disturbs what was written to. Returns whether a write bears on the first half of a step.
    pub fn follow(&mut self, py: Python, trees: &mut Trees) -> bool {
        let (seen, mut is_moved) = (&mut self.seen, false);
        for ((input, seen), cause) in self.state.iter().zip(&mut seen.state).zip(STATE_CAUSES) {
            is_moved |= input.compare(py, seen, |_, tree| trees.disturb(tree, cause));
        }
        for (input, seen) in self.mocap.iter().zip(&mut seen.mocap) {
            is_moved |=
                input.compare(py, seen, |_, tree| trees.disturb(tree, "a mocap body's move"));
        }
        if self.eq_active.differs(py, &seen.eq_active) {
            let now = self.eq_active.cells(py).iter().map(Cell::get);
            for ((old, new), tied) in seen.eq_active.iter_mut().zip(now).zip(&self.eq_trees) {
                if std::mem::replace(old, new) != new {
                    tied.iter().for_each(|&tree| trees.disturb(tree, "a switch of an equality"));
                }
            }
            is_moved = true;
        }
        self.ctrl.compare(py, &mut seen.ctrl, |change, tree| {
            // Zero times an action is a zero of either sign.
            if change.values[0] != change.values[1] {
                trees.disturb_for(tree, "a change of its control", self.ctrl_delays[change.place]);
            }
        });
        let mut has_new_forces = false;
        for (input, seen) in self.forces.iter().zip(&mut seen.forces) {
            has_new_forces |= input
                .compare(py, seen, |_, tree| trees.disturb(tree, "a change of its applied force"));
        }
        if has_new_forces {
            seen.pushed.clear();
            for (input, values) in self.forces.iter().zip(&seen.forces) {
                let applied = values.iter().zip(&input.1).filter(|(bits, _)| **bits != 0);
                seen.pushed.extend(applied.flat_map(|(_, trees)| trees));
            }
            seen.pushed.dedup();
        }
        is_moved
    }

    pub fn follow_activations(&mut self, py: Python, trees: &mut Trees) {
        let Input(now, acted_on) = &self.state[ACT];
        for ((old, new), acted_on) in
            self.seen.activations.iter_mut().zip(now.cells(py)).zip(acted_on)
        {
            let [from, to] = [*old, new.get()].map(f64::from_bits);
            let is_steady = (to - from).abs() <= ACTIVATION_TOLERANCE * from.abs().max(1.0);
            if !is_steady {
                *old = new.get();
                acted_on
                    .iter()
                    .for_each(|&tree| trees.disturb(tree, "a change of its actuator's activation"));
            }
        }
    }

    pub fn hold_pushed(&self, trees: &mut Trees) {
        for &tree in &self.seen.pushed {
            trees.disturb(tree, "an applied force, under which MuJoCo lets nothing sleep");
        }
    }

    pub fn is_active(&self, equality: usize) -> bool {
        self.seen.eq_active[equality] != 0
    }
}
