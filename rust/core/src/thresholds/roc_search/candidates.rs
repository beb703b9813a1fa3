//! The pairs and the cuts from which every point of the frontier comes.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::peaks::Peaks;
use super::slab::LANES;
use crate::thresholds::counts::{Counts, NEG, POS, Pair, ShortPair};
use crate::thresholds::walk::first_where;
use crate::{CHUNK, Result, memory};

const MOST_KEPT_AT_EACH_END: usize = 32;

pub struct Candidates<'a> {
    counts: Counts<'a>,
    budget: f64,
    corners: Vec<u32>,
    /// The pairs that cannot widen, and the two ends of the diagonal, with sn rising.
    widest: Vec<ShortPair>,
}

/// The sums at each corner, as columns. Each has [`LANES`] spare zeros, for whole vectors to load.
pub struct Corners {
    pub cuts: Vec<u32>,
    /// The end of the run of corners that the budget allows as upper cuts for this one.
    pub reach: Vec<u32>,
    pub below: [Vec<f64>; 2],
    pub above: [Vec<f64>; 2],
    /// A pair's diagnostic odds ratio is TN / FN at its lower cut times TP / FP at its upper.
    pub odds: [Peaks; 2],
}

impl<'a> Candidates<'a> {
    pub fn new(counts: Counts<'a>, budget: f64) -> Result<Self> {
        let (classes, last) = (classes_between_cuts(counts)?, counts.cuts() as u32 - 1);
        let is_corner = |cut: usize| classes[cut - 1][NEG] & classes[cut][POS];
        let mut corners = in_chunks(1..classes.len(), |cuts| {
            let (mut found, mut count) = (memory::zeros(cuts.len())?, 0);
            for cut in cuts {
                found[count] = cut as u32;
                count += usize::from(is_corner(cut));
            }
            memory::collect(found[..count].iter().copied())
        })?;
        let mut widest = if budget > 0.0 {
            in_chunks(1..counts.cuts(), |uppers| {
                widest_pairs(counts, &classes, budget, uppers)
            })?
        } else {
            // Without a budget, a corner can only be paired with itself.
            memory::collect(corners.drain(..).map(|cut| [cut; 2]))?
        };
        memory::reserve(&mut widest, 2)?;
        widest.push([last; 2]);
        widest.reverse();
        widest.push([0; 2]);
        Ok(Self {
            counts,
            budget,
            corners,
            widest,
        })
    }

    pub fn len(&self) -> usize {
        self.corners.len().max(self.widest.len())
    }

    /// One in every `step`.
    pub fn widest(&self, step: usize) -> Result<Cow<'_, [ShortPair]>> {
        Ok(match step {
            1 => Cow::Borrowed(&self.widest[..]),
            _ => memory::collect(self.widest.iter().copied().step_by(step))?.into(),
        })
    }

    /// One in every `step`, and more towards the ends.
    pub fn corners(&self, step: usize) -> Result<Corners> {
        let (counts, cuts) = (self.counts, thinned(&self.corners, step)?);
        let column = || memory::zeros::<f64>(cuts.len() + LANES);
        let (mut below, mut above) = ([column()?, column()?], [column()?, column()?]);
        let describe = || {
            for (corner, &cut) in cuts.iter().enumerate() {
                [below[NEG][corner], below[POS][corner]] = counts.below(cut as usize);
                [above[NEG][corner], above[POS][corner]] = counts.above(cut as usize);
            }
        };
        let reach_of = |lowers: Range<usize>| {
            let is_too_wide = |lower: usize, upper: usize| {
                counts.indet_frac([cuts[lower], cuts[upper]].into()) > self.budget
            };
            let first = lowers.start;
            let mut reach = first_where(first, cuts.len(), |upper| is_too_wide(first, upper));
            memory::collect(lowers.map(|lower| {
                reach = reach.max(lower + 1);
                while reach < cuts.len() && !is_too_wide(lower, reach) {
                    reach += 1;
                }
                reach as u32
            }))
        };
        let ((), reach) = rayon::join(describe, || in_chunks(0..cuts.len(), reach_of));
        let peaks = |right: &[f64], wrong: &[f64]| {
            Peaks::new(
                (right.iter().zip(wrong))
                    .take(cuts.len())
                    .map(|(a, b)| a / b),
            )
        };
        let (lower, upper) = rayon::join(
            || peaks(&below[NEG], &below[POS]),
            || peaks(&above[POS], &above[NEG]),
        );
        Ok(Corners {
            odds: [lower?, upper?],
            reach: reach?,
            cuts,
            below,
            above,
        })
    }
}

/// One in every `step`, and more towards the ends. There one corner can hold a long stretch of the
/// frontier, and a rehearsal that missed it would leave all of that stretch to one slab.
fn thinned(corners: &[u32], step: usize) -> Result<Vec<u32>> {
    // In a small table no stretch is long, and more corners would only slow the rehearsals.
    let kept_at_each_end = (corners.len() / CHUNK).clamp(1, MOST_KEPT_AT_EACH_END);
    let (mut kept, mut at) = (memory::with_capacity(corners.len() / step)?, 0);
    while at < corners.len() {
        memory::push(&mut kept, corners[at])?;
        let from_end = at.min(corners.len() - at);
        at += (from_end / kept_at_each_end).clamp(1, step);
    }
    Ok(kept)
}

/// Joins what `find` gives for the chunks of a range.
fn in_chunks<T: Send>(
    all: Range<usize>,
    find: impl Fn(Range<usize>) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let parts: Vec<Vec<T>> = (all.clone().into_par_iter().step_by(CHUNK))
        .map(|start| find(start..all.end.min(start + CHUNK)))
        .collect::<Result<_>>()?;
    memory::concatenate(parts)
}

/// Which classes lie between each cut and the next. Weight too small to show counts as both.
fn classes_between_cuts(counts: Counts) -> Result<Vec<[bool; 2]>> {
    let mut classes = memory::zeros::<[bool; 2]>(counts.cuts() - 1)?;
    (classes.par_chunks_mut(CHUNK).enumerate()).for_each(|(chunk, classes)| {
        for (between, cut) in classes.iter_mut().zip(chunk * CHUNK..) {
            let [neg, pos] = [NEG, POS].map(|class| {
                (counts.below(cut + 1)[class] != counts.below(cut)[class])
                    | (counts.above(cut + 1)[class] != counts.above(cut)[class])
            });
            *between = [neg | !pos, pos | !neg];
        }
    });
    Ok(classes)
}

/// In row order, the pairs that the budget keeps from widening on some side, and that would lose by
/// narrowing on either.
fn widest_pairs(
    counts: Counts,
    classes: &[[bool; 2]],
    budget: f64,
    uppers: Range<usize>,
) -> Result<Vec<ShortPair>> {
    let is_allowed = |lower, upper| counts.indet_frac(Pair::new(lower, upper)) <= budget;
    let lowest_for = |upper| match upper {
        _ if upper == counts.cuts() => upper - 1,
        _ => first_where(0, upper, |lower| is_allowed(lower, upper)),
    };
    let (mut lower, mut upper) = (lowest_for(uppers.start), uppers.start);
    let steps = uppers.len() + lowest_for(uppers.end).saturating_sub(lower) + 1;
    let (mut found, mut count) = (memory::zeros::<ShortPair>(steps)?, 0);
    while upper < uppers.end && count < steps {
        found[count] = Pair::new(lower, upper).into();
        if lower < upper {
            count += usize::from(classes[lower][POS] & classes[upper - 1][NEG]);
        }
        if upper + 1 == counts.cuts() || !is_allowed(lower, upper + 1) {
            lower += 1;
            upper = upper.max(lower);
        } else {
            upper += 1;
        }
    }
    memory::collect(found[..count].iter().copied())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_ends_and_the_last_round_keeps_all() {
        let corners: Vec<u32> = (0..1_000_000).collect();
        assert_eq!(thinned(&corners, 1).unwrap(), corners);
        let kept = thinned(&corners, 512).unwrap();
        assert!(kept.starts_with(&corners[..32]) && kept.ends_with(&corners[999_968..]));
        assert!(kept.is_sorted_by(|a, b| a < b && b - a <= 512));
        assert!(kept.len() < 3000);
    }
}
