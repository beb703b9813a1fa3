//! The ECE and the Brier score of a resample. The rows' scores are probabilities of a positive.

use super::{Draw, Job, Rows};
use crate::error::require;
use crate::{Result, memory};

/// Supposed truths have 0, 1, ... `STEPS - 1` parts in `STEPS` of the sample's ECE.
const STEPS: usize = 4;

/// Gives the Brier score, then the ECE that the resample's noise would give under each supposed
/// truth, and last the resample's own ECE.
pub struct CalibrationJob<'a> {
    rows: Rows<'a>,
    bin_of_row: &'a [u32],
    /// For each supposed truth, the part of each of the sample's gaps that it calls noise.
    removed: Vec<Vec<f64>>,
}

impl<'a> CalibrationJob<'a> {
    pub fn new(rows: Rows<'a>, bin_of_row: &'a [u32]) -> Result<Self> {
        require(bin_of_row.len() == rows.len(), "unequal lengths")?;
        let bins = bin_of_row.iter().max().map_or(0, |&last| last as usize + 1);
        let mut job = Self {
            rows,
            bin_of_row,
            removed: Vec::new(),
        };
        let (mut gaps, mut spreads) = (memory::zeros(bins)?, memory::zeros::<f64>(bins)?);
        job.score(|row| rows.cases(row) * rows.weight(row), &mut gaps);
        job.for_each_error(|row, bin, error| {
            spreads[bin] += rows.cases(row) * (rows.weight(row) * error).powi(2)
        });
        spreads.iter_mut().for_each(|sum| *sum = sum.sqrt());
        for kept in 0..STEPS {
            let share = 1.0 - kept as f64 / STEPS as f64;
            job.removed.push(as_noise(share, &gaps, &spreads)?);
        }
        Ok(job)
    }

    /// Visits each row with its bin, and its outcome minus its prediction.
    fn for_each_error(&self, mut visit: impl FnMut(usize, usize, f64)) {
        for (class, outcome) in self.rows.classes().into_iter().zip([0.0, 1.0]) {
            for row in class {
                let bin = self.bin_of_row[row] as usize;
                visit(row, bin, outcome - self.rows.scores[row]);
            }
        }
    }

    /// Returns the Brier score. `gaps` gets each bin's outcomes minus predictions, over all weight.
    fn score(&self, weight_of: impl Fn(usize) -> f64, gaps: &mut [f64]) -> f64 {
        gaps.fill(0.0);
        let (mut total, mut squares) = (0.0, 0.0);
        self.for_each_error(|row, bin, error| {
            let weight = weight_of(row);
            gaps[bin] += weight * error;
            squares += weight * error * error;
            total += weight;
        });
        gaps.iter_mut().for_each(|gap| *gap /= total);
        squares / total
    }
}

/// Parts of `gaps` that make up `share` of their absolute sum. Each is the same multiple of its
/// bin's spread, or else the whole gap, so the gaps that noise explains best go first.
fn as_noise(share: f64, gaps: &[f64], spreads: &[f64]) -> Result<Vec<f64>> {
    let bins = || gaps.iter().zip(spreads);
    let parts = |times: f64| bins().map(move |(gap, s)| gap.abs().min(times * s).copysign(*gap));
    let wanted = share * gaps.iter().map(|gap| gap.abs()).sum::<f64>();
    let ratios = bins().filter(|(_, s)| **s > 0.0).map(|(g, s)| g.abs() / s);
    let (mut low, mut high) = (0.0, ratios.fold(0.0, f64::max));
    for _ in 0..30 {
        let middle = f64::midpoint(low, high);
        if parts(middle).map(f64::abs).sum::<f64>() < wanted {
            low = middle;
        } else {
            high = middle;
        }
    }
    memory::collect(parts(high))
}

impl Job for CalibrationJob<'_> {
    type Scratch<S> = Vec<f64>;

    fn rows(&self) -> &Rows<'_> {
        &self.rows
    }

    fn parts(&self) -> Vec<(&'static str, usize)> {
        vec![("brier", 1), ("ece_under_truths", STEPS), ("ece", 1)]
    }

    fn scratch<S>(&self) -> Result<Vec<f64>> {
        memory::zeros(self.removed[0].len())
    }

    fn run<S>(&self, draw: &Draw, gaps: &mut Vec<f64>, values: &mut [f64]) -> Result<()> {
        values[0] = self.score(|row| draw.weight(row), gaps);
        for (value, removed) in values[1..].iter_mut().zip(&self.removed) {
            *value = gaps.iter().zip(removed).map(|(a, b)| (a - b).abs()).sum();
        }
        values[STEPS + 1] = gaps.iter().map(|gap| gap.abs()).sum();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_that_are_small_for_their_spread_go_first() {
        let (gaps, spreads) = ([1.0, -7.0, 0.0], [4.0, 2.0, 0.0]);
        for (share, expected) in [(0.5, [1.0, -3.0, 0.0]), (1.0, gaps)] {
            let parts = as_noise(share, &gaps, &spreads).unwrap();
            assert!((0..3).all(|bin| (parts[bin] - expected[bin]).abs() < 1e-6));
        }
    }
}
