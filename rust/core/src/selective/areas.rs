//! The areas under a risk-coverage curve, as sums over the losses, so rows with none cost nothing.
//!
//! Of n rows, the loss at rank k enters the risks from k on, which add up to H(n) - H(k - 1) times
//! it, where H is the harmonic number. Tied rows share the mean of that over their ranks, and
//! H(0) + ... + H(k - 1) is k H(k) - k.

use crate::{Result, memory};

/// Some loss within a tie that takes the answered weight `from` one value `to` another.
#[derive(Clone, Copy)]
pub struct Step {
    pub loss: f64,
    pub from: f64,
    pub to: f64,
}

#[derive(Clone, Copy)]
pub struct Areas {
    /// The mean over k of the risk of the top k rows, averaged over all orders of tied rows.
    pub aurc: f64,
    pub augrc: f64,
    pub mean_loss: f64,
}

/// What the steps add up to, in any order.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    all: f64,
    by_rank: f64,
    by_place: f64,
}

impl Totals {
    #[inline]
    pub fn add(&mut self, Step { loss, from, to }: Step, harmonics: &Harmonics) {
        // A tie with no weight has no loss either. Adding 1 to its size saves a branch.
        let mean = loss / (to - from + f64::from(to == from));
        self.all += loss;
        self.by_rank += mean * (harmonics.times_count(to) - harmonics.times_count(from));
        self.by_place += loss * (from + to);
    }

    /// A step whose cases each have the loss `each`. Its ends must be ones that `harmonics` lists.
    #[inline]
    pub fn add_listed(&mut self, each: f64, [from, to]: [usize; 2], harmonics: &Harmonics) {
        // Signed numbers become floats in one instruction.
        let loss = each * (to - from) as i64 as f64;
        self.all += loss;
        self.by_rank += each * (harmonics.0[to] - harmonics.0[from]);
        self.by_place += loss * (from + to) as i64 as f64;
    }

    /// Steps of one case each, the first of which starts at `from`.
    pub fn add_singles(&mut self, losses: impl Iterator<Item = f64>, mut from: f64) {
        // Such a step adds H(from) + 1 to k H(k). Summed apart, the small terms of H keep their digits.
        let (first, mut further) = (digamma(from + 1.0) + 1.0, 0.0);
        for loss in losses {
            self.all += loss;
            self.by_rank += loss * (first + further);
            self.by_place += loss * (2.0 * from + 1.0);
            from += 1.0;
            further += 1.0 / from;
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            all: self.all + other.all,
            by_rank: self.by_rank + other.by_rank,
            by_place: self.by_place + other.by_place,
        }
    }

    pub fn areas(self, total: f64) -> Areas {
        Areas {
            aurc: (self.all * (digamma(total + 1.0) + 1.0) - self.by_rank) / total,
            augrc: (self.all - self.by_place / total / 2.0) / total,
            mean_loss: self.all / total,
        }
    }
}

/// k H(k), with H less Euler's constant, which cancels. That is the digamma function of k + 1.
#[derive(Default)]
pub struct Harmonics(Vec<f64>);

impl Harmonics {
    /// The same values as the default, with those of whole numbers up to `most` looked up.
    pub fn tabulated(most: usize) -> Result<Self> {
        let values = (0..=most).map(|count| Self::default().times_count(count as f64));
        Ok(Self(memory::collect(values)?))
    }

    /// Whether all whole numbers up to `count` are looked up.
    pub fn lists(&self, count: f64) -> bool {
        count < self.0.len() as f64
    }

    #[inline]
    fn times_count(&self, count: f64) -> f64 {
        let whole = count as u32;
        match self.0.get(whole as usize) {
            Some(&value) if f64::from(whole) == count => value,
            _ => count * digamma(count + 1.0),
        }
    }
}

/// From 1 up. The asymptotic series is good to the last digit from 20 on.
#[inline(never)]
fn digamma(mut x: f64) -> f64 {
    let mut steps = 0.0;
    while (1.0..20.0).contains(&x) {
        steps += 1.0 / x;
        x += 1.0;
    }
    let (inverse, terms) = (
        1.0 / x,
        [132.0, -240.0, 252.0, -120.0, 12.0].map(f64::recip),
    );
    let series = terms
        .iter()
        .fold(0.0, |sum, term| (sum + term) * inverse * inverse);
    x.ln() - inverse / 2.0 - series - steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn harmonic_numbers_are_sums_of_reciprocals() {
        let (plain, table) = (Harmonics::default(), Harmonics::tabulated(30).unwrap());
        let mut sum = 0.0;
        for count in (1..60).map(f64::from) {
            sum += 1.0 / count;
            assert!((digamma(count + 1.0) - digamma(1.0) - sum).abs() < 4e-15);
            assert_eq!(plain.times_count(count), table.times_count(count));
        }
        assert!((digamma(1.5) - digamma(1.0) - (2.0 - 4f64.ln())).abs() < 4e-15);
    }
}
