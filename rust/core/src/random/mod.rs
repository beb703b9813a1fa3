//! Random draws that repeat on any number of threads or machines.

mod binomial;
pub mod multinomial;
mod stream;
mod units;

pub(crate) use binomial::{assured_count, draw_once, draw_share};
pub use stream::{Stream, stream};
pub(crate) use units::{draw_runs, draw_units};

/// The 256 bits that fix all the draws of a job.
pub type Key = [u8; 32];
