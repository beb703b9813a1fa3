//! Placements, from which the AUROC and DeLong's variance follow.
//!
//! A row's *placement* is the weight of the other class below it, with ties as half.

use rayon::prelude::*;

use crate::classes::{count_leading, edges};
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
    let (mut placements, mut row, mut passed) = (memory::zeros(scores.len())?, 0, 0.0);
    let mut pass = |rows: usize, row: &mut usize| {
        let next = *row..*row + rows;
        *row = next.end;
        passed = weights.map_or(*row as f64, |w| {
            w[next].iter().fold(passed, |sum, w| sum + w)
        });
        passed
    };
    let (mut previous, mut placed) = (f64::NAN, 0.0);
    for (scores, placements) in scores.chunks(CHUNK).zip(placements.chunks_mut(CHUNK)) {
        stop.check()?;
        for (&score, placement) in scores.iter().zip(placements) {
            if score != std::mem::replace(&mut previous, score) {
                placed = pass(
                    count_leading(&others[row..], |other| other < score),
                    &mut row,
                );
                if others.get(row) == Some(&score) {
                    let tied = count_leading(&others[row..], |other| other == score);
                    placed = (placed + pass(tied, &mut row)) / 2.0;
                }
            }
            *placement = placed;
        }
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
    let add = |a: Sums, b: Sums| Ok([NEG, POS].map(|c| [0, 1].map(|k| a[c][k] + b[c][k])));
    let sums = (edges(classes, CHUNK).par_windows(2))
        .map(|ends| {
            let classes = [NEG, POS].map(|class| &classes[class][..ends[1][class]]);
            stop.check().map(|()| sum_piece(classes, ends[0]))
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
