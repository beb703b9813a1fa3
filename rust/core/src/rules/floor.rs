//! Within a budget, the best rate for one class that leaves the other's at or above a floor.
//!
//! Say that the floor is on sn. As either cut rises, sn falls and sp rises. So each lower cut's best
//! upper one is the last that the floor and the budget both allow, and each of those limits moves
//! one way only. A floor on sp is the same search with the cuts counted from the top.

use crate::thresholds::counts::{Counts, POS, Pair};
use crate::thresholds::walk::first_where;

pub fn best_above(counts: Counts, budget: f64, class: usize, least: f64) -> Option<Pair> {
    let last = counts.cuts() - 1;
    let pair = |near: usize, far: usize| match class {
        POS => Pair::new(near, far),
        _ => Pair::new(last - far, last - near),
    };
    let rate = |of: usize, near, far| match of {
        POS => counts.sn(pair(near, far)),
        _ => counts.sp(pair(near, far)),
    };
    let widest = || {
        let (mut by_floor, mut by_budget) = (last, 0);
        (0..=last).map_while(move |near| {
            while rate(class, near, by_floor) < least {
                by_floor = by_floor.checked_sub(1).filter(|&far| far >= near)?;
            }
            by_budget = by_budget.max(near);
            while by_budget < last && counts.indet_frac(pair(near, by_budget + 1)) <= budget {
                by_budget += 1;
            }
            let far = by_floor.min(by_budget);
            (near <= far).then(|| (near, far, rate(1 - class, near, far)))
        })
    };
    let best = widest().fold(0.0, |best, (.., value)| value.max(best));
    let narrowed = widest()
        .filter(|each| each.2 == best)
        .map(|(near, far, _)| {
            let is_as_good = |cut| rate(1 - class, near, cut) >= best;
            pair(near, first_where(near, far, is_as_good))
        });
    narrowed.min_by(|&a, &b| {
        let by_width = counts.indet_frac(a).total_cmp(&counts.indet_frac(b));
        by_width.then(a.cmp(&b))
    })
}
