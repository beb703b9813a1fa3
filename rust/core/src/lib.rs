//! The algorithms of grayzone.
//!
//! Three rules hold throughout:
//!
//! - Results do not depend on the number of threads. Parallel sums reduce fixed chunks in order.
//! - Long loops poll a [`Stop`], and large buffers come from [`memory`], which fails with an error.
//! - The Python layer checks values and words the errors. Unchecked values, such as those of an
//!   array that another thread is changing, may give a meaningless answer here, but not a panic.

pub mod bootstrap;
pub mod calibration;
mod certify;
pub mod classes;
mod error;
pub mod ids;
pub mod memory;
pub mod ordinal;
pub mod pareto;
mod radix;
pub mod random;
mod real;
pub mod rules;
pub mod selective;
mod simd;
mod sort;
mod staircase;
pub mod stats;
mod sum;
pub mod thresholds;

pub use certify::clean_rows;
pub use error::{Error, Result, Stop};

/// Rows in one parallel task: enough to hide the scheduling, few enough to stay in cache.
const CHUNK: usize = 1 << 14;
