//! Bindings for `grayzone_core::calibration`.

use grayzone_core::calibration::{Logits, batch, brier, ece, isotonic, quantiles};
use numpy::{IntoPyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::buffers::{Input, Output, optional_slice, slice};
use crate::runtime::run;

#[derive(FromPyObject)]
pub enum Reals<'py> {
    Single(Input<'py, f32>),
    Double(Input<'py, f64>),
}

/// Evaluates `$body` with `$values` as a slice of either float type, and `$width` the last axis.
macro_rules! with_reals {
    ($reals:expr, |$values:ident, $width:ident| $body:expr) => {
        match &$reals {
            Reals::Single(array) => with_reals!(@on array, $values, $width, $body),
            Reals::Double(array) => with_reals!(@on array, $values, $width, $body),
        }
    };
    (@on $array:ident, $values:ident, $width:ident, $body:expr) => {{
        let ($values, $width) = (slice($array)?, $array.shape().last().copied().unwrap_or(1));
        $body
    }};
}
pub(crate) use with_reals;

#[pyfunction]
pub fn calibration_error(
    py: Python,
    logits: Reals,
    labels: Input<i64>,
    decided: Option<Input<i64>>,
    bins: usize,
) -> PyResult<f64> {
    let (labels, decided) = (slice(&labels)?, optional_slice(&decided)?);
    with_reals!(logits, |values, classes| run(py, |stop| {
        ece::calibration_error(Logits::new(values, classes)?, labels, decided, bins, stop)
    }))
}

#[pyfunction]
pub fn brier_scores<'py>(
    py: Python<'py>,
    logits: Reals,
    labels: Input<i64>,
) -> PyResult<Output<'py, f64>> {
    let labels = slice(&labels)?;
    let scores = with_reals!(logits, |values, classes| run(py, |stop| {
        brier::scores(Logits::new(values, classes)?, labels, stop)
    }))?;
    Ok(scores.into_pyarray(py))
}

#[pyfunction]
pub fn brier_decomposition<'py>(
    py: Python<'py>,
    logits: Reals,
    labels: Input<i64>,
    series: usize,
) -> PyResult<Output<'py, f64>> {
    let labels = slice(&labels)?;
    let parts = with_reals!(logits, |values, classes| run(py, |stop| {
        brier::decompositions(Logits::new(values, classes)?, labels, series, stop)
    }))?;
    Ok(parts.into_flattened().into_pyarray(py))
}

#[pyfunction]
pub fn quantile_buckets<'py>(
    py: Python<'py>,
    log_probs: Reals,
    hits: Input<f64>,
    ranks: Vec<usize>,
    among_logs: bool,
) -> PyResult<(Output<'py, f64>, Output<'py, f64>, Output<'py, i32>)> {
    let hits = slice(&hits)?;
    let buckets = with_reals!(log_probs, |values, len| run(py, |stop| {
        quantiles::bucket(values, hits, len, &ranks, among_logs, stop)
    }))?;
    Ok((
        buckets.edges.into_pyarray(py),
        buckets.sums.into_pyarray(py),
        buckets.bucket_of_row.into_pyarray(py),
    ))
}

/// For a batch so small that handing it to another thread would cost more than the work.
#[pyfunction]
pub fn batch_sums<'py>(
    py: Python<'py>,
    probabilities: Reals,
    ranked: Reals,
    labels: Input<i64>,
    bins: Option<usize>,
) -> PyResult<Option<Output<'py, f64>>> {
    let labels = slice(&labels)?;
    let sums = match (&probabilities, &ranked) {
        (Reals::Single(p), Reals::Single(r)) => batch::sums(slice(p)?, slice(r)?, labels, bins),
        (Reals::Double(p), Reals::Double(r)) => batch::sums(slice(p)?, slice(r)?, labels, bins),
        _ => None,
    };
    Ok(sums.map(|sums| sums.into_pyarray(py)))
}

/// `weights` has shape (scores, 2).
#[pyfunction]
pub fn rising_shares<'py>(py: Python<'py>, weights: Input<f64>) -> PyResult<Output<'py, f64>> {
    let weights = slice(&weights)?.as_chunks().0;
    Ok(run(py, |_| isotonic::rising_shares(weights))?.into_pyarray(py))
}
