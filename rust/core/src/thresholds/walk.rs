//! The frontier of high min(sn, sp) and low indeterminate share, in O(m).
//!
//! Start at the last diagonal pair with `sn >= sp`. While `sn >= sp`, only a higher upper cut can
//! lift the lesser rate; otherwise only a lower lower cut can. So each step widens the band, and the
//! walk passes through the narrowest band that reaches any given level.
//!
//! The table must have weight between every two neighbouring cuts.

use rayon::prelude::*;

use super::counts::{Counts, Pair, ShortPair};
use crate::{Result, memory};

/// More rounds than this in one leap mean a level that is hardly better than chance.
const MOST_ROUNDS: usize = 48;
const MOST_STRETCHES: usize = 32;
const LEAST_CUTS_FOR_A_STRETCH: usize = 2048;

/// The pairs of the frontier, narrowest first.
pub fn sn_eq_sp_graph(counts: Counts) -> Result<Vec<ShortPair>> {
    // Leaps find where each stretch of the walk starts, so that threads can share them out.
    let mut starts = vec![on_diagonal(counts)];
    let (lowest, stretches) = (
        level(counts, starts[0].0),
        (counts.cuts() / LEAST_CUTS_FOR_A_STRETCH).min(MOST_STRETCHES),
    );
    for stretch in 1..stretches {
        let (best, start) = starts[starts.len() - 1];
        let wanted = lowest + (1.0 - lowest) * stretch as f64 / stretches as f64;
        let landed =
            leap(counts, start, wanted, f64::INFINITY).filter(|_| wanted > level(counts, best));
        starts.extend(landed.map(|pair| (pair, pair)));
    }
    let walk_stretch = |(number, &(best, start)): (usize, &(Pair, Pair))| {
        let is_before_next = |pair: &Pair| {
            starts
                .get(number + 1)
                .is_none_or(|(next, _)| pair.lower > next.lower || pair.upper < next.upper)
        };
        let later = records(counts, start, level(counts, best), f64::INFINITY);
        memory::collect(std::iter::once(best).chain(later.take_while(is_before_next)))
    };
    let walked: Vec<Vec<Pair>> = starts
        .par_iter()
        .enumerate()
        .map(walk_stretch)
        .collect::<Result<_>>()?;

    let mut graph = memory::with_capacity(walked.iter().map(Vec::len).sum())?;
    let mut last_share = -1.0;
    for pair in walked.into_iter().flatten() {
        // Rounding can hide a tiny weight, and then the better pair takes the other's place.
        let share = counts.indet_frac(pair);
        if share <= last_share {
            graph.pop();
        }
        last_share = share;
        graph.push(pair.into());
    }
    Ok(graph)
}

/// The frontier's last pair within `budget`. Bisecting on the level leaps over most of the walk.
pub fn best_within(counts: Counts, budget: f64) -> Pair {
    let (mut best, mut start) = on_diagonal(counts);
    let mut too_high = 1.0;
    for _ in 0..counts.cuts().ilog2().saturating_sub(4) {
        let wanted = level(counts, best).midpoint(too_high);
        match leap(counts, start, wanted, budget) {
            Some(pair) if level(counts, pair) > level(counts, best) => (best, start) = (pair, pair),
            _ => too_high = wanted,
        }
    }
    records(counts, start, level(counts, best), budget)
        .last()
        .unwrap_or(best)
}

fn level(counts: Counts, pair: Pair) -> f64 {
    counts.sn(pair).min(counts.sp(pair))
}

/// The first diagonal pair with the highest level, and the one from which the walk starts.
fn on_diagonal(counts: Counts) -> (Pair, Pair) {
    let diagonal = |cut| Pair::new(cut, cut);
    let level_at = |cut| level(counts, diagonal(cut));
    let sp_leads = |cut| counts.sn(diagonal(cut)) < counts.sp(diagonal(cut));
    let crossing = first_where(1, counts.cuts(), sp_leads) - 1;
    // The level rises up to the crossing, and falls from the cut after it.
    let best = if crossing + 1 < counts.cuts() && level_at(crossing + 1) > level_at(crossing) {
        crossing + 1
    } else {
        first_where(0, crossing, |cut| level_at(cut) >= level_at(crossing))
    };
    (diagonal(best), diagonal(crossing))
}

/// The walk's pairs after `pair`, within `budget`, that beat `record` and each other.
fn records(
    counts: Counts,
    mut pair: Pair,
    mut record: f64,
    budget: f64,
) -> impl Iterator<Item = Pair> {
    let mut raise_upper = counts.sn(pair) >= counts.sp(pair);
    std::iter::from_fn(move || {
        while record < 1.0 {
            pair.upper += usize::from(raise_upper);
            pair.lower = pair.lower.checked_sub(usize::from(!raise_upper))?;
            if pair.upper == counts.cuts() || counts.indet_frac(pair) > budget {
                break;
            }
            let (sn, sp) = (counts.sn(pair), counts.sp(pair));
            raise_upper = sn >= sp;
            if sn.min(sp) > record {
                record = sn.min(sp);
                return Some(pair);
            }
        }
        None
    })
    .fuse()
}

/// The walk's first pair with the level `wanted`, if it is within `budget` and quick to find.
///
/// Each round moves one cut just as far as it must, so this ends at the narrowest such band.
fn leap(
    counts: Counts,
    Pair {
        mut lower,
        mut upper,
    }: Pair,
    wanted: f64,
    budget: f64,
) -> Option<Pair> {
    for _ in 0..MOST_ROUNDS {
        upper = first_where(upper, counts.cuts(), |cut| {
            counts.sp(Pair::new(lower, cut)) >= wanted
        });
        if upper == counts.cuts() {
            break;
        }
        let falls_short = |cut| counts.sn(Pair::new(cut, upper)) < wanted;
        lower = first_where(0, lower + 1, falls_short).checked_sub(1)?;
        let pair = Pair::new(lower, upper);
        if counts.indet_frac(pair) > budget {
            break;
        } else if counts.sp(pair) >= wanted {
            return Some(pair);
        }
    }
    None
}

/// The first position in `start..end` where a condition that stays true holds, or else `end`.
pub fn first_where(mut start: usize, mut end: usize, holds: impl Fn(usize) -> bool) -> usize {
    while start < end {
        let middle = start + (end - start) / 2;
        if holds(middle) {
            end = middle;
        } else {
            start = middle + 1;
        }
    }
    start
}
