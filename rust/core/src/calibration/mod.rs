//! Calibration of class probabilities. Probabilities keep the logits' precision; sums are `f64`.

pub mod batch;
pub mod brier;
pub mod ece;
pub mod isotonic;
pub mod quantiles;
mod softmax;

pub use crate::real::Real;
pub use softmax::Logits;
