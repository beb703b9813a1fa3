//! Running sums of the weights that a resample gives to a run of rows.

use std::ops::Range;

use super::Draw;
use crate::simd::{rounded_index, vectorized};

/// What the sums are held in: `u32` for plain rows, so that twice as many stay in cache, and `f64`
/// for any.
pub trait Sum: Copy + Into<f64> + bytemuck::Zeroable {
    /// Sets `sums[k]` to the drawn weight of the first `k` of `rows`. `sums[0]` stays 0.
    fn accumulate(draw: &Draw, rows: Range<usize>, sums: &mut [Self]);
    /// A whole sum below 2^32, as an index.
    fn index(self) -> usize;
}

impl Sum for f64 {
    fn accumulate(draw: &Draw, rows: Range<usize>, sums: &mut [f64]) {
        let mut sum = 0.0;
        for (slot, row) in sums[1..].iter_mut().zip(rows) {
            sum += draw.weight(row);
            *slot = sum;
        }
    }

    #[inline]
    fn index(self) -> usize {
        rounded_index(self)
    }
}

impl Sum for u32 {
    fn accumulate(draw: &Draw, rows: Range<usize>, sums: &mut [u32]) {
        vectorized(
            #[inline(always)]
            || count(&draw.of_single_rows()[rows], sums),
        );
    }

    #[inline]
    fn index(self) -> usize {
        self as usize
    }
}

/// Each sum is the one eight places earlier plus the eight counts between, so that eight are made
/// at once. The chance that eight counts add up to more than a byte holds is below 1e-270.
#[inline(always)]
fn count(times: &[u8], sums: &mut [u32]) {
    const LANES: usize = 8;
    const BLOCK: usize = 256;
    let one_by_one = |rows: Range<usize>, sums: &mut [u32]| {
        for row in rows {
            sums[row + 1] = sums[row] + u32::from(times[row]);
        }
    };
    let mut done = LANES.min(times.len());
    one_by_one(0..done, sums);
    while done + BLOCK <= times.len() {
        let (times, mut eights) = (&times[done - LANES..][..LANES + BLOCK], [0u8; BLOCK]);
        for (row, eight) in eights.iter_mut().enumerate() {
            *eight = (1..=LANES).fold(0u8, |sum, k| sum.wrapping_add(times[row + k]));
        }
        let mut lanes: [u32; LANES] = std::array::from_fn(|k| sums[done + 1 - LANES + k]);
        let slots = sums[done + 1..][..BLOCK].as_chunks_mut().0;
        for (slots, eights) in slots.iter_mut().zip(eights.as_chunks::<LANES>().0) {
            for lane in 0..LANES {
                lanes[lane] += u32::from(eights[lane]);
            }
            *slots = lanes;
        }
        done += BLOCK;
    }
    one_by_one(done..times.len(), sums);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_running_sums_at_every_length() {
        let times: Vec<u8> = (0..800u32).map(|k| (k * k % 31) as u8).collect();
        for len in 0..times.len() {
            let mut sums = vec![0; len + 1];
            count(&times[..len], &mut sums);
            let steps = sums.windows(2).map(|pair| pair[1] - pair[0]);
            assert!(sums[0] == 0 && steps.eq(times[..len].iter().map(|&n| u32::from(n))));
        }
    }
}
