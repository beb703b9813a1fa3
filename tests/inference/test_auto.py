"""`method="auto"` for one fixed band, against its description, worked out from the rows."""

import numpy as np
import pytest
from scipy import stats

import grayzone as gz
from auto_reference import (
    BAND,
    LEVEL,
    OPTIONS,
    in_clusters,
    limits,
    mover,
    percentiles,
    placements,
    score,
    size,
)
from helpers import binormal


@pytest.mark.parametrize("strata", [False, True])
def test_plain_rows_get_wilson(strata):
    data = binormal(300)
    result = gz.bootstrap_ci(BAND, **data, strata=data["y_true"] if strata else None, **OPTIONS)
    (tn, fp, _), (fn, tp, _) = result.table.astype(int).tolist()
    for name, hits, cases in ("sn", tp, tp + fn), ("sp", tn, tn + fp):
        expected = stats.binomtest(hits, cases).proportion_ci(LEVEL, "wilson")
        assert limits(result[name]) == pytest.approx(tuple(expected))
        assert result[name].method == "wilson"


def test_evaluate_gives_the_same_intervals():
    data = binormal(200) | {"weights": 1 + np.arange(200) % 7, "prevalence": 0.05}
    resampled = gz.bootstrap_ci(BAND, **data, **OPTIONS)
    direct = gz.evaluate(BAND, **data, method="auto", confidence_level=LEVEL)
    assert (list(direct), direct.method, resampled.method) == (list(resampled), "auto", "auto")
    for name, each in direct.items():
        assert (limits(each), each.method) == (limits(resampled[name]), resampled[name].method)


@pytest.mark.parametrize("cases", [1, 4, 50, 331])
def test_a_further_error_never_raises_a_limit(cases):
    def found(hits, misses):
        return gz.evaluate(counts=[5, 5, 0, misses, hits, 0], method="auto")["sn"]

    one_more_wrong = [limits(found(cases - k, k)) for k in range(min(cases, 12) + 1)]
    one_more_case = [limits(found(cases, k)) for k in range(12)]
    assert (np.diff(one_more_wrong, axis=0) < 0).all()
    assert (np.diff(one_more_case, axis=0) < 0).all()


@pytest.mark.parametrize("design", ["clusters", "weights"])
def test_a_first_error_raises_no_limit_with_clusters_or_weights(design):
    rows = (
        {"clusters": np.arange(80) % 20}
        if design == "clusters"
        else {"weights": 1 + np.arange(80) // 70 * 9}
    )
    y, lows = np.arange(80) % 2, []
    for errors in range(5):
        s = np.where(np.arange(80) < 2 * errors, -y, 2 * y)
        result = gz.bootstrap_ci(BAND, y_true=y, y_score=s, **rows, **OPTIONS)
        lows.append([result["sn"].low, result["auroc"].low])
    assert (np.array(lows[1:]) <= np.add(lows[0], 1e-12)).all()


def test_forty_nine_of_fifty_does_not_pass_a_goal_of_ninety_percent():
    found = gz.bootstrap_ci(BAND, y_true=[1] * 50, y_score=[0] + [2] * 49)["sn"]
    assert found.low == pytest.approx(0.8950, abs=1e-4)
    assert (found.high, found.method) == (pytest.approx(0.95 ** (1 / 50)), "modified-wilson")


@pytest.mark.parametrize(("misses", "method"), [(3, "modified-wilson"), (4, "wilson")])
def test_the_near_limit_is_exact_up_to_three_events(misses, method):
    counts = [misses, 80 - misses, 0, misses, 80 - misses, 0]
    result = gz.evaluate(counts=counts, method="auto", confidence_level=0.95)
    assert result["sn"].method == result["sp"].method == method
    assert limits(result["sp"]) == pytest.approx((1 - result["sn"].high, 1 - result["sn"].low))


def test_likelihood_ratios_recover_their_limits_from_two_shares():
    result = gz.evaluate(counts=[64, 16, 0, 4, 36, 0], method="auto", confidence_level=LEVEL)
    expected = mover(0.9, score(0.9, 40), 0.2, score(0.2, 80))
    assert (limits(result["lr_pos"]), result["lr_pos"].method) == (pytest.approx(expected), "mover")
    empty = gz.evaluate(counts=[30, 0, 0, 0, 30, 0], method="auto")
    assert 0 == empty["lr_neg"].low < empty["lr_neg"].high < 0.15
    assert limits(empty["lr_pos"]) == pytest.approx((1 / empty["lr_neg"].high, np.inf))
    assert empty["lr_indet"].method == "none"


@pytest.mark.parametrize("seed", [0, 1])
def test_clusters_count_for_an_effective_size(seed):
    y, s, ids = in_clusters(seed)
    result = gz.bootstrap_ci(BAND, y_true=y, y_score=s, clusters=ids, **OPTIONS)

    def unit_of(whole):
        return np.sum(np.bincount(ids, whole) ** 2) / whole.sum() ** 2

    def share(part, whole):
        p = part.sum() / whole.sum()
        influence = np.bincount(ids, part - p * whole) / whole.sum()
        n = size(p, influence @ influence, unit_of(whole), unit_of(whole) / 2)
        return p, score(p, n), influence

    top, bottom = share((s >= 1) & (y == 1), y == 1), share((s >= 1) & (y == 0), y == 0)
    assert limits(result["sn_itd"]) == pytest.approx(top[1])
    assert np.corrcoef(top[2], bottom[2])[0, 1] > 0.1  # which must not narrow the interval
    assert limits(result["lr_pos"]) == pytest.approx(mover(*top[:2], *bottom[:2]))
    area, influence = placements(y, s, np.ones(len(y)))
    unit, variance = max(unit_of(y == 0), unit_of(y == 1)), np.sum(np.bincount(ids, influence) ** 2)
    assert limits(result["auroc"]) == pytest.approx(
        score(area, size(area, variance, unit, unit / 2))
    )


def test_clusters_that_pull_the_classes_apart_widen_a_likelihood_ratio():
    sharp = np.arange(40) % 2
    y, ids = np.tile([0, 1], 40), np.repeat(np.arange(40), 2)
    s = 2.0 * (y == sharp[ids])
    found = gz.bootstrap_ci(BAND, y_true=y, y_score=s, clusters=ids, **OPTIONS)["lr_pos"]
    assert limits(found) == pytest.approx(mover(0.5, score(0.5, 40), 0.5, score(0.5, 40), -1))


def test_a_cluster_with_one_label_is_one_case_of_its_size():
    sizes = np.array([30, 1, 2, 3, 1, 2, 1, 4, 2, 1])
    ids = np.repeat(np.arange(10), sizes)
    found = gz.bootstrap_ci(BAND, y_true=ids < 5, y_score=ids, clusters=ids, **OPTIONS)
    kish = sizes.sum() ** 2 / np.sum(sizes**2)
    assert limits(found["prevalence"]) == pytest.approx(score(37 / 47, kish))


def test_strata_narrow_what_they_hold_steady():
    y, s = binormal(400).values()
    strata = np.where(np.arange(400) == 0, 2, y)  # one row has a stratum to itself
    found = gz.bootstrap_ci(BAND, y_true=y, y_score=s, strata=strata, **OPTIONS)["ppv"]
    called = s >= 1
    influence = called * (y - found.estimate) / called.sum()
    variance = influence[0] ** 2
    variance += sum(np.var(influence[strata == k], ddof=1) * np.sum(strata == k) for k in (0, 1))
    n = size(found.estimate, variance, 1 / called.sum(), 1 / called.sum())
    assert n > 1.2 * called.sum()
    assert limits(found) == pytest.approx(score(found.estimate, n))

    halves = s > np.median(s)
    found = gz.bootstrap_ci(BAND, y_true=y, y_score=s, strata=halves, **OPTIONS)["auroc"]
    area, influence = placements(y, s, np.ones(400))
    variance = sum(np.var(influence[halves == k], ddof=1) * 200 for k in (0, 1))
    assert variance < influence @ influence
    assert limits(found) == pytest.approx(
        score(area, size(area, variance, 1 / y.sum(), 1 / y.sum()))
    )


def test_weights_that_follow_nothing_allow_for_a_heavy_row():
    y, s = binormal(300).values()
    w = np.random.default_rng(1).lognormal(size=300)
    result = gz.bootstrap_ci(BAND, y_true=y, y_score=s, weights=w, **OPTIONS)
    own, zone = w[y == 1] / w[y == 1].sum(), BAND.decide(s)
    p = own @ (zone[y == 1] == 1)
    variance, unsteadiness = (
        own**2 @ ((zone[y == 1] == 1) - p) ** 2,
        np.sum(own**4) / (own @ own) ** 2,
    )

    def typical(rows):
        return w[rows] @ w[rows] / w[rows].sum()

    def cases(zones):
        scale = min(1, w[y == 1].min() / w[y == 0].min())
        seen = [typical((y == 1) & (zone == k)) for k in zones]
        borrowed = [scale * typical((y == 0) & (zone == k)) for k in zones]
        unit = max(typical(y == 1), *seen, *borrowed) / w[y == 1].sum()
        return size(p, variance, unit, max(unit, unsteadiness))

    assert limits(result["sn_itd"]) == pytest.approx(score(p, cases([0, 2]), cases([1])))


def test_a_missed_positive_would_weigh_as_much_as_the_negatives_in_its_zone():
    """Low scores are verified one in twenty, and none of them happened to be positive."""
    y = np.repeat([0, 0, 0, 1], [30, 200, 10, 100])
    s = np.repeat([0, 0.5, 2, 2], [30, 200, 10, 100])
    result = gz.evaluate(
        BAND,
        y_true=y,
        y_score=s,
        weights=np.where(s == 0, 20, 1),
        method="auto",
        confidence_level=LEVEL,
    )
    assert limits(result["sn_rule_out"]) == pytest.approx(score(1, 100 / 20))
    # Far from the heavy rows, the weights change nothing.
    assert limits(result["ppv"]) == pytest.approx(score(100 / 110, 110))


def test_weights_that_follow_the_class_leave_each_class_alone():
    data = binormal(200, shift=4)
    weights = np.where(data["y_true"], 1, 50)
    plain, weighted = (gz.evaluate(BAND, **data, weights=w, method="auto") for w in (1, weights))
    for name in ("sn", "sp", "lr_pos", "auroc"):
        assert limits(weighted[name]) == pytest.approx(limits(plain[name]))
    assert weighted["ppv"].low < plain["ppv"].low


def test_the_brier_score():
    y, s = binormal(80).values()
    risk = 1 / (1 + np.exp(-s))
    found = gz.bootstrap_calibration(y_true=y, y_prob=risk, **OPTIONS)["brier"]
    squares = (y - risk) ** 2
    n = size(squares.mean(), squares.var() / 80, 1 / 80, 1 / 80)
    assert limits(found) == pytest.approx(score(squares.mean(), n))


def test_forecasts_whose_errors_are_all_alike():
    coin = gz.bootstrap_calibration(y_true=[0, 0, 1] * 40, y_prob=[0.5] * 120, **OPTIONS)["brier"]
    assert limits(coin) == pytest.approx(score(0.25, size(0.25, 1e-300, 1 / 120, 1 / 120)))
    y = np.arange(120) % 3 == 0
    ece = gz.bootstrap_calibration(y_true=y, y_prob=np.where(y, 0.9, 0.1), **OPTIONS)["ece"]
    # An accuracy at Wilson's lower limit would leave a smaller gap.
    assert ece.low == pytest.approx(score(1, 120)[0] - 0.9, abs=0.004)


def test_few_clusters_push_the_eces_upper_limit_out():
    y, s, ids = in_clusters()
    rows = {"y_true": y, "y_prob": 1 / (1 + np.exp(-s)), "clusters": ids % 4}
    ece = gz.bootstrap_calibration(**rows, **OPTIONS)["ece"]
    sizes = np.bincount(ids % 4)
    tail = stats.norm.cdf(stats.t.ppf(0.95, sizes.sum() ** 2 / (sizes @ sizes)))
    assert ece.high >= np.quantile(ece.distribution, tail) > percentiles(ece)[1]


@pytest.mark.parametrize("method", ["auto", "percentile"])
def test_accuracy_and_the_indeterminate_share_at_a_prevalence(method):
    y, s = binormal(4000).values()
    result = gz.bootstrap_ci(BAND, y_true=y, y_score=s, prevalence=0.02, method=method, **OPTIONS)
    table = result.table / result.table.sum(axis=1, keepdims=True) * [[0.98], [0.02]]
    expected = gz.cms_to_stats(table.ravel())
    for name in ("accuracy", "indet_frac"):
        stated = result[f"{name}_at_prevalence"]
        assert stated.estimate == pytest.approx(expected[name])
        assert result[name].estimate == pytest.approx(gz.cms_to_stats(result.table.ravel())[name])
        assert limits(stated) == pytest.approx(percentiles(stated), abs=0.003)
    for name in ("ppv", "npv"):
        assert result[name].estimate == pytest.approx(expected[name])
        assert limits(result[name]) == pytest.approx(percentiles(result[name]), abs=0.001)
    assert result["ppv"].label == "Positive predictive value at 2% prevalence"
    assert result["accuracy_at_prevalence"].label == "Accuracy, determinate cases at 2% prevalence"


@pytest.mark.parametrize("method", ["auto", "wilson", "clopper-pearson"])
def test_five_positives_are_few_cases_at_a_high_prevalence(method):
    found = gz.evaluate(counts=[995, 0, 0, 0, 5, 0], prevalence=0.5, method=method)
    expected = stats.binomtest(10, 10).proportion_ci(0.95, "exact" if "-" in method else "wilson")
    assert limits(found["accuracy_at_prevalence"]) == pytest.approx(tuple(expected))
    assert limits(found["indet_frac_at_prevalence"]) == pytest.approx((0, 1 - expected.low))


@pytest.mark.parametrize("counts", [[0, 0, 0, 0, 9, 0], [0, 0, 0, 9, 0, 0]])
def test_none_or_all_is_plain_wilson(counts):
    assert gz.evaluate(counts=counts, method="auto")["sn"].method == "wilson"


def test_one_case_bounds_little():
    found = gz.evaluate(counts=[0, 0, 0, 0, 1, 0], method="auto")["sn"]
    assert limits(found) == pytest.approx((0.05, 1))


def test_a_perfect_auroc_rests_on_the_smaller_class():
    y = np.arange(100) < 20
    found = gz.evaluate(BAND, y_true=y, y_score=y, method="auto", confidence_level=LEVEL)["auroc"]
    assert limits(found) == pytest.approx(score(1, 20))


def test_classes_in_separate_clusters_are_not_correlated():
    ids = np.arange(200) // 2
    y, s = ids % 2, np.where(ids % 2, 2, ids % 8 // 6 * 2)
    found = gz.bootstrap_ci(BAND, y_true=y, y_score=s, clusters=ids, **OPTIONS)["lr_pos"]
    alone = gz.bootstrap_ci(BAND, y_true=y[::2], y_score=s[::2], **OPTIONS)["lr_pos"]
    assert limits(found) == pytest.approx(limits(alone))


def test_a_heavier_class_borrows_no_more_than_the_weight_seen():
    y, s = np.repeat([0, 0, 1], [30, 200, 100]), np.repeat([0, 0.5, 2], [30, 200, 100])
    weights = np.repeat([20, 1, 3], [30, 200, 100])
    result = gz.evaluate(
        BAND, y_true=y, y_score=s, weights=weights, method="auto", confidence_level=LEVEL
    )
    assert limits(result["sn_rule_out"]) == pytest.approx(score(1, 300 / 20))
