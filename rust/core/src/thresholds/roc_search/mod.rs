//! The exact frontier of (sn, sp) among the pairs within a budget, by branch and bound.
//!
//! Moving a cut across cases of one class, in the direction that suits that class, never lowers a
//! rate. A pair that allows no such move is either as wide as the budget lets it be, or made of two
//! *corners*: cuts with a negative just below and a positive just above. The O(m) widest pairs are
//! listed. Pairs of corners are searched in blocks: none in a block beats the sn of its first pair
//! together with the sp of its last, so the block is dropped when a known point beats that.
//!
//! Time is near O(m log m) for useful classifiers and O(m²) at worst (alternating labels). Memory
//! is O(m + frontier) a thread. The table must have weight between every two neighbouring cuts.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::counts::{ByClass, Counts, NEG, POS, Pair, ratio};
use crate::pareto::{Point, concatenate, keep_frontier};
use crate::staircase::Staircase;
use crate::{CHUNK, Result, Stop, memory};

const BUCKETS_PER_CORNER: usize = 8;
/// Each rehearsal of the search uses every so many corners of the next.
const THINNING: usize = 8;
/// A block with sides up to this is quicker to list than to split.
const LEAF_SIDE: usize = 4;
const STRIPS: usize = 64;
/// A thread's least room for points. When its room is full, it sheds the beaten ones.
const LEAST_ROOM: usize = 1 << 21;
/// Room that the threads share. Shedding sorts, so this is above what usual frontiers take.
const ROOM_PER_CORNER: usize = 16;

/// The frontier's pairs with sn rising. Of equal points, the first in row order.
pub fn roc_frontier(counts: Counts, budget: f64, stop: &Stop) -> Result<Vec<Pair>> {
    let classes = classes_between_cuts(counts)?;
    let is_corner = |&cut: &usize| classes[cut - 1][NEG] & classes[cut][POS];
    let corners = memory::collect((1..classes.len()).filter(is_corner))?;

    let sn_at = |cut: Option<&usize>| cut.map_or(0.0, |&cut| counts.sn(Pair::new(cut, cut)));
    let buckets = BUCKETS_PER_CORNER * corners.len();
    let staircase = Staircase::new(sn_at(corners.last()), sn_at(corners.first()), buckets)?;
    let widest = widest_points(counts, &classes, budget, &staircase)?;

    // Rehearsals on fewer corners leave the staircase nearly final, so little is kept in vain.
    let mut found = Vec::new();
    for round in (0..=corners.len().max(1).ilog(THINNING).saturating_sub(1)).rev() {
        let chosen = corners.iter().copied().step_by(THINNING.pow(round));
        let corners = &describe_corners(counts, chosen, budget)?;
        let staircase = &staircase;
        found = Search {
            corners,
            staircase,
            stop,
        }
        .run()?;
    }
    found.push(widest);
    let is_open = |point: &Point| !staircase.beats(point.x(), point.y());
    found.par_iter_mut().for_each(|part| part.retain(is_open));
    drop(staircase);

    let mut points = concatenate(found)?;
    keep_frontier(&mut points, stop)?;
    let mut pairs = memory::with_capacity(points.len())?;
    let firsts = points.par_iter().with_min_len(CHUNK);
    pairs.par_extend(firsts.map(|point| first_equal_pair(counts, point, budget)));
    Ok(pairs)
}

fn point_of(pair: Pair, sn: f64, sp: f64) -> Point {
    Point::new(sn, sp, (pair.lower as u64) << 32 | pair.upper as u64)
}

/// Which classes lie between each cut and the next. Weight too small to show counts as both.
fn classes_between_cuts(counts: Counts) -> Result<Vec<[bool; 2]>> {
    memory::collect((1..counts.cuts()).map(|cut| {
        let [neg, pos] = [NEG, POS].map(|class| {
            (counts.below(cut)[class] != counts.below(cut - 1)[class])
                | (counts.above(cut)[class] != counts.above(cut - 1)[class])
        });
        [neg | !pos, pos | !neg]
    }))
}

/// The two ends of the diagonal, and the pairs that the budget keeps from widening on some side.
fn widest_points(
    counts: Counts,
    classes: &[[bool; 2]],
    budget: f64,
    staircase: &Staircase,
) -> Result<Vec<Point>> {
    let mut points = Vec::new();
    let mut add = |pair| {
        let (sn, sp) = (counts.sn(pair), counts.sp(pair));
        staircase.add(sn, sp);
        memory::push(&mut points, point_of(pair, sn, sp))
    };
    let mut pair = Pair::new(classes.len(), classes.len());
    add(pair)?;
    while budget > 0.0 && pair.upper > 0 {
        let wider = Pair::new(pair.lower.saturating_sub(1), pair.upper);
        if pair.lower > 0 && counts.indet_frac(wider) <= budget {
            pair = wider;
        } else {
            pair.upper -= 1;
            pair.lower = pair.lower.min(pair.upper);
        }
        if pair.lower < pair.upper && classes[pair.lower][POS] & classes[pair.upper - 1][NEG] {
            add(pair)?;
        }
    }
    add(Pair::new(0, 0))?;
    Ok(points)
}

struct Corner {
    below: ByClass,
    above: ByClass,
    cut: u32,
    /// The end of the run of corners that the budget allows as upper cuts for this one.
    reach: u32,
}

fn describe_corners(
    counts: Counts,
    cuts: impl Iterator<Item = usize>,
    budget: f64,
) -> Result<Vec<Corner>> {
    let mut corners = memory::collect(cuts.map(|cut| Corner {
        below: counts.below(cut),
        above: counts.above(cut),
        cut: cut as u32,
        reach: 0,
    }))?;
    let mut reach = 0;
    for lower in 0..corners.len() {
        let pair = |upper: &Corner| Pair::new(corners[lower].cut as usize, upper.cut as usize);
        let allowed = |upper: &&Corner| counts.indet_frac(pair(upper)) <= budget;
        reach = reach.max(lower + 1);
        reach += corners[reach..].iter().take_while(allowed).count();
        corners[lower].reach = reach as u32;
    }
    Ok(corners)
}

struct Search<'a> {
    corners: &'a [Corner],
    staircase: &'a Staircase,
    stop: &'a Stop,
}

/// One thread's candidates.
struct Found {
    points: Vec<Point>,
    room: usize,
}

impl Search<'_> {
    /// Threads take strips of lower corners in turn, from low sn to high.
    fn run(&self) -> Result<Vec<Vec<Point>>> {
        let corners = self.corners.len();
        let strip = corners.div_ceil(STRIPS).max(256);
        let taken = AtomicUsize::new(0);
        let threads = rayon::current_num_threads().min(corners.div_ceil(strip));
        let work = |_| {
            let share = ROOM_PER_CORNER * corners / threads;
            let mut found = Found {
                points: memory::with_capacity(share)?,
                room: share.max(LEAST_ROOM),
            };
            while let end @ 1.. = corners.saturating_sub(taken.fetch_add(strip, Relaxed)) {
                self.block(end.saturating_sub(strip)..end, 0..corners, &mut found)?;
            }
            Ok(found.points)
        };
        (0..threads).into_par_iter().map(work).collect()
    }

    fn block(&self, lowers: Range<usize>, uppers: Range<usize>, found: &mut Found) -> Result<()> {
        let (first, last) = (&self.corners[lowers.start], &self.corners[lowers.end - 1]);
        let uppers = uppers.start.max(lowers.start)..uppers.end.min(last.reach as usize);
        if uppers.is_empty() {
            return Ok(());
        }
        let best_sn = sn(first, &self.corners[uppers.start]);
        let best_sp = sp(last, &self.corners[uppers.end - 1]);
        if self.staircase.beats(best_sn, best_sp) {
            return Ok(());
        }
        if lowers.len().max(uppers.len()) <= LEAF_SIDE {
            return self.leaf(lowers, uppers, found);
        }
        self.stop.check()?;
        // Wider bands go first, as they are the likelier to beat the others.
        if lowers.len() > uppers.len() {
            let middle = lowers.start + lowers.len() / 2;
            self.block(lowers.start..middle, uppers.clone(), found)?;
            self.block(middle..lowers.end, uppers, found)
        } else {
            let middle = uppers.start + uppers.len() / 2;
            self.block(lowers.clone(), middle..uppers.end, found)?;
            self.block(lowers, uppers.start..middle, found)
        }
    }

    fn leaf(&self, lowers: Range<usize>, uppers: Range<usize>, found: &mut Found) -> Result<()> {
        for position in lowers {
            let lower = &self.corners[position];
            let allowed = uppers.start.max(position)..uppers.end.min(lower.reach as usize);
            for upper in self.corners.get(allowed).unwrap_or_default() {
                let (sn, sp) = (sn(lower, upper), sp(lower, upper));
                if !self.staircase.beats(sn, sp) {
                    self.staircase.add(sn, sp);
                    let pair = Pair::new(lower.cut as usize, upper.cut as usize);
                    memory::push(&mut found.points, point_of(pair, sn, sp))?;
                }
            }
        }
        if found.points.len() >= found.room {
            (found.points).retain(|point| !self.staircase.beats(point.x(), point.y()));
            keep_frontier(&mut found.points, self.stop)?;
            found.room = found.room.max(2 * found.points.len());
        }
        Ok(())
    }
}

#[inline]
fn sn(lower: &Corner, upper: &Corner) -> f64 {
    ratio(upper.above[POS], lower.below[POS])
}

#[inline]
fn sp(lower: &Corner, upper: &Corner) -> f64 {
    ratio(lower.below[NEG], upper.above[NEG])
}

/// Where a rate is 0 or 1, or rounding hides a step, pairs that were not searched tie with the one
/// that was. They are its neighbours, so sliding down through equal points finds the first.
fn first_equal_pair(counts: Counts, point: &Point, budget: f64) -> Pair {
    let mut pair = Pair::new((point.row >> 32) as usize, point.row as u32 as usize);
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
            None => return pair,
        }
    }
}
