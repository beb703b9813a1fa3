//! From rows to the count table.

use super::counts::{ByClass, NEG, POS};
use crate::error::require;
use crate::sort::{key_of, sort_by_key, value_of};
use crate::sum::PreciseSum;
use crate::{Result, Stop, labelled, memory};

/// Up to here, sums of whole numbers are exact.
const EXACT_BELOW: f64 = (1u64 << 53) as f64;

pub struct Table {
    /// The distinct scores that carry weight, rising. Cut `k` has the first `k` below it.
    pub scores: Vec<f64>,
    /// The planes of a [`super::counts::Counts`] with `scores.len() + 1` cuts.
    pub sums: Vec<ByClass>,
}

/// Tabulates rows of weight 1, of which `labels` marks the positives with 1.
pub fn unweighted(scores: &[f64], labels: &[u8], stop: &Stop) -> Result<Table> {
    let sorted = labelled::sort(scores, labels, key_of, stop)?;
    let (scores, sums) = sorted.tabulate(value_of, |sums| sums, 1, stop)?;
    Ok(Table { scores, sums })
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
