"""Lazy resamples against dense ones, which every paired comparison and user's statistic gets."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.stats import ks_2samp

import grayzone as gz

ROWS, RESAMPLES = 60_000, 600
ADDED = {
    "ap": gz.stats.AveragePrecision(),
    "partial": gz.stats.PartialAuc(sp=(0.8, 1)),
    "sn_at": gz.stats.SensitivityAt(0.9),
    "sp_at": gz.stats.SpecificityAt(0.8),
}
CHOICES = [
    gz.Band(0.2, 1),
    gz.Budget(0.3),
    gz.Budget(0.2, sn=0.9),
    gz.Youden(),
    gz.Targets(sn=0.8, sp=0.9, confidence=0.6),
    gz.Targets(npv=0.9, ppv=0.7),
    gz.Targets(sp=0.8),
    gz.Costs(fp=4, fn=9, indet=1, max_indet=0.3),
]


def rows_of(kind):
    rng = np.random.default_rng(0)
    y = np.arange(ROWS) < (8 if kind == "tiny class" else 0.3 * ROWS)
    s = rng.normal(size=ROWS) + (4 if kind == "tiny class" else 1.5) * y
    rows = {"y_true": y, "y_score": s.round(1) if kind in ("ties", "table") else s}
    if kind == "strata":
        return rows | {"strata": s + rng.normal(size=ROWS) > 0.5}
    return {"table": gz.ScoreTable.from_rows(**rows)} if kind == "table" else rows


def densely(choice, rows, monkeypatch):
    """Rust draws every count unless it is told the statistics' exact values."""
    resample = gz._core.resample_band
    with monkeypatch.context() as patch:
        patch.setattr(gz._core, "resample_band", lambda *a: resample(*a[:3], None, a[4]))
        return gz.bootstrap_ci(choice, **rows, statistics=ADDED, num_bootstrap=RESAMPLES, rng=1)


@pytest.mark.parametrize("kind", ["plain", "ties", "table", "strata", "tiny class"])
@pytest.mark.parametrize("choice", CHOICES, ids=repr)
def test_both_ways_give_one_distribution(choice, kind, monkeypatch):
    rows = rows_of(kind)
    lazy = gz.bootstrap_ci(choice, **rows, statistics=ADDED, num_bootstrap=RESAMPLES, rng=1)
    dense = densely(choice, rows, monkeypatch)
    assert not np.array_equal(lazy["auroc"].distribution, dense["auroc"].distribution)
    for name in lazy:
        found = (
            np.nan_to_num(each[name].distribution, nan=-9, posinf=1e9, neginf=-1e9).round(9)
            for each in (lazy, dense)
        )
        # There are about 1,000 of these tests in all.
        assert ks_2samp(*found, method="asymp").pvalue > 1e-5, name


def test_a_seed_fixes_each_statistic_whatever_else_is_asked_for_and_wherever_it_runs():
    rows = rows_of("plain") | {"num_bootstrap": 100, "rng": 0}
    result = gz.bootstrap_ci(gz.Youden(), **rows, statistics=ADDED)
    gz.set_num_threads(1)
    with ThreadPoolExecutor(2) as pool:
        fewer = gz.bootstrap_ci(gz.Youden(), **rows, executor=pool)
    for name, each in fewer.items():
        np.testing.assert_array_equal(each.distribution, result[name].distribution)


def test_the_statistics_of_a_resample_are_of_the_same_cases():
    """With two scores, the AUROC is the mean of the sensitivity and the specificity."""
    rows = rows_of("plain")
    rows["y_score"] = rows["y_score"] > 0.5
    result = gz.bootstrap_ci(gz.Band(0.5, 0.5), **rows, num_bootstrap=50, rng=0)
    sn, sp, area = (result[name].distribution for name in ("sn", "sp", "auroc"))
    np.testing.assert_allclose(area, (sn + sp) / 2, rtol=1e-12)


def test_the_spread_of_the_auroc_is_delongs_at_a_million_rows():
    rng = np.random.default_rng(0)
    y = rng.random(1_000_000) < 0.3
    rows = {"y_true": y, "y_score": rng.normal(size=len(y)) + 4 * y}
    delong = gz.evaluate(**rows, method="wilson")["auroc"]
    found = gz.bootstrap_ci(**rows, num_bootstrap=4000, rng=0)["auroc"].distribution
    assert found.std() == pytest.approx((delong.high - delong.low) / 3.92, rel=0.04)
    assert found.mean() == pytest.approx(delong.estimate, abs=0.06 * found.std())
