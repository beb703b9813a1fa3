//! Which cuts meet a set of targets, and the best band among them.
//!
//! A cut's *side* is the class that it calls: `NEG` for the lower cut, and `POS` for the upper. Each
//! target bounds one side alone, so the allowed bands are all ordered pairs from two sets of cuts.

use std::ops::Range;

use super::guarantee::{self, Candidate};
use super::mix::Mix;
use super::{Scores, best_single_cut};
use crate::Result;
use crate::random::assured_count;
use crate::thresholds::counts::{Counts, NEG, POS, Pair, ratio};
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
    /// For each side with a guarantee on its predictive value, whether each cut passed the test.
    certified: [Option<Vec<bool>>; 2],
    /// The thresholds that were tested for those guarantees, rising.
    candidates: Vec<Candidate>,
}

impl Targets {
    pub(super) fn allowed<'a>(self, counts: Counts<'a>, scores: Scores) -> Result<Allowed<'a>> {
        let (keeps_negatives, keeps_positives) = (self.rate(counts, NEG)?, self.rate(counts, POS)?);
        let misses_too_many =
            |cut| !keeps_positives(counts.above(cut)[POS], counts.below(cut)[POS]);
        let clears_enough = |cut| keeps_negatives(counts.below(cut)[NEG], counts.above(cut)[NEG]);
        let (mut candidates, mut certified) = (Vec::new(), [None, None]);
        if let Some(each) = self
            .confidence
            .filter(|_| self.predictive_values != [None; 2])
        {
            candidates = guarantee::candidates(counts, scores, self.seed)?;
            certified = guarantee::certified(counts, &candidates, self.predictive_values, each)?;
        }
        let mut ranges = [
            0..first_where(0, counts.cuts(), misses_too_many),
            first_where(0, counts.cuts(), clears_enough)..counts.cuts(),
        ];
        if let Some(passed) = &certified[NEG] {
            let last = passed[ranges[NEG].clone()].iter().rposition(|&cut| cut);
            ranges[NEG].end = last.map_or(0, |last| last + 1);
        }
        if let Some(passed) = &certified[POS] {
            let failed = passed[ranges[POS].clone()].iter().take_while(|&&cut| !cut);
            ranges[POS].start += failed.count();
        }
        Ok(Allowed {
            counts,
            targets: self,
            mix: Mix::new(counts, self.prevalence),
            ranges,
            certified,
            candidates,
        })
    }

    /// Judges a cut by the weight of `class` on its right side and on its wrong side.
    fn rate(self, counts: Counts, class: usize) -> Result<impl Fn(f64, f64) -> bool> {
        // A cut with fewer than k errors lies beyond the k-th most extreme case, and that lies
        // beyond the population's quantile whenever k or more cases do.
        let cases = counts.above(0)[class] as u64;
        let assured = self.rates[class].zip(self.confidence);
        let limit = assured.map(|(least, each)| assured_count(cases, 1.0 - least, each));
        let (least, limit) = (self.rates[class].unwrap_or(0.0), limit.transpose()?);
        Ok(move |right, wrong| match limit {
            Some(limit) => wrong < limit as f64,
            None => ratio(right, wrong) >= least,
        })
    }

    fn bound(self, side: usize) -> bool {
        self.rates[1 - side].is_some() || self.predictive_values[side].is_some()
    }
}

impl Allowed<'_> {
    #[inline]
    pub fn has(&self, side: usize, cut: usize) -> bool {
        let predicts = |least: f64| {
            let zone = self.mix.called(side, cut);
            ratio(zone[side], zone[1 - side]) >= least * (1.0 - self.mix.slack)
        };
        self.ranges[side].contains(&cut)
            && self.certified[side].as_ref().is_none_or(|cuts| cuts[cut])
            && self.targets.predictive_values[side].is_none_or(predicts)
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
