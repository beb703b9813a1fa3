//! The best cuts of a score into ordered grades.
//!
//! A cut is the number of distinct scores below it. K grades have K - 1 cuts, which never decrease.
//! Of equally good answers, each search gives the one with the lowest cuts, first to last.

mod by_cost;
mod by_ratio;

use crate::error::require;
use crate::sort::{key_of, sort_by_key, value_of};
use crate::sum::PreciseSum;
use crate::{Result, Stop, memory};

/// Sums that differ by less than this share are equal, so that rounding does not break a tie.
const TIE: f64 = 1e-12;

#[derive(Clone, Copy)]
pub enum Criterion<'a> {
    /// The cost of each true grade (by row) and predicted grade.
    Costs(&'a [f64]),
    Kappa,
    MacroF1,
    MacroPrecision,
}

struct Row {
    key: u64,
    grade: u16,
    weight: f64,
}

/// The rows that have weight, in the order of their scores.
pub struct Graded {
    rows: Vec<Row>,
    num_grades: usize,
    /// The distinct scores, rising.
    pub scores: Vec<f64>,
}

impl Graded {
    pub fn new(
        scores: &[f64],
        grades: &[u16],
        weights: Option<&[f64]>,
        num_grades: usize,
        stop: &Stop,
    ) -> Result<Self> {
        let lengths = [grades.len(), weights.unwrap_or(scores).len()];
        require(lengths == [scores.len(); 2], "unequal lengths")?;
        require((2..=1 << 16).contains(&num_grades), "no such grades")?;
        let mut rows = memory::with_capacity(scores.len())?;
        for (row, (&score, &grade)) in scores.iter().zip(grades).enumerate() {
            stop.check()?;
            require(usize::from(grade) < num_grades, "a grade is too high")?;
            let (key, weight) = (key_of(score), weights.map_or(1.0, |weights| weights[row]));
            if weight > 0.0 {
                rows.push(Row { key, grade, weight });
            }
        }
        sort_by_key(&mut rows, |row| row.key, stop)?;
        // Ties are ordered too, so that sums depend on neither the threads nor the rows' order.
        let mut scores = memory::with_capacity(rows.len())?;
        for tied in rows.chunk_by_mut(|a, b| a.key == b.key) {
            scores.push(value_of(tied[0].key));
            if tied.len() > 1 {
                sort_by_key(tied, |row| (row.grade, row.weight.to_bits()), stop)?;
            }
        }
        Ok(Self {
            rows,
            num_grades,
            scores,
        })
    }

    /// No cut is below `first_cut`, so lower scores get grade 0, as minus infinity must in torch.
    pub fn best_cuts(
        &self,
        criterion: Criterion,
        first_cut: usize,
        stop: &Stop,
    ) -> Result<Vec<usize>> {
        require(first_cut <= self.scores.len(), "no such cut")?;
        match criterion {
            Criterion::Costs(costs) => by_cost::lowest_cost(self, costs, first_cut, stop),
            Criterion::Kappa => by_cost::highest_kappa(self, first_cut, stop),
            Criterion::MacroF1 => by_ratio::highest(self, self.totals(), first_cut, stop),
            Criterion::MacroPrecision => {
                by_ratio::highest(self, vec![0.0; self.num_grades], first_cut, stop)
            }
        }
    }

    /// The weight of each true grade (by row) and predicted grade.
    pub fn confusion(&self, cuts: &[usize], stop: &Stop) -> Result<Vec<f64>> {
        let size = self.num_grades;
        let mut cells = memory::collect((0..size * size).map(|_| PreciseSum::default()))?;
        let mut predicted = 0;
        for (place, tied) in self.by_score().enumerate() {
            stop.check()?;
            predicted += (cuts[predicted..].iter().take_while(|&&cut| cut <= place)).count();
            for row in tied {
                cells[usize::from(row.grade) * size + predicted].add(row.weight);
            }
        }
        memory::collect(cells.iter().map(|cell| cell.value))
    }

    fn by_score(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| a.key == b.key)
    }

    /// The weight of each true grade.
    fn totals(&self) -> Vec<f64> {
        let mut totals = vec![PreciseSum::default(); self.num_grades];
        for row in &self.rows {
            totals[usize::from(row.grade)].add(row.weight);
        }
        totals.iter().map(|total| total.value).collect()
    }
}
