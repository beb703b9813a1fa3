"""Each guarantee in 2,000 simulated studies of a population whose every zone is known."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, ndtr

import grayzone as gz
from helpers import binormal

STUDIES, CONFIDENCE = 2000, 0.8
MOST_FAILURES = stats.binom(STUDIES, 1 - CONFIDENCE).ppf(0.999)
_PLACES = (np.arange(5000) + 0.5) / 5000
_RISING = expit(9 * (_PLACES - 0.55))
POPULATIONS = {
    "monotone": _RISING,
    "confident errors": np.where(np.abs(_PLACES - 0.5) > 0.49, 0.5, _RISING),
    "heavy ties": _RISING.reshape(10, -1).mean(axis=1),
    "just short of the target": np.select([_PLACES < 0.45, _PLACES > 0.55], [0.201, 0.799], 0.5),
}
"""The chance of a positive at each of the equally likely scores 0, 1, 2 and so on."""


def study(chances, seed, rows=600):
    rng = np.random.default_rng(seed)
    s = rng.integers(len(chances), size=rows)
    return rng.random(rows) < chances[s], s, rng


def true_figures(chances, band):
    decisions = band.decide(np.arange(len(chances)))
    cells = [np.bincount(decisions, weights, 3) for weights in (1 - chances, chances)]
    found = gz.cms_to_stats(np.ravel(cells))
    return found | {"sn": found["sn_rule_out"], "sp": found["sp_rule_in"]}


@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize(
    ("targets", "costs"),
    [
        ({"ppv": 0.8}, None),
        ({"npv": 0.8}, None),
        ({"sn": 0.9}, None),
        ({"npv": 0.8, "ppv": 0.8}, None),
        ({"sn": 0.9, "sp": 0.9, "ppv": 0.8}, None),
        ({"npv": 0.8, "ppv": 0.8}, {"fp": 1, "fn": 1, "indet": 0.4}),
    ],
    ids=str,
)
def test_a_band_misses_its_targets_no_more_often_than_it_says(population, targets, costs):
    chances, bands = POPULATIONS[population], []
    for seed in range(STUDIES):
        y, s, _ = study(chances, seed)
        rule = gz.Targets(**targets, confidence=CONFIDENCE)
        rule = gz.Costs(**costs, targets=rule) if costs else rule
        bands += filter(None, [rule.choose(gz.ScoreTable.from_rows(y_true=y, y_score=s))])
    truths = {band: true_figures(chances, band) for band in set(bands)}
    failures = sum(any(truths[band][k] < least for k, least in targets.items()) for band in bands)
    assert failures <= MOST_FAILURES
    assert len(bands) > STUDIES / 2 or population == "just short of the target"


@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize("is_graded", [False, True])
def test_a_threshold_misses_its_risk_no_more_often_than_it_says(population, is_graded):
    chances, thresholds = POPULATIONS[population], []
    risk = 0.2 * (0.9 if is_graded else 1)
    for seed in range(STUDIES):
        y, s, rng = study(chances, seed)
        loss = ~y * (rng.uniform(0.8, 1, len(y)) if is_graded else 1)
        try:
            found = gz.selective.select_threshold(
                score=s, loss=loss, risk=risk, confidence=CONFIDENCE
            )
        except ValueError:
            continue
        thresholds.append(int(np.ceil(max(found, 0))))
    assert sum(1 - chances[each:].mean() > 0.2 for each in thresholds) <= MOST_FAILURES
    assert len(thresholds) > STUDIES / 2 or population == "just short of the target"


@pytest.mark.parametrize("rows", [40, 100, 300, 1000, 3000])
def test_one_tie_keeps_the_guarantee_with_the_default_seed(rows):
    """In a tie, a fixed seed sets aside a number of errors that depends only on the counts."""
    rule, passing = gz.Targets(ppv=0.9, confidence=0.95), []
    for errors in range(1, rows // 10 + 1):
        is_right, score = np.arange(rows) >= errors, np.ones(rows)
        if rule.choose(gz.ScoreTable.from_rows(y_true=is_right, y_score=score)):
            passing.append(errors)
    assert stats.binom(rows, 0.1).pmf([0, *passing]).sum() <= 0.05
    assert passing or rows == 40


def test_a_plain_target_fails_that_check():
    chances, rule = POPULATIONS["monotone"], gz.Targets(ppv=0.8)
    studies = (study(chances, seed) for seed in range(200))
    bands = (gz.select_band(rule, y_true=y, y_score=s) for y, s, _ in studies)
    assert np.mean([true_figures(chances, band)["ppv"] < 0.8 for band in bands]) > 0.4


@pytest.mark.parametrize(("rows", "widest"), [(2000, 0.45), (10_000, 0.34)])
def test_a_guaranteed_band_is_narrow(rows, widest):
    rule, widths = gz.Targets(ppv=0.9, npv=0.95, confidence=0.9), []
    for seed in range(300):
        band = rule.choose(gz.ScoreTable.from_rows(**binormal(rows, 2, seed)))
        ends = np.array([band.lower, band.upper] if band else [-np.inf, np.inf])
        widths.append(np.diff(0.7 * ndtr(ends) + 0.3 * ndtr(ends - 2)))
    assert 0.28 < np.median(widths) <= widest


def test_errors_among_the_surest_rows_do_not_hide_a_large_safe_zone():
    rng = np.random.default_rng(0)
    s = np.arange(200_000)
    y = rng.random(len(s)) < np.select([s >= 198_000, s >= 100_000], [0.7, 0.98], 0.1)
    rule = gz.Targets(ppv=0.95, confidence=0.95)
    assert 96_000 < gz.select_band(rule, y_true=y, y_score=s).upper < 100_000


def test_the_band_depends_on_the_seed_and_not_on_the_order_or_the_form_of_the_rows():
    rows = binormal(3000, 2)
    rows["y_score"] = rows["y_score"].round(2)
    rules = [gz.Targets(ppv=0.9, npv=0.9, confidence=0.9, seed=seed) for seed in range(5)]
    bands = [gz.select_band(rule, **rows) for rule in rules]
    assert len(set(bands)) > 1
    backwards = {name: column[::-1] for name, column in rows.items()}
    assert gz.select_band(rules[0], **backwards, weights=0.5) == bands[0]
    assert gz.select_band(rules[0], table=gz.ScoreTable.from_rows(**rows)) == bands[0]


@pytest.mark.parametrize(
    ("targets", "tail"), [({"sn": 0.9}, 0.1), ({"sn": 0.9, "ppv": 0.6}, 0.05)], ids=str
)
def test_the_targets_share_the_chance_of_failing_equally(targets, tail):
    rows = binormal(20_000, 0.8)
    band = gz.select_band(gz.Targets(**targets, confidence=0.9), **rows)
    missed, *_ = positives = gz.evaluate(band, **rows).table[1]
    at_most = stats.binom(int(positives.sum()), 0.1).cdf
    assert at_most(missed) <= tail < at_most(missed + 1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_guaranteed_threshold_lies_between_the_scores(dtype):
    y = np.arange(2000) % 2 == 1
    scores = np.where(y, 0.8, 0.1).astype(dtype)
    rule = gz.Targets(ppv=0.95, npv=0.95, confidence=0.95)
    band = gz.select_band(rule, y_true=y, y_score=scores)
    assert (band.lower, band.upper) == pytest.approx((0.45, 0.45))
    assert band.decide([0.1, 0.8]).tolist() == [0, 1]
    resampled = gz.bootstrap_ci(rule, y_true=y, y_score=scores, num_bootstrap=20, rng=0)
    assert set(resampled["upper"].distribution) == {band.upper}
    for confidence in None, 0.95:
        asked = {"score": scores, "loss": ~y, "risk": 0.05, "confidence": confidence}
        assert gz.selective.select_threshold(**asked) == pytest.approx(0.45)


def test_a_guaranteed_threshold_depends_on_no_tested_score():
    """Moving the rows next to a threshold towards it must not move it, unless they set it."""
    rows, rule = binormal(5000, 2), gz.Targets(ppv=0.9, confidence=0.9)
    threshold, scores = gz.select_band(rule, **rows).upper, rows["y_score"]
    nearest = np.argsort(np.abs(scores - threshold))[:2]
    scores[nearest] = (scores[nearest] + threshold) / 2
    assert gz.select_band(rule, **rows).upper == threshold
