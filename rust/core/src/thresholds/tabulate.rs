//! From rows to the count table.

use rayon::prelude::*;

use super::counts::{ByClass, NEG, POS};
use crate::classes::{Classes, edges};
use crate::error::require;
use crate::real::Real;
use crate::sort::{key_of, sort_by_key, value_of};
use crate::sum::PreciseSum;
use crate::{CHUNK, Result, Stop, memory};

/// Up to here, sums of whole numbers are exact.
const EXACT_BELOW: f64 = (1u64 << 53) as f64;

pub struct Table {
    /// The distinct scores that carry weight, rising. Cut `k` has the first `k` below it.
    pub scores: Vec<f64>,
    /// The planes of a [`super::counts::Counts`] with `scores.len() + 1` cuts.
    pub sums: Vec<ByClass>,
}

/// Tabulates rows of weight 1 by merging the two classes.
pub fn unweighted<T: Real>(classes: Classes<T>, stop: &Stop) -> Result<Table> {
    let rows = classes[NEG].len() + classes[POS].len();
    let (mut scores, mut sums) = (memory::zeros(rows)?, memory::zeros(rows + 1)?);
    let larger = classes[NEG].len().max(classes[POS].len());
    let edges = edges(
        classes,
        larger.div_ceil(rayon::current_num_threads()).max(CHUNK),
    );

    // Each piece has room for all its rows, and the gaps that ties leave are closed afterwards.
    let (mut free_scores, mut free_sums, mut pieces) = (&mut scores[..], &mut sums[1..], vec![]);
    for (start, end) in edges.iter().zip(&edges[1..]) {
        let rows = end[NEG] + end[POS] - start[NEG] - start[POS];
        let scores = free_scores.split_off_mut(..rows).unwrap_or_default();
        let sums = free_sums.split_off_mut(..rows).unwrap_or_default();
        pieces.push((
            [NEG, POS].map(|c| &classes[c][..end[c]]),
            *start,
            scores,
            sums,
        ));
    }
    let lengths: Vec<usize> = (pieces.into_par_iter())
        .map(|(classes, start, scores, sums)| merge(classes, start, scores, sums, stop))
        .collect::<Result<_>>()?;
    let mut distinct = 0;
    for (edge, length) in edges.iter().zip(lengths) {
        let start = edge[NEG] + edge[POS];
        if distinct < start {
            scores.copy_within(start..start + length, distinct);
            sums[1..].copy_within(start..start + length, distinct);
        }
        distinct += length;
    }
    scores.truncate(distinct);
    sums.truncate(distinct + 1);
    Ok(Table { scores, sums })
}

/// Writes the distinct scores from the rows `[neg, pos]` on, with the rows of each class up to each
/// of them, and returns their number. Both outputs have a place for every row.
fn merge<T: Real>(
    [negatives, positives]: Classes<T>,
    [mut neg, mut pos]: [usize; 2],
    scores: &mut [f64],
    sums: &mut [ByClass],
    stop: &Stop,
) -> Result<usize> {
    let at = |class: &[T], row: usize| class.get(row).map_or(f64::INFINITY, |s| s.to_f64());
    let (mut distinct, mut previous) = (0, f64::NAN);
    for start in (0..scores.len()).step_by(CHUNK) {
        stop.check()?;
        for _ in start..scores.len().min(start + CHUNK) {
            let (negative, positive) = (at(negatives, neg), at(positives, pos));
            let is_negative = (negative < positive) | (pos >= positives.len());
            let score = if is_negative { negative } else { positive };
            (neg, pos) = (
                neg + usize::from(is_negative),
                pos + usize::from(!is_negative),
            );
            distinct += usize::from(score != std::mem::replace(&mut previous, score));
            scores[distinct - 1] = score;
            sums[distinct - 1] = [neg, pos].map(|rows| f64::from(rows as u32));
        }
    }
    Ok(distinct)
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
