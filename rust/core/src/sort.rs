//! A parallel, interruptible sort, on integer keys that order as floats do.

use crate::{Result, Stop};

const SIGN: u64 = 1 << 63;

/// An integer that orders as `value` does. Both zeros get one key.
#[inline]
pub fn key_of(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ (((bits as i64 >> 63) as u64) | SIGN)
}

#[inline]
pub fn value_of(key: u64) -> f64 {
    f64::from_bits(key ^ (((!key as i64 >> 63) as u64) | SIGN))
}

/// Sorts in place. The order of items with equal keys may depend on the number of threads.
pub fn sort_by_key<T: Send, K: Ord>(
    items: &mut [T],
    key: impl Fn(&T) -> K + Copy + Send + Sync,
    stop: &Stop,
) -> Result<()> {
    // Pieces are long enough to repay a split, and short enough to sort between polls of `stop`.
    let piece = items.len().div_ceil(rayon::current_num_threads());
    sort_in_pieces(items, piece.clamp(1 << 14, 1 << 21), key, stop)
}

fn sort_in_pieces<T: Send, K: Ord>(
    items: &mut [T],
    piece: usize,
    key: impl Fn(&T) -> K + Copy + Send + Sync,
    stop: &Stop,
) -> Result<()> {
    stop.check()?;
    if items.len() <= piece {
        items.sort_unstable_by_key(key);
        return Ok(());
    }
    let (low, _, high) = items.select_nth_unstable_by_key(items.len() / 2, key);
    let (low, high) = rayon::join(
        || sort_in_pieces(low, piece, key, stop),
        || sort_in_pieces(high, piece, key, stop),
    );
    low.and(high)
}

/// Moves into place the items that a sort would put at the rising `ranks`, counted from `start`.
pub fn select_ranks<T: Send + Ord>(
    items: &mut [T],
    start: usize,
    ranks: &[usize],
    stop: &Stop,
) -> Result<()> {
    let Some(&rank) = ranks.get(ranks.len() / 2) else {
        return Ok(());
    };
    stop.check()?;
    let (low, _, high) = items.select_nth_unstable(rank - start);
    let low_ranks = &ranks[..ranks.partition_point(|&other| other < rank)];
    let high_ranks = &ranks[ranks.partition_point(|&other| other <= rank)..];
    let (low, high) = rayon::join(
        || select_ranks(low, start, low_ranks, stop),
        || select_ranks(high, rank + 1, high_ranks, stop),
    );
    low.and(high)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_order_and_value() {
        let values = [-f64::INFINITY, -2.5, -5e-324, 0.0, 5e-324, 1.0, f64::MAX];
        assert!(values.map(key_of).is_sorted_by(|a, b| a < b));
        assert_eq!(values.map(key_of).map(value_of), values);
        assert_eq!(key_of(-0.0), key_of(0.0));
    }

    #[test]
    fn pieces_join_into_one_order() {
        let mut items: Vec<u64> = (0..5000).map(|k| k * 7919 % 1009).collect();
        let mut expected = items.clone();
        expected.sort();
        sort_in_pieces(&mut items, 10, |&k| k, &Stop::default()).unwrap();
        assert_eq!(items, expected);
    }
}
