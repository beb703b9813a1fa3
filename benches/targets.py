"""How often a band meets its targets in the population, and how wide it is.

`python benches/targets.py` prints a table in Markdown. Scores are normal with variance 1 in each
class, so a band's true figures have a closed form.
"""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

import grayzone as gz
from rule_jobs import GUARANTEED, mapie_band

SIZES, PREVALENCE, SHIFT = (2000, 10_000), 0.3, 2
STUDIES, STUDIES_OF_MAPIE = 4000, 200
RULES = [
    gz.Targets(sn=0.95, sp=0.95),
    gz.Targets(sn=0.95, sp=0.95, confidence=0.9),
    gz.Targets(npv=0.95, ppv=0.9),
    GUARANTEED,
]
Choose = Callable[[np.ndarray, np.ndarray], gz.Band | None]


def outcome(choose: Choose, rule: gz.Targets, cases: int, seed: int) -> tuple[bool, bool, float]:
    """Whether the band misses a target, whether there is none, and the share left indeterminate."""
    rng = np.random.default_rng([cases, seed])
    y = rng.random(cases) < PREVALENCE
    if (band := choose(y, rng.normal(size=cases) + SHIFT * y)) is None:
        return False, True, 1.0
    lower, upper = ndtr(np.subtract.outer([band.lower, band.upper], [0, SHIFT]))
    cells = np.transpose([lower, 1 - upper, upper - lower]) * [[1 - PREVALENCE], [PREVALENCE]]
    true = gz.cms_to_stats(cells.ravel())
    targets = {"sn_rule_out": rule.sn, "sp_rule_in": rule.sp, "npv": rule.npv, "ppv": rule.ppv}
    return (
        any(true[name] < (least or 0) for name, least in targets.items()),
        False,
        true["indet_frac"],
    )


def print_rows(name: str, choose: Choose, rule: gz.Targets, studies: int) -> None:
    for cases in SIZES:
        missed, lacking, widths = np.transpose(
            [outcome(choose, rule, cases, k) for k in range(studies)]
        )
        shares = f"{missed.mean():.1%} | {lacking.mean():.1%} | {np.median(widths):.0%}"
        print(f"| {name} | {cases:,} | {shares} |", flush=True)


def chooser(rule: gz.Targets) -> Choose:
    return lambda y, s: rule.choose(gz.ScoreTable.from_rows(y_true=y, y_score=s))


if __name__ == "__main__":
    print("| Rule | Rows | Truly misses a target | No band | Median indeterminate |")
    print("|---" * 5 + "|")
    for each in RULES:
        print_rows(f"`{each}`", chooser(each), each, STUDIES)
    warnings.simplefilter("ignore")  # MAPIE warns where it finds no band
    print_rows("MAPIE, for the same", mapie_band, GUARANTEED, STUDIES_OF_MAPIE)
