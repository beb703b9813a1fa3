//! Sums that keep what rounding drops, and sums that do not depend on the number of threads.

use std::ops::Range;

use crate::Result;

/// Adds up the vectors that `part` gives for runs of at most `chunk` rows, in a fixed tree.
pub fn sum_over_chunks<T: Copy + Send + std::ops::AddAssign>(
    rows: Range<usize>,
    chunk: usize,
    part: &(impl Fn(Range<usize>) -> Result<Vec<T>> + Sync),
) -> Result<Vec<T>> {
    if rows.len() <= chunk.max(1) {
        return part(rows);
    }
    let middle = rows.start + rows.len() / 2;
    let (first, second) = rayon::join(
        || sum_over_chunks(rows.start..middle, chunk, part),
        || sum_over_chunks(middle..rows.end, chunk, part),
    );
    let (mut sums, second) = (first?, second?);
    sums.iter_mut()
        .zip(second)
        .for_each(|(sum, term)| *sum += term);
    Ok(sums)
}

/// A running sum of about 106 bits: `value` is the nearest float, `residue` the rest.
#[derive(Clone, Copy, Default)]
pub struct PreciseSum {
    pub value: f64,
    pub residue: f64,
}

impl PreciseSum {
    #[inline]
    pub fn add(&mut self, term: f64) {
        let rounded = self.value + term;
        let term_kept = rounded - self.value;
        let dropped = (self.value - (rounded - term_kept)) + (term - term_kept) + self.residue;
        self.value = rounded + dropped;
        self.residue = dropped - (self.value - rounded);
    }
}

/// A sum of terms that add up to about 1, whose bits do not depend on their order or grouping.
///
/// Each term is split into a multiple of 2^-44 and a multiple of 2^-72, and sums of either are exact.
#[derive(Clone, Copy, Default)]
pub struct UnorderedSum {
    coarse: f64,
    fine: f64,
}

impl UnorderedSum {
    #[inline(always)]
    pub fn add(&mut self, term: f64) {
        const ROUNDS_COARSELY: f64 = 1.5 * 256.0;
        const ROUNDS_FINELY: f64 = 1.5 / (1 << 20) as f64;
        let coarse = (term + ROUNDS_COARSELY) - ROUNDS_COARSELY;
        self.coarse += coarse;
        self.fine += ((term - coarse) + ROUNDS_FINELY) - ROUNDS_FINELY;
    }

    pub fn total(parts: Vec<Self>) -> f64 {
        let coarse: f64 = parts.iter().map(|part| part.coarse).sum();
        coarse + parts.iter().map(|part| part.fine).sum::<f64>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_terms_survive_beside_a_large_one() {
        let mut sum = PreciseSum::default();
        [1e17, 1.0, 1.0, -1e17].into_iter().for_each(|x| sum.add(x));
        assert_eq!(sum.value, 2.0);
    }
}
