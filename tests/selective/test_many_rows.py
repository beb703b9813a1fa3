"""The areas of curves that are long enough to be summed in pieces."""

import numpy as np
import pytest
from scipy.integrate import trapezoid

import grayzone as gz


@pytest.mark.parametrize("tied_rows", [0, 40, 30_000])
def test_the_aurc_is_the_mean_risk_with_each_tie_at_its_mean_loss(tied_rows):
    rng = np.random.default_rng(tied_rows)
    score = rng.normal(size=60_000)
    score[:tied_rows] = score[:tied_rows].round(1)
    loss = rng.normal(size=len(score)) > score
    _, tie, sizes = np.unique(-score, return_inverse=True, return_counts=True)
    summed = np.cumsum(np.repeat(np.bincount(tie, loss) / sizes, sizes))
    curve = gz.selective.risk_coverage(score=score, loss=loss)
    assert curve.aurc == pytest.approx(np.mean(summed / np.arange(1, len(score) + 1)), abs=1e-12)
    assert curve.augrc == pytest.approx(trapezoid(np.r_[0, summed]) / len(score) ** 2, abs=1e-12)
