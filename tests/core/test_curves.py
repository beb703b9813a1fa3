"""Curves and their bands, paired P values, and the additions to calibration."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.optimize import isotonic_regression
from scipy.special import expit, logit, ndtr, ndtri

import grayzone as gz
from helpers import binormal

KINDS = "roc", "precision_recall", "net_benefit", "calibration"
SEEDED = {"num_bootstrap": 200, "rng": 0}


def risks(count, seed=0, decimals=12):
    """Perfectly calibrated."""
    rows = binormal(count, seed=seed)
    return rows | {"y_score": expit(1.2 * (rows["y_score"] - 0.6) + logit(0.3)).round(decimals)}


def truth(kind, x):
    if kind == "roc":
        return ndtr(1.2 + ndtri(x))
    if kind == "precision_recall":
        x = np.maximum(x, 1e-9)
        return 0.3 * x / (0.3 * x + 0.7 * ndtr(ndtri(x) - 1.2))
    cut = (logit(x) - logit(0.3)) / 1.2 + 0.6
    return x if kind == "calibration" else 0.3 * ndtr(1.2 - cut) - 0.7 * ndtr(-cut) * x / (1 - x)


@pytest.mark.parametrize("decimals", [1, 12])
def test_estimates(decimals):
    metrics = pytest.importorskip("sklearn.metrics")
    rows = risks(200, decimals=decimals) | {"weights": 1 + np.arange(200) % 3}
    y, s, w = rows.values()

    def curve(kind, x):
        return gz.bootstrap_curve(kind, **rows, x=x, **SEEDED).estimate

    fpr, tpr, _ = metrics.roc_curve(y, s, sample_weight=w)
    x = np.linspace(0.0013, 0.9987, 50)
    np.testing.assert_allclose(curve("roc", x), np.interp(x, fpr, tpr), atol=1e-12)
    np.testing.assert_allclose(curve("roc", fpr), [tpr[fpr == f].max() for f in fpr], atol=1e-12)
    precision, recall, _ = (
        a[-2::-1] for a in metrics.precision_recall_curve(y, s, sample_weight=w)
    )
    best = [precision[recall == r].max() for r in recall[recall > 0]]
    np.testing.assert_allclose(curve("precision_recall", recall[recall > 0]), best, atol=1e-12)
    benefit = [np.average((s >= t) * (y - (1 - y) * t / (1 - t)), weights=w) for t in x]
    np.testing.assert_allclose(curve("net_benefit", x), benefit, atol=1e-12)
    fitted = pytest.importorskip("sklearn.isotonic").IsotonicRegression(out_of_bounds="clip")
    np.testing.assert_allclose(curve("calibration", x), fitted.fit(s, y, w).predict(x), atol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_a_band_holds_the_whole_curve_and_is_not_idly_wide(kind):
    held, widths, errors = [], [], []
    for seed in range(60):
        curve = gz.bootstrap_curve(kind, **risks(1000, seed), x=np.arange(1, 80) / 100, **SEEDED)
        true = truth(kind, curve.x)
        held.append(np.all((curve.low <= true + 1e-12) & (true <= curve.high + 1e-12)))
        errors.append(curve.estimate - true)
        widths.append(np.median(curve.high - curve.low))
    assert np.mean(held) >= 0.9
    # A band that knew each point's true spread would reach about 3 standard deviations each way.
    assert np.mean(widths) < 1.5 * 6 * np.median(np.std(errors, axis=0))


def test_a_band_holds_the_drop_in_precision_where_a_tie_ends():
    # The top score has 38% of the positives, and a precision of 0.85.
    means = [[1100, 1270, 520, 60, 2], [0, 0.5, 5.5, 12.6, 11.4]]
    rng, held = np.random.default_rng(0), []
    for _ in range(300):
        counts = rng.poisson(means).ravel()
        y, score = np.divmod(np.repeat(np.arange(10), counts), 5)
        curve = gz.bootstrap_curve("precision_recall", y_true=y, y_score=score, **SEEDED)
        held.append(curve.high[38] >= 11.4 / 13.4)
    assert np.mean(held) >= 0.975


def test_a_pointwise_roc_band_has_the_textbook_width():
    curve = gz.bootstrap_curve(
        "roc", **binormal(50_000), x=[0.3], simultaneous=False, confidence_level=0.9, rng=0
    )
    z = ndtri(0.3)
    sn, slope = ndtr(1.2 + z), np.exp(-1.2 * z - 0.72)
    error = np.sqrt(sn * (1 - sn) / 15_000 + slope**2 * 0.21 / 35_000)
    assert curve.high - curve.low == pytest.approx(2 * 1.645 * error, rel=0.12)
    assert "90% pointwise band" in repr(curve)


@pytest.mark.parametrize("kind", KINDS)
def test_each_option_does_its_part(kind):
    rows = risks(600, decimals=2)

    def width(**options):
        curve = gz.bootstrap_curve(kind, **(rows | options), num_bootstrap=3000, rng=0)
        return np.median(curve.high - curve.low)

    plain, tripled = width(), {name: np.repeat(column, 3) for name, column in rows.items()}
    assert width(simultaneous=False) < 0.85 * plain
    assert width(confidence_level=0.8) < 0.95 * plain
    assert width(**tripled) < 0.8 * plain
    assert width(**tripled, clusters=np.arange(1800) // 3) == pytest.approx(plain, rel=0.12)
    assert width(weights=np.random.default_rng(0).lognormal(0, 1.3, 600)) > 1.15 * plain
    curve = gz.bootstrap_curve(kind, **rows, **SEEDED)
    assert curve == gz.bootstrap_curve(kind, **rows, **SEEDED, executor=ThreadPoolExecutor(2))
    for same in ({"table": gz.ScoreTable.from_rows(**rows)}, rows | {"weights": np.full(600, 0.1)}):
        other = gz.bootstrap_curve(kind, **same, **SEEDED)
        np.testing.assert_allclose([other.low, other.high], [curve.low, curve.high], atol=1e-9)
    sampled = gz.bootstrap_curve(kind, **rows, strata=rows["y_true"], **SEEDED)
    assert ("sampled-prevalence" in sampled.note_codes) == (kind != "roc")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scores", [[0.5] * 4, [0, 0, 1, 1], [1, 1, 0, 0], [0.1, 0.3, 0.2, 0.4]])
def test_tiny_studies_have_limits(kind, scores):
    curve = gz.bootstrap_curve(kind, y_true=[0, 0, 1, 1], y_score=scores, **SEEDED)
    assert np.all((curve.low <= curve.estimate) & (curve.estimate <= curve.high))
    assert np.median(curve.high - curve.low) > 0.4


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("pr", {}, "kind = 'pr'; pass one of 'roc', 'precision_recall'"),
        ("roc", {"y_true": [1, 1]}, "a ROC curve needs both classes"),
        ("calibration", {"y_score": [0, 3]}, "calibration needs probabilities"),
        ("net_benefit", {"x": [0.5, 1]}, "x holds 1"),
        ("roc", {"x": [0.5, 0.1]}, r"x\[1\] = 0.1 is below the one before it"),
        ("roc", {"x": [5]}, r"x\[0\] = 5.0 is not a share"),
        ("roc", {"x": []}, "x has 0 points"),
        ("roc", {"num_bootstrap": 10**6}, "this curve takes at most"),
    ],
)
def test_errors(kind, options, message):
    with pytest.raises(ValueError, match=message):
        gz.bootstrap_curve(kind, **{"y_true": [0, 1], "y_score": [0, 1]} | options)


@pytest.mark.parametrize("method", ["auto", "percentile", "basic", "bca"])
def test_a_p_value_is_the_level_at_which_the_interval_reaches_zero(method):
    rows, band = binormal(300), gz.Band(0.3, 0.9)
    a = rows.pop("y_score")
    rows |= {"y_score_a": a, "y_score_b": a + np.random.default_rng(1).normal(0, 0.5, 300)}
    options = {"statistics": {"ap": gz.stats.AveragePrecision()}, "method": method, "rng": 0}
    result = gz.bootstrap_difference(band, band, **rows, **options)
    for each in result.values():
        assert (each.p_value < 0.05) == (each.low > 0 or each.high < 0)
    for name in ("auroc", "ap"):
        again = gz.bootstrap_difference(
            **rows, **options, confidence_level=1 - result[name].p_value
        )
        assert min(abs(again[name].low), abs(again[name].high)) < 1e-4
        assert again[name].p_value == pytest.approx(result[name].p_value, rel=0.01)
    assert ndtri(result["auroc"].p_value / 2) == pytest.approx(
        ndtri(gz.delong_test(**rows).p_value / 2), abs=0.3
    )
    assert repr(result).splitlines()[0].endswith("  P")


def test_p_values_at_their_ends():
    y, s = binormal(400, shift=3).values()
    same = gz.bootstrap_difference(y_true=y, y_score_a=s, y_score_b=s, **SEEDED)
    opposite = gz.bootstrap_difference(
        y_true=y, y_score_a=-s, y_score_b=s, low_is_positive=False, method="percentile", **SEEDED
    )
    assert (same["auroc"].p_value, opposite["auroc"].p_value) == (1, 2 / 201)
    assert repr(opposite["auroc"]).endswith("p <= 0.00995")
    assert repr(opposite).splitlines()[1].endswith("  <= 0.010")
    with pytest.raises(ValueError, match="pass both, or neither"):
        gz.bootstrap_difference(gz.Band(0, 1), y_true=y, y_score_a=s, y_score_b=s)


@pytest.mark.parametrize("method", ["auto", "bca"])
def test_calibration_before_and_after(method):
    y, after = risks(3000).values()
    before, options = expit(logit(after) + 0.8), {"y_true": y, "method": method, "rng": 0}
    change = gz.bootstrap_calibration(y_prob=after, baseline=before, **options)
    own = [gz.bootstrap_calibration(y_prob=p, **options) for p in (after, before)]
    for name, each in change.items():
        assert each.estimate == pytest.approx(own[0][name].estimate - own[1][name].estimate)
        assert (each.high < 0, each.p_value < 0.002) == (True, True)
    gains = (y - after) ** 2 - (y - before) ** 2
    width = change["brier"].high - change["brier"].low
    assert width == pytest.approx(2 * 1.96 * gains.std() / 3000**0.5, rel=0.08)
    nothing = gz.bootstrap_calibration(y_prob=after, baseline=after, **options)
    assert [each.p_value for each in nothing.values()] == [1, 1]


@pytest.mark.parametrize("weights", [None, 0.1 + np.arange(500) % 4])
def test_the_brier_decomposition_and_the_regressions_limits(weights):
    api = pytest.importorskip("statsmodels.api")
    y, p = risks(500, decimals=2).values()
    p = p.clip(0.01) ** 0.8
    found = gz.reliability(y_true=y, y_prob=p, weights=weights, confidence_level=0.9)
    w, places = np.ones(500) if weights is None else weights, np.unique(p, return_inverse=True)[1]
    pooled = np.bincount(places, w)
    q = isotonic_regression(np.bincount(places, w * y) / pooled, weights=pooled).x[places]
    given, best, flat = (
        np.average((y - v) ** 2, weights=w) for v in (p, q, np.average(y, weights=w))
    )
    parts = found.brier, found.miscalibration, found.discrimination, found.uncertainty
    assert parts == pytest.approx((given, given - best, flat - best, flat), abs=1e-14)
    assert found.observed_to_expected == pytest.approx(w @ y / (w @ p))

    def limits(columns, **offset):
        model = api.GLM(y, columns, api.families.Binomial(), var_weights=w, **offset)
        return model.fit(cov_type="nonrobust" if weights is None else "HC0", tol=1e-13).conf_int(
            0.1
        )

    expected = np.r_[limits(api.add_constant(logit(p))), limits(np.ones(500), offset=logit(p))]
    names = "intercept", "slope", "intercept_in_the_large"
    ends = [[getattr(found, f"{name}_{end}") for end in ("low", "high")] for name in names]
    np.testing.assert_allclose(ends, expected, rtol=1e-6)
    assert f"Slope {found.slope:.3f} ({ends[1][0]:.3f} to {ends[1][1]:.3f})" in repr(found)
    if weights is None:
        wilson = api.stats.proportion_confint(y.sum(), 500, 0.1, "wilson")
        ratios = found.observed_to_expected_low, found.observed_to_expected_high
        np.testing.assert_allclose(ratios, wilson / p.mean())


@pytest.mark.parametrize("method", ["auto", "percentile"])
@pytest.mark.parametrize("cases", [1, 2, 3])
def test_a_few_cases_that_all_favour_one_model_prove_nothing(cases, method):
    y, band = np.arange(50) < cases, gz.Band(0.5, 0.5)
    alarms = np.arange(50) >= 45
    rows = {"y_true": y, "y_score_a": y | alarms, "y_score_b": alarms}
    added = {"mcc": gz.stats.Mcc()}
    result = gz.bootstrap_difference(band, band, **rows, statistics=added, method=method, rng=0)
    assert result["sn"].p_value == 2 / 2**cases
    assert result["auroc"].p_value > 0.05
    assert result["mcc"].p_value > 0.05 if method == "auto" else "few-cases" in result.note_codes
