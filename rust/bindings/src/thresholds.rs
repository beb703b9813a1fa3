//! Bindings for `grayzone_core::thresholds` and the frontiers.

use std::collections::HashMap;

use grayzone_core::thresholds::counts::{Counts, Pair, ShortPair};
use grayzone_core::thresholds::cuts::{self, Precision};
use grayzone_core::thresholds::grid::Grid;
use grayzone_core::thresholds::tabulate;
use grayzone_core::thresholds::{area, confusion, pairs, roc_search, walk};
use grayzone_core::{Error, pareto};
use numpy::{IntoPyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::buffers::{Input, Output, optional_slice, outputs, slice};
use crate::runtime::{run, to_python};

/// Views an array of shape (planes, cuts, 2).
pub fn counts<'a>(sums: &'a Input<f64>) -> PyResult<Counts<'a>> {
    let cuts = sums.shape().get(1).copied().unwrap_or(0);
    Counts::new(slice(sums)?.as_chunks().0, cuts).map_err(to_python)
}

#[pyfunction]
pub fn floor_to_grid<'py>(
    py: Python<'py>,
    scores: Input<f64>,
    bits: u32,
    is_fine_near_one: bool,
    kept: Vec<f64>,
) -> PyResult<Output<'py, f64>> {
    let scores = slice(&scores)?;
    let grid = Grid {
        bits,
        is_fine_near_one,
        kept: &kept,
    };
    Ok(run(py, |stop| grid.floor_all(scores, stop))?.into_pyarray(py))
}

#[pyfunction]
pub fn tabulate_weighted<'py>(
    py: Python<'py>,
    scores: Input<f64>,
    negative: Input<f64>,
    positive: Input<f64>,
) -> PyResult<HashMap<&'static str, Output<'py, f64>>> {
    let (scores, weights) = (slice(&scores)?, [slice(&negative)?, slice(&positive)?]);
    let table = run(py, |stop| tabulate::weighted(scores, weights, stop))?;
    let columns = [
        ("scores", table.scores),
        ("weights", table.weights.into_flattened()),
        ("rows", table.rows.into_flattened()),
        ("squares", table.squares.into_flattened()),
        ("largest", table.largest.into_flattened()),
    ];
    Ok(columns
        .map(|(name, values)| (name, values.into_pyarray(py)))
        .into())
}

#[pyfunction]
pub fn accumulate<'py>(py: Python<'py>, weights: Input<f64>) -> PyResult<Output<'py, f64>> {
    let weights = slice(&weights)?.as_chunks().0;
    let sums = run(py, |_| tabulate::accumulate(weights))?;
    Ok(sums.into_flattened().into_pyarray(py))
}

#[pyfunction]
pub fn midpoints<'py>(
    py: Python<'py>,
    scores: Input<f64>,
    bits: u32,
) -> PyResult<Output<'py, f64>> {
    let scores = slice(&scores)?;
    let cuts = run(py, |_| cuts::midpoints(scores, Precision::from_bits(bits)?))?;
    Ok(cuts.into_pyarray(py))
}

/// The number of rows and each one's pair: those listed, or else the diagonal from the top.
fn pairs_at<'a>(
    counts: Counts,
    listed: &'a Option<Input<u32>>,
) -> PyResult<(usize, impl Fn(usize) -> Pair + Sync + use<'a>)> {
    let listed: Option<&[ShortPair]> = optional_slice(listed)?.map(|cuts| cuts.as_chunks().0);
    let last = counts.cuts() - 1;
    let pair_at = move |row: usize| match listed {
        Some(pairs) => pairs[row].map(|cut| cut.min(last as u32)).into(),
        None => Pair::new(last - row, last - row),
    };
    Ok((listed.map_or(last + 1, <[_]>::len), pair_at))
}

#[pyfunction]
pub fn rates_at_cuts<'py>(
    py: Python<'py>,
    sums: Input<f64>,
    cuts: Option<Input<u32>>,
) -> PyResult<[Output<'py, f64>; 3]> {
    let counts = counts(&sums)?;
    let (rows, pair_at) = pairs_at(counts, &cuts)?;
    let rates = run(py, |stop| pairs::rates(counts, rows, &pair_at, stop))?;
    Ok(outputs(py, rates))
}

#[pyfunction]
pub fn area_at_cuts(
    py: Python,
    sums: Input<f64>,
    cuts: Option<Input<u32>>,
) -> PyResult<(f64, bool)> {
    let counts = counts(&sums)?;
    let (rows, pair_at) = pairs_at(counts, &cuts)?;
    run(py, |_| Ok(area::under_pairs(counts, rows, &pair_at)))
}

#[pyfunction]
pub fn rates_at_thresholds<'py>(
    py: Python<'py>,
    sums: Input<f64>,
    scores: Input<f64>,
    lower: Input<f64>,
    upper: Input<f64>,
) -> PyResult<[Output<'py, f64>; 3]> {
    let (counts, scores) = (counts(&sums)?, slice(&scores)?);
    let thresholds = [slice(&lower)?, slice(&upper)?];
    let rates = run(py, |stop| {
        pairs::rates_at_thresholds(counts, scores, thresholds, stop)
    })?;
    Ok(outputs(py, rates))
}

#[pyfunction]
pub fn sweep<'py>(
    py: Python<'py>,
    sums: Input<f64>,
    cuts: Input<f64>,
    field: &str,
) -> PyResult<Output<'py, f64>> {
    let (counts, cuts) = (counts(&sums)?, slice(&cuts)?);
    let column = run(py, |stop| match field {
        _ if cuts.len() != counts.cuts() => Err(Error::Invalid("the table is damaged")),
        "lower_thresh" => pairs::sweep(counts, move |_, pair| cuts[pair.lower], stop),
        "upper_thresh" => pairs::sweep(counts, move |_, pair| cuts[pair.upper], stop),
        "sn" => pairs::sweep(counts, |counts, pair| counts.sn(pair), stop),
        "sp" => pairs::sweep(counts, |counts, pair| counts.sp(pair), stop),
        "indet_frac" => pairs::sweep(
            counts,
            #[inline(always)]
            |counts, pair| counts.indet_frac(pair),
            stop,
        ),
        _ => Err(Error::Invalid("no such field")),
    })?;
    Ok(column.into_pyarray(py))
}

#[pyfunction]
pub fn sn_eq_sp_graph<'py>(py: Python<'py>, sums: Input<f64>) -> PyResult<Output<'py, u32>> {
    let counts = counts(&sums)?;
    let pairs = run(py, |_| walk::sn_eq_sp_graph(counts))?;
    Ok(pairs.into_flattened().into_pyarray(py))
}

#[pyfunction]
pub fn roc_frontier<'py>(
    py: Python<'py>,
    sums: Input<f64>,
    budget: f64,
) -> PyResult<Output<'py, u32>> {
    let counts = counts(&sums)?;
    let pairs = run(py, |stop| roc_search::roc_frontier(counts, budget, stop))?;
    Ok(pairs.into_flattened().into_pyarray(py))
}

#[pyfunction]
pub fn trapezoids(py: Python, sn: Input<f64>, sp: Input<f64>) -> PyResult<(f64, bool)> {
    let (sn, sp) = (slice(&sn)?, slice(&sp)?);
    run(py, |_| area::trapezoids(sn, sp))
}

#[pyfunction]
pub fn confusion_matrix(
    py: Python,
    scores: Input<f64>,
    labels: Input<u8>,
    lower: Input<f64>,
    upper: Input<f64>,
) -> PyResult<[i64; 6]> {
    let (scores, labels) = (slice(&scores)?, slice(&labels)?);
    let limits = [slice(&lower)?, slice(&upper)?];
    run(py, |_| confusion::confusion_matrix(scores, labels, limits))
}

#[pyfunction]
pub fn frontier_rows<'py>(
    py: Python<'py>,
    x: Input<f64>,
    y: Input<f64>,
) -> PyResult<Output<'py, i64>> {
    let (x, y) = (slice(&x)?, slice(&y)?);
    Ok(run(py, |stop| pareto::frontier_rows(x, y, stop))?.into_pyarray(py))
}

#[pyfunction]
pub fn record_rows<'py>(py: Python<'py>, values: Input<f64>) -> PyResult<Output<'py, i64>> {
    let values = slice(&values)?;
    Ok(run(py, |_| pareto::record_rows(values))?.into_pyarray(py))
}

#[pyfunction]
pub fn auroc(py: Python, sums: Input<f64>) -> PyResult<f64> {
    let counts = counts(&sums)?;
    run(py, |_| Ok(area::auroc(counts)))
}
