//! Finds the user's writes to MuJoCo's arrays, by comparing each with a copy.

use pyo3::prelude::*;

use super::disturbances::Disturbances;
use super::{Live, read};
use crate::error::Result;

/// A filter's activation never quite stops changing. Changes add up until they pass this share of its
/// size, or of 1 if that is more.
const ACTIVATION_TOLERANCE: f64 = 1e-6;

/// An array whose every number acts on one body, or on none.
#[derive(FromPyObject)]
struct Input(Live<u8>, Vec<Option<usize>>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Inputs {
    /// `qpos` and `qvel`.
    state: [Input; 2],
    /// `qfrc_applied` and `xfrc_applied`.
    forces: [Input; 2],
    ctrl: Input,
    /// The seconds that each control takes to reach its actuator.
    ctrl_delays: Vec<f64>,
    act: Input,
    model: Vec<Live<u8>>,
    #[pyo3(default, from_py_with = super::own)]
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    state: [Vec<u8>; 2],
    forces: [Vec<u8>; 2],
    /// For each of `forces`, the bodies that it pushes.
    pushed: [Vec<usize>; 2],
    ctrl: Vec<u8>,
    act: Vec<u8>,
    model: Vec<Vec<u8>>,
}

fn copy(py: Python, array: &Live<u8>, seen: &mut Vec<u8>) -> Result {
    read(py, array, |now| {
        now.clone_into(seen);
        Ok(())
    })
}

impl Input {
    /// Shows `accept` the place, body, old value and new value of each number whose bits have changed,
    /// and remembers the new ones that it accepts. Returns whether any had changed.
    fn compare(
        &self,
        py: Python,
        seen: &mut [u8],
        mut accept: impl FnMut(usize, usize, f64, f64) -> bool,
    ) -> Result<bool> {
        read(py, &self.0, |now| {
            if now == seen {
                return Ok(false);
            }
            let numbers = seen.as_chunks_mut().0.iter_mut().zip(now.as_chunks().0).enumerate();
            for (place, (old, new)) in numbers.filter(|(_, (old, new))| *old != *new) {
                let [from, to] = [*old, *new].map(f64::from_ne_bytes);
                if self.1[place].is_none_or(|row| accept(place, row, from, to)) {
                    *old = *new;
                }
            }
            Ok(true)
        })
    }
}

impl Inputs {
    pub fn start(&mut self, py: Python) -> Result {
        let seen = &mut self.seen;
        seen.forces = self.forces.each_ref().map(|input| vec![0; 8 * input.1.len()]);
        seen.model.resize(self.model.len(), Vec::new());
        copy(py, &self.ctrl.0, &mut seen.ctrl)?;
        copy(py, &self.act.0, &mut seen.act)?;
        self.model_changed(py)?;
        self.accept_state(py)
    }

    /// Takes the present positions and velocities for MuJoCo's own work.
    pub fn accept_state(&mut self, py: Python) -> Result {
        let mut state = self.state.iter().zip(&mut self.seen.state);
        state.try_for_each(|(input, seen)| copy(py, &input.0, seen))
    }

    pub fn model_changed(&mut self, py: Python) -> Result<bool> {
        let mut changed = false;
        for (array, seen) in self.model.iter().zip(&mut self.seen.model) {
            if read(py, array, |now| Ok(now != seen))? {
                copy(py, array, seen)?;
                changed = true;
            }
        }
        Ok(changed)
    }

    /// Returns whether positions or velocities were written.
    pub fn follow(&mut self, py: Python, watch: bool, found: &mut Disturbances) -> Result<bool> {
        let (seen, mut state_written) = (&mut self.seen, false);
        let causes = ["a write to qpos", "a write to qvel"];
        for ((input, seen), cause) in self.state.iter().zip(&mut seen.state).zip(causes) {
            state_written |= input.compare(py, seen, |_, row, _, _| {
                found.add(row, cause);
                true
            })?;
        }
        self.ctrl.compare(py, &mut seen.ctrl, |place, row, _, _| {
            found.add_lasting(row, "a change of its control", self.ctrl_delays[place]);
            true
        })?;
        self.act.compare(py, &mut seen.act, |_, row, old, new| {
            let is_steady = (new - old).abs() <= ACTIVATION_TOLERANCE * old.abs().max(1.0);
            if !is_steady {
                found.add(row, "a change of its actuator's activation");
            }
            !is_steady
        })?;
        for ((input, seen), pushed) in
            self.forces.iter().zip(&mut seen.forces).zip(&mut seen.pushed)
        {
            let changed = input.compare(py, seen, |_, row, _, _| {
                found.add(row, "a change of its applied force");
                true
            })?;
            if changed && !watch {
                let numbers = seen.as_chunks().0.iter().zip(&input.1);
                *pushed =
                    numbers.filter_map(|(bits, &row)| row.filter(|_| *bits != [0; 8])).collect();
            }
            for &row in &*pushed {
                found.add(row, "an applied force, under which MuJoCo lets nothing sleep");
            }
        }
        Ok(state_written)
    }
}
