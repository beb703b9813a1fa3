//! Abstaining among many classes: each row has a score and a loss, and high scores are answered.

pub mod areas;
pub mod curve;
pub mod logits;
mod rows;

pub use rows::{Losses, certified_threshold, tabulate};
