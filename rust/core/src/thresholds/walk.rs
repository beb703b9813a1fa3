//! The frontier of high min(sn, sp) and low indeterminate share, in O(m).
//!
//! Start at the last diagonal pair with `sn >= sp`. While `sn >= sp`, only a higher upper cut can
//! lift the lesser rate; otherwise only a lower lower cut can. So each step widens the band, and the
//! walk passes through the narrowest band that reaches any given level.
//!
//! The table must have weight between every two neighbouring cuts.

use super::counts::{Counts, Pair};
use crate::{Result, memory};

/// The pairs of the frontier, narrowest first.
pub fn sn_eq_sp_graph(counts: Counts) -> Result<Vec<Pair>> {
    let mut graph: Vec<Pair> = memory::with_capacity(counts.cuts())?;
    let mut last_share = -1.0;
    for pair in records(counts, f64::INFINITY) {
        // Rounding can hide a tiny weight, and then the better pair takes the other's place.
        let share = counts.indet_frac(pair);
        if share <= last_share {
            graph.pop();
        }
        last_share = share;
        graph.push(pair);
    }
    Ok(graph)
}

/// The pairs within `budget` that set a record in min(sn, sp). There is always at least one.
pub fn records(counts: Counts, budget: f64) -> impl Iterator<Item = Pair> {
    let level_of = move |pair| counts.sn(pair).min(counts.sp(pair));
    let diagonal = |cut| Pair::new(cut, cut);
    let last = counts.cuts() - 1;
    let sp_leads = |cut| counts.sn(diagonal(cut)) < counts.sp(diagonal(cut));
    let crossing = first_where(1, last + 1, sp_leads) - 1;

    // Along the diagonal the level rises up to the crossing, and falls from the cut after it.
    let mut level = level_of(diagonal(crossing));
    let mut first = first_where(0, crossing, |cut| level_of(diagonal(cut)) >= level);
    if crossing < last && level_of(diagonal(crossing + 1)) > level {
        first = crossing + 1;
        level = level_of(diagonal(first));
    }

    let mut pair = diagonal(crossing);
    let mut raise_upper = true;
    let wider = std::iter::from_fn(move || {
        while level < 1.0 {
            pair.upper += usize::from(raise_upper);
            pair.lower = pair.lower.checked_sub(usize::from(!raise_upper))?;
            if pair.upper > last || counts.indet_frac(pair) > budget {
                break;
            }
            let (sn, sp) = (counts.sn(pair), counts.sp(pair));
            raise_upper = sn >= sp;
            if sn.min(sp) > level {
                level = sn.min(sp);
                return Some(pair);
            }
        }
        None
    });
    std::iter::once(diagonal(first)).chain(wider.fuse())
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
