//! The risk-coverage figures of a resample. The rows are one class, and their scores are negated,
//! so that the first row is the first to be answered.

use std::ops::Range;

use super::{Draw, Job, Rows, Sum};
use crate::error::require;
use crate::selective::areas::{Harmonics, Step, Totals};
use crate::selective::curve::{Curve, Figure, Sums, areas_under};
use crate::{Result, memory};

pub struct SelectiveJob<'a> {
    rows: Rows<'a>,
    /// The distinct losses, rising, and which of them each row has.
    levels: &'a [f64],
    level_of_row: &'a [u32],
    /// The number of cases that a weight of 1 stands for.
    unit: f64,
    figures: &'a [Figure],
    /// The rows whose loss is not 0: those that share their score with none, and the rest.
    lone: Vec<LoneRow>,
    tied: Vec<TiedRow>,
    /// The distinct scores as the user gave them, and where each one's rows end. Only for `figures`.
    scores: Vec<f64>,
    ends: Vec<u32>,
    harmonics: Harmonics,
}

/// Every resample reads all of these, so they have no padding.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct LoneRow {
    row: u32,
    loss: f64,
}

struct TiedRow {
    row: u32,
    /// The rows with its score.
    tie: Range<u32>,
    /// The number of lone rows since the last tied one. Sums take the rows in their order, since
    /// another would change the last bits of seeded results.
    after_lone: u32,
    loss: f64,
}

pub struct Scratch<S> {
    /// The drawn weight of the first `k` rows.
    answered: Vec<S>,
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
        let (mut lone, mut tied) = (Vec::new(), Vec::new());
        let (mut scores, mut ends, mut tie) = (Vec::new(), Vec::new(), 0..0);
        let mut after_lone = 0;
        for equal in rows.scores.chunk_by(|a, b| a == b) {
            tie = tie.end..tie.end + equal.len() as u32;
            for row in tie.clone() {
                let loss = levels.get(level_of_row[row as usize] as usize);
                let Some(&loss) = loss.filter(|&&loss| loss != 0.0) else {
                    continue;
                };
                if equal.len() == 1 {
                    memory::push(&mut lone, LoneRow { row, loss })?;
                    after_lone += 1;
                } else {
                    let (tie, after_lone) = (tie.clone(), std::mem::take(&mut after_lone));
                    memory::push(
                        &mut tied,
                        TiedRow {
                            row,
                            tie,
                            after_lone,
                            loss,
                        },
                    )?;
                }
            }
            if !figures.is_empty() {
                memory::push(&mut scores, 0.0 - equal[0])?;
                memory::push(&mut ends, tie.end)?;
            }
        }
        Ok(Self {
            rows,
            levels,
            level_of_row,
            unit,
            figures,
            lone,
            tied,
            scores,
            ends,
            harmonics: Harmonics::tabulated(rows.len())?,
        })
    }

    fn cases_and_loss(&self, draw: &Draw, row: usize) -> (f64, f64) {
        let loss = self.levels.get(self.level_of_row[row] as usize);
        (draw.weight(row) * self.unit, loss.copied().unwrap_or(0.0))
    }

    fn totals(&self, answered: &[impl Sum], total: f64) -> Totals {
        let (harmonics, mut totals) = (&self.harmonics, Totals::default());
        let cases = |rows: u32| answered[rows as usize].into() * self.unit;
        let step = |row: u32, tie: &Range<u32>, loss: f64| Step {
            loss: (cases(row + 1) - cases(row)) * loss,
            from: cases(tie.start),
            to: cases(tie.end),
        };
        let are_listed = self.rows.are_unweighted() && self.unit == 1.0 && harmonics.lists(total);
        let with_lone = |mut totals: Totals, rows: &[LoneRow]| {
            for &LoneRow { row, loss } in rows {
                if are_listed {
                    let ends = &answered[row as usize..row as usize + 2];
                    totals.add_listed(loss, [ends[0].index(), ends[1].index()], harmonics);
                } else {
                    totals.add(step(row, &(row..row + 1), loss), harmonics);
                }
            }
            totals
        };
        let mut lone = &self.lone[..];
        for tied in &self.tied {
            if tied.after_lone > 0 {
                let before = lone.split_off(..tied.after_lone as usize);
                totals = with_lone(totals, before.unwrap_or_default());
            }
            totals.add(step(tied.row, &tied.tie, tied.loss), harmonics);
        }
        with_lone(totals, lone)
    }

    fn sum_by_score(&self, draw: &Draw, by_score: &mut [Sums]) {
        let (mut sums, mut start) = ([0.0; 2], 0);
        for (point, &end) in by_score.iter_mut().zip(&self.ends) {
            for (cases, loss) in (start..end as usize).map(|row| self.cases_and_loss(draw, row)) {
                sums = [sums[0] + cases, sums[1] + cases * loss];
            }
            (*point, start) = (sums, end as usize);
        }
    }

    fn sum_by_loss(&self, draw: &Draw, [cases, loss]: Sums, by_loss: &mut [Sums]) {
        if self.levels == [0.0, 1.0] {
            return by_loss.copy_from_slice(&[[cases - loss, 0.0], [cases, loss]]);
        }
        by_loss.fill([0.0; 2]);
        for (row, &level) in self.level_of_row.iter().enumerate() {
            if let Some(of_level) = by_loss.get_mut(level as usize) {
                of_level[0] += draw.weight(row) * self.unit;
            }
        }
        let mut sums = [0.0; 2];
        for (of_level, loss) in by_loss.iter_mut().zip(self.levels) {
            sums = [sums[0] + of_level[0], sums[1] + of_level[0] * loss];
            *of_level = sums;
        }
    }
}

impl Job for SelectiveJob<'_> {
    type Scratch<S> = Scratch<S>;

    fn rows(&self) -> &Rows<'_> {
        &self.rows
    }

    fn parts(&self) -> Vec<(&'static str, usize)> {
        let single = ["aurc", "augrc", "mean_loss", "perfect_aurc"].map(|name| (name, 1));
        [&single[..], &[("figures", self.figures.len())]].concat()
    }

    fn scratch<S: Sum>(&self) -> Result<Scratch<S>> {
        Ok(Scratch {
            answered: memory::zeros(self.rows.len() + 1)?,
            by_score: memory::zeros(self.scores.len())?,
            by_loss: memory::zeros(self.levels.len())?,
        })
    }

    fn run<S: Sum>(&self, draw: &Draw, scratch: &mut Scratch<S>, values: &mut [f64]) -> Result<()> {
        let Scratch {
            answered,
            by_score,
            by_loss,
        } = scratch;
        S::accumulate(draw, 0..self.rows.len(), answered);
        let total = answered[self.rows.len()].into() * self.unit;
        let found = self.totals(answered, total).areas(total);
        self.sum_by_loss(draw, [total, total * found.mean_loss], by_loss);
        let perfect = areas_under(by_loss, &self.harmonics).aurc;
        values[..4].copy_from_slice(&[found.aurc, found.augrc, found.mean_loss, perfect]);

        self.sum_by_score(draw, by_score);
        let curve = Curve {
            scores: &self.scores,
            sums: by_score,
        };
        for (value, &figure) in values[4..].iter_mut().zip(self.figures) {
            *value = curve.value(figure);
        }
        Ok(())
    }
}
