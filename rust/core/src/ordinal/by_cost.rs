//! Criteria that add up a cost for each row, and kappa, which is a ratio of two such sums.

use super::{Graded, TIE};
use crate::error::require;
use crate::{Result, Stop, memory};

/// One pass over the rows, in time K for each, and one bit for each grade and cut.
///
/// `least[g]` is the least cost of the rows so far, if the next one gets grade `g`. At each cut, a
/// grade starts afresh from the one below it if that is cheaper. The last fresh start is its cut.
pub fn cheapest(
    graded: &Graded,
    costs: &[f64],
    least_cut: usize,
    stop: &Stop,
) -> Result<Vec<usize>> {
    let (size, last_cut) = (graded.num_grades, graded.scores.len());
    require(costs.len() == size * size, "the costs are not K x K")?;
    let mut starts = memory::zeros::<u64>(((last_cut + 1) * size).div_ceil(64))?;
    let mut least = vec![f64::INFINITY; size];
    least[0] = 0.0;
    for (cut, tied) in graded.by_score().chain([&[][..]]).enumerate() {
        for grade in 1..size {
            if least[grade - 1] < least[grade] * (1.0 - TIE) && cut >= least_cut {
                least[grade] = least[grade - 1];
                let bit = cut * size + grade;
                starts[bit / 64] |= 1 << (bit % 64);
            }
        }
        for row in tied {
            stop.check()?;
            let costs = &costs[usize::from(row.grade) * size..];
            for (sum, cost) in least.iter_mut().zip(costs) {
                *sum += row.weight * cost;
            }
        }
    }

    let is_set = |bit: usize| starts[bit / 64] >> (bit % 64) & 1 == 1;
    let (mut cuts, mut cut) = (vec![0; size - 1], last_cut);
    for grade in (1..size).rev() {
        while cut > least_cut && !is_set(cut * size + grade) {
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
pub fn highest_kappa(graded: &Graded, least_cut: usize, stop: &Stop) -> Result<Vec<usize>> {
    let (size, totals) = (graded.num_grades, graded.totals());
    let total: f64 = totals.iter().sum();
    let observed = |truth: usize, predicted: usize| (truth.abs_diff(predicted) as f64).powi(2);
    let chance: Vec<f64> = (0..size)
        .map(|predicted| (0..size).map(move |truth| (truth, observed(truth, predicted))))
        .map(|terms| {
            terms
                .map(|(truth, cost)| totals[truth] / total * cost)
                .sum()
        })
        .collect();

    let mut ratio = 1.0; // which is that of any constant grade
    loop {
        let cost = |cell: usize| observed(cell / size, cell % size) - ratio * chance[cell % size];
        let mut costs = memory::collect((0..size * size).map(cost))?;
        for row in costs.chunks_mut(size) {
            let lowest = row.iter().copied().fold(f64::INFINITY, f64::min);
            // Costs that only rounding tells from the lowest become 0 too, so that they tie.
            let rounding = 8.0 * f64::EPSILON * observed(0, size);
            for cost in row {
                *cost = if *cost - lowest > rounding {
                    *cost - lowest
                } else {
                    0.0
                };
            }
        }
        let cuts = cheapest(graded, &costs, least_cut, stop)?;
        let (mut above, mut below) = (0.0, 0.0);
        for (cell, weight) in graded.confusion(&cuts, stop)?.into_iter().enumerate() {
            above += weight * observed(cell / size, cell % size);
            below += weight * chance[cell % size];
        }
        if above / below < ratio * (1.0 - TIE) {
            ratio = above / below;
        } else {
            return Ok(cuts);
        }
    }
}
