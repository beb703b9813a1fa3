//! Scores from logits, and the sums that fit a temperature. Both work in `f64`, a row at a time.
//!
//! A *gap* is how far a logit lies below a higher one, so no exponential overflows.

use rayon::prelude::*;

use crate::calibration::{Logits, Real};
use crate::error::require;
use crate::simd::vectorized;
use crate::sum::sum_over_chunks;
use crate::{Result, Stop, memory};

const UNUSABLE: &str = "a row of logits has NaN, +inf, or only -inf";

#[derive(Clone, Copy)]
pub enum Score {
    /// The log-odds of the largest probability, which unlike that never round to a limit.
    Softmax,
    /// The highest logit minus the next.
    Margin,
    /// Minus the log of the entropy, for the same reason.
    Entropy,
    Logit,
}

/// The first class with the highest logit, that logit, and the next; or `None` with no softmax.
#[inline(always)]
fn top_two<T: Real>(row: &[T]) -> Option<(usize, f64, f64)> {
    let (mut top, mut first, mut second) = (0, f64::NEG_INFINITY, f64::NEG_INFINITY);
    let mut has_nan = false;
    for (class, logit) in row.iter().map(|logit| logit.to_f64()).enumerate() {
        has_nan |= logit.is_nan();
        let (higher, lower) = if logit > first {
            (logit, first)
        } else {
            (first, logit)
        };
        top = if logit > first { class } else { top };
        (first, second) = (higher, if lower > second { lower } else { second });
    }
    (first.is_finite() && !has_nan).then_some((top, first, second))
}

/// The sums of exp(-gap) times the gap to the powers 0, 1 and 2, where the gaps are from `level`
/// and times `sharpness`. Class `without` is left out.
#[inline(always)]
fn moments<T: Real>(
    row: &[T],
    level: f64,
    sharpness: f64,
    without: Option<usize>,
    exps: &mut [f64],
) -> [f64; 3] {
    let gap = |logit: &T| (level - logit.to_f64()) * sharpness;
    for (exp, logit) in exps.iter_mut().zip(row) {
        *exp = (-gap(logit)).exp_nonpositive();
    }
    if let Some(class) = without {
        exps[class] = 0.0;
    }
    let mut sums = [0.0; 3];
    for (&exp, logit) in exps.iter().zip(row) {
        let gap = if exp > 0.0 { gap(logit) } else { 0.0 }; // it may be infinite
        sums = [
            sums[0] + exp,
            sums[1] + exp * gap,
            sums[2] + exp * gap * gap,
        ];
    }
    sums
}

#[inline(always)]
fn score_of<T: Real>(row: &[T], kind: Score, sharpness: f64, exps: &mut [f64]) -> Option<f64> {
    let (top, first, second) = top_two(row)?;
    let margin = (first - second) * sharpness;
    match kind {
        Score::Logit => return Some(first * sharpness),
        Score::Margin => return Some(margin),
        _ if margin.is_infinite() => return Some(margin),
        _ => {}
    }
    // The other classes are measured from the second, so their sum is at least 1.
    let [others, gaps, _] = moments(row, second, sharpness, Some(top), exps);
    if matches!(kind, Score::Softmax) {
        return Some(margin - others.ln());
    }
    // With odds r against the top class, the entropy is ln(1 + r) plus the mean gap from the top.
    let odds = others * (-margin).exp();
    let log_over_odds = if odds > 0.0 { odds.ln_1p() / odds } else { 1.0 };
    let per_odds = log_over_odds + (margin + gaps / others) / (1.0 + odds);
    Some(margin - others.ln() - per_odds.ln())
}

/// `sharpness` is one over the temperature.
pub fn scores<T: Real>(
    logits: Logits<T>,
    kind: Score,
    sharpness: f64,
    stop: &Stop,
) -> Result<Vec<f64>> {
    let (mut scores, chunk) = (memory::zeros(logits.rows())?, logits.chunk());
    (scores.par_chunks_mut(chunk).enumerate()).try_for_each(|(number, scores)| {
        stop.check()?;
        let rows = logits.select(number * chunk..number * chunk + scores.len());
        let mut exps = memory::zeros(logits.classes)?;
        vectorized(
            #[inline(always)]
            || {
                for (score, row) in scores.iter_mut().zip(rows.each_row()) {
                    *score = score_of(row, kind, sharpness, &mut exps).unwrap_or(f64::NAN);
                }
            },
        );
        require(!scores.iter().any(|score| score.is_nan()), UNUSABLE)
    })?;
    Ok(scores)
}

/// Three weighted sums over the rows, with the logits times `sharpness`: the label's gap, the mean
/// gap under the softmax, and its variance. Along the log of the sharpness, the log loss has the
/// slope of the first minus the second.
pub fn gap_sums<T: Real>(
    logits: Logits<T>,
    labels: &[i64],
    weights: &[f64],
    sharpness: f64,
    stop: &Stop,
) -> Result<Vec<f64>> {
    let lengths = [labels.len(), weights.len()];
    require(lengths == [logits.rows(); 2], "unequal lengths")?;
    sum_over_chunks(0..logits.rows(), logits.chunk(), &|range| {
        stop.check()?;
        let (mut exps, mut sums) = (memory::zeros(logits.classes)?, vec![0.0; 3]);
        let usable = vectorized(
            #[inline(always)]
            || {
                for (row, at) in logits.select(range.clone()).each_row().zip(range) {
                    let (_, first, _) = top_two(row)?;
                    let [total, gaps, squares] = moments(row, first, sharpness, None, &mut exps);
                    let own = (first - row.get(labels[at] as usize)?.to_f64()) * sharpness;
                    let mean = gaps / total;
                    let terms = [own, mean, squares / total - mean * mean];
                    for (sum, term) in sums.iter_mut().zip(terms) {
                        *sum += weights[at] * term;
                    }
                }
                Some(())
            },
        );
        require(usable.is_some(), UNUSABLE).map(|()| sums)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_keep_their_order_where_probabilities_are_all_1() {
        let logits = Logits::new(&[0.0f32, 1000.0, 1001.0, 0.0], 2).unwrap();
        for kind in [Score::Softmax, Score::Margin, Score::Entropy, Score::Logit] {
            let found = scores(logits, kind, 1.0, &Stop::default()).unwrap();
            assert!(found[0] < found[1] && found[1].is_finite());
        }
    }
}
