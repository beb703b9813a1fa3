//! What the streaming metrics sum over one small batch of probabilities, on the calling thread.

use super::Real;
use super::ece::bin_of;
use crate::memory;

/// Hits minus confidence in each of `bins` bins or, with none, the sum of Brier scores. Then the
/// number of rows. Returns `None` if some probability or label is out of range.
///
/// `ranked` picks the class: the logits if there are any, as a softmax can round two into a tie.
pub fn sums<T: Real>(
    probabilities: &[T],
    ranked: &[T],
    labels: &[i64],
    bins: Option<usize>,
) -> Option<Vec<f64>> {
    let classes = probabilities
        .len()
        .checked_div(labels.len())
        .filter(|&classes| classes > 0)?;
    let range = T::from_f64(0.0)..=T::from_f64(1.0);
    let in_range = probabilities
        .iter()
        .fold(true, |valid, p| valid & range.contains(p));
    if !in_range || bins == Some(0) {
        return None;
    }
    let mut sums = memory::zeros(bins.unwrap_or(1).checked_add(1)?).ok()?;
    let rows = probabilities
        .chunks_exact(classes)
        .zip(ranked.chunks_exact(classes));
    for ((row, ranked), &label) in rows.zip(labels) {
        let of_label = row.get(label as usize)?.to_f64();
        if let Some(bins) = bins {
            let higher = |best: (usize, T), class: usize| {
                std::hint::select_unpredictable(
                    ranked[class] > best.1,
                    (class, ranked[class]),
                    best,
                )
            };
            let (top, _) = (1..classes).fold((0, ranked[0]), higher);
            sums[bin_of(row[top], bins)] += f64::from(label as usize == top) - row[top].to_f64();
        } else {
            sums[0] += row.iter().map(|p| p.to_f64().powi(2)).sum::<f64>() - 2.0 * of_label;
        }
    }
    *sums.last_mut()? = labels.len() as f64;
    Some(sums)
}
