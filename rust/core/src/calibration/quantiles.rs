//! Buckets between order statistics, found by selection in O(n log buckets).

use rayon::prelude::*;

use super::Real;
use crate::error::require;
use crate::simd::vectorized;
use crate::sort::{key_of, select_ranks, value_of};
use crate::sum::sum_over_chunks;
use crate::{CHUNK, Result, Stop, memory};

/// The results for one series after another.
pub struct Buckets {
    /// Logs of the probabilities at the given ranks.
    pub edges: Vec<f64>,
    /// For each bucket its count, its sum of hits and its sum of probabilities.
    pub sums: Vec<f64>,
    pub bucket_of_row: Vec<i32>,
}

/// Buckets each run of `len` rows. The edges lie at the rising `ranks` among the probabilities,
/// or with `among_logs` among their logs, which tell apart values that round to one probability.
pub fn bucket<T: Real>(
    log_probs: &[T],
    hits: &[f64],
    len: usize,
    ranks: &[usize],
    among_logs: bool,
    stop: &Stop,
) -> Result<Buckets> {
    let ranks_fit = ranks.len() > 1 && ranks.is_sorted() && ranks[ranks.len() - 1] < len;
    require(
        ranks_fit && hits.len() == log_probs.len(),
        "bad ranks, or unequal lengths",
    )?;
    let (series, buckets) = (hits.len() / len, ranks.len() - 1);
    let mut all = Buckets {
        edges: memory::zeros(series.saturating_mul(ranks.len()))?,
        sums: memory::zeros(series.saturating_mul(3 * buckets))?,
        bucket_of_row: memory::zeros(hits.len())?,
    };
    let inputs = log_probs
        .par_chunks_exact(len)
        .zip(hits.par_chunks_exact(len));
    let tables = (all.edges.par_chunks_mut(ranks.len())).zip(all.sums.par_chunks_mut(3 * buckets));
    (inputs
        .zip(tables)
        .zip(all.bucket_of_row.par_chunks_mut(len)))
    .try_for_each(|(((log_probs, hits), (edges, sums)), bucket_of_row)| {
        find_edges(log_probs, ranks, among_logs, edges, stop)?;
        assign(
            log_probs,
            &edges[1..buckets],
            among_logs,
            bucket_of_row,
            stop,
        )?;
        sums.copy_from_slice(&sum_by_bucket(log_probs, hits, bucket_of_row, buckets)?);
        if !among_logs {
            edges.iter_mut().for_each(|edge| *edge = edge.ln());
        }
        Ok(())
    })?;
    Ok(all)
}

/// Sets each of `outputs` from its row's log, or from its probability.
fn map_rows<T: Real, U: Send>(
    log_probs: &[T],
    keep_logs: bool,
    outputs: &mut [U],
    convert: impl Fn(f64) -> U + Sync,
    stop: &Stop,
) -> Result<()> {
    let chunks = outputs
        .par_chunks_mut(CHUNK)
        .zip(log_probs.par_chunks(CHUNK));
    chunks.try_for_each(|(outputs, logs)| {
        let values = if keep_logs {
            logs
        } else {
            &probabilities(logs)?
        };
        for (output, value) in outputs.iter_mut().zip(values) {
            *output = convert(value.to_f64());
        }
        stop.check()
    })
}

fn probabilities<T: Real>(logs: &[T]) -> Result<Vec<T>> {
    let mut values = memory::collect(logs.iter().copied())?;
    vectorized(
        #[inline(always)]
        || {
            for value in &mut values {
                *value = value.exp_nonpositive();
            }
        },
    );
    Ok(values)
}

fn find_edges<T: Real>(
    log_probs: &[T],
    ranks: &[usize],
    among_logs: bool,
    edges: &mut [f64],
    stop: &Stop,
) -> Result<()> {
    let mut keys = memory::zeros(log_probs.len())?;
    map_rows(log_probs, among_logs, &mut keys, key_of, stop)?;
    select_ranks(&mut keys, 0, ranks, stop)?;
    for (edge, &rank) in edges.iter_mut().zip(ranks) {
        *edge = value_of(keys[rank]);
    }
    Ok(())
}

/// A value goes to the last edge that is not above it, so ties stay together.
fn assign<T: Real>(
    log_probs: &[T],
    inner_edges: &[f64],
    among_logs: bool,
    bucket_of_row: &mut [i32],
    stop: &Stop,
) -> Result<()> {
    let bucket_of = |value: f64| inner_edges.partition_point(|&edge| edge <= value) as i32;
    map_rows(log_probs, among_logs, bucket_of_row, bucket_of, stop)
}

fn sum_by_bucket<T: Real>(
    log_probs: &[T],
    hits: &[f64],
    bucket_of_row: &[i32],
    buckets: usize,
) -> Result<Vec<f64>> {
    sum_over_chunks(0..hits.len(), CHUNK.max(buckets), &|rows| {
        let mut sums = memory::zeros::<[f64; 3]>(buckets)?;
        for (probability, row) in probabilities(&log_probs[rows.clone()])?.iter().zip(rows) {
            let [count, hit, confidence] = &mut sums[bucket_of_row[row] as usize];
            *count += 1.0;
            *hit += hits[row];
            *confidence += probability.to_f64();
        }
        Ok(sums.into_flattened())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_stay_together() {
        let (logs, stop) = ([-3.0, -1.0, -1.0, -1.0, 0.0], Stop::default());
        let found = bucket(&logs, &[1.0; 5], 5, &[0, 1, 3, 4], true, &stop).unwrap();
        assert_eq!(found.edges, [-3.0, -1.0, -1.0, 0.0]);
        assert_eq!(found.bucket_of_row, [0, 2, 2, 2, 2]);
    }
}
