"""How often a band meets its targets in the population: `python benches/targets.py`."""

import numpy as np
from scipy.special import ndtr

import grayzone as gz

STUDIES, SIZES = 4000, (300, 1000, 10_000)
PREVALENCE, SHIFT, TARGET = 0.3, 1.2, 0.9


def is_met(rule: gz.Targets, cases: int, seed: int) -> bool:
    """Scores are normal with variance 1 in each class, so the true rates have a closed form."""
    rng = np.random.default_rng([cases, seed])
    y = rng.random(cases) < PREVALENCE
    band = gz.select_band(rule, y_true=y, y_score=rng.normal(size=cases) + SHIFT * y)
    return min(ndtr(SHIFT - band.lower), ndtr(band.upper)) >= TARGET


if __name__ == "__main__":
    print("| Both targets truly met | 300 cases | 1,000 | 10,000 |\n|---|---|---|---|")
    for confidence in (None, 0.8, 0.95):
        rule = gz.Targets(sn=TARGET, sp=TARGET, confidence=confidence)
        shares = (np.mean([is_met(rule, n, seed) for seed in range(STUDIES)]) for n in SIZES)
        print(f"| `{rule}` | {' | '.join(f'{share:.1%}' for share in shares)} |")
