//! The weight of each class on each side of each cut.
//!
//! For a pair of cuts `lower <= upper`, the cases below `lower` are called negative and those from
//! `upper` on positive. The searches rest on one fact: as either cut grows, sn never rises and sp
//! never falls (0/0 counts as 0).

use crate::Result;
use crate::error::require;

/// A weight for each class, indexed by [`NEG`] and [`POS`].
pub type ByClass = [f64; 2];
pub const NEG: usize = 0;
pub const POS: usize = 1;

/// The positions of a lower and an upper cut. Pairs compare in row order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pair {
    pub lower: usize,
    pub upper: usize,
}

impl Pair {
    pub fn new(lower: usize, upper: usize) -> Self {
        Self { lower, upper }
    }
}

/// A [`Pair`] as long lists hold it.
pub type ShortPair = [u32; 2];

impl From<ShortPair> for Pair {
    #[inline]
    fn from([lower, upper]: ShortPair) -> Self {
        Self::new(lower as usize, upper as usize)
    }
}

impl From<Pair> for ShortPair {
    #[inline]
    fn from(pair: Pair) -> Self {
        [pair.lower as u32, pair.upper as u32]
    }
}

/// A view of one plane of sums (whole weights) or of three (any weights), each with a row a cut.
///
/// Plane 0 is the weight below the cut. With whole weights its differences are exact. Otherwise a
/// difference of large sums could lose a small count, so plane 1 is the weight from the cut up,
/// summed from the top, and plane 2 is what rounding dropped from plane 0.
#[derive(Clone, Copy)]
pub struct Counts<'a> {
    below: &'a [ByClass],
    above_and_residue: Option<(&'a [ByClass], &'a [ByClass])>,
    totals: ByClass,
}

#[inline(always)]
pub fn ratio(right: f64, wrong: f64) -> f64 {
    if right > 0.0 {
        right / (right + wrong)
    } else {
        0.0
    }
}

impl<'a> Counts<'a> {
    pub fn new(sums: &'a [ByClass], cuts: usize) -> Result<Self> {
        let planes_fit = sums.len() == cuts || sums.len() == cuts.saturating_mul(3);
        require(cuts > 0 && planes_fit, "the table is damaged")?;
        require(u32::try_from(cuts).is_ok(), "more than 2^32 - 1 cuts")?;
        let (below, rest) = sums.split_at(cuts);
        Ok(Self {
            below,
            above_and_residue: rest.split_at_checked(cuts),
            totals: below[cuts - 1],
        })
    }

    pub fn cuts(&self) -> usize {
        self.below.len()
    }

    pub fn total(&self) -> f64 {
        self.totals[NEG] + self.totals[POS]
    }

    /// Whether one case more or less is sure to change this rate. A case moves it by at least
    /// `(1 - rate) / total` of itself, which must be well over what rounding hides.
    #[inline]
    pub fn shows_every_step(&self, rate: f64) -> bool {
        let hidden = 4.0 * f64::EPSILON * self.total();
        self.above_and_residue.is_none() && rate > 0.0 && 1.0 - rate > hidden
    }

    /// A power of two that keeps products of weights finite, and ties between whole ones exact.
    pub fn scale(&self) -> f64 {
        2f64.powi(-(self.total().log2() as i32).clamp(-1000, 1000))
    }

    #[inline]
    pub fn below(&self, cut: usize) -> ByClass {
        self.below[cut]
    }

    #[inline]
    pub fn above(&self, cut: usize) -> ByClass {
        match self.above_and_residue {
            Some((above, _)) => above[cut],
            None => [NEG, POS].map(|class| self.totals[class] - self.below[cut][class]),
        }
    }

    #[inline(always)]
    pub fn within(&self, Pair { lower, upper }: Pair) -> ByClass {
        let gap = |plane: &[ByClass], class: usize| plane[upper][class] - plane[lower][class];
        let [neg, pos] = [gap(self.below, NEG), gap(self.below, POS)];
        match self.above_and_residue {
            Some((_, residue)) => [
                (neg + gap(residue, NEG)).max(0.0),
                (pos + gap(residue, POS)).max(0.0),
            ],
            None => [neg, pos],
        }
    }

    #[inline]
    pub fn sn(&self, pair: Pair) -> f64 {
        ratio(self.above(pair.upper)[POS], self.below(pair.lower)[POS])
    }

    #[inline]
    pub fn sp(&self, pair: Pair) -> f64 {
        ratio(self.below(pair.lower)[NEG], self.above(pair.upper)[NEG])
    }

    #[inline(always)]
    pub fn indet_frac(&self, pair: Pair) -> f64 {
        let [negative, positive] = self.within(pair);
        ((negative + positive) / self.total()).min(1.0)
    }
}
