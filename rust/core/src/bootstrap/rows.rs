//! The rows of one model in the order that resampling needs, and their weight in a resample.

use std::ops::Range;

use crate::error::require;
use crate::sort::{key_of, sort_by_key};
use crate::{Result, Stop, memory};

/// The positions of the negatives by rising score, then those of the positives.
///
/// Equal scores rise by `ties`. Its high halves settle nearly all, and keep the items small.
pub fn order(scores: &[f64], labels: &[u8], ties: &[u64], stop: &Stop) -> Result<Vec<u32>> {
    let rows = scores.len();
    let same_length = labels.len() == rows && ties.len() == rows;
    require(
        same_length && u32::try_from(rows).is_ok(),
        "unequal lengths, or too many rows",
    )?;
    let mut items = memory::zeros::<(u64, u32, u32)>(rows)?;
    let (mut front, mut back) = (0, rows);
    for row in 0..rows {
        let item = (key_of(scores[row]), (ties[row] >> 32) as u32, row as u32);
        let positive = usize::from(labels[row] != 0);
        (items[front], items[back - 1]) = (item, item);
        (front, back) = (front + 1 - positive, back - positive);
    }
    let (negatives, positives) = items.split_at_mut(front);
    let key = |&(score, tie, _): &(u64, u32, u32)| u128::from(score) << 32 | u128::from(tie);
    let sort = |class: &mut [(u64, u32, u32)]| {
        sort_by_key(class, key, stop)?;
        let runs = class.chunk_by_mut(|a, b| key(a) == key(b));
        runs.filter(|run| run.len() > 1).try_for_each(|run| {
            for item in &mut *run {
                item.1 = ties[item.2 as usize] as u32;
            }
            sort_by_key(run, |item| item.1, stop)
        })
    };
    let sorted = rayon::join(|| sort(negatives), || sort(positives));
    sorted.0.and(sorted.1)?;
    memory::collect(items.iter().map(|item| item.2))
}

/// Columns in the sequence that [`order`] gives.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub(super) scores: &'a [f64],
    negatives: usize,
    weights: Option<&'a [f64]>,
    /// Without these, row `k` is unit `k`.
    pub(super) units: Option<&'a [u32]>,
    /// For the rows of a score table: how many equal and independent cases each stands for.
    pub(super) repeats: Option<&'a [u64]>,
}

impl<'a> Rows<'a> {
    pub fn new(
        scores: &'a [f64],
        negatives: usize,
        weights: Option<&'a [f64]>,
        units: Option<&'a [u32]>,
        repeats: Option<&'a [u64]>,
    ) -> Result<Self> {
        let len = scores.len();
        let lengths = [
            weights.map_or(len, <[_]>::len),
            units.map_or(len, <[_]>::len),
            repeats.map_or(len, <[_]>::len),
        ];
        require(lengths == [len; 3] && negatives <= len, "unequal lengths")?;
        require(u32::try_from(len).is_ok(), "too many rows")?;
        Ok(Self {
            scores,
            negatives,
            weights,
            units,
            repeats,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.scores.len()
    }

    /// The rows of each class.
    pub(super) fn classes(&self) -> [Range<usize>; 2] {
        [0..self.negatives, self.negatives..self.len()]
    }

    pub(super) fn fit(&self, unit_count: usize) -> bool {
        let exist = |units: &[u32]| units.iter().all(|&unit| (unit as usize) < unit_count);
        self.units.map_or(self.len() == unit_count, exist)
    }

    pub(super) fn require_countable(&self) -> Result<()> {
        let mut repeats = self.repeats.unwrap_or_default().iter();
        let cases = repeats.try_fold(0u64, |sum, &n| sum.checked_add(n));
        require(cases.is_some_and(|n| n < 1 << 63), "too many cases")
    }

    pub(super) fn all_cases(&self) -> f64 {
        (self.repeats).map_or(self.len() as f64, |n| n.iter().map(|&n| n as f64).sum())
    }

    /// Whether each is one unit of weight 1.
    pub(super) fn are_plain(&self) -> bool {
        self.weights.is_none() && self.units.is_none() && self.repeats.is_none()
    }

    /// Whether each case has weight 1, so that a resample's sums are whole.
    pub(super) fn are_unweighted(&self) -> bool {
        self.weights.is_none()
    }

    /// That of one case.
    #[inline]
    pub(super) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    #[inline]
    pub(super) fn cases(&self, row: usize) -> f64 {
        self.repeats.map_or(1.0, |repeats| repeats[row] as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_come_apart_and_ties_follow_their_keys() {
        let found = order(
            &[2.0, 1.0, 2.0, 0.0, 2.0],
            &[0, 1, 0, 1, 0],
            &[9, 0, 4, 0, 1 << 32],
            &Stop::default(),
        );
        assert_eq!(found, Ok(vec![2, 0, 4, 3, 1]));
    }
}
