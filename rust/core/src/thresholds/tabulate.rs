//! From rows to the count table: sort each class apart, then merge. O(n log n).

use super::counts::{ByClass, NEG, POS};
use crate::error::require;
use crate::sort::{key_of, sort_by_key, value_of};
use crate::sum::PreciseSum;
use crate::{Result, Stop, memory};

/// Up to here, sums of whole numbers are exact.
const EXACT_BELOW: f64 = (1u64 << 53) as f64;
/// The key of a class that has run out. Only a NaN has it, and the callers refuse those.
const END: u64 = u64::MAX;

pub struct Table {
    /// The distinct scores that carry weight, rising. Cut `k` has the first `k` below it.
    pub scores: Vec<f64>,
    /// The planes of a [`super::counts::Counts`] with `scores.len() + 1` cuts.
    pub sums: Vec<ByClass>,
}

/// Tabulates rows of weight 1, of which `labels` marks the positives with 1.
pub fn unweighted(scores: &[f64], labels: &[u8], stop: &Stop) -> Result<Table> {
    require(scores.len() == labels.len(), "unequal lengths")?;
    // Negatives fill from the front and positives from the back. Writing both ends avoids a branch.
    let mut keys = memory::zeros::<u64>(scores.len())?;
    let (mut front, mut back) = (0, keys.len());
    for (&score, &label) in scores.iter().zip(labels) {
        let (key, positive) = (key_of(score), usize::from(label != 0));
        (keys[front], keys[back - 1]) = (key, key);
        front += 1 - positive;
        back -= positive;
    }
    let (negatives, positives) = keys.split_at_mut(front);
    let sorted = rayon::join(
        || sort_by_key(negatives, |&key| key, stop),
        || sort_by_key(positives, |&key| key, stop),
    );
    sorted.0.and(sorted.1)?;

    let mut distinct = memory::zeros::<f64>(scores.len())?;
    let mut sums = memory::zeros::<ByClass>(scores.len() + 1)?;
    let (mut neg, mut pos, mut found, mut previous) = (0, 0, 0, END);
    loop {
        let next_neg = negatives.get(neg).copied().unwrap_or(END);
        let next_pos = positives.get(pos).copied().unwrap_or(END);
        let key = next_neg.min(next_pos);
        if key == END {
            break;
        }
        neg += usize::from(next_neg == key);
        pos += usize::from(next_pos == key);
        found += usize::from(key != previous);
        previous = key;
        distinct[found - 1] = value_of(key);
        sums[found] = [neg as i64 as f64, pos as i64 as f64];
    }
    distinct.truncate(found);
    sums.truncate(found + 1);
    let scores = distinct;
    Ok(Table { scores, sums })
}

/// Tabulates rows that each give `weights[NEG]` to one class and `weights[POS]` to the other.
pub fn weighted(scores: &[f64], weights: [&[f64]; 2], stop: &Stop) -> Result<Table> {
    let same_length = weights.iter().all(|class| class.len() == scores.len());
    require(same_length, "unequal lengths")?;
    let (negatives, positives) = rayon::join(
        || sorted_class(scores, weights[NEG], stop),
        || sorted_class(scores, weights[POS], stop),
    );
    let (negatives, positives) = (negatives?, positives?);

    let mut rest = [&negatives[..], &positives[..]];
    let mut distinct = memory::with_capacity(scores.len())?;
    let mut cells = memory::with_capacity(scores.len())?;
    while let Some(key) = rest.iter().filter_map(|rows| Some(rows.first()?.0)).min() {
        let cell = rest.each_mut().map(|rows| {
            let mut sum = PreciseSum::default();
            while let Some((&(_, weight), later)) = rows.split_first().filter(|r| r.0.0 == key) {
                sum.add(weight);
                *rows = later;
            }
            sum.value
        });
        stop.check()?;
        memory::push(&mut distinct, value_of(key))?;
        memory::push(&mut cells, cell)?;
    }
    drop((negatives, positives));
    let (scores, sums) = (distinct, accumulate(&cells)?);
    Ok(Table { scores, sums })
}

/// Ties are ordered by weight, so that sums do not depend on the order of the rows.
fn sorted_class(scores: &[f64], weights: &[f64], stop: &Stop) -> Result<Vec<(u64, f64)>> {
    let present = scores.iter().zip(weights).filter(|(_, w)| **w > 0.0);
    let mut rows = memory::collect(present.map(|(&score, &weight)| (key_of(score), weight)))?;
    let both = |&(key, weight): &(u64, f64)| u128::from(key) << 64 | u128::from(weight.to_bits());
    sort_by_key(&mut rows, both, stop)?;
    Ok(rows)
}

/// The planes of a count table, from the weights between neighbouring cuts.
pub fn accumulate(cells: &[ByClass]) -> Result<Vec<ByClass>> {
    let weights = cells.as_flattened();
    let whole =
        weights.iter().sum::<f64>() < EXACT_BELOW && weights.iter().all(|&w| w == w as i64 as f64);
    let cuts = cells.len() + 1;
    let mut sums = memory::zeros::<ByClass>(if whole { cuts } else { 3 * cuts })?;
    if whole {
        for (cut, cell) in cells.iter().enumerate() {
            sums[cut + 1] = [NEG, POS].map(|class| sums[cut][class] + cell[class]);
        }
        return Ok(sums);
    }
    let [mut below, mut above] = [[PreciseSum::default(); 2]; 2];
    for (rising, falling) in (0..cells.len()).zip((0..cells.len()).rev()) {
        for class in [NEG, POS] {
            below[class].add(cells[rising][class]);
            above[class].add(cells[falling][class]);
        }
        sums[rising + 1] = below.map(|sum| sum.value);
        sums[cuts + falling] = above.map(|sum| sum.value);
        sums[2 * cuts + rising + 1] = below.map(|sum| sum.residue);
    }
    Ok(sums)
}
