//! Statistics of the 2x3 table that are not plain ratios of its cells.

/// The weight at `3 * label + decision`, where a decision is negative, positive or indeterminate.
pub type Cells = [f64; 6];

#[derive(Clone, Copy)]
pub struct OfCells {
    pub kind: CellFormula,
    /// The classes are first scaled to this prevalence.
    pub prevalence: Option<f64>,
}

#[derive(Clone, Copy)]
pub enum CellFormula {
    /// Among determinate cases, as is the next.
    FScore {
        beta: f64,
    },
    Mcc,
    /// Of treating those who are called positive, for someone who would treat from this risk up.
    NetBenefit {
        threshold: f64,
    },
    /// The mean cost, from that of a case in each cell.
    Cost {
        of_cells: Cells,
    },
}

impl OfCells {
    pub fn value(self, cells: Cells) -> f64 {
        let share = |cell: usize| match self.prevalence {
            None => cells[cell] / cells.iter().sum::<f64>(),
            Some(p) if cell < 3 => cells[cell] / cells[..3].iter().sum::<f64>() * (1.0 - p),
            Some(p) => cells[cell] / cells[3..].iter().sum::<f64>() * p,
        };
        self.kind.of_shares(std::array::from_fn(share))
    }
}

impl CellFormula {
    /// Shares, unlike weights, keep the products finite.
    fn of_shares(self, shares: Cells) -> f64 {
        let [tn, fp, _, fn_, tp, _] = shares;
        match self {
            Self::FScore { beta } => {
                let hits = (1.0 + beta * beta) * tp;
                hits / (hits + beta * beta * fn_ + fp)
            }
            Self::Mcc => {
                let spread = ((tp + fp) * (tn + fn_)).sqrt() * ((tp + fn_) * (tn + fp)).sqrt();
                ((tp * tn - fp * fn_) / spread).clamp(-1.0, 1.0)
            }
            Self::NetBenefit { threshold } => tp - fp * threshold / (1.0 - threshold),
            Self::Cost { of_cells } => (0..6).map(|cell| shares[cell] * of_cells[cell]).sum(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_net_benefit_counts_the_indeterminate_cases() {
        let cells = [3.0, 1.0, 5.0, 1.0, 3.0, 3.0];
        let value = |kind| {
            let prevalence = None;
            OfCells { kind, prevalence }.value(cells)
        };
        assert_eq!(value(CellFormula::FScore { beta: 1.0 }), 0.75);
        assert_eq!(value(CellFormula::Mcc), 0.5);
        assert_eq!(value(CellFormula::NetBenefit { threshold: 0.5 }), 0.125);
    }
}
