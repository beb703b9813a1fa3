//! The figures of a risk-coverage curve. An estimate and its resamples both come from here.

use crate::{Result, memory};

/// The weight of the rows from one score up, and the weighted sum of their losses.
pub type Sums = [f64; 2];

/// A mean of equal losses can round to this much above them.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// In a resample, a point may repeat the sums of the one before, or have none.
#[derive(Clone, Copy)]
pub struct Curve<'a> {
    /// Falling, and as many as `sums`.
    pub scores: &'a [f64],
    pub sums: &'a [Sums],
}

#[derive(Clone, Copy)]
pub enum Figure {
    Aurc,
    Augrc,
    /// The largest coverage with at most this risk, or 0.
    CoverageAt(f64),
    /// The least score that is answered there, or infinity.
    ThresholdAt(f64),
    /// The risk at the least coverage from this one up.
    RiskAt(f64),
    /// Of the rows that reach this threshold, as is the next.
    Coverage(f64),
    Risk(f64),
}

impl Curve<'_> {
    pub fn value(self, figure: Figure, harmonics: &Harmonics) -> f64 {
        let total = self.through(self.sums.len())[0];
        let risk = |points| self.through(points)[1] / self.through(points)[0];
        let reaching = |threshold| self.scores.partition_point(|&score| score >= threshold);
        match figure {
            Figure::Aurc => aurc(self.sums, harmonics),
            Figure::Augrc => self.augrc(total),
            Figure::CoverageAt(most) => self.through(self.points_within(most))[0] / total,
            Figure::ThresholdAt(most) => {
                let answered = self.scores.iter().take(self.points_within(most));
                answered.last().copied().unwrap_or(f64::INFINITY)
            }
            Figure::RiskAt(least) => {
                let falls_short = |sums: &Sums| sums[0] == 0.0 || sums[0] / total < least;
                risk(self.sums.partition_point(falls_short) + 1)
            }
            Figure::Coverage(threshold) => self.through(reaching(threshold))[0] / total,
            Figure::Risk(threshold) => risk(reaching(threshold)),
        }
    }

    fn through(self, points: usize) -> Sums {
        let before = &self.sums[..points.min(self.sums.len())];
        before.last().copied().unwrap_or_default()
    }

    /// The fewest points that give the largest coverage with at most this risk.
    fn points_within(self, most: f64) -> usize {
        let meets = |&[weight, loss]: &Sums| loss / weight <= most + ROUNDING * most.abs();
        self.sums
            .iter()
            .rfind(|sums| meets(sums))
            .map_or(0, |last| {
                self.sums.partition_point(|sums| sums[0] < last[0]) + 1
            })
    }

    fn augrc(self, total: f64) -> f64 {
        let (mut area, mut before, scale) = (0.0, [0.0; 2], 1.0 / total);
        for &sums in self.sums {
            area += (sums[0] - before[0]) * scale * (sums[1] + before[1]);
            before = sums;
        }
        area / total / 2.0
    }
}

/// The mean over k of the risk of the top k rows, averaged over all orders of tied rows.
pub fn aurc(sums: &[Sums], harmonics: &Harmonics) -> f64 {
    let (mut area, mut before, mut harmonic_before) = (0.0, [0.0; 2], harmonics.at(0.0));
    for &[weight, loss] in sums {
        let (tied, tied_loss) = (weight - before[0], loss - before[1]);
        let mean = tied_loss / tied.max(f64::MIN_POSITIVE);
        let harmonic = harmonics.at(weight);
        // Rounding can hide a light row's weight and yet show its loss.
        let excess = if tied > 0.0 {
            before[1] - before[0] * mean
        } else {
            0.0
        };
        area += tied_loss + excess * (harmonic - harmonic_before);
        (before, harmonic_before) = ([weight, loss], harmonic);
    }
    area / before[0]
}

/// Harmonic numbers less Euler's constant, which is the digamma function one further on.
#[derive(Default)]
pub struct Harmonics(Vec<f64>);

impl Harmonics {
    /// The same values as the default, with those of whole numbers up to `most` looked up.
    pub fn tabulated(most: usize) -> Result<Self> {
        let values = memory::collect((0..=most).map(|count| digamma(count as f64 + 1.0)));
        Ok(Self(values?))
    }

    #[inline]
    fn at(&self, count: f64) -> f64 {
        let whole = count as i64;
        match self.0.get(whole as usize) {
            Some(&value) if whole as f64 == count => value,
            _ => digamma(count + 1.0),
        }
    }
}

/// From 1 up. The asymptotic series is good to the last digit from 20 on.
fn digamma(mut x: f64) -> f64 {
    let mut steps = 0.0;
    while (1.0..20.0).contains(&x) {
        steps += 1.0 / x;
        x += 1.0;
    }
    let (inverse, terms) = (
        1.0 / x,
        [132.0, -240.0, 252.0, -120.0, 12.0].map(f64::recip),
    );
    let series = terms
        .iter()
        .fold(0.0, |sum, term| (sum + term) * inverse * inverse);
    x.ln() - inverse / 2.0 - series - steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn harmonic_numbers_are_sums_of_reciprocals() {
        let (plain, table) = (Harmonics::default(), Harmonics::tabulated(30).unwrap());
        let mut sum = 0.0;
        for count in (1..60).map(f64::from) {
            sum += 1.0 / count;
            assert!((plain.at(count) - plain.at(0.0) - sum).abs() < 4e-15);
            assert_eq!(plain.at(count), table.at(count));
        }
        assert!((table.at(0.5) - table.at(0.0) - (2.0 - 4f64.ln())).abs() < 4e-15);
    }

    #[test]
    fn points_that_a_resample_left_out_change_nothing() {
        let drawn = Curve {
            scores: &[8.0, 6.0],
            sums: &[[3.0, 1.0], [5.0, 2.0]],
        };
        let with_gaps = Curve {
            scores: &[9.0, 8.0, 7.0, 6.0, 5.0],
            sums: &[[0., 0.], [3., 1.], [3., 1.], [5., 2.], [5., 2.]],
        };
        for (figure, expected) in [
            (Figure::Aurc, 0.355),
            (Figure::Augrc, 0.18),
            (Figure::CoverageAt(0.35), 0.6),
            (Figure::CoverageAt(0.05), 0.0),
            (Figure::ThresholdAt(0.35), 8.0),
            (Figure::RiskAt(0.0), 1.0 / 3.0),
            (Figure::RiskAt(0.7), 0.4),
            (Figure::Coverage(7.0), 0.6),
            (Figure::Risk(6.0), 0.4),
        ] {
            for curve in [drawn, with_gaps] {
                assert!((curve.value(figure, &Harmonics::default()) - expected).abs() < 1e-15);
            }
        }
    }
}
