//! Placements, from which the AUROC and DeLong's variance follow.
//!
//! A row's *placement* is the weight of the other class below it, with ties as half.

use rayon::prelude::*;

use crate::error::require;
use crate::thresholds::counts::{ByClass, NEG, POS};
use crate::{CHUNK, Result, Stop, memory};

/// The placement of each of `scores` among `others`. Both rise. No `weights` means weights of 1.
pub fn placements(
    scores: &[f64],
    others: &[f64],
    weights: Option<&[f64]>,
    stop: &Stop,
) -> Result<Vec<f64>> {
    require(
        weights.is_none_or(|w| w.len() == others.len()),
        "unequal lengths",
    )?;
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let (mut placements, mut row, mut passed) = (memory::with_capacity(scores.len())?, 0, 0.0);
    let mut pass_while = |goes_on: &dyn Fn(f64) -> bool| {
        while others.get(row).is_some_and(|&other| goes_on(other)) {
            (passed, row) = (passed + weight(row), row + 1);
        }
        passed
    };
    for tied in scores.chunk_by(|a, b| a == b) {
        stop.check()?;
        let below = pass_while(&|other| other < tied[0]);
        let not_above = pass_while(&|other| other == tied[0]);
        placements.resize(placements.len() + tied.len(), (below + not_above) / 2.0);
    }
    Ok(placements)
}

/// For each class, the sum of its doubled placements and that of their squares.
type Sums = [[u128; 2]; 2];

/// From each class's rising scores: the AUROC, and the sum of each class's squared influences on it.
/// All rows count alike, so one pass in whole numbers serves.
pub fn placement_moments(classes: [&[f64]; 2], stop: &Stop) -> Result<(f64, ByClass)> {
    let sizes = classes.map(|scores| scores.len() as u128);
    require(sizes[NEG] + sizes[POS] <= u32::MAX.into(), "too many rows")?;
    // Pieces are split at scores, so a tie is never divided.
    let larger = classes[usize::from(sizes[POS] > sizes[NEG])];
    let edge = |piece: usize| match larger.get(piece * CHUNK) {
        _ if piece == 0 => [0, 0],
        Some(&first) => classes.map(|scores| scores.partition_point(|&score| score < first)),
        None => classes.map(<[_]>::len),
    };
    let add = |a: Sums, b: Sums| Ok([NEG, POS].map(|c| [0, 1].map(|k| a[c][k] + b[c][k])));
    let sums = ((0..larger.len().div_ceil(CHUNK)).into_par_iter())
        .map(|piece| {
            let ends = edge(piece + 1);
            let classes = [NEG, POS].map(|class| &classes[class][..ends[class]]);
            stop.check().map(|()| sum_piece(classes, edge(piece)))
        })
        .try_reduce(Sums::default, add)?;

    let doubled_pairs = (2 * sizes[NEG] * sizes[POS]) as f64;
    let squares = [NEG, POS].map(|class| {
        let [sum, squares] = sums[class];
        let spread = (sizes[class] * squares).saturating_sub(sum * sum);
        spread as f64 / sizes[class] as f64 / doubled_pairs / doubled_pairs
    });
    Ok((sums[POS][0] as f64 / doubled_pairs, squares))
}

/// Merges the classes from the rows `[neg, pos]` to their ends.
fn sum_piece([negatives, positives]: [&[f64]; 2], [mut neg, mut pos]: [usize; 2]) -> Sums {
    let mut sums = Sums::default();
    let mut add = |class: usize, rows: usize, doubled: usize| {
        let sum = rows as u64 * doubled as u64;
        sums[class][0] += u128::from(sum);
        sums[class][1] += u128::from(sum) * doubled as u128;
    };
    while let (Some(&negative), Some(&positive)) = (negatives.get(neg), positives.get(pos)) {
        let rows = if negative == positive {
            let tied = |scores: &[f64]| scores.iter().take_while(|&&s| s == negative).count();
            let rows = [tied(&negatives[neg..]), tied(&positives[pos..])];
            add(NEG, rows[NEG], 2 * pos + rows[POS]);
            add(POS, rows[POS], 2 * neg + rows[NEG]);
            rows
        } else {
            let is_negative = usize::from(negative < positive);
            add(NEG, is_negative, 2 * pos);
            add(POS, 1 - is_negative, 2 * neg);
            [is_negative, 1 - is_negative]
        };
        (neg, pos) = (neg + rows[NEG], pos + rows[POS]);
    }
    add(NEG, negatives.len().saturating_sub(neg), 2 * pos);
    add(POS, positives.len().saturating_sub(pos), 2 * neg);
    sums
}
