//! Random draws that repeat on any number of threads or machines.

mod binomial;
pub mod multinomial;
mod units;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

pub(crate) use binomial::{assured_count, draw_once};
pub(crate) use units::{draw_runs, draw_units};

/// The 256 bits that fix all the draws of a job.
pub type Key = [u8; 32];

/// One of 2^64 independent generators under `key`. Each fixed block of work takes its own.
pub fn stream(key: Key, number: u64) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::from_seed(key);
    rng.set_stream(number);
    rng
}
