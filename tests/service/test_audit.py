import numpy as np
import pytest

import grayzone as gz
from helpers import binormal

Y, S = binormal(30_000, 2).values()
BAND = gz.Band(*np.quantile(S, [0.9, 0.99]))


@pytest.mark.parametrize("seed", range(40))
def test_any_pool_is_covered_once_by_strata_that_respect_the_zones(seed):
    rng = np.random.default_rng(seed)
    pool = rng.normal(size=rng.integers(1, 3000)).round(rng.integers(4))
    ends = np.sort(rng.choice([-np.inf, np.inf, 0, *pool[:3], 2.5], 2))
    band, labels = gz.Band(*ends, low_is_positive=bool(seed % 2)), rng.integers(6, 900)
    audit = gz.plan_audit(band, y_score=pool, labels=labels, rng=seed)
    assert len(audit.rows) == min(labels, len(pool))
    assert np.all(np.diff(audit.rows) > 0)
    calls = band.decide(pool)
    assert np.bincount(calls[audit.rows], audit.weights, 3) == pytest.approx(
        np.bincount(calls, None, 3)
    )
    zones = np.array(["negative", "positive", "indeterminate"])[calls[audit.rows]]
    assert np.char.startswith(audit.strata, zones).all()


def test_each_row_is_drawn_as_often_as_its_weight_says():
    pool, totals = np.random.default_rng(0).permutation(400), np.zeros(400)
    for seed in range(1500):
        audit = gz.plan_audit(gz.Band(300, 380), y_score=pool, labels=120, rng=seed)
        totals[audit.rows] += audit.weights / 1500
    assert totals == pytest.approx(np.ones(400), abs=0.3)
    assert set(audit.strata) >= {"negative-far", "negative-middle", "negative-near"}


@pytest.mark.parametrize("pool", [S, S.round(), np.roll(S, 1)], ids=["fine", "ties", "useless"])
def test_the_intervals_seldom_miss_the_pools_figures(pool):
    true, covered = gz.evaluate(BAND, y_true=Y, y_score=pool), []
    for seed in range(60):
        audit = gz.plan_audit(BAND, y_score=pool, labels=300, rng=seed)
        design = {"strata": audit.strata, "weights": audit.weights}
        found = gz.evaluate(BAND, y_true=Y[audit.rows], y_score=pool[audit.rows], **design)
        covered.append(
            [found[k].low <= true[k].estimate <= found[k].high for k in ("ppv", "npv", "sn")]
        )
    assert np.mean(covered, axis=0).min() >= 0.9


def test_a_rare_zone_gets_a_third_of_the_labels():
    audit = gz.plan_audit(BAND, y_score=S, labels=600, rng=0)
    assert np.bincount(BAND.decide(S[audit.rows])).tolist() == [200, 200, 200]


def test_more_scores_than_a_table_keeps_still_give_exact_weights():
    pool = np.random.default_rng(0).random(200_000).astype(np.float32) ** 8
    audit = gz.plan_audit(band := gz.Band(0.3, 0.7), y_score=pool, labels=300, rng=0)
    found = np.bincount(band.decide(pool[audit.rows]), audit.weights)
    assert found == pytest.approx(np.bincount(band.decide(pool)))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"labels": 5}, "5 `labels` are too few.*at least 6"),
        ({"labels": 0.1}, "labels = 0.1"),
        ({"y_score": [1, np.nan]}, r"y_score\[1\] = nan"),
        ({"y_score": np.ones((5, 2))}, "one score for each row"),
        ({"y_score": []}, "empty"),
    ],
)
def test_bad_input(given, words):
    with pytest.raises(ValueError, match=words):
        gz.plan_audit(BAND, **{"y_score": S, "labels": 60} | given)
