//! The area under a curve of sn against 1 - sp.

use rayon::prelude::*;

use super::counts::{Counts, NEG, POS, Pair, ratio};
use crate::classes::{Classes, count_leading, edges};
use crate::error::require;
use crate::real::Real;
use crate::simd::vectorized;
use crate::sum::UnorderedSum;
use crate::{CHUNK, Result, stats};

/// Fractional weights can make a curve step back by this much through rounding alone.
const ROUNDING: f64 = 1e-14;

/// Trapezoids from (0, 0) through the points in their order to (1, 1), and whether the curve rises.
pub fn trapezoids(sn: &[f64], sp: &[f64]) -> Result<(f64, bool)> {
    require(sn.len() == sp.len(), "sn and sp differ in length")?;
    Ok(under_points(sn.len(), |row| (sn[row], sp[row])))
}

/// The same, to the last bit, for the rates of pairs, without storing those.
pub fn under_pairs(
    counts: Counts,
    rows: usize,
    pair_at: impl Fn(usize) -> Pair + Sync,
) -> (f64, bool) {
    under_points(
        rows,
        #[inline(always)]
        |row| {
            let pair = pair_at(row);
            (counts.sn(pair), counts.sp(pair))
        },
    )
}

/// The same, to the last bit, for the ordinary ROC curve of unweighted rows, without its table.
/// Only a score that positives have adds to the area, so the other points are never looked at.
pub fn under_classes<T: Real>(classes: Classes<T>) -> f64 {
    let [all_negatives, all_positives] = classes.map(|scores| f64::from(scores.len() as u32));
    let point = |below: [usize; 2]| {
        let [tn, fn_] = below.map(|rows| f64::from(rows as u32));
        (
            ratio(all_positives - fn_, fn_),
            ratio(tn, all_negatives - tn),
        )
    };
    let of_piece = |ends: &[[usize; 2]]| {
        let [negatives, positives] = [NEG, POS].map(|class| &classes[class][..ends[1][class]]);
        let ([mut neg, mut pos], mut area) = (ends[0], UnorderedSum::default());
        vectorized(
            #[inline(always)]
            || {
                for tied in positives[pos..].chunk_by(|a, b| a == b) {
                    neg += count_leading(&negatives[neg..], |score| score < tied[0]);
                    let below = point([neg, pos]);
                    pos += tied.len();
                    if negatives.get(neg) == Some(&tied[0]) {
                        neg += count_leading(&negatives[neg..], |score| score == tied[0]);
                    }
                    area.add(doubled_strip(point([neg, pos]), below));
                }
            },
        );
        area
    };
    let pieces: Vec<_> = edges(classes, CHUNK).par_windows(2).map(of_piece).collect();
    UnorderedSum::total(pieces) / 2.0
}

fn under_points(rows: usize, point_at: impl Fn(usize) -> (f64, f64) + Sync) -> (f64, bool) {
    let before = |row: usize| row.checked_sub(1).map_or((0.0, 1.0), &point_at);
    let (mut areas, rises): (Vec<_>, Vec<_>) = ((0..rows).into_par_iter().step_by(CHUNK))
        .map(|start| {
            let (mut last, mut area, mut rises) = (before(start), UnorderedSum::default(), true);
            for row in start..rows.min(start + CHUNK) {
                let (sn, sp) = point_at(row);
                area.add(doubled_strip(last, (sn, sp)));
                rises &= (sn >= last.0 - ROUNDING) & (sp <= last.1 + ROUNDING);
                last = (sn, sp);
            }
            (area, rises)
        })
        .unzip();
    let mut to_the_end = UnorderedSum::default();
    to_the_end.add(doubled_strip(before(rows), (1.0, 0.0)));
    areas.push(to_the_end);
    (UnorderedSum::total(areas) / 2.0, !rises.contains(&false))
}

/// Twice the area to the right of the line between two points of (sn, sp).
#[inline(always)]
fn doubled_strip(first: (f64, f64), second: (f64, f64)) -> f64 {
    (second.0 - first.0) * (first.1 + second.1)
}

/// The AUROC of a score table. NaN for one class alone.
pub fn auroc(counts: Counts) -> f64 {
    let scale = counts.scale();
    let positives = (1..counts.cuts()).map(|cut| {
        let beaten = [cut - 1, cut].map(|side| counts.below(side)[NEG] * scale);
        (counts.within(Pair::new(cut - 1, cut))[POS] * scale, beaten)
    });
    stats::auroc(positives, counts.above(0).map(|total| total * scale))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_are_added() {
        assert_eq!(trapezoids(&[], &[]), Ok((0.5, true)));
        assert_eq!(trapezoids(&[0.5, 1.0], &[1.0, 0.5]), Ok((0.875, true)));
        assert!(!trapezoids(&[1.0, 0.5], &[0.5, 1.0]).unwrap().1);
    }
}
