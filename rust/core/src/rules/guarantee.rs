//! The cuts whose predictive values are guaranteed. [`crate::certify`] has the argument.

use super::Scores;
use crate::certify::{Split, Tally, Test, Zone, clean_rows};
use crate::thresholds::counts::{ByClass, Counts, NEG, POS, Pair};
use crate::thresholds::walk::first_where;
use crate::{Result, memory};

/// A threshold halfway between two neighbouring set-aside scores, or at an end; and what lies below.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub threshold: f64,
    pub cut: usize,
    aside: f64,
    tested: ByClass,
}

/// For each side that has a target, whether each cut passed. The weights must be counts.
pub fn certified(
    counts: Counts,
    candidates: &[Candidate],
    targets: [Option<f64>; 2],
    confidence: f64,
) -> Result<[Option<Vec<bool>>; 2]> {
    let everything = candidates[candidates.len() - 1];
    let zone = |side: usize, of: &Candidate| {
        let (aside, tested, all) = match side {
            NEG => (of.aside, of.tested, counts.below(of.cut)),
            _ => (
                everything.aside - of.aside,
                [NEG, POS].map(|class| everything.tested[class] - of.tested[class]),
                counts.above(of.cut),
            ),
        };
        let tally = |rows: ByClass| Tally {
            rows: rows[NEG] + rows[POS],
            loss: rows[1 - side],
        };
        Zone {
            name: of.cut,
            aside,
            tested: tally(tested),
            all: tally(all),
        }
    };
    let passed = |side: usize, least: f64| {
        let test = Test {
            risk: 1.0 - least,
            confidence,
            losses_are_binary: true,
        };
        let last = candidates.len() - 1;
        let inwards = (1..=last).map(|k| &candidates[if side == NEG { k } else { last - k }]);
        let mut cuts = memory::zeros(counts.cuts())?;
        let zones = inwards.map(|candidate| zone(side, candidate));
        test.run(zones, everything.aside, |cut| cuts[cut] = true)?;
        let (enough, end) = (clean_rows(test.risk, confidence), counts.cuts() - 1);
        let growing = (0..=end).map(|k| match side {
            NEG => (k, counts.below(k)),
            _ => (end - k, counts.above(end - k)),
        });
        for (cut, rows) in growing.take_while(|(_, rows)| rows[1 - side] == 0.0) {
            cuts[cut] |= rows[side] >= enough;
        }
        Ok(cuts)
    };
    let [lower, upper] = [NEG, POS].map(|side| targets[side].map(|least| passed(side, least)));
    Ok([lower.transpose()?, upper.transpose()?])
}

/// In rising order, from the cut below everything to the one above.
pub fn candidates(counts: Counts, scores: Scores, seed: u64) -> Result<Vec<Candidate>> {
    let (mut split, mut aside) = (Split::new(seed), [0.0; 2]);
    let at = |threshold: f64, cut: usize, aside: ByClass| Candidate {
        threshold,
        cut,
        aside: aside[NEG] + aside[POS],
        tested: [NEG, POS].map(|class| counts.below(cut)[class] - aside[class]),
    };
    let (mut found, last) = (vec![at(f64::NEG_INFINITY, 0, aside)], counts.cuts() - 1);
    let (score, mut previous) = (scores.above, None);
    for place in 0..last {
        let taken = split.take(counts.within(Pair::new(place, place + 1)));
        if taken == [0.0; 2] {
            continue;
        }
        if let Some(previous) = previous.replace(place) {
            let threshold = scores.precision.midpoint(score(previous), score(place));
            let cut = first_where(previous + 1, place, |each| score(each) >= threshold);
            memory::push(&mut found, at(threshold, cut, aside))?;
        }
        aside = [NEG, POS].map(|class| aside[class] + taken[class]);
    }
    memory::push(&mut found, at(f64::INFINITY, last, aside))?;
    Ok(found)
}
