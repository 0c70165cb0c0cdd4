//! Refuses a call while another is in progress.

use std::sync::{Mutex, MutexGuard, TryLockError};

use pyo3::exceptions::PyRuntimeError;

use crate::error::Result;

/// A second caller does not wait: it may hold the GIL that the first needs.
pub struct Exclusive<T>(Mutex<T>);

impl<T> Exclusive<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn enter(&self) -> Result<MutexGuard<'_, T>> {
        match self.0.try_lock() {
            Ok(guard) => Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => Err(PyRuntimeError::new_err(
                "this object is in the middle of another call, from a second thread or around this \
                 callback; use it from one thread at a time, or give each thread a copy",
            )
            .into()),
        }
    }
}
