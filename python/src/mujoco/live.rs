//! Memory that MuJoCo owns.

use std::cell::Cell;
use std::ops::Range;

use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

/// A flat view of an array, or of one field of a struct.
pub struct Live<T: Element>(PyBuffer<T>);

impl<T: Element> FromPyObject<'_, '_> for Live<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let buffer = PyBuffer::get(&object)?;
        match buffer.is_c_contiguous() && !buffer.readonly() && !buffer.buf_ptr().is_null() {
            true => Ok(Self(buffer)),
            false => Err(PyTypeError::new_err("MuJoCo's arrays must be contiguous and writable")),
        }
    }
}

// A call opens dozens of views. NumPy's checked borrows made what it adds to a step 2.6 µs, against 0.55.
#[allow(unsafe_code)]
impl<T: Element + PartialEq> Live<T> {
    #[inline]
    pub fn cells<'a>(&'a self, _: Python<'a>) -> &'a [Cell<T>] {
        // SAFETY: the buffer keeps its memory alive, `PyBuffer::get` checked its type and alignment, and
        // `extract` the rest. Cells may alias, and none is held while MuJoCo runs. Another thread that
        // runs MuJoCo on this model or data meanwhile would race with `mj_step` in the same way.
        unsafe {
            std::slice::from_raw_parts(self.0.buf_ptr().cast(), self.0.len_bytes() / size_of::<T>())
        }
    }

    /// `read` gets plain values, which unlike cells can be compared by `memcmp`.
    #[inline]
    fn read<R>(&self, py: Python, read: impl FnOnce(&[T]) -> R) -> R {
        let cells = self.cells(py);
        // SAFETY: a cell is laid out as its value, and the callers in this file write to none.
        read(unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) })
    }

    #[inline]
    pub fn differs(&self, py: Python, copy: &[T]) -> bool {
        self.read(py, |values| values != copy)
    }

    pub fn get(&self, py: Python) -> T {
        self.cells(py)[0].get()
    }

    pub fn set(&self, py: Python, value: T) {
        self.cells(py)[0].set(value);
    }

    pub fn copy_to(&self, py: Python, copy: &mut Vec<T>) {
        copy.clear();
        copy.extend(self.cells(py).iter().map(Cell::get));
    }

    pub fn write(&self, py: Python, values: &[T]) {
        write(self.cells(py), values);
    }
}

impl Live<u8> {
    pub fn checksum(&self, py: Python, part: Range<usize>) -> u32 {
        self.read(py, |bytes| crc32fast::hash(&bytes[part]))
    }
}

pub fn write<T: Copy>(cells: &[Cell<T>], values: &[T]) {
    cells.iter().zip(values).for_each(|(cell, &value)| cell.set(value));
}

/// Part of an array: where it starts, and its length.
#[derive(Clone, Copy, FromPyObject)]
pub struct Span(pub usize, pub usize);

impl Span {
    pub fn range(self) -> Range<usize> {
        self.0..self.0 + self.1
    }
}

/// Marks a field as a part's own memory, which Python does not give.
pub fn own<T: Default>(_: &Bound<PyAny>) -> PyResult<T> {
    Ok(T::default())
}
