//! The values that a coarse table's scores are rounded down to.

use rayon::prelude::*;

use crate::error::require;
use crate::simd::vectorized;
use crate::{CHUNK, Result, Stop, memory};

#[derive(Clone, Copy)]
pub struct Grid<'a> {
    /// The significant bits that are kept, from 1 to 52.
    pub bits: u32,
    /// Whether a value from 0.5 to 1 keeps that many bits of its distance from 1.
    pub is_fine_near_one: bool,
    /// Further values, rising.
    pub kept: &'a [f64],
}

impl Grid<'_> {
    pub fn floor_all(self, scores: &[f64], stop: &Stop) -> Result<Vec<f64>> {
        require((1..=52).contains(&self.bits), "bits must be from 1 to 52")?;
        let mut floored = memory::zeros(scores.len())?;
        let chunks = floored.par_chunks_mut(CHUNK).zip(scores.par_chunks(CHUNK));
        chunks.try_for_each(|(floored, scores)| {
            vectorized(
                #[inline(always)]
                || self.floor(scores, floored),
            );
            stop.check()
        })?;
        Ok(floored)
    }

    #[inline(always)]
    fn floor(self, scores: &[f64], floored: &mut [f64]) {
        for (slot, &score) in floored.iter_mut().zip(scores) {
            let is_near_one = self.is_fine_near_one & (score > 0.5) & (score < 1.0);
            let origin = if is_near_one { 1.0 } else { 0.0 };
            *slot = origin + floor_to_bits(score - origin, self.bits);
        }
        for &value in self.kept {
            for (slot, &score) in floored.iter_mut().zip(scores) {
                let is_nearer = (*slot < value) & (value <= score);
                *slot = if is_nearer { value } else { *slot };
            }
        }
    }
}

#[inline(always)]
fn floor_to_bits(value: f64, bits: u32) -> f64 {
    let (pattern, magnitude) = (value.to_bits(), value.abs().to_bits());
    // A subnormal number has fewer than 53 bits to begin with.
    let significant = (64 - magnitude.leading_zeros()).min(53);
    let dropped = (1u64 << significant.saturating_sub(bits)) - 1;
    // Down is away from 0 for a negative number. A carry into the exponent is what that needs.
    let carry = dropped * (pattern >> 63);
    f64::from_bits(pattern.wrapping_add(carry) & !dropped).max(f64::MIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_signs_and_both_extremes_round_down() {
        let found = [
            0.58,
            -0.58,
            -0.99,
            7.0 * 5e-324,
            11.0 * 5e-324,
            f64::MIN,
            0.0,
        ];
        let wanted = [
            0.5,
            -0.625,
            -1.0,
            7.0 * 5e-324,
            10.0 * 5e-324,
            f64::MIN,
            0.0,
        ];
        assert_eq!(found.map(|value| floor_to_bits(value, 3)), wanted);
    }
}
