//! An O(1) bound on the highest value in a range.

use std::ops::Range;

use crate::{Result, memory};

/// Level `k` has the highest of each aligned run of 2^k values.
pub struct Peaks(Vec<Vec<f64>>);

impl Peaks {
    pub fn new(values: impl Iterator<Item = f64>) -> Result<Self> {
        let mut levels = vec![memory::collect(values)?];
        while let Some(last) = levels.last().filter(|level| level.len() > 1) {
            let pairs = last.chunks(2).map(|pair| pair[0].max(pair[pair.len() - 1]));
            levels.push(memory::collect(pairs)?);
        }
        Ok(Self(levels))
    }

    /// No value in the range, which must not be empty, is higher. It looks at two runs that cover it.
    #[inline(always)]
    pub fn above(&self, range: Range<usize>) -> f64 {
        let level = range.len().next_power_of_two().ilog2() as usize;
        let runs = &self.0[level];
        let [first, last] = [range.start, range.end - 1].map(|place| runs[place >> level]);
        if first > last { first } else { last }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_value_is_above_the_bound_and_aligned_runs_reach_it() {
        let values: Vec<f64> = (0..37).map(|k| f64::from(k * k % 23)).collect();
        let peaks = Peaks::new(values.iter().copied()).unwrap();
        for end in 1..=values.len() {
            for start in 0..end {
                let highest = values[start..end].iter().copied().fold(0.0, f64::max);
                let is_aligned = (end - start).is_power_of_two() && start % (end - start) == 0;
                assert!(peaks.above(start..end) >= highest);
                assert!(peaks.above(start..end) == highest || !is_aligned);
            }
        }
    }
}
