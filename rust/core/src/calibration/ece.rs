//! The expected calibration error over bins of equal width, in one pass.
//!
//! It needs one probability for each row. So no softmax is stored, and the exponentials are summed
//! in the logits' own precision.

use super::softmax::{LANES, MOST_CLASSES_TRANSPOSED, highest_of_row, tops_of_tile, transpose};
use super::{Logits, Real};
use crate::error::require;
use crate::simd::{rounded_index, vectorized};
use crate::sum::sum_over_chunks;
use crate::{Result, Stop, memory};

/// `decided` is each row's predicted class; by default, the first with the highest logit.
pub fn calibration_error<T: Real>(
    logits: Logits<T>,
    labels: &[i64],
    decided: Option<&[i64]>,
    bins: usize,
    stop: &Stop,
) -> Result<f64> {
    let rows = logits.rows();
    let same_length = labels.len() == rows && decided.is_none_or(|classes| classes.len() == rows);
    require(same_length && bins > 0, "unequal lengths, or no bins")?;
    // A bin adds |hits - sum of confidences| / rows, so that difference is all it needs to hold.
    let gaps = sum_over_chunks(0..rows, logits.chunk().max(bins), &|range| {
        let labels = &labels[range.clone()];
        let decided = decided.map(|classes| &classes[range.clone()]);
        stop.check()?;
        vectorized(
            #[inline(always)]
            || gaps_of(logits.select(range), labels, decided, bins),
        )
    })?;
    Ok(gaps.iter().map(|gap| gap.abs()).sum::<f64>() / rows as f64)
}

/// Each row's confidence in its decided class, and 1 if that class is right or else 0.
type Decisions<T> = ([T; LANES], [T; LANES]);

#[inline(always)]
fn gaps_of<T: Real>(
    logits: Logits<T>,
    labels: &[i64],
    decided: Option<&[i64]>,
    bins: usize,
) -> Result<Vec<f64>> {
    let is_transposed = logits.classes <= MOST_CLASSES_TRANSPOSED;
    let mut tile = memory::zeros(logits.classes * usize::from(is_transposed))?;
    let mut gaps = memory::zeros::<f64>(bins)?;
    let groups = (logits.values.chunks(LANES * logits.classes)).zip(labels.chunks(LANES));
    for (number, (rows, labels)) in groups.enumerate() {
        let (mut confidences, mut hits) = if is_transposed {
            transpose(rows, &mut tile);
            decisions_of_tile(&tile, labels)
        } else {
            decisions_of_rows(rows, labels)
        };
        let given = decided.map_or(&[][..], |classes| &classes[number * LANES..]);
        for (lane, (row, &class)) in rows.chunks_exact(logits.classes).zip(given).enumerate() {
            let gap = row
                .get(class as usize)
                .map(|&own| own - highest_of_row(row));
            confidences[lane] = confidences[lane] * gap.map_or(T::zeroed(), T::exp_nonpositive);
            hits[lane] = T::from_f64((labels[lane] == class).into());
        }
        let (mut places, mut terms) = ([0u32; LANES], [0.0; LANES]);
        for lane in 0..LANES {
            places[lane] = bin_of(confidences[lane], bins) as u32;
            terms[lane] = hits[lane].to_f64() - confidences[lane].to_f64();
        }
        for (&place, term) in places.iter().zip(&terms[..labels.len()]) {
            gaps[place as usize] += term;
        }
    }
    let is_usable = !gaps.iter().any(|gap| gap.is_nan());
    require(is_usable, "a row of logits has NaN, +inf, or only -inf")?;
    Ok(gaps)
}

/// For the top classes of a tile, which has a lane for each row.
#[inline(always)]
fn decisions_of_tile<T: Real>(tile: &[[T; LANES]], labels: &[i64]) -> Decisions<T> {
    let (highest, tops) = tops_of_tile(tile);
    let (mut sums, mut hits) = ([T::zeroed(); LANES], [T::zeroed(); LANES]);
    for logits in tile {
        for lane in 0..LANES {
            sums[lane] = (logits[lane] - highest[lane]).add_exp_to(sums[lane]);
        }
    }
    for sum in &mut sums {
        *sum = T::from_f64(1.0) / *sum;
    }
    for ((hit, top), &label) in hits.iter_mut().zip(tops).zip(labels) {
        *hit = T::from_f64(if label as u32 == top { 1.0 } else { 0.0 });
    }
    (sums, hits)
}

/// For the top classes of long rows, whose lanes share one row.
#[inline(always)]
fn decisions_of_rows<T: Real>(rows: &[T], labels: &[i64]) -> Decisions<T> {
    let (mut confidences, mut hits) = ([T::zeroed(); LANES], [T::zeroed(); LANES]);
    let rows = rows.chunks_exact(rows.len() / labels.len()).zip(labels);
    for (lane, (row, &label)) in rows.enumerate() {
        let highest = highest_of_row(row);
        confidences[lane] = T::from_f64(1.0 / sum_of_exps(row, highest));
        if row.get(label as usize) == Some(&highest) {
            let earlier = row[..label as usize].iter();
            let is_tied = earlier.fold(false, |seen, &logit| seen | (logit == highest));
            hits[lane] = T::from_f64((!is_tied).into());
        }
    }
    (confidences, hits)
}

#[inline(always)]
fn sum_of_exps<T: Real>(row: &[T], highest: T) -> f64 {
    const WIDTH: usize = 32;
    /// A lane takes at most this many terms, as rounding errors grow with them.
    const MOST_TERMS: usize = 32;
    let mut totals = [0.0; WIDTH / 4];
    for part in row.chunks(MOST_TERMS * WIDTH) {
        let ((blocks, rest), mut sums) = (part.as_chunks::<WIDTH>(), [T::zeroed(); WIDTH]);
        for block in blocks {
            for lane in 0..WIDTH {
                sums[lane] = (block[lane] - highest).add_exp_to(sums[lane]);
            }
        }
        for (sum, &logit) in sums.iter_mut().zip(rest) {
            *sum = (logit - highest).add_exp_to(*sum);
        }
        for sums in sums.as_chunks::<{ WIDTH / 4 }>().0 {
            (0..WIDTH / 4).for_each(|lane| totals[lane] += sums[lane].to_f64());
        }
    }
    totals.iter().sum()
}

/// In the confidence's own precision: as an `f64`, 0.7f32 would drop a bin.
#[inline(always)]
pub(super) fn bin_of<T: Real>(confidence: T, bins: usize) -> usize {
    let scaled = (confidence * T::from_f64(bins as f64)).to_f64();
    rounded_index(scaled.floor()).min(bins - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_confident_hits() {
        let logits = Logits::new(&[2.0, 0.0, 0.0, 2.0], 2).unwrap();
        let error = calibration_error(logits, &[0, 1], None, 10, &Stop::default()).unwrap();
        assert!((error - 1.0 / (1.0 + 2f64.exp())).abs() < 1e-15);
    }
}
