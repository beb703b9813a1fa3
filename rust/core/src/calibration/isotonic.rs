//! Isotonic regression, by pooling adjacent violators in O(m).

use crate::thresholds::counts::{ByClass, NEG, POS};
use crate::{Result, memory};

/// The rising shares of positives that are nearest to those of `weights`, which all have weight.
pub fn rising_shares(weights: &[ByClass]) -> Result<Vec<f64>> {
    let share = |pool: ByClass| pool[POS] / (pool[NEG] + pool[POS]);
    // Each pool, and where it ends.
    let mut pools: Vec<(ByClass, usize)> = Vec::new();
    for (position, &(mut pool)) in weights.iter().enumerate() {
        while let Some((last, _)) = pools.pop_if(|(last, _)| share(*last) >= share(pool)) {
            pool = [NEG, POS].map(|class| last[class] + pool[class]);
        }
        memory::push(&mut pools, (pool, position + 1))?;
    }
    let mut shares = memory::with_capacity(weights.len())?;
    for (pool, end) in pools {
        shares.resize(end, share(pool));
    }
    Ok(shares)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fall_is_pooled_as_far_back_as_it_takes() {
        let weights = [[1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [5.0, 0.0], [0.0, 2.0]];
        assert_eq!(rising_shares(&weights), Ok(vec![0., 0.25, 0.25, 0.25, 1.]));
    }
}
