import json

import numpy as np
import pytest
from scipy import stats

import grayzone as gz
from helpers import binormal

# CARET's PSA table, from the vignette of the R package UncertainInterval.
PSA = {"tn": 345, "indet_neg": 49, "fp": 60, "fn": 56, "indet_pos": 29, "tp": 144}
BAND = gz.Band(0.2, 1.0)


def limits(estimate):
    return estimate.low, estimate.high


def test_a_published_table():
    published = {"sn": 0.72, "sp": 0.8518519, "npv": 0.8603491, "ppv": 0.7058824}
    published |= {"accuracy": 0.8082645, "lr_pos": 4.7580786, "lr_neg": 0.3218024}
    result = gz.evaluate(counts=PSA)
    assert {name: result[name].estimate for name in published} == pytest.approx(published, abs=1e-7)
    assert dict(gz.evaluate(counts=result.table.ravel())) == dict(result)


@pytest.mark.parametrize(("ours", "theirs"), [("wilson", "wilson"), ("clopper-pearson", "exact")])
@pytest.mark.parametrize(("hits", "cases"), [(30, 30), (0, 7), (1, 1), (144, 200), (5, 10**9)])
def test_proportions_agree_with_scipy(ours, theirs, hits, cases):
    result = gz.evaluate(counts=[1, 1, 1, cases - hits, hits, 3], method=ours, confidence_level=0.9)
    expected = stats.binomtest(hits, cases).proportion_ci(0.9, theirs)
    assert limits(result["sn"]) == pytest.approx(tuple(expected), abs=1e-11)


def test_likelihood_ratios_agree_with_koopman_and_statsmodels():
    # Koopman's own example, Biometrics 1984: 36 of 40 against 16 of 80.
    ratio = gz.evaluate(counts=[64, 16, 0, 4, 36, 0], method="wilson")["lr_pos"]
    assert limits(ratio) == pytest.approx((2.94, 7.15), abs=0.005)
    peer = pytest.importorskip("statsmodels.stats.proportion").confint_proportions_2indep
    for tp, fp in [(1, 1), (39, 2), (7, 70)]:
        ratio = gz.evaluate(counts=[80 - fp, fp, 0, 40 - tp, tp, 0], method="wilson")["lr_pos"]
        expected = peer(tp, 40, fp, 80, method="score", compare="ratio", correction=False)
        assert limits(ratio) == pytest.approx(expected, rel=1e-6)


def test_empty_cells_still_get_intervals():
    result = gz.evaluate(counts=[30, 0, 0, 0, 30, 0], prevalence=0.1, method="wilson")
    wilson = result["sn"].low
    assert limits(result["lr_pos"]) == pytest.approx((1 / (1 - wilson), np.inf))
    assert limits(result["lr_neg"]) == pytest.approx((0, 1 - wilson))
    assert 0 < result["ppv"].low < result["ppv"].high == 1
    assert result["lr_indet"].method == "none"


def test_predictive_values_at_a_prevalence():
    stated, own = gz.evaluate(counts=PSA, prevalence=0.02), gz.evaluate(counts=PSA)
    reweighted = gz.cms_to_stats(own.table.ravel() * np.repeat([0.98 / 454, 0.02 / 229], 3))
    for name in ("ppv", "npv"):
        assert stated[name].estimate == pytest.approx(reweighted[name])
        assert stated[name].low < stated[name].estimate < stated[name].high


def delong_by_all_pairs(y, *scores):
    wins = [np.sign(s[y == 1, None] - s[y == 0]) / 2 + 0.5 for s in scores]
    wins = wins[0] - wins[1] if len(wins) == 2 else wins[0]
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    return stats.norm(wins.mean(), variance**0.5)


@pytest.mark.parametrize("seed", range(10))
def test_delong_agrees_with_all_pairs(seed):
    y, a = binormal(150, seed=seed).values()
    a, b = a.round(seed % 3), (a + np.random.default_rng(99).normal(size=150)).round(1)
    area = gz.evaluate(BAND, y_true=y, y_score=a, method="wilson")["auroc"]
    assert limits(area) == pytest.approx(delong_by_all_pairs(y, a).interval(0.95), abs=1e-12)
    test, expected = (
        gz.delong_test(y_true=y, y_score_a=a, y_score_b=b),
        delong_by_all_pairs(y, a, b),
    )
    assert limits(test) == pytest.approx(expected.interval(0.95), abs=1e-12)
    assert test.p_value == pytest.approx(2 * min(expected.cdf(0), expected.sf(0)))


def test_delong_at_its_edges():
    y, a, b = np.array([0, 0, 0, 1, 1]), np.array([1, 2, 4, 3, 5]), np.array([5, 4, 2, 3, 1])
    area = gz.evaluate(BAND, y_true=y, y_score=a, method="wilson")["auroc"]
    assert (area.low, area.high) == pytest.approx((delong_by_all_pairs(y, a).ppf(0.025), 1))
    for first, second, ends in (a, b, "-0.257 to 1.000"), (b, a, "-1.000 to 0.257"):
        test = gz.delong_test(y_true=y, y_score_a=first, y_score_b=second, low_is_positive=False)
        assert f"0.667 ({ends}, delong-paired), p = 0.157" in repr(test)
    assert (test.label, area.method) == ("Area under the ROC curve, difference", "delong")
    assert gz.evaluate(BAND, y_true=y[:4], y_score=a[:4])["auroc"].method == "birnbaum-klose"


def test_a_difference_that_every_pair_shows():
    y = np.arange(60) % 2
    test = gz.delong_test(y_true=y, y_score_a=y, y_score_b=0 * y)
    perfect, tied = (stats.binomtest(k, 30).proportion_ci(method="wilson") for k in (30, 15))
    below, above = np.hypot(1 - perfect.low, tied.high - 0.5), 0.5 - tied.low
    assert limits(test) == pytest.approx((0.5 - below, 0.5 + above))


def test_one_threshold_leaves_no_doubt_about_the_indeterminate_share():
    result = gz.evaluate(gz.Band(1, 1), y_true=[0, 0, 0], y_score=[0, 0, 2])
    assert (limits(result["indet_frac"]), result["indet_frac"].method) == ((0, 0), "fixed")
    assert (result["indet_frac_pos"].method, result["sp"].method) == ("none", "modified-wilson")


def test_areas_with_no_variance():
    y = np.arange(60) % 2
    area = gz.evaluate(BAND, y_true=y, y_score=y)["auroc"]
    assert limits(area) == pytest.approx((30 / (30 + stats.norm.ppf(0.975) ** 2), 1))
    same = gz.delong_test(y_true=y, y_score_a=y, y_score_b=2 * y)
    assert (same.p_value, same.low) == (1, pytest.approx(area.low - 1))
    assert gz.delong_test(y_true=y, y_score_a=y, y_score_b=0 * y).p_value < 0.001
    assert gz.evaluate(BAND, y_true=[1, 1], y_score=[0, 3])["auroc"].method == "none"


@pytest.mark.parametrize("scale", [1, 0.1, 1e-200, 1e200])
def test_weights_act_as_repeats_in_estimates_and_their_scale_changes_no_interval(scale):
    data, weights = binormal(200), np.arange(200) % 4
    scaled = gz.evaluate(BAND, **data, weights=weights * scale)
    repeated = gz.evaluate(BAND, **{name: x.repeat(weights) for name, x in data.items()})
    np.testing.assert_allclose(scaled.table, repeated.table * scale)
    for name, each in gz.evaluate(BAND, **data, weights=weights).items():
        assert each.estimate == pytest.approx(repeated[name].estimate)
        assert limits(each) == pytest.approx(limits(scaled[name]))


def test_weights_that_depend_on_the_score_keep_their_coverage():
    """Only a fifth of the cases with low scores are verified, and those weigh five."""
    covered = []
    for seed in range(500):
        y, s = binormal(2000, seed=seed).values()
        weights = np.where(s < 0.5, 5 * (np.arange(2000) % 5 == 0), 1)
        found = gz.evaluate(BAND, y_true=y, y_score=s, weights=weights)["sn_rule_out"]
        covered.append(found.low < stats.norm.sf(0.2 - 1.2) < found.high)
    assert 0.92 < np.mean(covered) < 0.98


def test_results_print_and_convert():
    result = gz.evaluate(gz.Band(-np.inf, 1), **binormal(100))
    record = json.loads(result.to_json(), parse_constant=pytest.fail)
    assert record["band"] == {"lower": "-inf", "upper": 1}
    assert record["statistics"]["npv"]["estimate"] is None
    assert record["statistics"]["auroc"]["low"] == result["auroc"].low
    for text in (str(result), result._repr_html_()):
        assert f"{result['auroc'].low:.3f} to {result['auroc'].high:.3f}" in text
    assert "0.9999 (" in repr(gz.evaluate(counts=[1, 1, 1, 1, 9999, 1])["sn"])
    with pytest.raises(KeyError, match="sn_rule_out"):
        result["sensitivity"]
    pytest.importorskip("pandas")
    assert result.to_dataframe().loc["auroc", "high"] == result["auroc"].high


@pytest.mark.parametrize("digits", [0, 3, 9])
@pytest.mark.parametrize("prevalence", [0.01, 0.8])
def test_delong_on_many_rows_agrees_with_midranks(digits, prevalence):
    rng = np.random.default_rng(digits)
    y = rng.random(70_000) < prevalence
    s = np.round(rng.normal(size=len(y)) + y, digits)
    placed = [
        (stats.rankdata(s)[side] - stats.rankdata(s[side])) / np.sum(~side) for side in (~y, y)
    ]
    error = np.sqrt(sum(each.var(ddof=1) / len(each) for each in placed))
    area = gz.evaluate(y_true=y, y_score=s, method="wilson")["auroc"]
    expected = stats.norm(placed[1].mean(), error).interval(0.95)
    assert (area.low, area.high) == pytest.approx(expected, abs=1e-13)


def test_strata_that_show_no_variation_still_leave_an_interval():
    zones = np.repeat([0, 1, 2], [50, 5, 50])
    result = gz.evaluate(gz.Band(0.5, 1.5), y_true=zones > 0, y_score=zones, strata=zones)
    for name in "sn_itd", "prevalence":
        assert result[name].low < result[name].estimate - 0.01
    stated = gz.evaluate(counts=[20, 0, 0, 0, 0, 5], prevalence=0.1)["indet_frac_at_prevalence"]
    assert stated.low < 0.09 < 0.15 < stated.high


def test_strata_of_the_zones_need_weights():
    zones, y = np.repeat([0, 1, 2], 30), np.arange(90) % 3 == 0
    rows = {"y_true": y, "y_score": zones, "strata": zones}
    assert "sampled-zones" in gz.evaluate(gz.Band(0.5, 1.5), **rows).note_codes
    assert not gz.evaluate(gz.Band(0.5, 1.5), **rows, weights=3 - zones).note_codes


def test_rows_and_their_table_agree_on_whether_the_scores_are_levels():
    y, rng = np.arange(100_200) >= 100_000, np.random.default_rng(0)
    rows = {"y_true": y, "y_score": np.where(y, rng.normal(3, 1, len(y)), np.arange(len(y)) % 5)}
    added = {"at": gz.stats.SensitivityAt(0.9)}
    for data in rows, {"table": gz.ScoreTable.from_rows(**rows)}:
        assert gz.evaluate(**data, statistics=added, rng=0)["at"].method == "withheld"


def test_a_difference_between_groups_says_why_it_has_no_interval():
    y = np.arange(60) % 2
    a, b = (
        gz.evaluate(gz.Budget(0.2), y_true=y, y_score=np.sin(k * np.arange(60)) + y) for k in (1, 2)
    )
    difference = gz.compare_groups(a, b)
    assert "no interval for lower" in difference["lower"].reason
    assert "one-side" in difference.note_codes


@pytest.mark.parametrize("design", [{"prevalence": 0.3}, {"weights": 1 + np.arange(113) % 2 / 10}])
def test_a_tuned_weighted_proportion_seldom_lies_below_its_interval(design):
    y, misses = np.arange(113) < 34, 0
    for seed in range(150):
        s = np.random.default_rng(seed).normal(size=113) + 0.5 * y
        result = gz.evaluate(gz.Youden(), y_true=y, y_score=s, **design, num_bootstrap=100, rng=0)
        below = stats.norm.cdf(result.band.upper - np.array([0, 0.5]))
        found = result.get("accuracy_at_prevalence", result["accuracy"])
        misses += 0.7 * below[0] + 0.3 * (1 - below[1]) < found.low
    assert misses <= stats.binom(150, 0.025).ppf(0.99)
