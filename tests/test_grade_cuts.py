"""The cuts between grades, against brute force and scikit-learn."""

import pickle

import numpy as np
import pytest

import grayzone as gz
from grade_cases import CRITERIA, brute_force, random_case
from grayzone.ordinal import tune

pytestmark = pytest.mark.filterwarnings("error")


def graded(rows, size, shift=1.0, seed=0):
    rng = np.random.default_rng(seed)
    grades = rng.permutation(np.arange(rows) % size)
    return {"y_true": grades, "y_score": shift * grades + rng.normal(size=rows)}


@pytest.mark.parametrize("name", [*CRITERIA, "costs"])
def test_the_value_and_the_first_best_cuts_are_those_of_brute_force(name):
    rng = np.random.default_rng(len(name))
    for _ in range(120):
        size, grades, scores = random_case(rng, has_every_grade=name.startswith("macro"))
        criterion = rng.integers(-2, 5, (size, size)) if name == "costs" else name
        weights = [None, rng.integers(1, 4, len(grades)) / 4, rng.random(len(grades))][
            rng.integers(3)
        ]
        fit = tune(
            y_true=grades, y_score=scores, criterion=criterion, weights=weights, num_grades=size
        )
        ranks = np.unique(scores, return_inverse=True)[1]
        choices = range(ranks.max() + 2)
        value, predicted = brute_force(criterion, size, grades, ranks, choices, "right", weights)
        assert fit.value == pytest.approx(value, abs=1e-12)
        assert fit.predict(scores).tolist() == predicted
        assert set(fit.thresholds) <= set(gz.midpoints_with_infs(scores))
        assert (fit.thresholds.dtype, sorted(fit.thresholds)) == (scores.dtype, [*fit.thresholds])


@pytest.mark.parametrize("shift", [-1, 0, 0.3, 2])
@pytest.mark.parametrize(("rows", "size"), [(900, 3), (500, 4), (300, 9)])
@pytest.mark.parametrize("criterion", ["macro_f1", "macro_precision"])
def test_dropping_blocks_loses_nothing_that_every_pair_finds(criterion, rows, size, shift):
    data = graded(rows, size, shift)
    ordered = data["y_true"][np.argsort(data["y_score"])]
    best = np.r_[0, np.full(rows, -np.inf)]
    called = np.subtract.outer(np.arange(rows + 1), np.arange(rows + 1))
    for grade in range(size):
        below = np.r_[0, np.cumsum(ordered == grade)]
        wholes = (called + below[-1]) / 2 if criterion == "macro_f1" else called
        terms = np.subtract.outer(below, below) / np.maximum(wholes, 0.5)
        best = np.where(called >= 0, terms + best, -np.inf).max(axis=1)
    assert tune(**data, criterion=criterion).value == pytest.approx(best[-1] / size, abs=1e-12)


def test_the_values_are_scikit_learns():
    metrics = pytest.importorskip("sklearn.metrics")
    data, weights = graded(3000, 5), np.random.default_rng(1).random(3000)
    macro = {"average": "macro", "zero_division": 0}
    peers = [
        (metrics.accuracy_score, {}),
        (metrics.mean_absolute_error, {}),
        (metrics.recall_score, macro),
        (metrics.precision_score, macro),
        (metrics.f1_score, macro),
        (metrics.cohen_kappa_score, {"weights": "quadratic"}),
    ]
    for criterion, (peer, options) in zip(CRITERIA, peers, strict=True):
        fit = tune(**data, criterion=criterion, weights=weights)
        theirs = peer(
            data["y_true"], fit.predict(data["y_score"]), sample_weight=weights, **options
        )
        assert fit.value == pytest.approx(theirs, abs=1e-12)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_neither_order_nor_scale_nor_weightless_rows_count(criterion):
    data, weights = graded(40_000, 4), np.random.default_rng(1).random(40_000)
    data["y_score"], weights[::3] = data["y_score"].round(2), 0
    fit = tune(**data, criterion=criterion, weights=weights)
    kept = np.flatnonzero(weights)[::-1]
    rest = {name: each[kept] for name, each in data.items()}
    other = tune(**rest, criterion=criterion, weights=weights[kept] * 2.0**1000)
    assert (other.value, [*other.thresholds]) == (fit.value, [*fit.thresholds])
    assert pickle.loads(pickle.dumps(fit)).value == fit.value


def test_a_forbidding_cost_or_a_huge_weight_hides_no_small_one():
    costs = [[0, 1, 1e30], [1, 0, 1], [1e30, 1, 0]]
    fit = tune(y_true=[0, 0, 1, 1, 2], y_score=range(5), criterion=costs)
    assert (fit.thresholds.tolist(), fit.value) == ([1.5, 3.5], 0)
    weights = [1e20, 0.3, 0.3, 0.1]
    fit = tune(y_true=[0, 1, 2, 1], y_score=range(4), weights=weights, criterion="macro_precision")
    assert fit.value == pytest.approx(2.75 / 3)
    assert tune(y_true=[0, 1], y_score=[1, 2], weights=[1, 1e-15]).value == 1


@pytest.mark.parametrize(("criterion", "ones"), [("macro_recall", 10_000), ("kappa", 30_000)])
def test_rounding_breaks_no_tie(criterion, ones):
    grades = np.r_[np.ones(ones), np.zeros(100_000)]
    assert tune(y_true=grades, y_score=0 * grades, criterion=criterion).thresholds == -np.inf
    fit = tune(y_true=[1, 0, 3, 2], y_score=[1, 2, 2, 0], weights=[1, 1e6, 10, 10])
    assert fit.thresholds.tolist() == [-np.inf] * 3


def test_a_frame_of_costs_in_another_order_is_refused():
    costs, rows = pytest.importorskip("pandas").DataFrame(1 - np.eye(3)), graded(30, 3)
    assert tune(**rows, criterion=costs).value == tune(**rows, criterion=costs.to_numpy()).value
    with pytest.raises(ValueError, match="in the order of the grades"):
        tune(**rows, criterion=costs[[2, 1, 0]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y_true": [0, 1.5, 2]}, r"y_true\[1\] = 1.5 is not a grade"),
        ({"y_true": [0, -1, 2]}, r"y_true\[1\] = -1 is not a grade"),
        ({"y_true": [0, 1, 256]}, "from 0 to 255"),
        ({"y_true": [0, 1, np.inf]}, "is not a grade"),
        ({"y_true": ["a", "b", "c"]}, "number the grades from 0"),
        ({"y_true": [], "y_score": []}, "y_true is empty"),
        ({"y_true": [1, 1, 1]}, "kappa is undefined"),
        ({"y_true": [1, 2, 3], "criterion": "macro_f1"}, "no weight, of grade 0"),
        ({"weights": [1, 0, 1], "criterion": "macro_recall"}, "no weight, of grade 1"),
        ({"y_score": [1, np.nan, 3]}, r"y_score\[1\] = nan is missing"),
        ({"y_score": [1, 2]}, "has no partner"),
        ({"weights": [1, -1, 1]}, "is negative"),
        ({"num_grades": 2}, "from 0 to 1"),
        ({"criterion": "f1"}, "macro_f1"),
        ({"criterion": [[0, 1], [1, 0]]}, "from 0 to 1"),
        ({"criterion": np.ones((3, 2))}, "square"),
        ({"criterion": np.full((3, 3), np.inf)}, "too large"),
        ({"criterion": np.ones((300, 300))}, "256"),
        ({"criterion": np.ones((3, 3)), "num_grades": 4}, "has costs for 3"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        tune(**{"y_true": [0, 1, 2], "y_score": [1, 2, 3]} | change)
