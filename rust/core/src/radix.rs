//! A sort of integer keys by their leading digits. About three passes for scores of any scale.
//!
//! Each level spreads the keys over buckets that divide their range evenly, with about one bucket
//! for each key. Crowded buckets are sorted in turn, and insertion puts the rest in order. A level
//! uses up at least five of the 64 bits, so time is O(n) for any keys.

use rayon::prelude::*;

use crate::simd::vectorized;
use crate::{CHUNK, Result, Stop, memory};

const MOST_BUCKET_BITS: u32 = 16;
const MOST_INSERTED: usize = 24;

/// Sorts `keys`, and leaves `spare`, which is as long, in any state.
pub fn sort(keys: &mut [u64], spare: &mut [u64], stop: &Stop) -> Result<()> {
    stop.check()?;
    let (least, greatest) = vectorized(
        #[inline(always)]
        || (keys.iter()).fold((u64::MAX, 0), |(a, b), &key| (a.min(key), b.max(key))),
    );
    if least >= greatest {
        return Ok(());
    }
    let bits = (keys.len().ilog2() + 1).min(MOST_BUCKET_BITS);
    let shift = ((greatest - least).ilog2() + 1).saturating_sub(bits);
    let bucket_of = |key: u64| ((key - least) >> shift) as usize;

    let mut next = memory::zeros::<u32>(bucket_of(greatest) + 1)?;
    keys.iter().for_each(|&key| next[bucket_of(key)] += 1);
    let (mut start, mut crowded) = (0, Vec::new());
    for slot in &mut next {
        let size = std::mem::replace(slot, start as u32) as usize;
        if size > MOST_INSERTED {
            memory::push(&mut crowded, start..start + size)?;
        }
        start += size;
    }
    for chunk in keys.chunks(64 * CHUNK) {
        stop.check()?;
        for &key in chunk {
            let slot = &mut next[bucket_of(key)];
            spare[*slot as usize] = key;
            *slot += 1;
        }
    }

    // Each piece is a run of sparse buckets, then a crowded one, in both buffers.
    let (mut pieces, mut done) = (memory::with_capacity(crowded.len() + 1)?, 0);
    let (mut spread, mut sorted) = (spare, keys);
    for bucket in crowded.into_iter().chain(std::iter::once(start..start)) {
        let taken = [&mut spread, &mut sorted]
            .map(|rest| rest.split_off_mut(..bucket.end - done).unwrap_or_default());
        pieces.push((taken, bucket.start - done));
        done = bucket.end;
    }
    let finish = |([spread, sorted], sparse): ([&mut [u64]; 2], usize)| {
        insert_all(&spread[..sparse], &mut sorted[..sparse]);
        sorted[sparse..].copy_from_slice(&spread[sparse..]);
        sort(&mut sorted[sparse..], &mut spread[sparse..], stop)
    };
    if start > 16 * CHUNK {
        pieces.into_par_iter().try_for_each(finish)
    } else {
        pieces.into_iter().try_for_each(finish)
    }
}

/// Insertion sort. Most keys move one place at most, and that takes no branch.
fn insert_all(keys: &[u64], sorted: &mut [u64]) {
    let Some((&first, rest)) = keys.split_first() else {
        return;
    };
    let (mut highest, mut second) = (first, 0);
    for (mut slot, &key) in rest.iter().enumerate() {
        let lesser = key.min(highest);
        highest = key.max(highest);
        let moves_further = lesser < second;
        second = second.max(lesser);
        if moves_further {
            while slot > 0 && sorted[slot - 1] > lesser {
                sorted[slot] = sorted[slot - 1];
                slot -= 1;
            }
        }
        sorted[slot] = lesser;
    }
    sorted[rest.len()] = highest;
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn agrees_with_the_standard_sort_at_every_scale() {
        let mut rng = crate::random::stream([1; 32], 0);
        let shapes: [fn(u64) -> u64; 5] = [
            |x| x,
            |x| x % 7,
            |x| x >> (x % 64),
            |x| !(1 << (x % 64)),
            |_| 0,
        ];
        for shape in shapes {
            for len in [0, 1, 2, 24, 25, 1000, 100_000] {
                let mut keys: Vec<u64> = (0..len).map(|_| shape(rng.next_u64())).collect();
                let (mut expected, mut spare) = (keys.clone(), vec![0; len]);
                expected.sort();
                sort(&mut keys, &mut spare, &Stop::default()).unwrap();
                assert_eq!(keys, expected);
            }
        }
    }
}
