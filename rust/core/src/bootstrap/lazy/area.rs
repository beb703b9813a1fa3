//! An area under a curve, from a resample's counts in a few hundred blocks of scores.
//!
//! The curve is taken to be straight within a block, and the area is shifted so that it is exact for
//! the rows as they are. That leaves out only how the draws fall within blocks. A case's *influence*
//! is how much it moves the area, and the influences in a block lie between those at its two ends.
//! So blocks are halved until what they can leave out is a small part of the area's variance.

use super::tree::Tree;
use crate::rules::Blocks;
use crate::stats::{OfRanks, Ranked, Span};
use crate::thresholds::counts::{ByClass, NEG, POS};
use crate::{Result, Stop};

const MOST_LEFT_OUT: f64 = 1e-3;
/// Hardly a resample moves a quantile by more standard errors than this.
const MOST_ERRORS: f64 = 4.0;
/// An influence is found by adding this share of a class, or one case if that is more.
const STEP: f64 = 1e-7;
/// Two areas that differ by less than this are equal but for rounding.
const ROUNDING: f64 = 1e-14;

pub struct Area {
    statistic: OfRanks,
    /// The nodes that were halved, each after its parent.
    halved: Vec<usize>,
    blocks: Vec<(usize, Shape)>,
    shift: f64,
}

/// How the cases lie within a block.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    OneScore,
    /// The positives have one score, and the negatives lie around it.
    OnePositive,
    Spread,
}

fn with_shape(tree: &Tree, block: usize) -> (usize, Shape) {
    match (tree.has_one_score(block), tree.do_positives_tie(block)) {
        (true, _) => (block, Shape::OneScore),
        (false, true) => (block, Shape::OnePositive),
        (false, false) => (block, Shape::Spread),
    }
}

/// A table with an entry for each block.
#[derive(Default)]
pub struct Sums {
    below: [Vec<f64>; 2],
    spans: Vec<Span>,
    shapes: Vec<Shape>,
}

impl Area {
    /// The tree must stand for the rows as they are, on which the statistic is `exact`.
    pub fn new(statistic: OfRanks, exact: f64, tree: &mut Tree, stop: &Stop) -> Result<Self> {
        let mut area = Self {
            statistic,
            halved: Vec::new(),
            blocks: vec![with_shape(tree, tree.whole())],
            shift: 0.0,
        };
        while area.halve_the_coarsest(tree, stop)? {}
        tree.check()?;
        area.shift = exact - area.value(tree, &mut Sums::default());
        Ok(area)
    }

    pub fn value(&self, tree: &mut Tree, sums: &mut Sums) -> f64 {
        for &node in &self.halved {
            tree.halves(node);
        }
        sums.fill(self.entries(tree));
        let area = sums.area(self.statistic);
        if area.is_nan() {
            return area;
        }
        (area + self.shift).clamp(area.min(0.0), 1.0)
    }

    /// Each block's weight in each class, and its shape.
    fn entries(&self, tree: &Tree) -> impl Iterator<Item = (ByClass, Shape)> {
        self.blocks.iter().map(|&(block, shape)| {
            let [start, end] = tree.ends(block);
            let weights = [NEG, POS].map(|class| end[class] - start[class]);
            (weights, shape)
        })
    }

    /// Halves the blocks that leave out the most, if together they leave out too much. Says if it did.
    fn halve_the_coarsest(&mut self, tree: &mut Tree, stop: &Stop) -> Result<bool> {
        let own = self.influences(widened(self.statistic, tree, 0.0), tree, stop)?;
        let allowed = MOST_LEFT_OUT * self.variance(tree, &own);
        let influences = match self.statistic {
            OfRanks::PartialAuc { .. } => {
                self.influences(widened(self.statistic, tree, MOST_ERRORS), tree, stop)?
            }
            _ => own,
        };
        // Values within a range have a variance of at most a quarter of its square.
        let most_left_out = |(k, (cases, shape)): (usize, (ByClass, Shape))| {
            let of_class = |c: usize| cases[c] * (influences[c][k + 1] - influences[c][k]).powi(2);
            f64::from(shape != Shape::OneScore) * (of_class(NEG) + of_class(POS)) / 4.0
        };
        let left_out: Vec<f64> = self.entries(tree).enumerate().map(most_left_out).collect();
        let (before, is_too_much) = (self.blocks.len(), left_out.iter().sum::<f64>() > allowed);
        for ((block, shape), left_out) in std::mem::take(&mut self.blocks).into_iter().zip(left_out)
        {
            let is_coarse = (is_too_much && left_out > allowed / before as f64)
                || (shape == Shape::Spread && self.needs_each_positive(tree, block));
            match is_coarse.then(|| tree.halves(block)).flatten() {
                Some(halves) => {
                    self.halved.push(block);
                    self.blocks
                        .extend(halves.map(|half| with_shape(tree, half)));
                }
                None => self.blocks.push((block, shape)),
            }
        }
        Ok(self.blocks.len() > before)
    }

    /// A positive that is drawn twice ties with itself, which raises its precision. Past the top k of
    /// p positives, that is about 1 / (k p) of the variance. So the top ones get a block each.
    fn needs_each_positive(&self, tree: &Tree, block: usize) -> bool {
        let positives = tree.totals()[POS];
        let higher = positives - tree.ends(block)[1][POS];
        matches!(self.statistic, OfRanks::AveragePrecision)
            && higher * positives < 20.0 / MOST_LEFT_OUT
    }

    /// For each class, the influence of a case at each end of each block.
    fn influences(&self, statistic: OfRanks, tree: &Tree, stop: &Stop) -> Result<[Vec<f64>; 2]> {
        let (entries, mut sums): (Vec<_>, _) = (self.entries(tree).collect(), Sums::default());
        let mut influences = [vec![0.0], vec![0.0]];
        for (class, influences) in influences.iter_mut().enumerate() {
            let mut added = [0.0; 2];
            added[class] = (STEP * tree.totals()[class]).max(1.0);
            let mut area_with_case_at = |place: usize| {
                let (below, above) = entries.split_at(place);
                sums.fill(
                    below
                        .iter()
                        .chain(&[(added, Shape::OneScore)])
                        .chain(above)
                        .copied(),
                );
                sums.area(statistic)
            };
            let mut previous = area_with_case_at(0);
            for place in 1..=entries.len() {
                stop.check()?;
                let area = area_with_case_at(place);
                let change = area - std::mem::replace(&mut previous, area);
                let change = if change.abs() > ROUNDING { change } else { 0.0 };
                influences.push(influences[place - 1] + change / added[class]);
            }
        }
        Ok(influences)
    }

    /// The part of the area's variance that arises within the groups, which is at most the whole.
    fn variance(&self, tree: &Tree, influences: &[Vec<f64>; 2]) -> f64 {
        let of_group = |group: usize| {
            let blocks = || {
                let cases = self
                    .blocks
                    .iter()
                    .map(|&(k, _)| tree.parts(k)[group].cases as f64);
                cases.zip(
                    influences[group % 2]
                        .windows(2)
                        .map(|w| w[0].midpoint(w[1])),
                )
            };
            let total = (tree.parts(tree.whole())[group].cases as f64).max(1.0);
            let mean = blocks().map(|(cases, own)| cases * own).sum::<f64>() / total;
            (blocks().map(|(cases, own)| cases * (own - mean).powi(2))).sum::<f64>()
        };
        (0..tree.parts(tree.whole()).len()).map(of_group).sum()
    }
}

/// The ends of a partial area fall among other scores in each resample, so the blocks must be fine
/// there too. This moves each end outwards by so many standard `errors`, and drops any correction.
fn widened(statistic: OfRanks, tree: &Tree, errors: f64) -> OfRanks {
    let OfRanks::PartialAuc { class, range, .. } = statistic else {
        return statistic;
    };
    let reach = |rate: f64| errors * (rate * (1.0 - rate) / tree.totals()[class]).sqrt();
    let range = [range[0] - reach(range[0]), range[1] + reach(range[1])];
    OfRanks::PartialAuc {
        class,
        range: range.map(|rate| rate.clamp(0.0, 1.0)),
        corrected: false,
    }
}

impl Sums {
    fn fill(&mut self, entries: impl Iterator<Item = (ByClass, Shape)>) {
        let (Self { below, shapes, .. }, mut sums) = (&mut *self, [0.0; 2]);
        below.iter_mut().for_each(|sums| sums.resize(1, 0.0));
        shapes.clear();
        entries.for_each(|(weights, shape)| {
            for class in [NEG, POS] {
                sums[class] += weights[class];
                below[class].push(sums[class]);
            }
            shapes.push(shape);
        });
        let missing = self.spans.len() as u32..self.shapes.len() as u32;
        self.spans.extend(missing.map(|k| [k, k + 1]));
    }

    fn area(&self, statistic: OfRanks) -> f64 {
        if matches!(statistic, OfRanks::AveragePrecision) {
            return self.average_precision();
        }
        statistic.value(&Ranked {
            scores: [&[]; 2],
            below: self.below.each_ref().map(Vec::as_slice),
            spans: [&self.spans; 2],
        })
    }

    /// Tied positives share one precision. Others are spread evenly through their block.
    fn average_precision(&self) -> f64 {
        let ([negatives, positives], last) = (&self.below, self.shapes.len());
        let of_entry = |k: usize| {
            let own = positives[k + 1] - positives[k];
            let size = own + (negatives[k + 1] - negatives[k]);
            let found = positives[last] - positives[k + 1];
            let called = found + (negatives[last] - negatives[k + 1]);
            match self.shapes[k] {
                _ if own == 0.0 => 0.0,
                Shape::OneScore => own * (found + own) / (called + size),
                Shape::OnePositive => own * (found + own) / (called + own.midpoint(size)),
                Shape::Spread => {
                    // The sum of (found + i) / (called + i * pace) for i up to `own`, as an integral.
                    let pace = size / own;
                    (own + (found - called / pace) * (size / (called + pace / 2.0)).ln_1p()) / pace
                }
            }
        };
        (0..last).map(of_entry).sum::<f64>() / positives[last]
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::bootstrap::Rows;
    use crate::bootstrap::lazy::tree::groups;
    use crate::random::stream;

    /// The statistic from the counts of every score.
    fn exactly(statistic: OfRanks, tree: &mut Tree) -> f64 {
        let (mut below, mut waiting) = ([vec![0.0], vec![0.0]], vec![tree.whole()]);
        while let Some(node) = waiting.pop() {
            match tree.halves(node) {
                Some([low, high]) => waiting.extend([high, low]),
                None => (0..2).for_each(|class| below[class].push(tree.ends(node)[1][class])),
            }
        }
        let spans: Vec<Span> = (1..below[0].len() as u32).map(|k| [k - 1, k]).collect();
        statistic.value(&Ranked {
            scores: [&[]; 2],
            below: below.each_ref().map(Vec::as_slice),
            spans: [&spans; 2],
        })
    }

    #[test]
    fn under_a_thousandth_of_the_variance_is_left_out() {
        let partial = |class, range| OfRanks::PartialAuc {
            class,
            range,
            corrected: false,
        };
        let statistics = [
            OfRanks::Auroc,
            OfRanks::AveragePrecision,
            partial(NEG, [0.9, 1.0]),
            partial(POS, [0.8, 0.82]),
        ];
        // The positives, their mean, the scores' grain, and the number of negatives above them all.
        let kinds = [
            (3000, 1.2, 1e-9, 0),
            (3000, 0.0, 1e-9, 0),
            (3000, 5.0, 1e-9, 0),
            (3000, 20.0, 1e-9, 2),
            (30, 2.0, 1e-9, 0),
            (15, 0.0, 1e-9, 0),
            (110, 0.0, 1e-9, 0),
            (400, 1.0, 1e-9, 0),
            (3000, 1.2, 0.3, 0),
        ];
        let mut rng = stream([4; 32], 0);
        for (positives, mean, grain, outliers) in kinds {
            let mut normal =
                |mean: f64| ((mean + rng.sample::<f64, _>(StandardNormal)) / grain).round() * grain;
            let mut scores: Vec<f64> = (0..7000).map(|_| normal(0.0)).collect();
            scores[..outliers].fill(99.0);
            scores.extend((0..positives).map(|_| normal(mean)));
            scores[..7000].sort_by(f64::total_cmp);
            scores[7000..].sort_by(f64::total_cmp);
            let rows = Rows::new(&scores, 7000, None, None, None).unwrap();
            let groups = groups(rows, &[scores.len() as u32]).unwrap();
            for (place, statistic) in statistics.into_iter().enumerate() {
                let mut tree = Tree::new(&groups);
                let exact = exactly(statistic, &mut tree);
                let area = Area::new(statistic, exact, &mut tree, &Stop::default()).unwrap();
                let (mut whole, mut left_out, mut bias) = (0.0, 0.0, 0.0);
                for number in 0..100 {
                    tree.redraw(stream([5; 32], number));
                    let found = area.value(&mut tree, &mut Sums::default());
                    let true_value = exactly(statistic, &mut tree);
                    whole += (true_value - exact).powi(2) / 100.0;
                    left_out += (true_value - found).powi(2) / 100.0;
                    bias += (true_value - found) / 100.0;
                }
                // A case that is drawn twice ties with itself, which raises an exact precision.
                assert!(bias * bias <= 0.01 * whole + 1e-24);
                left_out -= bias * bias;
                let case = (positives, mean, place, area.blocks.len(), left_out / whole);
                assert!(left_out <= 1e-3 * whole + 1e-24, "{case:?}");
                assert!(area.blocks.len() < 600, "{case:?}");
            }
        }
    }
}
