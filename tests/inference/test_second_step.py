"""`evaluate(..., then=)`: a band, and a second test for the rows that it leaves open."""

import numpy as np
import pytest

import grayzone as gz

BAND = gz.Band(0, 1.2)


def rows(size=300, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.random(size) < 0.4
    second = gz.Band(0.4, 0.8).decide(rng.normal(size=size) + 1.2 * y) * 1.0
    second[rng.random(size) < 0.1] = np.nan
    return {"y_true": y, "y_score": rng.normal(size=size) + 1.2 * y}, second


def final_calls(band, scores, second):
    """As scores that Band(0.5, 1.5) decides in the same way."""
    first = band.decide(scores)
    return np.take([0, 2, 1], np.where(first == 2, np.nan_to_num(second, nan=2), first).astype(int))


@pytest.mark.parametrize("design", ["", "weights", "clusters", "strata"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_pathway_is_the_test_that_its_final_calls_make(design, sign):
    data, second = rows()
    band = BAND if sign > 0 else gz.Band(-1.2, 0, low_is_positive=True)
    data["y_score"] *= sign
    more = {design: 1 + np.arange(300) // (100 if design == "strata" else 3)} if design else {}
    found = gz.evaluate(band, **data, **more, then=second, prevalence=0.1)
    calls = final_calls(band, data["y_score"], second)
    whole = gz.evaluate(
        gz.Band(0.5, 1.5), y_true=data["y_true"], y_score=calls, **more, prevalence=0.1
    )
    expected = {**whole, "referred": gz.evaluate(band, **data, **more)["indet_frac"]}
    assert found.keys() == expected.keys() - {"auroc"}
    for name, each in found.items():
        other = expected[name]
        assert (each.estimate, each.low, each.high) == pytest.approx(
            (other.estimate, other.low, other.high)
        )
    assert (found.band, found.table.tolist()) == (band, whole.table.tolist())


def test_a_tuned_pathway_is_corrected_towards_what_it_does_on_new_cases():
    population, later = rows(200_000, seed=99)
    errors = []
    for seed in range(100):
        data, second = rows(40, seed)
        found = gz.evaluate(gz.Budget(0.1), **data, then=second, num_bootstrap=50, rng=seed)
        calls = final_calls(found.band, population["y_score"], later)
        truth = np.mean((calls == 2 * population["y_true"])[calls != 1])
        each = found["accuracy"]
        errors.append(
            (each.apparent - truth, each.estimate - truth, each.low <= truth <= each.high)
        )
    apparent, corrected, covered = np.mean(errors, axis=0)
    assert abs(corrected) < 0.015 < apparent
    assert covered > 0.9


def test_resamples_of_a_pathway_have_the_binomial_spread():
    data, second = rows()
    found = gz.bootstrap_ci(BAND, **data, then=second, num_bootstrap=1000, rng=0)
    for each in found["referred"], found["sn"]:
        error = np.sqrt(each.estimate * (1 - each.estimate) / each.denominator)
        assert each.distribution.std() == pytest.approx(error, rel=0.1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"then": [3] * 300}, r"then\[0\] = 3 .*is not a call"),
        ({"then": [0, 1]}, "then"),
        ({"band": None}, "pass a band"),
        ({"statistics": {"ap": gz.stats.AveragePrecision()}}, "a pathway has none"),
    ],
)
def test_what_is_no_pathway_is_refused(changes, message):
    data, second = rows()
    with pytest.raises(ValueError, match=message):
        gz.evaluate(**{"band": BAND, **data, "then": second} | changes)
