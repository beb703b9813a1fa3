//! Attempts at binomial draws, several at once and without branches, so that they become vector code.
//!
//! `draw_once` defines the draws, and so a seed's results. An attempt finds what it would make of the
//! same random fractions, by the methods of Kachitvichyanukul and Schmeiser (1988), and leaves the
//! rare and the close cases to it.

use crate::real::{Real, ln};

/// The number of attempts that are made at once.
pub const ABREAST: usize = 16;
type Lanes = [f64; ABREAST];

/// Below this mean `draw_once` inverts the distribution function. From it on, it rejects.
pub const LEAST_MEAN_FOR_REJECTION: f64 = 10.0;
/// In place of a count: `draw_once` must decide, from the same fractions.
pub const UNSURE: f64 = -1.0;
/// In place of a count: try again with the next fractions.
pub const REJECTED: f64 = -2.0;

/// From 0 to below 1, in steps of 2^-52.
#[inline(always)]
pub fn fraction(word: u64) -> f64 {
    f64::from_bits(word >> 12 | 1f64.to_bits()) - 1.0
}

/// In each lane, the number of steps of the distribution function that lie below its level.
#[inline(always)]
pub fn by_inversion(trials: &Lanes, chances: &Lanes, levels: &Lanes) -> Lanes {
    // Higher counts are rare enough to leave to `draw_once`.
    const STEPS: u32 = 16;
    let ([mut odds, mut masses, mut counts], mut above) = ([[0.0; ABREAST]; 3], *levels);
    let mut nearest = [1.0; ABREAST];
    for lane in 0..ABREAST {
        odds[lane] = chances[lane] / (1.0 - chances[lane]);
        masses[lane] = (trials[lane] * ln(1.0 - chances[lane])).exp_nonpositive();
    }
    for step in 1..=STEPS {
        let over_step = 1.0 / f64::from(step);
        for lane in 0..ABREAST {
            above[lane] -= masses[lane];
            counts[lane] += if above[lane] > 0.0 { 1.0 } else { 0.0 };
            nearest[lane] = above[lane].abs().min(nearest[lane]);
            masses[lane] *= odds[lane] * ((trials[lane] + 1.0) * over_step - 1.0);
        }
    }
    for lane in 0..ABREAST {
        let is_clear = (above[lane] < 0.0) & (nearest[lane] > rounding(trials[lane]));
        let stands = is_ordinary(trials[lane], chances[lane]) & is_clear;
        counts[lane] = if stands { counts[lane] } else { UNSURE };
    }
    counts
}

/// In each lane, one turn of the rejection method BTPE.
#[inline(always)]
pub fn by_rejection(trials: &Lanes, chances: &Lanes, places: &Lanes, levels: &Lanes) -> Lanes {
    let mut counts = [0.0; ABREAST];
    for lane in 0..ABREAST {
        counts[lane] = under_envelope(trials[lane], chances[lane], places[lane], levels[lane]);
    }
    counts
}

/// A point is drawn under an envelope of the probabilities, and stands if it is under them too.
///
/// The envelope is a triangle, a parallelogram above each of its sides, and two exponential tails.
/// In the paper `reach` is p1, `lift` is c, `body` is p2 and `with_left_tail` is p3. The envelope
/// must round as `draw_once`'s does, so the order of its operations is not free.
#[inline(always)]
fn under_envelope(trials: f64, chance: f64, share: f64, level: f64) -> f64 {
    let against = 1.0 - chance;
    let peak = trials * chance + chance;
    let middle = peak.floor() + 0.5;
    let reach = (2.195 * (trials * chance * against).sqrt() - 4.6 * against).floor() + 0.5;
    let (left, right) = (middle - reach, middle + reach);
    let lift = 0.134 + 20.5 / (15.3 + peak.floor());
    let decay_at = |slope: f64| slope * (1.0 + 0.5 * slope);
    let left_decay = decay_at((peak - left) / (peak - left * chance));
    let right_decay = decay_at((right - peak) / (right * against));
    let body = reach * (1.0 + 2.0 * lift);
    let with_left_tail = body + lift / left_decay;
    let place = share * (with_left_tail + lift / right_decay);

    let (edge, start, decay) = if place <= with_left_tail {
        (left, body, left_decay)
    } else {
        (right, with_left_tail, -right_decay)
    };
    let (point, height) = if place <= body {
        let point = left + (place - reach) / lift;
        (point, level * lift + 1.0 - (point - middle).abs() / reach)
    } else {
        let height = level * (place - start) * decay.abs();
        (edge + ln(level) / decay, height)
    };
    let (ratio, error) = log_probability_ratio(point.floor(), peak, chance);
    let (excess, slack) = (ln(height) - ratio, error + rounding(trials));
    // A tail's point has a logarithm in it, whose last bits differ from those of `draw_once`.
    let is_clear = (point - point.floor() - 0.5).abs() < 0.5 - rounding(trials);

    if !is_ordinary(trials, chance) {
        UNSURE
    } else if place <= reach {
        (middle - reach * level + place).floor()
    } else if is_clear & (height > 0.0) & (excess < -slack) {
        point.floor()
    } else if (height > 1.0) | is_clear & (height > 0.0) & (excess > slack) {
        REJECTED
    } else {
        UNSURE
    }
}

/// The logarithm of the probability of `count` over that of the mode, and a bound on its error.
///
/// With `v = peak * (1 - chance)`, a step up to `peak + d` multiplies the probability by
/// `(1 - chance * d / v) / (1 + (1 - chance) * d / v)`. Two terms of that logarithm's series are
/// summed over the steps. While `|d| < v / 2`, each leaves less than `2/3 * |d / v|^3`.
#[inline(always)]
fn log_probability_ratio(count: f64, peak: f64, chance: f64) -> (f64, f64) {
    let (from, to) = (peak.floor() + 0.5 - peak, count + 0.5 - peak);
    let over_v = 1.0 / (peak * (1.0 - chance));
    let sum = 0.5 * (to * to - from * from);
    let squares = (to * to * to - from * from * from - 0.25 * (to - from)) * (1.0 / 3.0);
    let ratio = over_v * ((0.5 - chance) * over_v * squares - sum);
    let error = (to * to * to * to + 1.0) * over_v * over_v * over_v * (1.0 / 6.0);
    let converges = (to.abs() + 1.0) * over_v < 0.5;
    (ratio, if converges { error } else { f64::INFINITY })
}

/// `draw_once` has other ways for a chance above a half, or too small to take from 1.
#[inline(always)]
fn is_ordinary(trials: f64, chance: f64) -> bool {
    (f64::EPSILON..=0.5).contains(&chance) & (trials < (1u64 << 52) as f64)
}

/// More than rounding can move a comparison, here or in `draw_once`.
#[inline(always)]
fn rounding(trials: f64) -> f64 {
    1e-15 * (trials + 1e3)
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use rand::{Rng, TryRng};

    use super::*;
    use crate::random::{draw_once, stream};

    /// Gives two chosen words and then a fixed one, and counts how many were taken.
    struct Chosen([u64; 2], usize);

    impl TryRng for Chosen {
        type Error = Infallible;

        fn try_next_u64(&mut self) -> Result<u64, Infallible> {
            self.1 += 1;
            Ok(self.0.get(self.1 - 1).copied().unwrap_or(1 << 60))
        }

        fn try_next_u32(&mut self) -> Result<u32, Infallible> {
            unreachable!()
        }

        fn try_fill_bytes(&mut self, _: &mut [u8]) -> Result<(), Infallible> {
            unreachable!()
        }
    }

    #[test]
    fn no_attempt_contradicts_draw_once_on_either_side_of_its_steps() {
        let mut rng = stream([5; 32], 0);
        let mut uniform = || fraction(rng.next_u64());
        for _ in 0..40_000 {
            let (mean, chance) = (1e4f64.powf(uniform()) / 2.0, 1e-6f64.powf(uniform()) / 2.0);
            let trials = (mean / chance).ceil();
            let rejects = trials * chance >= LEAST_MEAN_FOR_REJECTION;
            let defined = |words| {
                let mut rng = Chosen(words, 0);
                let count = draw_once(trials as u64, chance, &mut rng) as f64;
                if rng.1 > 2 { REJECTED } else { count }
            };
            // Bisects one word down to two neighbours that `draw_once` tells apart.
            let mut word = || (uniform() * 2f64.powi(64)) as u64;
            let (mut low, moved) = ([word(), word()], usize::from(rejects));
            let mut high = low;
            high[moved] = word();
            while low[moved].abs_diff(high[moved]) > 1 {
                let mut middle = low;
                middle[moved] = low[moved].midpoint(high[moved]);
                let same = defined(middle) == defined(low);
                *(if same { &mut low } else { &mut high }) = middle;
            }
            for words in [low, high] {
                let [first, second] = words.map(fraction);
                let found = if rejects {
                    under_envelope(trials, chance, first, second)
                } else {
                    by_inversion(&[trials; ABREAST], &[chance; ABREAST], &[first; ABREAST])[0]
                };
                assert!(found == UNSURE || found == defined(words));
            }
        }
    }

    #[test]
    fn the_error_bounds_the_distance_from_the_product_of_the_steps() {
        for chance in [1e-6, 0.01, 0.3, 0.5] {
            for mean in [10.0, 10.99, 37.5, 400.2, 9000.9] {
                let trials = f64::ceil(mean / chance);
                let peak = (trials + 1.0) * chance;
                let step = |k: i32| {
                    let k = f64::from(k);
                    ((trials + 1.0 - k) * chance / (k * (1.0 - chance))).ln()
                };
                let (mode, spread) = (peak as i32, (3.0 * (mean * (1.0 - chance)).sqrt()) as i32);
                for count in mode - spread..=mode + spread {
                    let exact = (mode + 1..=count).map(step).sum::<f64>()
                        - (count + 1..=mode).map(step).sum::<f64>();
                    let (ratio, error) = log_probability_ratio(count.into(), peak, chance);
                    assert!((ratio - exact).abs() <= error + 1e-13);
                    assert!(mean < 400.0 || error < 0.1);
                }
            }
        }
    }
}
