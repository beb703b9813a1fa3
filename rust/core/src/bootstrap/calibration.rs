//! The ECE and the Brier score of a resample. The rows' scores are probabilities of a positive.

use super::{Measure, Rows};
use crate::error::require;
use crate::{Result, memory};

pub struct CalibrationMeasure<'a> {
    rows: Rows<'a>,
    bin_of_row: &'a [u32],
    bins: usize,
}

impl<'a> CalibrationMeasure<'a> {
    pub fn new(rows: Rows<'a>, bin_of_row: &'a [u32]) -> Result<Self> {
        require(bin_of_row.len() == rows.len(), "unequal lengths")?;
        let bins = bin_of_row.iter().max().map_or(0, |&last| last as usize + 1);
        Ok(Self {
            rows,
            bin_of_row,
            bins,
        })
    }
}

impl Measure for CalibrationMeasure<'_> {
    /// Each bin's outcomes minus its predictions.
    type Scratch = Vec<f64>;

    fn rows(&self) -> &Rows<'_> {
        &self.rows
    }

    fn width(&self) -> usize {
        2
    }

    fn scratch(&self) -> Result<Vec<f64>> {
        memory::zeros(self.bins)
    }

    fn measure(&self, times: &[u8], gaps: &mut Vec<f64>, values: &mut [f64]) -> Result<()> {
        gaps.fill(0.0);
        let (mut total, mut squares) = (0.0, 0.0);
        for (class, outcome) in self.rows.classes().into_iter().zip([0.0, 1.0]) {
            for row in class {
                let weight = self.rows.drawn_weight(row, times);
                let error = outcome - self.rows.scores()[row];
                gaps[self.bin_of_row[row] as usize] += weight * error;
                squares += weight * error * error;
                total += weight;
            }
        }
        values[0] = gaps.iter().map(|gap| gap.abs()).sum::<f64>() / total;
        values[1] = squares / total;
        Ok(())
    }
}
