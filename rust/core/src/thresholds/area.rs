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
    let point = |row: Option<usize>| row.map_or((0.0, 1.0), |row| (sn[row], sp[row]));
    let chunks: Vec<(f64, bool)> = (0..sn.len().div_ceil(CHUNK))
        .into_par_iter()
        .map(|chunk| {
            let rows = chunk * CHUNK..sn.len().min((chunk + 1) * CHUNK);
            let (mut last_sn, mut last_sp) = point(rows.start.checked_sub(1));
            let (mut area, mut rises) = (0.0, true);
            for (&sn, &sp) in sn[rows.clone()].iter().zip(&sp[rows]) {
                area += (last_sp - sp) * (last_sn + sn);
                rises &= (sn >= last_sn - ROUNDING) & (sp <= last_sp + ROUNDING);
                (last_sn, last_sp) = (sn, sp);
            }
            (area, rises)
        })
        .collect();
    let (last_sn, last_sp) = point(sn.len().checked_sub(1));
    let doubled = chunks.iter().map(|chunk| chunk.0).sum::<f64>() + last_sp * (last_sn + 1.0);
    Ok((doubled / 2.0, chunks.iter().all(|chunk| chunk.1)))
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
