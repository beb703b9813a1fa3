//! From rows to the points of their risk-coverage curve, or to a guaranteed threshold.

use rayon::prelude::*;

use super::curve::Sums;
use crate::certify::{Split, Tally, Test, Zone, clean_rows};
use crate::error::require;
use crate::sort::{key_of, sort_by_key, value_of};
use crate::sum::PreciseSum;
use crate::thresholds::cuts::Precision;
use crate::{CHUNK, Result, Stop, memory};

#[derive(Clone, Copy)]
pub struct Losses<'a> {
    pub scores: &'a [f64],
    pub losses: &'a [f64],
    /// All above 0.
    pub weights: Option<&'a [f64]>,
}

impl Losses<'_> {
    fn are_binary(self) -> bool {
        self.losses.par_chunks(CHUNK).all(|losses| {
            (losses.iter()).fold(true, |all, &loss| all & ((loss == 0.0) | (loss == 1.0)))
        })
    }

    /// The keys of each row's score, loss and weight, with the highest score first.
    fn sorted(self, stop: &Stop) -> Result<Vec<[u64; 3]>> {
        let lengths = [self.losses, self.weights.unwrap_or(self.losses)].map(<[_]>::len);
        require(lengths == [self.scores.len(); 2], "unequal lengths")?;
        let weight = |row: usize| self.weights.map_or(1.0, |weights| weights[row]);
        let keys = |row: usize| [-self.scores[row], self.losses[row], weight(row)].map(key_of);
        let mut rows = memory::collect((0..self.scores.len()).map(keys))?;
        sort_by_key(&mut rows, |&[a, b, c]| (a, b, c), stop)?;
        Ok(rows)
    }
}

/// The distinct scores, falling, and the sums over the rows from each score up.
pub fn tabulate(rows: Losses, stop: &Stop) -> Result<(Vec<f64>, Vec<Sums>)> {
    let (mut scores, mut sums) = (Vec::new(), Vec::new());
    let [mut weight, mut loss] = [PreciseSum::default(); 2];
    for tied in rows.sorted(stop)?.chunk_by(|a, b| a[0] == b[0]) {
        for row in tied {
            weight.add(value_of(row[2]));
            loss.add(value_of(row[2]) * value_of(row[1]));
        }
        memory::push(&mut scores, 0.0 - value_of(tied[0][0]))?;
        memory::push(&mut sums, [weight.value, loss.value])?;
    }
    Ok((scores, sums))
}

/// The lowest threshold that [`Test`] or [`clean_rows`] certifies. Weights are ignored.
///
/// The candidates lie halfway between neighbouring set-aside scores, and the last answers everything.
pub fn certified_threshold(
    rows: Losses,
    precision: Precision,
    risk: f64,
    confidence: f64,
    seed: u64,
    stop: &Stop,
) -> Result<Option<f64>> {
    let (sorted, mut split) = (rows.sorted(stop)?, Split::new(seed));
    let are_aside = memory::collect(sorted.iter().map(|_| split.takes_row()))?;
    let falling = || {
        let with_coins = sorted.iter().zip(&are_aside);
        with_coins.map(|(row, &is_aside)| (0.0 - value_of(row[0]), value_of(row[1]), is_aside))
    };
    let set_aside = || falling().filter_map(|(score, _, is_aside)| is_aside.then_some(score));
    let candidates = (set_aside().zip(set_aside().skip(1)))
        .filter(|(high, low)| low < high)
        .map(|(high, low)| precision.midpoint(low, high))
        .chain([f64::NEG_INFINITY]);

    let (mut remaining, mut zones, mut aside) = (falling().peekable(), Vec::new(), 0.0);
    let [mut tested, mut all] = [Tally::default(); 2];
    for threshold in candidates {
        while let Some((_, loss, is_aside)) = remaining.next_if(|row| row.0 >= threshold) {
            all.add(loss);
            if is_aside {
                aside += 1.0;
            } else {
                tested.add(loss);
            }
        }
        let zone = Zone {
            name: threshold,
            aside,
            tested,
            all,
        };
        memory::push(&mut zones, zone)?;
    }
    let test = Test {
        risk,
        confidence,
        losses_are_binary: rows.are_binary(),
    };
    let mut lowest = None;
    test.run(zones.into_iter(), aside, |name| lowest = Some(name))?;
    let scores = |row: usize| 0.0 - value_of(sorted[row][0]);
    let first_loss = falling().find_map(|(score, loss, _)| (loss > 0.0).then_some(score));
    let is_clean = |score: f64| first_loss.is_none_or(|with_loss| score > with_loss);
    let clean = falling().take_while(|row| is_clean(row.0)).count();
    let of_clean = (clean as f64 >= clean_rows(risk, confidence)).then(|| {
        first_loss.map_or(f64::NEG_INFINITY, |low| {
            precision.midpoint(low, scores(clean - 1))
        })
    });
    Ok(lowest.into_iter().chain(of_clean).reduce(f64::min))
}
