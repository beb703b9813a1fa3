"""The kinds of curve: what each asks of the resamples, and how it makes its band from them."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from grayzone._types import Array, Floats, Formula
from grayzone.calibration._isotonic import isotonic_curve
from grayzone.inference.curves._limits import Assurance, share_limits, spread
from grayzone.inference.intervals._own import score_arms
from grayzone.inference.sample._sample import Sample
from grayzone.stats._statistic import values_in
from grayzone.table._table import require_both_classes, require_probabilities

_UNITS_BEYOND = 4
"""Resamples show how a quantile varies only if this many units lie beyond it."""
Limited = tuple[Floats, Floats, Floats]
"""The estimate, and the lower and upper limits."""


class CurveKind(ABC):
    x_label: ClassVar[str]
    y_label: ClassVar[str]
    independent_points: ClassVar[int] = 10

    def __init__(self, sample: Sample, x: Floats | None) -> None:
        self.sample, self.contents = sample, sample.contents
        self.x = self.default_x() if x is None else x
        self.check()

    def default_x(self) -> Floats:
        return np.arange(101) / 100

    def thresholds(self) -> list[float]:
        """The scores at which it counts cases, which a coarse table may have blurred."""
        return []

    @abstractmethod
    def check(self) -> None:
        """Refuse scores or points that the curve cannot have."""

    @abstractmethod
    def formulas(self) -> list[Formula]: ...

    @abstractmethod
    def limited(self, resampled: Floats, assurance: Assurance) -> Limited:
        """`resampled` has a row for each formula."""

    @cached_property
    def values(self) -> Floats:
        return values_in(self.contents, self.formulas())

    def resolved(self, label: int) -> Array:
        """Which points, as shares of a class from its top, have enough units on both sides."""
        sample = self.sample
        columns = sample.row_weights(), sample.cases(), sample.units
        weights, cases, units = (c if c is None else sample.by_class(c)[label] for c in columns)
        assert weights is not None
        assert cases is not None
        ends = []
        for order in (slice(None, None, -1), slice(None)):
            new_units = cases[order]
            if sample.is_clustered and units is not None:
                firsts = np.unique(units[order], return_index=True)[1]
                new_units = np.bincount(firsts, minlength=len(units))
            reached = np.r_[0, np.cumsum(new_units)]
            last = int(reached.searchsorted(_UNITS_BEYOND))
            before = np.r_[0, np.cumsum(weights[order][:last])] / weights.sum()
            ends.append(np.interp(_UNITS_BEYOND, reached[: last + 1][-2:], before[-2:]))
        return (self.x >= ends[0] - 1e-12) & (self.x <= 1 - ends[1] + 1e-12)


class Roc(CurveKind):
    x_label, y_label = "1 - specificity", "Sensitivity"

    def check(self) -> None:
        require_both_classes(self.contents, "a ROC curve")

    def formulas(self) -> list[Formula]:
        return [("roc at", {"rate": x}) for x in self.x]

    def limited(self, resampled: Floats, assurance: Assurance) -> Limited:
        kept, sample = self.resolved(0), self.sample
        values, low, high = self.values, np.zeros(len(self.x)), np.ones(len(self.x))
        shares = 1 / sample.class_cases[1], sample.unseen_shares[1]
        row, unit = (np.full(kept.sum(), share) for share in shares)
        low[kept], high[kept] = share_limits(values[kept], resampled[kept], row, unit, assurance)
        # Negatives that went unseen above all others would move the whole curve to the right.
        unseen = assurance.unseen_share(sample.unseen_shares[0], len(self.x))
        rates = (self.x - unseen) / (1 - unseen)
        moved = values_in(self.contents, [("roc at", {"rate": max(rate, 0)}) for rate in rates])
        low = np.where(self.x == 1, 1, np.minimum(low, np.where(rates > 0, moved, 0)))
        return values, *_rising(low, high)


class PrecisionRecall(CurveKind):
    x_label, y_label = "Recall", "Precision"

    def check(self) -> None:
        require_both_classes(self.contents, "a precision-recall curve")

    def formulas(self) -> list[Formula]:
        return [("precision at", {"recall": x}) for x in self.x]

    def limited(self, resampled: Floats, assurance: Assurance) -> Limited:
        kept, positives = self.resolved(1), self.sample.class_weights[1]
        values, low, high = self.values, np.zeros(len(self.x)), np.ones(len(self.x))
        called = self.x[kept] * positives / values[kept]
        row = self.sample.typical_weights.max() / called
        unit = row * self.sample.rows_that_move_together
        low[kept], high[kept] = share_limits(values[kept], resampled[kept], row, unit, assurance)
        # Precision drops sharply where a tie ends, so resamples have a tail beyond their spread.
        least, most = assurance.tails(resampled)
        low, high = np.fmin(low, least), np.fmax(high, most)
        # Positives that went unseen below all others would make every recall a smaller one.
        unseen = assurance.unseen_share(self.sample.unseen_shares[1], len(self.x))
        recalls = self.x / (1 - unseen)
        further = values_in(
            self.contents, [("precision at", {"recall": min(r, 1)}) for r in recalls]
        )
        return values, np.minimum(low, np.where(recalls < 1, further, 0)), high


class DecisionCurve(CurveKind):
    x_label, y_label = "Risk from which one treats", "Net benefit"

    def default_x(self) -> Floats:
        return np.arange(1, 100) / 100

    def thresholds(self) -> list[float]:
        return self.x.tolist()

    def check(self) -> None:
        require_probabilities(self.contents, "net benefit")
        if self.x[-1] == 1:
            raise ValueError("x holds 1, where net benefit is undefined; pass risks below 1")

    def formulas(self) -> list[Formula]:
        return [("net benefit", {"threshold": x}) for x in self.x]

    def limited(self, resampled: Floats, assurance: Assurance) -> Limited:
        values, odds = self.values, self.x / (1 - self.x)
        weights = np.nan_to_num(self.sample.typical_weights, nan=self.sample.case_weights().max())
        shares = weights * self.sample.rows_that_move_together / self.sample.class_weights.sum()
        # An unseen case is a false positive or a true one, in place of an average case.
        effects = shares[0] * (odds + values), shares[1] * (1 - values)
        error = spread(resampled)
        floored = np.hypot(error, np.minimum(*effects) + np.finfo(float).tiny)
        z = assurance.multiplier((resampled - values[:, None]) / floored[:, None], len(values))
        below, above = score_arms(z * error, *effects, z)
        return values, np.maximum(values - below, -odds), np.minimum(values + above, 1)


class Calibration(CurveKind):
    """Resamples of an isotonic fit do not vary as the fit does, so the band rests on windows.

    If the true curve rises, its value at x is at most the true rate in any window of predictions
    from x up, and at least that in any window up to x. The band holds if all the windows' do.
    """

    x_label, y_label = "Predicted probability", "Observed share"
    independent_points = 100  # its points are windows, of many widths

    def default_x(self) -> Floats:
        """Half are evenly spaced, and half follow the predictions, which can crowd at one end."""
        scores, below = self.contents.scores, self.contents.sums[0, 1:].sum(axis=1)
        quantiles = scores[below.searchsorted(np.linspace(0, below[-1], 51))]
        return np.union1d(quantiles, np.linspace(scores[0], scores[-1], 51))

    def check(self) -> None:
        require_probabilities(self.contents, "calibration")

    @cached_property
    def _edges(self) -> Floats:
        """Each point comes with the next float, so that a window can hold it at either end."""
        points = np.union1d(self.x, self.default_x())
        return np.union1d(points, np.nextafter(points, 2))

    @cached_property
    def _cuts(self) -> tuple[Array, Array]:
        """The first edge of each run that has the same scores below it, and each edge's run."""
        ranks = self.contents.scores.searchsorted(self._edges)
        return np.unique(ranks, return_index=True, return_inverse=True)[1:]

    def formulas(self) -> list[Formula]:
        edges = self._edges[self._cuts[0]]
        return [("weight below", {"label": k, "score": edge}) for k in (0, 1) for edge in edges]

    def limited(self, resampled: Floats, assurance: Assurance) -> Limited:
        values = np.interp(self.x, self.contents.scores, isotonic_curve(self.contents))
        count = len(self._cuts[0])
        lengths = np.unique(np.geomspace(1, count - 1, 9).round().astype(int))
        windows = [(np.arange(0, count - k, 1 + k // 8), k) for k in lengths]
        starts = np.concatenate([first for first, _ in windows])
        ends = np.concatenate([first + length for first, length in windows])
        lower, upper = self._window_limits(starts, ends, resampled, assurance)
        low, high = np.zeros(count), np.ones(count)
        np.maximum.at(low, ends, lower)
        np.minimum.at(high, starts, upper)
        low, high = _rising(low, high)
        edges = self._edges.searchsorted([np.nextafter(self.x, 2), self.x])
        low, high = low[self._cuts[1][edges[0]]], high[self._cuts[1][edges[1]]]
        return values, np.minimum(low, values), np.maximum(high, values)

    def _window_limits(
        self, starts: Array, ends: Array, resampled: Floats, assurance: Assurance
    ) -> tuple[Floats, Floats]:
        own = self.values * (self.contents.unit / self.sample.weight_unit)
        sums = np.c_[own, resampled].reshape(2, -1, 1 + resampled.shape[1])
        negatives, positives = sums[:, ends] - sums[:, starts]
        totals, everyone = negatives + positives, self.sample.class_weights.sum()
        rates, weight = positives / totals, totals[:, 0]
        # How the window's weight varies shows how heavy its units are.
        heavy = spread(totals[:, 1:]) ** 2 / weight / np.maximum(1 - weight / everyone, 0.1)
        row = self.sample.case_weights().min() / weight
        unit = row if self._has_plain_rows else np.maximum(row, heavy / weight)
        row = row if self.sample.is_clustered else unit
        low, high = share_limits(rates[:, 0], rates[:, 1:], row, unit, assurance)
        return np.nan_to_num(low, nan=0), np.nan_to_num(high, nan=1)

    @property
    def _has_plain_rows(self) -> bool:
        return self.sample.weights is None and not self.sample.is_clustered


def _rising(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A limit on a rising curve also limits the points on one side of it."""
    return np.maximum.accumulate(low), np.minimum.accumulate(high[::-1])[::-1]


KINDS: dict[str, type[CurveKind]] = {
    "roc": Roc,
    "precision_recall": PrecisionRecall,
    "net_benefit": DecisionCurve,
    "calibration": Calibration,
}
