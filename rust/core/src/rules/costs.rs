//! The band with the least cost.
//!
//! The cost is a term of the lower cut plus a term of the upper. So as the upper cut rises, its best
//! partner is the minimum over a window that the cap slides along, which a queue keeps in O(m).

use std::collections::VecDeque;

use super::mix::{Mix, ROUNDING};
use super::targets::Allowed;
use crate::thresholds::counts::{ByClass, Counts, NEG, POS, Pair};
use crate::{Result, memory};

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
    pub(super) fn cheapest(self, counts: Counts, allowed: &Allowed) -> Result<Option<Pair>> {
        let mix = Mix::new(counts, self.prevalence);
        // With no cost above 1, no sum can overflow.
        let dearest = (self.errors.into_iter()).fold(self.indeterminate, f64::max);
        let [false_positive, false_negative, review] =
            [self.errors[NEG], self.errors[POS], self.indeterminate]
                .map(|cost| cost / dearest.max(f64::MIN_POSITIVE));
        let pays_to_call_negative = |between: Pair| {
            let [negatives, positives] = mix.within(between);
            false_negative * positives <= review * (negatives + positives) * (1.0 + ROUNDING)
        };
        let cap = self.cap * (1.0 + mix.slack);

        // Each lower cut in the queue is cheaper than those behind it.
        let mut lowers = VecDeque::from(memory::with_capacity::<u32>(counts.cuts())?);
        let mut best = (f64::INFINITY, f64::INFINITY, None);
        for upper in 0..counts.cuts() {
            let from = |lower: &u32| Pair::new(*lower as usize, upper);
            if allowed.has(NEG, upper) {
                while lowers.back().map(from).is_some_and(pays_to_call_negative) {
                    lowers.pop_back();
                }
                lowers.push_back(upper as u32);
            }
            if !allowed.has(POS, upper) {
                continue;
            }
            // A share can round to 0, and a cap of 0 must still give one threshold.
            let is_too_wide =
                |pair: Pair| pair.lower < upper && (cap == 0.0 || mix.indet_frac(pair) > cap);
            while lowers.front().map(from).is_some_and(is_too_wide) {
                lowers.pop_front();
            }
            let Some(pair) = lowers.front().map(from) else {
                continue;
            };
            let width = mix.within(pair).iter().sum::<f64>();
            let cost = false_negative * mix.called(NEG, pair.lower)[POS]
                + false_positive * mix.called(POS, upper)[NEG]
                + review * width;
            let is_less = |a: f64, b: f64| a < b * (1.0 - ROUNDING);
            if is_less(cost, best.0) || (!is_less(best.0, cost) && is_less(width, best.1)) {
                best = (cost, width, Some(pair));
            }
        }
        Ok(best.2)
    }
}
