//! The searches against every pair, on seeded random tables.

use rand::{RngExt, SeedableRng};

use super::counts::{ByClass, Counts, Pair, ShortPair};
use super::{pairs, roc_search, tabulate, walk};
use crate::pareto::frontier_rows;
use crate::{Error, Stop};

fn random_sums(seed: u64, most_cells: usize) -> Vec<ByClass> {
    let mut rng = crate::random::Stream::seed_from_u64(seed);
    let len = rng.random_range(1..=most_cells);
    let (base, slope) = (rng.random_range(-0.2..1.2), rng.random_range(-1.0..2.0));
    let heaviest = [1, 1, 3][seed as usize % 3];
    let cells = (0..len).map(|cell| {
        let chance = base + slope * (cell as f64 / len as f64 - 0.5);
        let mut weights = [0.0; 2];
        for _ in 0..rng.random_range(1..=heaviest) {
            weights[usize::from(rng.random::<f64>() < chance)] += 1.0;
        }
        weights
    });
    tabulate::accumulate(&cells.collect::<Vec<_>>()).unwrap()
}

fn dense_frontier(
    counts: Counts,
    budget: f64,
    point: impl Fn(Pair) -> (f64, f64),
) -> Vec<ShortPair> {
    let all = (0..counts.cuts()).flat_map(|i| (i..counts.cuts()).map(move |j| Pair::new(i, j)));
    let allowed: Vec<Pair> = all.filter(|&p| counts.indet_frac(p) <= budget).collect();
    let (x, y): (Vec<f64>, Vec<f64>) = allowed.iter().map(|&pair| point(pair)).unzip();
    let rows = frontier_rows(&x, &y, &Stop::default()).unwrap();
    rows.iter()
        .map(|&row| allowed[row as usize].into())
        .collect()
}

fn for_random_tables(check: impl Fn(Counts, u64)) {
    for (tables, most_cells) in [(6000, 8), (3000, 40), (30, 1500), (3, 6000)] {
        for seed in 0..tables {
            let sums = random_sums(seed, most_cells);
            check(Counts::new(&sums, sums.len()).unwrap(), seed);
        }
    }
}

#[test]
fn the_search_finds_the_frontier_of_all_pairs() {
    for_random_tables(|counts, seed| {
        for budget in [0.0, 0.1, 0.4, 0.75, 1.0] {
            let expected = dense_frontier(counts, budget, |p| (counts.sn(p), counts.sp(p)));
            let found = roc_search::roc_frontier(counts, budget, &Stop::default());
            assert_eq!(found, Ok(expected), "seed {seed}, budget {budget}");
        }
    });
}

#[test]
fn the_walk_finds_the_graph_of_all_pairs() {
    for_random_tables(|counts, seed| {
        let point = |p| (counts.sn(p).min(counts.sp(p)), -counts.indet_frac(p));
        let expected = dense_frontier(counts, 1.0, point);
        assert_eq!(walk::sn_eq_sp_graph(counts), Ok(expected), "seed {seed}");
    });
}

#[test]
fn ties_share_a_row_of_the_table_with_or_without_weights() {
    let (scores, stop) = ([2.0, -0.0, 2.0, 0.0, 2.0], Stop::default());
    let weights: [&[f64]; 2] = [&[0.0, 1.0, 1.0, 1.0, 0.0], &[1.0, 0.0, 0.0, 0.0, 1.0]];
    let plain = tabulate::unweighted([&[0.0, 0.0, 2.0], &[2.0, 2.0]], &stop).unwrap();
    assert_eq!(plain.scores, [0.0, 2.0]);
    assert_eq!(plain.sums, [[0.0, 0.0], [2.0, 0.0], [3.0, 2.0]]);
    let tallies = tabulate::weighted(&scores, weights, &stop).unwrap();
    assert_eq!(tallies.scores, plain.scores);
    assert_eq!(tabulate::accumulate(&tallies.weights), Ok(plain.sums));
}

#[test]
fn a_light_case_between_heavy_ones_still_counts() {
    let sums = tabulate::accumulate(&[[1e17, 0.0], [1.0, 0.0], [1e17, 0.0]]).unwrap();
    let counts = Counts::new(&sums, 4).unwrap();
    assert_eq!(counts.within(Pair::new(1, 2)), [1.0, 0.0]);
}

#[test]
fn the_sweep_is_in_row_order_and_can_be_stopped() {
    let (stop, counts) = (Stop::default(), Counts::new(&[[0.0; 2]; 3], 3).unwrap());
    let digits = |_: Counts, pair: Pair| (10 * pair.lower + pair.upper) as f64;
    assert_eq!(
        pairs::sweep(counts, digits, &stop),
        Ok(vec![0., 1., 2., 11., 12., 22.])
    );
    stop.request();
    assert_eq!(pairs::sweep(counts, digits, &stop), Err(Error::Interrupted));
}

#[test]
fn every_instruction_set_sweeps_the_same_bits() {
    let sums: Vec<[f64; 2]> = (0..99)
        .map(|k| [f64::from(k / 3), f64::from(k * k)])
        .collect();
    let counts = Counts::new(&sums, 99).unwrap();
    for arch in crate::simd::available() {
        let mut row = [0.0; 92];
        crate::simd::vectorized_with(
            arch,
            #[inline(always)]
            || pairs::fill_row(counts, 7, &mut row, |counts, pair| counts.sn(pair)),
        );
        assert!((7..99).all(|upper| row[upper - 7] == counts.sn(Pair::new(7, upper))));
    }
}
