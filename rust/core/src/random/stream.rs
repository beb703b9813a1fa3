//! Bernstein's ChaCha with eight rounds, giving the words that the `rand_chacha` crate gives.
//!
//! Each vector lane computes a block of its own, and the words stay where the lanes put them. That
//! needs no shuffles, which makes it faster than the crate.

use std::convert::Infallible;

use rand::rand_core::utils::fill_bytes_via_next_word;
use rand::{Rng, TryRng};

use super::Key;
use crate::simd::vectorized;

const WORDS: usize = 16;
const LANES: usize = 16;
type Block = [u32; WORDS];

pub struct Stream {
    /// Constants, the key, room for a block's number, and the stream's number.
    input: Block,
    next_block: u64,
    /// Word `w` of block `b` is at `[w][b]`.
    words: [[u32; LANES]; WORDS],
    used: usize,
}

/// One of 2^64 independent generators under `key`. Each fixed block of work takes its own.
pub fn stream(key: Key, number: u64) -> Stream {
    let mut bytes = [0; 4 * WORDS];
    bytes[..16].copy_from_slice(b"expand 32-byte k");
    bytes[16..48].copy_from_slice(&key);
    bytes[56..].copy_from_slice(&number.to_le_bytes());
    Stream {
        input: std::array::from_fn(|word| u32::from_le_bytes(bytes.as_chunks().0[word])),
        next_block: 0,
        words: [[0; LANES]; WORDS],
        used: WORDS * LANES,
    }
}

impl Stream {
    /// Calls `take` with what `count` calls of `next_u64` would give.
    #[inline(always)]
    pub fn for_each_u64(&mut self, mut count: u64, mut take: impl FnMut(u64)) {
        const IN_A_BLOCK: u64 = WORDS as u64 / 2;
        while count > 0 {
            let lane = self.used / WORDS;
            if count >= IN_A_BLOCK && self.used.is_multiple_of(WORDS) && lane < LANES {
                for [low, high] in self.words.as_chunks().0 {
                    take(u64::from(low[lane]) | u64::from(high[lane]) << 32);
                }
                (self.used, count) = (self.used + WORDS, count - IN_A_BLOCK);
            } else {
                take(self.next_u64());
                count -= 1;
            }
        }
    }

    /// Undoes the last `count` calls of `next_u64`, which is at most 128.
    pub(super) fn put_back_u64(&mut self, count: usize) {
        if self.used < 2 * count {
            self.next_block -= LANES as u64;
            refill(&mut self.words, self.input, self.next_block - LANES as u64);
            self.used += WORDS * LANES;
        }
        self.used -= 2 * count;
    }

    #[inline(always)]
    fn word(&mut self) -> u32 {
        let mut place = self.used;
        if place >= WORDS * LANES {
            refill(&mut self.words, self.input, self.next_block);
            (self.next_block, place) = (self.next_block + LANES as u64, 0);
        }
        self.used = place + 1;
        self.words[place % WORDS][place / WORDS]
    }
}

impl TryRng for Stream {
    type Error = Infallible;

    #[inline(always)]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.word())
    }

    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(u64::from(self.word()) | u64::from(self.word()) << 32)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

/// `first` is a multiple of `LANES`, so the blocks' numbers differ in their low bits alone.
#[inline(never)]
fn refill(words: &mut [[u32; LANES]; WORDS], mut input: Block, first: u64) {
    input[13] = (first >> 32) as u32;
    vectorized(
        #[inline(always)]
        move || {
            for lane in 0..LANES {
                input[12] = first as u32 | lane as u32;
                let mut block = input;
                // Only an innermost loop becomes vector code, so this one is written out.
                double_round(&mut block);
                double_round(&mut block);
                double_round(&mut block);
                double_round(&mut block);
                for (word, lanes) in words.iter_mut().enumerate() {
                    lanes[lane] = block[word].wrapping_add(input[word]);
                }
            }
        },
    );
}

/// Mixes the columns of the block as a 4x4 matrix, and then its diagonals.
#[inline(always)]
fn double_round(block: &mut Block) {
    mix(block, [0, 4, 8, 12]);
    mix(block, [1, 5, 9, 13]);
    mix(block, [2, 6, 10, 14]);
    mix(block, [3, 7, 11, 15]);
    mix(block, [0, 5, 10, 15]);
    mix(block, [1, 6, 11, 12]);
    mix(block, [2, 7, 8, 13]);
    mix(block, [3, 4, 9, 14]);
}

#[inline(always)]
fn mix(block: &mut Block, [a, b, c, d]: [usize; 4]) {
    for (first_turn, second_turn) in [(16, 12), (8, 7)] {
        block[a] = block[a].wrapping_add(block[b]);
        block[d] = (block[d] ^ block[a]).rotate_left(first_turn);
        block[c] = block[c].wrapping_add(block[d]);
        block[b] = (block[b] ^ block[c]).rotate_left(second_turn);
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn it_is_the_stream_of_rand_chacha() {
        let key = std::array::from_fn(|k| (k * k + 7) as u8);
        let before_a_carry = (1 << 32) - LANES as u64;
        for (number, block) in [(0, 0), (3, 0), (u64::MAX - 5, before_a_carry)] {
            let (mut ours, mut theirs) =
                (stream(key, number), rand_chacha::ChaCha8Rng::from_seed(key));
            theirs.set_stream(number);
            theirs.set_word_pos(u128::from(block) * WORDS as u128);
            ours.next_block = block;
            // An odd number of words a turn puts pairs of words across every boundary.
            for turn in 0..1000 {
                let mut words = Vec::new();
                ours.for_each_u64(turn % 150, |word| words.push(word));
                assert!((0..turn % 150).map(|_| theirs.next_u64()).eq(words));
                assert_eq!(ours.next_u32(), theirs.next_u32());
                assert_eq!(ours.next_u64(), theirs.next_u64());
            }
        }
    }
}
