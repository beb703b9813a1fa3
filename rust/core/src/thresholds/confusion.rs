//! The 2x3 table at given thresholds, in one pass.

use rayon::prelude::*;

use crate::error::require;
use crate::{CHUNK, Result};

/// 0 for negative, 1 for positive, 2 for indeterminate. A crossed pair cuts at `lower` alone.
#[inline]
pub fn decide(score: f64, lower: f64, upper: f64) -> usize {
    usize::from(score >= lower) * (1 + usize::from(score < upper))
}

/// Counts by `3 * label + decision`. Each of `thresholds` holds one value, or one for each row.
pub fn confusion_matrix(
    scores: &[f64],
    labels: &[u8],
    thresholds: [&[f64]; 2],
) -> Result<[i64; 6]> {
    let rows = scores.len();
    let fits = |values: &&[f64]| values.len() == rows || values.len() == 1;
    let lengths_fit = labels.len() == rows && thresholds.iter().all(fits);
    require(lengths_fit, "unequal lengths")?;
    Ok((0..rows)
        .into_par_iter()
        .with_min_len(CHUNK)
        .fold_with([0; 6], |mut cells, row| {
            let [lower, upper] = thresholds.map(|values| values[row.min(values.len() - 1)]);
            cells[3 * usize::from(labels[row] != 0) + decide(scores[row], lower, upper)] += 1;
            cells
        })
        .reduce(|| [0; 6], |a, b| std::array::from_fn(|k| a[k] + b[k])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_band_holds_its_lower_end_only() {
        let cells = confusion_matrix(&[0.0, 1.0, 2.0, 1.0], &[0, 0, 1, 1], [&[1.0], &[2.0]]);
        assert_eq!(cells, Ok([1, 0, 1, 0, 1, 1]));
    }
}
