//! NumPy arrays in and out, without copies.

use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub type Input<'py, T> = PyReadonlyArrayDyn<'py, T>;
pub type Output<'py, T> = Bound<'py, PyArray1<T>>;

/// Left to the first call, the `numpy` crate's set-up would panic on a pending Ctrl-C.
pub fn load_numpy(py: Python) -> PyResult<()> {
    numpy::get_array_module(py)?;
    vec![0.0].into_pyarray(py).extract::<Input<f64>>()?;
    Ok(())
}

/// The elements in row order. `as_slice` alone would accept Fortran order.
pub fn slice<'a, T: Element>(array: &'a Input<T>) -> PyResult<&'a [T]> {
    if array.is_empty() {
        return Ok(&[]);
    }
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err("the array is not C-contiguous"));
    }
    Ok(array.as_slice()?)
}

pub fn outputs<T: Element, const N: usize>(py: Python, columns: [Vec<T>; N]) -> [Output<T>; N] {
    columns.map(|column| column.into_pyarray(py))
}

pub fn optional_slice<'a, T: Element>(array: &'a Option<Input<T>>) -> PyResult<Option<&'a [T]>> {
    array.as_ref().map(slice).transpose()
}
