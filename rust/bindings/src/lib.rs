//! `grayzone._core`: buffers in, GIL released, errors out. `_core.pyi` describes it to Python.

mod bootstrap;
mod buffers;
mod calibration;
mod classes;
mod formulas;
mod ordinal;
mod resampling;
mod runtime;
mod selective;
mod thresholds;

#[pyo3::pymodule(gil_used = true)]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::bootstrap::{
        hash_texts, hash_words, number_by_contents, number_ids, order_rows, placement_moments,
        placements, resample_band, resample_calibration, resample_selective, times_drawn,
    };
    #[pymodule_export]
    use crate::calibration::{
        batch_sums, brier_decomposition, brier_scores, calibration_error, quantile_buckets,
        rising_shares,
    };
    #[pymodule_export]
    use crate::classes::{area_of_classes, split_classes, tabulate_classes};
    #[pymodule_export]
    use crate::formulas::{choose_band, clean_rows, statistic_of_cells, statistics_of_table};
    #[pymodule_export]
    use crate::ordinal::best_grade_cuts;
    #[pymodule_export]
    use crate::resampling::resample_counts;
    #[pymodule_export]
    use crate::runtime::{get_num_threads, set_num_threads};
    #[pymodule_export]
    use crate::selective::{
        certified_threshold, logit_gap_sums, logit_scores, risk_areas, risk_figure, tabulate_losses,
    };
    #[pymodule_export]
    use crate::thresholds::{
        accumulate, area_at_cuts, auroc, confusion_matrix, floor_to_grid, frontier_rows, midpoints,
        rates_at_cuts, rates_at_thresholds, record_rows, roc_frontier, sn_eq_sp_graph, sweep,
        tabulate_weighted, trapezoids,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        crate::buffers::load_numpy(module.py())
    }
}
