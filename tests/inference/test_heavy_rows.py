"""Which zones `method="auto"` takes to be free of heavy rows."""

import numpy as np
import pytest

import grayzone as gz

Z2 = 1.959963984540054**2


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(("between", "is_light"), [(49, False), (50, True)])
def test_an_empty_zone_is_light_only_far_from_the_heavy_rows(label, side, between, is_light):
    """Of 100 rows, 20 are heavy. Shuffled, they would all miss 50 rows once in 1.05 million."""
    weights = np.repeat([1, 10, 1], [80 - between, 20, between])
    band = gz.Band(100, 200) if side == 1 else gz.Band(-200, -100 + 0.5)
    rows = {"y_true": [label] * 100, "y_score": side * np.arange(100), "weights": weights}
    found = gz.evaluate(band, **rows, method="auto")[
        "indet_frac_pos" if label else "indet_frac_neg"
    ]
    unseen = 1 if is_light else np.sum(weights**2) / weights.sum()
    assert found.high == pytest.approx(Z2 / (Z2 + weights.sum() / unseen))


@pytest.mark.parametrize(("beyond", "is_light"), [(0, False), (5, True)])
def test_a_zones_own_rows_count_with_those_up_to_the_nearest_heavy_one(beyond, is_light):
    """The indeterminate zone has 45 light rows of 100, and there are heavy rows on both sides."""
    weights = np.repeat([10, 1, 2, 1, 10], [10, 5 + 44, 1, 30, 10])
    start = 10 + beyond
    rows = {"y_true": [1] * 100, "y_score": np.arange(100), "weights": weights}
    found = gz.evaluate(gz.Band(start, start + 45), **rows, method="auto")["indet_frac_pos"]
    shares, inside = weights / weights.sum(), np.isin(np.arange(100), range(start, start + 45))
    p, variance = found.estimate, shares**2 @ (inside - found.estimate) ** 2
    unit, credit = shares @ shares, np.sum(shares**4) / (shares @ shares) ** 2
    cases = (
        p * (1 - p) / variance if is_light else (p * (1 - p) + credit) / (variance + credit * unit)
    )
    assert (found.high - p) ** 2 == pytest.approx(Z2 * found.high * (1 - found.high) / cases)


def test_a_small_zone_of_light_rows_proves_nothing():
    weights = np.repeat([1, 10, 1], [40, 20, 40])
    rows = {"y_true": [1] * 100, "y_score": np.arange(100), "weights": weights}
    for band, name in (gz.Band(3, 3), "sn_rule_out"), (gz.Band(97, 97), "sn_itd"):
        found = gz.evaluate(band, **rows, method="auto")[name]
        assert found.high - found.low > 0.09
