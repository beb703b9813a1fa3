"""How heavy a row could be that belongs in a cell but was not drawn."""

import numpy as np

from grayzone._types import Array, Floats

_TOO_UNLIKELY = 1e-6
_ZONES_BY_SCORE = [0, 2, 1]


def unseen_rows(classes: list[tuple[Floats, Floats]], rows: Floats, seen: Floats) -> Floats:
    """The weight of a row that could have gone unseen in each of the six cells.

    `classes` has each class's weights in the order of the scores, with the cases that have each.
    `rows` has the cells' sizes, and `seen` their typical weights, Σw²/Σw, or NaN if empty.
    """
    of_class, lightest = np.zeros((2, 3)), np.full((2, 1), np.nan)
    for label, (weights, cases) in enumerate(classes):
        if not len(weights):
            continue
        lightest[label] = weights.min()
        edges = np.r_[0, np.cumsum(rows.reshape(2, 3)[label, _ZONES_BY_SCORE])]
        for zone, start, end in zip(_ZONES_BY_SCORE, edges, edges[1:], strict=False):
            is_light = _chance_of_being_so_light(weights, cases, start, end) < _TOO_UNLIKELY
            of_class[label, zone] = (
                weights.min() if is_light else np.sum(weights**2 * cases) / np.sum(weights * cases)
            )
    # When few low scores are verified, a missed positive weighs as much as the negatives in its
    # zone, though none was seen. Weights can also follow the class, which its lightest row shows.
    borrowed = seen.reshape(2, 3)[::-1] * np.fmin(1, lightest / lightest[::-1])
    return np.fmax(seen, np.fmax(of_class, borrowed).ravel())


def _chance_of_being_so_light(weights: Floats, cases: Floats, start: float, end: float) -> float:
    """The chance that shuffled weights keep every heavier case this far from `start:end`."""
    ends = np.cumsum(cases)
    zone = slice(*ends.searchsorted([start, end], "right"))
    heavier: Array = np.flatnonzero(weights > weights[zone].max(initial=weights.min()))
    if not len(heavier):
        return 1.0
    after, counts = ends[heavier], cases[heavier]
    gap = np.min(np.where(after <= start, start - after, after - counts - end))
    return float((1 - (end - start + gap) / ends[-1]) ** counts.sum())
