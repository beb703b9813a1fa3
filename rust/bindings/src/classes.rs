//! Bindings for what reads scores that hold the negatives first, as float32 or float64.

use grayzone_core::classes::{self, Classes};
use grayzone_core::thresholds::{area, tabulate};
use grayzone_core::{Error, Result};
use numpy::{IntoPyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::buffers::{Input, Output, outputs, slice};
use crate::calibration::{Reals, with_reals};
use crate::runtime::run;

fn apart<T>(scores: &[T], negatives: usize) -> Result<Classes<'_, T>> {
    let classes = scores.split_at_checked(negatives).map(Classes::from);
    classes.ok_or(Error::Invalid("more negatives than rows"))
}

#[pyfunction]
pub fn split_classes<'py>(
    py: Python<'py>,
    scores: Reals,
    labels: Input<u8>,
) -> PyResult<(Bound<'py, PyAny>, usize)> {
    let labels = slice(&labels)?;
    with_reals!(scores, |scores, _rows| {
        let (scores, negatives) = run(py, |stop| classes::split(scores, labels, stop))?;
        Ok((scores.into_pyarray(py).into_any(), negatives))
    })
}

#[pyfunction]
pub fn tabulate_classes<'py>(
    py: Python<'py>,
    scores: Reals,
    negatives: usize,
) -> PyResult<[Output<'py, f64>; 2]> {
    let table = with_reals!(scores, |scores, _rows| run(py, |stop| {
        tabulate::unweighted(apart(scores, negatives)?, stop)
    }))?;
    Ok(outputs(py, [table.scores, table.sums.into_flattened()]))
}

#[pyfunction]
pub fn area_of_classes(py: Python, scores: Reals, negatives: usize) -> PyResult<f64> {
    with_reals!(scores, |scores, _rows| run(py, |_| {
        apart(scores, negatives).map(area::under_classes)
    }))
}
