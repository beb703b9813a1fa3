//! A resample whose counts are drawn when they are first asked for.
//!
//! A node is a run of scores, and the root is all of them. The draws that fell in a node are shared
//! between its halves by a binomial draw, in proportion to the halves' cases. That gives exactly the
//! multinomial distribution of a resample, and the count below any score takes O(log n) draws.
//!
//! Each node has a seed of its own from its parent. So a resample is the same whichever of its counts
//! are asked for, and in whatever order.

use std::borrow::Cow;

use rand::{Rng, SeedableRng};

use crate::bootstrap::Rows;
use crate::error::require;
use crate::random::{Stream, draw_share};
use crate::rules::Blocks;
use crate::stats::Ranks;
use crate::thresholds::counts::{ByClass, NEG, POS};
use crate::{Error, Result, memory};

/// The rows of one class in one stratum. Group `2 * stratum + class` is that of `class`.
pub struct Group<'a> {
    scores: Cow<'a, [f64]>,
    /// For the rows of a table, the cases in the first `k` of them. Otherwise it is empty.
    cases_before: Vec<u64>,
}

impl Group<'_> {
    fn part(&self, start: usize, end: usize) -> Part {
        let before = |row: usize| self.cases_before.get(row).map_or(row as u64, |&sum| sum);
        let cases = before(end) - before(start);
        Part {
            start,
            end,
            cases,
            drawn: cases,
        }
    }
}

/// Each row must be a unit of its own.
pub fn groups<'a>(rows: Rows<'a>, strata: &[u32]) -> Result<Vec<Group<'a>>> {
    rows.require_countable()?;
    if strata.len() == 1 {
        let group = |class: std::ops::Range<usize>| {
            let repeats = rows.repeats.map(|repeats| &repeats[class.clone()]);
            let sums = repeats.into_iter().flat_map(|each| [0].iter().chain(each));
            let cases_before = sums.scan(0, |sum, cases| {
                *sum += cases;
                Some(*sum)
            });
            Ok(Group {
                scores: Cow::Borrowed(&rows.scores[class]),
                cases_before: memory::collect(cases_before)?,
            })
        };
        return rows.classes().map(group).into_iter().collect();
    }
    require(rows.repeats.is_none(), "a table has no strata")?;
    let ends = memory::collect(strata.iter().scan(0, |end, &size| {
        *end += size as usize;
        Some(*end)
    }))?;
    let mut scores = memory::collect((0..2 * strata.len()).map(|_| Vec::new()))?;
    for (class, members) in rows.classes().into_iter().enumerate() {
        for row in members {
            let unit = rows.units.map_or(row, |units| units[row] as usize);
            let group = scores.get_mut(2 * ends.partition_point(|&end| end <= unit) + class);
            let group = group.ok_or(Error::Invalid("a row belongs to no unit"))?;
            memory::push(group, rows.scores[row])?;
        }
    }
    memory::collect(scores.into_iter().map(|scores| Group {
        scores: Cow::Owned(scores),
        cases_before: Vec::new(),
    }))
}

/// The rows of one group in one node.
#[derive(Clone, Copy)]
pub struct Part {
    start: usize,
    end: usize,
    pub cases: u64,
    drawn: u64,
}

#[derive(Clone, Copy, Default)]
struct Node {
    lowest: f64,
    highest: f64,
    /// The number of its lower half, which the higher half follows. It is 0 until they are made.
    halves: usize,
    // The remaining fields describe the present resample.
    are_halves_drawn: bool,
    ends: [ByClass; 2],
    /// `None` while the tree stands for the rows as they are.
    seed: Option<u64>,
}

/// Where the scores divide does not depend on the resample, so the nodes are kept from one to the next.
pub struct Tree<'a> {
    groups: &'a [Group<'a>],
    nodes: Vec<Node>,
    /// One for each group, node by node.
    parts: Vec<Part>,
    /// A node that could not be halved for lack of memory gives wrong counts, which `check` reports.
    failure: Option<Error>,
}

impl<'a> Tree<'a> {
    /// It stands for the rows as they are, until it is redrawn.
    pub fn new(groups: &'a [Group<'a>]) -> Self {
        let whole = |group: &Group| group.part(0, group.scores.len());
        let mut tree = Self {
            groups,
            nodes: Vec::new(),
            parts: groups.iter().map(whole).collect(),
            failure: None,
        };
        tree.add_node();
        tree.nodes[0].ends[1] = tree.drawn(0);
        tree
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            nodes: memory::collect(self.nodes.iter().copied())?,
            parts: memory::collect(self.parts.iter().copied())?,
            failure: None,
            ..*self
        })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..]) + size_of_val(&self.parts[..])
    }

    pub fn check(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    /// Becomes a new resample. Each stratum keeps its size, which its two classes share.
    pub fn redraw(&mut self, mut rng: Stream) {
        for [negatives, positives] in self.parts[..self.groups.len()].as_chunks_mut().0 {
            let size = negatives.cases + positives.cases;
            negatives.drawn = draw_share(size, negatives.cases, size, &mut rng);
            positives.drawn = size - negatives.drawn;
        }
        self.start(0, [[0.0; 2], self.drawn(0)], Some(rng.next_u64()));
    }

    pub fn parts(&self, node: usize) -> &[Part] {
        &self.parts[node * self.groups.len()..][..self.groups.len()]
    }

    /// Whether the node has no two positives with different scores.
    pub fn do_positives_tie(&self, node: usize) -> bool {
        let positives = (self.groups.iter().zip(self.parts(node)))
            .skip(POS)
            .step_by(2);
        let scores = positives.map(|(group, part)| &group.scores[part.start..part.end]);
        let mut ends = scores.flat_map(|scores| scores.first().into_iter().chain(scores.last()));
        ends.next().is_none_or(|first| ends.all(|end| end == first))
    }

    fn drawn(&self, node: usize) -> ByClass {
        let strata = self.parts(node).as_chunks::<2>().0;
        [NEG, POS].map(|class| strata.iter().map(|each| each[class].drawn).sum::<u64>() as f64)
    }

    fn start(&mut self, node: usize, ends: [ByClass; 2], seed: Option<u64>) {
        let node = &mut self.nodes[node];
        (node.ends, node.seed, node.are_halves_drawn) = (ends, seed, false);
    }

    /// Adds the node whose parts were the last to be added.
    fn add_node(&mut self) {
        let (mut lowest, mut highest) = (f64::INFINITY, f64::NEG_INFINITY);
        for (group, part) in self.groups.iter().zip(self.parts(self.nodes.len())) {
            if part.start < part.end {
                lowest = lowest.min(group.scores[part.start]);
                highest = highest.max(group.scores[part.end - 1]);
            }
        }
        self.nodes.push(Node {
            lowest,
            highest,
            ..Node::default()
        });
    }

    /// Divides the node at the middle score of its largest group.
    fn make_halves(&mut self, node: usize) -> Result<()> {
        let (groups, first) = (self.groups, node * self.groups.len());
        memory::reserve(&mut self.nodes, 2)?;
        memory::reserve(&mut self.parts, 2 * groups.len())?;
        let largest = (groups.iter().zip(self.parts(node))).max_by_key(|(_, p)| p.end - p.start);
        let middle = largest.map_or(0.0, |(group, p)| group.scores[p.start.midpoint(p.end)]);
        // The lowest score always goes low, so that neither half is empty.
        let pivot = middle.max(self.nodes[node].lowest.next_up());
        for (number, group) in groups.iter().enumerate() {
            let Part { start, end, .. } = self.parts[first + number];
            let low = group.scores[start..end].partition_point(|&score| score < pivot);
            self.parts.push(group.part(start, start + low));
        }
        let low = self.nodes.len();
        for (number, group) in groups.iter().enumerate() {
            let (start, end) = (self.parts(low)[number].end, self.parts[first + number].end);
            self.parts.push(group.part(start, end));
        }
        self.nodes[node].halves = low;
        self.add_node();
        self.add_node();
        Ok(())
    }

    fn draw_halves(&mut self, node: usize) {
        let (Node { halves, ends, .. }, groups) = (self.nodes[node], self.groups.len());
        let mut rng = self.nodes[node].seed.map(Stream::seed_from_u64);
        for group in 0..groups {
            let (whole, low) = (self.parts[node * groups + group], halves * groups + group);
            let cases = self.parts[low].cases;
            let share = |rng| draw_share(whole.drawn, cases, whole.cases, rng);
            self.parts[low].drawn = rng.as_mut().map_or(cases, share);
            self.parts[low + groups].drawn = whole.drawn - self.parts[low].drawn;
        }
        let drawn = self.drawn(halves);
        let middle = [NEG, POS].map(|class| (ends[0][class] + drawn[class]).min(ends[1][class]));
        self.start(halves, [ends[0], middle], rng.as_mut().map(Rng::next_u64));
        self.start(
            halves + 1,
            [middle, ends[1]],
            rng.as_mut().map(Rng::next_u64),
        );
        self.nodes[node].are_halves_drawn = true;
    }
}

impl Blocks for Tree<'_> {
    type Block = usize;

    fn whole(&self) -> usize {
        0
    }

    #[inline]
    fn ends(&self, node: usize) -> [ByClass; 2] {
        self.nodes[node].ends
    }

    #[inline]
    fn has_one_score(&self, node: usize) -> bool {
        self.nodes[node].lowest >= self.nodes[node].highest
    }

    #[inline]
    fn halves(&mut self, node: usize) -> Option<[usize; 2]> {
        if self.has_one_score(node) {
            return None;
        }
        if self.nodes[node].halves == 0
            && let Err(error) = self.make_halves(node)
        {
            self.failure = Some(error);
            return None;
        }
        if !self.nodes[node].are_halves_drawn {
            self.draw_halves(node);
        }
        Some([self.nodes[node].halves, self.nodes[node].halves + 1])
    }

    fn score(&self, node: usize) -> f64 {
        self.nodes[node].lowest
    }
}

impl Ranks for Tree<'_> {
    fn totals(&self) -> ByClass {
        Blocks::totals(self)
    }

    fn weight_around(&mut self, score: f64) -> [ByClass; 2] {
        let mut node = 0;
        loop {
            let Node {
                lowest,
                highest,
                ends,
                ..
            } = self.nodes[node];
            if score < lowest || score > highest {
                return [ends[usize::from(score > highest)]; 2];
            }
            let Some([low, high]) = self.halves(node) else {
                return ends;
            };
            let is_within_low = score <= self.nodes[low].highest;
            node = if is_within_low { low } else { high };
        }
    }

    fn first_score(&mut self, class: usize, is_enough: impl Fn(f64) -> bool) -> Option<f64> {
        Blocks::first_score(self, |sums| is_enough(sums[class]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::stream;

    #[test]
    fn counts_are_multinomial_within_strata_in_any_order_of_asking() {
        // The first stratum has the scores 1, 2, 2 and 5. The second has 3, 4 and 6.
        let (scores, units) = ([1., 2., 3., 4., 2., 5., 6.], [0, 1, 4, 5, 2, 3, 6]);
        let rows = Rows::new(&scores, 4, None, Some(&units), None).unwrap();
        let groups = groups(rows, &[4, 3]).unwrap();
        let (mut tree, mut other) = (Tree::new(&groups), Tree::new(&groups));
        let mut of_twos = [0.0; 5];
        for number in 0..40_000 {
            tree.redraw(stream([1; 32], number));
            other.redraw(stream([1; 32], number));
            let mut drawn = |score: f64| {
                let [below, through] = tree.weight_around(score);
                through[NEG] + through[POS] - below[NEG] - below[POS]
            };
            assert_eq!(drawn(6.0) + drawn(4.0) + drawn(3.0), 3.0);
            of_twos[drawn(2.0) as usize] += 16.0 / 40_000.0;
            assert_eq!(other.weight_around(2.0), tree.weight_around(2.0));
        }
        let ways = of_twos.iter().zip([1.0, 4.0, 6.0, 4.0, 1.0]);
        assert!(
            ways.map(|(a, b): (&f64, f64)| a - b)
                .all(|d| d.abs() < 0.12)
        );
    }
}
