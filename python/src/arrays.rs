//! Reads NumPy arrays in place, whatever their precision and strides.

use numpy::ndarray::ArrayView2;
use numpy::{Element, PyReadonlyArray2};
use pyo3::FromPyObject;

/// A two-dimensional array of a narrow type or a wide one.
#[derive(FromPyObject)]
pub enum Array<'py, Narrow: Element, Wide: Element> {
    Narrow(PyReadonlyArray2<'py, Narrow>),
    Wide(PyReadonlyArray2<'py, Wide>),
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
