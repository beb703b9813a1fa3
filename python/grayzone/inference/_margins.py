"""A score interval for any statistic, from its spread and from what unseen cases would do to it.

Write Wilson's interval for a proportion as its arms. If z² more failures would lower it by d, and
as many successes raise it by r, then to first order the lower arm is (d - r) / 2 + hypot(z sd,
(d + r) / 2), and the upper one likewise. Nothing in that is particular to proportions.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grayzone._band import Band
from grayzone._inputs.binary import Sample
from grayzone._proportions import normal_quantile
from grayzone._types import Floats
from grayzone.inference._cells import Cells
from grayzone.inference._limits import NO_LIMITS, Limits
from grayzone.inference._score import OF_A_CLUSTER, student_stretch
from grayzone.stats._given import checked
from grayzone.stats._ratios import CLASSES, FN, FP, TN, TP
from grayzone.stats._statistic import Statistic
from grayzone.table._contents import Contents, sum_of, tabulate
from grayzone.table._table import ScoreTable

_UNSEEN = 4
"""The cases that are added to see their effect: z² at 95%, as a whole number."""
_EXTREMES = {TN: (0, 0), FP: (0, -1), FN: (1, 0), TP: (1, -1)}
"""For each decided cell, its label and the end of the scores at which it lies."""
OfCellsArray = Callable[[Floats], Any]


class Margins(NamedTuple):
    """How far one unseen unit could move a statistic, down and up."""

    drop: Any
    rise: Any

    def arms(self, below: Any, above: Any, z: float) -> tuple[Any, Any]:
        """From the arms that the statistic's spread alone would give."""
        lean, mean = z * z * (self.drop - self.rise) / 2, z * z * (self.drop + self.rise) / 2
        wilson = np.hypot(below, mean) + lean, np.hypot(above, mean) - lean
        # An unseen case can be far from a typical one, so it may lengthen an arm but not cut one.
        return np.maximum(wilson[0], below), np.maximum(wilson[1], above)


def margins_of_cells(of: OfCellsArray, cells: Cells) -> Margins:
    with_unseen = cells.weights[:, None] + _UNSEEN * np.diag(unseen_weights(cells))
    return _margins(of(with_unseen) - of(cells.weights))


def margins_of_table(
    statistic: Statistic, contents: Contents, band: Band | None, cells: Cells, weight_unit: float
) -> Margins:
    """The unseen cases are of either class, and have the least or the greatest score."""

    def value(of: Contents) -> float:
        return checked(statistic, statistic.compute(ScoreTable(of), band))

    weights, values = unseen_weights(cells) * weight_unit, []
    for cell, (label, end) in _EXTREMES.items():
        scores, labels = np.full(_UNSEEN, contents.scores[end]), np.full(_UNSEEN, label, np.uint8)
        of_rows = None if weights[cell] == 1 else np.full(_UNSEEN, weights[cell])
        unseen = tabulate(Sample(scores, contents.score_type, labels, of_rows))
        values.append(value(sum_of(contents, unseen)))
    return _margins(np.array(values) - value(contents))


def _margins(changes: Floats) -> Margins:
    changes = np.where(np.isfinite(changes), changes, 0) / _UNSEEN
    return Margins(max(-changes.min(), 0), max(changes.max(), 0))


def unseen_weights(cells: Cells) -> Floats:
    """For each cell, the weight of a row or of part of a cluster that could have fallen in it."""
    clusters = [cells.unseen_cluster_share(c) * c.counts(cells.weights)[1] for c in CLASSES]
    return np.nan_to_num(np.fmax(cells.unseen_rows, OF_A_CLUSTER * np.repeat(clusters, 3)), nan=1)


def gradient(of: OfCellsArray, weights: Floats) -> Floats:
    """How the value changes with the weight in each cell, and 0 for an empty one."""
    steps = 1e-4 * np.diag(weights)
    rises = of(weights[:, None] + steps) - of(weights[:, None] - steps)
    return np.where(weights > 0, rises / (2e-4 * weights), 0.0)


def stretch_for(cells: Cells, level: float) -> float:
    """Student's stretch for a spread that rests on the rarer class's units."""
    sizes = [cells.kish_size(each) for each in CLASSES]
    return student_stretch(np.nanmin(sizes), level)


def limits_of_cells(
    of: OfCellsArray, cells: Cells, possible: tuple[float, float], level: float
) -> Limits:
    value, z = float(of(cells.weights)), normal_quantile(level)
    if math.isnan(value):
        return NO_LIMITS
    arm = z * math.sqrt(cells.variance(gradient(of, cells.weights))) * stretch_for(cells, level)
    below, above = margins_of_cells(of, cells).arms(arm, arm, z)
    return Limits(-below, above, "delta+unseen").shifted(value, possible)
