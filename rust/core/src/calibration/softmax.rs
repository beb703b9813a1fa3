//! Softmax on a few rows at a time, in a buffer that stays in cache.
//!
//! With few classes, a tile of rows is transposed so that each vector lane works on one row. With
//! many, the lanes share one row.

use std::ops::Range;

use super::Real;
use crate::error::require;
use crate::{Result, Stop, memory};

pub(super) const LANES: usize = 64;
pub(super) const MOST_CLASSES_TRANSPOSED: usize = 64;

/// A matrix with a row for each example.
#[derive(Clone, Copy)]
pub struct Logits<'a, T> {
    pub(super) values: &'a [T],
    pub(crate) classes: usize,
}

/// `exp(logit - highest logit)` for each class.
enum Exps<'a, T> {
    Lane(&'a [[T; LANES]], usize),
    Row(&'a [T]),
}

/// One example's softmax.
pub struct Row<'a, T> {
    /// The first class with the highest logit.
    pub top: usize,
    exps: Exps<'a, T>,
    /// One over the sum of the exponentials.
    scale: f64,
    pub sum_of_squares: f64,
}

impl<T: Real> Row<'_, T> {
    /// Zero for a class that does not exist.
    #[inline(always)]
    pub fn probability(&self, class: usize) -> f64 {
        let exp = match self.exps {
            Exps::Lane(tile, lane) => tile.get(class).map(|exps| &exps[lane % LANES]),
            Exps::Row(exps) => exps.get(class),
        };
        exp.map_or(0.0, |exp| exp.to_f64() * self.scale)
    }

    /// Adds each class's probability to its sum.
    #[inline(always)]
    pub fn add_to(&self, sums: &mut [f64]) {
        match self.exps {
            Exps::Lane(tile, lane) => add_lane(tile, lane, self.scale, sums),
            Exps::Row(exps) => {
                (sums.iter_mut().zip(exps)).for_each(|(sum, exp)| *sum += exp.to_f64() * self.scale)
            }
        }
    }
}

impl<'a, T: Real> Logits<'a, T> {
    pub fn new(values: &'a [T], classes: usize) -> Result<Self> {
        let fits = classes > 0 && classes < 1 << 31 && values.len().is_multiple_of(classes);
        require(fits, "the logits do not form a matrix")?;
        Ok(Self { values, classes })
    }

    pub(crate) fn rows(&self) -> usize {
        self.values.len() / self.classes
    }

    pub(crate) fn select(self, rows: Range<usize>) -> Self {
        let values = &self.values[rows.start * self.classes..rows.end * self.classes];
        Self { values, ..self }
    }

    pub(crate) fn each_row(self) -> impl Iterator<Item = &'a [T]> {
        self.values.chunks_exact(self.classes)
    }

    /// Rows in one parallel task.
    pub(crate) fn chunk(&self) -> usize {
        (1usize << 17).div_ceil(self.classes)
    }

    /// Calls `visit` with each row's position and softmax. Fails if some row has none.
    #[inline(always)]
    pub(super) fn for_each_softmax(
        self,
        stop: &Stop,
        mut visit: impl FnMut(usize, Row<T>),
    ) -> Result<()> {
        let mut usable = true;
        if self.classes > MOST_CLASSES_TRANSPOSED {
            let mut exps = memory::zeros(self.classes.next_multiple_of(ROW_LANES))?;
            for (position, logits) in self.values.chunks_exact(self.classes).enumerate() {
                stop.check()?;
                let row = softmax_of_row(logits, &mut exps);
                usable &= !row.scale.is_nan();
                visit(position, row);
            }
        } else {
            let mut tile = memory::zeros(self.classes)?;
            for (number, rows) in self.values.chunks(LANES * self.classes).enumerate() {
                transpose(rows, &mut tile);
                let (highest, tops) = tops_of_tile(&tile);
                let (scales, squares) = softmax_of_tile(&mut tile, &highest);
                for lane in 0..rows.len() / self.classes {
                    let row = Row {
                        top: tops[lane] as usize,
                        exps: Exps::Lane(&tile, lane),
                        scale: scales[lane],
                        sum_of_squares: squares[lane] * scales[lane] * scales[lane],
                    };
                    usable &= !row.scale.is_nan();
                    visit(number * LANES + lane, row);
                }
            }
        }
        require(usable, "a row of logits has NaN, +inf, or only -inf")
    }
}

/// Not inlined, because compilers turn this loop into gather instructions, which are slower.
#[inline(never)]
fn add_lane<T: Real>(tile: &[[T; LANES]], lane: usize, scale: f64, sums: &mut [f64]) {
    for (sum, exps) in sums.iter_mut().zip(tile) {
        *sum += exps[lane % LANES].to_f64() * scale;
    }
}

/// Not inlined, because compilers turn this loop into scatter instructions, which are slower.
#[inline(never)]
pub(super) fn transpose<T: Real>(rows: &[T], tile: &mut [[T; LANES]]) {
    let classes = tile.len();
    for (quad, rows) in (0..LANES / 4).zip(rows.chunks(4 * classes)) {
        // The last rows may not fill their lanes, which then repeat a row.
        let row = |k: usize| &rows[(k * classes).min(rows.len() - classes)..][..classes];
        let (a, b, c, d) = (row(0), row(1), row(2), row(3));
        for class in 0..classes {
            tile[class].as_chunks_mut().0[quad] = [a[class], b[class], c[class], d[class]];
        }
    }
}

/// Each row's highest logit and its class.
#[inline(always)]
pub(super) fn tops_of_tile<T: Real>(tile: &[[T; LANES]]) -> ([T; LANES], [u32; LANES]) {
    let (mut highest, mut from_end) = (tile[0], [0; LANES]);
    for logits in &tile[1..] {
        for lane in 0..LANES {
            let is_higher = logits[lane] > highest[lane];
            highest[lane] = if is_higher {
                logits[lane]
            } else {
                highest[lane]
            };
        }
    }
    // Counted from the end, the first of the highest is a maximum, which is quicker than a blend.
    let last = tile.len() as u32 - 1;
    for (logits, place) in tile.iter().zip((0..=last).rev()) {
        for lane in 0..LANES {
            from_end[lane] = from_end[lane].max(place * u32::from(logits[lane] == highest[lane]));
        }
    }
    for top in &mut from_end {
        *top = last - *top;
    }
    (highest, from_end)
}

/// Turns logits into exponentials. Returns one over their sums, and their sums of squares.
#[inline(always)]
fn softmax_of_tile<T: Real>(
    tile: &mut [[T; LANES]],
    highest: &[T; LANES],
) -> ([f64; LANES], [f64; LANES]) {
    let (mut sums, mut squares) = ([0.0; LANES], [0.0; LANES]);
    for values in tile {
        for lane in 0..LANES {
            values[lane] = (values[lane] - highest[lane]).exp_nonpositive();
        }
        for lane in 0..LANES {
            sums[lane] += values[lane].to_f64();
            squares[lane] += values[lane].to_f64() * values[lane].to_f64();
        }
    }
    for sum in &mut sums {
        *sum = 1.0 / *sum;
    }
    (sums, squares)
}

const ROW_LANES: usize = 32;

#[inline(always)]
pub(super) fn highest_of_row<T: Real>(row: &[T]) -> T {
    let higher = |a: T, b: T| if b > a { b } else { a };
    let (blocks, rest) = row.as_chunks::<ROW_LANES>();
    let mut lanes = [row[0]; ROW_LANES];
    for block in blocks {
        for lane in 0..ROW_LANES {
            lanes[lane] = higher(lanes[lane], block[lane]);
        }
    }
    lanes.iter().chain(rest).copied().fold(row[0], higher)
}

#[inline(always)]
fn top_of_row<T: Real>(row: &[T]) -> usize {
    let (highest, mut start) = (highest_of_row(row), 0);
    for block in row.as_chunks::<ROW_LANES>().0 {
        if block
            .iter()
            .fold(false, |seen, &logit| seen | (logit == highest))
        {
            break;
        }
        start += ROW_LANES;
    }
    let offset = row[start..].iter().position(|&logit| logit == highest);
    offset.map_or(0, |offset| start + offset)
}

/// `exps` is as long as `logits`, padded with zeros to whole blocks.
#[inline(always)]
fn softmax_of_row<'a, T: Real>(logits: &[T], exps: &'a mut [T]) -> Row<'a, T> {
    let top = top_of_row(logits);
    let highest = logits[top];
    for (exp, &logit) in exps.iter_mut().zip(logits) {
        *exp = (logit - highest).exp_nonpositive();
    }
    let (mut sums, mut squares) = ([0.0; ROW_LANES], [0.0; ROW_LANES]);
    for block in exps.as_chunks::<ROW_LANES>().0 {
        for lane in 0..ROW_LANES {
            sums[lane] += block[lane].to_f64();
            squares[lane] += block[lane].to_f64() * block[lane].to_f64();
        }
    }
    let scale = 1.0 / sums.iter().sum::<f64>();
    Row {
        top,
        exps: Exps::Row(exps),
        scale,
        sum_of_squares: squares.iter().sum::<f64>() * scale * scale,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd;

    fn summaries<T: Real>(arch: pulp::Arch, values: &[T], classes: usize) -> Vec<[f64; 3]> {
        let (logits, mut found) = (Logits::new(values, classes).unwrap(), Vec::new());
        simd::vectorized_with(
            arch,
            #[inline(always)]
            || {
                logits.for_each_softmax(&Stop::default(), |_, row| {
                    found.push([row.top as f64, row.probability(1), row.sum_of_squares]);
                })
            },
        )
        .unwrap();
        found
    }

    #[test]
    fn every_instruction_set_gives_the_same_right_bits() {
        for classes in [2, 10, 64, 65, 333] {
            let logit = |k: usize| (k * k * 7919 % 101) as f64 / 8.0;
            let doubles: Vec<f64> = (0..150 * classes).map(logit).collect();
            let singles: Vec<f32> = doubles.iter().map(|&logit| logit as f32).collect();
            let both = |arch| {
                [
                    summaries(arch, &doubles, classes),
                    summaries(arch, &singles, classes),
                ]
            };
            let plain = both(pulp::Arch::Scalar);
            assert!(
                simd::available()
                    .into_iter()
                    .all(|arch| both(arch) == plain)
            );

            for (row, found) in doubles.chunks(classes).zip(&plain[0]) {
                let sum: f64 = row.iter().map(|logit| logit.exp()).sum();
                let top = row.iter().position(|a| row.iter().all(|b| a >= b)).unwrap();
                assert_eq!(found[0], top as f64);
                assert!((found[1] - row[1].exp() / sum).abs() < 1e-14);
            }
        }
    }
}
