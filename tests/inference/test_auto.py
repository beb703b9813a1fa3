"""`method="auto"` against its description in docs/intervals.md, worked out from the rows."""

import numpy as np
import pytest
from scipy import optimize, stats

import grayzone as gz
from helpers import binormal

BAND = gz.Band(0.2, 1.0)
LEVEL = 0.9
Z = stats.norm.ppf(0.95)
OPTIONS = {"confidence_level": LEVEL, "num_bootstrap": 300, "rng": 0}


def limits(estimate):
    return estimate.low, estimate.high


def lower_limit(p, n):
    if p == 0:
        return 0
    wilson = optimize.brentq(lambda x: (p - x) ** 2 - Z**2 * x * (1 - x) / n, 0, p * (1 - 1e-12))
    return min(wilson, stats.beta.ppf(1 - LEVEL, p * n, n - p * n + 1)) if p * n < 3.5 else wilson


def score(p, n, n_above=None):
    return lower_limit(p, n), 1 - lower_limit(1 - p, n_above or n)


def size(p, variance, unit, credit):
    return min((p * (1 - p) + credit) / (variance + credit * unit), p * (1 - p) / variance)


def mover(a, a_limits, b, b_limits, correlation=0):
    def excess(r, da, db):
        return (a - r * b) ** 2 - da**2 - (r * db) ** 2 + 2 * r * correlation * da * db

    return (
        optimize.brentq(excess, 0, a / b, (a - a_limits[0], b_limits[1] - b)),
        optimize.brentq(excess, a / b, 1e4, (a_limits[1] - a, b - b_limits[0])),
    )


def placements(y, s, w):
    """The AUROC, and how each row's weight moves it."""
    wins = np.sign(s[y == 1, None] - s[y == 0]) / 2 + 0.5
    pos, neg = w[y == 1] / w[y == 1].sum(), w[y == 0] / w[y == 0].sum()
    area, influence = pos @ wins @ neg, np.zeros(len(y))
    influence[y == 1], influence[y == 0] = pos * (wins @ neg - area), neg * (pos @ wins - area)
    return area, influence


def in_clusters(seed=0):
    rng = np.random.default_rng(seed)
    ids = np.repeat(np.arange(40), rng.integers(1, 12, 40))
    y = (rng.random(len(ids)) < 0.4).astype(int)
    return y, rng.normal(size=40)[ids] + rng.normal(size=len(ids)) / 2 + 1.2 * y, ids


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


@pytest.mark.parametrize("span", [20, 150])
def test_weights_of_any_size_give_ordered_limits(span):
    for seed in range(10):
        data = binormal(30, seed=seed) | {
            "weights": 10 ** np.random.default_rng(seed).uniform(-span, span, 30)
        }
        for name, each in gz.bootstrap_ci(gz.Budget(0.2), **data, **OPTIONS).items():
            assert np.isnan(each.estimate) or each.low <= each.estimate * (
                1 + 1e-12 * np.sign(each.estimate)
            ), name
            assert np.isnan(each.estimate) or each.low <= each.high, name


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


@pytest.mark.parametrize("weighted", [False, True])
def test_a_tuned_band_reaches_down_to_its_corrected_value(weighted):
    y, s = binormal(120).values()
    w = np.where(y, 1, 3 if weighted else 1)
    result = gz.bootstrap_ci(gz.Budget(0.4), y_true=y, y_score=s, weights=w, **OPTIONS)
    lower, upper = result["lower"].distribution[:, None], result["upper"].distribution[:, None]
    found, missed = np.sum(s[y == 1] >= upper, axis=1), np.sum(s[y == 1] < lower, axis=1)
    optimism = np.mean(result["sn"].distribution - found / (found + missed))
    assert optimism > 0.02
    sn, cases = result["sn"], result.table[1, :2].sum()
    expected = score(sn.estimate - optimism, cases)[0], score(sn.estimate, cases)[1]
    assert (limits(sn), sn.method) == (pytest.approx(expected), "wilson+optimism")
    assert (sn.out_of_bag_low, sn.out_of_bag_high) == limits(sn)

    false = np.mean(s[y == 0] >= upper, axis=1)
    a, b = result["sn_itd"].estimate, 1 - result["sp_rule_in"].estimate
    a -= np.mean(result["sn_itd"].distribution - found / y.sum())
    b -= np.mean(1 - result["sp_rule_in"].distribution - false)
    low = mover(a, score(a, y.sum()), b, score(b, 120 - y.sum()))[0]
    assert (result["lr_pos"].low, result["lr_pos"].method) == (pytest.approx(low), "mover+optimism")
    assert (result["prevalence"].out_of_bag, result["auroc"].out_of_bag) == (None, None)


def test_only_what_cannot_vary_is_called_fixed():
    y, s = binormal(200).values()
    result = gz.bootstrap_ci(gz.Budget(0), y_true=y, y_score=s, strata=s > 0, **OPTIONS)
    fixed = [name for name, each in result.items() if each.method == "fixed"]
    assert fixed == ["indet_frac", "indet_frac_pos", "indet_frac_neg"]
    # Every cluster has one case of each class, but the next one might not.
    pairs = {"y_true": np.arange(200) % 2, "y_score": s, "clusters": np.arange(200) // 2}
    assert gz.bootstrap_ci(BAND, **pairs, **OPTIONS)["prevalence"].method == "wilson"


def test_few_clusters_push_the_eces_upper_limit_out():
    y, s, ids = in_clusters()
    rows = {"y_true": y, "y_prob": 1 / (1 + np.exp(-s)), "clusters": ids % 4}
    ece = gz.bootstrap_calibration(**rows, **OPTIONS)["ece"]
    sizes = np.bincount(ids % 4)
    tail = stats.norm.cdf(stats.t.ppf(0.95, sizes.sum() ** 2 / (sizes @ sizes)))
    assert ece.high >= np.quantile(ece.distribution, tail) > percentiles(ece)[1]


def test_a_tuned_band_with_one_threshold_leaves_nothing_indeterminate():
    result = gz.bootstrap_ci(gz.Targets(sn=0.7, sp=0.7), **binormal(200), prevalence=0.1, **OPTIONS)
    assert result.band.lower == result.band.upper
    for name in ("indet_frac", "indet_frac_at_prevalence"):
        each = result[name]
        assert (limits(each), each.method) == ((0, 0), "fixed")
        assert 0 == each.out_of_bag_low < each.out_of_bag == each.out_of_bag_high
    assert np.isnan(result["lr_indet"].out_of_bag)


def percentiles(estimate):
    return tuple(np.nanquantile(estimate.distribution, [0.05, 0.95]))


def test_thresholds_with_many_errors_get_the_percentile_interval():
    result = gz.bootstrap_ci(gz.Targets(sn=0.9, sp=0.9), **binormal(1000), **OPTIONS)
    for each in result["lower"], result["upper"]:
        assert (limits(each), each.method) == (pytest.approx(percentiles(each)), "percentile")


@pytest.mark.parametrize("rule", [gz.Targets(sn=0.8, sp=0.9), gz.Budget(0.6)], ids=repr)
def test_thresholds_with_few_errors_span_the_ranks_that_could_be_right(rule):
    y, s = binormal(100).values()
    result = gz.bootstrap_ci(rule, y_true=y, y_score=s, **OPTIONS)
    for name, sign, scores in ("lower", 1, s[y == 1]), ("upper", -1, s[y == 0]):
        each, outwards = result[name], np.sort(sign * scores)
        rate = np.mean(outwards < sign * each.estimate)
        cases = y.sum() if isinstance(rule, gz.Budget) else len(scores)
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(globals(), "LEVEL", 0.81)
            patch.setitem(globals(), "Z", stats.norm.ppf(0.905))
            low, high = (int(limit * len(scores)) for limit in score(rate, cases))
        ends = sign * np.array([outwards[low - 1] if low else -np.inf, outwards[high]])
        ends = np.r_[ends, percentiles(each)]
        if isinstance(rule, gz.Budget):
            ends = np.r_[ends, 2 * each.estimate - ends[2:]]
        assert (limits(each), each.method) == (
            pytest.approx((min(ends), max(ends))),
            "percentile+ranks",
        )


def test_a_budgets_thresholds_reach_as_far_outwards_as_inwards():
    result = gz.bootstrap_ci(gz.Budget(0.2), **binormal(1000), **OPTIONS)
    for each in result["lower"], result["upper"]:
        arm = np.abs(np.subtract(percentiles(each), each.estimate)).max()
        assert limits(each) == pytest.approx((each.estimate - arm, each.estimate + arm))
        assert each.method == "mirrored-percentile"


def test_with_no_error_a_threshold_has_no_outer_limit():
    y, s = np.arange(60) >= 30, np.arange(60.0)
    result = gz.bootstrap_ci(gz.Budget(0), y_true=y, y_score=s, **OPTIONS)
    assert limits(result["lower"]) == limits(result["upper"]) == (-np.inf, np.inf)


def test_a_confidence_does_not_move_the_ideal_band():
    y, a = binormal(3000).values()
    b = a + np.sin(99 * a)
    plain, assured = gz.Targets(sn=0.9, sp=0.9), gz.Targets(sn=0.9, sp=0.9, confidence=0.999)
    ideal, found = (gz.bootstrap_ci(r, y_true=y, y_score=a, **OPTIONS) for r in (plain, assured))
    assert limits(found["lower"]) == (found.band.lower, ideal["lower"].high)
    assert limits(found["upper"]) == (ideal["upper"].low, found.band.upper)
    ideal, found = (
        gz.bootstrap_difference(r, plain, y_true=y, y_score_a=a, y_score_b=b, **OPTIONS)
        for r in (plain, assured)
    )
    own = percentiles(found["indet_frac"])
    assert own[0] > ideal["indet_frac"].high
    assert limits(found["indet_frac"]) == pytest.approx((ideal["indet_frac"].low, own[1]))


def unseen(unit):
    return Z**2 * unit / (1 + Z**2 * unit)


def widened(estimate, units, margin):
    arms = np.abs(np.array(percentiles(estimate)) - estimate.estimate)
    below, above = np.hypot(arms * stats.t.ppf(0.95, units) / Z, margin)
    return pytest.approx((estimate.estimate - below, estimate.estimate + above))


def test_differences_of_fixed_bands_allow_for_unseen_disagreements():
    y, a = binormal(200).values()
    b, n = a + np.sin(99 * a) / 2, y.sum()
    result = gz.bootstrap_difference(BAND, BAND, y_true=y, y_score_a=a, y_score_b=b, **OPTIONS)
    assert limits(result["sn_itd"]) == widened(result["sn_itd"], n, unseen(0.6 / n))
    assert result["sn_itd"].method == "widened-percentile"
    apart = [(stats.rankdata(a[k]) - stats.rankdata(b[k])) / k.sum() for k in (y == 0, y == 1)]
    margin = unseen(0.6 / n) * 2 * np.sqrt(np.mean(np.r_[tuple(apart)] ** 2))
    assert limits(result["auroc"]) == widened(result["auroc"], n, margin)
    for name, zone in ("lr_neg", 0), ("lr_pos", 1):
        margins, of_negatives = [], unseen(0.6 / (200 - n))
        for top, bottom in (
            [np.mean(BAND.decide(s[y == k]) == zone) for k in (1, 0)] for s in (a, b)
        ):
            margins += [unseen(0.6 / n) / bottom, top / bottom - top / (bottom + of_negatives)]
        assert limits(result[name]) == widened(result[name], n, max(margins))


def test_models_that_never_disagree_might_on_a_whole_cluster():
    ids = np.repeat(np.arange(60), 5)
    y, s = ids % 3 == 0, np.sin(np.arange(300))
    result = gz.bootstrap_difference(
        BAND, BAND, y_true=y, y_score_a=s, y_score_b=s, clusters=ids, **OPTIONS
    )
    for name, clusters in ("sn_itd", 20), ("sp_itd", 40), ("auroc", 20):
        assert limits(result[name]) == pytest.approx((-unseen(1 / clusters), unseen(1 / clusters)))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_difference_is_as_uncertain_as_one_model_alone_makes_it(sign):
    """Only the second model calls a few of the heavy rows positive."""
    y, w = np.repeat([0, 0, 1], [30, 200, 100]), np.repeat([20, 1, 1], [30, 200, 100])
    a = np.repeat([0, 0.5, 2.0], [30, 190, 110])
    scores, rows = (
        (a, np.where(np.arange(330) < 1, 2, a))[::sign],
        {"y_true": y, "weights": w, **OPTIONS},
    )
    found = gz.bootstrap_difference(BAND, BAND, y_score_a=scores[0], y_score_b=scores[1], **rows)
    first, second = (gz.bootstrap_ci(BAND, y_score=s, **rows) for s in scores)
    for name, each in found.items():
        gaps = np.subtract(limits(first[name]), limits(second[name]))
        assert not np.any((gaps < each.low) | (gaps > each.high)), name
    # The two agree on every positive, but one of weight 20 may have gone unseen.
    assert limits(found["sn_itd"]) == pytest.approx((-unseen(20 / 100), unseen(20 / 100)))


def test_an_infinite_ratio_takes_its_difference_from_each_models_limits():
    y, a = binormal(100).values()
    rows, b = {"y_true": y, **OPTIONS}, 2.0 * y
    found = gz.bootstrap_difference(BAND, BAND, y_score_a=a, y_score_b=b, **rows)["lr_pos"]
    first, second = (gz.bootstrap_ci(BAND, y_score=s, **rows)["lr_pos"] for s in (a, b))
    assert (limits(found), found.method) == ((-np.inf, first.high - second.low), "extremes")


def test_differences_under_a_rule():
    y, a = binormal(300).values()
    b, rule = a + 2 * np.sin(99 * a), gz.Targets(sn=0.9, sp=0.9)
    result = gz.bootstrap_difference(rule, rule, y_true=y, y_score_a=a, y_score_b=b, **OPTIONS)
    first, second = (gz.bootstrap_ci(rule, y_true=y, y_score=s, **OPTIONS) for s in (a, b))
    close = gz.bootstrap_difference(
        rule, rule, y_true=y, y_score_a=a, y_score_b=a + b / 99, **OPTIONS
    )
    share, held = result["indet_frac"], close["sn_itd"]
    assert limits(share) == pytest.approx(percentiles(share))
    assert held.low == pytest.approx(held.estimate - unseen(0.6 / y.sum()))
    assert (held.low < percentiles(held)[0], held.high) == (True, percentiles(held)[1])
    assert share.out_of_bag < -0.05
    gap = first["indet_frac"].out_of_bag - second["indet_frac"].out_of_bag
    assert share.out_of_bag == pytest.approx(gap, abs=0.01)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_rule_against_a_fixed_band_allows_for_its_optimism(sign):
    y, s = binormal(150).values()
    bands = (gz.Budget(0.4), BAND)[::sign]
    found = gz.bootstrap_difference(*bands, y_true=y, y_score_a=s, y_score_b=s, **OPTIONS)[
        "accuracy"
    ]
    tuned = gz.bootstrap_ci(gz.Budget(0.4), y_true=y, y_score=s, **OPTIONS)
    lower, upper = tuned["lower"].distribution[:, None], tuned["upper"].distribution[:, None]
    right = np.sum(np.where(y, s >= upper, s < lower), axis=1)
    decided = np.sum((s >= upper) | (s < lower), axis=1)
    optimism = np.mean(tuned["accuracy"].distribution - right / decided)
    reach = np.subtract(limits(found), percentiles(found))[::sign] * sign
    assert optimism > 0.005
    assert (reach.tolist(), found.out_of_bag) == (pytest.approx([-optimism, 0], abs=1e-9), None)

    ratio = gz.bootstrap_difference(*bands, y_true=y, y_score_a=s, y_score_b=s, **OPTIONS)["lr_neg"]
    missed, cleared = 1 - tuned["sn_rule_out"].estimate, tuned["sp_itd"].estimate
    missed -= np.mean(1 - tuned["sn_rule_out"].distribution - np.mean(s[y == 1] < lower, axis=1))
    cleared -= np.mean(tuned["sp_itd"].distribution - np.mean(s[y == 0] < lower, axis=1))
    reach = np.subtract(limits(ratio), percentiles(ratio))[::sign] * sign
    assert reach[1] == pytest.approx(missed / cleared - tuned["lr_neg"].estimate)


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


def test_two_infinite_resampled_ratios_leave_the_extremes_alone():
    y = np.arange(40) % 2
    scores = {"y_score_a": np.where(np.arange(40) == 0, 2, 2 * y), "y_score_b": 2 * y}
    options = {"y_true": y, "num_bootstrap": 2, "confidence_level": LEVEL}
    results = [
        gz.bootstrap_difference(BAND, BAND, **scores, **options, rng=k)["lr_pos"] for k in range(40)
    ]
    assert any(each.num_undefined == 2 for each in results)
    assert len(set(map(limits, results))) == 1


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
