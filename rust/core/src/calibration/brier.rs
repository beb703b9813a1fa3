//! The Brier score of each example, and its decomposition by predicted class.

use rayon::prelude::*;

use super::{Logits, Real};
use crate::error::require;
use crate::simd::vectorized;
use crate::sum::sum_over_chunks;
use crate::{Result, Stop, memory};

/// The sum of squared probabilities minus twice the true class's, for each row.
pub fn scores<T: Real>(logits: Logits<T>, labels: &[i64], stop: &Stop) -> Result<Vec<f64>> {
    require(labels.len() == logits.rows(), "unequal lengths")?;
    let (mut scores, chunk) = (memory::zeros(labels.len())?, logits.chunk());
    let chunks = scores.par_chunks_mut(chunk).zip(labels.par_chunks(chunk));
    chunks
        .enumerate()
        .try_for_each(|(number, (scores, labels))| {
            let logits = logits.select(number * chunk..number * chunk + labels.len());
            vectorized(
                #[inline(always)]
                || {
                    logits.for_each_softmax(
                        stop,
                        #[inline(always)]
                        |position, row| {
                            let truth = row.probability(labels[position] as usize);
                            scores[position] = row.sum_of_squares - 2.0 * truth;
                        },
                    )
                },
            )
        })?;
    Ok(scores)
}

/// Uncertainty, resolution and reliability of each of `series` equal runs of rows.
pub fn decompositions<T: Real>(
    logits: Logits<T>,
    labels: &[i64],
    series: usize,
    stop: &Stop,
) -> Result<Vec<[f64; 3]>> {
    require(
        labels.len() == logits.rows() && series > 0,
        "unequal lengths",
    )?;
    let (mut parts, len) = (memory::zeros(series)?, labels.len() / series);
    parts
        .par_iter_mut()
        .enumerate()
        .try_for_each(|(number, parts)| {
            let rows = number * len..(number + 1) * len;
            *parts = decomposition(logits.select(rows.clone()), &labels[rows], stop)?;
            Ok(())
        })?;
    Ok(parts)
}

fn decomposition<T: Real>(logits: Logits<T>, labels: &[i64], stop: &Stop) -> Result<[f64; 3]> {
    let (rows, classes) = (labels.len() as f64, logits.classes);
    let sums = sums_by_top_class(logits, labels, stop)?;
    let (groups, squared_probabilities) = sums.split_at(2 * classes * classes);

    // Sums over the examples of |d|² and of p·d, where d is the label shares of the example's group.
    let (mut squared_shares, mut products) = (0.0, 0.0);
    let mut overall = memory::zeros::<f64>(classes)?;
    for group in groups.chunks(2 * classes) {
        stop.check()?;
        let (counts, probabilities) = group.split_at(classes);
        let size = counts.iter().sum::<f64>().max(1.0);
        for class in 0..classes {
            overall[class] += counts[class];
            squared_shares += counts[class] * (counts[class] / size);
            products += probabilities[class] * (counts[class] / size);
        }
    }
    let uncertainty = -overall
        .iter()
        .map(|count| (count / rows).powi(2))
        .sum::<f64>();
    let resolution = squared_shares / rows + uncertainty;
    let reliability = (squared_probabilities[0] - 2.0 * products + squared_shares) / rows;
    Ok([uncertainty, resolution.max(0.0), reliability.max(0.0)])
}

/// For each predicted class, the count of each label and then the sum of each probability. After
/// them all, the sum of squared probabilities.
fn sums_by_top_class<T: Real>(logits: Logits<T>, labels: &[i64], stop: &Stop) -> Result<Vec<f64>> {
    let classes = logits.classes;
    // A chunk has enough rows to repay a table of its own.
    sum_over_chunks(
        0..labels.len(),
        logits.chunk().max(32 * classes),
        &|range| {
            let mut sums = memory::zeros::<f64>(2 * classes * classes + 1)?;
            let (labels, mut squares) = (&labels[range.clone()], 0.0);
            vectorized(
                #[inline(always)]
                || {
                    logits.select(range).for_each_softmax(
                        stop,
                        #[inline(always)]
                        |position, row| {
                            let group = &mut sums[2 * classes * row.top..][..2 * classes];
                            group[(labels[position] as usize).min(classes - 1)] += 1.0;
                            row.add_to(&mut group[classes..]);
                            squares += row.sum_of_squares;
                        },
                    )
                },
            )?;
            sums[2 * classes * classes] = squares;
            Ok(sums)
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn certain_predictions_decompose_into_their_mean_score() {
        let never = f64::NEG_INFINITY;
        let values = [0.0, never, 0.0, never, never, 0.0, never, 0.0];
        let (logits, labels) = (Logits::new(&values, 2).unwrap(), [0, 1, 1, 1]);
        let stop = Stop::default();
        assert_eq!(
            scores(logits, &labels, &stop),
            Ok(vec![-1.0, 1.0, -1.0, -1.0])
        );
        assert_eq!(
            decompositions(logits, &labels, 1, &stop),
            Ok(vec![[-0.625, 0.125, 0.25]])
        );
    }
}
