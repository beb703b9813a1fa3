"""An epoch whose logged figures all differ, and those figures by brute force."""

from itertools import pairwise, product

import numpy as np

import reference

_rng = np.random.default_rng(19)
LABELS = (_rng.random(41) < 0.45).astype(int)
SCORES = np.round(64 * (_rng.normal(size=41) + LABELS)) / 64  # exact in float32, with midpoints
WEIGHTS = _rng.integers(1, 5, 41)

# The options, and the budget that each suffix then stands for.
BUDGETS = [
    ({}, {"0": 0.0, "40": 0.4}),
    ({"budgets": [0.4, 0.125]}, {"40": 0.4, "12p5": 0.125}),
]


def figures(tags, weights=None):
    y, s, w = LABELS, SCORES, np.ones(len(LABELS), int) if weights is None else weights
    pairs = [*product(np.flatnonzero(y), np.flatnonzero(1 - y))]
    wins = [(np.sign(s[i] - s[j]) + 1) / 2 for i, j in pairs]
    found = {"auroc": np.average(wins, weights=[w[i] * w[j] for i, j in pairs])}
    rows = reference.all_rows(reference.default_cuts(s), y, s, w)
    for tag, budget in tags.items():
        allowed = [row for row in rows if row[4] <= budget]
        lower, upper, sn, sp, share = max(allowed, key=lambda row: (min(row[2:4]), -row[4]))
        points = [(0, 1), *(row[2:4] for row in reference.roc_curve(rows, budget)), (1, 0)]
        area = sum((a[1] - b[1]) * (a[0] + b[0]) / 2 for a, b in pairwise(points))
        own = {"sn": sn, "sp": sp, "indet_frac": share, "lower": lower, "upper": upper}
        own = {"sn_eq_sp": min(sn, sp), **own, "frontier_auc": area}
        found |= {f"{name}_{tag}": value for name, value in own.items()}
    return found
