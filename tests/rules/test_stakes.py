from itertools import combinations_with_replacement

import numpy as np
import pytest

import grayzone as gz
from helpers import binormal

ROWS = {"y_true": [0, 1, 0, 0, 1, 0, 1, 1], "y_score": range(1, 9)}
STAKES = [10, 20, 10, 10, 500, 300, 40, 40]
RULE = gz.Costs(fp=0.1, fn=1, indet=3, max_indet=0.25)
COST = {"cost": gz.stats.Cost(fp=0.1, fn=1, indet=3)}


def test_a_worked_example():
    band = gz.select_band(RULE, **ROWS, stakes=STAKES)
    assert band == gz.Band(4.5, 6.5)
    assert gz.evaluate(band, **ROWS, stakes=STAKES, statistics=COST)["cost"].estimate == 26 / 8
    tuned = gz.evaluate(RULE, **ROWS, stakes=STAKES, num_bootstrap=50, rng=0)
    assert (tuned.band, tuned["cost"].apparent) == (band, 26 / 8)


@pytest.mark.parametrize("seed", range(60))
def test_the_band_is_the_cheapest_of_all(seed):
    rng = np.random.default_rng(seed)
    y, weights = np.arange(25) % 3 == 0, rng.integers(1, 1 + 1 + 3 * (seed % 2), 25) / 10
    s, stakes = (rng.normal(size=25) + y).round(1), rng.lognormal(size=25).round(1)
    prevalence, is_low = [None, 0.1, None][seed % 3], seed % 5 == 0
    rule = gz.Costs(fp=1, fn=2, indet=0.6, max_indet=rng.uniform(0.1, 1), prevalence=prevalence)
    shares = weights / weights.sum()
    if prevalence:
        shares = weights * np.where(y, 0.1 / weights[y].sum(), 0.9 / weights[~y].sum())

    def cost(calls):
        if shares @ (calls == 2) > rule.max_indet:
            return np.inf
        return shares @ np.where(calls == 2, 0.6, (calls != y) * (1 + y) * stakes)

    rows = {"y_true": y, "y_score": -s if is_low else s, "weights": weights, "stakes": stakes}
    band = gz.select_band(rule, **rows, low_is_positive=is_low)
    pairs = combinations_with_replacement([*np.unique(s), np.inf], 2)
    least = min(cost(gz.Band(*pair).decide(s)) for pair in pairs)
    assert cost(band.decide(rows["y_score"])) == pytest.approx(least)
    priced = {"cost": gz.stats.Cost(fp=1, fn=2, indet=0.6)}
    result = gz.evaluate(band, **rows, statistics=priced, prevalence=prevalence)
    assert result["cost"].estimate == pytest.approx(least)


@pytest.mark.parametrize("targets", [None, gz.Targets(ppv=0.9, confidence=0.9)])
def test_equal_stakes_are_larger_costs(targets):
    rows = binormal(40_000, 2)
    staked = gz.select_band(
        gz.Costs(fp=1, fn=2, indet=1, targets=targets), **rows, stakes=np.full(40_000, 4)
    )
    assert staked == gz.select_band(gz.Costs(fp=4, fn=8, indet=1, targets=targets), **rows)


def test_each_resample_chooses_by_the_stakes_and_agrees_with_the_formula():
    rows = binormal(2000, 2) | {"clusters": np.arange(2000) // 2}
    rows["stakes"] = np.where(rows["y_true"], 100, 1) * np.random.default_rng(0).uniform(1, 2, 2000)
    tuned = gz.evaluate(gz.Costs(fp=1, fn=1), **rows, num_bootstrap=100, rng=0)
    assert (
        np.median(tuned["upper"].distribution)
        < 0
        < gz.select_band(gz.Costs(fp=1, fn=1), **binormal(2000, 2)).upper
    )
    assert tuned["cost"].estimate > tuned["cost"].apparent
    fixed = gz.bootstrap_ci(gz.Band(1, 1.5), **rows, statistics=COST, num_bootstrap=400, rng=0)[
        "cost"
    ]
    assert fixed.high - fixed.low == pytest.approx(3.92 * fixed.distribution.std(), rel=0.15)


def test_the_interval_seldom_misses_with_skewed_stakes_and_rare_errors():
    true = 0.02 * 0.0668072 * np.exp(0.5) + 0.98 * 0.1586553 * 0.1 * np.exp(0.5)
    covered = []
    for rng in map(np.random.default_rng, range(200)):
        y = rng.random(1000) < 0.02
        rows = {"y_true": y, "y_score": rng.normal(size=1000) + 2.5 * y}
        found = gz.evaluate(gz.Band(1, 1), **rows, stakes=rng.lognormal(size=1000), statistics=COST)
        covered.append(found["cost"].low <= true <= found["cost"].high)
    assert np.mean(covered) >= 0.93


@pytest.mark.parametrize("call", [gz.select_band, gz.evaluate])
@pytest.mark.parametrize(
    ("rule", "given", "words"),
    [
        (gz.Youden(), {}, "stakes price errors"),
        (RULE, {"stakes": [-1] * 8}, r"stakes\[0\] = -1.0 is negative"),
        (RULE, {"stakes": [np.nan] * 8}, "is missing"),
        (RULE, {"stakes": [1] * 7}, "stakes has shape"),
        (RULE, {"y_true": None, "y_score": None, "table": gz.ScoreTable.from_rows(**ROWS)}, "rows"),
    ],
)
def test_bad_input(call, rule, given, words):
    with pytest.raises(ValueError, match=words):
        call(rule, **ROWS | {"stakes": STAKES} | given)


def test_the_money_that_one_band_saves_over_another():
    rows, bands = binormal(20_000, 2), (gz.Band(0.5, 1.5), gz.Band(1, 1))
    y, s, stakes = *rows.values(), np.random.default_rng(1).uniform(10, 100, 20_000)
    pair = {"y_true": y, "y_score_a": s, "y_score_b": s, "stakes": stakes, "statistics": COST}
    found = gz.bootstrap_difference(*bands, **pair, num_bootstrap=20)["cost"]
    calls = (each.decide(s) for each in bands)
    a, b = (np.where(c == 2, 3, (c != y) * np.where(y, 1, 0.1) * stakes) for c in calls)
    assert found.estimate == pytest.approx(np.mean(a - b))
    assert found.high - found.low == pytest.approx(3.92 * np.std(a - b) / 20_000**0.5, rel=0.1)
