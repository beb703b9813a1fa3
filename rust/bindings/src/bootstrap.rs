//! Bindings for the bootstrap. Python objects are read by their attributes.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use grayzone_core::bootstrap::band::{BandJob, Choice};
use grayzone_core::bootstrap::calibration::CalibrationJob;
use grayzone_core::bootstrap::selective::SelectiveJob;
use grayzone_core::bootstrap::{self, Draw, Job, Plan, Rows, lazy};
use grayzone_core::random::Key;
use grayzone_core::thresholds::cuts::Precision;
use grayzone_core::{Result, Stop, ids, memory, stats};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::buffers::{Input, Output, optional_slice, slice};
use crate::formulas::{Formula, all_of_ranks};
use crate::runtime::{run, run_watched, to_python};

#[pyfunction]
pub fn order_rows<'py>(
    py: Python<'py>,
    scores: Input<f64>,
    labels: Input<u8>,
    ties: Input<u64>,
) -> PyResult<Output<'py, u32>> {
    let (scores, labels, ties) = (slice(&scores)?, slice(&labels)?, slice(&ties)?);
    Ok(run(py, |stop| bootstrap::order(scores, labels, ties, stop))?.into_pyarray(py))
}

#[pyfunction]
pub fn placements<'py>(
    py: Python<'py>,
    scores: Input<f64>,
    others: Input<f64>,
    weights: Option<Input<f64>>,
) -> PyResult<Output<'py, f64>> {
    let (scores, others, weights) = (slice(&scores)?, slice(&others)?, optional_slice(&weights)?);
    Ok(run(py, |stop| stats::placements(scores, others, weights, stop))?.into_pyarray(py))
}

#[pyfunction]
pub fn placement_moments(
    py: Python,
    negatives: Input<f64>,
    positives: Input<f64>,
) -> PyResult<(f64, [f64; 2])> {
    let classes = [slice(&negatives)?, slice(&positives)?];
    run(py, |stop| stats::placement_moments(classes, stop))
}

#[pyfunction]
pub fn number_ids<'py>(py: Python<'py>, ids: Input<u64>) -> PyResult<Output<'py, u32>> {
    let ids = slice(&ids)?;
    Ok(run(py, |stop| ids::number(ids, stop))?.into_pyarray(py))
}

#[pyfunction]
pub fn hash_words<'py>(py: Python<'py>, words: Input<u64>) -> PyResult<Output<'py, u64>> {
    let words = slice(&words)?;
    Ok(run(py, |stop| ids::hash_words(words, stop))?.into_pyarray(py))
}

#[pyfunction]
pub fn number_by_contents<'py>(
    py: Python<'py>,
    groups: Input<u32>,
    count: usize,
    prints: Input<u64>,
) -> PyResult<(Output<'py, u32>, Output<'py, u64>)> {
    let (groups, prints) = (slice(&groups)?, slice(&prints)?);
    let found = run(py, |stop| {
        ids::number_by_contents(groups, count, prints, stop)
    })?;
    Ok((found.0.into_pyarray(py), found.1.into_pyarray(py)))
}

#[pyfunction]
pub fn hash_texts<'py>(
    py: Python<'py>,
    content: Input<u8>,
    offsets: Input<u64>,
) -> PyResult<Output<'py, u64>> {
    let (content, offsets) = (slice(&content)?, slice(&offsets)?);
    Ok(run(py, |stop| ids::hash_texts(content, offsets, stop))?.into_pyarray(py))
}

/// `grayzone.inference.sample._sample.Sample`.
#[derive(FromPyObject)]
pub struct Sample<'py> {
    scores: Input<'py, f64>,
    negatives: usize,
    weights: Option<Input<'py, f64>>,
    units: Option<Input<'py, u32>>,
    repeats: Option<Input<'py, u64>>,
    strata: Input<'py, u32>,
    weight_unit: f64,
    score_bits: u32,
    is_on_grid: bool,
}

impl Sample<'_> {
    fn rows(&self) -> PyResult<Rows<'_>> {
        let rows = Rows::new(
            slice(&self.scores)?,
            self.negatives,
            optional_slice(&self.weights)?,
            optional_slice(&self.units)?,
            optional_slice(&self.repeats)?,
        );
        rows.map_err(to_python)
    }

    fn precision(&self) -> Result<Precision> {
        if self.is_on_grid {
            return Ok(Precision::GRID);
        }
        Precision::from_bits(self.score_bits)
    }
}

/// `grayzone.inference.resample._jobs.Task`.
#[derive(FromPyObject)]
pub struct Task {
    key: Key,
    start: usize,
    end: usize,
    most_threads: usize,
    report: Option<Py<PyAny>>,
}

/// A band for each resample, a rule, or one band.
#[derive(FromPyObject)]
pub enum Bands<'py> {
    Listed(Input<'py, f64>),
    Rule(Formula),
    Fixed([f64; 2]),
}

/// The name and the length of each part of one resample's values.
type Parts = Vec<(&'static str, usize)>;
/// The values of all the resamples.
type Answers<'py> = (Output<'py, f64>, Parts);

/// With `exact`, which has the AUROC and each formula on the rows, the resamples may be lazy.
#[pyfunction]
pub fn resample_band<'py>(
    py: Python<'py>,
    sample: Sample,
    bands: Bands,
    formulas: Vec<Formula>,
    exact: Option<Vec<f64>>,
    task: Task,
) -> PyResult<Answers<'py>> {
    let choice = match &bands {
        Bands::Listed(bands) => Choice::Listed {
            first: task.start,
            bands: slice(bands)?.as_chunks().0,
        },
        Bands::Rule(rule) => Choice::Anew(
            rule.rule().map_err(to_python)?,
            sample.precision().map_err(to_python)?,
        ),
        Bands::Fixed(band) => Choice::Fixed(*band),
    };
    let (rows, statistics) = (sample.rows()?, all_of_ranks(&formulas).map_err(to_python)?);
    resample(py, &sample, task, |plan, stop| match exact {
        Some(exact) if lazy::suits(&rows, plan.strata, &choice, &statistics) => {
            let values = lazy::resample(rows, choice, &statistics, &exact, plan, stop)?;
            Ok((values, choice.parts(&statistics)))
        }
        _ => densely(BandJob::new(rows, choice, &statistics)?, plan, stop),
    })
}

#[pyfunction]
pub fn resample_calibration<'py>(
    py: Python<'py>,
    sample: Sample,
    bins: Input<u32>,
    task: Task,
) -> PyResult<Answers<'py>> {
    let (rows, bins) = (sample.rows()?, slice(&bins)?);
    resample(py, &sample, task, |plan, stop| {
        densely(CalibrationJob::new(rows, bins)?, plan, stop)
    })
}

#[pyfunction]
pub fn resample_selective<'py>(
    py: Python<'py>,
    sample: Sample,
    levels: Input<f64>,
    level_of_row: Input<u32>,
    formulas: Vec<Formula>,
    task: Task,
) -> PyResult<Answers<'py>> {
    let (rows, losses) = (sample.rows()?, (slice(&levels)?, slice(&level_of_row)?));
    let figures: Result<Vec<_>> = formulas.iter().map(Formula::figure).collect();
    let (figures, unit) = (figures.map_err(to_python)?, sample.weight_unit);
    resample(py, &sample, task, |plan, stop| {
        densely(SelectiveJob::new(rows, losses, unit, &figures)?, plan, stop)
    })
}

fn densely(job: impl Job, plan: &Plan, stop: &Stop) -> Result<(Vec<f64>, Parts)> {
    Ok((bootstrap::resample(&job, plan, stop)?, job.parts()))
}

fn resample<'py>(
    py: Python<'py>,
    sample: &Sample,
    task: Task,
    job: impl FnOnce(&Plan, &Stop) -> Result<(Vec<f64>, Parts)> + Send,
) -> PyResult<Answers<'py>> {
    let plan = &Plan {
        strata: slice(&sample.strata)?,
        key: task.key,
        resamples: task.start..task.end,
        most_threads: task.most_threads,
        done: &AtomicUsize::new(0),
    };
    let report = |py: Python| match &task.report {
        Some(report) => report.call1(py, (plan.done.swap(0, Relaxed),)).map(drop),
        None => Ok(()),
    };
    let (values, parts) = run_watched(py, report, |stop| job(plan, stop))?;
    report(py)?;
    Ok((values.into_pyarray(py), parts))
}

/// How often resample `number` draws each row, for code that runs in Python.
#[pyfunction]
pub fn times_drawn<'py>(
    py: Python<'py>,
    sample: Sample,
    key: Key,
    number: usize,
) -> PyResult<Output<'py, f64>> {
    let (rows, strata) = (sample.rows()?, slice(&sample.strata)?);
    let count = slice(&sample.scores)?.len();
    let times = py.detach(|| {
        let mut draw = Draw::new(rows, strata, key)?;
        draw.redraw(number);
        let mut times = memory::with_capacity(count)?;
        times.extend((0..count).map(|row| draw.times(row)));
        Ok(times)
    });
    Ok(times.map_err(to_python)?.into_pyarray(py))
}
