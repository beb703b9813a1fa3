//! What the kernels need from `f32` and `f64`, including an exponential that vectorizes.

use std::f64::consts::{LN_2, LOG2_E};
use std::ops::{Add, Div, Mul, Sub};

pub trait Real:
    bytemuck::Zeroable
    + Copy
    + Send
    + Sync
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    fn from_f64(value: f64) -> Self;
    fn to_f64(self) -> f64;
    /// e to the power of a value up to 0, to about one unit in the last place. Results near or
    /// below the smallest normal number are 0, and NaN stays NaN.
    fn exp_nonpositive(self) -> Self;
    /// Adds e to the power of a value up to 0, in half the steps. That is as precise, but only for
    /// a sum that will reach 1: a tiny term has a larger relative error, and is never quite 0.
    fn add_exp_to(self, sum: Self) -> Self;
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
/// The same series for powers of 2.
const TAYLOR_OF_TWO: [f64; 14] = {
    let (mut terms, mut k) = ([1.0; 14], 1);
    while k < terms.len() {
        terms[k] = terms[k - 1] * LN_2 / k as f64;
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
                let rounded = self * LOG2_E as Self + ROUNDER;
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

            #[inline(always)]
            fn add_exp_to(self, sum: Self) -> Self {
                // The power of 2 is n + r. This ROUNDER leaves the exponent of 2^n in the low bits.
                const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
                const BIAS: u64 = <$float>::MAX_EXP as u64 - 1;
                const ROUNDER: $float = ((3 << (FRACTION_BITS - 1)) + BIAS) as $float;
                let power = if $least > self { $least } else { self };
                let rounded = power.mul_add(LOG2_E as Self, ROUNDER);
                let r = power.mul_add(LOG2_E as Self, ROUNDER - rounded);
                // The series has one degree fewer than `exp_nonpositive`'s, which must be odd.
                // The even and the odd powers are summed apart, so that neither waits for the other.
                let term = |k: usize| TAYLOR_OF_TWO[k] as Self;
                let (square, mut even, mut odd) = (r * r, term($degree - 1), term($degree - 2));
                for k in (1..$degree / 2).rev() {
                    even = even.mul_add(square, term(2 * k));
                    odd = odd.mul_add(square, term(2 * k - 1));
                }
                let series = odd.mul_add(r, even.mul_add(square, 1.0));
                series.mul_add(Self::from_bits(rounded.to_bits() << FRACTION_BITS), sum)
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
        for step in 0..100_000 {
            let (single, double) = (step as f32 * -0.0009, f64::from(step) * -0.0004);
            assert!((single.add_exp_to(0.0) - single.exp()).abs() <= 2.0 * f32::EPSILON);
            assert!((double.add_exp_to(0.0) - double.exp()).abs() <= 2.0 * f64::EPSILON);
        }
        assert_eq!(
            [0.0, f32::NEG_INFINITY].map(|x| x.add_exp_to(1.0)),
            [2.0, 1.0]
        );
        assert!(f32::NAN.add_exp_to(1.0).is_nan());
        assert_eq!(
            [0.0, f32::NEG_INFINITY].map(Real::exp_nonpositive),
            [1.0, 0.0]
        );
        assert!(f32::NAN.exp_nonpositive().is_nan());
    }
}
