//! The rules that choose one band from a count table, each in O(m) at most.
//!
//! The table must have weight between every two neighbouring cuts.

use super::counts::{Counts, NEG, POS, Pair, ratio};
use super::walk::{best_within, first_where};
use crate::Result;
use crate::random::assured_count;

#[derive(Clone, Copy)]
pub enum Rule {
    /// The highest min(sn, sp) with at most this indeterminate share.
    Budget(f64),
    /// The narrowest band with this rule-in specificity and rule-out sensitivity, by class.
    Rates([f64; 2]),
    /// The same in the population, each with the given probability. Weights must be counts.
    AssuredRates([f64; 2], f64),
    /// The narrowest band with this npv and ppv.
    PredictiveValues([f64; 2]),
}

/// `None` if a class is missing or no band meets the rule.
pub fn choose(counts: Counts, rule: Rule) -> Result<Option<Pair>> {
    let totals = counts.above(0);
    if !(totals[NEG] > 0.0 && totals[POS] > 0.0) {
        return Ok(None);
    }
    Ok(match rule {
        Rule::Budget(budget) => Some(best_within(counts, budget)),
        Rule::Rates(targets) => Some(narrowest(counts, |class, right, wrong| {
            ratio(right, wrong) >= targets[class]
        })),
        Rule::AssuredRates(targets, confidence) => {
            // A cut with fewer than k errors lies beyond the k-th most extreme case, and that lies
            // beyond the population's quantile whenever k or more cases do.
            let limit = |class: usize| {
                assured_count(totals[class] as u64, 1.0 - targets[class], confidence)
            };
            let limits = [limit(NEG)? as f64, limit(POS)? as f64];
            (limits[NEG] > 0.0 && limits[POS] > 0.0)
                .then(|| narrowest(counts, |class, _, wrong| wrong < limits[class]))
        }
        Rule::PredictiveValues(targets) => narrowest_predictive(counts, targets),
    })
}

/// `is_enough(class, right, wrong)` judges a cut by that class's weight on its two sides.
fn narrowest(counts: Counts, is_enough: impl Fn(usize, f64, f64) -> bool) -> Pair {
    let last = counts.cuts() - 1;
    let misses_too_many = |cut| !is_enough(POS, counts.above(cut)[POS], counts.below(cut)[POS]);
    let clears_enough = |cut| is_enough(NEG, counts.below(cut)[NEG], counts.above(cut)[NEG]);
    let lower = first_where(1, last + 1, misses_too_many) - 1;
    let upper = first_where(0, last, clears_enough);
    best_single_cut(counts, upper..=lower).unwrap_or(Pair::new(lower, upper))
}

/// Predictive values are not monotone in the cut, so every cut is tried.
fn narrowest_predictive(counts: Counts, targets: [f64; 2]) -> Option<Pair> {
    let rules_out = |&cut: &usize| {
        let below = counts.below(cut);
        ratio(below[NEG], below[POS]) >= targets[NEG]
    };
    let rules_in = |&cut: &usize| {
        let above = counts.above(cut);
        ratio(above[POS], above[NEG]) >= targets[POS]
    };
    let cuts = 0..counts.cuts();
    best_single_cut(counts, cuts.clone().filter(rules_out).filter(rules_in)).or_else(|| {
        let mut lower = None;
        let bands = cuts.filter_map(|cut| {
            lower = Some(cut).filter(rules_out).or(lower);
            lower
                .filter(|_| rules_in(&cut))
                .map(|lower| Pair::new(lower, cut))
        });
        bands.min_by(|&a, &b| counts.indet_frac(a).total_cmp(&counts.indet_frac(b)))
    })
}

/// The first with the highest sn + sp.
fn best_single_cut(counts: Counts, cuts: impl Iterator<Item = usize>) -> Option<Pair> {
    let totals = counts.above(0).map(|total| total * counts.scale());
    let mut best = (f64::INFINITY, None);
    for cut in cuts {
        let errors = counts.below(cut)[POS] * totals[NEG] + counts.above(cut)[NEG] * totals[POS];
        if errors < best.0 {
            best = (errors, Some(Pair::new(cut, cut)));
        }
    }
    best.1
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Labels 0, 0, 1, 0, 1, 1.
    const SUMS: [[f64; 2]; 7] = [
        [0., 0.],
        [1., 0.],
        [2., 0.],
        [2., 1.],
        [3., 1.],
        [3., 2.],
        [3., 3.],
    ];

    fn chosen(rule: Rule) -> Option<Pair> {
        choose(Counts::new(&SUMS, 7).unwrap(), rule).unwrap()
    }

    #[test]
    fn targets_give_a_band_a_single_cut_or_nothing() {
        assert_eq!(chosen(Rule::Rates([1.0, 1.0])), Some(Pair::new(2, 4)));
        assert_eq!(chosen(Rule::Rates([0.6, 0.6])), Some(Pair::new(2, 2)));
        assert_eq!(
            chosen(Rule::PredictiveValues([1.0, 1.0])),
            Some(Pair::new(2, 4))
        );
        assert_eq!(chosen(Rule::AssuredRates([0.9, 0.9], 0.9)), None);
    }
}
