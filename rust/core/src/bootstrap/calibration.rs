//! The ECE and the Brier score of a resample. The rows' scores are probabilities of a positive.

use super::{Measure, Rows};
use crate::error::require;
use crate::{Result, memory};

/// Gives the ECE, the Brier score, and the ECE that the resample would show if the sample were
/// perfectly calibrated.
pub struct CalibrationMeasure<'a> {
    rows: Rows<'a>,
    bin_of_row: &'a [u32],
    /// The gaps of the sample itself.
    observed: Vec<f64>,
}

impl<'a> CalibrationMeasure<'a> {
    pub fn new(rows: Rows<'a>, bin_of_row: &'a [u32]) -> Result<Self> {
        require(bin_of_row.len() == rows.len(), "unequal lengths")?;
        let bins = bin_of_row.iter().max().map_or(0, |&last| last as usize + 1);
        let mut measure = Self {
            rows,
            bin_of_row,
            observed: Vec::new(),
        };
        let mut observed = memory::zeros(bins)?;
        measure.score(|row| rows.weight(row), &mut observed);
        measure.observed = observed;
        Ok(measure)
    }

    /// Returns the Brier score. `gaps` gets each bin's outcomes minus predictions, over all weight.
    fn score(&self, weight_of: impl Fn(usize) -> f64, gaps: &mut [f64]) -> f64 {
        gaps.fill(0.0);
        let (mut total, mut squares) = (0.0, 0.0);
        for (class, outcome) in self.rows.classes().into_iter().zip([0.0, 1.0]) {
            for row in class {
                let (weight, error) = (weight_of(row), outcome - self.rows.scores()[row]);
                gaps[self.bin_of_row[row] as usize] += weight * error;
                squares += weight * error * error;
                total += weight;
            }
        }
        gaps.iter_mut().for_each(|gap| *gap /= total);
        squares / total
    }
}

impl Measure for CalibrationMeasure<'_> {
    type Scratch = Vec<f64>;

    fn rows(&self) -> &Rows<'_> {
        &self.rows
    }

    fn width(&self) -> usize {
        3
    }

    fn scratch(&self) -> Result<Vec<f64>> {
        memory::zeros(self.observed.len())
    }

    fn measure(&self, times: &[u8], gaps: &mut Vec<f64>, values: &mut [f64]) -> Result<()> {
        values[1] = self.score(|row| self.rows.drawn_weight(row, times), gaps);
        values[0] = gaps.iter().map(|gap| gap.abs()).sum();
        values[2] = gaps
            .iter()
            .zip(&self.observed)
            .map(|(a, b)| (a - b).abs())
            .sum();
        Ok(())
    }
}
