"""The built-in added statistics, against peers and brute force."""

import json
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

import grayzone as gz
from grayzone import stats
from helpers import binormal


def random_rows(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(4, 60)
    y = np.r_[0, 1, rng.random(count - 2) < rng.random()].astype(int)
    scores = (1 / (1 + np.exp(-rng.normal(size=count) - y))).round(rng.integers(1, 4))
    weights = [np.ones(count), rng.integers(1, 4, count), rng.lognormal(size=count)][seed % 3]
    return {"y_true": y, "y_score": scores, "weights": weights}


def roc_points(y_true, y_score, weights):
    """(sp, sn) at every threshold from the top down, exactly."""

    def share(label, chosen):
        of_class = [
            Fraction(float(w)) * (y == label) for y, w in zip(y_true.tolist(), weights, strict=True)
        ]
        return sum(w for w, c in zip(of_class, chosen, strict=True) if c) / sum(of_class)

    thresholds = [np.inf, *np.unique(y_score)[::-1]]
    return [(share(0, y_score < t), share(1, y_score >= t)) for t in thresholds]


def area_between(points, start, end):
    total = 0
    for (x0, y0), (x1, y1) in pairwise(points):
        a, b = np.clip(sorted([float(x0), float(x1)]), start, end)
        if b > a:
            total += (b - a) * float(y0 + (y1 - y0) * ((a + b) / 2 - x0) / (x1 - x0))
    return total


@pytest.mark.parametrize("seed", range(30))
def test_values(seed):
    metrics = pytest.importorskip("sklearn.metrics")
    rows = random_rows(seed)
    (y, s, w), points = rows.values(), roc_points(**rows)
    table, band, decided = (
        gz.ScoreTable.from_rows(**rows),
        gz.Band(0.5, 0.6),
        (s < 0.5) | (s >= 0.6),
    )
    decisions = {"y_true": y[decided], "y_pred": s[decided] >= 0.6, "sample_weight": w[decided]}
    treated = w * (s >= 0.4)
    expected = {
        stats.AveragePrecision(): metrics.average_precision_score(y, s, sample_weight=w),
        stats.PartialAuc(sp=(0.7, 1), corrected=True): metrics.roc_auc_score(
            y, s, sample_weight=w, max_fpr=0.3
        ),
        stats.PartialAuc(sp=(0.85, 0.3)): area_between(points, 0.3, 0.85),
        stats.PartialAuc(sn=(0.3, 0.85)): area_between([p[::-1] for p in points], 0.3, 0.85),
        stats.NetBenefit(0.4): (treated @ y - treated @ (1 - y) * 0.4 / 0.6) / w.sum(),
    }
    for target in (0, 0.5, 0.8, 1):
        expected[stats.SensitivityAt(target)] = max(sn for sp, sn in points if float(sp) >= target)
        expected[stats.SpecificityAt(target)] = max(sp for sp, sn in points if float(sn) >= target)
    if len(set(decisions["y_true"])) == len(set(decisions["y_pred"])) == 2:
        expected[stats.FScore(2)] = metrics.fbeta_score(**decisions, beta=2)
        expected[stats.Mcc()] = metrics.matthews_corrcoef(**decisions)
    result = gz.evaluate(band, **rows, statistics={repr(each): each for each in expected})
    for statistic, value in expected.items():
        assert statistic.compute(table, band) == pytest.approx(float(value), abs=1e-12), statistic
        assert result[repr(statistic)].estimate == pytest.approx(float(value), abs=1e-12)


ALL = {
    "ap": stats.AveragePrecision(),
    "sp area": stats.PartialAuc(sp=(0.8, 1)),
    "sn area": stats.PartialAuc(sn=(0.6, 0.9), corrected=True),
    "sn at": stats.SensitivityAt(0.8),
    "sp at": stats.SpecificityAt(0.8),
    "f": stats.FScore(0.5),
    "mcc": stats.Mcc(),
    "benefit": stats.NetBenefit(0.3),
}


class InPython(stats.Statistic):
    def __init__(self, inner):
        self.inner = inner

    def compute(self, table, band):
        return self.inner.compute(table, band)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("choice", [gz.Band(0.5, 0.6), gz.Budget(0.2)])
def test_rust_measures_each_resample_as_its_table_is_measured(choice, seed):
    rows = random_rows(seed)
    clusters = np.arange(len(rows["y_true"])) // (1 + seed % 2)
    both = ALL | {f"{name} again": InPython(each) for name, each in ALL.items()}
    result = gz.bootstrap_ci(
        choice, **rows, clusters=clusters, statistics=both, num_bootstrap=40, rng=0
    )
    has_band = ~np.isnan(result["prevalence"].distribution)
    for name in ALL:
        fused, in_python = (result[key].distribution[has_band] for key in (name, f"{name} again"))
        np.testing.assert_allclose(fused, in_python, atol=1e-12, err_msg=name)


@pytest.mark.parametrize("method", ["auto", "percentile", "basic", "bca"])
def test_a_perfect_score_has_room_below_and_none_above(method):
    rows = {"y_true": [0] * 30 + [1] * 30, "y_score": np.linspace(0.01, 0.99, 60)}
    result = gz.bootstrap_ci(gz.Band(0.5, 0.5), **rows, statistics=ALL, method=method, rng=0)
    for name in ALL.keys() - {"benefit"}:
        (least, greatest), each = ALL[name].bounds, result[name]
        assert (each.estimate, each.high) == pytest.approx((greatest, greatest))
        assert least <= each.low < greatest - 0.05 * (greatest - least), name


def test_the_bounds_are_what_the_worst_and_the_best_scores_give():
    worst = gz.ScoreTable.from_rows(y_true=[1, 0], y_score=[0, 1])
    for name in ("sp area", "sn area", "mcc", "f"):
        assert ALL[name].compute(worst, gz.Band(0.5, 0.5)) == pytest.approx(ALL[name].bounds[0])


@pytest.mark.parametrize("name", ["f", "mcc", "benefit"])
def test_closed_forms_agree_with_resampling_in_a_large_study(name):
    rows = binormal(20_000)
    rows["y_score"] = 1 / (1 + np.exp(1 - rows["y_score"]))
    given = {
        "statistics": {name: ALL[name]},
        "weights": 1 + np.arange(20_000) % 3,
        "confidence_level": 0.9,
    }
    closed = gz.evaluate(gz.Band(0.3, 0.5), **rows, **given)[name]
    resampled = gz.bootstrap_ci(gz.Band(0.3, 0.5), **rows, **given, method="bca", rng=0)[name]
    tolerance = 0.05 * (closed.high - closed.low)
    assert (closed.low, closed.high) == pytest.approx(
        (resampled.low, resampled.high), abs=tolerance
    )


def test_a_tuned_bands_statistics_allow_for_optimism():
    rows, added = binormal(60), {"mcc": stats.Mcc(), "own": InPython(stats.Mcc())}
    tuned = gz.bootstrap_ci(gz.Budget(0.4), **rows, statistics=added, rng=0)
    assert (
        tuned["mcc"].apparent == gz.evaluate(tuned.band, **rows, statistics=added)["mcc"].estimate
    )
    table, bands = (
        gz.ScoreTable.from_rows(**rows),
        (tuned[k].distribution for k in ("lower", "upper")),
    )
    on_original = [stats.Mcc().compute(table, band) for band in map(gz.Band, *bands)]
    optimism = np.mean(tuned["mcc"].distribution - on_original)
    for each in tuned["mcc"], tuned["own"]:
        assert each.estimate == pytest.approx(each.apparent - optimism)
        assert each.low < np.quantile(each.distribution, 0.025) - optimism


def test_no_band_is_needed_for_an_auroc():
    rows = binormal(200)
    for call, options in ((gz.evaluate, {}), (gz.bootstrap_ci, {"rng": 0})):
        bare, with_band = call(**rows, **options), call(gz.Band(0, 1), **rows, **options)
        assert dict(bare) == {name: with_band[name] for name in ("prevalence", "auroc")}
        assert (bare.band, bare.table, json.loads(bare.to_json())["table"]) == (None, None, None)
        assert "empty-zone" not in bare.note_codes


def test_what_moves_in_jumps_has_no_interval_on_a_scale_of_levels():
    rows = {"y_true": [0, 1, 1, 0, 1] * 20, "y_score": [1, 2, 3, 2, 1] * 20}
    added = {name: ALL[name] for name in ("ap", "sn at")}
    result = gz.evaluate(**rows, statistics=added)
    assert (result["ap"].method, result["sn at"].method) == ("boyd", "withheld")
    assert "no interval holds for sn at. Use an area" in result.notes[0]


def test_labels():
    assert [each.label for each in ALL.values()] == [
        "Average precision",
        "Partial AUC, specificity 80% to 100%",
        "Corrected partial AUC, sensitivity 60% to 90%",
        "Sensitivity at 80% specificity",
        "Specificity at 80% sensitivity",
        "F0.5 score, determinate cases",
        "Matthews correlation, determinate cases",
        "Net benefit at a risk of 30%",
    ]


def test_proportions_have_their_counts():
    counts = {"tn": 16, "indet_neg": 49, "fp": 7, "fn": 4, "indet_pos": 21, "tp": 16}
    result = gz.evaluate(counts=counts, prevalence=0.1)
    found = {name: (each.numerator, each.denominator) for name, each in result.items()}
    assert (found["sn"], found["prevalence_indet"]) == ((16, 20), (21, 70))
    assert found["lr_pos"] == found["ppv"] == found["accuracy_at_prevalence"] == (None, None)
    assert next(line for line in repr(result).splitlines() if line.startswith("sn ")).endswith(
        "16/20"
    )
    rows = {"y_true": [1, 1, 0], "y_score": [0, 1, 0], "weights": [0.5, 0.25, 1]}
    each = gz.bootstrap_ci(gz.Band(1, 1), **rows, rng=0)["sn"]
    assert (each.numerator, each.denominator) == (0.25, 0.75)


ROWS = {"y_true": [0, 1], "y_score": [1, 2]}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gz.evaluate(counts=[1] * 6)["precision"], "calls precision is 'ppv' here"),
        (lambda: gz.evaluate(counts=[1] * 6)["Recall"], "calls recall is 'sn_itd' here"),
        (lambda: gz.evaluate(**ROWS, statistics={"p": "precision"}), "precision is 'ppv'"),
        (lambda: gz.evaluate(**ROWS, statistics=[stats.Mcc()]), "pass a dict of names"),
        (lambda: gz.evaluate(**ROWS, statistics={"m": stats.Mcc}), r"is a class; pass Mcc\("),
        (lambda: gz.evaluate(**ROWS, statistics={"sn": stats.Mcc()}), "has the key 'sn'"),
        (lambda: gz.evaluate(**ROWS, statistics={"m": stats.Mcc()}), "needs decisions"),
        (lambda: gz.bootstrap_ci(**ROWS, statistics={"m": stats.Mcc()}), "needs decisions"),
        (lambda: gz.bootstrap_ci(**ROWS, statistics={"n": ALL["benefit"]}), "needs probabilities"),
        (
            lambda: gz.bootstrap_ci(**ROWS, prevalence=0.1),
            "prevalence applies only to the statistics",
        ),
        (lambda: gz.evaluate(counts=[1] * 6, statistics={"n": ALL["benefit"]}), "needs scores"),
        (lambda: stats.PartialAuc(), "either sp or sn"),
        (lambda: stats.PartialAuc(sp=0.9), r"sp = 0.9; pass a range"),
        (lambda: stats.PartialAuc(sn=(90, 100)), "sn = 90.0; pass a fraction"),
        (lambda: stats.FScore(0), "beta = 0.0"),
        (lambda: stats.NetBenefit(1), "t = 1.0"),
    ],
)
def test_errors(call, message):
    with pytest.raises((ValueError, KeyError), match=message):
        call()
