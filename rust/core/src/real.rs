//! What the kernels need from `f32` and `f64`, including an exponential that vectorizes.

use std::ops::{Mul, Sub};

pub trait Real:
    bytemuck::Zeroable + Copy + Send + Sync + PartialOrd + Sub<Output = Self> + Mul<Output = Self>
{
    fn from_f64(value: f64) -> Self;
    fn to_f64(self) -> f64;
    /// e to the power of a value up to 0, to about one unit in the last place. Results near or
    /// below the smallest normal number are 0, and NaN stays NaN.
    fn exp_nonpositive(self) -> Self;
}

/// 1/k! for each k.
const TAYLOR: [f64; 14] = {
    let (mut terms, mut k) = ([1.0; 14], 1);
    while k < terms.len() {
        terms[k] = terms[k - 1] / k as f64;
        k += 1;
    }
    terms
};
/// ln 2 in two parts. The first has so few bits that its multiples are exact.
const LN_2_HIGH: f64 = 355.0 / 512.0;
const LN_2_LOW: f64 = -2.121_944_400_546_905_8e-4;

macro_rules! impl_real {
    ($float:ty, degree: $degree:literal, zero_below: $least:literal) => {
        impl Real for $float {
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn exp_nonpositive(self) -> Self {
                // self = n ln 2 + r. Adding ROUNDER rounds to a whole n and leaves it in the low bits.
                const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
                const ROUNDER: $float = (3u64 << (FRACTION_BITS - 1)) as $float;
                let rounded = self * std::f64::consts::LOG2_E as Self + ROUNDER;
                let n = rounded - ROUNDER;
                let r = self - n * LN_2_HIGH as Self - n * LN_2_LOW as Self;
                let mut series = TAYLOR[$degree] as Self;
                for k in (0..$degree).rev() {
                    series = series * r + TAYLOR[k] as Self;
                }
                let two_to_n =
                    (rounded.to_bits() << FRACTION_BITS).wrapping_add(Self::to_bits(1.0));
                if self < $least {
                    0.0
                } else {
                    series * Self::from_bits(two_to_n)
                }
            }
        }
    };
}

impl_real!(f32, degree: 7, zero_below: -87.0);
impl_real!(f64, degree: 13, zero_below: -708.0);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_agrees_with_the_standard_library() {
        for step in 0..100_000 {
            let (single, double) = (step as f32 * -0.00086, f64::from(step) * -0.007);
            assert!((single.exp_nonpositive() / single.exp() - 1.0).abs() <= 2.0 * f32::EPSILON);
            assert!((double.exp_nonpositive() / double.exp() - 1.0).abs() <= 2.0 * f64::EPSILON);
        }
        assert_eq!(
            [0.0, f32::NEG_INFINITY].map(Real::exp_nonpositive),
            [1.0, 0.0]
        );
        assert!(f32::NAN.exp_nonpositive().is_nan());
    }
}
