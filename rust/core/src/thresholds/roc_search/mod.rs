//! The exact frontier of (sn, sp) among the pairs within a budget, by branch and bound.
//!
//! Moving a cut across cases of one class, in the direction that suits that class, never lowers a
//! rate. A pair that allows no such move is either as wide as the budget lets it be, or made of two
//! *corners*: cuts with a negative just below and a positive just above. [`candidates`] lists the
//! O(m) widest pairs and the corners, and [`slab`] searches the pairs of corners.
//!
//! The search is rehearsed on ever more of the candidates. Each rehearsal's frontier divides the
//! range of sn into slabs of about equal work for the next, and gives it points to beat.
//!
//! Time is near O(m log m) for useful classifiers and O(m²) at worst (alternating labels). Memory
//! is O(m + frontier). The table must have weight between every two neighbouring cuts.

mod candidates;
mod peaks;
mod slab;

use rayon::prelude::*;

use super::counts::{Counts, Pair, ShortPair};
use crate::pareto::Point;
use crate::{Result, Stop, memory};
use candidates::{Candidates, Corners};
use slab::Slab;

/// Each rehearsal uses one in this many of the candidates of the next.
const THINNING: usize = 8;
/// A slab has this many points of the rehearsal at most, so that its own stay in cache.
const MOST_KNOWN_IN_SLAB: usize = 1024;
const LEAST_KNOWN_IN_SLAB: usize = 64;

/// The frontier's pairs with sn rising. Of equal points, the first in row order.
pub fn roc_frontier(counts: Counts, budget: f64, stop: &Stop) -> Result<Vec<ShortPair>> {
    let all = Candidates::new(counts, budget)?;
    let rehearsals = all.len().max(1).ilog(THINNING).saturating_sub(1);
    let mut frontier = Vec::new();
    for step in (0..=rehearsals).rev().map(|round| THINNING.pow(round)) {
        let (corners, widest) = rayon::join(|| all.corners(step), || all.widest(step));
        // A rehearsal needs only the points, so any pair will do for each.
        let pair_for = |point: &Point| match step {
            1 => first_equal_pair(counts, point, budget),
            _ => pair_of(point),
        };
        frontier = improve(counts, &frontier, (&corners?, &widest?), pair_for, stop)?;
    }
    Ok(frontier)
}

/// The frontier of the `known` one, the pairs of `corners` and the `widest` pairs.
fn improve(
    counts: Counts,
    known: &[ShortPair],
    (corners, widest): (&Corners, &[ShortPair]),
    pair_for: impl Fn(&Point) -> ShortPair + Sync,
    stop: &Stop,
) -> Result<Vec<ShortPair>> {
    let point = |pair: &ShortPair| point_of(counts, *pair);
    let each = (known.len() / 8).clamp(LEAST_KNOWN_IN_SLAB, MOST_KNOWN_IN_SLAB);
    let search_slab = |number: usize| {
        let (start, end) = (number * each, known.len().min((number + 1) * each));
        let (first, next) = (known.get(start).filter(|_| start > 0), known.get(end));
        let range = [
            first.map_or(f64::NEG_INFINITY, |pair| point(pair).x()),
            next.map_or(f64::INFINITY, |pair| point(pair).x()),
        ];
        let own = memory::collect(known[start..end].iter().map(point))?;
        let mut slab = Slab::new(range, own, next.map(point), corners, stop)?;
        slab.offer(widest, point)?;
        memory::collect(slab.frontier()?.iter().map(&pair_for))
    };
    let mut slabs: Vec<Vec<ShortPair>> = (0..known.len().div_ceil(each).max(1))
        .into_par_iter()
        .with_max_len(1)
        .map(search_slab)
        .collect::<Result<_>>()?;

    // A slab's last points may be beaten by the first of a later slab.
    let mut highest_sp = f64::NEG_INFINITY;
    for slab in slabs.iter_mut().rev() {
        slab.truncate(slab.partition_point(|pair| point(pair).y() > highest_sp));
        highest_sp = slab.first().map_or(highest_sp, |pair| point(pair).y());
    }
    memory::concatenate(slabs)
}

#[inline(always)]
fn point_of(counts: Counts, pair: ShortPair) -> Point {
    let (sn, sp) = (counts.sn(pair.into()), counts.sp(pair.into()));
    Point::new(sn, sp, row_of(pair))
}

#[inline]
fn row_of([lower, upper]: ShortPair) -> u64 {
    u64::from(lower) << 32 | u64::from(upper)
}

#[inline]
fn pair_of(point: &Point) -> ShortPair {
    [(point.row >> 32) as u32, point.row as u32]
}

/// Where a rate is 0 or 1, or rounding hides a step, pairs that were not searched tie with the one
/// that was. They are its neighbours, so sliding down through equal points finds the first.
#[inline]
fn first_equal_pair(counts: Counts, point: &Point, budget: f64) -> ShortPair {
    let mut pair = Pair::from(pair_of(point));
    if counts.shows_every_step(point.x()) && counts.shows_every_step(point.y()) {
        return pair.into();
    }
    let is_equal = |other: &Pair| {
        counts.sp(*other) == point.y()
            && counts.sn(*other) == point.x()
            && counts.indet_frac(*other) <= budget
    };
    loop {
        let Pair { lower, upper } = pair;
        let narrower = (upper > 0).then(|| Pair::new(lower.min(upper - 1), upper - 1));
        let wider = || (lower > 0).then(|| Pair::new(lower - 1, upper));
        match (narrower.filter(is_equal)).or_else(|| wider().filter(is_equal)) {
            Some(earlier) => pair = earlier,
            None => return pair.into(),
        }
    }
}
