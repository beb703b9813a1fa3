//! The expected calibration error over bins of equal width, in one pass.

use super::{Logits, Real};
use crate::error::require;
use crate::simd::vectorized;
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
        let mut gaps = memory::zeros::<f64>(bins)?;
        let labels = &labels[range.clone()];
        let decided = decided.map(|classes| &classes[range.clone()]);
        vectorized(
            #[inline(always)]
            || {
                logits.select(range).for_each_softmax(
                    stop,
                    #[inline(always)]
                    |position, row| {
                        let class = decided.map_or(row.top, |classes| classes[position] as usize);
                        let confidence = T::from_f64(row.probability(class));

                        let hit = f64::from(labels[position] as usize == class);
                        gaps[bin_of(confidence, bins)] += hit - confidence.to_f64();
                    },
                )
            },
        )?;
        Ok(gaps)
    })?;
    Ok(gaps.iter().map(|gap| gap.abs()).sum::<f64>() / rows as f64)
}

/// In the confidence's own precision: as an `f64`, 0.7f32 would drop a bin.
#[inline(always)]
pub(super) fn bin_of<T: Real>(confidence: T, bins: usize) -> usize {
    ((confidence * T::from_f64(bins as f64)).to_f64() as u32 as usize).min(bins - 1)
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
