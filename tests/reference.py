"""Brute force in exact fractions, and the seeded problems it is compared on."""

from dataclasses import astuple
from fractions import Fraction
from itertools import combinations_with_replacement, pairwise

import numpy as np

KINDS = ["good", "noise", "ties", "rare", "one class", "separable", "inverted", "alternating"]


def problem(kind, seed, most_rows=22):
    rng = np.random.default_rng([KINDS.index(kind), seed])
    rows = int(rng.integers(1, most_rows))
    y = rng.random(rows) < {"rare": 0.1, "one class": seed % 2}.get(kind, 0.45)
    shift = {"noise": 0, "separable": 20, "inverted": -2}.get(kind, 1.2)
    s = rng.normal(size=rows) + shift * y
    if kind == "ties":
        s = s.round()
    if kind == "alternating":
        y, s = (np.arange(rows) + seed) % 2, np.arange(rows, dtype=float)
    return y.astype(int), s, rng


def default_cuts(s, w=None):
    distinct = sorted({score for k, score in enumerate(s) if w is None or w[k] > 0})
    return [-np.inf, *((a + b) / 2 for a, b in pairwise(distinct)), np.inf]


def row(lower, upper, y, s, w=None):
    cells = dict.fromkeys(["tn", "fp", "fn", "tp", "band"], 0)
    weights = [1] * len(y) if w is None else np.asarray(w).tolist()
    for label, score, weight in zip(np.asarray(y).tolist(), s, weights, strict=True):
        if not (isinstance(label, int) and isinstance(weight, int)):
            label, weight = Fraction(label), Fraction(weight)
        names = ("tn", "fn") if score < lower else ("fp", "tp") if score >= upper else ("band",) * 2
        cells[names[0]] += weight * (1 - label)
        cells[names[1]] += weight * label

    def share(part, whole):
        return float(Fraction(part) / whole) if whole else 0.0

    sn = share(cells["tp"], cells["tp"] + cells["fn"])
    sp = share(cells["tn"], cells["tn"] + cells["fp"])
    return lower, upper, sn, sp, share(cells["band"], sum(cells.values()))


def all_rows(cuts, y, s, w=None):
    return [row(lower, upper, y, s, w) for lower, upper in combinations_with_replacement(cuts, 2)]


def frontier(rows, objectives):
    first = {}
    for candidate in rows:
        first.setdefault(objectives(candidate), candidate)
    unbeaten = [
        p for p in first if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in first)
    ]
    return [first[point] for point in sorted(unbeaten)]


def roc_curve(rows, budget):
    return frontier([r for r in rows if r[4] <= budget], lambda r: (r[2], r[3]))


def graph(rows):
    return frontier(rows, lambda r: (min(r[2], r[3]), -r[4]))


def as_rows(array):
    return list(zip(*(np.ravel(column).tolist() for column in astuple(array)), strict=True))
