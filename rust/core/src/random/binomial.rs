//! Binomial draws with one probability and a number of trials that varies from draw to draw.
//!
//! For a long job, the likely numbers of trials are tabulated. A draw with `STEP * a + b` trials is
//! the sum of one with `STEP * a` and one with `b`, so few tables are needed and they stay in cache.

use rand::Rng;
use rand_distr::{Binomial, Distribution};

use crate::{Result, memory};

const STEP: u64 = 32;
/// Outcomes this much rarer than the mode are beyond what a 64-bit draw can resolve.
const NEGLIGIBLE: f64 = 1e-21;

pub struct Binomials {
    chance: f64,
    /// Tables for `STEP * (first_step + k)` trials.
    coarse: Vec<AliasTable>,
    first_step: u64,
    /// Tables for fewer than `STEP` trials.
    fine: Vec<AliasTable>,
}

impl Binomials {
    pub fn untabulated(chance: f64) -> Self {
        Self {
            chance,
            coarse: Vec::new(),
            first_step: 0,
            fine: Vec::new(),
        }
    }

    /// Tabulates `fewest..=most` trials, unless that takes more than about `entries` entries.
    pub fn new(chance: f64, fewest: u64, most: u64, entries: usize) -> Result<Self> {
        let steps = fewest / STEP..=most / STEP;
        let width = 20.0 * (most as f64 * chance * (1.0 - chance)).sqrt() + STEP as f64;
        let needed = (steps.end() - steps.start() + 1) as f64 * width + (STEP * STEP) as f64;
        let mut binomials = Self::untabulated(chance);
        if chance > 0.0 && chance < 1.0 && needed <= entries as f64 {
            binomials.first_step = *steps.start();
            let table = |trials| AliasTable::new(trials, chance);
            binomials.coarse = steps.map(|k| table(k * STEP)).collect::<Result<_>>()?;
            binomials.fine = (0..STEP).map(table).collect::<Result<_>>()?;
        }
        Ok(binomials)
    }

    #[inline]
    pub fn draw(&self, trials: u64, rng: &mut impl Rng) -> u64 {
        let step = (trials / STEP).wrapping_sub(self.first_step);
        match self.coarse.get(step as usize) {
            Some(table) => table.draw(rng) + self.fine[(trials % STEP) as usize].draw(rng),
            None => draw_once(trials, self.chance, rng),
        }
    }
}

/// A `chance` that rounding has pushed outside 0 to 1 counts as the nearer end.
pub fn draw_once(trials: u64, chance: f64, rng: &mut impl Rng) -> u64 {
    Binomial::new(trials, chance.clamp(0.0, 1.0)).map_or(0, |binomial| binomial.sample(rng))
}

/// How many of the `draws` from a `whole` of equal cases fall in a `part` of them.
#[inline]
pub fn draw_share(draws: u64, part: u64, whole: u64, rng: &mut impl Rng) -> u64 {
    if draws == 0 {
        return 0;
    }
    draw_once(draws, part as f64 / whole as f64, rng).min(draws)
}

/// The highest count that a draw reaches with at least the probability `confidence`.
pub fn assured_count(trials: u64, chance: f64, confidence: f64) -> Result<u64> {
    let (lowest, masses) = relative_masses(trials, chance)?;
    let (allowed, mut short) = ((1.0 - confidence) * masses.iter().sum::<f64>(), 0.0);
    let rare = masses[..masses.len() - 1].iter().take_while(|&mass| {
        short += mass;
        short <= allowed
    });
    Ok(lowest + rare.count() as u64)
}

/// Walker's alias method: pick a slot evenly, then its own outcome or the one that fills it up.
struct AliasTable {
    lowest: u64,
    /// The share of the slot that is its own, out of 2^64, and the other outcome.
    slots: Vec<(u64, usize)>,
}

impl AliasTable {
    fn new(trials: u64, chance: f64) -> Result<Self> {
        let (lowest, mut mass) = relative_masses(trials, chance)?;
        let scale = mass.len() as f64 / mass.iter().sum::<f64>();
        mass.iter_mut().for_each(|share| *share *= scale);
        let mut slots = memory::collect((0..mass.len()).map(|k| (u64::MAX, k)))?;
        let (mut light, mut heavy): (Vec<_>, Vec<_>) =
            (0..mass.len()).partition(|&k| mass[k] < 1.0);
        while let (Some(short), Some(&donor)) = (light.pop(), heavy.last()) {
            slots[short] = ((mass[short] * 2f64.powi(64)) as u64, donor);
            mass[donor] -= 1.0 - mass[short];
            if mass[donor] < 1.0 {
                light.extend(heavy.pop());
            }
        }
        Ok(Self { lowest, slots })
    }

    #[inline]
    fn draw(&self, rng: &mut impl Rng) -> u64 {
        let scaled = u128::from(rng.next_u64()) * self.slots.len() as u128;
        let (slot, within) = ((scaled >> 64) as usize, scaled as u64);
        let (own_share, other) = self.slots[slot];
        self.lowest + std::hint::select_unpredictable(within < own_share, slot, other) as u64
    }
}

/// The lowest outcome that matters, and from it on the probabilities relative to the mode's.
fn relative_masses(trials: u64, chance: f64) -> Result<(u64, Vec<f64>)> {
    let mode = (((trials as f64 + 1.0) * chance) as u64).min(trials);
    let next_over_this = |k: u64| (trials - k) as f64 / (k + 1) as f64 * chance / (1.0 - chance);
    let times = |mass: &mut f64, factor: f64| {
        *mass *= factor;
        (*mass > NEGLIGIBLE).then_some(*mass)
    };
    let downwards = (0..mode).rev().map(|k| 1.0 / next_over_this(k));
    let mut masses = memory::collect(downwards.scan(1.0, times))?;
    let lowest = mode - masses.len() as u64;
    masses.reverse();
    let upwards = (mode..trials).map(next_over_this).scan(1.0, times);
    (std::iter::once(1.0).chain(upwards)).try_for_each(|mass| memory::push(&mut masses, mass))?;
    Ok((lowest, masses))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_holds_the_binomial_probabilities() {
        let table = AliasTable::new(4, 0.25).unwrap();
        let mut found = [0.0; 5];
        for (slot, &(own_share, other)) in table.slots.iter().enumerate() {
            let own = own_share as f64 / 2f64.powi(64);
            found[slot] += own / 5.0;
            found[other] += (1.0 - own) / 5.0;
        }
        for (found, ways) in found.iter().zip([81.0, 108.0, 54.0, 12.0, 1.0]) {
            assert!((found - ways / 256.0).abs() < 1e-15);
        }
    }
}
