"""The searches against brute force, the stored pairs and scikit-learn."""

from dataclasses import asdict

import numpy as np
import pytest

import grayzone as gz
import reference
from helpers import binormal
from reference import KINDS, as_rows, problem

BUDGETS = (0, 0.1, 0.25, 0.4, 0.8, 1)


def stored(array):
    return gz.IndetSnSpArray(**asdict(array))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("weights", ["none", "small", "huge"])
@pytest.mark.parametrize("on_grid", [False, True])
def test_bit_for_bit_with_brute_force(kind, weights, on_grid):
    for seed in range(12):
        y, s, rng = problem(kind, seed)
        w = None
        if weights != "none":
            w = rng.choice([0, 1, 2, 3] if weights == "small" else [1, 7, 10**13], len(y))
            w[0] = 1
        grid = rng.normal(size=9).round(1) * 2 if on_grid else None
        cuts = sorted({-np.inf, *grid, np.inf}) if on_grid else reference.default_cuts(s, w)
        rows = reference.all_rows(cuts, y, s, w)
        lazy, dense = (
            gz.IndetSnSpArray.build(grid, y_true=y, y_score=s, weights=w) for _ in range(2)
        )
        assert as_rows(dense) == rows
        for pairs in (lazy, dense):
            assert as_rows(pairs.sn_eq_sp_graph()) == reference.graph(rows)
            for budget in BUDGETS:
                assert as_rows(pairs.roc_curve(budget)) == reference.roc_curve(rows, budget)


def assert_covers(points, others):
    for x, y in others:
        assert any(a >= x - 1e-12 and b >= y - 1e-12 for a, b in points)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("orders_of_magnitude", [1, 40])
def test_fractional_weights_and_labels_agree_to_rounding(kind, orders_of_magnitude):
    for seed in range(8):
        y, s, rng = problem(kind, seed, most_rows=14)
        w = 10 ** (orders_of_magnitude * rng.random(len(y)))
        y = np.where(rng.random(len(y)) < 0.2, rng.random(len(y)), y)
        rows = reference.all_rows(reference.default_cuts(s), y, s, w)
        pairs = gz.IndetSnSpArray.build(y_true=y, y_score=s, weights=w)
        for budget in (0, 0.37, 1):
            found = [r[2:4] for r in as_rows(pairs.roc_curve(budget))]
            assert_covers(found, [r[2:4] for r in reference.roc_curve(rows, budget)])
        found = [(min(r[2:4]), -r[4]) for r in as_rows(pairs.sn_eq_sp_graph())]
        assert_covers(found, [(min(r[2:4]), -r[4]) for r in reference.graph(rows)])
        np.testing.assert_allclose(as_rows(pairs), rows, rtol=0, atol=1e-14)


@pytest.mark.parametrize("bits", [20, 30, 40, 46])
def test_whole_weights_so_large_that_rounding_hides_single_cases(bits):
    rng = np.random.default_rng(bits)
    for seed in range(100):
        weights = np.where(rng.random(40) < 0.5, 1, rng.integers(1, 2**bits, 40))
        lazy = gz.IndetSnSpArray.build(**binormal(40, 2, seed=seed), weights=weights)
        for budget in (0.1, 0.5, 1):
            assert lazy.roc_curve(budget) == stored(lazy).roc_curve(budget)


@pytest.mark.parametrize("shift", [-1, 0, 0.3, 1.2, 4, "alternating"])
def test_search_equals_the_stored_pairs_on_thousands_of_scores(shift):
    data = {"y_true": np.arange(3000) % 2, "y_score": np.arange(3000)}
    data = data if shift == "alternating" else binormal(3000, shift)
    lazy, dense = gz.IndetSnSpArray.build(**data), stored(gz.IndetSnSpArray.build(**data))
    assert lazy.sn_eq_sp_graph() == dense.sn_eq_sp_graph()
    for budget in (0, 0.05, 0.4, 1):
        assert lazy.roc_curve(budget) == dense.roc_curve(budget)


def test_no_sampled_pair_beats_the_frontier_of_a_million_scores():
    data = binormal(1_000_000)
    pairs = gz.IndetSnSpArray.build(**data)
    curve = pairs.roc_curve(0.4)
    assert curve.indet_frac.max() <= 0.4
    assert curve[::5000] == curve[::5000].eval(**data)
    # Pairs just inside the budget, where the frontier lies.
    rng, cuts = np.random.default_rng(0), gz.midpoints_with_infs(data["y_score"])
    lower = rng.integers(0, 600_000, 500_000)
    upper = lower + 400_000 - rng.integers(0, 60, lower.size)
    rivals = gz.IndetSnSpArray.build(cuts[lower], cuts[upper], **data)
    assert np.all(curve.sp[np.searchsorted(curve.sn, rivals.sn)] >= rivals.sp)


@pytest.mark.parametrize("seed", range(25))
def test_auroc_equals_scikit_learn(seed):
    roc_auc_score = pytest.importorskip("sklearn.metrics").roc_auc_score
    y, s = binormal(300, seed=seed).values()
    s, rng = s.round(seed % 3), np.random.default_rng(seed)
    for w in (None, rng.integers(0, 4, 300), rng.random(300)):
        curve = gz.IndetRocCurve.build(y_true=y, y_score=s, weights=w)
        assert curve.auc() == pytest.approx(roc_auc_score(y, s, sample_weight=w), abs=1e-12)
        assert len(curve.sn) == len(set(s)) + 1
        shuffled = rng.permutation(curve.lower_thresh)
        again = gz.IndetRocCurve.build(shuffled, y_true=y, y_score=s, weights=w)
        assert again.auc() == pytest.approx(curve.auc(), abs=1e-12)
        assert again.lower_thresh.tolist() == shuffled.tolist()


def test_a_million_fractional_weights_do_not_drift():
    data = binormal(1_000_000)
    plain = gz.IndetRocCurve.build(**data)
    weighted = gz.IndetRocCurve.build(**data, weights=np.where(data["y_true"], 0.7, 0.3))
    np.testing.assert_allclose([weighted.sn, weighted.sp], [plain.sn, plain.sp], rtol=1e-15)


@pytest.mark.parametrize("unit", [0.1, np.float32(0.1), 1e-300, 1e200, 1 / 3])
def test_the_unit_of_the_weights_does_not_matter(unit):
    data = binormal(400)
    for w in (np.ones(400, np.float32), 2 ** np.arange(400, dtype=np.float32).clip(0, 2)):
        plain = gz.IndetSnSpArray.build(**data, weights=w)
        scaled = gz.IndetSnSpArray.build(**data, weights=w * np.atleast_1d(unit))
        assert scaled.roc_curve(0.4) == plain.roc_curve(0.4)
        assert scaled.sn_eq_sp_graph() == plain.sn_eq_sp_graph()
