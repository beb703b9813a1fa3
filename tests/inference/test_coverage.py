"""Hard cases with known truth, in small numbers. benches/grid.py is the whole measurement."""

import numpy as np
import pytest
from scipy.special import ndtr

import grayzone as gz
from helpers import binormal

STUDIES = 150
QUICK = {"num_bootstrap": 200, "rng": 0}


def truth(band, shift, prevalence=0.3):
    low, high = ndtr(np.subtract.outer([band.lower, band.upper], [0, shift]))
    cells = np.stack([low, 1 - high, high - low], axis=1) * [[1 - prevalence], [prevalence]]
    return gz.cms_to_stats(cells.ravel()) | {"auroc": ndtr(shift / 2**0.5)}


def holds(result, true, names):
    return [result[name].low <= true[name] <= result[name].high for name in names]


@pytest.mark.parametrize("rule", [gz.Budget(0.4), gz.Targets(sn=0.9, sp=0.9)], ids=repr)
def test_a_tuned_band(rule):
    names = ["sn", "sp", "accuracy", "sn_rule_out", "indet_frac", "lr_neg"]
    results = [gz.bootstrap_ci(rule, **binormal(100, seed=k), **QUICK) for k in range(STUDIES)]
    assert np.mean([holds(r, truth(r.band, 1.2), names) for r in results], axis=0).min() > 0.91


def test_two_equally_good_markers():
    rule, covered = gz.Targets(sn=0.9, sp=0.9), []
    for seed in range(STUDIES):
        y, a = binormal(500, seed=seed).values()
        b = np.random.default_rng([1, seed]).normal(size=500) + 1.2 * y
        result = gz.bootstrap_difference(rule, rule, y_true=y, y_score_a=a, y_score_b=b, **QUICK)
        covered.append(
            result["indet_frac"].out_of_bag_low < 0 < result["indet_frac"].out_of_bag_high
        )
    assert np.mean(covered) > 0.92


def test_a_two_phase_design():
    band, names, covered = gz.Band(0.5, 1.5), ["sn", "npv", "lr_neg", "auroc"], []
    for seed in range(STUDIES):
        y, s = binormal(1000, 2.5, seed).values()
        weights = np.where(s < 0.5, 50 * (np.arange(1000) % 50 == 0), 1)
        result = gz.bootstrap_ci(band, y_true=y, y_score=s, weights=weights, **QUICK)
        covered.append(holds(result, truth(band, 2.5), names))
    assert np.mean(covered, axis=0).min() > 0.92


def test_a_high_auroc_in_a_few_unequal_clusters():
    band, covered = gz.Band(1, 1.6), []
    for seed in range(STUDIES):
        rng = np.random.default_rng(seed)
        ids = np.repeat(np.arange(30), np.ceil(rng.lognormal(1, 1, 30)).astype(int))
        y = ids % 2
        s = 0.8 * rng.normal(size=30)[ids] + 0.6 * rng.normal(size=len(ids)) + 2.7 * y
        result = gz.bootstrap_ci(band, y_true=y, y_score=s, clusters=ids, **QUICK)
        covered.append(holds(result, truth(band, 2.7), ["sn", "sp_itd", "auroc"]))
    assert np.mean(covered, axis=0).min() > 0.92
