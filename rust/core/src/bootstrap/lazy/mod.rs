//! The bootstrap of a band for independent cases of equal weight, at a cost that hardly grows with them.
//!
//! A resample is a [`tree::Tree`], whose counts are drawn only where a rule or a statistic looks. The
//! cells, the thresholds and the points of curves are exactly those of the resample. [`area::Area`]
//! says how near the areas are.

mod area;
mod tree;

use super::band::Choice;
use super::{Plan, Rows, in_parallel};
use crate::error::require;
use crate::random::stream;
use crate::rules::{Blocks, choose_by_blocks};
use crate::stats::{OfRanks, Ranks};
use crate::thresholds::counts::{NEG, POS};
use crate::{Result, Stop};
use area::Area;
use tree::Tree;

/// Drawing this many cases one by one takes about as long as the AUROC and the cells take here.
const CASES_WORTH_A_TREE: f64 = 10_000.0;
/// Likewise for each further statistic.
const CASES_WORTH_A_STATISTIC: f64 = 1000.0;
/// A tree that has grown by this much forgets the nodes that earlier resamples needed.
const MOST_BYTES_KEPT: usize = 16 << 20;

/// Whether [`resample`] can do the job, and in less time than drawing every case.
pub fn suits(rows: &Rows, strata: &[u32], choice: &Choice, statistics: &[OfRanks]) -> bool {
    let is_possible = match choice {
        Choice::Fixed(_) => true,
        Choice::Anew(rule, _) => !rule.reads_every_score(),
        Choice::Listed { .. } => false,
    };
    let units: usize = strata.iter().map(|&size| size as usize).sum();
    let worth = CASES_WORTH_A_TREE + CASES_WORTH_A_STATISTIC * statistics.len() as f64;
    // A node takes two draws for each stratum, and a rule needs more nodes as the cases grow.
    let power = 1 + i32::from(matches!(choice, Choice::Anew(..)));
    let is_quicker = rows.all_cases() >= worth * (strata.len() as f64).powi(power);
    is_possible && rows.are_unweighted() && units == rows.len() && is_quicker
}

/// The values that [`super::band::BandJob`] gives. The rows must be ones that this [`suits`].
///
/// `exact` has the AUROC and then each statistic, on the rows as they are.
pub fn resample(
    rows: Rows,
    choice: Choice,
    statistics: &[OfRanks],
    exact: &[f64],
    plan: &Plan,
    stop: &Stop,
) -> Result<Vec<f64>> {
    let all = [&[OfRanks::Auroc], statistics].concat();
    require(exact.len() == all.len(), "a statistic has no value")?;
    let groups = tree::groups(rows, plan.strata)?;
    let mut original = Tree::new(&groups);
    let areas = (all.iter().zip(exact))
        .map(|(&each, &value)| {
            (each.is_area()).then(|| Area::new(each, value, &mut original, stop))
        })
        .map(Option::transpose)
        .collect::<Result<Vec<_>>>()?;

    let new_worker = || {
        let (mut tree, mut sums) = (original.try_clone()?, area::Sums::default());
        let (all, areas, original) = (&all, &areas, &original);
        Ok(move |number: usize, values: &mut [f64]| {
            if tree.bytes() > original.bytes() + MOST_BYTES_KEPT {
                tree = original.try_clone()?;
            }
            tree.redraw(stream(plan.key, number as u64));
            let (of_ranks, of_band) = values.split_at_mut(all.len());
            for ((value, statistic), area) in of_ranks.iter_mut().zip(all).zip(areas) {
                *value = match area {
                    Some(area) => area.value(&mut tree, &mut sums),
                    None => statistic.at_point(&mut tree),
                };
            }
            write_band(&mut tree, choice, of_band)?;
            tree.check()
        })
    };
    let width = choice.parts(statistics).iter().map(|part| part.1).sum();
    in_parallel(plan, width, 8, new_worker, stop)
}

/// The six cells, and then the thresholds if they were chosen.
fn write_band(tree: &mut Tree, choice: Choice, values: &mut [f64]) -> Result<()> {
    let band = match choice {
        Choice::Fixed(band) => Some(band),
        Choice::Anew(rule, precision) => choose_by_blocks(tree, precision, rule)?,
        Choice::Listed { .. } => None,
    };
    values.fill(f64::NAN);
    if let Some(band) = band {
        let [lower, upper] = band.map(|threshold| tree.weight_below(threshold));
        let totals = Blocks::totals(tree);
        let cells = [NEG, POS].map(|c| [lower[c], totals[c] - upper[c], upper[c] - lower[c]]);
        let found = cells.as_flattened().iter().chain(&band);
        (values.iter_mut().zip(found)).for_each(|(value, found)| *value = *found);
    }
    Ok(())
}
