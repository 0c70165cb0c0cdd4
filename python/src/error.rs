//! The library's errors as Python's exceptions.

use pyo3::PyErr;
use pyo3::exceptions::{PyRuntimeError, PyValueError};

/// Lets `?` take errors of both the library and Python.
pub struct Error(PyErr);

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    pub fn value(message: String) -> Self {
        Self(PyValueError::new_err(message))
    }
}

impl From<islesleep::Error> for Error {
    fn from(error: islesleep::Error) -> Self {
        use islesleep::Error::{InvalidValue, Snapshot, TooMany, UnknownName};
        match error {
            InvalidValue { .. } | UnknownName { .. } | Snapshot(_) | TooMany { .. } => {
                Self::value(error.to_string())
            }
            _ => Self(PyRuntimeError::new_err(error.to_string())),
        }
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}
