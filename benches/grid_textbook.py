"""The textbook interval for each design, which ours may not be much wider than.

It is the estimate plus or minus 1.96 standard errors by linearisation, on the log scale for a
likelihood ratio. This file shares no code with grayzone's intervals.
"""

from typing import Any

import numpy as np

import grayzone as gz

_Z = 1.959964
Intervals = dict[str, tuple[float, float]]


def intervals(band: gz.Band, scores: list[np.ndarray], design: dict[str, Any]) -> Intervals:
    """Of one score's statistics, or of the differences between two scores'."""
    first, *others = (_linearised(band, each, design) for each in scores)
    found = {}
    for name, (value, influence) in first.items():
        for second in others:
            value, influence = value - second[name][0], influence - second[name][1]
        margin = _Z * _standard_error(influence, design)
        found[name] = value - margin, value + margin
        if name.startswith("lr_") and not others:
            found[name] = value * np.exp(-margin / value), value * np.exp(margin / value)
    return found


def _linearised(band: gz.Band, scores: np.ndarray, design: dict[str, Any]) -> dict[str, Any]:
    """Each statistic's value, and each row's influence on it."""
    y, given = design["y_true"], design["weights"]
    weights, cell = np.ones(len(y)) if given is None else given, 3 * y + band.decide(scores)
    cells = np.bincount(cell, weights, 6)
    step = 1e-7 * cells.sum()
    values = gz.cms_to_stats(np.c_[cells, cells[:, None] + step * np.eye(6)])
    found = {k: (v[0], ((v[1:] - v[0]) / step)[cell] * weights) for k, v in values.items()}

    placed, shares = np.empty(len(y)), weights / np.bincount(y, weights)[y * 1]
    for rows, others in (y, ~y), (~y, y):
        order = np.argsort(scores[others])
        below = np.r_[0, np.cumsum(shares[others][order])]
        ends = (
            scores[others][order].searchsorted(scores[rows], side) for side in ("left", "right")
        )
        placed[rows] = sum(below[each] for each in ends) / 2
    placed[~y] = 1 - placed[~y]
    area = placed[y] @ shares[y]
    return found | {"auroc": (area, (placed - area) * shares)}


def _standard_error(influence: np.ndarray, design: dict[str, Any]) -> float:
    if "clusters" in design:
        of_units = np.bincount(design["clusters"], influence)
        return np.sqrt(len(of_units) * of_units.var(ddof=1))
    strata = (influence[design["strata"] == each] for each in np.unique(design["strata"]))
    return np.sqrt(sum(len(each) * each.var(ddof=1) for each in strata))
