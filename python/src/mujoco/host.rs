//! The calls that Python makes on a simulation, and those that it makes on MuJoCo.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::simulation::{Parts, Simulation, Way};
use crate::calls::SharedWorld;
use crate::error::Result;
use crate::exclusive::Exclusive;

/// MuJoCo is called through its Python bindings, which turn its errors into exceptions.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Engine {
    model: Py<PyAny>,
    data: Py<PyAny>,
    step: Py<PyAny>,
    step1: Py<PyAny>,
    step2: Py<PyAny>,
    /// `mj_step1` without the control callback.
    step1_again: Py<PyAny>,
    com_pos: Py<PyAny>,
}

impl Engine {
    fn run(&self, py: Python, function: &Py<PyAny>) -> Result {
        Ok(function.call1(py, (&self.model, &self.data)).map(drop)?)
    }
}

#[pyclass(frozen, module = "islesleep._native")]
pub struct Host {
    engine: Engine,
    layout: u32,
    /// It is not held while MuJoCo runs, so that a callback may ask questions and wake bodies.
    simulation: Exclusive<Simulation>,
    stepping: Exclusive<()>,
}

fn way(wants_contacts: bool) -> Way {
    if wants_contacts { Way::Full } else { Way::Skipping }
}

impl Host {
    /// Does `work`, and then gives the model and the data back, whatever was raised.
    fn borrow_mujoco(&self, py: Python, work: impl FnOnce() -> Result) -> Result {
        let _stepping = self.stepping.enter()?;
        let mut result = work();
        let mut simulation = self.simulation.enter()?;
        if result.is_ok() && simulation.parts.switch.shares_a_root() {
            simulation.prepare(py, Way::Full);
            result = self.engine.run(py, &self.engine.com_pos);
        }
        simulation.leave(py);
        result
    }

    fn first_half(&self, py: Python, way: Way, function: &Py<PyAny>) -> Result {
        {
            let mut simulation = self.simulation.enter()?;
            simulation.accept_state(py);
            simulation.prepare(py, way);
        }
        self.engine.run(py, function)?;
        self.simulation.enter()?.end_stage(py);
        Ok(())
    }

    fn second_half(&self, py: Python) -> Result {
        let (way, is_stale) = self.simulation.enter()?.plan_second_half(py)?;
        if is_stale {
            self.first_half(py, way, &self.engine.step1_again)?;
        }
        {
            let mut simulation = self.simulation.enter()?;
            simulation.prepare(py, way);
            simulation.begin_steps(py, 1);
        }
        self.engine.run(py, &self.engine.step2)?;
        self.simulation.enter()?.end_steps(py, 1)
    }

    /// Takes some of the steps that are left, and returns how many.
    fn some_steps(&self, py: Python, left: usize, wants_contacts: bool) -> Result<usize> {
        let (way, mut simulation) = (way(wants_contacts && left == 1), self.simulation.enter()?);
        if simulation.is_skipping() && simulation.needs_halves() {
            drop(simulation);
            self.first_half(py, way, &self.engine.step1)?;
            self.second_half(py)?;
            return Ok(1);
        }
        simulation.prepare(py, way);
        let spares_last = wants_contacts && left > 1 && simulation.is_skipping();
        let count = simulation.begin_steps(py, left - usize::from(spares_last));
        drop(simulation);
        self.engine.step.call1(py, (&self.engine.model, &self.engine.data, count))?;
        self.simulation.enter()?.end_steps(py, count)?;
        Ok(count)
    }
}

#[pymethods]
impl Host {
    #[new]
    fn new(py: Python, engine: Engine, parts: Parts, layout: u32) -> Result<Self> {
        let simulation = Exclusive::new(Simulation::new(py, parts)?);
        Ok(Self { engine, layout, simulation, stepping: Exclusive::new(()) })
    }

    fn step(&self, py: Python, nstep: usize, contacts: bool) -> Result {
        self.borrow_mujoco(py, || {
            self.simulation.enter()?.follow_user(py)?;
            let mut left = nstep;
            while left > 0 {
                py.check_signals()?;
                left -= self.some_steps(py, left, contacts)?;
            }
            Ok(())
        })
    }

    fn step1(&self, py: Python, contacts: bool) -> Result {
        self.borrow_mujoco(py, || {
            self.simulation.enter()?.follow_user(py)?;
            self.first_half(py, way(contacts), &self.engine.step1)
        })
    }

    fn step2(&self, py: Python) -> Result {
        self.borrow_mujoco(py, || self.second_half(py))
    }

    /// Wakes a tree, or all.
    fn wake(&self, tree: Option<usize>) -> Result {
        let trees = &mut self.simulation.enter()?.trees;
        match tree {
            Some(tree) => trees.disturb(tree, "a call of wake"),
            None => trees.disturb_all("a call of wake"),
        }
        Ok(())
    }

    /// For each tree, whether it is awake.
    fn awake<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<bool>>> {
        let trees = &self.simulation.enter()?.trees;
        Ok((0..trees.count())
            .map(|tree| !trees.is_asleep(tree))
            .collect::<Vec<_>>()
            .into_pyarray(py))
    }

    fn settled(&self) -> Result<bool> {
        let trees = &self.simulation.enter()?.trees;
        Ok(trees.asleep() == trees.count())
    }

    fn current(&self, py: Python) -> Result<Py<SharedWorld>> {
        self.simulation.enter()?.current(py)
    }

    /// What last restarted a tree's timer from outside, and how many seconds ago.
    fn disturbance(&self, tree: usize) -> Result<Option<(&'static str, f64)>> {
        Ok(self.simulation.enter()?.trees.disturbance(tree))
    }

    /// The speed of a tree that is held awake because it moves on.
    fn creep(&self, tree: usize) -> Result<Option<f64>> {
        Ok(self.simulation.enter()?.parts.creep.moves_on(tree))
    }

    fn save(&self) -> Result<Vec<u8>> {
        let _stepping = self.stepping.enter()?;
        self.simulation.enter()?.save(self.layout)
    }

    fn restore(&self, py: Python, bytes: &[u8]) -> Result {
        let _stepping = self.stepping.enter()?;
        self.simulation.enter()?.restore(py, self.layout, bytes)
    }
}
