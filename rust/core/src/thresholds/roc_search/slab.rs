//! The frontier of the pairs whose sn lies in one range.
//!
//! Pairs of corners are searched in blocks. None in a block beats the sn of its first pair together
//! with the sp of its last, so the block is dropped when a known point beats that.
//!
//! Where the scores are near noise, sn and sp trade evenly within a block, and that bound is loose.
//! But the diagnostic odds ratio, the product of their odds, then hardly varies. So a block is also
//! dropped when its highest odds ratio is too low for any point of it to be unbeaten.

use std::ops::Range;

use super::candidates::Corners;
use super::peaks::Peaks;
use super::{THINNING, row_of};
use crate::pareto::{Point, keep_frontier};
use crate::simd::vectorized;
use crate::staircase::Staircase;
use crate::thresholds::counts::{NEG, POS, ShortPair, ratio};
use crate::{Result, Stop, memory};

pub const LANES: usize = 8;
/// A block of up to this many pairs is quicker to list, [`LANES`] at a time, than to split.
const MOST_LISTED: usize = 64;
/// The search finds about [`THINNING`] points for each known one, and each gets two buckets.
const BUCKETS_PER_KNOWN_POINT: usize = 2 * THINNING;
/// When this many points are held, or twice as many as the last time, the beaten ones are shed.
const LEAST_ROOM: usize = 1 << 18;
/// With fractional weights, rounding can put the rates of two pairs this far out of order.
const ROUNDING: f64 = 1e-14;

pub struct Slab<'a> {
    /// Of sn. The end is left out.
    range: [f64; 2],
    corners: &'a Corners,
    staircase: Staircase,
    /// For each run of buckets, the odds ratio that a point there needs to be unbeaten. It is
    /// negated, as the least is wanted and [`Peaks`] finds the highest.
    needed_odds: Peaks,
    points: Vec<Point>,
    room: usize,
    stop: &'a Stop,
}

impl<'a> Slab<'a> {
    /// `known` are points of the range with sn rising, and `next` is one just beyond it.
    pub fn new(
        range: [f64; 2],
        known: Vec<Point>,
        next: Option<Point>,
        corners: &'a Corners,
        stop: &'a Stop,
    ) -> Result<Self> {
        let mut staircase = Staircase::new(
            known.first().map_or(0.0, Point::x),
            next.or(known.last().copied()).map_or(1.0, |last| last.x()),
            BUCKETS_PER_KNOWN_POINT * (known.len() + THINNING),
        )?;
        known.iter().for_each(|p| staircase.add(p.x(), p.y()));
        if let Some(next) = next {
            staircase.add_beyond(next.y());
        }
        staircase.settle();
        Ok(Self {
            needed_odds: needed_odds(&staircase, &known, next, range[0])?,
            range,
            corners,
            staircase,
            points: known,
            room: LEAST_ROOM,
            stop,
        })
    }

    /// Tries those of `pairs` that lie in the range. Their sn must rise, but for rounding.
    pub fn offer(
        &mut self,
        pairs: &[ShortPair],
        point: impl Fn(&ShortPair) -> Point,
    ) -> Result<()> {
        let [from, to] = self.range;
        let rest = &pairs[pairs.partition_point(|pair| point(pair).x() < from - ROUNDING)..];
        for point in rest.iter().map(point).take_while(|p| p.x() < to + ROUNDING) {
            if (from..to).contains(&point.x()) && !self.staircase.beats(point.x(), point.y()) {
                self.staircase.add(point.x(), point.y());
                memory::push(&mut self.points, point)?;
            }
        }
        Ok(())
    }

    pub fn frontier(mut self) -> Result<Vec<Point>> {
        vectorized(
            #[inline(always)]
            || self.search(),
        )?;
        self.shed()?;
        Ok(self.points)
    }

    fn shed(&mut self) -> Result<()> {
        self.staircase.settle();
        let mut kept = 0;
        for next in 0..self.points.len() {
            let point = self.points[next];
            self.points[kept] = point;
            kept += usize::from(!self.staircase.beats(point.x(), point.y()));
        }
        self.points.truncate(kept);
        keep_frontier(&mut self.points, self.stop)?;
        self.room = self.room.max(2 * self.points.len());
        Ok(())
    }

    #[inline(always)]
    fn search(&mut self) -> Result<()> {
        let corners = self.corners;
        let (below, above) = (&corners.below, &corners.above);
        let sn = |lower: usize, upper: usize| ratio(above[POS][upper], below[POS][lower]);
        let sp = |lower: usize, upper: usize| ratio(below[NEG][lower], above[NEG][upper]);
        let all = 0..corners.cuts.len();
        let mut blocks = Vec::from_iter((!all.is_empty()).then_some((all.clone(), all)));
        while let Some((lowers, uppers)) = blocks.pop() {
            let (first, last) = (lowers.start, lowers.end - 1);
            let uppers = uppers.start.max(first)..uppers.end.min(corners.reach[last] as usize);
            if uppers.is_empty() {
                continue;
            }
            let (best_sn, least_sn) = (sn(first, uppers.start), sn(last, uppers.end - 1));
            if (best_sn + ROUNDING < self.range[0])
                | (least_sn - ROUNDING >= self.range[1])
                | self.staircase.beats(best_sn, sp(last, uppers.end - 1))
            {
                continue;
            }
            let run = |sn: f64| self.staircase.bucket(sn) / BUCKETS_PER_KNOWN_POINT;
            let runs = run(least_sn - ROUNDING)..run(best_sn + ROUNDING) + 1;
            let [of_lowers, of_uppers] = &corners.odds;
            let best_odds = of_lowers.above(lowers.clone()) * of_uppers.above(uppers.clone());
            if best_odds < -self.needed_odds.above(runs) {
                continue;
            }
            if lowers.len() * uppers.len() <= MOST_LISTED {
                self.list(lowers, uppers)?;
                continue;
            }
            // The side that moves the odds more is what keeps the bound loose.
            let product = |sums: &[Vec<f64>; 2], at: usize| sums[NEG][at] * sums[POS][at];
            let lowers_matter_more = product(below, last) * product(above, uppers.end - 1)
                > product(below, first) * product(above, uppers.start);
            let half = |side: &Range<usize>| side.start + side.len().next_power_of_two() / 2;
            // Wider bands are taken first, as they are the likelier to beat the others.
            if uppers.len() == 1 || (lowers_matter_more && lowers.len() > 1) {
                blocks.push((half(&lowers)..lowers.end, uppers.clone()));
                blocks.push((first..half(&lowers), uppers));
            } else {
                blocks.push((lowers.clone(), uppers.start..half(&uppers)));
                blocks.push((lowers, half(&uppers)..uppers.end));
            }
        }
        self.stop.check()
    }

    #[inline(always)]
    fn list(&mut self, lowers: Range<usize>, uppers: Range<usize>) -> Result<()> {
        let (below, above) = (&self.corners.below, &self.corners.above);
        if uppers.len() >= lowers.len() {
            for start in uppers.clone().step_by(LANES) {
                let above = [run_from(&above[NEG], start), run_from(&above[POS], start)];
                for lower in lowers.clone() {
                    let below = [[below[NEG][lower]; LANES], [below[POS][lower]; LANES]];
                    self.line(below, above, uppers.end - start, |lane| {
                        (lower, start + lane)
                    })?;
                }
            }
        } else {
            for start in lowers.clone().step_by(LANES) {
                let below = [run_from(&below[NEG], start), run_from(&below[POS], start)];
                for upper in uppers.clone() {
                    let above = [[above[NEG][upper]; LANES], [above[POS][upper]; LANES]];
                    self.line(below, above, lowers.end - start, |lane| {
                        (start + lane, upper)
                    })?;
                }
            }
        }
        if self.points.len() >= self.room {
            self.shed()?;
        }
        self.stop.check()
    }

    /// Tries the first `lanes` of some pairs at once. `pair_in` gives each lane's two corners.
    #[inline(always)]
    fn line(
        &mut self,
        below: [[f64; LANES]; 2],
        above: [[f64; LANES]; 2],
        lanes: usize,
        pair_in: impl Fn(usize) -> (usize, usize),
    ) -> Result<()> {
        let ([mut sn, mut sp], mut buckets) = ([[0.0; LANES]; 2], [0; LANES]);
        for lane in 0..LANES {
            sn[lane] = ratio(above[POS][lane], below[POS][lane]);
            sp[lane] = ratio(below[NEG][lane], above[NEG][lane]);
            buckets[lane] = self.staircase.bucket(sn[lane]);
        }
        let mut open = 0u32;
        for lane in 0..LANES {
            open |= u32::from(!self.staircase.beats_in(buckets[lane], sp[lane])) << lane;
        }
        open &= (1 << lanes.min(LANES)) - 1;
        while open != 0 {
            let lane = open.trailing_zeros() as usize % LANES;
            open &= open - 1;
            let ((lower, upper), corners) = (pair_in(lane), self.corners);
            let is_allowed = (lower..corners.reach[lower] as usize).contains(&upper);
            if is_allowed & (self.range[0]..self.range[1]).contains(&sn[lane]) {
                self.staircase.add(sn[lane], sp[lane]);
                let row = row_of([corners.cuts[lower], corners.cuts[upper]]);
                memory::push(&mut self.points, Point::new(sn[lane], sp[lane], row))?;
            }
        }
        Ok(())
    }
}

/// A point between two known ones must have more than the sn of the first and the sp of the second.
fn needed_odds(
    staircase: &Staircase,
    known: &[Point],
    next: Option<Point>,
    least_sn: f64,
) -> Result<Peaks> {
    let run = |sn: f64| staircase.bucket(sn) / BUCKETS_PER_KNOWN_POINT;
    let odds = |rate: f64| (rate - ROUNDING).max(0.0) / (1.0 - rate + ROUNDING);
    let sns = [least_sn].into_iter().chain(known.iter().map(Point::x));
    let end = next.unwrap_or(Point::new(f64::INFINITY, 0.0, 0));
    let mut needed = memory::collect((0..=run(f64::INFINITY)).map(|_| f64::INFINITY))?;
    for (sn, later) in sns.zip(known.iter().chain([&end])) {
        for least in needed.iter_mut().take(run(later.x()) + 1).skip(run(sn)) {
            *least = least.min(odds(sn.max(0.0)) * odds(later.y()));
        }
    }
    Peaks::new(needed.into_iter().map(|least| -least))
}

#[inline(always)]
fn run_from(column: &[f64], start: usize) -> [f64; LANES] {
    column[start..].first_chunk().copied().unwrap_or_default()
}
