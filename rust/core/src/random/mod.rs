//! Random draws that repeat on any number of threads or machines.

mod attempts;
mod binomial;
pub mod multinomial;
mod runs;
mod stream;
mod units;

pub(crate) use attempts::ABREAST;
pub(crate) use binomial::{assured_count, draw_once};
pub(crate) use runs::draw_runs;
pub use stream::{Stream, stream};
pub(crate) use units::draw_units;

/// The 256 bits that fix all the draws of a job.
pub type Key = [u8; 32];
