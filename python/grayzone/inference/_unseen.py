"""How heavy a row could be that belongs in a cell but was not drawn."""

import numpy as np

from grayzone._types import Array, Floats

_TOO_UNLIKELY = 1e-6
_ZONES_BY_SCORE = [0, 2, 1]


def unseen_rows(classes: list[Floats], rows: Floats, seen: Floats) -> Floats:
    """For each of the six cells, that row's weight.

    `classes` has each class's weights in the order of the scores, `rows` the cells' sizes,
    and `seen` their typical weights, Σw²/Σw, with NaN for an empty cell.
    """
    of_class, lightest = np.zeros((2, 3)), np.full((2, 1), np.nan)
    for label, weights in enumerate(classes):
        if not len(weights):
            continue
        lightest[label] = weights.min()
        edges = np.r_[0, np.cumsum(rows.reshape(2, 3)[label, _ZONES_BY_SCORE])].astype(int)
        for zone, start, end in zip(_ZONES_BY_SCORE, edges, edges[1:], strict=False):
            is_light = _chance_of_being_so_light(weights, start, end) < _TOO_UNLIKELY
            of_class[label, zone] = (
                weights.min() if is_light else np.sum(weights**2) / weights.sum()
            )
    # When few low scores are verified, a missed positive weighs as much as the negatives in its
    # zone, though none was seen. Weights can also follow the class, which its lightest row shows.
    borrowed = seen.reshape(2, 3)[::-1] * np.fmin(1, lightest / lightest[::-1])
    return np.fmax(seen, np.fmax(of_class, borrowed).ravel())


def _chance_of_being_so_light(weights: Floats, start: int, end: int) -> float:
    """That shuffled weights would keep every heavier row this far from the rows `start:end`."""
    heavier: Array = np.flatnonzero(weights > weights[start:end].max(initial=weights.min()))
    if not len(heavier):
        return 1.0
    gap = np.min(np.where(heavier < start, start - 1 - heavier, heavier - end))
    return float((1 - (end - start + gap) / len(weights)) ** len(heavier))
