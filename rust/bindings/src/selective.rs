//! Bindings for `grayzone_core::selective`.

use grayzone_core::Error;
use grayzone_core::calibration::Logits;
use grayzone_core::selective::curve::{Curve, areas_under_in_parallel};
use grayzone_core::selective::logits::{self, Score};
use grayzone_core::selective::{self, Losses};
use grayzone_core::thresholds::cuts::Precision;
use numpy::{IntoPyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::buffers::{Input, Output, optional_slice, outputs, slice};
use crate::calibration::{Reals, with_reals};
use crate::formulas::Formula;
use crate::runtime::{run, to_python};

/// `grayzone._inputs.losses.Losses`.
#[derive(FromPyObject)]
pub struct Rows<'py> {
    scores: Input<'py, f64>,
    losses: Input<'py, f64>,
    weights: Option<Input<'py, f64>>,
}

impl Rows<'_> {
    fn view(&self) -> PyResult<Losses<'_>> {
        Ok(Losses {
            scores: slice(&self.scores)?,
            losses: slice(&self.losses)?,
            weights: optional_slice(&self.weights)?,
        })
    }
}

#[pyfunction]
pub fn tabulate_losses<'py>(py: Python<'py>, rows: Rows) -> PyResult<[Output<'py, f64>; 2]> {
    let rows = rows.view()?;
    let (scores, sums) = run(py, |stop| selective::tabulate(rows, stop))?;
    Ok(outputs(py, [scores, sums.into_flattened()]))
}

#[pyfunction]
pub fn risk_figure(
    py: Python,
    scores: Input<f64>,
    sums: Input<f64>,
    figure: Formula,
) -> PyResult<f64> {
    let curve = Curve {
        scores: slice(&scores)?,
        sums: slice(&sums)?.as_chunks().0,
    };
    let figure = figure.figure().map_err(to_python)?;
    Ok(py.detach(|| curve.value(figure)))
}

/// The AURC and the AUGRC.
#[pyfunction]
pub fn risk_areas(py: Python, sums: Input<f64>) -> PyResult<[f64; 2]> {
    let sums = slice(&sums)?.as_chunks().0;
    let areas = run(py, |_| Ok(areas_under_in_parallel(sums)))?;
    Ok([areas.aurc, areas.augrc])
}

#[pyfunction]
pub fn certified_threshold(
    py: Python,
    rows: Rows,
    bits: u32,
    risk: f64,
    confidence: f64,
    seed: u64,
) -> PyResult<Option<f64>> {
    let rows = rows.view()?;
    run(py, |stop| {
        selective::certified_threshold(
            rows,
            Precision::from_bits(bits)?,
            risk,
            confidence,
            seed,
            stop,
        )
    })
}

#[pyfunction]
pub fn logit_scores<'py>(
    py: Python<'py>,
    logits: Reals,
    kind: &str,
    sharpness: f64,
) -> PyResult<Output<'py, f64>> {
    let kind = match kind {
        "softmax" => Score::Softmax,
        "margin" => Score::Margin,
        "entropy" => Score::Entropy,
        "logit" => Score::Logit,
        _ => return Err(to_python(Error::Invalid("no such score"))),
    };
    let scores = with_reals!(logits, |values, classes| run(py, |stop| {
        logits::scores(Logits::new(values, classes)?, kind, sharpness, stop)
    }))?;
    Ok(scores.into_pyarray(py))
}

#[pyfunction]
pub fn logit_gap_sums(
    py: Python,
    logits: Reals,
    labels: Input<i64>,
    weights: Input<f64>,
    sharpness: f64,
) -> PyResult<Vec<f64>> {
    let (labels, weights) = (slice(&labels)?, slice(&weights)?);
    with_reals!(logits, |values, classes| run(py, |stop| {
        let logits = Logits::new(values, classes)?;
        logits::gap_sums(logits, labels, weights, sharpness, stop)
    }))
}
