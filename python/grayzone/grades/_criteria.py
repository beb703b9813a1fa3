"""What cuts are judged by: each criterion's value, and what the search needs of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from grayzone._inputs.arrays import as_ordered, contiguous, refuse
from grayzone._inputs.scalars import as_choice
from grayzone._types import Floats

MOST_GRADES = 256


@dataclass(frozen=True)
class Criterion:
    name: str
    direction: Literal["min", "max"]
    value: Callable[[Floats], Any]
    """Of a confusion matrix, whose rows are the true grades."""
    costs: Callable[[Floats], Floats] | None = None
    """Gives the matrix of costs from each true grade's weight. None if it has its own search."""
    num_grades: int | None = None
    """Where a matrix of costs fixes it."""
    needs_every_grade: bool = False

    def require_defined(self, name: str, totals: Floats) -> None:
        """`totals` has the weight of each true grade."""
        empty = np.flatnonzero(totals == 0)
        if self.needs_every_grade and len(empty):
            raise ValueError(
                f"{name} has no row, or no weight, of grade {empty[0]}, and {self.name} needs each "
                f"grade from 0 to {len(totals) - 1}; pass rows of each, or use another criterion"
            )
        if self.name == "kappa" and len(empty) == len(totals) - 1:
            raise ValueError(
                f"{name} has only grade {totals.argmax()}, so kappa is undefined; pass rows of two "
                "grades or more"
            )


def _distances(size: int) -> Floats:
    grades = np.arange(size, dtype=np.float64)
    return np.abs(grades[:, None] - grades)


def _errors(totals: Floats) -> Floats:
    return 1 - np.eye(len(totals))


def _mean_of_shares(right: Floats, wholes: Floats) -> Any:
    return np.divide(right, wholes, out=np.zeros(len(right)), where=wholes > 0).mean()


def _kappa(cells: Floats) -> Any:
    shares, squares = cells / cells.sum(), _distances(len(cells)) ** 2
    return 1 - np.sum(shares * squares) / (shares.sum(axis=1) @ squares @ shares.sum(axis=0))


CRITERIA = {
    each.name: each
    for each in [
        Criterion("accuracy", "max", lambda cells: cells.trace() / cells.sum(), _errors),
        Criterion(
            "absolute_error",
            "min",
            lambda cells: np.sum(cells * _distances(len(cells))) / cells.sum(),
            lambda totals: _distances(len(totals)),
        ),
        Criterion(
            "macro_recall",
            "max",
            lambda cells: _mean_of_shares(cells.diagonal(), cells.sum(axis=1)),
            lambda totals: _errors(totals) * (totals.min() / totals[:, None]),  # none overflows
            needs_every_grade=True,
        ),
        Criterion(
            "macro_precision",
            "max",
            lambda cells: _mean_of_shares(cells.diagonal(), cells.sum(axis=0)),
            needs_every_grade=True,
        ),
        Criterion(
            "macro_f1",
            "max",
            lambda cells: _mean_of_shares(2 * cells.diagonal(), (cells + cells.T).sum(axis=0)),
            needs_every_grade=True,
        ),
        Criterion("kappa", "max", _kappa),
    ]
}


def as_criterion(value: Any) -> Criterion:
    """A name, or a matrix of costs."""
    if isinstance(value, str) or value is None:
        return CRITERIA[as_choice("criterion", value, CRITERIA)]
    costs = contiguous(as_ordered("criterion", value))
    if costs.ndim != 2 or not 2 <= len(costs) == costs.shape[1] <= MOST_GRADES:
        raise ValueError(
            f"criterion has shape {costs.shape}; pass a name, or a square array of costs with a "
            f"row for each true grade, of which there may be {MOST_GRADES}"
        )
    if hasattr(value, "columns") and hasattr(value, "index"):
        _require_rising_labels(list(value.index), list(value.columns))
    refuse("criterion", costs, np.abs(costs) > 1e100, "is too large", "pass costs up to 1e100")
    return Criterion(
        "costs",
        "min",
        lambda cells: np.sum(cells * costs) / cells.sum(),
        # Adding a constant to a row moves no cut, and smaller sums have less rounding.
        lambda _: costs - costs.min(axis=1, keepdims=True),
        len(costs),
    )


def _require_rising_labels(rows: list[Any], columns: list[Any]) -> None:
    """A DataFrame is read by position, which its labels must not contradict."""
    grades = list(range(len(rows)))
    for first, second in (rows, grades), (columns, grades), (rows, columns):
        if set(first) == set(second) and first != second:
            raise ValueError(
                f"criterion has the rows {rows} and the columns {columns}; put both in the order "
                "of the grades"
            )
