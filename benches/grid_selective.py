"""The risk-coverage figures of the coverage grid, and their true values.

A positive of the other studies is here a wrong answer, and a low score a confident one.
"""

from functools import cache

import numpy as np

from grid_studies import Population, Setting

COVERAGE = 0.8
KEPT_BY_SECOND_MODEL = 0.8
"""With two models, the second makes this share of the first's errors."""


def losses(setting: Setting, errors: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    if setting.loss == "two models":
        return {
            "loss_a": errors,
            "loss_b": errors * (rng.random(len(errors)) < KEPT_BY_SECOND_MODEL),
        }
    sizes = rng.exponential(size=len(errors)) if setting.loss == "exponential" else 1
    return {"loss": errors * sizes}


def points(setting: Setting) -> dict[str, float]:
    return {"risk": setting.prevalence / 2, "coverage": COVERAGE}


def threshold(population: Population) -> float:
    return -population.fixed_band.upper


@cache
def truth(setting: Setting, population: Population, kept: float = 1) -> dict[str, float]:
    y, scores, weights = population.everyone.values()
    levels, places = np.unique(scores, return_inverse=True)
    answered, lost = (np.cumsum(np.bincount(places, w)) for w in (weights, weights * y * kept))
    risks, mean = lost / answered, lost[-1]
    # A perfect ranking answers the right rows first, and then the errors by their size.
    steps = np.linspace(0, 1, 10_001)
    sizes = np.ones(10_000)
    if setting.loss == "exponential":
        sizes = -np.log1p(-(steps[1:] + steps[:-1]) / 2)
    perfect = _aurc(1 - mean + mean * steps, mean * np.r_[0, np.cumsum(sizes) / 10_000])
    within = np.flatnonzero(risks <= points(setting)["risk"])[-1:]
    reached = levels.searchsorted(-threshold(population), "right") - 1
    return {
        "aurc": _aurc(answered, lost),
        "excess_aurc": _aurc(answered, lost) - perfect,
        "augrc": np.diff(answered, prepend=0) @ (lost + np.r_[0, lost[:-1]]) / 2,
        "mean_loss": mean,
        "coverage_at_risk": answered[within].sum(),
        "threshold_at_risk": (-levels[within]).min(initial=np.inf),
        "risk_at_coverage": risks[answered.searchsorted(COVERAGE)],
        "coverage": answered[reached],
        "risk": risks[reached],
    }


def _aurc(answered: np.ndarray, lost: np.ndarray) -> float:
    """The integral of the loss over the coverage, where the loss is linear between the points."""
    slopes = np.diff(lost) / np.maximum(np.diff(answered), 1e-300)
    excess = lost[:-1] - answered[:-1] * slopes
    return lost[-1] + excess @ np.diff(np.log(answered))
