//! The frontier of high x and high y. Of equal points, the one with the lowest row wins.
//!
//! O(n log n) at worst. A sample's frontier discards most points before the sort, so typical data
//! costs O(n).

use rayon::prelude::*;

use crate::error::require;
use crate::sort::{key_of, sort_by_key, value_of};
use crate::staircase::Staircase;
use crate::{CHUNK, Result, Stop, memory, radix};

/// More points than this are quicker to sort in place, on all threads.
const MOST_SORTED_IN_CACHE: usize = 8 * CHUNK;

#[derive(Clone, Copy)]
pub(crate) struct Point {
    x_key: u64,
    y_key: u64,
    pub row: u64,
}

impl Point {
    #[inline]
    pub fn new(x: f64, y: f64, row: u64) -> Self {
        let (x_key, y_key) = (key_of(x), key_of(y));
        Self { x_key, y_key, row }
    }

    pub fn x(&self) -> f64 {
        value_of(self.x_key)
    }

    pub fn y(&self) -> f64 {
        value_of(self.y_key)
    }
}

/// Reduces `points` to their frontier, with x rising.
pub(crate) fn keep_frontier(points: &mut Vec<Point>, stop: &Stop) -> Result<()> {
    if points.len() <= MOST_SORTED_IN_CACHE {
        *points = by_falling_x(points, stop)?;
    } else {
        sort_by_key(points, |point| !point.x_key, stop)?;
    }
    let mut last = 0;
    for next in 1..points.len() {
        let (best, point) = (points[last], points[next]);
        if point.x_key != best.x_key {
            points[last + 1] = point;
            last += usize::from(point.y_key > best.y_key);
        } else if (point.y_key, best.row) > (best.y_key, point.row) {
            points[last] = point;
        }
    }
    points.truncate(last + 1);
    points.reverse();
    Ok(())
}

/// Sorts words that hold the leading bits of x and a position, and then what those leave tied.
fn by_falling_x(points: &[Point], stop: &Stop) -> Result<Vec<Point>> {
    let keys = || points.iter().map(|point| point.x_key);
    let (least, greatest) = (keys().min().unwrap_or(0), keys().max().unwrap_or(0));
    let position_bits = points.len().max(1).ilog2() + 1;
    let shift = position_bits.saturating_sub((greatest - least).leading_zeros());
    let leading = |key: u64| (greatest - key) >> shift;
    let mut words = memory::with_capacity(points.len())?;
    words.extend((keys().zip(0..)).map(|(key, at)| leading(key) << position_bits | at));
    radix::sort(&mut words, &mut memory::zeros(points.len())?, stop)?;

    let mut sorted = memory::with_capacity(points.len())?;
    sorted.extend((words.iter()).map(|word| points[(word % (1 << position_bits)) as usize]));
    for tied in sorted.chunk_by_mut(|a, b| leading(a.x_key) == leading(b.x_key)) {
        if tied.iter().any(|point| point.x_key != tied[0].x_key) {
            sort_by_key(tied, |point| !point.x_key, stop)?;
        }
    }
    Ok(sorted)
}

/// The rows of the frontier, with x rising.
pub fn frontier_rows(x: &[f64], y: &[f64], stop: &Stop) -> Result<Vec<i64>> {
    require(x.len() == y.len(), "x and y differ in length")?;
    let staircase = staircase_of_sample(x, y, stop)?;
    let is_open = |x, y| y == f64::NEG_INFINITY || !staircase.beats(x, y);
    let survivors = (x.par_chunks(CHUNK).zip(y.par_chunks(CHUNK)).enumerate())
        .map(|(chunk, (x, y))| {
            stop.check()?;
            let rows = (chunk * CHUNK) as u64..;
            let open = (x.iter().zip(y).zip(rows)).filter(|((x, y), _)| is_open(**x, **y));
            memory::collect(open.map(|((&x, &y), row)| Point::new(x, y, row)))
        })
        .collect::<Result<_>>()?;
    let mut points = memory::concatenate(survivors)?;
    keep_frontier(&mut points, stop)?;
    memory::collect(points.iter().map(|point| point.row as i64))
}

fn staircase_of_sample(x: &[f64], y: &[f64], stop: &Stop) -> Result<Staircase> {
    let rows = (0..x.len()).step_by(127).filter(|&row| x[row].is_finite());
    let mut sample = memory::collect(rows.map(|row| Point::new(x[row], y[row], 0)))?;
    keep_frontier(&mut sample, stop)?;
    let x_min = sample.first().map_or(0.0, Point::x);
    let x_max = sample.last().map_or(0.0, Point::x);
    let mut staircase = Staircase::new(x_min, x_max, 16 * sample.len() + 1)?;
    sample.iter().for_each(|p| staircase.add(p.x(), p.y()));
    staircase.settle();
    Ok(staircase)
}

/// The positions whose value exceeds all before it.
pub fn record_rows(values: &[f64]) -> Result<Vec<i64>> {
    let mut record = None;
    let mut rows = Vec::new();
    for (&value, row) in values.iter().zip(0..) {
        if record.is_none_or(|record| value > record) {
            record = Some(value);
            memory::push(&mut rows, row)?;
        }
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frontier_equals_the_definition() {
        let x: Vec<f64> = (0..900).map(|k| (k * 37 % 41) as f64).collect();
        let y: Vec<f64> = (0..900).map(|k| (k * 11 % 7) as f64 - x[k]).collect();
        let beats = |a: usize, b: usize| {
            x[a] >= x[b] && y[a] >= y[b] && (x[a] > x[b] || y[a] > y[b] || a < b)
        };
        let unbeaten = (0..900).filter(|&b| !(0..900).any(|a| beats(a, b)));
        let mut expected: Vec<i64> = unbeaten.map(|row| row as i64).collect();
        expected.sort_by_key(|&row| x[row as usize] as i64);
        assert_eq!(frontier_rows(&x, &y, &Stop::default()), Ok(expected));
    }

    #[test]
    fn records_are_strict() {
        let values = [1.0, 0.0, 3.0, 4.0, 4.0, 2.0, 5.0];
        assert_eq!(record_rows(&values), Ok(vec![0, 2, 3, 6]));
    }
}
