//! The scores of each class apart: how rows are split into them, and walked through once sorted.
//!
//! The sort in between is NumPy's, which is called from Python. Its vector code has no equal here.

use crate::error::require;
use crate::real::Real;
use crate::thresholds::counts::{NEG, POS};
use crate::{CHUNK, Result, Stop, memory};

/// Each class's scores, rising, indexed by [`NEG`] and [`POS`].
pub type Classes<'a, T> = [&'a [T]; 2];

/// The scores of the negatives and then those of the positives, each in no particular order, and
/// the number of negatives. A negative zero becomes zero.
pub fn split<T: Real>(scores: &[T], labels: &[u8], stop: &Stop) -> Result<(Vec<T>, usize)> {
    require(scores.len() == labels.len(), "unequal lengths")?;
    require(
        u32::try_from(scores.len()).is_ok(),
        "more than 2^32 - 1 rows",
    )?;
    let mut apart = memory::zeros(scores.len())?;
    let (mut front, mut back) = (0, scores.len());
    for (scores, labels) in scores.chunks(CHUNK).zip(labels.chunks(CHUNK)) {
        stop.check()?;
        for (&score, &label) in scores.iter().zip(labels) {
            // The score is written at both ends and kept at one, which takes no branch.
            let (score, is_positive) = (score + T::zeroed(), usize::from(label != 0));
            (apart[front], apart[back - 1]) = (score, score);
            (front, back) = (front + 1 - is_positive, back - is_positive);
        }
    }
    Ok((apart, front))
}

/// Divides the classes into pieces that share no score, each with about `rows` of the larger class.
/// Returns how many rows of each class lie before each piece, and last the sizes of the classes.
pub fn edges<T: Real>(classes: Classes<T>, rows: usize) -> Vec<[usize; 2]> {
    let larger = classes[usize::from(classes[POS].len() > classes[NEG].len())];
    let mut edges = vec![[0, 0]];
    for first in larger.iter().step_by(rows.max(1)).skip(1) {
        let last = edges[edges.len() - 1];
        let below = |class: usize| classes[class][last[class]..].partition_point(|s| s < first);
        edges.push([NEG, POS].map(|class| last[class] + below(class)));
    }
    edges.push(classes.map(<[_]>::len));
    edges
}

/// How many of the leading scores meet a condition that holds up to some point and not after it.
/// It tests several at once, as a branch for each would often be mispredicted.
#[inline(always)]
pub fn count_leading<T: Real>(scores: &[T], holds: impl Fn(T) -> bool) -> usize {
    const AT_ONCE: usize = 8;
    let mut count = 0;
    while let Some(block) = scores[count..].first_chunk::<AT_ONCE>() {
        let found: usize = block.iter().map(|&score| usize::from(holds(score))).sum();
        count += found;
        if found < AT_ONCE {
            return count;
        }
    }
    count + scores[count..].iter().take_while(|&&s| holds(s)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_come_apart_with_one_zero() {
        let (apart, negatives) = split(&[3.0, -0.0f32, 1.0], &[1, 0, 0], &Stop::default()).unwrap();
        let bits: Vec<_> = apart.into_iter().map(f32::to_bits).collect();
        assert_eq!(
            (bits, negatives),
            ([0.0, 1.0, 3.0].map(f32::to_bits).into(), 2)
        );
    }

    #[test]
    fn no_edge_divides_a_tie() {
        let found = edges([&[1.0, 2.0, 2.0, 2.0, 5.0], &[2.0, 4.0]], 2);
        assert_eq!(found, [[0, 0], [1, 0], [4, 2], [5, 2]]);
    }

    #[test]
    fn leading_scores_are_counted_across_blocks() {
        let scores: Vec<f64> = (0..21).map(f64::from).collect();
        for limit in 0..=21u8 {
            assert_eq!(count_leading(&scores, |s| s < limit.into()), limit.into());
        }
    }
}
