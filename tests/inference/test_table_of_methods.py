"""The table of methods as a whole: the manual prints it, and its rows agree with one another."""

import os
import re

import numpy as np
import pytest
from scipy import stats

import grayzone as gz
from grayzone import _core
from grayzone.inference.intervals._table import TABLE
from grayzone.inference.intervals._textbook import TEXTBOOK
from helpers import ROOT, binormal

BAND, RULE = gz.Band(0.2, 1.0), gz.Targets(sn=0.9, sp=0.9)
Y, S = binormal(600).values()
OTHER = S + np.random.default_rng(1).normal(size=600)
DESIGNS = {
    "plain": {},
    "weights": {"weights": 1 + np.arange(600) % 3},
    "clusters": {"clusters": np.arange(600) // 3},
    "strata": {"strata": Y},
    "all": {"weights": 1 + Y, "clusters": np.arange(600) // 3, "strata": np.arange(600) // 150},
}
ADDED = {"ap": gz.stats.AveragePrecision(), "f1": gz.stats.FScore(), "mcc": gz.stats.Mcc()}
PAGE = ROOT / "docs/reference/methods.md"


def figures(result):
    return {k: repr((e.estimate, e.low, e.high, e.method, e.apparent)) for k, e in result.items()}


def test_the_manual_has_the_table_line_for_line():
    """After a change, GRAYZONE_REWRITE=1 updates the manual."""
    lines = "".join(f"| {row.case} | `{row.name}` | {row.interval} |\n" for row in TABLE)
    header, page = "| Case | `method` | It has |\n|---|---|---|\n", PAGE.read_text("utf-8")
    before, _, rest = page.partition(header)
    after = re.sub(r"\A(\|.*\n)*", "", rest)
    if os.environ.get("GRAYZONE_REWRITE"):
        PAGE.write_text(page := before + header + lines + after, "utf-8")
    assert page == before + header + lines + after


def test_each_name_is_one_row_and_each_citation_has_its_reference():
    names = [row.name for row in TABLE if row.name != "withheld"]
    assert len(names) == len(set(names))
    references = PAGE.read_text("utf-8").partition("## References")[2]
    cited = " ".join(row.interval for row in [*TABLE, *TEXTBOOK["wilson"]])
    for author, year in re.findall(r"([A-Z][\w-]+)(?:'s)?,? \(?(\d{4}[ab]?)\)", cited):
        assert re.search(rf"(?m)^- .*{author} .*\({year}\)", references), author


@pytest.mark.parametrize("choice", [BAND, RULE, None], ids=repr)
@pytest.mark.parametrize("design", DESIGNS)
def test_evaluate_and_bootstrap_ci_give_the_same_limits(choice, design):
    options = {"y_true": Y, "y_score": S, "num_bootstrap": 50, "rng": 0, **DESIGNS[design]}
    options |= {"statistics": ADDED, "prevalence": 0.1} if choice else {}
    plain, resampled = gz.evaluate(choice, **options), gz.bootstrap_ci(choice, **options)
    assert figures(plain) == figures(resampled)
    assert plain["auroc"].distribution is None
    assert resampled["auroc"].distribution.shape == (50,)
    assert all(e.low <= e.estimate <= e.high for e in plain.values() if e.method != "withheld")


@pytest.mark.parametrize("design", DESIGNS)
def test_a_fixed_band_draws_nothing_and_mentions_no_resamples(design, monkeypatch):
    monkeypatch.delattr(_core, "resample_band")
    added = {"f1": ADDED["f1"], "mcc": ADDED["mcc"]}
    result = gz.evaluate(BAND, y_true=Y, y_score=S, statistics=added, **DESIGNS[design])
    assert (result.seed, result.num_bootstrap, "resamples" in str(result)) == (None, None, False)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("choices", [(BAND, BAND), (RULE, BAND), (RULE, RULE)], ids=repr)
def test_a_p_value_by_inversion_is_where_the_interval_reaches_zero(choices, design):
    def sn(**level):
        rows = {"y_true": Y, "y_score_a": S, "y_score_b": OTHER, **DESIGNS[design]}
        return gz.bootstrap_difference(*choices, **rows, num_bootstrap=400, rng=0, **level)["npv"]

    if (found := sn()).method == "withheld":
        assert np.isnan([found.low, found.high, found.p_value]).all()
        assert (choices[1], "weights" in DESIGNS[design]) == (RULE, True)
    elif found.p_value > 0.005:
        at_p = sn(confidence_level=1 - found.p_value)
        assert min(abs(at_p.low), abs(at_p.high)) < 1e-4
    else:
        assert not found.low <= 0 <= found.high


def test_the_optimism_is_efrons():
    result = gz.bootstrap_ci(gz.Budget(0.3), y_true=Y, y_score=S, num_bootstrap=200, rng=0)
    bands = map(gz.Band, result["lower"].distribution, result["upper"].distribution)
    original = gz.cms_to_stats(
        np.transpose([np.bincount(3 * Y + b.decide(S), None, 6) for b in bands])
    )
    for name in "sn", "accuracy", "indet_frac":
        each = result[name]
        optimism = np.mean(each.distribution - original[name])
        assert each.estimate == pytest.approx(each.apparent - optimism)
    ratio = result["sn_itd"].estimate / (1 - result["sp_rule_in"].estimate)
    assert result["lr_pos"].estimate == pytest.approx(ratio)
    assert result["auroc"].apparent is result["prevalence"].apparent is None


def test_with_weights_a_tuned_band_lowers_the_interval_of_a_fixed_one():
    rows = {"y_true": Y, "y_score": S, **DESIGNS["weights"]}
    tuned = gz.evaluate(gz.Youden(), **rows, rng=0)
    sn, fixed = tuned["sn"], gz.evaluate(tuned.band, **rows)["sn"]
    assert (sn.high, sn.apparent) == (fixed.high, fixed.estimate)
    assert fixed.low - sn.low == pytest.approx(sn.apparent - sn.estimate, rel=0.3)
    assert sn.estimate < sn.apparent


def test_the_jackknife_within_strata_agrees_with_leaving_clusters_out():
    design = DESIGNS["all"]
    ids, strata, weights = design["clusters"], design["strata"], design["weights"]
    is_called = BAND.decide(S) == 1

    def ppv(w):
        return np.average(Y[is_called], weights=w[is_called])

    others = (np.where(strata == k // 50, (ids != k) * 50 / 49, 1) for k in range(200))
    value = ppv(weights)
    variance = sum((ppv(weights * each) - value) ** 2 for each in others) * 49 / 50
    rows, clusters = (
        m.sum() ** 2 / (m @ m) for m in (weights[is_called], np.bincount(ids, weights * is_called))
    )
    cases = min(value * (1 - value) / variance, rows)
    cases *= (stats.t.ppf(0.975, rows - 1) / stats.t.ppf(0.975, clusters - 1)) ** 2
    found = gz.evaluate(BAND, y_true=Y, y_score=S, **design)["ppv"]
    assert found.low == pytest.approx(stats.beta.ppf(0.025, cases * value, cases * (1 - value) + 1))


def test_eight_sites_with_no_site_effect_cost_little_width():
    rows = binormal(4000, 1.7)
    plain, sites = (gz.evaluate(BAND, **rows, clusters=c) for c in (None, np.arange(4000) % 8))
    for name in "auroc", "sn", "sp", "lr_pos":
        assert sites[name].high - sites[name].low < 2 * (plain[name].high - plain[name].low)


def test_f1_takes_the_limits_of_its_proportion():
    found = gz.evaluate(counts=[45, 5, 10, 7, 30, 8], statistics={"f1": gz.stats.FScore()})["f1"]
    jaccard = np.array(stats.binomtest(30, 42).proportion_ci(method="wilson"))
    assert [found.low, found.high] == pytest.approx(2 * jaccard / (1 + jaccard))


def test_the_score_interval_of_a_proportion_is_wilsons_in_a_large_sample():
    only_misses = gz.stats.Cost(fp=0, fn=1, indet=0)
    for misses in 0, 5, 200:
        counts = [10_000, 0, 0, misses, 10_000 - misses, 0]
        found = gz.evaluate(counts=counts, statistics={"cost": only_misses})["cost"]
        wilson = stats.binomtest(misses, 20_000).proportion_ci(method="wilson")
        assert found.method == "grayzone-score"
        assert found.high == pytest.approx(wilson.high, rel=1e-3)


@pytest.mark.parametrize("span", [1e3, 1e30, 1e150])
@pytest.mark.parametrize("clusters", [None, np.arange(600) // 60])
def test_weights_of_any_size_give_ordered_limits(span, clusters):
    weights = span ** np.random.default_rng(0).random(600)
    rows = {"y_true": Y, "weights": weights, "clusters": clusters, "num_bootstrap": 20, "rng": 0}
    for result in (
        gz.evaluate(BAND, y_score=S, **rows, prevalence=0.1, statistics=ADDED),
        gz.bootstrap_difference(BAND, BAND, y_score_a=S, y_score_b=OTHER, **rows),
    ):
        for each in result.values():
            assert each.low <= each.estimate <= each.high or each.method in ("none", "withheld")


def test_a_further_error_never_raises_a_lower_limit():
    lows = [gz.evaluate(counts=[9, 9, 9, k, 60 - k, 9])["sn"].low for k in range(61)]
    assert lows == sorted(lows, reverse=True)


@pytest.mark.parametrize(
    ("changes", "is_withheld"),
    [
        ({}, False),
        ({"y_score_b": OTHER.round()}, True),
        ({"y_score_b": OTHER + 5 * Y}, True),
        (DESIGNS["weights"], True),
        ({"clusters": np.arange(600) % 8}, True),
    ],
    ids=["plain", "coarse", "few errors", "weights", "few clusters"],
)
def test_when_a_difference_between_two_rules_is_withheld(changes, is_withheld):
    rows = {"y_true": Y, "y_score_a": S, "y_score_b": OTHER, "rng": 0} | changes
    result = gz.bootstrap_difference(RULE, RULE, **rows)
    found = result["indet_frac"]
    assert found.method == ("withheld" if is_withheld else "percentile")
    assert ("loose-band" in result.note_codes, np.isnan(found.p_value)) == (is_withheld,) * 2
    if is_withheld:
        assert "Compare the AUROC" in found.reason
    else:
        assert [found.low, found.high] == pytest.approx(
            np.quantile(found.distribution, [0.025, 0.975])
        )


def test_an_ordinary_comparison_of_two_rules_is_seldom_withheld():
    def method(seed):
        y, a = binormal(300, 1.81, seed).values()  # an AUROC of 0.9
        b = np.random.default_rng([1, seed]).normal(size=300) + 1.81 * y
        rows = {"y_true": y, "y_score_a": a, "y_score_b": b, "num_bootstrap": 2, "rng": 0}
        return gz.bootstrap_difference(gz.Youden(), gz.Youden(), **rows)["sn"].method

    assert np.mean([method(seed) == "withheld" for seed in range(100)]) < 0.1


@pytest.mark.parametrize(
    ("rule", "design", "with_interval"),
    [
        (RULE, "plain", {"lower", "upper"}),
        (gz.Targets(sp=0.9), "plain", {"lower", "upper"}),
        (gz.Targets(sn=0.95, ppv=0.7), "plain", {"lower"}),
        (gz.Targets(sn=0.5, sp=0.5), "plain", set()),
        (gz.Budget(0.2), "plain", set()),
        (RULE, "weights", set()),
        (RULE, "clusters", set()),
    ],
)
def test_which_thresholds_have_an_interval(rule, design, with_interval):
    result = gz.evaluate(rule, y_true=Y, y_score=S, num_bootstrap=20, rng=0, **DESIGNS[design])
    for name in "lower", "upper":
        assert np.isfinite(result[name].low) == (name in with_interval)
        assert result[name].distribution.shape == (20,)
    assert ("threshold" in result.note_codes) == (len(with_interval) < 2)


def test_a_weighted_difference_of_high_aurocs_is_withheld():
    rows = {"y_true": Y, "y_score_a": S + 4 * Y, "y_score_b": OTHER + 4 * Y, **DESIGNS["weights"]}
    for found in gz.delong_test(**rows), gz.bootstrap_difference(**rows)["auroc"]:
        assert (found.method, np.isnan(found.p_value)) == ("withheld", True)
        assert "each score's own interval" in found.reason


def test_a_textbook_method_applies_to_plain_rows_alone():
    for design, (name, area) in {
        "plain": ("wilson", "delong"),
        "weights": ("fay", "delong-logit"),
        "clusters": ("korn-graubard", "obuchowski-logit"),
    }.items():
        result = gz.evaluate(BAND, y_true=Y, y_score=S, method="wilson", **DESIGNS[design])
        assert (result["sn"].method, result["auroc"].method) == (name, area)
    tuned = gz.evaluate(RULE, y_true=Y, y_score=S, method="wilson")
    assert figures(tuned) == figures(gz.evaluate(tuned.band, y_true=Y, y_score=S, method="wilson"))
    assert tuned.note_codes == ("tuned",)


def test_comparing_a_score_that_runs_the_other_way_needs_its_direction():
    rows = {"y_true": Y, "y_score_a": S, "y_score_b": -S}
    for compare in gz.delong_test, gz.bootstrap_difference:
        with pytest.raises(ValueError, match=r"^y_score_b has an AUROC of 0.1.*low_is_positive"):
            compare(**rows)
    assert gz.delong_test(**rows, low_is_positive=(False, True)).estimate == 0
    assert gz.delong_test(**rows, low_is_positive=False).estimate > 0.5
