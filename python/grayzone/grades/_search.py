"""Checked grades, and the search for their cuts."""

from typing import Any, NamedTuple

import numpy as np

from grayzone import _core
from grayzone._inputs.arrays import as_numbers, contiguous, extremes, refuse, require_rows
from grayzone._types import Array, Floats
from grayzone.grades._criteria import MOST_GRADES, Criterion


class Cuts(NamedTuple):
    scores: Floats
    """The distinct scores that have weight, rising."""
    places: list[int]
    """For each cut, how many of those lie below it."""
    value: float


def as_grades(name: str, values: Any, num_grades: int | None) -> Array:
    """Whole numbers from 0, below `num_grades` if that is known."""
    grades = as_numbers(name, values, "number the grades from 0, in their order")
    require_rows(name, grades)
    (least, greatest), end = extremes(name, grades), num_grades or MOST_GRADES
    if grades.dtype.kind == "f" or least < 0 or int(greatest) >= end:
        wide = grades.astype(np.float64)
        is_other = (wide < 0) | (wide >= end) | (wide != np.floor(wide))
        refuse(name, grades, is_other, "is not a grade", f"pass whole numbers from 0 to {end - 1}")
    return contiguous(grades, np.uint16)


def best_cuts(
    criterion: Criterion,
    scores: Floats,
    grades: Array,
    totals: Floats,
    *,
    weights: Floats | None = None,
    first_cut: int = 0,
) -> Cuts:
    """`totals` has the weight of each grade."""
    size = len(totals)
    asked = criterion.name if criterion.costs is None else contiguous(criterion.costs(totals))
    distinct, places, cells = _core.best_grade_cuts(scores, grades, weights, size, asked, first_cut)
    return Cuts(distinct, places, float(criterion.value(cells.reshape(size, size))))


def checked_totals(
    criterion: Criterion, name: str, grades: Array, weights: Floats | None, num_grades: int
) -> Floats:
    """The weight of each grade, if the criterion is defined for those."""
    totals = np.bincount(grades.ravel(), weights, num_grades).astype(np.float64)
    criterion.require_defined(name, totals)
    return totals
