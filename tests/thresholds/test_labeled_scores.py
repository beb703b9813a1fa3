import tracemalloc

import numpy as np
import pytest
from scipy.special import ndtr

import grayzone as gz
from helpers import binormal


def test_it_is_a_named_tuple_that_builds_the_array():
    scores = gz.BinaryLabeledScores([1, 2, 3, 4], [0, 1, 0, 1])
    assert scores._asdict() == {"y_score": [1, 2, 3, 4], "y_true": [0, 1, 0, 1], "weights": None}
    assert scores.indet_sn_sp_array().roc_curve(0).auc() == 0.875
    weighted = scores._replace(weights=[1, 2, 3, 4])
    assert weighted.indet_sn_sp_array() == gz.IndetSnSpArray.build(**weighted._asdict())


@pytest.mark.parametrize(
    ("points", "bandwidth", "padding"), [(50, 0.3, 5), (7, 0.01, 0), (400, 9, 2)]
)
def test_smoothing_gives_each_cell_its_kernel_mass(points, bandwidth, padding):
    y, s = binormal(300).values()
    w = np.random.default_rng(0).lognormal(size=300)
    found = gz.BinaryLabeledScores(s, y, w).smooth(points, bandwidth, padding)
    edges = np.linspace(s.min() - padding * bandwidth, s.max() + padding * bandwidth, points + 1)
    masses = np.diff(ndtr((edges - s[:, None]) / bandwidth))
    expected = [np.average(masses[y == k], axis=0, weights=w[y == k]) for k in (0, 1)]
    np.testing.assert_allclose(found.weights, np.ravel(expected), atol=1e-13)
    np.testing.assert_allclose(found.y_score, np.tile(edges[1:] - np.diff(edges) / 2, 2))
    assert found.y_true.tolist() == [0] * points + [1] * points


def test_smoothing_keeps_no_array_of_rows_by_cells():
    y, s = binormal(100_000).values()
    tracemalloc.start()
    smooth = gz.BinaryLabeledScores(s, y).smooth(5000, 0.1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * len(s)
    assert smooth.weights.sum() == pytest.approx(2)


@pytest.mark.parametrize(
    ("labels", "arguments", "message"),
    [
        ([0, 1], (0, 1), "num_points = 0"),
        ([0, 1], (5, 0), "bandwidth = 0.0; pass a finite"),
        ([0, 1], (5, 1e-20), "too small for scores from 1.0 to 2.0"),
        ([0, 1], (5, 1, -1), "padding_bandwidths = -1.0"),
        ([1, 1], (5, 1), "no negatives"),
    ],
)
def test_errors(labels, arguments, message):
    with pytest.raises(ValueError, match=message):
        gz.BinaryLabeledScores([1, 2], labels).smooth(*arguments)
