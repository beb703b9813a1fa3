//! Independent generators under one key.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::Key;

pub type Stream = Xoshiro256PlusPlus;

/// One of 2^64 generators under `key`. Each fixed block of work takes its own.
pub fn stream(key: Key, number: u64) -> Stream {
    // Each word of the state is a hash of the number and of all the key's words up to that one.
    let (mut state, mut hash) = (key, number);
    for word in state.as_chunks_mut().0 {
        hash = Stream::seed_from_u64(hash).next_u64() ^ u64::from_le_bytes(*word);
        *word = Stream::seed_from_u64(hash).next_u64().to_le_bytes();
    }
    Stream::from_seed(state)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_numbers_and_keys_agree_on_half_their_bits() {
        let (mut other_key, mut agreeing) = ([0; 32], [0; 2]);
        other_key[0] = 1;
        for number in 0..10_000 {
            let own = stream([0; 32], number).next_u64();
            let others = [stream([0; 32], number + 1), stream(other_key, number)];
            for (count, mut other) in agreeing.iter_mut().zip(others) {
                *count += (own ^ other.next_u64()).count_zeros();
            }
        }
        assert!(agreeing.iter().all(|count| count.abs_diff(320_000) < 1600));
    }
}
