//! The rules that choose one band from a count table, each in O(m) or O(m log m).
//!
//! Of equal bands, the narrowest wins, and then the lowest. The table must have weight between
//! every two neighbouring cuts.

mod costs;
mod floor;
mod guarantee;
mod mix;
mod targets;

use crate::Result;
use crate::thresholds::counts::{Counts, NEG, POS, Pair};
use crate::thresholds::walk::best_within;
pub use costs::Costs;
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
    /// Whether a threshold must be the score just above its cut, and not a midpoint.
    ///
    /// A guarantee is proved for the scores of rows that were set aside. A midpoint would also
    /// depend on a tested row.
    pub fn puts_thresholds_on_scores(self) -> bool {
        matches!(self, Self::Targets(targets) | Self::Costs(_, targets) if targets.split_rows())
    }
}

/// `None` if a class is missing or no band meets the rule.
pub fn choose(counts: Counts, rule: Rule) -> Result<Option<Pair>> {
    let totals = counts.above(0);
    if !(totals[NEG] > 0.0 && totals[POS] > 0.0) {
        return Ok(None);
    }
    Ok(match rule {
        Rule::Budget(budget) => Some(best_within(counts, budget)),
        Rule::Floor {
            budget,
            class,
            least,
        } => floor::best_above(counts, budget, class, least),
        Rule::Targets(targets) => targets.allowed(counts)?.best(),
        Rule::Costs(costs, targets) => costs.cheapest(counts, &targets.allowed(counts)?)?,
        Rule::Youden => best_single_cut(counts, 0..counts.cuts()),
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

    fn chosen(rule: Rule) -> Option<(usize, usize)> {
        let pair = choose(Counts::new(&SUMS, 7).unwrap(), rule).unwrap();
        pair.map(|pair| (pair.lower, pair.upper))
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
