//! What surrounds each `mj_step`. It sees MuJoCo only as NumPy views of its arrays, and a body's row
//! is its id. A *tree* is MuJoCo's unit of sleep: a body that moves, with its descendants.

mod contacts;
mod disturbances;
mod hiding;
mod inputs;
mod joints;
mod motion;
mod trees;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;

use self::contacts::{Found, Geoms};
use self::disturbances::Disturbances;
use self::hiding::Hiding;
use self::inputs::Inputs;
use self::joints::Joints;
use self::motion::Kinematics;
use self::trees::Trees;
use crate::error::Result;
use crate::world::World;

/// A flat view of an array that MuJoCo owns.
type Live<T> = Py<PyArray1<T>>;

fn read<T: numpy::Element, R>(
    py: Python,
    array: &Live<T>,
    with: impl FnOnce(&[T]) -> Result<R>,
) -> Result<R> {
    let array = array.bind(py).try_readonly().map_err(PyErr::from)?;
    with(array.as_slice().map_err(PyErr::from)?)
}

/// Marks a field as a part's own memory, which Python does not give.
fn own<T: Default>(_: &Bound<PyAny>) -> PyResult<T> {
    Ok(T::default())
}

#[pyclass(module = "islesleep._native")]
pub struct Host {
    inputs: Inputs,
    joints: Joints,
    geoms: Geoms,
    kinematics: Kinematics,
    trees: Trees,
    hiding: Hiding,
    disturbances: Disturbances,
    /// The length of the last step, if it was finished.
    last_dt: Option<f32>,
    /// Whether MuJoCo is left to simulate what it will.
    watch: bool,
}

#[pymethods]
impl Host {
    #[new]
    fn new(world: &mut World, parts: &Bound<PyAny>, watch: bool) -> Result<Self> {
        let py = parts.py();
        let mut host = Self {
            inputs: parts.get_item("inputs")?.extract()?,
            joints: parts.get_item("joints")?.extract()?,
            geoms: parts.get_item("geoms")?.extract()?,
            kinematics: parts.get_item("kinematics")?.extract()?,
            trees: parts.get_item("trees")?.extract()?,
            hiding: parts.get_item("hiding")?.extract()?,
            disturbances: Disturbances::new(world.bodies.len()),
            last_dt: None,
            watch,
        };
        host.inputs.start(py)?;
        host.joints.follow(py, world)?;
        host.trees.start(py, world)?;
        Ok(host)
    }

    /// Whether the model has been edited since the last call.
    fn model_changed(&mut self, py: Python) -> Result<bool> {
        self.inputs.model_changed(py)
    }

    /// Follows the user's writes, and begins the step. Returns whether a tree is to fall asleep in it.
    /// Until `restore`, the model's collision masks may hide sleepers.
    fn before(&mut self, py: Python, world: &mut World, margin: f64) -> Result<bool> {
        // An interrupt may have cut the last step short.
        self.hiding.show(py)?;
        let mut placed = self.inputs.follow(py, self.watch, &mut self.disturbances)?;
        self.joints.follow(py, world)?;
        placed |= self.kinematics.follow_mocap(py, world)?;
        if !self.watch {
            self.joints.hold_tied_to_mocap(&mut self.disturbances);
            self.trees.follow_wakes(py, &mut self.disturbances)?;
        }
        self.disturbances.wake(world)?;
        world.begin()?;
        let some_sleep = !self.watch && self.trees.command(py, world)?;
        if let Some(dt) = self.last_dt.take().filter(|_| !(self.watch || some_sleep || placed)) {
            self.hiding.hide(py, world, dt, margin)?;
        }
        Ok(some_sleep)
    }

    fn restore(&mut self, py: Python) -> Result {
        self.hiding.show(py)
    }

    /// Reports what MuJoCo did, and ends the step.
    fn after(&mut self, py: Python, world: &mut World, dt: f32, contacts: Found) -> Result {
        self.inputs.accept_state(py)?;
        self.geoms.list(py, &contacts, world, self.watch, &mut self.disturbances)?;
        world.sleep.set_contacts(&world.contacts)?;
        let simulated = self.trees.simulated(py, world)?;
        self.kinematics.report(py, world, simulated, self.watch)?;
        self.disturbances.wake(world)?;
        py.detach(|| world.end(dt))?;
        self.disturbances.advance(dt);
        self.last_dt = Some(dt);
        if !self.watch {
            self.trees.follow_refusals(world, &mut self.disturbances);
            self.disturbances.wake(world)?;
        }
        Ok(())
    }

    /// What last restarted a body's timer from outside, and how many seconds ago.
    fn disturbance(&self, row: usize) -> Option<(&'static str, f64)> {
        self.disturbances.last(row)
    }
}
