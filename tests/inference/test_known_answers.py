"""The table of methods against values from R's survey, pROC and DescTools, and from SciPy."""

import numpy as np
import pytest
from scipy import stats

import grayzone as gz
from grayzone.inference.intervals import _formulas

CUT = gz.Band(0.5, 0.5)
Y, S = np.repeat([0, 1], 20), np.r_[np.arange(1, 21), np.arange(20) + 6.5]


def check(found, method, *figures):
    """The estimate, its limits, and any P value."""
    assert found.method == method
    own = found.estimate, found.low, found.high, found.p_value
    assert own[: len(figures)] == pytest.approx(figures, abs=6e-7)


def of_hits(hits, cases):
    return gz.evaluate(counts=[1, 1, 1, cases - hits, hits, 1])


def of_pairs(both, first, second, neither):
    a, b = (
        np.repeat(calls, [both, first, second, neither]) for calls in ([1, 1, 0, 0], [1, 0, 1, 0])
    )
    return gz.bootstrap_difference(CUT, CUT, y_true=np.ones_like(a), y_score_a=a, y_score_b=b)["sn"]


def test_a_proportion():
    check(of_hits(49, 50)["sn"], "modified-wilson", 0.98, 0.895046, 0.998974)


@pytest.mark.parametrize(
    ("hits", "cases", "is_poisson"), [(2, 50, 1), (3, 50, 0), (3, 51, 1), (4, 51, 0)]
)
def test_the_poisson_limit_is_used_just_where_brown_cai_and_dasgupta_say(hits, cases, is_poisson):
    wilson = stats.binomtest(hits, cases).proportion_ci(method="wilson")
    low = stats.chi2.ppf(0.05, 2 * hits) / 2 / cases if is_poisson else wilson.low
    check(of_hits(hits, cases)["sn"], "modified-wilson", hits / cases, low, wilson.high)
    check(
        of_hits(cases - hits, cases)["sn"],
        "modified-wilson",
        1 - hits / cases,
        1 - wilson.high,
        1 - low,
    )


def test_a_ratio():
    found = gz.evaluate(counts=[65, 7, 0, 4, 16, 0])["lr_pos"]
    check(found, "mover-r", 8.228571, 3.947440, 16.880403)


def test_weights():
    rows = {"y_true": [1] * 7 + [0] * 2, "y_score": [1] * 6 + [0] * 3}
    found = gz.evaluate(CUT, **rows, weights=[1, 1, 1, 2, 2, 2, 4, 10, 1])["sn"]
    check(found, "fay", 0.692308, 0.124754, 0.990860)


def test_weights_that_are_constant_by_class_leave_each_class_alone():
    found = gz.evaluate(gz.Band(10, 10), y_true=Y, y_score=S, weights=np.where(Y, 1, 50))["sn"]
    check(found, "fay", 0.8, *stats.binomtest(16, 20).proportion_ci())


def test_an_audit_of_three_zones():
    zone = np.repeat([0, 1, 2], 200)
    y, weights = np.arange(600) % 200 < np.array([1, 50, 190])[zone], np.array([975, 15, 10])[zone]
    found = gz.evaluate(gz.Band(0.5, 1.5), y_true=y, y_score=zone, weights=weights, strata=zone)
    check(found["ppv"], "fay", 0.95, *stats.binomtest(190, 200).proportion_ci())
    check(found["indet_frac"], "fixed", 0.015, 0.015, 0.015)


@pytest.mark.parametrize(
    ("right", "sizes", "figures"),
    [
        ([4, 4, 3, 4, 1, 2], [4] * 6, (0.75, 0.329248, 0.972804)),
        ([2, 6, 1, 4, 0, 3], [2, 6, 3, 4, 2, 3], (0.8, 0.243124, 0.997148)),
        ([4] * 6, [4] * 6, (1, 0.025 ** (1 / 6), 1)),
    ],
)
def test_clusters(right, sizes, figures):
    scores = np.concatenate([np.arange(n) < k for k, n in zip(right, sizes, strict=True)])
    found = gz.evaluate(
        CUT, y_true=scores | True, y_score=scores, clusters=np.repeat(range(6), sizes)
    )
    check(found["sn"], "korn-graubard", *figures)


def test_the_auroc():
    check(gz.evaluate(y_true=Y, y_score=S)["auroc"], "delong-logit", 0.7375, 0.546981, 0.867330)
    ids = np.r_[np.arange(20) // 2, np.arange(20) % 10]
    found = gz.evaluate(y_true=Y, y_score=S, clusters=ids)["auroc"]
    check(found, "obuchowski-logit", 0.7375, 0.612286, 0.833286)
    found = gz.evaluate(y_true=Y[::2], y_score=Y[::2])["auroc"]
    check(found, "birnbaum-klose", 1, 0.722467, 1)


def test_independent_differences():
    found = gz.compare_groups(of_hits(56, 70), of_hits(48, 80))["sn"]
    check(found, "newcombe", 0.2, 0.052431, 0.333873, 0.012521)
    found = gz.compare_groups(of_hits(5, 5), of_hits(0, 4))["sn"]
    assert found.p_value == pytest.approx(0.007937, abs=6e-7)


def test_paired_differences():
    check(of_pairs(20, 12, 2, 16), "newcombe-paired", 0.2, 0.056156, 0.329207, 0.012939)
    assert of_pairs(20, 4, 0, 16).p_value == pytest.approx(0.125)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_threshold_that_is_a_quantile(sign):
    rows = {"y_true": np.repeat([0, 1], 100), "y_score": sign * np.r_[-49.5:50, 1:101]}
    found = gz.evaluate(gz.Targets(sn=0.9), **rows, low_is_positive=sign < 0, rng=0)["lower"]
    assert (found.method, found.low, found.high) == (
        "order-statistic",
        *sorted([5 * sign, 17 * sign]),
    )


def test_a_tuned_proportion():
    assert _formulas.clopper_pearson(0.87, 50, 0.95) == pytest.approx(
        (0.744675, 0.948326), abs=6e-7
    )
    found = gz.evaluate(gz.Youden(), y_true=Y, y_score=S, rng=0)["sn"]
    hits = 20 * found.estimate
    limits = stats.beta.ppf(0.025, hits, 21 - hits), stats.beta.ppf(0.975, hits + 1, 20 - hits)
    check(found, "corrected-clopper-pearson", found.estimate, *limits)
    assert found.estimate < found.apparent == found.numerator / found.denominator


def test_the_brier_score_and_average_precision():
    y, p = [0, 0, 1, 0, 1, 0, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    check(
        gz.bootstrap_calibration(y_true=y, y_prob=p)["brier"], "logit-t", 0.175, 0.061294, 0.407966
    )
    found = gz.evaluate(y_true=y, y_score=p, statistics={"ap": gz.stats.AveragePrecision()})
    check(found["ap"], "boyd", 0.854167, 0.267181, 0.989484)
    assert found.num_bootstrap is None
