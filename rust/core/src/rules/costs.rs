//! The band with the least cost.
//!
//! The cost is a term of the lower cut plus a term of the upper. So as the upper cut rises, its best
//! partner is the minimum over a window that the cap slides along, which a queue keeps in O(m).
//! In a large table, bounds on blocks of bands first rule out most of the cuts.

use std::collections::VecDeque;
use std::ops::Range;

use super::by_blocks::{Chances, Stretch};
use super::mix::{Mix, ROUNDING};
use super::targets::Allowed;
use crate::thresholds::counts::{ByClass, Counts, NEG, POS, Pair};
use crate::{Result, memory};

/// A narrowing cuts each side into this many blocks. After three, little more is ruled out.
const BLOCKS: usize = 64;
const NARROWINGS: usize = 3;
/// Fewer cuts than this are quicker to try than to narrow down.
const LEAST_NARROWED: usize = 4 * BLOCKS * BLOCKS;
/// Far above rounding, so that bands which tie with the cheapest are kept.
const MARGIN: f64 = 1e-9;

#[derive(Clone, Copy)]
pub struct Costs {
    /// Of a wrong call for a case of each class: a false positive, and a false negative.
    pub errors: ByClass,
    pub indeterminate: f64,
    /// The greatest indeterminate share.
    pub cap: f64,
    pub prevalence: Option<f64>,
}

impl Costs {
    pub(super) fn of_single_cut(errors: ByClass) -> Self {
        Self {
            errors,
            indeterminate: 0.0,
            cap: 0.0,
            prevalence: None,
        }
    }

    /// The least of these costs is at the highest sn + sp.
    pub(super) fn of_youden(counts: Counts) -> Self {
        let [negatives, positives] = counts.above(0);
        Self::of_single_cut([positives, negatives])
    }

    /// For each stretch, which cuts of a band as cheap as `best` may lie in it.
    pub(super) fn chances(
        self,
        counts: Counts,
        allowed: &Allowed,
        stretches: &[Stretch],
        best: Option<Pair>,
    ) -> Result<Vec<Chances>> {
        Search::new(self, counts, counts, allowed).chances(stretches, best)
    }

    /// Errors are priced by `stakes`, which are `counts` again where no case has a stake of its own.
    pub(super) fn cheapest(
        self,
        counts: Counts,
        stakes: Counts,
        allowed: &Allowed,
    ) -> Result<Option<Pair>> {
        let search = Search::new(self, counts, stakes, allowed);
        let mut cuts = [0..counts.cuts(), 0..counts.cuts()];
        for _ in 0..NARROWINGS {
            if cuts[NEG].len() + cuts[POS].len() > LEAST_NARROWED {
                cuts = search.narrowed(cuts);
            }
        }
        search.cheapest_among(cuts)
    }
}

struct Search<'a> {
    mix: Mix<'a>,
    stakes: Mix<'a>,
    allowed: &'a Allowed<'a>,
    errors: ByClass,
    review: f64,
    cap: f64,
}

impl<'a> Search<'a> {
    fn new(costs: Costs, counts: Counts<'a>, stakes: Counts<'a>, allowed: &'a Allowed) -> Self {
        let mix = Mix::new(counts, costs.prevalence);
        // With no cost above 1, no sum can overflow.
        let dearest = (costs.errors.into_iter()).fold(costs.indeterminate, f64::max);
        let scaled = |cost: f64| cost / dearest.max(f64::MIN_POSITIVE);
        Self {
            mix,
            stakes: mix.applied_to(stakes),
            allowed,
            errors: costs.errors.map(scaled),
            review: scaled(costs.indeterminate),
            cap: costs.cap * (1.0 + mix.slack),
        }
    }

    #[inline]
    fn cost(&self, lower: usize, upper: usize, width: f64) -> f64 {
        self.errors[POS] * self.stakes.called(NEG, lower)[POS]
            + self.errors[NEG] * self.stakes.called(POS, upper)[NEG]
            + self.review * width
    }

    #[inline]
    fn width(&self, pair: Pair) -> f64 {
        self.mix.within(pair).iter().sum()
    }

    /// A share can round to 0, and a cap of 0 must still give one threshold.
    #[inline]
    fn is_too_wide(&self, pair: Pair) -> bool {
        pair.lower < pair.upper && (self.cap == 0.0 || self.mix.indet_frac(pair) > self.cap)
    }

    /// Ranges of lower and of upper cuts, within those given, that still hold every cheapest band.
    ///
    /// No band in a block makes fewer errors than its widest, or reviews less than its narrowest.
    fn narrowed(&self, cuts: [Range<usize>; 2]) -> [Range<usize>; 2] {
        let [lowers, uppers] = cuts.map(|side| {
            let step = side.len().div_ceil(BLOCKS).max(1);
            let block = |first: usize| [first, side.end.min(first + step) - 1];
            side.clone().step_by(step).map(block).collect::<Vec<_>>()
        });
        let blocks = || {
            let all = (lowers.iter()).flat_map(|&low| uppers.iter().map(move |&up| (low, up)));
            all.filter(|(low, up)| low[0] <= up[1])
                .map(|(low, up)| (low, up, Pair::new(low[1].min(up[0]), up[0])))
                .filter(|&(.., narrowest)| !self.is_too_wide(narrowest))
        };
        let known = (blocks().map(|(.., narrowest)| narrowest))
            .filter(|pair| self.allowed.has(NEG, pair.lower) && self.allowed.has(POS, pair.upper))
            .map(|pair| self.cost(pair.lower, pair.upper, self.width(pair)))
            .fold(f64::INFINITY, f64::min);
        let open = blocks().filter(|&(low, up, narrowest)| {
            self.cost(low[0], up[1], self.width(narrowest)) <= known * (1.0 + MARGIN)
        });
        let join = |a: [usize; 2], b: [usize; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        (open.map(|(low, up, _)| [low, up]))
            .reduce(|a, b| [join(a[0], b[0]), join(a[1], b[1])])
            .map_or([0..0, 0..0], |sides| sides.map(|[a, b]| a..b + 1))
    }

    /// No band with its cuts in two stretches makes fewer errors than the widest, or reviews less than
    /// the narrowest. That bound is a term of the lower stretch plus a term of the upper. So each
    /// stretch is tried with the least term among the others that the cap lets it pair with.
    fn chances(&self, stretches: &[Stretch], best: Option<Pair>) -> Result<Vec<Chances>> {
        let reviewed = |cut: usize| self.review * self.width(Pair::new(0, cut));
        let known = best.map_or(f64::MAX, |pair| {
            let cost = self.cost(pair.lower, pair.upper, self.width(pair));
            cost * (1.0 + MARGIN) + ROUNDING * self.review * self.mix.total
        });
        let may_have = |side: usize, stretch: Stretch| self.allowed.may_have(side, stretch);
        let mut chances = memory::collect(stretches.iter().map(|&ends| Chances {
            both: may_have(NEG, ends)
                && may_have(POS, ends)
                && self.cost(ends[0], ends[1], 0.0) <= known,
            ..Chances::default()
        }))?;
        if self.cap == 0.0 {
            return Ok(chances);
        }
        let terms = |side: usize| {
            memory::collect(stretches.iter().map(|&ends| {
                let errors = self.errors[1 - side] * self.stakes.called(side, ends[side])[1 - side];
                match side {
                    _ if !may_have(side, ends) => f64::INFINITY,
                    NEG => errors - reviewed(ends[1]),
                    _ => errors + reviewed(ends[0]),
                }
            }))
        };
        let (lowers, uppers, last) = (terms(NEG)?, terms(POS)?, stretches.len().saturating_sub(1));
        let is_too_far = |low: usize, high: usize| {
            self.is_too_wide(Pair::new(stretches[low][1], stretches[high][0]))
        };
        let below = least_earlier(stretches.len(), |k| lowers[k], is_too_far)?;
        let mirrored = |high: usize, low: usize| is_too_far(last - low, last - high);
        let above = least_earlier(stretches.len(), |k| uppers[last - k], mirrored)?;
        for (k, chances) in chances.iter_mut().enumerate() {
            chances.lower = lowers[k] + above[last - k] <= known;
            chances.upper = uppers[k] + below[k] <= known;
        }
        Ok(chances)
    }

    fn cheapest_among(&self, [mut lowers, uppers]: [Range<usize>; 2]) -> Result<Option<Pair>> {
        let pays_to_call_negative = |between: Pair| {
            let missed = self.errors[POS] * self.stakes.within(between)[POS];
            missed <= self.review * self.width(between) * (1.0 + ROUNDING)
        };
        // Each lower cut in the queue is cheaper than those behind it.
        let mut queue = VecDeque::from(memory::with_capacity::<u32>(lowers.len())?);
        let mut best = (f64::INFINITY, f64::INFINITY, None);
        for upper in uppers.filter(|&cut| self.allowed.has(POS, cut)) {
            let reached = lowers.start..lowers.end.min(upper + 1);
            lowers.start = lowers.start.max(reached.end);
            for lower in reached.filter(|&cut| self.allowed.has(NEG, cut)) {
                let from = |earlier: &u32| Pair::new(*earlier as usize, lower);
                while queue.back().map(from).is_some_and(pays_to_call_negative) {
                    queue.pop_back();
                }
                queue.push_back(lower as u32);
            }
            let from = |lower: &u32| Pair::new(*lower as usize, upper);
            while (queue.front().map(from)).is_some_and(|pair| self.is_too_wide(pair)) {
                queue.pop_front();
            }
            let Some(pair) = queue.front().map(from) else {
                continue;
            };
            let width = self.width(pair);
            let cost = self.cost(pair.lower, upper, width);
            let is_less = |a: f64, b: f64| a < b * (1.0 - ROUNDING);
            if is_less(cost, best.0) || (!is_less(best.0, cost) && is_less(width, best.1)) {
                best = (cost, width, Some(pair));
            }
        }
        Ok(best.2)
    }
}

/// For each place, the least value at the earlier places that are not too far from it.
fn least_earlier(
    places: usize,
    value: impl Fn(usize) -> f64,
    is_too_far: impl Fn(usize, usize) -> bool,
) -> Result<Vec<f64>> {
    let mut queue = VecDeque::from(memory::with_capacity::<usize>(places)?);
    memory::collect((0..places).map(|place| {
        while queue.front().is_some_and(|&k| is_too_far(k, place)) {
            queue.pop_front();
        }
        let least = queue.front().map_or(f64::INFINITY, |&k| value(k));
        while queue.back().is_some_and(|&k| value(k) >= value(place)) {
            queue.pop_back();
        }
        queue.push_back(place);
        least
    }))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::rules::Targets;
    use crate::thresholds::tabulate::accumulate;

    #[test]
    fn narrowing_keeps_the_band_that_all_the_cuts_give() {
        let (mut rng, mut narrower) = (crate::random::stream([5; 32], 0), 0);
        for round in 0..600 {
            let (cells, slope) = (rng.random_range(2..2000), rng.random_range(-0.5..1.5));
            let weight = [1.0, 0.37][round % 2];
            let cell = |k: usize| match rng.random::<f64>() - 0.5 {
                draw if draw < slope * (k as f64 / cells as f64 - 0.5) => [0.0, weight],
                _ => [1.0, 0.0],
            };
            let ends = [[1.0, 1.0]].into_iter();
            let sums = accumulate(&ends.chain((1..cells).map(cell)).collect::<Vec<_>>()).unwrap();
            let counts = Counts::new(&sums, cells + 1).unwrap();
            let mut cost = || f64::from(rng.random_range(0..6));
            let costs = Costs {
                errors: [cost(), cost()],
                indeterminate: cost() / 2.0,
                cap: [0.0, 0.1, 0.4, 1.0, 1.0][round % 5],
                prevalence: (round % 7 == 0).then_some(0.1),
            };
            let targets = Targets {
                predictive_values: [None, (round % 3 == 0).then_some(0.7)],
                ..Targets::default()
            };
            let allowed = targets.limits(counts.above(0)).unwrap().allowed(counts);
            let (search, all) = (Search::new(costs, counts, counts, &allowed), 0..cells + 1);
            let few = search.narrowed(search.narrowed([all.clone(), all.clone()]));
            narrower += usize::from(few[NEG].len() < cells / 2);
            let expected = search.cheapest_among([all.clone(), all]);
            assert_eq!(search.cheapest_among(few), expected, "round {round}");
        }
        assert!(narrower > 200);
    }
}
