"""`method="auto"` for tuned bands, thresholds and differences, against its description."""

import numpy as np
import pytest
from scipy import stats

import grayzone as gz
from auto_reference import (
    BAND,
    LEVEL,
    OPTIONS,
    limits,
    mover,
    percentiles,
    score,
    unseen,
    widened,
)
from helpers import binormal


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


def test_a_tuned_band_with_one_threshold_leaves_nothing_indeterminate():
    result = gz.bootstrap_ci(gz.Targets(sn=0.7, sp=0.7), **binormal(200), prevalence=0.1, **OPTIONS)
    assert result.band.lower == result.band.upper
    for name in ("indet_frac", "indet_frac_at_prevalence"):
        each = result[name]
        assert (limits(each), each.method) == ((0, 0), "fixed")
        assert 0 == each.out_of_bag_low < each.out_of_bag == each.out_of_bag_high
    assert np.isnan(result["lr_indet"].out_of_bag)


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
        low, high = (int(limit * len(scores)) for limit in score(rate, cases, level=0.81))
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


def test_two_infinite_resampled_ratios_leave_the_extremes_alone():
    y = np.arange(40) % 2
    scores = {"y_score_a": np.where(np.arange(40) == 0, 2, 2 * y), "y_score_b": 2 * y}
    options = {"y_true": y, "num_bootstrap": 2, "confidence_level": LEVEL}
    results = [
        gz.bootstrap_difference(BAND, BAND, **scores, **options, rng=k)["lr_pos"] for k in range(40)
    ]
    assert any(each.num_undefined == 2 for each in results)
    assert len(set(map(limits, results))) == 1
