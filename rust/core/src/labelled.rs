//! Sorts rows that have a key and a label of 0 or 1, on all threads.
//!
//! A histogram of the keys' leading bits divides the rows into *runs* of about equal length. One
//! pass puts each row into its run, and each run is then sorted while it is in cache. All the keys
//! of a run share their top bit, so a row fits in one word: the rest of its key, and its label.

use std::slice::IterMut;

use rayon::prelude::*;

use crate::error::require;
use crate::simd::vectorized;
use crate::{CHUNK, Result, Stop, memory, radix};

const TOP_BIT: u64 = 1 << 63;
/// More places to write to at once would no longer fit in the processor's caches.
const MOST_RUNS: usize = 256;
const LEAST_RUN: usize = 2048;
const ROWS_BETWEEN_POLLS: usize = 64 * CHUNK;

pub struct Sorted {
    words: Vec<u64>,
    runs: Vec<Run>,
}

/// No key is in two runs.
#[derive(Clone, Copy, Default)]
struct Run {
    top_bit: u64,
    rows: usize,
    positives: usize,
    distinct: usize,
}

impl Run {
    #[inline]
    fn key(self, word: u64) -> u64 {
        self.top_bit | word >> 1
    }
}

/// Equal ranges of keys, of which none holds both values of the top bit.
#[derive(Clone, Copy)]
struct Bins {
    shift: u32,
    first: u64,
    count: usize,
}

impl Bins {
    fn spanning((least, greatest): (u64, u64), rows: usize) -> Self {
        let scale = rows.max(1).ilog2();
        let bits = (scale + 1).min(scale.saturating_sub(4).clamp(16, 20));
        let width = u64::BITS - greatest.saturating_sub(least).leading_zeros();
        let shift = width.saturating_sub(bits);
        let first = least >> shift;
        let count = (greatest >> shift).saturating_sub(first) as usize + 1;
        Self {
            shift,
            first,
            count,
        }
    }

    #[inline]
    fn of(self, key: u64) -> usize {
        ((key >> self.shift).wrapping_sub(self.first) as usize).min(self.count - 1)
    }

    fn top_bit(self, bin: usize) -> u64 {
        (self.first + bin as u64) << self.shift & TOP_BIT
    }
}

/// Sorts by `key` of the scores. A label counts as 1 unless it is its type's zero.
pub fn sort<L: Copy + Default + PartialEq + Sync>(
    scores: &[f64],
    labels: &[L],
    key: impl Fn(f64) -> u64 + Copy + Sync,
    stop: &Stop,
) -> Result<Sorted> {
    let rows = scores.len();
    require(rows == labels.len(), "unequal lengths")?;
    require(u32::try_from(rows).is_ok(), "more than 2^32 - 1 rows")?;
    let bins = Bins::spanning(extremes(scores, key), rows);
    let part = rows.div_ceil(rayon::current_num_threads()).max(CHUNK);
    let histograms: Vec<Vec<u32>> = (scores.par_chunks(part))
        .map(|scores| histogram(scores, key, bins, stop))
        .collect::<Result<_>>()?;
    let (mut runs, run_of_bin) = plan_runs(&histograms, bins, rows)?;

    let mut words = memory::zeros::<u64>(rows)?;
    let places = share_out(&mut words, &histograms, &run_of_bin);
    let parts = scores.par_chunks(part).zip(labels.par_chunks(part));
    parts.zip(places).try_for_each(|(part, mut places)| {
        let (scores, labels) = part;
        let (places, run_of_bin) = (&mut places[..], &run_of_bin[..bins.count]);
        let chunks = (scores.chunks(ROWS_BETWEEN_POLLS)).zip(labels.chunks(ROWS_BETWEEN_POLLS));
        for (scores, labels) in chunks {
            stop.check()?;
            for (key, &label) in scores.iter().map(|&score| key(score)).zip(labels) {
                if let Some(place) = places[usize::from(run_of_bin[bins.of(key)])].next() {
                    *place = key << 1 | u64::from(label != L::default());
                }
            }
        }
        Ok(())
    })?;

    let pieces = split(&mut words, runs.iter().map(|run| run.rows));
    (pieces.into_par_iter().zip(&mut runs))
        .with_min_len(CHUNK / LEAST_RUN / 4)
        .try_for_each_init(Vec::new, |spare, (words, run)| {
            sort_run(words, run, spare, stop)
        })?;
    Ok(Sorted { words, runs })
}

fn extremes(scores: &[f64], key: impl Fn(f64) -> u64 + Copy + Sync) -> (u64, u64) {
    let widen = |a: (u64, u64), b: (u64, u64)| (a.0.min(b.0), a.1.max(b.1));
    let of_chunk = |scores: &[f64]| {
        vectorized(
            #[inline(always)]
            || {
                let mut found = (u64::MAX, 0);
                for &score in scores {
                    found = widen(found, (key(score), key(score)));
                }
                found
            },
        )
    };
    (scores.par_chunks(CHUNK).map(of_chunk)).reduce(|| (u64::MAX, 0), widen)
}

fn histogram(
    scores: &[f64],
    key: impl Fn(f64) -> u64,
    bins: Bins,
    stop: &Stop,
) -> Result<Vec<u32>> {
    let mut rows = memory::zeros(bins.count)?;
    for chunk in scores.chunks(ROWS_BETWEEN_POLLS) {
        stop.check()?;
        chunk.iter().for_each(|&s| rows[bins.of(key(s))] += 1);
    }
    Ok(rows)
}

/// The runs, with their lengths, and the run of each bin.
fn plan_runs(histograms: &[Vec<u32>], bins: Bins, rows: usize) -> Result<(Vec<Run>, Vec<u16>)> {
    let enough = (rows / MOST_RUNS).max(LEAST_RUN);
    let (mut runs, mut run_of_bin) = (Vec::new(), memory::zeros::<u16>(bins.count)?);
    let starting_at = |bin| Run {
        top_bit: bins.top_bit(bin),
        ..Run::default()
    };
    let mut run = starting_at(0);
    for (bin, number) in run_of_bin.iter_mut().enumerate() {
        if run.rows >= enough || run.top_bit != bins.top_bit(bin) {
            runs.push(std::mem::replace(&mut run, starting_at(bin)));
        }
        run.rows += histograms.iter().map(|h| h[bin] as usize).sum::<usize>();
        *number = runs.len() as u16;
    }
    runs.push(run);
    Ok((runs, run_of_bin))
}

/// For each part of the rows and each run, the places that it may fill.
fn share_out<'a>(
    mut words: &'a mut [u64],
    histograms: &[Vec<u32>],
    run_of_bin: &[u16],
) -> Vec<Vec<IterMut<'a, u64>>> {
    let mut places: Vec<Vec<_>> = histograms.iter().map(|_| Vec::new()).collect();
    let mut bins = 0..0;
    for run in run_of_bin.chunk_by(|a, b| a == b) {
        bins = bins.end..bins.end + run.len();
        for (places, histogram) in places.iter_mut().zip(histograms) {
            let rows = histogram[bins.clone()].iter().sum::<u32>() as usize;
            places.push(words.split_off_mut(..rows).unwrap_or_default().iter_mut());
        }
    }
    places
}

fn sort_run(words: &mut [u64], run: &mut Run, spare: &mut Vec<u64>, stop: &Stop) -> Result<()> {
    if !sort_by_counting(words)? {
        if spare.len() < words.len() {
            *spare = memory::zeros(words.len().max(2 * spare.len()))?;
        }
        radix::sort(words, &mut spare[..words.len()], stop)?;
    }
    let steps = words.iter().zip(words.get(1..).unwrap_or_default());
    (run.positives, run.distinct) = vectorized(
        #[inline(always)]
        || {
            let changes: usize = steps.map(|(a, b)| usize::from(a ^ b > 1)).sum();
            let positives = words.iter().map(|word| (word & 1) as usize).sum();
            (positives, changes + usize::from(!words.is_empty()))
        },
    );
    Ok(())
}

/// Sorts, and says so, if the keys are so coarse that there are more rows than possible words.
fn sort_by_counting(words: &mut [u64]) -> Result<bool> {
    let first = words.first().map_or(0, |word| word >> 1);
    let (least, greatest, varying) = vectorized(
        #[inline(always)]
        || {
            let (mut least, mut greatest, mut varying) = (first, first, 0);
            for key in words.iter().map(|word| word >> 1) {
                (least, greatest) = (least.min(key), greatest.max(key));
                varying |= key ^ first;
            }
            (least, greatest, varying)
        },
    );
    let shift = varying.trailing_zeros() % u64::BITS;
    let steps = (greatest - least) >> shift;
    if steps >= words.len() as u64 / 2 {
        return Ok(false);
    }
    let mut counts = memory::zeros::<[u32; 2]>(steps as usize + 1)?;
    for &word in &*words {
        counts[(((word >> 1) - least) >> shift) as usize][(word & 1) as usize] += 1;
    }
    let mut rest = words;
    for (step, counts) in (0..).zip(counts) {
        for (label, count) in (0..).zip(counts) {
            let tied = rest.split_off_mut(..count as usize).unwrap_or_default();
            tied.fill((least + (step << shift)) << 1 | label);
        }
    }
    Ok(true)
}

fn split<T>(mut items: &mut [T], lengths: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    (lengths.map(|length| items.split_off_mut(..length).unwrap_or_default())).collect()
}

impl Sorted {
    /// `value` of each distinct key, rising, and `sums` of the rows of each label up to that key.
    /// The sums start with `leading` zeros.
    pub fn tabulate(
        self,
        value: impl Fn(u64) -> f64 + Sync,
        sums: impl Fn([f64; 2]) -> [f64; 2] + Sync,
        leading: usize,
        stop: &Stop,
    ) -> Result<(Vec<f64>, Vec<[f64; 2]>)> {
        let Self { mut words, runs } = self;
        let distinct: usize = runs.iter().map(|run| run.distinct).sum();
        let mut table = memory::zeros::<[f64; 2]>(leading + distinct)?;
        let before = runs.iter().scan([0, 0], |seen, run| {
            let after = [seen[0] + run.rows as i64, seen[1] + run.positives as i64];
            Some(std::mem::replace(seen, after))
        });
        let pieces = (runs.iter().zip(before))
            .zip(split(&mut words, runs.iter().map(|run| run.rows)))
            .zip(split(
                &mut table[leading..],
                runs.iter().map(|run| run.distinct),
            ));
        // The values take the place of the words, and never overtake the word being read.
        (pieces.collect::<Vec<_>>().into_par_iter())
            .with_min_len(CHUNK / LEAST_RUN)
            .try_for_each(|(((run, [mut rows, mut positives]), words), table)| {
                let (mut place, mut previous) = (0, words.first().copied().unwrap_or(0));
                for row in 0..words.len() {
                    let word = words[row];
                    place += usize::from(word ^ std::mem::replace(&mut previous, word) > 1);
                    (rows, positives) = (rows + 1, positives + (word & 1) as i64);
                    words[place] = value(run.key(word)).to_bits();
                    table[place] = sums([(rows - positives) as f64, positives as f64]);
                }
                stop.check()
            })?;

        let (mut start, mut found) = (0, 0);
        for run in runs {
            if found < start {
                words.copy_within(start..start + run.distinct, found);
            }
            (start, found) = (start + run.rows, found + run.distinct);
        }
        words.truncate(found);
        Ok((bytemuck::cast_vec(words), table))
    }

    /// `value` of the keys with label 0, rising, and then of those with label 1.
    pub fn by_class(self, value: impl Fn(u64) -> f64 + Sync, stop: &Stop) -> Result<Vec<f64>> {
        let Self { mut words, runs } = self;
        let mut values = memory::zeros(words.len())?;
        let negatives = runs.iter().map(|run| run.rows - run.positives);
        let lengths = negatives.chain(runs.iter().map(|run| run.positives));
        let mut negatives = split(&mut values, lengths);
        let positives = negatives.split_off(runs.len());
        (runs.par_iter())
            .zip(split(&mut words, runs.iter().map(|run| run.rows)))
            .zip(negatives.into_par_iter().zip(positives))
            .try_for_each(|((run, words), (negatives, positives))| {
                let (classes, mut seen) = ([negatives, positives], 0);
                for (row, &word) in words.iter().enumerate() {
                    let label = (word & 1) as usize;
                    let place = std::hint::select_unpredictable(label == 1, seen, row - seen);
                    classes[label][place] = value(run.key(word));
                    seen += label;
                }
                stop.check()
            })?;
        Ok(values)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::Rng;

    use super::*;

    #[test]
    fn agrees_with_an_ordered_map_for_keys_of_any_spread() {
        let (mut rng, stop) = (crate::random::stream([2; 32], 0), Stop::default());
        let shapes: [fn(u64) -> u64; 7] = [
            |x| (x % 300) << 40 | 5,
            |x| x,
            |x| TOP_BIT - 3 + x % 7,
            |x| x >> (x % 64),
            |x| !(x % 5000),
            |x| x << 63,
            |_| 9,
        ];
        for shape in shapes {
            for len in [0, 1, 2, 3, 100, 5000, 70_000] {
                let rows: Vec<_> = (0..len)
                    .map(|_| (shape(rng.next_u64()), (rng.next_u32() % 3) as u8))
                    .collect();
                let scores: Vec<_> = rows.iter().map(|row| f64::from_bits(row.0)).collect();
                let labels: Vec<_> = rows.iter().map(|row| row.1).collect();
                let sorted = || sort(&scores, &labels, f64::to_bits, &stop).unwrap();
                let bits = |values: Vec<f64>| bytemuck::cast_vec::<_, u64>(values);

                let mut apart: Vec<_> = rows.iter().map(|row| (row.1 != 0, row.0)).collect();
                apart.sort();
                let found = bits(sorted().by_class(f64::from_bits, &stop).unwrap());
                assert!(found.iter().eq(apart.iter().map(|row| &row.1)));

                let mut counts = BTreeMap::<u64, [f64; 2]>::new();
                for (label, key) in apart {
                    counts.entry(key).or_default()[usize::from(label)] += 1.0;
                }
                let table = sorted().tabulate(f64::from_bits, |sums| sums, 1, &stop);
                let (keys, sums) = table.unwrap();
                let steps = (sums.windows(2)).map(|w| [0, 1].map(|k| w[1][k] - w[0][k]));
                assert!(bits(keys).into_iter().zip(steps).eq(counts));
            }
        }
    }
}
