//! The rules that choose one band from a count table, each in O(m) or O(m log m).
//!
//! Of equal bands, one that no other beats on the remaining counts wins, then the narrowest, and
//! then the lowest. The table must have weight between every two neighbouring cuts.

mod by_blocks;
mod costs;
mod floor;
mod guarantee;
mod mix;
mod targets;

use crate::Result;
use crate::error::require;
use crate::thresholds::counts::{Counts, NEG, POS, Pair};
use crate::thresholds::cuts::Precision;
use crate::thresholds::walk::{best_within, first_where};
pub use by_blocks::{Blocks, choose_by_blocks};
pub use costs::Costs;
use targets::Allowed;
pub use targets::Targets;

#[derive(Clone, Copy)]
pub enum Rule {
    /// The highest min(sn, sp) with at most this indeterminate share.
    Budget(f64),
    /// Within the budget, the highest rate of one class with at least `least` for `class`.
    Floor {
        budget: f64,
        class: usize,
        least: f64,
    },
    Targets(Targets),
    Costs(Costs, Targets),
    Youden,
}

impl Rule {
    /// A guarantee on a predictive value tosses a coin for each row, so no block can be left out.
    pub fn reads_every_score(self) -> bool {
        self.targets().guarantee().is_some()
    }

    fn targets(self) -> Targets {
        match self {
            Self::Targets(targets) | Self::Costs(_, targets) => targets,
            _ => Targets::default(),
        }
    }

    fn best(self, counts: Counts, stakes: Counts, allowed: &Allowed) -> Result<Option<Pair>> {
        let best = match self {
            Self::Budget(budget) => Some(best_within(counts, budget)),
            Self::Floor {
                budget,
                class,
                least,
            } => floor::best_above(counts, budget, class, least),
            Self::Targets(_) => allowed.best(),
            Self::Costs(costs, _) => costs.cheapest(counts, stakes, allowed)?,
            Self::Youden => best_single_cut(counts, 0..counts.cuts()),
        };
        Ok(best.map(|pair| without_needless_errors(counts, allowed, pair)))
    }
}

/// A table's distinct scores, rising.
#[derive(Clone, Copy)]
pub struct Scores<'a> {
    /// The score between a cut and the next.
    pub above: &'a dyn Fn(usize) -> f64,
    pub precision: Precision,
}

/// What a table of counts cannot tell a search.
#[derive(Default)]
pub struct Extras<'a> {
    /// The same table with each case weighted by its stake, which then prices the errors.
    pub stakes: Option<Counts<'a>>,
    /// For each side, whether the caller has certified each cut. It is for a rule with no confidence.
    pub certified: [Option<Vec<bool>>; 2],
}

/// The lower and the upper threshold, or `None` if a class is missing or no band meets the rule.
pub fn choose(
    counts: Counts,
    scores: Scores,
    rule: Rule,
    extras: Extras,
) -> Result<Option<[f64; 2]>> {
    let stakes = extras.stakes.unwrap_or(counts);
    let mut lengths = extras
        .certified
        .iter()
        .flatten()
        .map(Vec::len)
        .chain([stakes.cuts()]);
    require(
        lengths.all(|cuts| cuts == counts.cuts()),
        "the table is damaged",
    )?;
    let totals = counts.above(0);
    if !(totals[NEG] > 0.0 && totals[POS] > 0.0) {
        return Ok(None);
    }
    let allowed = rule.targets().limits(totals)?.allowed(counts);
    let allowed = allowed.among(extras.certified).with_guarantees(scores)?;
    let threshold = |cut: usize| match allowed.tested_threshold(cut) {
        Some(threshold) => threshold,
        None if cut == 0 => f64::NEG_INFINITY,
        None if cut == counts.cuts() - 1 => f64::INFINITY,
        None => (scores.precision).midpoint((scores.above)(cut - 1), (scores.above)(cut)),
    };
    let best = rule.best(counts, stakes, &allowed)?;
    Ok(best.map(|pair| [pair.lower, pair.upper].map(threshold)))
}

/// Raises a single cut past the negatives just above it, which it would call positive for nothing.
///
/// No other band needs this. Each search returns the narrowest and lowest of its equal bands, and
/// a band that beat that one in any other way would be narrower or lower.
fn without_needless_errors(counts: Counts, allowed: &Allowed, pair: Pair) -> Pair {
    if pair.lower < pair.upper {
        return pair;
    }
    let passes_a_positive = |cut| counts.within(Pair::new(pair.upper, cut))[POS] > 0.0;
    let mut higher = pair.upper..first_where(pair.upper, counts.cuts(), passes_a_positive);
    let highest = higher.rfind(|&cut| allowed.has(NEG, cut) && allowed.has(POS, cut));
    highest.map_or(pair, |cut| Pair::new(cut, cut))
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

    /// With these, a finite threshold is the number of its cut.
    pub const CUTS_AS_SCORES: Scores = Scores {
        above: &|cut| cut as f64,
        precision: Precision::GRID,
    };

    fn chosen(rule: Rule) -> Option<(usize, usize)> {
        let counts = Counts::new(&SUMS, 7).unwrap();
        let band = choose(counts, CUTS_AS_SCORES, rule, Extras::default()).unwrap();
        band.map(|[lower, upper]| (lower as usize, upper as usize))
    }

    fn rates(least: f64) -> Targets {
        Targets {
            rates: [Some(least); 2],
            ..Targets::default()
        }
    }

    #[test]
    fn targets_give_a_band_a_single_cut_or_nothing() {
        let predictive = Targets {
            predictive_values: [Some(1.0); 2],
            ..Targets::default()
        };
        let assured = Targets {
            confidence: Some(0.9),
            ..rates(0.9)
        };
        let found = [rates(1.0), rates(0.6), predictive, assured].map(Rule::Targets);
        let expected = [Some((2, 4)), Some((2, 2)), Some((2, 4)), None];
        assert_eq!(found.map(chosen), expected);
    }

    #[test]
    fn a_single_cut_calls_no_negative_positive_for_nothing() {
        let lone = Targets {
            rates: [Some(0.3), None],
            ..Targets::default()
        };
        assert_eq!(chosen(Rule::Targets(lone)), Some((2, 2)));
    }

    #[test]
    fn a_cap_can_cost_an_error_or_defeat_the_targets() {
        let capped = |cap| Costs {
            errors: [5.0, 4.0],
            indeterminate: 1.0,
            cap,
            prevalence: None,
        };
        let free = Targets::default();
        assert_eq!(chosen(Rule::Costs(capped(1.0), free)), Some((2, 4)));
        assert_eq!(chosen(Rule::Costs(capped(0.2), free)), Some((4, 4)));
        assert_eq!(chosen(Rule::Costs(capped(0.2), rates(1.0))), None);
    }
}
