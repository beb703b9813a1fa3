//! The cuts whose predictive values are guaranteed. [`crate::certify`] has the argument.

use crate::certify::{Split, Tally, Test, Zone};
use crate::thresholds::counts::{ByClass, Counts, NEG, POS, Pair};
use crate::{Result, memory};

/// A cut just below a score that a set-aside row has, or at an end; and what lies below it.
#[derive(Clone, Copy)]
struct Candidate {
    cut: usize,
    aside: f64,
    tested: ByClass,
}

/// For each side that has a target, whether each cut passed. The weights must be counts.
pub fn certified(
    counts: Counts,
    targets: [Option<f64>; 2],
    confidence: f64,
    seed: u64,
) -> Result<[Option<Vec<bool>>; 2]> {
    let candidates = candidates(counts, seed)?;
    let everything = candidates[candidates.len() - 1];
    let zone = |side: usize, of: &Candidate| {
        let (aside, tested, all) = match side {
            // The row that bounds the zone counts, as it does on the other side.
            NEG => (of.aside + 1.0, of.tested, counts.below(of.cut)),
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
        Ok(cuts)
    };
    let [lower, upper] = [NEG, POS].map(|side| targets[side].map(|least| passed(side, least)));
    Ok([lower.transpose()?, upper.transpose()?])
}

/// In rising order, from the cut below everything to the one above.
fn candidates(counts: Counts, seed: u64) -> Result<Vec<Candidate>> {
    let (mut split, mut aside) = (Split::new(seed), [0.0; 2]);
    let at = |cut: usize, aside: ByClass| Candidate {
        cut,
        aside: aside[NEG] + aside[POS],
        tested: [NEG, POS].map(|class| counts.below(cut)[class] - aside[class]),
    };
    let (mut found, last) = (vec![at(0, aside)], counts.cuts() - 1);
    for cut in 0..last {
        let taken = split.take(counts.within(Pair::new(cut, cut + 1)));
        if taken != [0.0; 2] {
            // At cut 0 this adds an empty lower zone, which must stay, as tested rows might
            // have filled it. The upper zone is then there twice, which changes nothing.
            memory::push(&mut found, at(cut, aside))?;
            aside = [NEG, POS].map(|class| aside[class] + taken[class]);
        }
    }
    memory::push(&mut found, at(last, aside))?;
    Ok(found)
}
