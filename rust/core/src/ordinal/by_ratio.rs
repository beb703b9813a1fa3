//! Macro F1 and macro precision, in which a grade's term depends on both of its cuts.
//!
//! The term is `correct / (offset + correct + wrong)` of the rows between the two. The offset is 0 for
//! precision. With the grade's whole weight as its offset, the term is half of F1.
//!
//! Each cut keeps a list of the blocks of places where it may still lie. A term has an upper bound
//! on any two blocks, and a dynamic programme turns those into a bound on the whole sum for each
//! block. Blocks that cannot reach the best sum so far are dropped, and the others are split, until
//! all are single places. Memory is O(K m) for m distinct scores. If no bound ever helps, time is
//! O(K m^2).

use rayon::prelude::*;

use super::{Graded, TIE};
use crate::sum::PreciseSum;
use crate::{Error, Result, Stop, memory};

const PIECES_OF_A_BLOCK: usize = 4;

/// The places from `first` to `last`, both included.
#[derive(Clone, Copy)]
struct Block {
    first: usize,
    last: usize,
}

impl Block {
    fn at(place: usize) -> Self {
        Self::spanning(place, place)
    }

    fn spanning(first: usize, last: usize) -> Self {
        Self { first, last }
    }

    fn pieces(self) -> impl Iterator<Item = Self> {
        let step = (self.last - self.first + 1).div_ceil(PIECES_OF_A_BLOCK);
        let piece = move |first: usize| Self::spanning(first, self.last.min(first + step - 1));
        (self.first..=self.last).step_by(step).map(piece)
    }
}

/// One grade's term. The sums are of the weight below each place, and keep what rounding drops, as
/// a few light rows after many heavy ones still have a precision.
struct Term<'a> {
    own: Vec<PreciseSum>,
    all: &'a [PreciseSum],
    offset: f64,
}

impl Term<'_> {
    /// An upper bound: the correct weight of the widest interval, with the wrong weight of the
    /// narrowest. For two single places, this is the term itself.
    #[inline]
    fn bound(&self, start: Block, end: Block) -> f64 {
        if start.first > end.last {
            return f64::NEG_INFINITY;
        }
        let between = |sums: &[PreciseSum], low: usize, high: usize| {
            (sums[high].value - sums[low].value) + (sums[high].residue - sums[low].residue)
        };
        let correct = between(&self.own, start.first, end.last);
        let (low, high) = (start.last, end.first.max(start.last));
        let wrong = between(self.all, low, high) - between(&self.own, low, high);
        if correct > 0.0 {
            correct / (self.offset + correct + wrong.max(0.0))
        } else {
            0.0
        }
    }
}

pub fn highest(
    graded: &Graded,
    offsets: Vec<f64>,
    first_cut: usize,
    stop: &Stop,
) -> Result<Vec<usize>> {
    let all = &weight_below(graded, |_| true, stop)?;
    let term = |(grade, offset)| {
        let own = weight_below(graded, |other| other == grade, stop)?;
        Ok(Term { own, all, offset })
    };
    let terms: Vec<Term> =
        (offsets.into_par_iter().enumerate().map(term)).collect::<Result<_>>()?;

    // Grade `g` lies between the cuts `live[g]` and `live[g + 1]`. The outermost two never move.
    let last = graded.scores.len();
    let mut live = vec![vec![Block::spanning(first_cut, last)]; terms.len() + 1];
    (live[0], live[terms.len()]) = (vec![Block::at(0)], vec![Block::at(last)]);
    let mut best: f64 = 0.0;
    while live.iter().flatten().any(|block| block.first < block.last) {
        let first_places = mapped(&live, |block| [Block::at(block.first)])?;
        best = best.max(sums_above(&terms, &first_places, stop)?[0][0]);
        let (below, above) = (
            sums_below(&terms, &live, stop)?,
            sums_above(&terms, &live, stop)?,
        );
        // Cuts that tie with the best must stay, so the floor leaves room for rounding too.
        let floor = best * (1.0 - 2.0 * TIE);
        for (cut, blocks) in live.iter_mut().enumerate() {
            let may_win = |&k: &usize| below[cut][k] + above[cut][k] >= floor;
            *blocks = memory::collect((0..blocks.len()).filter(may_win).map(|k| blocks[k]))?;
        }
        live = mapped(&live, Block::pieces)?;
    }
    lowest_of_the_best(&terms, &live, stop)
}

fn weight_below(
    graded: &Graded,
    is_wanted: impl Fn(usize) -> bool,
    stop: &Stop,
) -> Result<Vec<PreciseSum>> {
    let mut sums = memory::with_capacity(graded.scores.len() + 1)?;
    let mut sum = PreciseSum::default();
    sums.push(sum);
    for tied in graded.by_score() {
        stop.check()?;
        let wanted = tied.iter().filter(|row| is_wanted(row.grade.into()));
        wanted.for_each(|row| sum.add(row.weight));
        sums.push(sum);
    }
    Ok(sums)
}

fn mapped<I: IntoIterator<Item = Block>>(
    live: &[Vec<Block>],
    change: impl Fn(Block) -> I,
) -> Result<Vec<Vec<Block>>> {
    let changed = |blocks: &Vec<Block>| memory::collect(blocks.iter().copied().flat_map(&change));
    live.iter().map(changed).collect()
}

/// For each block of each cut, a bound on the sum of the terms below that cut.
fn sums_below(terms: &[Term], live: &[Vec<Block>], stop: &Stop) -> Result<Vec<Vec<f64>>> {
    let mut sums = vec![vec![0.0; live[0].len()]];
    for (grade, term) in terms.iter().enumerate() {
        let starts = Partners::new(&live[grade], &sums[grade])?;
        let bound = |end, start| term.bound(start, end);
        sums.push(starts.best_for_each(&live[grade + 1], bound, stop)?);
    }
    Ok(sums)
}

/// For each block of each cut, a bound on the sum of the terms above that cut.
fn sums_above(terms: &[Term], live: &[Vec<Block>], stop: &Stop) -> Result<Vec<Vec<f64>>> {
    let mut sums = vec![vec![]; live.len()];
    sums[terms.len()] = vec![0.0; live[terms.len()].len()];
    for (grade, term) in terms.iter().enumerate().rev() {
        let ends = Partners::new(&live[grade + 1], &sums[grade + 1])?;
        sums[grade] =
            ends.best_for_each(&live[grade], |start, end| term.bound(start, end), stop)?;
    }
    Ok(sums)
}

/// Takes each cut in turn as low as still lets the rest reach the best sum.
fn lowest_of_the_best(terms: &[Term], live: &[Vec<Block>], stop: &Stop) -> Result<Vec<usize>> {
    let above = sums_above(terms, live, stop)?;
    let (mut start, mut cuts) = (Block::at(0), vec![]);
    for grade in 0..terms.len() - 1 {
        let sums = (live[grade + 1].iter().zip(&above[grade + 1]))
            .map(|(&end, rest)| (end, terms[grade].bound(start, end) + rest));
        let best = sums.clone().fold(0.0, |best: f64, (_, sum)| best.max(sum));
        let mut winners = sums.filter(|(_, sum)| *sum >= best * (1.0 - TIE));
        (start, _) = winners.next().ok_or(Error::Invalid("no cuts are best"))?;
        cuts.push(start.first);
    }
    Ok(cuts)
}

/// The blocks of one cut with their sums, as a tree. A node spans its two children and has the
/// higher of their sums, so one bound can rule out many blocks.
struct Partners {
    /// From the blocks themselves up to the root.
    levels: Vec<Vec<(Block, f64)>>,
}

impl Partners {
    fn new(blocks: &[Block], sums: &[f64]) -> Result<Self> {
        let leaves = blocks.iter().copied().zip(sums.iter().copied());
        let mut levels = vec![memory::collect(leaves)?];
        while let Some(children) = levels.last().filter(|level| level.len() > 1) {
            let parents = children.chunks(2).map(|pair| {
                let (low, high) = (pair[0], pair[pair.len() - 1]);
                (Block::spanning(low.0.first, high.0.last), low.1.max(high.1))
            });
            levels.push(memory::collect(parents)?);
        }
        Ok(Self { levels })
    }

    /// For each of `blocks`, the highest `bound(block, partner)` plus that partner's sum.
    fn best_for_each(
        &self,
        blocks: &[Block],
        bound: impl Fn(Block, Block) -> f64 + Sync,
        stop: &Stop,
    ) -> Result<Vec<f64>> {
        let mut found = memory::zeros(blocks.len())?;
        let pairs = found.par_iter_mut().zip(blocks).with_min_len(64);
        pairs.try_for_each(|(best, &block)| {
            *best = f64::NEG_INFINITY;
            self.search(self.levels.len(), 0, &|other| bound(block, other), best);
            stop.check()
        })?;
        Ok(found)
    }

    /// Raises `best` with the blocks under a node, and tries its more promising child first.
    fn search(&self, level: usize, node: usize, bound: &impl Fn(Block) -> f64, best: &mut f64) {
        let [low, high] = [2 * node, 2 * node + 1].map(|child| {
            let found = self.levels[level - 1].get(child);
            let most = found.map_or(f64::NEG_INFINITY, |&(block, sum)| sum + bound(block));
            (child, most)
        });
        let order = if high.1 > low.1 {
            [high, low]
        } else {
            [low, high]
        };
        for (child, most) in order {
            if most > *best {
                match level {
                    1 => *best = most,
                    _ => self.search(level - 1, child, bound, best),
                }
            }
        }
    }
}
