"""The sort of each class, and what is read from it, against NumPy and whole-number arithmetic."""

from fractions import Fraction

import numpy as np
import pytest

import grayzone as gz
from grayzone.table import _sorting
from helpers import run_code

SHAPES = {
    "distinct": lambda rng, n: rng.normal(size=n),
    "some ties": lambda rng, n: rng.normal(size=n).round(3),
    "few levels": lambda rng, n: rng.choice([-np.inf, -1, -0.0, 0.0, 2, np.inf], n),
    "all equal": lambda rng, n: np.ones(n),
}


@pytest.fixture(params=[1, 3])
def in_small_pieces(request, monkeypatch):
    monkeypatch.setattr(_sorting, "_LEAST_PIECE", 100)
    monkeypatch.setattr(_sorting, "_MOST_PIECE", 5000)
    before = gz.get_num_threads()
    gz.set_num_threads(request.param)
    yield
    gz.set_num_threads(before)


@pytest.mark.usefixtures("in_small_pieces")
@pytest.mark.parametrize("score_type", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("rows", "prevalence"), [(9, 0.5), (70_000, 0.01), (70_000, 0.7)])
def test_the_curve_and_its_area_follow_from_counting(rows, prevalence, shape, score_type):
    rng = np.random.default_rng(rows)
    y = np.r_[True, False, rng.random(rows) < prevalence]
    scores = SHAPES[shape](rng, len(y)).astype(score_type)
    _, level = np.unique(scores, return_inverse=True)
    negatives, positives = (np.bincount(level[y == k], minlength=level.max() + 1) for k in (0, 1))
    wins = int(positives @ (2 * np.cumsum(negatives) - negatives))

    curve = gz.IndetRocCurve.build(y_true=y, y_score=scores)
    area = curve.auc()
    assert abs(area - Fraction(wins, 2 * int(y.sum()) * int((~y).sum()))) < 2e-15
    np.testing.assert_array_equal(curve.sn, np.r_[0, np.cumsum(positives[::-1])] / y.sum())
    np.testing.assert_array_equal(curve.sp[::-1], np.r_[0, np.cumsum(negatives)] / (~y).sum())
    assert curve.auc() == area


def test_the_callers_scores_are_left_as_they_were():
    scores = np.array([3, 1, 2], np.float32)
    curve = gz.IndetRocCurve.build(y_true=[1, 0, 0], y_score=scores)
    assert scores.tolist() == [3, 1, 2]
    scores[0] = 0
    assert curve.auc() == 1


def test_a_sort_works_while_python_exits():
    code = """
        import atexit, numpy as np, grayzone as gz
        gz.set_num_threads(3)
        y, s = np.arange(400_000) < 1000, -np.arange(400_000.0)
        atexit.register(lambda: print(gz.IndetRocCurve.build(y_true=y, y_score=s).auc()))
        """
    assert run_code(code) == "1.0\n"
