//! The 2x3 table and the AUROC of a resample, at a fixed band or at one chosen anew.

use std::ops::Range;

use super::{Measure, Rows};
use crate::thresholds::counts::{ByClass, Counts, NEG, POS};
use crate::thresholds::cuts::Precision;
use crate::thresholds::rules::{Rule, choose};
use crate::{Result, memory};

#[derive(Clone, Copy)]
pub enum Choice {
    Fixed([f64; 2]),
    Anew(Rule, Precision),
}

/// Gives the AUROC and the six cells; with a rule, also both thresholds and the out-of-bag cells.
/// All but the AUROC are NaN where the rule finds no band.
pub struct BandMeasure<'a> {
    rows: Rows<'a>,
    choice: Choice,
    /// For each positive, how many negatives are below it, and how many are not above it.
    beaten: Vec<[u32; 2]>,
    /// For each distinct score, how many rows of each class are not above it. Only for a rule.
    steps: Vec<[u32; 2]>,
}

pub struct Scratch {
    /// For each class, the drawn weight of its lowest `k` rows.
    below: [Vec<f64>; 2],
    /// The count table of the scores that were drawn, and each one's position in `steps`.
    table: Vec<ByClass>,
    drawn: Vec<u32>,
}

impl<'a> BandMeasure<'a> {
    pub fn new(rows: Rows<'a>, choice: Choice) -> Result<Self> {
        let [negatives, positives] = rows.classes().map(|class| &rows.scores()[class]);
        let mut beaten = memory::with_capacity(positives.len())?;
        let keeps_steps = matches!(choice, Choice::Anew(..));
        let mut steps = memory::with_capacity(if keeps_steps { rows.len() } else { 0 })?;
        let (mut neg, mut pos) = (0, 0);
        while let Some(&score) = lesser(negatives.get(neg), positives.get(pos)) {
            let ties = |rest: &[f64]| {
                rest.iter()
                    .take_while(|s| s.to_bits() == score.to_bits() || **s == score)
                    .count()
            };
            let before = neg;
            neg += ties(&negatives[neg..]);
            pos += ties(&positives[pos..]);
            beaten.resize(pos, [before as u32, neg as u32]);
            if keeps_steps {
                steps.push([neg as u32, pos as u32]);
            }
        }
        Ok(Self {
            rows,
            choice,
            beaten,
            steps,
        })
    }

    fn auroc(&self, [negatives, positives]: &[Vec<f64>; 2]) -> f64 {
        let mut doubled = 0.0;
        for (sums, &[below, not_above]) in positives.windows(2).zip(&self.beaten) {
            doubled +=
                (sums[1] - sums[0]) * (negatives[below as usize] + negatives[not_above as usize]);
        }
        let pairs = negatives[negatives.len() - 1] * positives[positives.len() - 1];
        (doubled / pairs / 2.0).clamp(0.0, 1.0)
    }

    /// The rows of each cell, in the order of `3 * label + decision`.
    fn cells(&self, thresholds: [f64; 2]) -> [[Range<usize>; 3]; 2] {
        self.rows.classes().map(|class| {
            let scores = &self.rows.scores()[class.clone()];
            let [lower, upper] =
                thresholds.map(|t| class.start + scores.partition_point(|&score| score < t));
            [
                class.start..lower,
                upper..class.end,
                lower.min(upper)..upper,
            ]
        })
    }

    fn write_cells(
        &self,
        thresholds: [f64; 2],
        times: &[u8],
        below: &[Vec<f64>; 2],
        values: &mut [f64],
    ) {
        for (class, cells) in self.cells(thresholds).into_iter().enumerate() {
            let sum_before = |row: usize| below[class][row - cells[0].start];
            for (decision, rows) in cells.iter().cloned().enumerate() {
                let (start, end) = (sum_before(rows.start), sum_before(rows.end));
                // Beside far larger weights, a difference of sums would lose a small cell.
                values[3 * class + decision] = if end - start >= end * 1e-6 {
                    end - start
                } else {
                    rows.fold(0.0, |sum, row| sum + self.rows.drawn_weight(row, times))
                };
            }
        }
    }

    /// The thresholds that the rule would give if it saw only the resample.
    fn chosen(
        &self,
        rule: Rule,
        precision: Precision,
        scratch: &mut Scratch,
    ) -> Result<Option<[f64; 2]>> {
        let Scratch {
            below,
            table,
            drawn,
        } = scratch;
        let (mut scores, mut previous) = (0, [0.0; 2]);
        for (step, ranks) in self.steps.iter().enumerate() {
            let sums = [NEG, POS].map(|class| below[class][ranks[class] as usize]);
            (table[scores + 1], drawn[scores]) = (sums, step as u32);
            scores += usize::from((sums[NEG] != previous[NEG]) | (sums[POS] != previous[POS]));
            previous = sums;
        }
        let threshold = |cut: usize| match cut {
            0 => f64::NEG_INFINITY,
            _ if cut == scores => f64::INFINITY,
            _ => precision.midpoint(self.score_at(drawn[cut - 1]), self.score_at(drawn[cut])),
        };
        let pair = choose(Counts::new(&table[..=scores], scores + 1)?, rule)?;
        Ok(pair.map(|pair| [threshold(pair.lower), threshold(pair.upper)]))
    }

    fn score_at(&self, step: u32) -> f64 {
        let classes = self
            .rows
            .classes()
            .into_iter()
            .zip(self.steps[step as usize]);
        let highest =
            classes.filter_map(|(class, rank)| self.rows.scores()[class][..rank as usize].last());
        highest.fold(f64::NEG_INFINITY, |a, &b| a.max(b))
    }
}

fn lesser<'a>(first: Option<&'a f64>, second: Option<&'a f64>) -> Option<&'a f64> {
    first.filter(|&a| second.is_none_or(|b| a <= b)).or(second)
}

impl Measure for BandMeasure<'_> {
    type Scratch = Scratch;

    fn rows(&self) -> &Rows<'_> {
        &self.rows
    }

    fn width(&self) -> usize {
        match self.choice {
            Choice::Fixed(_) => 7,
            Choice::Anew(..) => 15,
        }
    }

    fn scratch(&self) -> Result<Scratch> {
        let [negatives, positives] = self
            .rows
            .classes()
            .map(|class| memory::zeros(class.len() + 1));
        Ok(Scratch {
            below: [negatives?, positives?],
            table: memory::zeros(self.steps.len() + 1)?,
            drawn: memory::zeros(self.steps.len())?,
        })
    }

    fn measure(&self, times: &[u8], scratch: &mut Scratch, values: &mut [f64]) -> Result<()> {
        for (class, below) in self.rows.classes().into_iter().zip(&mut scratch.below) {
            self.rows.accumulate(class, times, &mut below[1..]);
        }
        values.fill(f64::NAN);
        values[0] = self.auroc(&scratch.below);
        match self.choice {
            Choice::Fixed(thresholds) => {
                self.write_cells(thresholds, times, &scratch.below, &mut values[1..])
            }
            Choice::Anew(rule, precision) => {
                if let Some(thresholds) = self.chosen(rule, precision, scratch)? {
                    self.write_cells(thresholds, times, &scratch.below, &mut values[1..]);
                    values[7..9].copy_from_slice(&thresholds);
                    for (value, rows) in values[9..]
                        .iter_mut()
                        .zip(self.cells(thresholds).as_flattened())
                    {
                        *value = self.rows.out_of_bag(rows.clone(), times);
                    }
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resample_is_measured_as_its_repeated_rows_would_be() {
        // Drawn: negatives at 1, 1 and 3; positives at 3 and 6. Left out: a negative at 2.
        let rows = Rows::new(&[1.0, 2.0, 3.0, 3.0, 6.0], 3, None, None).unwrap();
        let choice = Choice::Anew(Rule::Rates([1.0; 2]), Precision::from_bits(64).unwrap());
        let (measure, mut values) = (BandMeasure::new(rows, choice).unwrap(), [0.0; 15]);
        measure
            .measure(
                &[2, 0, 1, 1, 1],
                &mut measure.scratch().unwrap(),
                &mut values,
            )
            .unwrap();
        assert_eq!(values[..9], [5.5 / 6.0, 2., 0., 1., 0., 1., 1., 2.0, 4.5]);
        assert_eq!(values[9..], [0., 0., 1., 0., 0., 0.]);
    }
}
