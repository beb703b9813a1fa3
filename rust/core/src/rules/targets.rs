//! Which cuts meet a set of targets, and the best band among them.
//!
//! A cut's *side* is the class that it calls: `NEG` for the lower cut, and `POS` for the upper. Each
//! target bounds one side alone, so the allowed bands are all ordered pairs from two sets of cuts.

use std::ops::Range;

use super::by_blocks::Stretch;
use super::guarantee::{self, Candidate};
use super::mix::Mix;
use super::{Costs, Scores, best_single_cut};
use crate::Result;
use crate::random::assured_count;
use crate::thresholds::counts::{ByClass, Counts, NEG, POS, Pair, ratio};
use crate::thresholds::walk::first_where;

#[derive(Clone, Copy, Default)]
pub struct Targets {
    /// The least rule-in specificity and rule-out sensitivity.
    pub rates: [Option<f64>; 2],
    /// The least npv and ppv.
    pub predictive_values: [Option<f64>; 2],
    pub prevalence: Option<f64>,
    /// The probability with which each must hold in the population. Weights must then be counts.
    pub confidence: Option<f64>,
    pub seed: u64,
}

pub struct Allowed<'a> {
    counts: Counts<'a>,
    targets: Targets,
    mix: Mix<'a>,
    /// For each side, the cuts that meet the rate of the other class, less any uncertified end.
    ranges: [Range<usize>; 2],
    /// For each side with a guarantee that is tested cut by cut, whether each passed.
    certified: [Option<Vec<bool>>; 2],
    /// The thresholds that were tested for those guarantees, rising.
    candidates: Vec<Candidate>,
}

/// The targets, for classes of a known size.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    targets: Targets,
    /// For each class whose rate is assured, the least number of errors that is too many.
    errors: [Option<u64>; 2],
}

impl Limits {
    /// Whether a cut with this weight of `class` on its right and on its wrong side meets the rate.
    fn keeps(self, class: usize, right: f64, wrong: f64) -> bool {
        match self.errors[class] {
            Some(too_many) => wrong < too_many as f64,
            None => ratio(right, wrong) >= self.targets.rates[class].unwrap_or(0.0),
        }
    }

    pub fn allowed(self, counts: Counts) -> Allowed {
        let misses_too_many =
            |cut| !self.keeps(POS, counts.above(cut)[POS], counts.below(cut)[POS]);
        let clears_enough = |cut| self.keeps(NEG, counts.below(cut)[NEG], counts.above(cut)[NEG]);
        Allowed {
            counts,
            targets: self.targets,
            mix: Mix::new(counts, self.targets.prevalence),
            ranges: [
                0..first_where(0, counts.cuts(), misses_too_many),
                first_where(0, counts.cuts(), clears_enough)..counts.cuts(),
            ],
            certified: [None, None],
            candidates: Vec::new(),
        }
    }
}

impl Targets {
    pub(super) fn limits(self, totals: ByClass) -> Result<Limits> {
        // A cut with fewer than k errors lies beyond the k-th most extreme case, and that lies
        // beyond the population's quantile whenever k or more cases do.
        let [negatives, positives] = [NEG, POS].map(|class| {
            let (assured, cases) = (self.rates[class].zip(self.confidence), totals[class] as u64);
            assured.map(|(least, confidence)| assured_count(cases, 1.0 - least, confidence))
        });
        Ok(Limits {
            targets: self,
            errors: [negatives.transpose()?, positives.transpose()?],
        })
    }

    /// The confidence, if it is for a predictive value.
    pub(super) fn guarantee(self) -> Option<f64> {
        (self.confidence).filter(|_| self.predictive_values != [None; 2])
    }

    fn bound(self, side: usize) -> bool {
        self.rates[1 - side].is_some() || self.predictive_values[side].is_some()
    }
}

impl Allowed<'_> {
    /// Leaves only the cuts whose predictive values pass the test, if they are to be guaranteed.
    pub fn with_guarantees(mut self, scores: Scores) -> Result<Self> {
        let (counts, targets) = (self.counts, self.targets);
        let Some(confidence) = targets.guarantee() else {
            return Ok(self);
        };
        self.candidates = guarantee::candidates(counts, scores, targets.seed)?;
        let least = targets.predictive_values;
        let certified = guarantee::certified(counts, &self.candidates, least, confidence)?;
        Ok(self.among(certified))
    }

    /// Leaves only the cuts that are marked, on each side that has marks.
    pub fn among(mut self, certified: [Option<Vec<bool>>; 2]) -> Self {
        self.certified = certified;
        let [lowers, uppers] = &mut self.ranges;
        if let Some(passed) = &self.certified[NEG] {
            let last = passed[lowers.clone()].iter().rposition(|&cut| cut);
            lowers.end = last.map_or(0, |last| last + 1);
        }
        if let Some(passed) = &self.certified[POS] {
            let failed = passed[uppers.clone()].iter().take_while(|&&cut| !cut);
            uppers.start += failed.count();
        }
        self
    }

    #[inline]
    pub fn has(&self, side: usize, cut: usize) -> bool {
        self.ranges[side].contains(&cut)
            && self.certified[side].as_ref().is_none_or(|cuts| cuts[cut])
            && self.predicts(side, cut, cut)
    }

    /// Whether any cut in the stretch could be allowed.
    #[inline]
    pub fn may_have(&self, side: usize, ends: Stretch) -> bool {
        let [narrow, wide] = [ends[side], ends[1 - side]];
        self.ranges[side].contains(&narrow) && self.predicts(side, wide, narrow)
    }

    /// Whether the right calls at one cut and the wrong calls at another meet the predictive value.
    #[inline]
    fn predicts(&self, side: usize, right_at: usize, wrong_at: usize) -> bool {
        self.targets.predictive_values[side].is_none_or(|least| {
            let [right, wrong] = [right_at, wrong_at].map(|cut| self.mix.called(side, cut));
            ratio(right[side], wrong[1 - side]) >= least * (1.0 - self.mix.slack)
        })
    }

    /// The cost that [`Self::best`] minimises. Once a single cut is `known`, only single cuts compete.
    pub fn as_costs(&self, known: Option<Pair>) -> Costs {
        match [NEG, POS].map(|side| self.targets.bound(side)) {
            [true, false] => Costs::of_single_cut([1.0, 0.0]),
            [false, true] => Costs::of_single_cut([0.0, 1.0]),
            _ if known.is_some_and(|pair| pair.lower == pair.upper) => {
                Costs::of_youden(self.counts)
            }
            _ => Costs {
                errors: [0.0; 2],
                indeterminate: 1.0,
                cap: 1.0,
                prevalence: self.targets.prevalence,
            },
        }
    }

    /// A guarantee holds for the very threshold that was tested, and not for others at its cut.
    pub fn tested_threshold(&self, cut: usize) -> Option<f64> {
        let found = self.candidates.binary_search_by_key(&cut, |each| each.cut);
        found.ok().map(|place| self.candidates[place].threshold)
    }

    /// Predictive values are not monotone in the cut, so every cut in a range is tried.
    fn cuts(&self, side: usize) -> impl DoubleEndedIterator<Item = usize> {
        (self.ranges[side].clone()).filter(move |&cut| self.has(side, cut))
    }

    pub fn best(&self) -> Option<Pair> {
        match [NEG, POS].map(|side| self.targets.bound(side)) {
            [true, false] => self.calling_most(NEG),
            [false, true] => self.calling_most(POS),
            _ => self.single_cut().or_else(|| self.narrowest()),
        }
    }

    /// The first single cut that calls the most of that class rightly.
    fn calling_most(&self, side: usize) -> Option<Pair> {
        let missed = |cut| self.mix.called(1 - side, cut)[side];
        let cut = (self.cuts(side)).min_by(|&a, &b| missed(a).total_cmp(&missed(b)))?;
        Some(Pair::new(cut, cut))
    }

    fn single_cut(&self) -> Option<Pair> {
        let both = self.ranges[POS].start..self.ranges[NEG].end;
        let cuts = both.filter(|&cut| self.has(NEG, cut) && self.has(POS, cut));
        best_single_cut(self.counts, cuts)
    }

    fn narrowest(&self) -> Option<Pair> {
        let (highest, lowest) = (self.cuts(NEG).next_back()?, self.cuts(POS).next()?);
        if highest <= lowest {
            return Some(Pair::new(highest, lowest));
        }
        let mut lower = None;
        // An upper cut with no new lower one below it only widens the band before.
        let bands = (0..self.counts.cuts()).filter_map(|cut| {
            lower = Some(cut).filter(|&cut| self.has(NEG, cut)).or(lower);
            lower
                .take_if(|_| self.has(POS, cut))
                .map(|lower| Pair::new(lower, cut))
        });
        bands.min_by(|&a, &b| self.mix.indet_frac(a).total_cmp(&self.mix.indet_frac(b)))
    }
}
