//! Certifies that the mean loss in a zone of scores is at most a given risk, in the population.
//!
//! Each row is set aside by a coin of its own. The set-aside scores fix a list of growing zones and
//! the level that each receives, so the other rows give every zone a valid p-value. A zone that
//! passes hands its level on to the next, and one that fails loses it. Take the zones whose true
//! risk is too high: until one of them passes, each holds at most what was received since the one
//! before it. Those levels add up to at most 1 - confidence, which so bounds the chance that any
//! passes. Nothing assumes that the risk grows with the zone.
//!
//! A zone must pass on all its rows as well, which can only remove passes. Without that, the one
//! seed that most users share would set aside too many errors of certain large ties, every time.
//!
//! Part of 1 - confidence goes to a second way to pass, which needs far fewer rows: a zone has at
//! least [`clean_rows`] rows, and no loss. docs/guide/guarantees.md shows that this holds for all
//! thresholds at once, so it needs no set-aside rows.

use std::f64::consts::E;

use rand::Rng;

use crate::Result;
use crate::random::{Stream, assured_count, draw_once, stream};

const SET_ASIDE: f64 = 0.1;
/// The share of 1 - confidence that goes to the zones with no loss.
const SHARE_OF_CLEAN_ZONES: f64 = 1.0 / 3.0;
const MOST_ROWS_TOSSED_SINGLY: f64 = 16.0;
/// Testing starts at 3, 6, 12, ... times the rows that a zone with no loss needs. The first few
/// starts get most of the level. The later ones serve where the extreme scores have errors too.
const FIRST_START: f64 = 3.0;
const EARLY_STARTS: usize = 3;
const SHARE_OF_LATE_STARTS: f64 = 0.08;

/// A zone with this many rows and no loss is certified, wherever its threshold lies.
pub fn clean_rows(risk: f64, confidence: f64) -> f64 {
    let level = (1.0 - confidence) * SHARE_OF_CLEAN_ZONES;
    (level.ln() / (-risk).ln_1p()).ceil().max(1.0)
}

/// The coins that set rows aside. Rows must come in an order that depends only on what they hold.
pub struct Split(Stream);

impl Split {
    pub fn new(seed: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        Self(stream(key, 0))
    }

    #[inline]
    pub fn takes_row(&mut self) -> bool {
        self.0.next_u32() < (SET_ASIDE * (1u64 << 32) as f64) as u32
    }

    /// How many are set aside from each of two groups of rows.
    #[inline]
    pub fn take(&mut self, rows: [f64; 2]) -> [f64; 2] {
        let total = rows[0] + rows[1];
        if total == 1.0 {
            return if self.takes_row() { rows } else { [0.0; 2] };
        }
        if total > MOST_ROWS_TOSSED_SINGLY {
            return rows.map(|count| draw_once(count as u64, SET_ASIDE, &mut self.0) as f64);
        }
        let mut taken = [0.0; 2];
        for row in 0..total as u32 {
            if self.takes_row() {
                taken[usize::from(f64::from(row) >= rows[0])] += 1.0;
            }
        }
        taken
    }
}

pub struct Zone<T> {
    pub name: T,
    /// How many set-aside rows it has.
    pub aside: f64,
    pub tested: Tally,
    /// The tested rows and the set-aside ones.
    pub all: Tally,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub rows: f64,
    /// The sum of their losses, which lie from 0 to 1.
    pub loss: f64,
}

impl Tally {
    pub fn add(&mut self, loss: f64) {
        (self.rows, self.loss) = (self.rows + 1.0, self.loss + loss);
    }
}

#[derive(Clone, Copy)]
pub struct Test {
    pub risk: f64,
    pub confidence: f64,
    pub losses_are_binary: bool,
}

impl Test {
    /// Gives `pass` the name of each certified zone. The last of `zones` has all `aside` rows.
    pub fn run<T>(
        self,
        zones: impl Iterator<Item = Zone<T>>,
        aside: f64,
        mut pass: impl FnMut(T),
    ) -> Result<()> {
        let mut starts = self.starts(aside).into_iter().peekable();
        let (mut level, mut too_many) = (0.0, [0.0; 2]);
        for zone in zones {
            while let Some((_, received)) = starts.next_if(|start| start.0 <= zone.aside) {
                level += received;
            }
            if level > 0.0
                && self.passes(zone.tested, level, &mut too_many[0])?
                && self.passes(zone.all, level, &mut too_many[1])?
            {
                pass(zone.name);
            } else {
                (level, too_many) = (0.0, [0.0; 2]);
            }
        }
        Ok(())
    }

    /// `too_many` only rises with the rows and the level, so an earlier zone's often settles it.
    fn passes(self, tally: Tally, level: f64, too_many: &mut f64) -> Result<bool> {
        if tally.loss.ceil() >= *too_many {
            *too_many = self.too_many_errors(tally.rows, level)?;
        }
        Ok(tally.loss.ceil() < *too_many || self.by_hoeffding(tally, level))
    }

    /// The set-aside rows from which each start applies, and the level that it brings.
    fn starts(self, aside: f64) -> Vec<(f64, f64)> {
        let delta = 1.0 - self.confidence;
        let fewest = (delta.ln() / (-self.risk).ln_1p()).ceil().max(1.0);
        let first = FIRST_START * fewest * SET_ASIDE / (1.0 - SET_ASIDE);
        let rows = |doublings| first * 2f64.powi(doublings);
        let places: Vec<f64> = (0..63).map(rows).take_while(|&k| k <= aside).collect();
        let (early, late) = places.split_at(places.len().min(EARLY_STARTS));
        let delta = delta * (1.0 - SHARE_OF_CLEAN_ZONES);
        let of_late = delta * SHARE_OF_LATE_STARTS * f64::from(!late.is_empty());
        let early = if early.is_empty() { &[aside] } else { early };
        let shared = |places: &[f64], level: f64| -> Vec<_> {
            let each = level / places.len() as f64;
            places.iter().map(|&place| (place, each)).collect()
        };
        [shared(early, delta - of_late), shared(late, of_late)].concat()
    }

    /// The least count whose binomial p-value, or Bentkus's for other losses, is above `level`.
    fn too_many_errors(self, rows: f64, level: f64) -> Result<f64> {
        let tail = level / if self.losses_are_binary { 1.0 } else { E };
        Ok(assured_count(rows as u64, self.risk, 1.0 - tail)? as f64)
    }

    /// For losses of 0 and 1 this never passes what the exact test fails.
    fn by_hoeffding(self, tally: Tally, level: f64) -> bool {
        let mean = tally.loss / tally.rows;
        let term = |p: f64, q: f64| if p > 0.0 { p * (p / q).ln() } else { 0.0 };
        let divergence = term(mean, self.risk) + term(1.0 - mean, 1.0 - self.risk);
        mean < self.risk && tally.rows * divergence >= -level.ln()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each zone is its set-aside rows, its tested rows and their loss. The starts share `level`.
    fn passed(zones: &[[f64; 3]], level: f64, losses_are_binary: bool) -> Vec<usize> {
        let test = Test {
            risk: 0.1,
            confidence: 1.0 - level / (1.0 - SHARE_OF_CLEAN_ZONES),
            losses_are_binary,
        };
        let listed = zones.iter().enumerate().map(|(name, zone)| Zone {
            name,
            aside: zone[0],
            tested: Tally {
                rows: zone[1],
                loss: zone[2],
            },
            all: Tally {
                rows: zone[0] + zone[1],
                loss: zone[2],
            },
        });
        let mut found = Vec::new();
        let aside = zones[zones.len() - 1][0];
        test.run(listed, aside, |name| found.push(name)).unwrap();
        found
    }

    #[test]
    fn a_lone_zone_passes_just_above_its_p_value() {
        // The binomial p-value; Bentkus's, which is e times it; and Hoeffding's.
        for (loss, is_binary, p) in [
            (5.0, true, 0.057_576_9),
            (4.9, false, 0.156_510_2),
            (0.5, false, 0.000_206_2),
        ] {
            let zones = [[1.0, 100.0, loss]];
            assert_eq!(passed(&zones, p * 1.001, is_binary), [0]);
            assert_eq!(passed(&zones, p * 0.999, is_binary), []);
        }
    }

    #[test]
    fn a_level_is_handed_on_by_a_pass_and_lost_by_a_failure() {
        // At 0.15, a clean zone needs 19 rows, so the starts are at 6.3 and 12.7 set-aside rows.
        let (before, last) = ([4.0, 40.0, 0.0], [13.0, 100.0, 5.0]);
        assert_eq!(passed(&[before, [7.0, 50.0, 1.0], last], 0.1, true), [1, 2]);
        assert_eq!(passed(&[before, [7.0, 50.0, 2.0], last], 0.1, true), []);
    }
}
