"""Intervals in closed form, for `evaluate` and for where resampling shows nothing."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from grayzone._inputs.arrays import Floats
from grayzone._proportions import clopper_pearson, koopman, wilson
from grayzone._statistics import NEGATIVES, POSITIVES, STATISTICS, Share
from grayzone._text import percent
from grayzone.inference._ranking import Cells, Ranking
from grayzone.inference._results import Estimate

EXACT = "clopper-pearson"
PROPORTION_METHODS = {"wilson": wilson, EXACT: clopper_pearson}
AUROC_LABEL = "Area under the ROC curve"
INDETERMINATE_SHARES = "indet_frac", "indet_frac_pos", "indet_frac_neg"
_FEW_CASES = 20
FEW_CASES_NOTE = (
    f"A class has under {_FEW_CASES} rows or clusters, so bootstrap and AUROC intervals may be "
    "too narrow."
)

Limits = tuple[float, float, str]
"""Low, high and the name of the method."""
NO_LIMITS = math.nan, math.nan, "none"
NO_BAND_LIMITS = 0.0, 0.0, "fixed"
"""With one threshold, no case can ever be indeterminate."""


def estimate_of(label: str, value: float, limits: Limits) -> Estimate:
    low, high, method = limits
    return Estimate(
        label=label, estimate=float(value), low=float(low), high=float(high), method=method
    )


def limits_by_formula(
    name: str, cells: Cells, method: str, level: float, around: Floats | None = None
) -> Limits:
    """With `around`, the value comes from those cells, and the precision still from `cells`."""
    statistic, weights = STATISTICS[name], cells.weights if around is None else around
    if math.isnan(statistic.of(weights)):
        return NO_LIMITS
    share, other = statistic.share, statistic.divided_by
    value, cases = share.of(weights), cells.effective_cases(share)
    if not cases:
        return NO_LIMITS
    if other is None:
        low, high = PROPORTION_METHODS[method](value, cases, level)
        return float(low), float(high), method
    shares = value, other.of(weights)
    return *koopman(shares, (cases, cells.effective_cases(other)), level), "koopman"


def independent_pairs(cells: Cells) -> float:
    """How many pairs of a negative and a positive can be made that share no case."""
    return min(cells.effective_cases(Share(whole, whole)) for whole in (NEGATIVES, POSITIVES))


def auroc_bound(area: float, cells: Cells, level: float) -> Limits:
    """Disjoint pairs are Bernoulli trials, and all the pairs together tell at least as much."""
    if math.isnan(area):
        return NO_LIMITS
    low, high = clopper_pearson(area, independent_pairs(cells), level)
    return float(low), float(high), EXACT


def difference_bound(difference: float, cases: float, level: float) -> Limits:
    """Where every case gave the same difference, a share this large might still give another."""
    unseen = float(clopper_pearson(0.0, cases, level)[1])
    return difference - unseen * (1 + difference), difference + unseen * (1 - difference), EXACT


def at_prevalence(estimates: dict[str, Estimate], prevalence: float) -> dict[str, Estimate]:
    """ppv and npv by Bayes' rule. Each is monotone in a likelihood ratio, and takes its limits."""

    def converted(name: str, ratio: Estimate) -> Estimate:
        def convert(value: float | Floats) -> Floats:
            odds = np.multiply(value, prevalence / (1 - prevalence))
            return 1 / (1 + (1 / odds if name == "ppv" else odds))

        numbers = {key: value for key, value in vars(ratio).items() if isinstance(value, float)}
        changes: dict[str, Any] = {key: float(convert(value)) for key, value in numbers.items()}
        for low, high in (("low", "high"), ("out_of_bag_low", "out_of_bag_high")):
            if name == "npv" and low in changes:
                changes[low], changes[high] = changes[high], changes[low]
        if ratio.distribution is not None:
            changes["distribution"] = convert(ratio.distribution)
        label = f"{STATISTICS[name].label} at {percent(prevalence)} prevalence"
        return replace(ratio, label=label, **changes)

    ratios = {"ppv": estimates["lr_pos"], "npv": estimates["lr_neg"]}
    return estimates | {name: converted(name, ratio) for name, ratio in ratios.items()}


def prevalence_note(prevalence: float) -> str:
    return f"The predictive values are for a prevalence of {percent(prevalence)}, not the sample's."


def is_substitute(estimate: Estimate) -> bool:
    """Whether a bootstrap's interval came from a formula."""
    return estimate.method in (EXACT, "koopman", "normal")


def few_cases_notes(ranking: Ranking) -> list[str]:
    return [FEW_CASES_NOTE] if ranking.units_in_smaller_class() < _FEW_CASES else []
