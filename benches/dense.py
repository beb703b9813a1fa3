"""The dense NumPy method: five columns for every pair, then a lexsort for each query."""

import numpy as np

Columns = list[np.ndarray]


def build(y_true: np.ndarray, y_score: np.ndarray) -> Columns:
    distinct, cell = np.unique(y_score, return_inverse=True)
    cuts = np.r_[-np.inf, (distinct[:-1] + distinct[1:]) / 2, np.inf]
    positives = np.r_[0, np.bincount(cell, y_true).cumsum()]
    negatives = np.r_[0, np.bincount(cell, 1 - y_true).cumsum()]
    lower, upper = np.triu_indices(len(cuts))
    fn, tp = positives[lower], positives[-1] - positives[upper]
    tn, fp = negatives[lower], negatives[-1] - negatives[upper]
    sn, sp = tp / np.maximum(tp + fn, 1), tn / np.maximum(tn + fp, 1)
    return [cuts[lower], cuts[upper], sn, sp, (len(y_true) - (fn + tp + tn + fp)) / len(y_true)]


def frontier(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    order = np.lexsort((-y, -x))
    heights = np.maximum.accumulate(y[order])
    return order[np.r_[True, heights[1:] > heights[:-1]]][::-1]


def epoch_job(y_true: np.ndarray, y_score: np.ndarray) -> tuple[Columns, list[float]]:
    columns = build(y_true, y_score)
    _, _, sn, sp, indet_frac = columns
    graph = frontier(np.minimum(sn, sp), -indet_frac)
    areas = []
    for budget in (0, 0.4):
        rows = np.flatnonzero(indet_frac <= budget)
        rows = rows[frontier(sn[rows], sp[rows])]
        areas.append(np.trapezoid(np.r_[0, sn[rows], 1], np.r_[0, 1 - sp[rows], 1]))
    return [column[graph] for column in columns], areas
