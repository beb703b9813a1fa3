//! The risk-coverage figures of a resample. The rows are one class, and their scores are negated,
//! so that the first row is the first to be answered.

use super::{Draw, Job, Rows};
use crate::error::require;
use crate::selective::curve::{Curve, Figure, Harmonics, Sums, aurc};
use crate::{Result, memory};

/// Gives the AURC of a perfect ranking, and then the figures that were asked for.
pub struct SelectiveJob<'a> {
    rows: Rows<'a>,
    /// The distinct losses, rising, and which of them each row has.
    levels: &'a [f64],
    level_of_row: &'a [u32],
    /// The number of cases that a weight of 1 stands for.
    unit: f64,
    figures: &'a [Figure],
    /// The distinct scores as the user gave them, and which of them each row has.
    scores: Vec<f64>,
    point_of_row: Vec<u32>,
    harmonics: Harmonics,
}

pub struct Scratch {
    by_score: Vec<Sums>,
    by_loss: Vec<Sums>,
}

impl<'a> SelectiveJob<'a> {
    pub fn new(
        rows: Rows<'a>,
        (levels, level_of_row): (&'a [f64], &'a [u32]),
        unit: f64,
        figures: &'a [Figure],
    ) -> Result<Self> {
        require(level_of_row.len() == rows.len(), "unequal lengths")?;
        let (mut scores, mut point_of_row) = (Vec::new(), memory::with_capacity(rows.len())?);
        for tied in rows.scores.chunk_by(|a, b| a == b) {
            point_of_row.resize(point_of_row.len() + tied.len(), scores.len() as u32);
            memory::push(&mut scores, 0.0 - tied[0])?;
        }
        Ok(Self {
            rows,
            levels,
            level_of_row,
            unit,
            figures,
            scores,
            point_of_row,
            harmonics: Harmonics::tabulated(rows.len())?,
        })
    }
}

impl Job for SelectiveJob<'_> {
    type Scratch = Scratch;

    fn rows(&self) -> &Rows<'_> {
        &self.rows
    }

    fn parts(&self) -> Vec<(&'static str, usize)> {
        vec![("perfect_aurc", 1), ("figures", self.figures.len())]
    }

    fn scratch(&self) -> Result<Scratch> {
        Ok(Scratch {
            by_score: memory::zeros(self.scores.len())?,
            by_loss: memory::zeros(self.levels.len())?,
        })
    }

    fn run(&self, draw: &Draw, scratch: &mut Scratch, values: &mut [f64]) -> Result<()> {
        let Scratch { by_score, by_loss } = scratch;
        by_loss.fill([0.0; 2]);
        let mut sums = [0.0; 2];
        for (row, (&point, &level)) in self.point_of_row.iter().zip(self.level_of_row).enumerate() {
            let (weight, level) = (draw.weight(row) * self.unit, level as usize);
            if let Some((loss, of_level)) = self.levels.get(level).zip(by_loss.get_mut(level)) {
                of_level[0] += weight;
                sums = [sums[0] + weight, sums[1] + weight * loss];
            }
            by_score[point as usize] = sums;
        }
        sums = [0.0; 2];
        for (of_level, loss) in by_loss.iter_mut().zip(self.levels) {
            sums = [sums[0] + of_level[0], sums[1] + of_level[0] * loss];
            *of_level = sums;
        }

        values[0] = aurc(by_loss, &self.harmonics);
        let curve = Curve {
            scores: &self.scores,
            sums: by_score,
        };
        for (value, &figure) in values[1..].iter_mut().zip(self.figures) {
            *value = curve.value(figure, &self.harmonics);
        }
        Ok(())
    }
}
