//! One resample, as the weight that it gives to each row.

use super::Rows;
use crate::error::require;
use crate::random::{Key, draw_runs, draw_units, stream};
use crate::{Result, memory};

/// Up to this many repeats of the average row, drawing every case is faster than a binomial a row.
const MOST_REPEATS_DRAWN_SINGLY: u64 = 32;

pub struct Draw<'a> {
    rows: Rows<'a>,
    /// The number of units in each stratum. Units are numbered stratum by stratum.
    strata: &'a [u32],
    /// How often each unit was drawn. Empty where repeats are too many to draw singly.
    of_units: Vec<u8>,
    /// How often each row's unit was drawn. Empty where row `k` is unit `k`.
    of_rows: Vec<u8>,
    /// How often each row's repeats were drawn in all. Empty without repeats.
    of_runs: Vec<u64>,
    key: Key,
    number: usize,
}

impl<'a> Draw<'a> {
    pub fn new(rows: Rows<'a>, strata: &'a [u32], key: Key) -> Result<Self> {
        let mut units = strata.iter().map(|&size| size as usize).sum();
        require(rows.fit(units), "a row belongs to no unit")?;
        rows.require_countable()?;
        if let Some(repeats) = rows.repeats {
            let cases: u64 = repeats.iter().sum();
            let are_few = cases <= MOST_REPEATS_DRAWN_SINGLY * repeats.len() as u64;
            units = if are_few { cases as usize } else { 0 };
        }
        Ok(Self {
            rows,
            strata,
            of_units: memory::zeros(units)?,
            of_rows: memory::zeros(rows.units.map_or(0, <[_]>::len))?,
            of_runs: memory::zeros(rows.repeats.map_or(0, <[_]>::len))?,
            key,
            number: 0,
        })
    }

    /// Becomes resample `number` of those that the key fixes.
    pub fn redraw(&mut self, number: usize) {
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
            Some(repeats) if rest.is_empty() => draw_runs(repeats, &mut self.of_runs, &mut rng),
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
            Some(_) => self.of_runs[row] as i64 as f64,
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
