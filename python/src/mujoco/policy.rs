//! What may sleep, given the model as it now is and the callbacks that are set.

use pyo3::prelude::*;

use super::live::own;

/// Its bit in [`Policy::callbacks`].
const CONTROL_CALLBACK: u32 = 1;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Policy {
    /// The getters of MuJoCo's callbacks, that of the control first.
    getters: Vec<Py<PyAny>>,
    /// Python's `Review`.
    review: Py<PyAny>,
    /// Whether sleepers are skipped. If not, they are only known to rest.
    #[pyo3(default, from_py_with = own)]
    pub is_freezing: bool,
    #[pyo3(default, from_py_with = own)]
    sleepless: Vec<bool>,
    /// A bit for each callback that is set.
    #[pyo3(default, from_py_with = own)]
    callbacks: u32,
}

impl Policy {
    pub fn is_sleepless(&self, tree: usize) -> bool {
        self.is_freezing && self.sleepless[tree]
    }

    pub fn has_control_callback(&self) -> bool {
        self.callbacks & CONTROL_CALLBACK != 0
    }

    /// Returns whether a callback has come or gone. That of the control does not count, as what it
    /// does is seen in every step.
    pub fn follow_callbacks(&mut self, py: Python) -> PyResult<bool> {
        let mut callbacks = 0;
        for (bit, getter) in self.getters.iter().enumerate() {
            callbacks |= u32::from(!getter.call0(py)?.is_none(py)) << bit;
        }
        let changed = std::mem::replace(&mut self.callbacks, callbacks) ^ callbacks;
        Ok(changed & !CONTROL_CALLBACK != 0)
    }

    /// Returns the widest margin of a contact.
    pub fn review(&mut self, py: Python) -> PyResult<f64> {
        // Its warning may be raised as an error.
        self.is_freezing = false;
        let margin;
        (self.is_freezing, self.sleepless, margin) = self.review.call0(py)?.extract(py)?;
        Ok(margin)
    }
}
