//! The figures of a risk-coverage curve. An estimate and its resamples both come from here.

use rayon::prelude::*;

use super::areas::{Areas, Harmonics, Step, Totals};
use crate::CHUNK;

/// The weight of the rows from one score up, and the weighted sum of their losses.
pub type Sums = [f64; 2];

/// A mean of equal losses can round to this much above them.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// This many points in a row with no tie among them share one logarithm.
const PIECE: usize = 256;

/// In a resample, a point may repeat the sums of the one before, or have none.
#[derive(Clone, Copy)]
pub struct Curve<'a> {
    /// Falling, and as many as `sums`.
    pub scores: &'a [f64],
    pub sums: &'a [Sums],
}

#[derive(Clone, Copy)]
pub enum Figure {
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
    pub fn value(self, figure: Figure) -> f64 {
        let total = self.through(self.sums.len())[0];
        let risk = |points| self.through(points)[1] / self.through(points)[0];
        let reaching = |threshold| self.scores.partition_point(|&score| score >= threshold);
        match figure {
            Figure::CoverageAt(most) => self.through(self.points_within(most))[0] / total,
            Figure::ThresholdAt(most) => {
                let mut answered = self.scores.iter().take(self.points_within(most));
                answered.next_back().copied().unwrap_or(f64::INFINITY)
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
}

pub fn areas_under(sums: &[Sums], harmonics: &Harmonics) -> Areas {
    let starts = (0..sums.len()).step_by(CHUNK);
    areas_of(
        starts.map(|start| chunk_totals(sums, start, harmonics)),
        sums,
    )
}

/// The same to the last bit, on all threads.
pub fn areas_under_in_parallel(sums: &[Sums]) -> Areas {
    let starts = (0..sums.len()).into_par_iter().step_by(CHUNK);
    let chunks = starts.map(|start| chunk_totals(sums, start, &Harmonics::default()));
    areas_of(chunks.collect::<Vec<_>>().into_iter(), sums)
}

fn areas_of(chunks: impl Iterator<Item = Totals>, sums: &[Sums]) -> Areas {
    let totals = chunks.fold(Totals::default(), Totals::plus);
    totals.areas(sums.last().map_or(0.0, |last| last[0]))
}

fn chunk_totals(sums: &[Sums], start: usize, harmonics: &Harmonics) -> Totals {
    let (mut totals, end) = (Totals::default(), sums.len().min(start + CHUNK));
    for (first, points) in (start..).step_by(PIECE).zip(sums[start..end].chunks(PIECE)) {
        let before = sums[..first].last().copied().unwrap_or_default();
        let steps = points.iter().scan(before, |before, &after| {
            let [from, earlier] = std::mem::replace(before, after);
            let (loss, to) = (after[1] - earlier, after[0]);
            Some(Step { loss, from, to })
        });
        if steps.clone().all(|step| step.to - step.from == 1.0) {
            totals.add_singles(steps.map(|step| step.loss), before[0]);
        } else {
            let lossy = steps.filter(|step| step.loss != 0.0 && step.to > step.from);
            lossy.for_each(|step| totals.add(step, harmonics));
        }
    }
    totals
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let found = areas_under(with_gaps.sums, &Harmonics::default());
        assert!((found.aurc - 0.355).abs() + (found.augrc - 0.18).abs() < 1e-14);
        for (figure, expected) in [
            (Figure::CoverageAt(0.35), 0.6),
            (Figure::CoverageAt(0.05), 0.0),
            (Figure::ThresholdAt(0.35), 8.0),
            (Figure::RiskAt(0.0), 1.0 / 3.0),
            (Figure::RiskAt(0.7), 0.4),
            (Figure::Coverage(7.0), 0.6),
            (Figure::Risk(6.0), 0.4),
        ] {
            for curve in [drawn, with_gaps] {
                assert!((curve.value(figure) - expected).abs() < 1e-15);
            }
        }
    }
}
