//! Reads NumPy arrays in place, whatever their precision and strides.

use numpy::ndarray::ArrayView2;
use numpy::{Element, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;

/// A two-dimensional array of a narrow type or a wide one.
pub enum Array<'py, Narrow: Element, Wide: Element> {
    Narrow(PyReadonlyArray2<'py, Narrow>),
    Wide(PyReadonlyArray2<'py, Wide>),
}

/// A derived version would describe why the first type did not fit. That runs Python code, and drops
/// its errors, a `KeyboardInterrupt` among them.
impl<'py, Narrow: Element, Wide: Element> FromPyObject<'_, 'py> for Array<'py, Narrow, Wide> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match object.cast::<PyArray2<Narrow>>() {
            Ok(array) => Self::Narrow(array.try_readonly()?),
            Err(_) => Self::Wide(object.cast::<PyArray2<Wide>>()?.try_readonly()?),
        })
    }
}

/// The same, for use without the GIL.
#[derive(Clone, Copy)]
pub enum View<'a, Narrow, Wide> {
    Narrow(ArrayView2<'a, Narrow>),
    Wide(ArrayView2<'a, Wide>),
}

pub type Floats<'py> = Array<'py, f32, f64>;
pub type FloatView<'a> = View<'a, f32, f64>;
pub type Pairs<'py> = Array<'py, i32, i64>;
pub type PairView<'a> = View<'a, i32, i64>;

impl<Narrow: Element, Wide: Element> Array<'_, Narrow, Wide> {
    pub fn view(&self) -> View<'_, Narrow, Wide> {
        match self {
            Self::Narrow(array) => View::Narrow(array.as_array()),
            Self::Wide(array) => View::Wide(array.as_array()),
        }
    }
}

impl FloatView<'_> {
    #[inline(always)]
    pub fn row<const N: usize>(&self, row: usize) -> [f32; N] {
        match self {
            Self::Narrow(array) => read(array, row),
            Self::Wide(array) => read(array, row).map(|value| value as f32),
        }
    }
}

impl PairView<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Narrow(array) => array.nrows(),
            Self::Wide(array) => array.nrows(),
        }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> [i64; 2] {
        match self {
            Self::Narrow(array) => read(array, row).map(i64::from),
            Self::Wide(array) => read(array, row),
        }
    }
}

#[inline(always)]
fn read<T: Copy, const N: usize>(array: &ArrayView2<'_, T>, row: usize) -> [T; N] {
    assert!(row < array.nrows() && array.ncols() == N, "the Python half checks shapes");
    std::array::from_fn(|column| array[[row, column]])
}
