//! The 2x3 table of a resample, at a fixed band or at one chosen anew, and its other statistics.

use std::ops::Range;

use super::{Draw, Job, Rows, Sum};
use crate::rules::{Blocks, Extras, Rule, Scores, choose, choose_by_blocks};
use crate::stats::{OfRanks, Ranked, Span};
use crate::thresholds::counts::{ByClass, Counts, NEG, POS};
use crate::thresholds::cuts::Precision;
use crate::{Result, memory};

/// With fewer distinct scores than this, a rule is quicker to run on all of them than by blocks.
const SCORES_WORTH_BLOCKS: usize = 8000;

#[derive(Clone, Copy)]
pub enum Choice<'a> {
    Fixed([f64; 2]),
    Anew(Rule, Precision),
    /// What a rule in Python chose in each resample from number `first` on. NaN is no band.
    Listed {
        first: usize,
        bands: &'a [[f64; 2]],
    },
}

impl Choice<'_> {
    /// As [`Job::parts`].
    pub fn parts(&self, statistics: &[OfRanks]) -> Vec<(&'static str, usize)> {
        let is_chosen = usize::from(!matches!(self, Choice::Fixed(_)));
        vec![
            ("auroc", 1),
            ("statistics", statistics.len()),
            ("cells", 6),
            ("thresholds", 2 * is_chosen),
        ]
    }
}

/// Where a rule finds no band, the cells and thresholds are NaN.
pub struct BandJob<'a> {
    rows: Rows<'a>,
    choice: Choice<'a>,
    statistics: &'a [OfRanks],
    /// As [`Ranked::spans`]. The AUROC alone needs none among the positives.
    spans: [Vec<Span>; 2],
    /// Whether some positive has the score of a negative.
    classes_tie: bool,
    /// For each distinct score, how many rows of each class are not above it. Only for a rule.
    steps: Vec<[u32; 2]>,
}

pub struct Scratch<S> {
    /// For each class, the drawn weight of its lowest `k` rows.
    below: [Vec<S>; 2],
    /// The sums at the scores that were drawn, and each one's position in `steps`.
    table: Vec<ByClass>,
    drawn: Vec<u32>,
}

impl<'a> BandJob<'a> {
    pub fn new(rows: Rows<'a>, choice: Choice<'a>, statistics: &'a [OfRanks]) -> Result<Self> {
        let [negatives, positives] = rows.classes().map(|class| &rows.scores[class]);
        let spanned = [true, !statistics.is_empty()];
        let [first, second] =
            spanned.map(|wanted| memory::with_capacity(positives.len() * usize::from(wanted)));
        let mut spans: [Vec<Span>; 2] = [first?, second?];
        let keeps_steps = matches!(choice, Choice::Anew(..));
        let mut steps = memory::with_capacity(if keeps_steps { rows.len() } else { 0 })?;
        let (mut neg, mut pos) = (0, 0);
        while let Some(&score) = lesser(negatives.get(neg), positives.get(pos)) {
            let ties = |rest: &[f64]| {
                rest.iter()
                    .take_while(|s| s.to_bits() == score.to_bits() || **s == score)
                    .count()
            };
            let before = [neg as u32, pos as u32];
            neg += ties(&negatives[neg..]);
            pos += ties(&positives[pos..]);
            let after = [neg as u32, pos as u32];
            for class in [NEG, POS].into_iter().filter(|&class| spanned[class]) {
                spans[class].resize(pos, [before[class], after[class]]);
            }
            if keeps_steps {
                steps.push(after);
            }
        }
        Ok(Self {
            rows,
            choice,
            statistics,
            classes_tie: spans[NEG]
                .iter()
                .any(|[below, not_above]| below != not_above),
            spans,
            steps,
        })
    }

    fn auroc(&self, draw: &Draw, ranked: &Ranked<impl Sum>) -> f64 {
        if !self.rows.are_plain() {
            return OfRanks::Auroc.value(ranked);
        }
        // The same sum in whole numbers. Fewer than 2^32 rows keep it below 2^63.
        let times = &draw.of_single_rows()[self.rows.classes()[POS].clone()];
        let wins = |side: usize| -> u64 {
            let beaten = |span: &Span| ranked.below[NEG][span[side] as usize].index() as u64;
            let positives = times.iter().zip(&self.spans[NEG]);
            positives
                .map(|(&times, span)| u64::from(times) * beaten(span))
                .sum()
        };
        let doubled = if self.classes_tie {
            wins(0) + wins(1)
        } else {
            2 * wins(0)
        };
        let [negatives, positives] = ranked.totals();
        doubled as f64 / (negatives * positives) / 2.0
    }

    /// The rows of each cell, in the order of `3 * label + decision`.
    fn cells(&self, thresholds: [f64; 2]) -> [[Range<usize>; 3]; 2] {
        self.rows.classes().map(|class| {
            let scores = &self.rows.scores[class.clone()];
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
        draw: &Draw,
        below: &[Vec<impl Sum>; 2],
        values: &mut [f64],
    ) {
        for (class, cells) in self.cells(thresholds).into_iter().enumerate() {
            let sum_before = |row: usize| -> f64 { below[class][row - cells[0].start].into() };
            for (decision, rows) in cells.iter().cloned().enumerate() {
                let (start, end) = (sum_before(rows.start), sum_before(rows.end));
                // Beside far larger weights, a difference of sums would lose a small cell.
                values[3 * class + decision] = if end - start >= end * 1e-6 {
                    end - start
                } else {
                    rows.fold(0.0, |sum, row| sum + draw.weight(row))
                };
            }
        }
    }

    /// The thresholds that the rule would give if it saw only the resample.
    fn chosen(
        &self,
        rule: Rule,
        precision: Precision,
        scratch: &mut Scratch<impl Sum>,
    ) -> Result<Option<[f64; 2]>> {
        let Scratch {
            below,
            table,
            drawn,
        } = scratch;
        if self.steps.len() >= SCORES_WORTH_BLOCKS && !rule.reads_every_score() {
            return choose_by_blocks(&mut Resampled { job: self, below }, precision, rule);
        }
        let (mut scores, mut previous) = (0, [0.0; 2]);
        for (step, ranks) in self.steps.iter().enumerate() {
            let sums = [NEG, POS].map(|class| below[class][ranks[class] as usize].into());
            (table[scores + 1], drawn[scores]) = (sums, step as u32);
            scores += usize::from((sums[NEG] != previous[NEG]) | (sums[POS] != previous[POS]));
            previous = sums;
        }
        let above = &|cut: usize| self.score_at(drawn[cut]);
        let counts = Counts::new(&table[..=scores], scores + 1)?;
        choose(counts, Scores { above, precision }, rule, Extras::default())
    }

    fn score_at(&self, step: u32) -> f64 {
        let classes = self
            .rows
            .classes()
            .into_iter()
            .zip(self.steps[step as usize]);
        let highest =
            classes.filter_map(|(class, rank)| self.rows.scores[class][..rank as usize].last());
        highest.fold(f64::NEG_INFINITY, |a, &b| a.max(b))
    }
}

/// The running sums of a resample. A block is the steps from its first number up to its second.
struct Resampled<'a, S> {
    job: &'a BandJob<'a>,
    below: &'a [Vec<S>; 2],
}

impl<S: Sum> Blocks for Resampled<'_, S> {
    type Block = [usize; 2];

    fn whole(&self) -> [usize; 2] {
        [0, self.job.steps.len()]
    }

    fn ends(&self, block: [usize; 2]) -> [ByClass; 2] {
        block.map(|steps| {
            let ranks = steps.checked_sub(1).map_or([0; 2], |k| self.job.steps[k]);
            [NEG, POS].map(|class| self.below[class][ranks[class] as usize].into())
        })
    }

    fn has_one_score(&self, [start, end]: [usize; 2]) -> bool {
        end - start < 2
    }

    fn halves(&mut self, [start, end]: [usize; 2]) -> Option<[[usize; 2]; 2]> {
        let middle = start.midpoint(end);
        (start < middle).then_some([[start, middle], [middle, end]])
    }

    fn score(&self, block: [usize; 2]) -> f64 {
        self.job.score_at(block[0] as u32)
    }
}

fn lesser<'a>(first: Option<&'a f64>, second: Option<&'a f64>) -> Option<&'a f64> {
    first.filter(|&a| second.is_none_or(|b| a <= b)).or(second)
}

impl Job for BandJob<'_> {
    type Scratch<S> = Scratch<S>;

    fn rows(&self) -> &Rows<'_> {
        &self.rows
    }

    fn parts(&self) -> Vec<(&'static str, usize)> {
        self.choice.parts(self.statistics)
    }

    fn scratch<S: Sum>(&self) -> Result<Scratch<S>> {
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

    fn run<S: Sum>(&self, draw: &Draw, scratch: &mut Scratch<S>, values: &mut [f64]) -> Result<()> {
        for (class, below) in self.rows.classes().into_iter().zip(&mut scratch.below) {
            S::accumulate(draw, class, below);
        }
        let ranked = Ranked {
            scores: self.rows.classes().map(|class| &self.rows.scores[class]),
            below: scratch.below.each_ref().map(Vec::as_slice),
            spans: self.spans.each_ref().map(Vec::as_slice),
        };
        let (of_ranks, of_band) = values.split_at_mut(1 + self.statistics.len());
        of_ranks[0] = self.auroc(draw, &ranked);
        for (value, statistic) in of_ranks[1..].iter_mut().zip(self.statistics) {
            *value = statistic.value(&ranked);
        }

        of_band.fill(f64::NAN);
        let band = match self.choice {
            Choice::Fixed(band) => Some(band),
            Choice::Anew(rule, precision) => self.chosen(rule, precision, scratch)?,
            Choice::Listed { first, bands } => {
                bands.get(draw.number().wrapping_sub(first)).copied()
            }
        };
        let Some(band) = band.filter(|band| band[0] <= band[1]) else {
            return Ok(());
        };
        let (cells, of_choice) = of_band.split_at_mut(6);
        self.write_cells(band, draw, &scratch.below, cells);
        if let Some(thresholds) = of_choice.first_chunk_mut() {
            *thresholds = band;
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
        let rows = Rows::new(&[1.0, 2.0, 3.0, 3.0, 6.0], 3, None, None, None).unwrap();
        let targets = crate::rules::Targets {
            rates: [Some(1.0); 2],
            ..Default::default()
        };
        let choice = Choice::Anew(Rule::Targets(targets), Precision::from_bits(64).unwrap());
        let (job, mut values) = (BandJob::new(rows, choice, &[]).unwrap(), [0.0; 9]);
        let draw = Draw::new(rows, &[5], [0; 32])
            .unwrap()
            .with_times(&[2, 0, 1, 1, 1]);
        let mut scratch = job.scratch::<u32>().unwrap();
        job.run(&draw, &mut scratch, &mut values).unwrap();
        assert_eq!(values, [5.5 / 6.0, 2., 0., 1., 0., 1., 1., 2.0, 4.5]);
    }
}
