//! An O(1) test that a point cannot be on the frontier of high x and high y.
//!
//! The x axis is cut into equal buckets. Each holds the y of some known point in a later bucket,
//! so a point that is no higher is strictly beaten. The test misses some beaten points and never
//! rejects a point of the frontier, or one that ties with it. Threads share a staircase without
//! locks: a lost update leaves the y of another real point, which is merely a weaker test.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Result, memory};

pub struct Staircase {
    /// Bits of a float; NaN where no later point is known.
    heights: Vec<AtomicU64>,
    x_min: f64,
    buckets_per_unit: f64,
}

impl Staircase {
    /// Points outside `x_min..x_max` fall into the first or the last bucket.
    pub fn new(x_min: f64, x_max: f64, buckets: usize) -> Result<Self> {
        let scale = buckets as f64 / (x_max - x_min);
        let usable = scale.is_finite() && scale > 0.0;
        Ok(Self {
            heights: memory::collect((0..buckets + 2).map(|_| f64::NAN.to_bits().into()))?,
            x_min,
            buckets_per_unit: if usable { scale } else { 0.0 },
        })
    }

    #[inline]
    fn bucket(&self, x: f64) -> usize {
        let position = (x - self.x_min) * self.buckets_per_unit;
        (position as u32 as usize).min(self.heights.len() - 1)
    }

    #[inline]
    pub fn beats(&self, x: f64, y: f64) -> bool {
        f64::from_bits(self.heights[self.bucket(x)].load(Relaxed)) >= y
    }

    /// Costs one step for each bucket that rises, so it is cheapest in order of rising x.
    #[inline]
    pub fn add(&self, x: f64, y: f64) {
        for height in self.heights[..self.bucket(x)].iter().rev() {
            if f64::from_bits(height.load(Relaxed)) >= y {
                break;
            }
            height.store(y.to_bits(), Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_only_points_that_are_strictly_beaten() {
        let staircase = Staircase::new(0.0, 1.0, 10).unwrap();
        staircase.add(0.55, 0.5);
        assert!(staircase.beats(0.3, 0.5) && staircase.beats(-7.0, 0.1));
        assert!(!staircase.beats(0.55, 0.5));
        assert!(!staircase.beats(0.3, 0.6) && !staircase.beats(0.7, 0.0));
    }
}
