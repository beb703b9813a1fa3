//! Rules and statistics, which Python names with their parameters, and their values on a table.

use std::collections::HashMap;

use grayzone_core::rules::{self, Costs, Extras, Rule, Scores, Targets};
use grayzone_core::selective::curve::Figure;
use grayzone_core::stats::{self, CellFormula, OfCells, OfRanks};
use grayzone_core::thresholds::counts::{NEG, POS};
use grayzone_core::thresholds::cuts::Precision;
use grayzone_core::{Error, Result, memory};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::buffers::{Input, Output, optional_slice, slice};
use crate::runtime::{run, to_python};
use crate::thresholds::counts;

/// `grayzone._types.Formula`.
#[derive(FromPyObject)]
pub struct Formula(String, HashMap<String, f64>);

impl Formula {
    fn optional(&self, parameter: &str) -> Option<f64> {
        self.1.get(parameter).copied()
    }

    fn get(&self, parameter: &str) -> Result<f64> {
        let value = self.optional(parameter);
        value.ok_or(Error::Invalid("a formula lacks a parameter"))
    }

    fn class(&self) -> Result<usize> {
        Ok(if self.get("label")? == 0.0 { NEG } else { POS })
    }

    pub fn rule(&self) -> Result<Rule> {
        Ok(match self.0.as_str() {
            "budget" => Rule::Budget(self.get("indet_frac")?),
            "floor" => Rule::Floor {
                budget: self.get("indet_frac")?,
                class: self.class()?,
                least: self.get("least")?,
            },
            "targets" => Rule::Targets(self.targets()),
            "costs" => Rule::Costs(self.costs()?, self.targets()),
            "youden" => Rule::Youden,
            _ => return Err(Error::Invalid("no such rule")),
        })
    }

    fn targets(&self) -> Targets {
        Targets {
            rates: ["sp", "sn"].map(|name| self.optional(name)),
            predictive_values: ["npv", "ppv"].map(|name| self.optional(name)),
            prevalence: self.optional("prevalence"),
            confidence: self.optional("each_confidence"),
            seed: self.optional("seed").unwrap_or(0.0) as u64,
        }
    }

    fn costs(&self) -> Result<Costs> {
        Ok(Costs {
            errors: [self.get("fp")?, self.get("fn")?],
            indeterminate: self.get("indet")?,
            cap: self.get("cap")?,
            prevalence: self.optional("cost_prevalence"),
        })
    }

    pub fn figure(&self) -> Result<Figure> {
        Ok(match self.0.as_str() {
            "coverage at" => Figure::CoverageAt(self.get("risk")?),
            "threshold at" => Figure::ThresholdAt(self.get("risk")?),
            "risk at" => Figure::RiskAt(self.get("coverage")?),
            "coverage" => Figure::Coverage(self.get("threshold")?),
            "risk" => Figure::Risk(self.get("threshold")?),
            _ => return Err(Error::Invalid("no such statistic")),
        })
    }

    fn of_cells(&self) -> Result<OfCells> {
        let kind = match self.0.as_str() {
            "f-score" => CellFormula::FScore {
                beta: self.get("beta")?,
            },
            "mcc" => CellFormula::Mcc,
            "cost" => {
                let indet = self.get("indet")?;
                CellFormula::Cost {
                    of_cells: [0.0, self.get("fp")?, indet, self.get("fn")?, 0.0, indet],
                }
            }
            "net benefit" => CellFormula::NetBenefit {
                threshold: self.get("threshold")?,
            },
            _ => return Err(Error::Invalid("no such statistic")),
        };
        let prevalence = self.optional("prevalence");
        Ok(OfCells { kind, prevalence })
    }

    pub fn of_ranks(&self) -> Result<OfRanks> {
        Ok(match self.0.as_str() {
            "average precision" => OfRanks::AveragePrecision,
            "partial auc" => OfRanks::PartialAuc {
                class: self.class()?,
                range: [self.get("from")?, self.get("to")?],
                corrected: self.get("corrected")? != 0.0,
            },
            "sensitivity at" => OfRanks::SensitivityAt {
                sp: self.get("sp")?,
            },
            "specificity at" => OfRanks::SpecificityAt {
                sn: self.get("sn")?,
            },
            "roc at" => OfRanks::RocAt {
                rate: self.get("rate")?,
            },
            "precision at" => OfRanks::PrecisionAt {
                recall: self.get("recall")?,
            },
            "weight below" => OfRanks::WeightBelow {
                class: self.class()?,
                score: self.get("score")?,
            },
            "net benefit" => OfRanks::AtThreshold(self.of_cells()?, self.get("threshold")?),
            _ => return Err(Error::Invalid("no such statistic")),
        })
    }
}

pub fn all_of_ranks(formulas: &[Formula]) -> Result<Vec<OfRanks>> {
    formulas.iter().map(Formula::of_ranks).collect()
}

/// The lower and the upper threshold. `bits` is as in [`Precision::from_bits`].
#[pyfunction]
pub fn choose_band(
    py: Python,
    scores: Input<f64>,
    sums: Input<f64>,
    bits: u32,
    rule: Formula,
    stakes: Option<Input<f64>>,
    certified: (Option<Input<bool>>, Option<Input<bool>>),
) -> PyResult<Option<[f64; 2]>> {
    let stakes = stakes.as_ref().map(counts).transpose()?;
    let certified = [optional_slice(&certified.0)?, optional_slice(&certified.1)?];
    let (scores, counts) = (slice(&scores)?, counts(&sums)?);
    run(py, |_| {
        if scores.len() + 1 != counts.cuts() {
            return Err(Error::Invalid("the table is damaged"));
        }
        let (above, precision) = (&|cut: usize| scores[cut], Precision::from_bits(bits)?);
        let copied = |marks: &[bool]| memory::collect(marks.iter().copied());
        let [lower, upper] = certified.map(|marks| marks.map(copied).transpose());
        let certified = [lower?, upper?];
        let extras = Extras { stakes, certified };
        rules::choose(counts, Scores { above, precision }, rule.rule()?, extras)
    })
}

#[pyfunction]
pub fn clean_rows(risk: f64, confidence: f64) -> f64 {
    grayzone_core::clean_rows(risk, confidence)
}

#[pyfunction]
pub fn statistics_of_table<'py>(
    py: Python<'py>,
    scores: Input<f64>,
    sums: Input<f64>,
    formulas: Vec<Formula>,
) -> PyResult<Output<'py, f64>> {
    let (scores, counts) = (slice(&scores)?, counts(&sums)?);
    let values = run(py, |_| {
        stats::of_table(scores, counts, &all_of_ranks(&formulas)?)
    })?;
    Ok(values.into_pyarray(py))
}

/// `cells` has shape (tables, 6). This is too quick to be worth a thread.
#[pyfunction]
pub fn statistic_of_cells<'py>(
    py: Python<'py>,
    cells: Input<f64>,
    formula: Formula,
) -> PyResult<Output<'py, f64>> {
    let (tables, statistic) = (
        slice(&cells)?.as_chunks().0,
        formula.of_cells().map_err(to_python)?,
    );
    let values = memory::collect(tables.iter().map(|&cells| statistic.value(cells)));
    Ok(values.map_err(to_python)?.into_pyarray(py))
}
