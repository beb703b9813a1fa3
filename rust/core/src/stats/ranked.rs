//! Both classes in the order of their scores, with running sums of their weights.

use super::OfRanks;
use crate::error::require;
use crate::thresholds::counts::{ByClass, Counts, NEG, POS};
use crate::{Result, memory};

/// How many entries of a class lie below a score, and how many do not lie above it.
pub type Span = [u32; 2];

/// Entries may be tied, and may have no weight.
pub struct Ranked<'a, S> {
    /// Each class's scores, rising.
    pub scores: [&'a [f64]; 2],
    /// For each class, the weight of its lowest `k` entries, for `k` from 0 to all.
    pub below: [&'a [S]; 2],
    /// For each class, where in it the score of each positive falls.
    pub spans: [&'a [Span]; 2],
}

/// What a point of a curve needs to know. It may be found only when it is asked for.
pub trait Ranks {
    fn totals(&self) -> ByClass;
    /// The weight below `score`, and that up to and including it.
    fn weight_around(&mut self, score: f64) -> [ByClass; 2];
    /// The first score at which the running sum of `class` is enough, if there is one.
    fn first_score(&mut self, class: usize, is_enough: impl Fn(f64) -> bool) -> Option<f64>;

    fn weight_below(&mut self, score: f64) -> ByClass {
        self.weight_around(score)[0]
    }
}

impl<S: Copy + Into<f64>> Ranks for &Ranked<'_, S> {
    fn totals(&self) -> ByClass {
        Ranked::totals(self)
    }

    fn first_score(&mut self, class: usize, is_enough: impl Fn(f64) -> bool) -> Option<f64> {
        let entry = self.below[class][1..].partition_point(|&sum| !is_enough(sum.into()));
        self.scores[class].get(entry).copied()
    }

    fn weight_around(&mut self, score: f64) -> [ByClass; 2] {
        let ranks = self.scores.map(|scores| {
            let below = scores.partition_point(|&other| other < score);
            // Most ties have one entry at most, and so need no second search.
            let rest = &scores[below..];
            let is_long = rest.get(1) == Some(&score);
            let searched = if is_long {
                rest.len()
            } else {
                rest.len().min(1)
            };
            [
                below,
                below + rest[..searched].partition_point(|&other| other <= score),
            ]
        });
        [0, 1].map(|side| [NEG, POS].map(|c| self.below[c][ranks[c][side]].into()))
    }
}

impl<S: Copy + Into<f64>> Ranked<'_, S> {
    pub fn totals(&self) -> ByClass {
        self.below.map(|sums| sums[sums.len() - 1].into())
    }

    /// For each positive: the weight of the positives before it and through it, and that of
    /// `class` below its score and not above it.
    #[inline]
    pub fn positives(&self, class: usize) -> impl Iterator<Item = ([f64; 2], [f64; 2])> {
        let sums = self.below[class];
        let sum_at = move |rank: u32| sums[rank as usize].into();
        let entries = self.below[POS].windows(2).zip(self.spans[class]);
        entries.map(move |(own, span)| ([own[0].into(), own[1].into()], span.map(sum_at)))
    }
}

/// The statistics of a score table, whose `counts` have a cut on each side of each of its `scores`.
pub fn of_table(scores: &[f64], counts: Counts, statistics: &[OfRanks]) -> Result<Vec<f64>> {
    require(counts.cuts() == scores.len() + 1, "the table is damaged")?;
    let sums = |class: usize| memory::collect((0..counts.cuts()).map(|k| counts.below(k)[class]));
    let (negatives, positives) = (sums(NEG)?, sums(POS)?);
    let spans = memory::collect((0..scores.len() as u32).map(|k| [k, k + 1]))?;
    let ranked = Ranked {
        scores: [scores; 2],
        below: [&negatives[..], &positives],
        spans: [&spans; 2],
    };
    memory::collect(statistics.iter().map(|each| each.value(&ranked)))
}
