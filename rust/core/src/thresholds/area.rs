//! The area under a curve of sn against 1 - sp.

use rayon::prelude::*;

use super::counts::{Counts, NEG, POS, Pair};
use crate::error::require;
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

fn under_points(rows: usize, point_at: impl Fn(usize) -> (f64, f64) + Sync) -> (f64, bool) {
    let before = |row: usize| row.checked_sub(1).map_or((0.0, 1.0), &point_at);
    let chunks: Vec<(f64, bool)> = ((0..rows).into_par_iter().step_by(CHUNK))
        .map(|start| {
            let (mut last_sn, mut last_sp) = before(start);
            let (mut area, mut rises) = (0.0, true);
            for row in start..rows.min(start + CHUNK) {
                let (sn, sp) = point_at(row);
                area += (last_sp - sp) * (last_sn + sn);
                rises &= (sn >= last_sn - ROUNDING) & (sp <= last_sp + ROUNDING);
                (last_sn, last_sp) = (sn, sp);
            }
            (area, rises)
        })
        .collect();
    let (last_sn, last_sp) = before(rows);
    let doubled = chunks.iter().map(|chunk| chunk.0).sum::<f64>() + last_sp * (last_sn + 1.0);
    (doubled / 2.0, chunks.iter().all(|chunk| chunk.1))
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
