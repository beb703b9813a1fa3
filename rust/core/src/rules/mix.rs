//! The classes in their sampled proportions, or scaled to a stated prevalence.

use crate::thresholds::counts::{ByClass, Counts, NEG, POS, Pair};

/// Sums and products that differ by less than this part of their size are taken to be equal.
pub const ROUNDING: f64 = 16.0 * f64::EPSILON;

#[derive(Clone, Copy)]
pub struct Mix<'a> {
    counts: Counts<'a>,
    factors: ByClass,
    pub total: f64,
    /// Scaling rounds, so a share that is exactly at its limit could seem to miss it by this part.
    pub slack: f64,
}

impl<'a> Mix<'a> {
    pub fn new(counts: Counts<'a>, prevalence: Option<f64>) -> Self {
        let totals = counts.above(0);
        let (factors, total, slack) = match prevalence {
            None => ([1.0; 2], counts.total(), 0.0),
            Some(share) => (
                [(1.0 - share) / totals[NEG], share / totals[POS]],
                1.0,
                ROUNDING,
            ),
        };
        Self {
            counts,
            factors,
            total,
            slack,
        }
    }

    /// Other sums at the same cuts, with their classes scaled as these are.
    pub fn applied_to(self, counts: Counts<'a>) -> Self {
        Self { counts, ..self }
    }

    #[inline]
    fn scaled(&self, weights: ByClass) -> ByClass {
        [NEG, POS].map(|class| weights[class] * self.factors[class])
    }

    /// The zone in which `class` is the call: below the cut for negatives, or else from it up.
    #[inline]
    pub fn called(&self, class: usize, cut: usize) -> ByClass {
        self.scaled(match class {
            NEG => self.counts.below(cut),
            _ => self.counts.above(cut),
        })
    }

    #[inline]
    pub fn within(&self, pair: Pair) -> ByClass {
        self.scaled(self.counts.within(pair))
    }

    #[inline]
    pub fn indet_frac(&self, pair: Pair) -> f64 {
        let [negative, positive] = self.within(pair);
        ((negative + positive) / self.total).min(1.0)
    }
}
