//! Bindings for the random draws.

use grayzone_core::random::{Key, multinomial};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::buffers::{Input, Output, slice};
use crate::runtime::run;

#[pyfunction]
pub fn resample_counts<'py>(
    py: Python<'py>,
    counts: Input<u64>,
    resamples: usize,
    key: Key,
) -> PyResult<Output<'py, i64>> {
    let counts = slice(&counts)?;
    let draws = run(py, |stop| {
        multinomial::resample_counts(counts, resamples, key, stop)
    })?;
    Ok(draws.into_pyarray(py))
}
