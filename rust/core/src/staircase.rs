//! An O(1) test that a point cannot be on the frontier of high x and high y.
//!
//! The x axis is cut into equal buckets. Each holds the y of some known point in a later bucket,
//! so a point that is no higher is strictly beaten. The test misses some beaten points and never
//! rejects a point of the frontier, or one that ties with it.

use crate::simd::rounded_index;
use crate::{Result, memory};

/// The buckets that one vector instruction raises.
const NEAREST: usize = 8;

pub struct Staircase {
    /// Minus infinity where no later point is known, so callers must not test such a y.
    heights: Vec<f64>,
    x_min: f64,
    buckets_per_unit: f64,
    last_bucket: f64,
    unsettled: usize,
}

impl Staircase {
    /// Points outside `x_min..x_max` fall into the first or the last bucket.
    pub fn new(x_min: f64, x_max: f64, buckets: usize) -> Result<Self> {
        let buckets = buckets.min(1 << 30);
        // A margin, so that a point at `x_min` beats what lies to its left, even if it is the only one.
        let x_min = x_min - 2.0 * ((x_max - x_min) / buckets as f64).max(x_min.abs() * 1e-9);
        let scale = buckets as f64 / (x_max - x_min);
        let usable = scale.is_finite() && scale > 0.0;
        let mut heights = memory::with_capacity(buckets + 2)?;
        heights.resize(buckets + 2, f64::NEG_INFINITY);
        Ok(Self {
            heights,
            x_min,
            buckets_per_unit: if usable { scale } else { 0.0 },
            last_bucket: (buckets + 1) as f64,
            unsettled: 0,
        })
    }

    #[inline(always)]
    pub fn bucket(&self, x: f64) -> usize {
        let position = (x - self.x_min) * self.buckets_per_unit;
        let position = if position > 0.0 { position } else { 0.0 };
        let last = self.last_bucket;
        rounded_index(if position < last { position } else { last })
    }

    #[inline(always)]
    pub fn beats(&self, x: f64, y: f64) -> bool {
        self.beats_in(self.bucket(x), y)
    }

    #[inline(always)]
    pub fn beats_in(&self, bucket: usize, y: f64) -> bool {
        self.heights[bucket] >= y
    }

    /// Raises the nearest buckets at once. The others follow at the next [`Self::settle`].
    #[inline(always)]
    pub fn add(&mut self, x: f64, y: f64) {
        let bucket = self.bucket(x);
        match self.heights[..bucket].last_chunk_mut::<NEAREST>() {
            Some(nearest) => nearest.iter_mut().for_each(|height| raise(height, y)),
            None => (self.heights[..bucket].iter_mut()).for_each(|height| raise(height, y)),
        }
        self.unsettled += 1;
        if self.unsettled * NEAREST > self.heights.len() {
            self.settle();
        }
    }

    /// Adds a point whose x is above that of every point that the caller would keep.
    pub fn add_beyond(&mut self, y: f64) {
        (self.heights.last_mut().into_iter()).for_each(|height| raise(height, y));
    }

    /// Lets each point raise all the buckets before it.
    pub fn settle(&mut self) {
        let mut highest = f64::NEG_INFINITY;
        for height in self.heights.iter_mut().rev() {
            raise(&mut highest, *height);
            *height = highest;
        }
        self.unsettled = 0;
    }
}

#[inline(always)]
fn raise(height: &mut f64, y: f64) {
    *height = if *height > y { *height } else { y };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_only_points_that_are_strictly_beaten() {
        let mut staircase = Staircase::new(0.0, 1.0, 10).unwrap();
        staircase.add(0.55, 0.5);
        staircase.settle();
        assert!(staircase.beats(0.3, 0.5) && staircase.beats(-7.0, 0.1));
        assert!(!staircase.beats(0.55, 0.5));
        assert!(!staircase.beats(0.3, 0.6) && !staircase.beats(0.7, 0.0));
    }

    #[test]
    fn a_lone_point_beats_what_lies_to_its_left() {
        let mut staircase = Staircase::new(1.0, 1.0, 100).unwrap();
        staircase.add(1.0, 1.0);
        staircase.settle();
        assert!(staircase.beats(0.999_999, 1.0) && !staircase.beats(1.0, 1.0));
    }
}
