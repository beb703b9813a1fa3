//! Sampling with replacement from runs of equal units, in a time that does not depend on their sizes.
//!
//! Each run takes a binomial share of the draws that are left, so it waits for the run before it.
//! To fill a vector, several resamples go through the runs side by side, each at its own pace.

use rand::Rng;

use super::attempts::{
    ABREAST, LEAST_MEAN_FOR_REJECTION, REJECTED, UNSURE, by_inversion, by_rejection, fraction,
};
use super::binomial::draw_once;
use super::{Key, Stream, stream};
use crate::simd::vectorized;

/// With fewer resamples than this, the empty lanes cost more than the others save.
const FEWEST_ABREAST: usize = 8;

/// One resample on its way through the runs.
struct Chain<'a> {
    rng: Stream,
    sizes: &'a [u64],
    times: &'a mut [u64],
    run: usize,
    units_left: u64,
    draws_left: u64,
}

/// Fills each of up to [`ABREAST`] rows of `times` with a resample, numbered from `first` on.
///
/// A resample draws as many units as there are, below 2^63, and counts those from each run.
pub fn draw_runs(sizes: &[u64], times: &mut [u64], key: Key, first: u64) {
    let (units, mut rows) = (
        sizes.iter().sum(),
        times.chunks_exact_mut(sizes.len().max(1)),
    );
    let count = rows.len().min(ABREAST);
    let mut chains: [Chain; ABREAST] = std::array::from_fn(|lane| Chain {
        rng: stream(key, first.wrapping_add(lane as u64)),
        sizes,
        times: rows.next().unwrap_or_default(),
        run: 0,
        units_left: units,
        draws_left: units,
    });
    if count >= FEWEST_ABREAST {
        return vectorized(
            #[inline(always)]
            || draw_abreast(&mut chains[..count]),
        );
    }
    for chain in &mut chains[..count] {
        while let Some(chance) = chain.chance() {
            chain.draw_alone(chance);
        }
    }
}

#[inline(always)]
fn draw_abreast(chains: &mut [Chain]) {
    let [mut trials, mut chances, mut firsts, mut seconds] = [[0.0; ABREAST]; 4];
    let [mut inverted, mut accepted] = [[0.0; ABREAST]; 2];
    let mut rejects = [false; ABREAST];
    loop {
        let (mut any_inverts, mut any_rejects) = (false, false);
        for (lane, chain) in (0..ABREAST).zip(&mut *chains) {
            let Some(chance) = chain.chance() else {
                continue;
            };
            (trials[lane], chances[lane]) = (chain.draws_left as i64 as f64, chance);
            rejects[lane] = trials[lane] * chance >= LEAST_MEAN_FOR_REJECTION;
            firsts[lane] = fraction(chain.rng.next_u64());
            if rejects[lane] {
                (seconds[lane], any_rejects) = (fraction(chain.rng.next_u64()), true);
            } else {
                any_inverts = true;
            }
        }
        if !(any_inverts || any_rejects) {
            return;
        }
        if any_inverts {
            inverted = by_inversion(&trials, &chances, &firsts);
        }
        if any_rejects {
            accepted = by_rejection(&trials, &chances, &firsts, &seconds);
        }
        for (lane, chain) in (0..ABREAST).zip(&mut *chains) {
            if chain.run == chain.sizes.len() {
                continue;
            }
            let (found, words) = if rejects[lane] {
                (accepted[lane], 2)
            } else {
                (inverted[lane], 1)
            };
            if found == UNSURE {
                chain.rng.put_back_u64(words);
                chain.draw_alone(chances[lane]);
            } else {
                chain.advance(found as i64 as u64, found != REJECTED);
            }
        }
    }
}

impl Chain<'_> {
    /// That a draw falls in the present run. None after the last.
    #[inline(always)]
    fn chance(&self) -> Option<f64> {
        Some(*self.sizes.get(self.run)? as i64 as f64 / self.units_left as i64 as f64)
    }

    #[inline(always)]
    fn draw_alone(&mut self, chance: f64) {
        let count = draw_once(self.draws_left, chance, &mut self.rng);
        self.advance(count.min(self.draws_left), true);
    }

    /// Goes on to the next run if the count `stands`. If not, it may be anything, and a later one
    /// overwrites it. A branch on that would often be mispredicted.
    #[inline(always)]
    fn advance(&mut self, count: u64, stands: bool) {
        self.times[self.run] = count;
        self.draws_left -= count * u64::from(stands);
        self.units_left -= self.sizes[self.run] * u64::from(stands);
        self.run += usize::from(stands);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_resample_is_the_plain_chain_of_binomial_draws() {
        let (mut source, key) = (stream([1; 32], 0), [2; 32]);
        for trial in 0..600 {
            // Sizes are spread evenly in their logarithm, up to a limit that differs between trials.
            let (bits, runs) = (2 + trial % 50, [3, 40, 2000][trial as usize % 3]);
            let mut size = || (source.next_u64() >> (64 - bits)) >> (source.next_u64() % bits);
            let sizes: Vec<u64> = (0..runs).map(|_| size()).collect();
            let mut times = vec![0; runs * (ABREAST - trial as usize % 11)];
            draw_runs(&sizes, &mut times, key, trial);

            for (times, number) in times.chunks(runs).zip(trial..) {
                let (mut rng, mut units) = (stream(key, number), sizes.iter().sum::<u64>());
                let mut draws = units;
                for (&size, &times) in sizes.iter().zip(times) {
                    let chance = size as f64 / units as f64;
                    assert_eq!(times, draw_once(draws, chance, &mut rng));
                    (draws, units) = (draws - times, units - size);
                }
            }
        }
    }
}
