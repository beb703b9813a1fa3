//! One resample, as the weight that it gives to each row.

use std::ops::Range;

use super::Rows;
use crate::error::require;
use crate::random::{ABREAST, Key, draw_runs, draw_units, stream};
use crate::simd::has_avx2;
use crate::{Result, memory};

/// Up to this many repeats of the average row, drawing every case is faster than a binomial a row.
const MOST_REPEATS_DRAWN_SINGLY: u64 = 32;
/// Up to this many rows, several resamples are drawn at once. Their counts then take 32 MB a thread.
const MOST_ROWS_ABREAST: usize = 1 << 18;

pub struct Draw<'a> {
    rows: Rows<'a>,
    /// The number of units in each stratum. Units are numbered stratum by stratum.
    strata: &'a [u32],
    /// How often each unit was drawn. Empty where repeats are too many to draw singly.
    of_units: Vec<u8>,
    /// How often each row's unit was drawn. Empty where row `k` is unit `k`.
    of_rows: Vec<u8>,
    /// How often each row's repeats were drawn in all. Empty without repeats.
    /// It holds the resamples numbered `held`, and this one's counts begin at `first_run`.
    of_runs: Vec<u64>,
    held: Range<usize>,
    first_run: usize,
    key: Key,
    number: usize,
}

impl<'a> Draw<'a> {
    pub fn new(rows: Rows<'a>, strata: &'a [u32], key: Key) -> Result<Self> {
        let mut units = strata.iter().map(|&size| size as usize).sum();
        require(rows.fit(units), "a row belongs to no unit")?;
        if let Some(repeats) = rows.repeats {
            let cases = repeats.iter().try_fold(0u64, |sum, &n| sum.checked_add(n));
            require(cases.is_some_and(|n| n < 1 << 63), "too many cases")?;
            units = cases_drawn_singly(repeats).unwrap_or(0) as usize;
        }
        Ok(Self {
            rows,
            strata,
            of_units: memory::zeros(units)?,
            of_rows: memory::zeros(rows.units.map_or(0, <[_]>::len))?,
            of_runs: memory::zeros(abreast(&rows) * rows.repeats.map_or(0, <[_]>::len))?,
            held: 0..0,
            first_run: 0,
            key,
            number: 0,
        })
    }

    /// Becomes resample `number` of those that the key fixes. The `following` ones are wanted next.
    pub fn redraw(&mut self, number: usize, following: usize) {
        let (mut rng, mut rest) = (stream(self.key, number as u64), &mut self.of_units[..]);
        self.number = number;
        match self.rows.repeats {
            None => {
                for &size in self.strata {
                    let stratum = rest.split_off_mut(..size as usize).unwrap_or_default();
                    draw_units(stratum, &mut rng);
                }
                // These lookups miss the cache. In a loop of their own, many wait at once.
                let units = self.rows.units.unwrap_or_default();
                for (times, &unit) in self.of_rows.iter_mut().zip(units) {
                    *times = self.of_units[unit as usize];
                }
            }
            Some(repeats) if rest.is_empty() => {
                if !self.held.contains(&number) {
                    let room = self.of_runs.len() / repeats.len().max(1);
                    self.held = number..number.saturating_add(room.min(following + 1));
                    let times = &mut self.of_runs[..self.held.len() * repeats.len()];
                    draw_runs(repeats, times, self.key, number as u64);
                }
                self.first_run = (number - self.held.start) * repeats.len();
            }
            Some(repeats) => {
                draw_units(rest, &mut rng);
                for (sum, &size) in self.of_runs.iter_mut().zip(repeats) {
                    let run = rest.split_off_mut(..size as usize).unwrap_or_default();
                    *sum = run.iter().map(|&times| u64::from(times)).sum();
                }
            }
        }
    }

    pub(super) fn number(&self) -> usize {
        self.number
    }

    /// How often the row was drawn.
    #[inline]
    pub fn times(&self, row: usize) -> f64 {
        match self.rows.repeats {
            Some(_) => self.of_runs[self.first_run + row] as i64 as f64,
            None => self.of_single_rows()[row].into(),
        }
    }

    #[inline]
    pub(super) fn weight(&self, row: usize) -> f64 {
        self.times(row) * self.rows.weight(row)
    }

    /// How often each row was drawn, if rows have no repeats.
    #[inline(always)]
    pub(super) fn of_single_rows(&self) -> &[u8] {
        match self.rows.units {
            Some(_) => &self.of_rows,
            None => &self.of_units,
        }
    }

    #[cfg(test)]
    pub(super) fn with_times(mut self, times: &[u8]) -> Self {
        self.of_units = times.to_vec();
        self
    }
}

/// The number of cases, if they are few enough to draw one by one.
fn cases_drawn_singly(repeats: &[u64]) -> Option<u64> {
    let cases = repeats.iter().try_fold(0u64, |sum, &n| sum.checked_add(n));
    cases.filter(|&n| n <= MOST_REPEATS_DRAWN_SINGLY * repeats.len() as u64)
}

/// How many consecutive resamples are drawn at once, so that a thread should take them together.
pub(super) fn abreast(rows: &Rows) -> usize {
    let gains =
        |runs: &[u64]| runs.len() <= MOST_ROWS_ABREAST && cases_drawn_singly(runs).is_none();
    if has_avx2() && rows.repeats.is_some_and(gains) {
        ABREAST
    } else {
        1
    }
}
