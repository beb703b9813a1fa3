//! Criteria that add up a cost for each row, and kappa, which is a ratio of two such sums.

use super::{Graded, TIE};
use crate::error::require;
use crate::sum::PreciseSum;
use crate::{Result, Stop, memory};

/// A cost, and the size of the terms that it came from, which bounds its rounding.
#[derive(Clone, Copy)]
struct Cost {
    value: f64,
    size: f64,
}

#[derive(Clone, Copy, Default)]
struct Total {
    sum: PreciseSum,
    size: f64,
}

impl Total {
    fn is_clearly_below(self, other: Self) -> bool {
        other.sum.value - self.sum.value > TIE * self.size.max(other.size)
    }
}

pub fn lowest_cost(
    graded: &Graded,
    costs: &[f64],
    first_cut: usize,
    stop: &Stop,
) -> Result<Vec<usize>> {
    require(
        costs.len() == graded.num_grades.pow(2),
        "the costs are not K x K",
    )?;
    let cost = |&value: &f64| Cost {
        value,
        size: value.abs(),
    };
    cheapest(
        graded,
        &memory::collect(costs.iter().map(cost))?,
        first_cut,
        stop,
    )
}

/// One pass over the rows, in time K for each, and one bit for each grade and cut.
///
/// `best[g]` is the least cost of the rows so far, if the next one gets grade `g`. At each cut, a
/// grade starts afresh from the one below it if that is cheaper. The last fresh start is its cut.
fn cheapest(graded: &Graded, costs: &[Cost], first_cut: usize, stop: &Stop) -> Result<Vec<usize>> {
    let (grades, last_cut) = (graded.num_grades, graded.scores.len());
    let mut starts = memory::zeros::<u64>(((last_cut + 1) * grades).div_ceil(64))?;
    let mut best = vec![Total::default(); grades];
    let above_the_last_cut = &[][..];
    for (cut, tied) in graded.by_score().chain([above_the_last_cut]).enumerate() {
        for grade in 1..grades {
            if cut <= first_cut || best[grade - 1].is_clearly_below(best[grade]) {
                best[grade] = best[grade - 1];
                let bit = cut * grades + grade;
                starts[bit / 64] |= 1 << (bit % 64);
            }
        }
        for row in tied {
            stop.check()?;
            for (total, cost) in best
                .iter_mut()
                .zip(&costs[usize::from(row.grade) * grades..])
            {
                total.sum.add(row.weight * cost.value);
                total.size += row.weight * cost.size;
            }
        }
    }

    let is_set = |bit: usize| (starts[bit / 64] >> (bit % 64)) & 1 == 1;
    let (mut cuts, mut cut) = (vec![0; grades - 1], last_cut);
    for grade in (1..grades).rev() {
        while !is_set(cut * grades + grade) {
            cut -= 1;
        }
        cuts[grade - 1] = cut;
    }
    Ok(cuts)
}

/// Dinkelbach's (1967) iteration. 1 - kappa is the observed disagreement over that of chance.
///
/// Some cuts beat the ratio `r` exactly if they make `observed - r * chance` negative, and that is
/// a sum of costs. So the cheapest cuts give a lower ratio, until there is none.
pub fn highest_kappa(graded: &Graded, first_cut: usize, stop: &Stop) -> Result<Vec<usize>> {
    let (grades, totals) = (graded.num_grades, graded.totals());
    let total: f64 = totals.iter().sum();
    let observed = |cell: usize| ((cell / grades).abs_diff(cell % grades) as f64).powi(2);
    let mut chance = vec![0.0; grades];
    for cell in 0..grades * grades {
        chance[cell % grades] += totals[cell / grades] / total * observed(cell);
    }

    let improve = |ratio: f64| -> Result<(Vec<usize>, f64)> {
        let cost = |cell: usize| Cost {
            value: observed(cell) - ratio * chance[cell % grades],
            size: observed(cell) + ratio * chance[cell % grades],
        };
        let costs = memory::collect((0..grades * grades).map(cost))?;
        let cuts = cheapest(graded, &costs, first_cut, stop)?;
        let [mut observed_sum, mut chance_sum] = [PreciseSum::default(); 2];
        for (cell, weight) in graded.confusion(&cuts, stop)?.into_iter().enumerate() {
            observed_sum.add(weight * observed(cell));
            chance_sum.add(weight * chance[cell % grades]);
        }
        Ok((cuts, observed_sum.value / chance_sum.value))
    };
    let (mut best, mut ratio) = improve(0.0)?;
    loop {
        let (cuts, next) = improve(ratio)?;
        if next < ratio * (1.0 - TIE) {
            (best, ratio) = (cuts, next);
        } else {
            // The last round has the lowest of the cuts that tie.
            return Ok(if next <= ratio * (1.0 + TIE) {
                cuts
            } else {
                best
            });
        }
    }
}
