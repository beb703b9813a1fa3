"""`IndetSnSpArray` and its two kinds of frontier."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from grayzone import _core
from grayzone._inputs.arrays import contiguous, float_type, refuse
from grayzone._inputs.binary import (
    LabelledRows,
    as_scores,
    as_threshold_pairs,
    as_thresholds,
    as_weights,
)
from grayzone._inputs.scalars import as_budgets, as_number
from grayzone._messages import warn
from grayzone._types import Array
from grayzone.table._contents import Contents, midpoints, tabulate
from grayzone.table._sorting import sorted_classes
from grayzone.table._table import ScoreTable, checked_source
from grayzone.thresholds._all_pairs import AllPairs, FieldValues, PlainCurve, SomePairs
from grayzone.thresholds._fields import DeferredFields, PairFields
from grayzone.thresholds._functions import pareto_2d_indices


class IndetSnSpArray(PairFields):
    """Pairs of thresholds and how each performs: a dataclass of five arrays of one shape.

    A score is negative below the lower threshold, positive from the upper one up, and otherwise
    indeterminate. Here 0/0 is 0.

    Attributes
    ----------
    lower_thresh, upper_thresh : ndarray
    sn, sp : ndarray
        Sensitivity and specificity among the determinate cases.
    indet_frac : ndarray
        The share of the weight that is indeterminate.

    Examples
    --------
    >>> pairs = gz.IndetSnSpArray.build(y_true=[0, 0, 1, 0, 1], y_score=[1, 2, 3, 4, 5])
    >>> best = pairs.sn_eq_sp_graph().at_budget(0.4)
    >>> float(best.lower_thresh), float(best.upper_thresh), float(best.min_sn_sp)
    (2.5, 4.5, 1.0)
    """

    @classmethod
    def build(
        cls,
        lower_thresh: ArrayLike | None = None,
        upper_thresh: ArrayLike | None = None,
        *,
        y_true: ArrayLike | None = None,
        y_score: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        table: ScoreTable | None = None,
        eps: float = 1e-8,
    ) -> Self:
        """Evaluate pairs of thresholds on labelled scores, in O(n log n).

        Parameters
        ----------
        lower_thresh, upper_thresh : array_like, optional
            With both, exactly those pairs. With one, every pair of its values, -inf and inf. With
            neither, every pair of ``midpoints_with_infs(y_score)``. All pairs are stored only when
            a field is read.
        y_true : array_like
            1 for positive and 0 for negative. A value in between splits the row's weight.
        y_score : array_like
            Higher means more likely positive.
        weights : array_like, optional
        table : ScoreTable, optional
            In place of those three.
        eps : float
            Accepted for compatibility; it has no effect.

        Examples
        --------
        >>> row = gz.IndetSnSpArray.build(1.5, 2.5, y_true=[0, 0, 1, 1], y_score=[1, 2, 1, 3])
        >>> float(row.sn), float(row.sp), float(row.indet_frac)
        (0.5, 1.0, 0.25)
        """
        contents = _contents(checked_source(table, y_true, y_score, weights))
        if lower_thresh is not None and upper_thresh is not None:
            return cls(*_fields_at(contents, *as_threshold_pairs(lower_thresh, upper_thresh)))
        if lower_thresh is not None:
            grid = as_thresholds("lower_thresh", lower_thresh)
        elif upper_thresh is not None:
            grid = as_thresholds("upper_thresh", upper_thresh)
        else:
            return cls._lazy(AllPairs(contents.thresholds(), contents.sums, has_empty_cells=False))
        cuts = np.union1d(grid, np.array([-np.inf, np.inf], grid.dtype))
        _check_on_grid(contents, cuts)
        return cls._lazy(AllPairs(cuts, contents.sums_at(cuts), has_empty_cells=True))

    @property
    def min_sn_sp(self) -> Array:
        """The lesser of `sn` and `sp` in each row."""
        return np.minimum(self.sn, self.sp)

    def eval(
        self,
        *,
        y_true: ArrayLike | None = None,
        y_score: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        table: ScoreTable | None = None,
    ) -> "IndetSnSpArray":
        """Evaluate the same thresholds on other data, given as in `build`.

        Examples
        --------
        >>> row = gz.IndetSnSpArray.build(2, 3, y_true=[0, 1], y_score=[1, 4])
        >>> float(row.eval(y_true=[0, 1, 1], y_score=[1, 1, 4]).sn)
        0.5
        """
        pairs = self._untouched_pairs()
        thresholds = (pairs.cuts,) if pairs else (self.lower_thresh, self.upper_thresh)
        return IndetSnSpArray.build(
            *thresholds, y_true=y_true, y_score=y_score, weights=weights, table=table
        )

    def __getitem__(self, item: Any) -> "IndetSnSpArray":
        return IndetSnSpArray(*self._take(item))

    def __iter__(self) -> Iterator["IndetSnSpArray"]:
        if not self._shape():
            raise TypeError("a single row cannot be iterated over")
        return map(self.__getitem__, range(self._shape()[0]))

    def roc_curve(self, indet_budget: float = 0.0) -> "IndetRocCurve":
        """Find the rows within a budget that no other beats on both `sn` and `sp`.

        Parameters
        ----------
        indet_budget : float
            The largest `indet_frac` allowed.

        Returns
        -------
        IndetRocCurve
            In order of rising `sn`. Of rows equal in both rates, the first is kept.

        Examples
        --------
        >>> pairs = gz.IndetSnSpArray.build(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])
        >>> pairs.roc_curve(0).auc(), pairs.roc_curve(0.5).auc()
        (0.875, 1.0)
        """
        budget = as_number("indet_budget", as_budgets("indet_budget", indet_budget))
        if pairs := self._untouched_pairs():
            return IndetRocCurve._deferred(pairs.roc_curve(budget))
        sn, sp, indet_frac = self._flat("sn", "sp", "indet_frac")
        rows = np.flatnonzero(indet_frac <= _reachable_budgets(budget, indet_frac))
        return IndetRocCurve(*self._take_flat(rows[pareto_2d_indices(sn[rows], sp[rows])]))

    def sn_eq_sp_graph(self) -> "IndetSnEqSpGraph":
        """Find the rows that no other beats on both high `min_sn_sp` and low `indet_frac`.

        Returns
        -------
        IndetSnEqSpGraph
            With both rising. Of rows equal in both, the first is kept.

        Examples
        --------
        >>> pairs = gz.IndetSnSpArray.build(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])
        >>> graph = pairs.sn_eq_sp_graph()
        >>> graph.indet_frac.tolist(), graph.min_sn_sp.tolist()
        ([0.0, 0.5], [0.5, 1.0])
        """
        if pairs := self._untouched_pairs():
            return IndetSnEqSpGraph(*pairs.sn_eq_sp_graph().columns())
        sn, sp, indet_frac = self._flat("sn", "sp", "indet_frac")
        rows = pareto_2d_indices(np.minimum(sn, sp), -contiguous(indet_frac))
        return IndetSnEqSpGraph(*self._take_flat(rows))


class IndetRocCurve(DeferredFields, IndetSnSpArray):
    """The rows of a ROC curve.

    Examples
    --------
    >>> gz.IndetRocCurve.build(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4]).auc()
    0.75
    """

    @classmethod
    def build(  # type: ignore[override]
        cls,
        thresh: ArrayLike | None = None,
        *,
        y_true: ArrayLike | None = None,
        y_score: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        table: ScoreTable | None = None,
    ) -> Self:
        """Build the ordinary ROC curve, in which no case is indeterminate.

        Parameters
        ----------
        thresh : array_like, optional
            Kept in its order. By default, ``midpoints_with_infs(y_score)`` from inf down.
        y_true, y_score, weights, table
            As in `IndetSnSpArray.build`.

        Examples
        --------
        >>> gz.IndetRocCurve.build(y_true=[0, 1, 1], y_score=[1, 2, 3]).sn.tolist()
        [0.0, 0.5, 1.0, 1.0]
        """
        source = checked_source(table, y_true, y_score, weights)
        if thresh is None and isinstance(source, LabelledRows) and source.are_plain:
            classes = sorted_classes(source.own_scores, source.labels)
            _warn_of_one_class(classes.negatives, len(classes.scores) - classes.negatives)
            return cls._of(PlainCurve(classes, source.score_type))
        contents = _contents(source)
        if thresh is not None:
            cuts = as_thresholds("thresh", thresh)
        elif weights is not None and not as_weights("weights", weights).all():
            # A score with no weight is not in the table, but still gets its threshold.
            cuts = midpoints(np.unique(as_scores("y_score", y_score)[0]), contents.score_type)[::-1]
        else:
            return cls._of(SomePairs(contents.thresholds, contents.sums))
        return cls(*_fields_at(contents, cuts.copy(), cuts.copy()))

    @classmethod
    def _of(cls, pairs: SomePairs | PlainCurve) -> Self:
        """A subclass may do more in its constructor, so its fields are not deferred."""
        return cls._deferred(pairs) if cls is IndetRocCurve else cls(*pairs.columns())

    def sn_eq_sp(self) -> IndetSnSpArray:
        """Return the first row with the highest `min_sn_sp`.

        Examples
        --------
        >>> curve = gz.IndetRocCurve.build(y_true=[0, 0, 1], y_score=[1, 2, 3])
        >>> float(curve.sn_eq_sp().lower_thresh)
        2.5
        """
        levels = np.minimum(*self._flat("sn", "sp"))
        if levels.size == 0:
            raise ValueError("the curve has no rows; build it with at least one threshold")
        return IndetSnSpArray(*self._take_flat(levels.argmax()))

    def auc(self) -> float:
        """Return the area under `sn` against ``1 - sp``, with (0, 0) and (1, 1) added.

        After `IndetRocCurve.build` this is the usual AUROC. After `roc_curve` it joins the points
        of a frontier with straight lines, so it is higher than the AUROC even at budget 0.

        Examples
        --------
        >>> data = dict(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])
        >>> gz.IndetRocCurve.build(**data).auc(), gz.IndetSnSpArray.build(**data).roc_curve().auc()
        (0.75, 0.875)
        """
        if (pairs := self._unread_pairs()) and (area := pairs.area()) is not None:
            return area
        sn, sp = map(contiguous, self._flat("sn", "sp"))
        area, in_order = _core.trapezoids(sn, sp)
        if not in_order:
            order = np.lexsort(
                (sn, -sp.round(14))
            )  # rounding error must not reorder a vertical run
            area, _ = _core.trapezoids(sn[order], sp[order])
        return area


class IndetSnEqSpGraph(IndetSnSpArray):
    """The best `min_sn_sp` at each indeterminate share.

    Examples
    --------
    >>> graph = gz.IndetSnEqSpGraph.build(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])
    >>> graph.at_budget([0.0, 0.4, 0.5]).min_sn_sp.tolist()
    [0.5, 0.5, 1.0]
    """

    @classmethod
    def build(
        cls,
        lower_thresh: ArrayLike | None = None,
        upper_thresh: ArrayLike | None = None,
        *,
        y_true: ArrayLike | None = None,
        y_score: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        table: ScoreTable | None = None,
        eps: float = 1e-8,
    ) -> Self:
        """Return ``IndetSnSpArray.build(...).sn_eq_sp_graph()``.

        Examples
        --------
        >>> gz.IndetSnEqSpGraph.build(y_true=[0, 1], y_score=[1, 2]).lower_thresh.tolist()
        [1.5]
        """
        pairs = IndetSnSpArray.build(
            lower_thresh, upper_thresh, y_true=y_true, y_score=y_score, weights=weights, table=table
        )
        return cls(*pairs.sn_eq_sp_graph()._take(...))

    def at_budget(self, indet_budget: ArrayLike = 0.0) -> IndetSnSpArray:
        """Return the last row whose `indet_frac` is within the budget.

        Parameters
        ----------
        indet_budget : float or array_like
            An array of budgets gives an array of rows.

        Examples
        --------
        >>> graph = gz.IndetSnEqSpGraph.build(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])
        >>> float(graph.at_budget(0.5).upper_thresh)
        3.5
        """
        budgets = as_budgets("indet_budget", indet_budget)
        (indet_frac,) = self._flat("indet_frac")
        least_from_here = np.minimum.accumulate(indet_frac[::-1])[::-1]
        rows = np.searchsorted(least_from_here, _reachable_budgets(budgets, indet_frac), "right")
        return IndetSnSpArray(*self._take_flat(rows - 1))


def _contents(source: Contents | LabelledRows) -> Contents:
    contents = source if isinstance(source, Contents) else tabulate(source)
    _warn_of_one_class(*contents.totals)
    return contents


def _warn_of_one_class(negatives: float, positives: float) -> None:
    if not (negatives and positives):
        absent, rate = ("positives", "sn") if negatives else ("negatives", "sp")
        warn(f"y_true holds one class only: with no {absent}, {rate} is 0 at every threshold")


def _fields_at(contents: Contents, lower: Array, upper: Array) -> FieldValues:
    """The rows of given pairs. Zero dimensions give NumPy scalars."""
    pairs = contiguous(lower), contiguous(upper)
    _check_on_grid(contents, *pairs)
    rates = _core.rates_at_thresholds(contents.sums, contents.scores, *pairs)
    return tuple(column.reshape(lower.shape)[()] for column in (lower, upper, *rates))


def _check_on_grid(contents: Contents, *thresholds: Array) -> None:
    if contents.grid and contents.weight_in_doubt(given := np.concatenate(thresholds, axis=None)):
        contents.require_little_doubt(given)
        warn(
            "table is coarse, and a threshold is not on its grid, so the rates are approximate; "
            "pass the thresholds to coarsen as keep"
        )


def _reachable_budgets(budgets: Any, indet_frac: Array) -> Array:
    """Round budgets as the stored shares were rounded, and refuse one that no row meets."""
    if indet_frac.size == 0:
        raise ValueError("there are no rows to choose from; build or load some first")
    rounded = np.minimum(budgets, np.float64(1e4)).astype(float_type(indet_frac))
    least = indet_frac.min()
    refuse(
        "indet_budget",
        np.asarray(budgets),
        rounded < least,
        "is below every row",
        f"pass {least} or more",
    )
    return rounded
