"""Guarantees from few rows, and from samples with clusters, strata or weights."""

import re

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, ndtr

import grayzone as gz
from helpers import binormal


@pytest.mark.parametrize("negatives", [5, 600, 60_000])
@pytest.mark.parametrize("is_low", [False, True])
def test_a_refusal_names_the_clean_rows_that_are_just_enough(negatives, is_low):
    def band(positives):
        scores = np.arange(negatives + positives)
        rows = {"y_true": scores >= negatives, "y_score": -scores if is_low else scores}
        return gz.select_band(gz.Targets(ppv=0.99, confidence=0.95), **rows, low_is_positive=is_low)

    with pytest.raises(ValueError, match="a zone with no error needs 408 for ppv"):
        band(407)
    assert abs(band(408).upper) == negatives - 0.5


def test_so_does_the_refusal_of_a_threshold():
    def threshold(clean):
        score = np.arange(100 + clean)
        return gz.selective.select_threshold(
            score=score, loss=score < 100, risk=0.01, confidence=0.9
        )

    with pytest.raises(ValueError, match="top-scoring") as caught:
        threshold(10)
    enough = int(re.search(r"needs (\d+)", str(caught.value))[1])
    assert threshold(enough) == 99.5
    with pytest.raises(ValueError, match="top-scoring"):
        threshold(enough - 1)


def accounts(seed, shift=2.5, prevalence=0.3):
    rng, ids = np.random.default_rng(seed), np.arange(250).repeat(12)
    y = (rng.random(250) < prevalence)[ids]
    scores = 0.9 * rng.normal(size=250)[ids] + 0.19**0.5 * rng.normal(size=len(ids)) + shift * y
    return {"y_true": y, "y_score": scores, "clusters": ids}


def weighted(seed, shift=2.5, prevalence=0.3):
    rng = np.random.default_rng(seed)
    y = rng.random(20_000) < prevalence
    scores = rng.normal(size=len(y)) + shift * y
    chances = 0.02 + 0.15 * expit(2 * (scores - 1.5))
    kept = rng.random(len(y)) < chances
    return {"y_true": y[kept], "y_score": scores[kept], "weights": 1 / chances[kept]}


def audited(seed, shift=2.5, prevalence=0.3):
    rng = np.random.default_rng(seed)
    y = rng.random(50_000) < prevalence
    scores = rng.normal(size=len(y)) + shift * y
    audit = gz.plan_audit(gz.Band(1, 2.5), y_score=scores, labels=900, rng=rng)
    rows = {"y_true": y[audit.rows], "y_score": scores[audit.rows]}
    return rows | {"strata": audit.strata, "weights": audit.weights}


def down_sampled(seed, shift=2.5, prevalence=0.3):
    """Every positive is kept, and negatives at one of two rates."""
    rng = np.random.default_rng(seed)
    y = rng.random(8000) < prevalence
    weights = np.where(y, 1, rng.choice([8, 12], len(y)))
    kept = rng.random(len(y)) < 1 / weights
    scores = rng.normal(size=len(y)) + shift * y
    return {"y_true": y[kept], "y_score": scores[kept], "weights": weights[kept]}


def misses(targets, draw, *, step=None, ignored=(), shift=2.5, prevalence=0.3):
    """For each of 40 studies that gives a band, whether that truly misses a target."""
    found = []
    for seed in range(40):
        rows = {k: v for k, v in draw(seed, shift, prevalence).items() if k not in ignored}
        rows["y_score"] = rows["y_score"].round() if step else rows["y_score"]
        try:
            band = gz.select_band(gz.Targets(**targets, confidence=0.9), **rows)
        except ValueError:
            continue
        ends = np.array([band.lower, band.upper])
        lower, upper = ndtr(np.subtract.outer(np.ceil(ends) - 0.5 if step else ends, [0, shift]))
        cells = np.transpose([lower, 1 - upper, upper - lower]) * [[1 - prevalence], [prevalence]]
        true = gz.cms_to_stats(cells.ravel())
        true |= {"sn": true["sn_rule_out"], "sp": true["sp_rule_in"]}
        found.append(any(true[name] < least for name, least in targets.items()))
    return found


@pytest.mark.parametrize("draw", [accounts, weighted, audited])
@pytest.mark.parametrize(
    ("targets", "setting"),
    [
        ({"ppv": 0.85, "sn": 0.8}, {}),
        ({"npv": 0.9}, {"step": 1}),
        ({"ppv": 0.5}, {"shift": 4, "prevalence": 0.05}),
        ({"ppv": 0.31}, {"shift": 0}),
    ],
    ids=["fine", "ties", "rare", "useless"],
)
def test_a_band_misses_its_targets_no_more_often_than_it_says(draw, targets, setting):
    found = misses(targets, draw, **setting)
    assert sum(found) <= stats.binom(40, 0.1).ppf(0.99)
    assert len(found) > 20 or setting == {"shift": 0}


@pytest.mark.parametrize(("draw", "ignored"), [(accounts, "clusters"), (weighted, "weights")])
def test_ignoring_the_design_fails_that_check(draw, ignored):
    assert sum(misses({"sn": 0.9}, draw, ignored=[ignored])) > stats.binom(40, 0.1).ppf(0.99)


@pytest.mark.parametrize("draw", [accounts, weighted, audited])
def test_the_threshold_is_where_the_one_sided_limit_meets_the_target(draw):
    rows, rule = draw(0), gz.Targets(sn=0.85, confidence=0.95)
    band = gz.select_band(rule, **rows)
    assert 0.85 <= gz.evaluate(band, **rows, confidence_level=0.9)["sn_rule_out"].low < 0.86
    turned = gz.select_band(rule, **rows | {"y_score": -rows["y_score"]}, low_is_positive=True)
    assert turned.lower == -band.upper


def test_an_evaluation_has_the_same_band_and_says_that_it_is_approximate():
    rows = accounts(0)
    rule = gz.Costs(fp=1, fn=20, indet=1, targets=gz.Targets(ppv=0.85, confidence=0.9))
    result = gz.evaluate(rule, **rows, num_bootstrap=400, rng=0)
    assert result.band == gz.select_band(rule, **rows)
    assert "approximate-guarantee" in result.note_codes
    assert "it is approximate" in rule.describe()
    assert np.median(result["upper"].distribution) == pytest.approx(result.band.upper, abs=0.15)


def test_a_design_that_changes_nothing_keeps_the_exact_guarantee():
    rows, rule = binormal(3000, 2), gz.Targets(ppv=0.9, confidence=0.9)
    design = {"clusters": np.arange(3000), "strata": np.zeros(3000), "weights": 3}
    assert gz.select_band(rule, **rows, **design) == gz.select_band(rule, **rows)


def test_a_refusal_says_what_can_be_guaranteed():
    rows = accounts(0)
    with pytest.raises(ValueError, match="can be guaranteed; lower the target") as caught:
        gz.select_band(gz.Targets(ppv=0.999, confidence=0.9), **rows)
    reached = float(re.search(r": ppv ([\d.]+) can", str(caught.value))[1])
    assert reached > 0.85
    assert gz.select_band(gz.Targets(ppv=reached, confidence=0.9), **rows).upper > 1


def test_a_zone_with_no_error_allows_for_the_heavy_class_that_it_lacks():
    found = misses({"ppv": 0.9}, down_sampled, shift=2, prevalence=0.1)
    assert sum(found) <= stats.binom(40, 0.1).ppf(0.99)
    y, band = np.arange(1000) >= 500, gz.Band(3, 3)
    rows = {
        "y_true": y,
        "y_score": np.random.default_rng(0).normal(size=1000).clip(max=2.9) + 2.5 * y,
    }
    even, uneven = (np.where(y, 1, 100 + k * (np.arange(1000) % 2)) for k in (0, 1))
    lows = [gz.evaluate(band, **rows, weights=each)["ppv"].low for each in (even, uneven)]
    assert lows[1] == pytest.approx(lows[0], rel=0.02)
