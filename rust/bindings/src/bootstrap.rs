//! Bindings for the rules and the bootstrap. Python objects are read by their attributes.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use grayzone_core::bootstrap::band::{BandMeasure, Choice};
use grayzone_core::bootstrap::calibration::CalibrationMeasure;
use grayzone_core::bootstrap::{self, Plan, Rows};
use grayzone_core::random::Key;
use grayzone_core::thresholds::cuts::Precision;
use grayzone_core::thresholds::rules::{self, Rule};
use grayzone_core::{Error, Result, Stop};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::buffers::{Input, Output, optional_slice, slice};
use crate::runtime::{run, run_watched, to_python};
use crate::thresholds::counts;

/// A name and its numbers, in the order of the variant's fields.
type Named = (String, Vec<f64>);

fn rule_of((name, numbers): &Named) -> Result<Rule> {
    match (name.as_str(), &numbers[..]) {
        ("budget", &[budget]) => Ok(Rule::Budget(budget)),
        ("rates", &[sp, sn]) => Ok(Rule::Rates([sp, sn])),
        ("rates", &[sp, sn, confidence]) => Ok(Rule::AssuredRates([sp, sn], confidence)),
        ("predictive values", &[npv, ppv]) => Ok(Rule::PredictiveValues([npv, ppv])),
        _ => Err(Error::Invalid("no such rule")),
    }
}

#[pyfunction]
pub fn choose_cuts(py: Python, sums: Input<f64>, rule: Named) -> PyResult<Option<(usize, usize)>> {
    let counts = counts(&sums)?;
    let pair = run(py, |_| rules::choose(counts, rule_of(&rule)?))?;
    Ok(pair.map(|pair| (pair.lower, pair.upper)))
}

#[pyfunction]
pub fn order_rows<'py>(
    py: Python<'py>,
    scores: Input<f64>,
    labels: Input<u8>,
    ties: Option<Input<u32>>,
) -> PyResult<Output<'py, u32>> {
    let (scores, labels, ties) = (slice(&scores)?, slice(&labels)?, optional_slice(&ties)?);
    Ok(run(py, |stop| bootstrap::order(scores, labels, ties, stop))?.into_pyarray(py))
}

/// `grayzone.inference._ranking.Ranking`.
#[derive(FromPyObject)]
pub struct Ranking<'py> {
    scores: Input<'py, f64>,
    negatives: usize,
    weights: Option<Input<'py, f64>>,
    units: Option<Input<'py, u32>>,
    strata: Input<'py, u32>,
    score_bits: u32,
}

/// `grayzone.inference._engine.Task`.
#[derive(FromPyObject)]
pub struct Task {
    key: Key,
    start: usize,
    end: usize,
    most_threads: usize,
    report: Option<Py<PyAny>>,
}

/// A band as its two thresholds, a rule, or the bin of each row for calibration.
#[derive(FromPyObject)]
pub enum Question<'py> {
    Calibration(Input<'py, u32>),
    Rule(Named),
    Band([f64; 2]),
}

#[pyfunction]
pub fn resample<'py>(
    py: Python<'py>,
    ranking: Ranking,
    question: Question,
    task: Task,
) -> PyResult<Output<'py, f64>> {
    let (scores, weights) = (slice(&ranking.scores)?, optional_slice(&ranking.weights)?);
    let rows = Rows::new(
        scores,
        ranking.negatives,
        weights,
        optional_slice(&ranking.units)?,
    );
    let rows = rows.map_err(to_python)?;
    let plan = &Plan {
        strata: slice(&ranking.strata)?,
        key: task.key,
        resamples: task.start..task.end,
        most_threads: task.most_threads,
        done: &AtomicUsize::new(0),
    };
    let report = |py: Python| match &task.report {
        Some(report) => report.call1(py, (plan.done.swap(0, Relaxed),)).map(drop),
        None => Ok(()),
    };
    let of_band =
        |choice, stop: &Stop| bootstrap::resample(&BandMeasure::new(rows, choice)?, plan, stop);
    let bits = ranking.score_bits;
    let values = match &question {
        Question::Calibration(bins) => {
            let bins = slice(bins)?;
            run_watched(py, report, |stop| {
                bootstrap::resample(&CalibrationMeasure::new(rows, bins)?, plan, stop)
            })
        }
        Question::Rule(rule) => run_watched(py, report, |stop| {
            of_band(
                Choice::Anew(rule_of(rule)?, Precision::from_bits(bits)?),
                stop,
            )
        }),
        Question::Band(band) => run_watched(py, report, |stop| of_band(Choice::Fixed(*band), stop)),
    }?;
    report(py)?;
    Ok(values.into_pyarray(py))
}
