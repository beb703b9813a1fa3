//! Sampling with replacement, as the number of times each unit is drawn.

use rand::Rng;
use rand_distr::{Distribution, Uniform};

use super::Stream;
use super::binomial::draw_share;

/// Draws are first shared out among blocks. A block stays in cache, and takes few random bits.
const BLOCK_BITS: u32 = 12;
const BLOCK: usize = 1 << BLOCK_BITS;
const DRAWS_PER_WORD: u64 = (u64::BITS / BLOCK_BITS) as u64;

/// Draws as many units as there are. The chance that a count passes 255 is below 1e-490.
pub fn draw_units(times: &mut [u8], rng: &mut Stream) {
    times.fill(0);
    let (mut draws_left, mut units_left) = (times.len() as u64, times.len());
    for block in times.chunks_mut(BLOCK) {
        let draws = draw_share(draws_left, block.len() as u64, units_left as u64, rng);
        (draws_left, units_left) = (draws_left - draws, units_left - block.len());
        if let Some(block) = block.first_chunk_mut() {
            for _ in 0..draws / DRAWS_PER_WORD {
                count_word(block, rng.next_u64(), DRAWS_PER_WORD);
            }
            count_word(block, rng.next_u64(), draws % DRAWS_PER_WORD);
        } else if let Ok(positions) = Uniform::new(0, block.len() as u32) {
            for _ in 0..draws {
                block[positions.sample(rng) as usize] += 1;
            }
        }
    }
}

/// As [`draw_units`], for runs of equal units, in a time that does not depend on the runs' `sizes`.
pub fn draw_runs(sizes: &[u64], times: &mut [u64], rng: &mut Stream) {
    let mut units_left = sizes.iter().sum();
    let mut draws_left = units_left;
    for (times, &size) in times.iter_mut().zip(sizes) {
        *times = draw_share(draws_left, size, units_left, rng);
        (draws_left, units_left) = (draws_left - *times, units_left - size);
    }
}

#[inline(always)]
fn count_word(block: &mut [u8; BLOCK], mut bits: u64, draws: u64) {
    for _ in 0..draws {
        block[bits as usize % BLOCK] += 1;
        bits >>= BLOCK_BITS;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::stream;

    #[test]
    fn any_run_of_units_gets_a_binomial_share() {
        const RESAMPLES: u64 = 4000;
        for units in [5, BLOCK, 2 * BLOCK + 900] {
            let runs = [0..1, units - 1..units, 0..units / 2, units / 3..units - 1];
            let (mut times, mut moments) = (vec![0; units], [[0.0; 2]; 4]);
            for number in 0..RESAMPLES {
                draw_units(&mut times, &mut stream([3; 32], number));
                let drawn = |run: &[u8]| run.iter().map(|&count| f64::from(count)).sum::<f64>();
                assert_eq!(drawn(&times), units as f64);
                for (run, [mean, variance]) in runs.iter().zip(&mut moments) {
                    let size = run.len() as f64;
                    let spread = (size * (1.0 - size / units as f64)).sqrt();
                    let z = (drawn(&times[run.clone()]) - size) / spread;
                    *mean += z / RESAMPLES as f64;
                    *variance += z * z / RESAMPLES as f64;
                }
            }
            assert!(
                moments
                    .iter()
                    .all(|[mean, variance]| mean.abs() < 0.07 && (variance - 1.0).abs() < 0.12)
            );
        }
    }
}
