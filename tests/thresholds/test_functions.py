import numpy as np
import pytest
from scipy import stats

import grayzone as gz
import reference


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32, np.float64])
def test_pareto_and_records_equal_their_definitions(dtype):
    rng = np.random.default_rng(0)
    for size in [0, 1, 2, 5, 30, 400, 3000] * 3:
        x = rng.integers(0, 20, size)
        y = rng.integers(0, 6, size) + (20 - x) * rng.integers(0, 2)
        if dtype == np.int64:
            x = x + 2**62
        x, y = x.astype(dtype), y.astype(dtype)
        if x.dtype.kind == "f":
            x[x == 0], x[x == 19] = -np.inf, np.inf
        found = gz.pareto_2d_indices(x, y)
        assert found.dtype == np.int64
        assert found.tolist() == reference.frontier(
            range(size), [*zip(x, y, strict=True)].__getitem__
        )
        records = [k for k in range(size) if (x[k] > x[:k]).all()]
        assert gz.running_argmax_indices(x).tolist() == records


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_midpoints_are_numpys_where_those_separate(dtype):
    rng = np.random.default_rng(0)
    x = np.unique((rng.normal(size=3000) * 10.0 ** rng.integers(-8, 3, 3000)).astype(dtype))
    middle = (x[:-1] + x[1:]) / dtype(2)
    cuts = gz.midpoints_with_infs(rng.permutation(x))
    np.testing.assert_array_equal(cuts[1:-1], np.where(middle > x[:-1], middle, x[1:]), strict=True)
    assert gz.midpoints_with_infs([]).tolist() == [-np.inf, np.inf]


def test_confusion_matrix_with_thresholds_for_each_row():
    rng = np.random.default_rng(0)
    s, low, high = rng.integers(0, 6, (3, 50_000))
    y = rng.integers(0, 2, 50_000)
    zones = [s < low, (s >= low) & (s >= high), (s >= low) & (s < high)]
    expected = np.int64([np.sum(zone & (y == label)) for label in (0, 1) for zone in zones])
    np.testing.assert_array_equal(
        gz.binary_indet_confusion_matrix(s, y, low, high), expected, strict=True
    )
    assert gz.binary_indet_confusion_matrix([], [], 0, 1).tolist() == [0] * 6


def test_confusion_matrix_rounds_only_python_thresholds():
    scores, exact = np.float32([0.7]), np.float64(0.7)
    assert gz.binary_indet_confusion_matrix(scores, [1], 0.7, 0.7)[4] == 1
    assert gz.binary_indet_confusion_matrix(scores, [1], exact, exact)[3] == 1


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (gz.pareto_2d_indices, ([1, np.nan], [1, 2]), r"x\[1\]"),
        (gz.pareto_2d_indices, ([1, 2], [1]), "y has shape"),
        (gz.running_argmax_indices, ([np.nan],), r"a\[0\]"),
        (gz.binary_indet_confusion_matrix, ([1], [2], 0, 1), r"y_true\[0\] = 2"),
        (gz.binary_indet_confusion_matrix, ([1], [0.9], 0, 1), r"y_true\[0\] = 0.9"),
        (gz.binary_indet_confusion_matrix, ([1], [1], np.nan, 1), "thresh_low"),
        (gz.bootstrap_confusion_matrix, ([1.5, 2], 3), r"cm\[0\] = 1.5"),
        (gz.bootstrap_confusion_matrix, ([1, -2], 3), r"cm\[1\] = -2"),
        (gz.bootstrap_confusion_matrix, ([0, 0], 3), "cm adds up to 0"),
        (gz.bootstrap_confusion_matrix, ([1, 2], -1), "num_bootstrap"),
        (gz.bootstrap_confusion_matrix, ([1, 2], 10**12), "num_bootstrap"),
        (gz.cms_to_stats, (np.ones((3, 6)),), "first axis"),
    ],
)
def test_bad_input(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)


def assert_binomial(draws, trials, chance):
    law = stats.binom(trials, chance)
    edges = np.unique(law.ppf(np.r_[0.002, np.linspace(0.02, 0.98, 40), 0.998]))
    edges = edges[edges < trials]
    expected = np.diff(np.r_[0, law.cdf(edges), 1]) * len(draws)
    observed = np.bincount(np.searchsorted(edges, draws), minlength=len(expected))
    assert stats.chisquare(observed, expected).pvalue > 1e-5


# The short job draws each count directly, and the long one from tables.
@pytest.mark.parametrize("resamples", [1000, 200_000])
@pytest.mark.parametrize(
    "cm",
    [[1, 1], [2, 1, 3], [30, 4, 12, 55], [4900, 700, 1400, 300, 2100, 600], [10**6, 3, 10**5],
     [2**33, 2**34, 5], [3, 2**40, 2**36]],
)  # fmt: skip
def test_resamples_are_multinomial(cm, resamples):
    draws, total = gz.bootstrap_confusion_matrix(cm, resamples, rng=1), sum(cm)
    assert (draws.dtype, draws.shape) == (np.int64, (len(cm), resamples))
    assert np.all(draws.sum(axis=0) == total)
    for cell, count in enumerate(cm):
        assert_binomial(draws[cell], total, count / total)
    if len(cm) > 2:  # a sum of cells is binomial only if they depend on each other rightly
        assert_binomial(draws[0] + draws[-1], total, (cm[0] + cm[-1]) / total)
    assert abs(np.corrcoef(draws[0, 1:], draws[0, :-1])[0, 1]) < 5 / np.sqrt(resamples)


def test_seeds():
    def draw(rng=None):
        return gz.bootstrap_confusion_matrix([10**6] * 4, 9000, rng=rng).T.tolist()

    assert draw(5) == draw(5)
    assert draw(np.random.default_rng(1)) == draw(np.random.default_rng(1))
    assert len({tuple(column) for column in draw(5) + draw(6)}) > 17_990
    np.random.seed(3)  # noqa: NPY002
    first, second = draw(), draw()
    np.random.seed(3)  # noqa: NPY002
    assert draw() == first != second
    assert gz.bootstrap_confusion_matrix([1, 2], 0).shape == (2, 0)


def test_statistics_of_a_published_table():
    # The PSA table in the vignette of the R package UncertainInterval.
    found = gz.cms_to_stats([345, 60, 49, 56, 144, 29])
    published = {"sn": 0.72, "sp": 0.8518519, "npv": 0.8603491, "ppv": 0.7058824}
    published |= {"accuracy": 0.8082645, "lr_pos": 4.7580786, "lr_neg": 0.3218024}
    by_hand = {"sn_rule_out": 173 / 229, "sp_rule_in": 394 / 454, "sn_itd": 144 / 229}
    by_hand |= {"sp_itd": 345 / 454, "indet_frac": 78 / 683, "indet_frac_pos": 29 / 229}
    by_hand |= {
        "indet_frac_neg": 49 / 454,
        "prevalence": 229 / 683,
        "prevalence_indet": 29 / 78,
        "lr_indet": 29 / 229 * 454 / 49,
    }
    assert found == pytest.approx(published | by_hand, abs=1e-7)


def test_statistics_keep_trailing_axes_and_give_nan_for_nothing():
    found = gz.cms_to_stats(np.zeros((6, 2, 3)))["sn"]
    assert found.shape == (2, 3)
    assert np.isnan(found).all()
