import numpy as np
import pytest
from scipy import stats

import grayzone as gz
import reference
from helpers import binormal


def problems():
    for kind in reference.KINDS:
        for seed in range(40):
            y, s, rng = reference.problem(kind, seed)
            w = rng.integers(0, 4, len(y)) if seed % 2 else np.ones(len(y), int)
            if len(set(y[w > 0])) == 2:
                yield y, s, w, rng


def figures(lower, upper, y, s, w):
    decisions = np.where(s < lower, 0, np.where(s >= upper, 1, 2))
    return gz.cms_to_stats(np.bincount(3 * y + decisions, w, 6))


def assert_is_the_row(rule, data, lower, upper):
    """The graph keeps the lowest of equal single thresholds, and the rule passes its negatives."""
    table = gz.ScoreTable.from_rows(**data)
    if lower == upper:
        positives_above = np.flatnonzero((table.scores >= lower) & (table.positives > 0))
        lower = upper = table.thresholds[min(positives_above, default=-1)]
    assert rule.choose(table) == gz.Band(lower, upper)


def test_a_budget_gives_the_graphs_point():
    for y, s, w, rng in problems():
        budget = rng.choice([0, 0.2, 0.4, 1])
        graph = reference.graph(reference.all_rows(reference.default_cuts(s, w), y, s, w))
        expected = [row for row in graph if row[4] <= budget][-1]
        assert_is_the_row(
            gz.Budget(budget), {"y_true": y, "y_score": s, "weights": w}, *expected[:2]
        )


@pytest.mark.parametrize("shift", [-1, 0, 0.3, 1.2, 4])
def test_leaps_over_a_long_walk_land_on_the_graph(shift):
    for seed in range(30):
        data = binormal(40 << seed % 13, shift, seed)
        data["y_score"] = data["y_score"].round(1 + seed % 7)
        data["weights"] = 1 + np.arange(len(data["y_true"])) % (1 + seed % 3)
        budgets = [0, 0.01, 0.2, 0.4, 0.9, 1]
        for budget, row in zip(
            budgets, gz.IndetSnEqSpGraph.build(**data).at_budget(budgets), strict=True
        ):
            assert_is_the_row(gz.Budget(budget), data, row.lower_thresh, row.upper_thresh)


@pytest.mark.parametrize(
    "names", [{"sn": "sn_rule_out", "sp": "sp_rule_in"}, {"npv": "npv", "ppv": "ppv"}]
)
def test_targets_give_the_narrowest_band_that_meets_them(names):
    outcomes = set()
    for y, s, w, rng in problems():
        targets = {name: rng.choice([0.3, 0.5, 0.75, 0.9, 1]) for name in names}

        def merit(found, targets=targets):
            if all(found[names[name]] >= target for name, target in targets.items()):
                is_single = found["indet_frac"] == 0
                return -found["indet_frac"], round(
                    found["sn"] + found["sp"], 12
                ) if is_single else 0
            return None

        cuts = reference.default_cuts(s, w)
        bands = [(lower, upper) for lower in cuts for upper in cuts if lower <= upper]
        merits = list(filter(None, (merit(figures(*band, y, s, w)) for band in bands)))
        rule, table = gz.Targets(**targets), gz.ScoreTable.from_rows(y_true=y, y_score=s, weights=w)
        if (band := rule.choose(table)) is None:
            with pytest.raises(ValueError, match="the best is|seem to mean positive"):
                gz.select_band(rule, table=table)
            outcomes.add("none")
            found = None
        else:
            outcomes.add("single" if band.lower == band.upper else "band")
            found = merit(figures(band.lower, band.upper, y, s, w))
        assert found == max(merits, default=None)
    assert outcomes == ({"single", "band"} if "sn" in names else {"single", "band", "none"})


def test_unreachable_targets_say_what_is_reachable():
    with pytest.raises(ValueError, match="the best is npv 1.0 and ppv 0.6666"):
        gz.select_band(gz.Targets(npv=0.9, ppv=0.9), y_true=[0, 1, 1, 0], y_score=[1, 2, 3, 4])


@pytest.mark.parametrize(("rows", "target"), [(300, 0.95), (5000, 0.9), (100_000, 0.99)])
def test_confidence_allows_the_errors_that_the_binomial_does(rows, target):
    data = binormal(rows)
    band = gz.select_band(gz.Targets(sn=target, sp=target, confidence=0.9), **data)
    table = gz.evaluate(band, **data).table
    for errors, cases in zip((table[0, 1], table[1, 0]), table.sum(axis=1), strict=True):
        beyond = stats.binom(int(cases), 1 - target).sf
        assert beyond(errors) >= 0.9**0.5 > beyond(errors + 1)


def test_confidence_keeps_its_promise():
    rule, kept = gz.Targets(sn=0.9, sp=0.9, confidence=0.8), []
    for seed in range(600):
        band = gz.select_band(rule, **binormal(400, seed=seed))
        kept.append(min(stats.norm.sf(band.lower - 1.2), stats.norm.cdf(band.upper)) >= 0.9)
    assert 0.78 < np.mean(kept) < 0.92


def test_too_small_a_sample_says_how_many_cases_it_takes():
    def select(cases, **more):
        rule, y = gz.Targets(sn=0.95, sp=0.95, confidence=0.95), [0, 1] * cases
        return gz.select_band(rule, y_true=y, y_score=y, **more)

    assert select(72) == select(72, weights=7) == gz.Band(0.5, 0.5)
    with pytest.raises(ValueError, match="at least 72 positives and 72 negatives"):
        select(71)
    with pytest.raises(ValueError, match="with these weights"):
        select(72, weights=np.arange(144))


@pytest.mark.parametrize(
    "targets",
    [
        {},
        {"confidence": 0.9},
        {"sn": 95, "sp": 95},
        {"sn": 0, "sp": 0.5},
        {"sn": 1, "sp": 0.9, "confidence": 0.9},
    ],
)
def test_bad_targets(targets):
    with pytest.raises(ValueError, match="pass"):
        gz.Targets(**targets)


def test_bad_rules_and_one_class():
    with pytest.raises(ValueError, match="0.2 for 20%"):
        gz.Budget(20)
    with pytest.raises(ValueError, match="rule = 0.4"):
        gz.select_band(0.4, y_true=[0, 1], y_score=[1, 2])
    with pytest.raises(ValueError, match="both classes"):
        gz.select_band(gz.Budget(0), y_true=[0, 1], y_score=[1, 2], weights=[1, 0])
