//! Two-threshold analysis. [`tabulate`] sorts the scores into [`counts::Counts`], an O(m) table
//! that stands for all pairs of m cuts; the other modules answer questions from that table.

pub mod area;
pub mod confusion;
pub mod counts;
pub mod cuts;
pub mod grid;
pub mod pairs;
pub mod roc_search;
pub mod tabulate;
pub mod walk;

#[cfg(test)]
mod tests;
