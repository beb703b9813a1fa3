import decimal
import re
from decimal import Decimal

import numpy as np
import pytest

import calibration_cases as cases
import grayzone as gz

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def forecasts(rows, power=1.0, seed=0):
    rng = np.random.default_rng(seed)
    p = rng.beta(5, 1.5, rows)
    return {"y_true": rng.random(rows) < p**power, "y_prob": p}


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_bins_agree_with_scikit_learn(strategy):
    calibration = pytest.importorskip("sklearn.calibration")
    data = forecasts(1001, 1.5)
    table = gz.reliability(**data, num_bins=10, strategy=strategy)
    accuracy, confidence = calibration.calibration_curve(**data, n_bins=10, strategy=strategy)
    # scikit-learn puts a value that lies on an edge into the lower bin.
    tolerance = 1e-12 if strategy == "uniform" else 0.015
    np.testing.assert_allclose(table.accuracy[table.count > 0], accuracy, atol=tolerance)
    np.testing.assert_allclose(table.confidence[table.count > 0], confidence, atol=tolerance)
    assert table.mce == pytest.approx(np.abs(accuracy - confidence).max(), abs=tolerance)


def test_intervals_and_regression_agree_with_statsmodels():
    sm = pytest.importorskip("statsmodels.api")
    data = forecasts(800, 1.5)
    table, y = gz.reliability(**data, num_bins=3, confidence_level=0.9), data["y_true"] * 1.0
    limits = sm.stats.proportion_confint(table.accuracy * table.count, table.count, 0.1, "wilson")
    np.testing.assert_allclose([table.accuracy_low, table.accuracy_high], limits, atol=1e-12)
    logit, family = np.log(data["y_prob"] / (1 - data["y_prob"])), sm.families.Binomial()
    both = sm.GLM(y, sm.add_constant(logit), family).fit().params
    alone = sm.GLM(y, np.ones(800), family, offset=logit).fit().params
    found = [table.intercept, table.slope, table.intercept_in_the_large]
    np.testing.assert_allclose(found, [*both, *alone], atol=1e-7)


@pytest.mark.parametrize("rows", [30, 300, 5000])
def test_the_floor_is_the_mean_ece_of_calibrated_outcomes(rows):
    data, rng = forecasts(rows), np.random.default_rng(1)
    p = data["y_prob"]
    simulated = np.mean([cases.binned_error(rng.random(rows) < p, p, 15) for _ in range(600)])
    assert gz.reliability(**data).ece_floor == pytest.approx(simulated, rel=0.04)


@pytest.mark.parametrize("power", [1.0, 1.1])
def test_debiasing_moves_towards_the_truth(power):
    p = forecasts(10**6)["y_prob"]
    truth = np.mean(p - p**power)
    tables = [gz.reliability(**forecasts(500, power, seed)) for seed in range(150)]
    plain, debiased = np.mean([(t.ece, t.ece_debiased) for t in tables], axis=0)
    assert abs(debiased - truth) < 0.7 * abs(plain - truth)


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_whole_weights_give_the_estimates_of_repeated_rows(strategy):
    data, weights = forecasts(200, 2), np.random.default_rng(0).integers(0, 4, 200)
    weighted = gz.reliability(**data, weights=weights, strategy=strategy)
    repeated = gz.reliability(**{k: v.repeat(weights) for k, v in data.items()}, strategy=strategy)
    for name in ("edges", "count", "accuracy", "ece", "mce", "slope", "intercept"):
        np.testing.assert_allclose(getattr(weighted, name), getattr(repeated, name), atol=1e-8)


def test_the_scale_of_weights_does_not_narrow_intervals():
    plain, scaled = (gz.reliability(**forecasts(99), weights=w) for w in (None, np.full(99, 1e200)))
    np.testing.assert_allclose(scaled.accuracy_low, plain.accuracy_low)
    assert scaled.ece_floor == pytest.approx(plain.ece_floor)


def test_float32_probabilities_are_binned_in_their_own_precision():
    table = gz.reliability(y_true=[1, 1, 1], y_prob=np.float32([0.7, 0.9, 1]), num_bins=10)
    assert table.count[7:].tolist() == [1, 0, 2]


def test_certain_or_separable_predictions_have_no_slope():
    table = gz.reliability(y_true=[0, 0, 1, 1], y_prob=[0, 0.4, 0.6, 1])
    assert (np.isnan(table.slope), table.num_certain, table.ece) == (True, 2, pytest.approx(0.2))


def test_top_label_gives_the_ece_of_the_logits():
    labels, logits = cases.drawn(500, 6, dtype=float)
    table = gz.reliability(**gz.top_label(y_true=labels, y_prob=cases.softmax(logits)))
    assert table.ece == pytest.approx(gz.expected_calibration_error(15, logits, labels))
    with pytest.raises(ValueError, match="is not 1"):
        gz.top_label(y_true=[0], y_prob=[[0.9, 0.9]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y_prob": [0.5, 1.5]}, r"y_prob\[1\] = 1.5"),
        ({"y_true": [1, 2]}, "y_true holds 1, 2"),
        ({"weights": [1, -1]}, "negative"),
        ({"strategy": "equal"}, "'uniform', 'quantile'"),
        ({"confidence_level": 95}, "confidence_level = 95"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        gz.reliability(**{"y_true": [0, 1], "y_prob": [0.5, 0.6], **change})


@pytest.mark.parametrize("counts", [[1], [1, 2, 3], [2, 3], [0, 6, 10, 15], [4999, 7001]])
@pytest.mark.parametrize("scale", [1, 2, 0.5, 0.1, 1 / 3, np.pi, 1e-200, 1e200])
def test_quantile_bins_count_weights_as_repeats_of_their_common_unit(counts, scale):
    for rows in range(4, 24):
        data, repeats = forecasts(rows), np.resize(counts, rows)
        ordered = np.sort(data["y_prob"].repeat(repeats))
        expected = ordered[[round((len(ordered) - 1) * k / 4) for k in range(5)]]
        given = [repeats * scale]
        if max(counts) < 100 and 1e-9 < scale < 1e9:
            given.append(np.float32(given[0]))
        for weights in given:
            table = gz.reliability(**data, weights=weights, num_bins=4, strategy="quantile")
            assert table.edges.tolist() == expected.tolist()


@pytest.mark.parametrize("scale", [1, 0.1, 7, 1e-200, 1e200])
def test_weights_with_no_common_unit_give_weighted_quantiles(scale):
    p, weights = np.sort(forecasts(50)["y_prob"]), np.random.default_rng(1).random(50)
    weights[[0, -1]] = 1e-20
    inner = [p[np.cumsum(weights) > weights.sum() * k / 7][0] for k in range(1, 7)]
    table = gz.reliability(
        y_true=p > 0.8, y_prob=p, weights=weights * scale, num_bins=7, strategy="quantile"
    )
    assert table.edges.tolist() == [p[0], *inner, p[-1]]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("bins", [1, 3, 10, 15, 49, 100, 1000, 99_991])
def test_uniform_edges_enclose_what_each_bin_holds(bins, dtype):
    marks = (np.arange(bins + 1) / bins).astype(dtype)
    bits = marks.view(f"i{marks.itemsize}")
    p = np.concatenate([(bits + step).clip(0, bits[-1]).view(dtype) for step in range(-3, 4)])
    table = gz.reliability(y_true=np.ones(len(p)), y_prob=p, num_bins=bins)
    number = np.minimum(np.floor(p * dtype(bins)), bins - 1).astype(int)
    assert table.count.tolist() == np.bincount(number).tolist()
    assert np.all(table.edges[number] <= p)
    assert np.all((p < table.edges[number + 1]) | (p == 1))
    assert (table.edges[0], table.edges[-1], table.edges.dtype) == (0, 1, np.float64)


def test_a_probability_that_rounds_down_a_bin_is_below_the_next_edge():
    table = gz.reliability(y_true=[1], y_prob=[0.29], num_bins=100)
    assert (table.count[28], table.edges[29]) == (1, 0.29000000000000004)


def decimal_root(falling, reach):
    low, high = Decimal(-reach), Decimal(reach)
    while high - low > 1e-13:
        middle = (low + high) / 2
        low, high = (middle, high) if falling(middle) > 0 else (low, middle)
    return low


def decimal_fit(y, p, weights):
    """Intercept, slope and intercept in the large, by bisection with 200 digits."""
    with decimal.localcontext(prec=200):
        logits = [(Decimal(each) / (1 - Decimal(each))).ln() for each in p]

        def residuals(a, b):
            # Only the sum with 1 needs all the digits.
            odds = [(-a - b * z).exp(decimal.Context(prec=25)) for z in logits]
            return [
                Decimal(w) * (k - 1 / (1 + o)) for k, o, w in zip(y, odds, weights, strict=True)
            ]

        def intercept(b):
            return decimal_root(lambda a: sum(residuals(a, b)), 1000 * (1 + abs(b)))

        def slope_score(b):
            return sum(r * z for r, z in zip(residuals(intercept(b), b), logits, strict=True))

        slope = decimal_root(slope_score, 100) if len(y) > 2 else None
        return [float(x) for x in (intercept(slope), slope)] if slope else [np.nan] * 2, float(
            intercept(1)
        )


@pytest.mark.parametrize(
    ("y", "p", "weights"),
    [
        ([0, 1], [2e-14, 0.99999999], [1, 1]),
        ([1, 0], [2e-14, 0.99999999], [1, 1]),
        ([1, 0], [1e-100, 1 - 1e-16], [1, 1]),
        ([0, 1], [5e-324, 1 - 1e-16], [1, 1]),
        ([0, 1], [5e-324, 1e-320], [1, 1]),
        ([0, 1], [0.3, 0.6], [1, 1e-30]),
        ([0, 1, 0, 1], [1e-300, 1e-200, 1e-100, 1 - 1e-16], [1, 1, 1, 1]),
        ([0, 1, 0, 1], [1e-300, 0.5, 0.5000001, 1 - 1e-16], [1, 1, 1, 1]),
        ([1, 0, 1, 0], [1e-40, 1e-30, 1 - 1e-12, 1 - 1e-15], [1, 2, 3, 4]),
        ([0, 1, 0, 1], [0.1, 0.3, 0.6, 0.9], [1, 1e-15, 1e-15, 1]),
    ],
)
def test_the_fit_is_found_at_extreme_logits_and_weights(y, p, weights):
    table = gz.reliability(y_true=y, y_prob=p, weights=weights)
    both, in_the_large = decimal_fit(y, p, weights)
    found = table.intercept, table.slope, table.intercept_in_the_large
    np.testing.assert_allclose(found, [*both, in_the_large], rtol=1e-7, atol=1e-9)


def test_two_opposite_cases_put_the_intercept_midway_between_their_logits():
    table = gz.reliability(y_true=[0, 1], y_prob=[2e-14, 0.99999999])
    assert table.intercept_in_the_large == pytest.approx(-np.log(2e-14 * 1e8) / 2)


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
@pytest.mark.parametrize("size", [3, 7, 10, 20])
def test_exact_calibration_shows_no_negative_error_and_no_signed_zero(size, strategy):
    hits = np.arange(1, size).repeat(size)
    y, p = np.tile(np.arange(size), size - 1) < hits, hits / size
    table = gz.reliability(y_true=y, y_prob=p, strategy=strategy)
    of_logits = gz.expected_calibration_error(15, np.log(np.c_[1 - p, p]), y.astype(int))
    of_logs = gz.expected_calibration_error_quantiles(y, np.log(p))[0]
    for error in (table.ece, table.mce, table.ece_debiased, of_logits, of_logs):
        assert 0 <= error < 1e-15
    assert re.search(r"Slope 1\.000 \(.*\), intercept 0\.000 \(", repr(table))
