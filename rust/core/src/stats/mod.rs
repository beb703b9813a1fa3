//! The formulas of the statistics. A score table and a resample are both viewed as a [`Ranked`],
//! so an estimate and its resamples come from the same code. What is 0/0 is NaN.

mod of_cells;
mod of_ranks;
mod placements;
mod ranked;

pub use of_cells::{CellFormula, Cells, OfCells};
pub use of_ranks::{OfRanks, auroc};
pub use placements::{placement_moments, placements};
pub use ranked::{Ranked, Ranks, Span, of_table};
