//! Thresholds between neighbouring scores, in the scores' own float type.

use half::f16;
use rayon::prelude::*;

use crate::error::require;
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

    #[inline]
    fn round(self, value: f64) -> f64 {
        match self.bits {
            16 => f16::from_f32(value as f32).to_f64(),
            32 => f64::from(value as f32),
            _ => value,
        }
    }

    /// A threshold `t` with `low < t <= high`: the midpoint, unless that rounds down to `low`.
    #[inline]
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
    (cuts[1..last].par_iter_mut().zip(scores.par_windows(2)))
        .with_min_len(CHUNK)
        .for_each(|(cut, pair)| *cut = precision.midpoint(pair[0], pair[1]));
    Ok(cuts)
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
