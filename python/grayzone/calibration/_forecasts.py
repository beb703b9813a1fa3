"""Predicted probabilities with their outcomes, from rows or from a table."""

from dataclasses import dataclass

import numpy as np

from grayzone._inputs.binary import LabelledRows
from grayzone._types import Array, Floats
from grayzone.table._contents import Contents, tabulate
from grayzone.table._table import require_hard_labels, require_probabilities


@dataclass(frozen=True)
class Forecasts:
    outcomes: Array
    predicted: Array
    """float32 or float64."""
    weights: Floats | None
    table: Contents | None = None
    """If there is one, each row above is one of its entries."""

    @classmethod
    def of_table(cls, table: Contents) -> "Forecasts":
        require_hard_labels(table)
        require_probabilities(table, "calibration")
        labels, places = np.nonzero(table.weights.T)
        predicted = table.scores[places].astype(np.promote_types(table.score_type, np.float32))
        return cls(
            labels.astype(np.uint8), predicted, table.weights.T[labels, places] * table.unit, table
        )

    def relative_weights(self) -> tuple[Floats, Floats]:
        """Each row's weight and sum of squared weights, scaled so that squares stay finite."""
        if self.table is not None:
            weights, _, squares, _ = self.table.tallies.times(1 / self.table.tallies.largest.max())
            return weights.T[weights.T > 0], squares.T[weights.T > 0]
        weights = np.ones(len(self.outcomes)) if self.weights is None else self.weights
        weights = weights / weights.max()
        return weights, weights**2

    def cases(self) -> Array:
        """How many cases with weight each row stands for."""
        if self.table is not None:
            return self.table.tallies.rows.T[self.table.weights.T > 0]
        return np.ones(len(self.outcomes), bool) if self.weights is None else self.weights > 0

    def contents(self) -> Contents:
        scores = self.predicted.astype(np.float64)
        return self.table or tabulate(
            LabelledRows(scores, scores.dtype, self.outcomes, self.weights)
        )
