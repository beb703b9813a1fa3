//! Multinomial resamples of a table of counts, as a chain of binomial draws.

use rayon::prelude::*;

use super::binomial::Binomials;
use super::{Key, stream};
use crate::error::require;
use crate::{Error, Result, Stop, memory};

/// Resamples that share a random stream.
const BLOCK: usize = 4096;
/// Table entries for all cells together: beyond this they would not stay in cache.
const MOST_ENTRIES: usize = 1 << 21;

/// `resamples` draws of `counts.sum()` cases, as a row of `resamples` for each cell.
pub fn resample_counts(
    counts: &[u64],
    resamples: usize,
    key: Key,
    stop: &Stop,
) -> Result<Vec<i64>> {
    let total = (counts.iter()).try_fold(0u64, |sum, &count| sum.checked_add(count));
    let total = total.ok_or(Error::Invalid("the counts add up to too much"))?;
    require((1..1 << 63).contains(&total), "no cases, or too many")?;
    let mut draws = memory::zeros(counts.len().saturating_mul(resamples))?;
    if resamples == 0 {
        return Ok(draws);
    }

    // Each cell takes its share of the cases that the cells before it have left.
    let entries = resamples.min(MOST_ENTRIES / counts.len());
    let mut left = total;
    let mut cells = memory::with_capacity(counts.len())?;
    for &count in counts {
        let spread = 4.0 * (left as f64 * (total - left) as f64 / total as f64).sqrt();
        let (fewest, most) = (left.saturating_sub(spread as u64), left + spread as u64);
        let chance = count as f64 / left.max(1) as f64;
        cells.push(Binomials::new(chance, fewest, most, entries)?);
        left = left.saturating_sub(count);
    }

    let blocks = (0..resamples.div_ceil(BLOCK)).map(|_| Vec::new());
    let mut blocks: Vec<Vec<&mut [i64]>> = memory::collect(blocks)?;
    for row in draws.chunks_mut(resamples) {
        for (block, piece) in blocks.iter_mut().zip(row.chunks_mut(BLOCK)) {
            memory::push(block, piece)?;
        }
    }
    (blocks.into_par_iter().enumerate()).try_for_each(|(number, pieces)| {
        let mut rng = stream(key, number as u64);
        let mut left = [total; BLOCK];
        for (cell, piece) in cells.iter().zip(pieces) {
            for (slot, left) in piece.iter_mut().zip(&mut left) {
                let drawn = cell.draw(*left, &mut rng).min(*left);
                *left -= drawn;
                *slot = drawn as i64;
            }
            stop.check()?;
        }
        Ok(())
    })?;
    Ok(draws)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_resample_has_all_the_cases_and_empty_cells_stay_empty() {
        for resamples in [3, 20_000] {
            let draws = resample_counts(&[5, 0, 900, 95, 0], resamples, [7; 32], &Stop::default());
            let draws = draws.unwrap();
            let rows: Vec<&[i64]> = draws.chunks(resamples).collect();
            assert!((0..resamples).all(|k| rows.iter().map(|row| row[k]).sum::<i64>() == 1000));
            assert!(rows[1].iter().chain(rows[4]).all(|&count| count == 0));
        }
    }
}
