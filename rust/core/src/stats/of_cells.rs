//! Statistics of the 2x3 table that are not plain ratios of its cells.

/// The weight at `3 * label + decision`, where a decision is negative, positive or indeterminate.
pub type Cells = [f64; 6];

#[derive(Clone, Copy)]
pub enum OfCells {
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
        prevalence: Option<f64>,
    },
}

impl OfCells {
    pub fn value(self, cells: Cells) -> f64 {
        let total: f64 = cells.iter().sum();
        // Shares keep the products below finite.
        let [tn, fp, _, fn_, tp, _] = cells.map(|weight| weight / total);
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
            Self::Cost {
                of_cells,
                prevalence,
            } => {
                let mean = |range: std::ops::Range<usize>| {
                    let whole: f64 = cells[range.clone()].iter().sum();
                    range.map(|k| cells[k] / whole * of_cells[k]).sum::<f64>()
                };
                prevalence.map_or_else(|| mean(0..6), |p| (1.0 - p) * mean(0..3) + p * mean(3..6))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_net_benefit_counts_the_indeterminate_cases() {
        let cells = [3.0, 1.0, 5.0, 1.0, 3.0, 3.0];
        assert_eq!(OfCells::FScore { beta: 1.0 }.value(cells), 0.75);
        assert_eq!(OfCells::Mcc.value(cells), 0.5);
        assert_eq!(OfCells::NetBenefit { threshold: 0.5 }.value(cells), 0.125);
    }
}
