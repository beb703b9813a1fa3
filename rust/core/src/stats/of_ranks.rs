//! Statistics that read the scores, and no band. The areas take O(positives), the rest O(log n).
//!
//! On the ROC curve a tie between the classes is a diagonal, as if it were broken at random.

use super::{OfCells, Ranked, Ranks};
use crate::simd::vectorized;
use crate::thresholds::counts::{ByClass, NEG, POS};

/// A point of a curve that lies this close to a corner, as a share of a class, is at the corner.
const ROUNDING: f64 = 1e-12;

#[derive(Clone, Copy)]
pub enum OfRanks {
    /// The chance that a positive outscores a negative, with ties as half.
    Auroc,
    AveragePrecision,
    /// The area where the rate of `class` (specificity or sensitivity) lies in `range`.
    PartialAuc {
        class: usize,
        range: [f64; 2],
        corrected: bool,
    },
    /// The best that a real threshold attains.
    SensitivityAt {
        sp: f64,
    },
    SpecificityAt {
        sn: f64,
    },
    /// The top of the ROC curve at this false-positive rate.
    RocAt {
        rate: f64,
    },
    PrecisionAt {
        recall: f64,
    },
    WeightBelow {
        class: usize,
        score: f64,
    },
    /// For the cells of a single threshold.
    AtThreshold(OfCells, f64),
}

impl OfRanks {
    pub fn value(self, mut ranked: &Ranked<impl Copy + Into<f64>>) -> f64 {
        match self {
            Self::Auroc => {
                let positives = ranked
                    .positives(NEG)
                    .map(|(own, beaten)| (own[1] - own[0], beaten));
                auroc(positives, ranked.totals())
            }
            Self::AveragePrecision => average_precision(ranked),
            Self::PartialAuc { .. } if ranked.totals().contains(&0.0) => f64::NAN,
            Self::PartialAuc {
                class,
                range,
                corrected,
            } => partial_auc(ranked, class, range, corrected),
            _ => self.at_point(&mut ranked),
        }
    }

    pub fn is_area(self) -> bool {
        matches!(
            self,
            Self::Auroc | Self::AveragePrecision | Self::PartialAuc { .. }
        )
    }

    /// The value of a statistic that is no area.
    pub fn at_point(self, ranked: &mut impl Ranks) -> f64 {
        let [negatives, positives] = ranked.totals();
        match self {
            Self::WeightBelow { class, score } => ranked.weight_below(score)[class],
            Self::AtThreshold(statistic, threshold) => {
                let [tn, fn_] = ranked.weight_below(threshold);
                statistic.value([tn, negatives - tn, 0.0, fn_, positives - fn_, 0.0])
            }
            Self::Auroc | Self::AveragePrecision | Self::PartialAuc { .. } => f64::NAN,
            Self::PrecisionAt { recall } => precision_at(ranked, recall),
            _ if !(negatives > 0.0 && positives > 0.0) => f64::NAN,
            Self::SensitivityAt { sp } => {
                let last_cleared = ranked.first_score(NEG, |sum| sum / negatives >= sp);
                let missed = last_cleared.filter(|_| sp > 0.0);
                (positives - missed.map_or(0.0, |s| ranked.weight_around(s)[1][POS])) / positives
            }
            Self::SpecificityAt { sn } => {
                let first_found = ranked.first_score(POS, |sum| (positives - sum) / positives < sn);
                first_found.map_or(1.0, |score| ranked.weight_below(score)[NEG] / negatives)
            }
            Self::RocAt { rate } => roc_at(ranked, rate),
        }
    }
}

/// Each item is a positive's weight, and that of the negatives below it and not above it.
#[inline]
pub fn auroc(positives: impl Iterator<Item = (f64, [f64; 2])>, totals: ByClass) -> f64 {
    let wins = positives.map(|(weight, [below, not_above])| weight * (below + not_above));
    // Two sums take turns, so that neither waits for the adder.
    let [first, second] = wins.fold([0.0; 2], |[first, second], term| [second, first + term]);
    ((first + second) / (totals[NEG] * totals[POS]) / 2.0).clamp(0.0, 1.0)
}

fn average_precision(ranked: &Ranked<impl Copy + Into<f64>>) -> f64 {
    const BLOCK: usize = 256;
    let ([negatives, positives], mut sum) = (ranked.totals(), 0.0);
    // The sums are looked up in a pass of their own, so that the divisions become vector code.
    let (mut lower, mut terms) = ([[ranked.below[POS][0]; BLOCK]; 2], [0.0; BLOCK]);
    for start in (0..ranked.below[POS].len() - 1).step_by(BLOCK) {
        for class in [NEG, POS] {
            for (slot, span) in lower[class].iter_mut().zip(&ranked.spans[class][start..]) {
                *slot = ranked.below[class][span[0] as usize];
            }
        }
        let own = &ranked.below[POS][start..];
        let terms = &mut terms[..BLOCK.min(own.len() - 1)];
        vectorized(
            #[inline(always)]
            || {
                for (k, term) in terms.iter_mut().enumerate() {
                    let found = positives - lower[POS][k].into();
                    let called = found + (negatives - lower[NEG][k].into());
                    let precision = found / called.max(f64::MIN_POSITIVE);
                    *term = (own[k + 1].into() - own[k].into()) * precision;
                }
            },
        );
        sum = terms.iter().fold(sum, |sum, term| sum + term);
    }
    (sum / positives).clamp(0.0, 1.0)
}

fn partial_auc(
    ranked: &Ranked<impl Copy + Into<f64>>,
    class: usize,
    [from, to]: [f64; 2],
    corrected: bool,
) -> f64 {
    let [negatives, positives] = ranked.totals();
    let mut sum = 0.0;
    if class == NEG {
        // A positive counts for as much of the range as lies below its place among the negatives.
        let (from, to) = (from * negatives, to * negatives);
        for (own, [start, end]) in ranked.positives(NEG) {
            let (first, last) = (start.max(from).min(to), end.max(from).min(to));
            let mut reach = first - from;
            if last > first {
                reach += (last - first) * ((end - f64::midpoint(first, last)) / (end - start));
            }
            sum += (own[1] - own[0]) / positives * reach;
        }
    } else {
        // The part of a positive that lies in the range counts for the negatives below it.
        let (from, to) = ((1.0 - to) * positives, (1.0 - from) * positives);
        for ((own, cleared), (_, tie)) in ranked.positives(NEG).zip(ranked.positives(POS)) {
            let (first, last) = (own[0].max(from), own[1].min(to));
            if last > first {
                let beaten = along(tie, f64::midpoint(first, last), cleared);
                sum += (last - first) / positives * beaten;
            }
        }
    }
    let most = to - from;
    let (area, chance) = (
        (sum / negatives).min(most),
        most * (1.0 - (from + to) / 2.0),
    );
    if corrected {
        (1.0 + (area - chance) / (most - chance)) / 2.0
    } else {
        area
    }
}

fn roc_at(ranked: &mut impl Ranks, rate: f64) -> f64 {
    let [negatives, positives] = ranked.totals();
    let cleared = (1.0 - rate) * negatives;
    let least = cleared - ROUNDING * negatives;
    let Some(score) = ranked
        .first_score(NEG, |sum| sum >= least)
        .filter(|_| least > 0.0)
    else {
        return 1.0;
    };
    let [start, end] = ranked.weight_around(score);
    1.0 - along([start[NEG], end[NEG]], cleared, [start[POS], end[POS]]) / positives
}

/// At a recall of 0, this is the precision of the highest positive.
fn precision_at(ranked: &mut impl Ranks, recall: f64) -> f64 {
    let [negatives, positives] = ranked.totals();
    let found = recall.max(1000.0 * ROUNDING) * positives;
    let missed = positives - found;
    let Some(score) = ranked.first_score(POS, |sum| sum > missed + ROUNDING * positives) else {
        return f64::NAN;
    };
    let [start, end] = ranked.weight_around(score);
    let cleared = along([start[POS], end[POS]], missed, [start[NEG], end[NEG]]);
    found / (found + (negatives - cleared).max(0.0))
}

/// The point that lies as far along `other` as `point` lies along `own`.
#[inline]
fn along(own: [f64; 2], point: f64, other: [f64; 2]) -> f64 {
    other[0] + (other[1] - other[0]) * ((point - own[0]) / (own[1] - own[0])).clamp(0.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::of_table;
    use crate::thresholds::counts::Counts;

    #[test]
    fn a_tie_is_a_diagonal_but_no_threshold() {
        // A negative, then a negative tied with a positive, then a positive.
        let sums = [[0., 0.], [1., 0.], [2., 1.], [2., 2.]];
        let partial = |class| OfRanks::PartialAuc {
            class,
            range: [0.75, 1.0],
            corrected: false,
        };
        let statistics = [
            partial(NEG),
            partial(POS),
            OfRanks::RocAt { rate: 0.25 },
            OfRanks::SensitivityAt { sp: 0.75 },
            OfRanks::SpecificityAt { sn: 0.75 },
            OfRanks::PrecisionAt { recall: 0.75 },
        ];
        let found = of_table(&[1., 2., 3.], Counts::new(&sums, 4).unwrap(), &statistics);
        assert_eq!(found, Ok(vec![0.15625, 0.15625, 0.75, 0.5, 0.5, 0.75]));
    }
}
