//! Rates of given pairs of cuts, and the O(m²) sweep over all of them.

use rayon::prelude::*;

use super::counts::{Counts, Pair};
use crate::error::require;
use crate::simd::vectorized;
use crate::{CHUNK, Error, Result, Stop, memory};

/// The columns sn, sp and indet_frac.
pub type Rates = [Vec<f64>; 3];

/// The rates of `rows` pairs, where `pair_at` gives each row's pair.
pub fn rates(
    counts: Counts,
    rows: usize,
    pair_at: impl Fn(usize) -> Pair + Sync,
    stop: &Stop,
) -> Result<Rates> {
    let [mut sn, mut sp, mut indet] = [
        memory::zeros(rows)?,
        memory::zeros(rows)?,
        memory::zeros(rows)?,
    ];
    let columns = [&mut sn, &mut sp, &mut indet].map(|column| column.par_chunks_mut(CHUNK));
    let [sn_chunks, sp_chunks, indet_chunks] = columns;
    (sn_chunks.zip(sp_chunks).zip(indet_chunks).enumerate()).try_for_each(
        |(chunk, ((sn, sp), indet))| {
            for row in 0..sn.len() {
                let pair = pair_at(chunk * CHUNK + row);
                let in_range = pair.lower <= pair.upper && pair.upper < counts.cuts();
                require(in_range, "a lower threshold is above its upper one")?;
                (sn[row], sp[row]) = (counts.sn(pair), counts.sp(pair));
                // Pages that stay zero are never mapped, which a plain ROC curve gains from.
                if pair.lower != pair.upper {
                    indet[row] = counts.indet_frac(pair);
                }
            }
            stop.check()
        },
    )?;
    Ok([sn, sp, indet])
}

/// The rates at any thresholds. `scores` are the table's distinct scores.
pub fn rates_at_thresholds(
    counts: Counts,
    scores: &[f64],
    [lower, upper]: [&[f64]; 2],
    stop: &Stop,
) -> Result<Rates> {
    require(lower.len() == upper.len(), "unequal lengths")?;
    let cut_at = |threshold: f64| scores.partition_point(|&score| score < threshold);
    let pair_at = |row: usize| Pair::new(cut_at(lower[row]), cut_at(upper[row]));
    rates(counts, lower.len(), pair_at, stop)
}

/// `value` of every pair `lower <= upper`, with `lower` varying slowest.
///
/// `value` must be inlined, and is copied because a call through a reference stays scalar.
pub fn sweep(
    counts: Counts,
    value: impl Fn(Counts, Pair) -> f64 + Sync + Copy,
    stop: &Stop,
) -> Result<Vec<f64>> {
    let cuts = counts.cuts();
    let pairs = cuts.checked_mul(cuts + 1);
    let mut column = memory::zeros(pairs.ok_or(Error::Invalid("too many pairs"))? / 2)?;
    let mut rest = &mut column[..];
    let rows = (1..=cuts).rev().filter_map(|len| rest.split_off_mut(..len));
    let rows = memory::collect(rows)?;
    // Rows shorten, so tasks are kept small enough for idle threads to take over.
    (rows.into_par_iter().with_max_len(256).enumerate()).try_for_each(|(lower, row)| {
        vectorized(
            #[inline(always)]
            || fill_row(counts, lower, row, value),
        );
        stop.check()
    })?;
    Ok(column)
}

#[inline(always)]
pub(super) fn fill_row(
    counts: Counts,
    lower: usize,
    row: &mut [f64],
    value: impl Fn(Counts, Pair) -> f64,
) {
    for (slot, upper) in row.iter_mut().zip(lower..counts.cuts()) {
        *slot = value(counts, Pair { lower, upper });
    }
}
