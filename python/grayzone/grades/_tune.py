"""`tune` and its result."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grayzone._inputs.arrays import require_same_rows
from grayzone._inputs.binary import as_row_weights, as_scores
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import as_count
from grayzone._types import Array
from grayzone.grades._criteria import MOST_GRADES, Criterion, as_criterion
from grayzone.grades._search import as_grades, best_cuts, checked_totals
from grayzone.table._contents import midpoints


@dataclass(frozen=True, eq=False)
class Grading:
    """The thresholds that `tune` found, which turn a score into a grade.

    Attributes
    ----------
    thresholds : ndarray
        One fewer than the grades, in the scores' float type. They never decrease. Each is halfway
        between two scores, or infinite. Two that are equal leave a grade empty.
    value : float
        The criterion on the rows that were tuned on, so it is optimistic for new rows.
    criterion : str
        The criterion's name, or "costs".

    Examples
    --------
    >>> gz.ordinal.tune(y_true=[0, 1, 1, 2], y_score=[1, 2, 3, 4])
    Grading(thresholds=array([1.5, 3.5]), value=1.0, criterion='kappa')
    """

    thresholds: Array
    value: float
    criterion: str

    def predict(self, scores: ArrayLike) -> NDArray[np.int64]:
        """Give each score's grade. A score that equals a threshold gets the higher grade.

        Parameters
        ----------
        scores : array_like

        Returns
        -------
        ndarray of int64, in the shape of `scores`

        Examples
        --------
        >>> gz.ordinal.tune(y_true=[0, 1, 1, 2], y_score=[1, 2, 3, 4]).predict([0, 1.5, 9])
        array([0, 1, 2])
        """
        return np.searchsorted(self.thresholds, as_scores("scores", scores)[0], "right")


@pairs_rows
def tune(
    *,
    y_true: ArrayLike,
    y_score: ArrayLike,
    criterion: str | ArrayLike = "kappa",
    weights: ArrayLike | None = None,
    num_grades: int | None = None,
) -> Grading:
    """Find the thresholds that best turn a score into ordered grades.

    The search is exact, to a relative 1e-12. Of equal answers, the lowest thresholds win.

    Parameters
    ----------
    y_true : array_like
        Grades, as whole numbers from 0.
    y_score : array_like
        Scores that rise with the grade. Negate a score that falls with it.
    criterion : str or array_like, default "kappa"
        The highest "kappa" (with quadratic weights), "accuracy", "macro_recall", "macro_precision"
        or "macro_f1"; or the lowest "absolute_error". With a square array, the lowest mean of
        ``criterion[true grade, predicted grade]``. The macro criteria need rows of every grade.
    weights : array_like, optional
        A weight for each row.
    num_grades : int, optional
        From 2 to 256. By default, as many as the costs or the highest grade in `y_true` show.

    Returns
    -------
    Grading

    Examples
    --------
    >>> grades, scores = [0, 0, 1, 0, 1, 2, 1, 2], [1, 2, 3, 4, 5, 6, 7, 8]
    >>> fit = gz.ordinal.tune(y_true=grades, y_score=scores, criterion="accuracy")
    >>> fit.thresholds, fit.value
    (array([2.5, 5.5]), 0.75)
    """
    chosen = as_criterion(criterion)
    stated = _stated_num_grades(chosen, num_grades)
    grades = as_grades("y_true", y_true, stated)
    scores, score_type = as_scores("y_score", y_score, ranked=True)
    require_same_rows(y_true=grades, y_score=scores)
    if (row_weights := as_row_weights(weights, grades)) is not None:
        row_weights = row_weights / row_weights.max()  # so that no sum of costs overflows
    size = stated or max(int(grades.max()) + 1, 2)
    totals = checked_totals(chosen, "y_true", grades, row_weights, size)
    cuts = best_cuts(chosen, scores, grades, totals, weights=row_weights)
    return Grading(midpoints(cuts.scores, score_type)[cuts.places], cuts.value, chosen.name)


def _stated_num_grades(criterion: Criterion, num_grades: int | None) -> int | None:
    if num_grades is None:
        return criterion.num_grades
    count = as_count("num_grades", num_grades, 2, MOST_GRADES)
    if criterion.num_grades not in (None, count):
        raise ValueError(
            f"num_grades = {count}, but criterion has costs for {criterion.num_grades}; leave it "
            "out"
        )
    return count
