"""Small random sets of graded scores, and their best cuts by trying all in exact arithmetic."""

from fractions import Fraction
from itertools import combinations_with_replacement

import numpy as np

CRITERIA = "accuracy", "absolute_error", "macro_recall", "macro_precision", "macro_f1", "kappa"
NEIGHBOURS = np.float32(1) + np.arange(6, dtype=np.float32) * np.finfo(np.float32).eps


def random_case(rng, *, has_every_grade):
    size, rows = int(rng.integers(2, 6)), int(rng.integers(5, 14))
    grades = rng.choice(rng.integers(size, size=4), rows)
    grades[: size if has_every_grade else 2] = rng.permutation(size)[
        : size if has_every_grade else 2
    ]
    pools = [
        np.arange(4.0),
        NEIGHBOURS,
        [-np.inf, -1.0, 0.0, -0.0, 2.0, np.inf],
        rng.normal(size=8),
    ]
    pool = np.sort(pools[rng.integers(4)])
    ranks = rng.integers(len(pool), size=rows) + rng.integers(3) * (2 * grades - size)
    return size, grades, pool[ranks.clip(0, len(pool) - 1)]


def exact_value(criterion, size, grades, predicted, weights=None):
    weights = [1] * len(grades) if weights is None else list(map(Fraction, weights))
    cells = np.zeros((size, size), object)
    for truth, guess, weight in zip(grades, predicted, weights, strict=True):
        cells[truth, guess] += weight
    true, called, total = cells.sum(axis=1), cells.sum(axis=0), Fraction(cells.sum())
    apart = np.abs(np.subtract.outer(range(size), range(size))).astype(object)

    def macro(wholes):
        return sum(Fraction(cells[k, k]) / wholes[k] for k in range(size) if wholes[k]) / Fraction(
            size
        )

    if not isinstance(criterion, str):
        return np.sum(cells * criterion.astype(object)) / total
    return {
        "accuracy": lambda: cells.trace() / total,
        "absolute_error": lambda: np.sum(cells * apart) / total,
        "macro_recall": lambda: macro(true),
        "macro_precision": lambda: macro(called),
        "macro_f1": lambda: 2 * macro(true + called),
        "kappa": lambda: 1 - total * np.sum(cells * apart**2) / (true @ apart**2 @ called),
    }[criterion]()


def brute_force(criterion, size, grades, scores, choices, side, weights=None):
    """The best value, and the grades by the first thresholds among `choices` that reach it."""
    is_lowest = not isinstance(criterion, str) or criterion == "absolute_error"
    tried = (
        np.searchsorted(each, scores, side)
        for each in combinations_with_replacement(choices, size - 1)
    )
    valued = [(exact_value(criterion, size, grades, each, weights), each) for each in tried]
    value, predicted = (min if is_lowest else max)(valued, key=lambda pair: pair[0])
    return float(value), predicted.tolist()
