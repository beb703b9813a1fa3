//! Binding for the cuts between ordered grades.

use grayzone_core::ordinal::{Criterion, Graded};
use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::buffers::{Input, Output, optional_slice, slice};
use crate::runtime::run;

#[derive(FromPyObject)]
pub enum NameOrCosts<'py> {
    Name(String),
    Costs(Input<'py, f64>),
}

#[pyfunction]
pub fn best_grade_cuts<'py>(
    py: Python<'py>,
    scores: Input<f64>,
    grades: Input<u16>,
    weights: Option<Input<f64>>,
    num_grades: usize,
    criterion: NameOrCosts,
    first_cut: usize,
) -> PyResult<(Output<'py, f64>, Vec<usize>, Output<'py, f64>)> {
    let (scores, grades, weights) = (slice(&scores)?, slice(&grades)?, optional_slice(&weights)?);
    let criterion = match &criterion {
        NameOrCosts::Costs(costs) => Criterion::Costs(slice(costs)?),
        NameOrCosts::Name(name) => match name.as_str() {
            "kappa" => Criterion::Kappa,
            "macro_f1" => Criterion::MacroF1,
            "macro_precision" => Criterion::MacroPrecision,
            _ => return Err(PyValueError::new_err("no such criterion")),
        },
    };
    let (distinct, cuts, confusion) = run(py, |stop| {
        let graded = Graded::new(scores, grades, weights, num_grades, stop)?;
        let cuts = graded.best_cuts(criterion, first_cut, stop)?;
        let confusion = graded.confusion(&cuts, stop)?;
        Ok((graded.scores, cuts, confusion))
    })?;
    Ok((distinct.into_pyarray(py), cuts, confusion.into_pyarray(py)))
}
