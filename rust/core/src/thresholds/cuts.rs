//! Thresholds between neighbouring scores, in the scores' own float type.

use half::f16;
use rayon::prelude::*;

use crate::error::require;
use crate::simd::vectorized;
use crate::{CHUNK, Result, memory};

/// The float type that the scores came in. They are held as `f64`.
#[derive(Clone, Copy)]
pub struct Precision {
    bits: u32,
}

impl Precision {
    /// For scores that were rounded down to a grid, where only a score is an exact threshold.
    pub const GRID: Self = Self { bits: 0 };

    /// The width of the float type, or 0 for [`Self::GRID`].
    pub fn from_bits(bits: u32) -> Result<Self> {
        require(matches!(bits, 0 | 16 | 32 | 64), "no such float type")?;
        Ok(Self { bits })
    }

    #[inline(always)]
    fn round(self, value: f64) -> f64 {
        match self.bits {
            16 => f16::from_f32(value as f32).to_f64(),
            32 => f64::from(value as f32),
            _ => value,
        }
    }

    /// A threshold `t` with `low < t <= high`: the midpoint, unless that rounds down to `low`.
    #[inline(always)]
    pub fn midpoint(self, low: f64, high: f64) -> f64 {
        if self.bits == Self::GRID.bits {
            return high;
        }
        let sum = self.round(low + high);
        let middle = self.round(if sum.is_finite() {
            sum / 2.0
        } else {
            low / 2.0 + high / 2.0
        });
        if middle > low { middle } else { high }
    }
}

/// Minus infinity, the midpoints of distinct rising `scores`, and infinity.
pub fn midpoints(scores: &[f64], precision: Precision) -> Result<Vec<f64>> {
    let last = scores.len().max(1);
    let mut cuts = memory::zeros(last + 1)?;
    (cuts[0], cuts[last]) = (f64::NEG_INFINITY, f64::INFINITY);
    (cuts[1..last].par_chunks_mut(CHUNK).enumerate()).for_each(|(chunk, cuts)| {
        let scores = &scores[chunk * CHUNK..];
        // The loop becomes vector code only where the float type is a constant.
        vectorized(
            #[inline(always)]
            || match precision.bits {
                64 => fill(cuts, scores, Precision { bits: 64 }),
                32 => fill(cuts, scores, Precision { bits: 32 }),
                _ => fill(cuts, scores, precision),
            },
        );
    });
    Ok(cuts)
}

#[inline(always)]
fn fill(cuts: &mut [f64], scores: &[f64], precision: Precision) {
    for (cut, (&low, &high)) in cuts.iter_mut().zip(scores.iter().zip(&scores[1..])) {
        *cut = precision.midpoint(low, high);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_midpoint_separates_neighbours_and_never_overflows() {
        let [half, double] = [16, 64].map(|bits| Precision::from_bits(bits).unwrap());
        assert_eq!(double.midpoint(1.0, 1f64.next_up()), 1f64.next_up());
        assert_eq!(double.midpoint(1e308, 1.5e308), 1.25e308);
        assert_eq!(half.midpoint(40_000.0, 49_984.0), 44_992.0);
    }
}
