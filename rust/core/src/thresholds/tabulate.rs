//! From rows to the count table: sort each class apart, then merge.

use rayon::prelude::*;

use super::counts::{ByClass, NEG, POS};
use super::walk::first_where;
use crate::error::require;
use crate::sort::{key_of, sort_by_key, value_of};
use crate::sum::PreciseSum;
use crate::{CHUNK, Result, Stop, memory, radix};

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
    require(
        u32::try_from(scores.len()).is_ok(),
        "more than 2^32 - 1 rows",
    )?;
    // Negatives fill from the front and positives from the back. Writing both ends avoids a branch.
    let mut keys = memory::zeros::<u64>(scores.len())?;
    let (mut front, mut back) = (0, keys.len());
    for (&score, &label) in scores.iter().zip(labels) {
        let (key, positive) = (key_of(score), usize::from(label != 0));
        (keys[front], keys[back - 1]) = (key, key);
        front += 1 - positive;
        back -= positive;
    }
    let mut sorted = memory::zeros(keys.len())?;
    let (unsorted, classes) = (keys.split_at_mut(front), sorted.split_at_mut(front));
    let outcomes = rayon::join(
        || radix::sort_into(unsorted.0, classes.0, stop),
        || radix::sort_into(unsorted.1, classes.1, stop),
    );
    outcomes.0.and(outcomes.1)?;
    merge([classes.0, classes.1], bytemuck::cast_vec(keys), stop)
}

/// Merges the sorted classes a piece at a time, using `scores` for the table's scores.
fn merge(classes: [&[u64]; 2], mut scores: Vec<f64>, stop: &Stop) -> Result<Table> {
    const PIECE: usize = 4 * CHUNK;
    let mut sums = memory::zeros::<ByClass>(scores.len() + 1)?;
    let pieces = scores
        .par_chunks_mut(PIECE)
        .zip(sums[1..].par_chunks_mut(PIECE));
    let sizes: Result<Vec<usize>> = (pieces.enumerate())
        .map(|(number, (scores, sums))| {
            stop.check()?;
            Ok(merge_piece(classes, number * PIECE, scores, sums))
        })
        .collect();

    // Ties leave a gap at the end of a piece, and may go on in the next.
    let mut found = 0;
    for (start, size) in (0..).step_by(PIECE).zip(sizes?) {
        found -= usize::from(found > 0 && scores[found - 1] == scores[start]);
        if found < start {
            scores.copy_within(start..start + size, found);
            sums.copy_within(start + 1..start + size + 1, found + 1);
        }
        found += size;
    }
    scores.truncate(found);
    sums.truncate(found + 1);
    Ok(Table { scores, sums })
}

/// Tabulates `scores.len()` rows from rank `start` on, and returns how many scores they have.
fn merge_piece(
    [negatives, positives]: [&[u64]; 2],
    start: usize,
    scores: &mut [f64],
    sums: &mut [ByClass],
) -> usize {
    let is_past = |neg: usize| negatives[neg] > positives[start - neg - 1];
    let mut neg = first_where(
        start.saturating_sub(positives.len()),
        start.min(negatives.len()),
        is_past,
    );
    let (mut found, mut previous) = (0, None);
    for rank in start..start + scores.len() {
        let next_neg = negatives.get(neg).copied().unwrap_or(END);
        let next_pos = positives
            .get(rank.wrapping_sub(neg))
            .copied()
            .unwrap_or(END);
        let key = next_neg.min(next_pos);
        neg += usize::from(next_neg <= next_pos);
        found += usize::from(previous.replace(key) != Some(key));
        scores[found - 1] = value_of(key);
        sums[found - 1] = [neg as i64 as f64, (rank as i64 + 1 - neg as i64) as f64];
    }
    found
}

/// For each distinct score and each class, what its rows add up to.
pub struct Tallies {
    pub scores: Vec<f64>,
    pub weights: Vec<ByClass>,
    pub rows: Vec<ByClass>,
    pub squares: Vec<ByClass>,
    pub largest: Vec<ByClass>,
}

/// Tabulates rows that each give `weights[NEG]` to one class and `weights[POS]` to the other.
pub fn weighted(scores: &[f64], weights: [&[f64]; 2], stop: &Stop) -> Result<Tallies> {
    let same_length = weights.iter().all(|class| class.len() == scores.len());
    require(same_length, "unequal lengths")?;
    let (negatives, positives) = rayon::join(
        || sorted_class(scores, weights[NEG], stop),
        || sorted_class(scores, weights[POS], stop),
    );
    let (negatives, positives) = (negatives?, positives?);

    let mut rest = [&negatives[..], &positives[..]];
    let column = || memory::with_capacity(scores.len());
    let mut found = Tallies {
        scores: memory::with_capacity(scores.len())?,
        weights: column()?,
        rows: column()?,
        squares: column()?,
        largest: column()?,
    };
    while let Some(key) = rest.iter().filter_map(|rows| Some(rows.first()?.0)).min() {
        let tied = rest.each_mut().map(|rows| {
            let count = rows.iter().take_while(|row| row.0 == key).count();
            rows.split_off(..count).unwrap_or_default()
        });
        let weights = tied.map(|rows| {
            let mut sum = PreciseSum::default();
            rows.iter().for_each(|row| sum.add(row.1));
            sum.value
        });
        let squares = tied.map(|rows| rows.iter().fold(0.0, |sum, row| sum + row.1 * row.1));
        let largest = tied.map(|rows| rows.last().map_or(0.0, |row| row.1));
        stop.check()?;
        memory::push(&mut found.scores, value_of(key))?;
        memory::push(&mut found.weights, weights)?;
        memory::push(&mut found.rows, tied.map(|rows| rows.len() as f64))?;
        memory::push(&mut found.squares, squares)?;
        memory::push(&mut found.largest, largest)?;
    }
    Ok(found)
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
