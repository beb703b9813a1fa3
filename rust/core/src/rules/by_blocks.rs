//! A rule's band, found by looking at few of the cuts.
//!
//! A *block* is a run of neighbouring scores. The sums at its two ends bound every band that has a
//! cut inside it. Each round runs the rule on the ends alone, drops the blocks that cannot match that
//! band, and halves the others. When none is left to halve, the ends include the best band's cuts.
//!
//! Some blocks need no halving. A lower cut in a run of negatives does better at the top of that
//! run, and an upper cut in a run of positives at its bottom.
//!
//! While one cut is still vague, the other's blocks are hard to rule out, and halving them would
//! double them. So the cut with far fewer blocks is narrowed down first.
//!
//! A budget or a target keeps a few blocks in each of O(log n) rounds. A least cost lies in a smooth
//! valley, and keeps about n^(1/3). At worst every block is halved, in O(n log n).

use super::targets::Allowed;
use super::{Costs, Rule};
use crate::thresholds::counts::{ByClass, Counts, NEG, POS, Pair};
use crate::thresholds::cuts::Precision;
use crate::thresholds::walk::first_where;
use crate::{Result, memory};

/// A kind of cut waits while it has over this many times as many blocks to halve as another kind.
const MOST_IMBALANCE: usize = 4;
/// A rate within this part of the best may tie with it, but for rounding.
const MARGIN: f64 = 1e-12;

/// Scores in rising order, with weights that are found only for the blocks that are asked for.
pub trait Blocks {
    type Block: Copy;

    fn whole(&self) -> Self::Block;
    /// The weight of each class below the block, and that up to and including it.
    fn ends(&self, block: Self::Block) -> [ByClass; 2];
    fn has_one_score(&self, block: Self::Block) -> bool;
    /// The lower and the higher half, or `None` if the block has one score.
    fn halves(&mut self, block: Self::Block) -> Option<[Self::Block; 2]>;
    /// The score of a block that has only one.
    fn score(&self, block: Self::Block) -> f64;

    fn totals(&self) -> ByClass {
        self.ends(self.whole())[1]
    }

    /// The first score at which the running sums are enough, if there is one.
    fn first_score(&mut self, is_enough: impl Fn(ByClass) -> bool) -> Option<f64> {
        let mut block = is_enough(self.totals()).then(|| self.whole())?;
        while let Some([low, high]) = self.halves(block) {
            let is_within_low = is_enough(self.ends(low)[1]);
            block = if is_within_low { low } else { high };
        }
        Some(self.score(block))
    }
}

/// The first and the last cut of a stretch in which a band's cut may lie.
pub(super) type Stretch = [usize; 2];

/// Whether a band as good as the best so far may have its lower cut in a stretch, its upper, or both.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Chances {
    pub lower: bool,
    pub upper: bool,
    pub both: bool,
}

/// What [`super::choose`] gives for the whole table. The rule must not [`Rule::reads_every_score`].
pub fn choose_by_blocks<B: Blocks>(
    table: &mut B,
    precision: Precision,
    rule: Rule,
) -> Result<Option<[f64; 2]>> {
    let totals = table.totals();
    if !(totals[NEG] > 0.0 && totals[POS] > 0.0) {
        return Ok(None);
    }
    let limits = rule.targets().limits(totals)?;
    let (mut blocks, mut kept) = (vec![table.whole()], Vec::new());
    let (mut sums, mut stretches) = (Vec::new(), Vec::new());
    loop {
        list_ends(table, &blocks, &mut sums, &mut stretches)?;
        let counts = Counts::new(&sums, sums.len())?;
        let allowed = limits.allowed(counts);
        let best = rule.best(counts, counts, &allowed)?;
        let mut of_stretches = chances_under(rule, counts, &allowed, &stretches, best)?.into_iter();
        let chances = memory::collect(blocks.iter().map(|&block| {
            let own = (&mut of_stretches).take(1 + usize::from(table.has_one_score(block)));
            own.fold(Chances::default(), |a, b| Chances {
                lower: a.lower | b.lower,
                upper: a.upper | b.upper,
                both: a.both | b.both,
            })
        }))?;

        // For each block, whether halving it could improve a lower, an upper or a single cut.
        let gains = |(&block, chances): (&B::Block, &Chances), table: &B| {
            let ([start, end], is_divisible) = (table.ends(block), !table.has_one_score(block));
            let [negatives, positives] = [NEG, POS].map(|c| is_divisible && end[c] > start[c]);
            [
                chances.lower && positives,
                chances.upper && negatives,
                chances.both && negatives && positives,
            ]
        };
        let mut waiting = [0; 3];
        for gains in blocks.iter().zip(&chances).map(|each| gains(each, table)) {
            (0..3).for_each(|kind| waiting[kind] += usize::from(gains[kind]));
        }
        let Some(fewest) = waiting.into_iter().filter(|&count| count > 0).min() else {
            let mut threshold = |cut: usize| threshold_above(table, sums[cut], precision);
            return Ok(best.map(|pair| [threshold(pair.lower), threshold(pair.upper)]));
        };
        kept.clear();
        memory::reserve(&mut kept, 2 * blocks.len())?;
        for (block, chances) in blocks.iter().zip(&chances) {
            let gains = gains((block, chances), table);
            if (0..3).any(|kind| gains[kind] && waiting[kind] <= MOST_IMBALANCE * fewest) {
                let halves = table.halves(*block).into_iter().flatten();
                kept.extend(halves.filter(|&half| table.ends(half)[0] != table.ends(half)[1]));
            } else if *chances != Chances::default() {
                kept.push(*block);
            }
        }
        std::mem::swap(&mut blocks, &mut kept);
    }
}

/// Makes `sums` the table whose cuts are the blocks' ends. A block is one of the `stretches`, but no
/// cut lies within a block of one score, so that is two: one for each of its ends.
fn list_ends<B: Blocks>(
    table: &B,
    blocks: &[B::Block],
    sums: &mut Vec<ByClass>,
    stretches: &mut Vec<Stretch>,
) -> Result<()> {
    sums.clear();
    stretches.clear();
    memory::reserve(sums, 2 * blocks.len() + 2)?;
    memory::reserve(stretches, 2 * blocks.len())?;
    let mut cut_at = |sum: ByClass| {
        if sums.last() != Some(&sum) {
            sums.push(sum);
        }
        sums.len() - 1
    };
    cut_at([0.0; 2]);
    for &block in blocks {
        let [first, last] = table.ends(block).map(&mut cut_at);
        if table.has_one_score(block) {
            stretches.extend([[first; 2], [last; 2]]);
        } else {
            stretches.push([first, last]);
        }
    }
    cut_at(table.totals());
    Ok(())
}

fn threshold_above(table: &mut impl Blocks, below: ByClass, precision: Precision) -> f64 {
    if below == [0.0; 2] {
        return f64::NEG_INFINITY;
    }
    let last = table.first_score(|sums| sums[NEG] >= below[NEG] && sums[POS] >= below[POS]);
    let next = table.first_score(|sums| sums[NEG] > below[NEG] || sums[POS] > below[POS]);
    (last.zip(next)).map_or(f64::INFINITY, |(last, next)| precision.midpoint(last, next))
}

/// Every rule asks for high rates within a budget, or for the least of some cost.
fn chances_under(
    rule: Rule,
    counts: Counts,
    allowed: &Allowed,
    stretches: &[Stretch],
    best: Option<Pair>,
) -> Result<Vec<Chances>> {
    let costs = match rule {
        Rule::Budget(budget) => return by_rates(counts, stretches, best, budget, [None; 2]),
        Rule::Floor {
            budget,
            class,
            least,
        } => {
            let floors = [NEG, POS].map(|each| (each == class).then_some(least));
            return by_rates(counts, stretches, best, budget, floors);
        }
        Rule::Youden => Costs::of_youden(counts),
        Rule::Targets(_) => allowed.as_costs(best),
        Rule::Costs(costs, _) => costs,
    };
    costs.chances(counts, allowed, stretches, best)
}

/// A band's level is the least of its rates that have no floor. It wins with a higher level than the
/// best band's, and may tie with the same level and no more width.
fn by_rates(
    counts: Counts,
    stretches: &[Stretch],
    best: Option<Pair>,
    budget: f64,
    floors: [Option<f64>; 2],
) -> Result<Vec<Chances>> {
    let rates = best.map_or([0.0; 2], |pair| [counts.sp(pair), counts.sn(pair)]);
    let free = [NEG, POS].map(|class| floors[class].map_or(rates[class], |_| 1.0));
    // A band with a rate of 0 can only be the best at an end of the scores, which is always a cut.
    let level = free[NEG].min(free[POS]).max(f64::MIN_POSITIVE);
    let width = best.map_or(budget, |pair| counts.indet_frac(pair));
    let mut chances = memory::collect(stretches.iter().map(|_| Chances::default()))?;
    for (level, budget) in [(level.next_up(), budget), (level * (1.0 - MARGIN), width)] {
        let least = floors.map(|floor| floor.map_or(level, |floor| floor * (1.0 - MARGIN)));
        add_chances_of_reaching(least, budget, counts, stretches, &mut chances)?;
    }
    Ok(chances)
}

/// Within two stretches, sn is highest at their starts and sp at their ends.
fn add_chances_of_reaching(
    [least_sp, least_sn]: ByClass,
    budget: f64,
    counts: Counts,
    stretches: &[Stretch],
    chances: &mut [Chances],
) -> Result<()> {
    // The upper cuts that suit a lower stretch are in a run of stretches. This has the furthest end
    // of the runs that start at each stretch.
    let mut reaches = memory::zeros::<usize>(stretches.len() + 1)?;
    for (own, &[start, last]) in stretches.iter().enumerate() {
        let is_specific = |k: usize| counts.sp(Pair::new(last, stretches[k][1])) >= least_sp;
        let is_too_high = |k: usize| {
            let upper = stretches[k][0];
            counts.sn(Pair::new(start, upper)) < least_sn
                || counts.indet_frac(Pair::new(upper.min(last), upper)) > budget
                || (budget == 0.0 && k > own)
        };
        let end = first_where(own, stretches.len(), is_too_high);
        let first = first_where(own, end, is_specific);
        let first_other = first.max(own + 1);
        chances[own].both |= first == own && own < end;
        chances[own].lower |= first_other < end;
        reaches[first_other] = reaches[first_other].max(end);
    }
    let mut reach = 0;
    for (own, chances) in chances.iter_mut().enumerate() {
        reach = reach.max(reaches[own]);
        chances.upper |= own < reach;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::{Stream, stream};
    use crate::rules::Extras;
    use crate::rules::tests::CUTS_AS_SCORES;
    use crate::rules::{Targets, choose};

    /// A whole table, which counts the blocks that are halved.
    struct Listed(Vec<ByClass>, usize);

    impl Blocks for Listed {
        type Block = [usize; 2];

        fn whole(&self) -> [usize; 2] {
            [0, self.0.len() - 1]
        }

        fn ends(&self, cuts: [usize; 2]) -> [ByClass; 2] {
            cuts.map(|cut| self.0[cut])
        }

        fn has_one_score(&self, [start, end]: [usize; 2]) -> bool {
            end - start < 2
        }

        fn halves(&mut self, [start, end]: [usize; 2]) -> Option<[[usize; 2]; 2]> {
            self.1 += 1;
            let middle = start.midpoint(end);
            (start < middle).then_some([[start, middle], [middle, end]])
        }

        fn score(&self, block: [usize; 2]) -> f64 {
            block[0] as f64
        }
    }

    /// The share of positives is a logistic curve in the rank, with a few `outliers`.
    fn table(rng: &mut Stream, scores: usize, slope: f64, outliers: f64, ties: u32) -> Listed {
        let (mut sums, centre) = (vec![[0.0; 2]], rng.random_range(0.1..0.95));
        for rank in 0..scores {
            let share = 1.0 / (1.0 + (slope * (centre - rank as f64 / scores as f64)).exp());
            let mut sum = sums[rank];
            for _ in 0..rng.random_range(1..=ties) {
                sum[usize::from(rng.random_bool(share) ^ rng.random_bool(outliers))] += 1.0;
            }
            sums.push(sum);
        }
        Listed(sums, 0)
    }

    fn any_rule(rng: &mut Stream, least_cost: f64) -> Rule {
        let mut pick = |values: &[f64]| values[rng.random_range(0..values.len())];
        let mut target = || Some(pick(&[0., 0., 0., 0.3, 0.8, 0.95, 1.])).filter(|&t| t > 0.0);
        let (rates, predictive_values) = ([target(), target()], [target(), target()]);
        let prevalence = Some(pick(&[0.0, 0.0, 0.1])).filter(|&share| share > 0.0);
        let is_assured = predictive_values == [None; 2] && pick(&[0.0, 1.0]) > 0.0;
        let targets = Targets {
            rates,
            predictive_values,
            prevalence,
            confidence: is_assured.then_some(0.8),
            seed: 0,
        };
        let budget = pick(&[0.0, 0.05, 0.4, 1.0]);
        let costs = Costs {
            errors: [0; 2].map(|_| pick(&[least_cost, 1., 4., 9.])),
            indeterminate: pick(&[0.0, 0.3, 1.0, 100.0]),
            cap: budget,
            prevalence,
        };
        let floor = Rule::Floor {
            budget,
            class: pick(&[0.0, 1.0]) as usize,
            least: pick(&[0.5, 0.9, 1.0]),
        };
        let rules = [
            Rule::Budget(budget),
            floor,
            Rule::Youden,
            Rule::Targets(targets),
            Rule::Targets(targets),
            Rule::Costs(costs, Targets::default()),
            Rule::Costs(costs, targets),
        ];
        rules[rng.random_range(0..rules.len())]
    }

    #[test]
    fn every_rule_gives_the_band_of_the_whole_table() {
        let mut rng = stream([8; 32], 0);
        for round in 0..60_000 {
            let scores = rng.random_range(1..[4, 12, 60, 400][round % 4]);
            let slope = [0.0, -5.0, 5.0, 30.0, 1e4][round % 5];
            let (outliers, ties) = ([0.0, 0.0, 0.02][round % 3], [1, 1, 6][round % 7 % 3]);
            let mut table = table(&mut rng, scores, slope, outliers, ties);
            let rule = any_rule(&mut rng, 0.0);
            let counts = Counts::new(&table.0, scores + 1).unwrap();
            let expected = choose(counts, CUTS_AS_SCORES, rule, Extras::default());
            let found = choose_by_blocks(&mut table, Precision::GRID, rule);
            assert_eq!(found, expected, "round {round}");
        }
    }

    #[test]
    fn few_blocks_are_halved_even_where_many_bands_tie() {
        let mut rng = stream([9; 32], 0);
        for (slope, outliers, tied) in
            [(5., 0., 0), (1e9, 0., 0), (1e9, 2e-5, 0), (5., 0., 110_000)]
        {
            let mut table = table(&mut rng, 200_000, slope, outliers, 1);
            table.0.drain(1..1 + tied); // as where the scores are clipped
            for round in 0..300 {
                table.1 = 0;
                let rule = any_rule(&mut rng, 0.5);
                choose_by_blocks(&mut table, Precision::GRID, rule).unwrap();
                assert!(table.1 < 5000, "{} at {slope}, round {round}", table.1);
            }
        }
    }
}
