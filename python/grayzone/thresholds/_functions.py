"""The free functions of `kirad.metrics`."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grayzone import _core
from grayzone._inputs.arrays import as_ranks, require_same_rows
from grayzone._inputs.binary import as_labels, as_row_thresholds, as_scores, as_whole_counts
from grayzone._inputs.scalars import Rng, as_count, as_seed, key_of_seed
from grayzone._types import Array
from grayzone.table._contents import midpoints

_MOST_RESAMPLES = 10**9


def running_argmax_indices(a: ArrayLike) -> NDArray[np.int64]:
    """Find the positions whose value exceeds all before it.

    Parameters
    ----------
    a : array_like of shape (n,)

    Returns
    -------
    ndarray of int64

    Examples
    --------
    >>> gz.running_argmax_indices([1, 0, 3, 4, 4, 2, 5, 7, 1])
    array([0, 2, 3, 6, 7])
    """
    return _core.record_rows(as_ranks("a", a))


def pareto_2d_indices(x: ArrayLike, y: ArrayLike) -> NDArray[np.int64]:
    """Find the points that no other beats on high `x` and high `y`.

    Takes O(n) time on typical data and O(n log n) at worst.

    Parameters
    ----------
    x, y : array_like of shape (n,)

    Returns
    -------
    ndarray of int64
        Positions, in order of rising `x`. Of equal points, the first is kept.

    Examples
    --------
    >>> gz.pareto_2d_indices([3, 1, 2, 3], [1, 3, 0, 1])
    array([1, 0])
    """
    x, y = as_ranks("x", x), as_ranks("y", y)
    require_same_rows(x=x, y=y)
    return _core.frontier_rows(x, y)


def midpoints_with_infs(x: ArrayLike) -> Array:
    """Give one threshold for each way to split the values of `x`.

    Parameters
    ----------
    x : array_like

    Returns
    -------
    ndarray
        -inf, the midpoints of neighbouring distinct values, and inf, in the float type of `x`
        (float64 for other types). A midpoint that rounds down to the lower value is replaced by the
        upper one.

    Examples
    --------
    >>> gz.midpoints_with_infs([3, 1, 2, 1]).tolist()
    [-inf, 1.5, 2.5, inf]
    """
    scores, score_type = as_scores("x", x, ranked=True)
    return midpoints(np.unique(scores) + 0.0, score_type)  # adding 0 turns -0.0 into 0.0


def binary_indet_confusion_matrix(
    scores: ArrayLike, y_true: ArrayLike, thresh_low: ArrayLike, thresh_high: ArrayLike
) -> NDArray[np.int64]:
    """Count the cases by label and decision.

    Parameters
    ----------
    scores : array_like
    y_true : array_like of 0 and 1
    thresh_low, thresh_high : float or array_like
        One value, or one for each row. Where low exceeds high, low is the only cut. A plain Python
        number is first rounded to the scores' float type, as NumPy does; `Band.decide` does not.

    Returns
    -------
    ndarray of int64
        ``[tn, fp, indeterminate negatives, fn, tp, indeterminate positives]``.

    Examples
    --------
    >>> gz.binary_indet_confusion_matrix([0.1, 0.5, 0.6, 0.9], [0, 0, 1, 1], 0.3, 0.6)
    array([1, 0, 1, 0, 2, 0])
    """
    values, score_type = as_scores("scores", scores)
    labels = as_labels("y_true", y_true, soft=False)
    require_same_rows(scores=values, y_true=labels)
    lower = as_row_thresholds("thresh_low", thresh_low, values, score_type)
    upper = as_row_thresholds("thresh_high", thresh_high, values, score_type)
    return np.array(_core.confusion_matrix(values, labels, lower, upper), dtype=np.int64)


def bootstrap_confusion_matrix(
    cm: ArrayLike, num_bootstrap: int, *, rng: Rng = None
) -> NDArray[np.int64]:
    """Resample the cases of a table of counts.

    Parameters
    ----------
    cm : array_like of shape (k,)
        Whole counts, not all 0.
    num_bootstrap : int
        From 0 to a billion.
    rng : int or numpy.random.Generator, optional
        By default the seed comes from NumPy's global state, which ``np.random.seed`` fixes.

    Returns
    -------
    ndarray of int64, of shape (k, num_bootstrap)
        Each column is a multinomial draw of ``cm.sum()`` cases.

    Examples
    --------
    >>> cms = gz.bootstrap_confusion_matrix([45, 5, 10, 2, 30, 8], 1000, rng=0)
    >>> cms.shape, int(cms[:, 0].sum())
    ((6, 1000), 100)
    """
    counts = as_whole_counts("cm", cm)
    if sum(length != 1 for length in counts.shape) > 1:
        raise ValueError(f"cm has shape {counts.shape}; pass its cells as one vector")
    resamples = as_count("num_bootstrap", num_bootstrap, 0, _MOST_RESAMPLES)
    draws = _core.resample_counts(counts, resamples, key_of_seed(as_seed(rng)))
    return draws.reshape(counts.size, resamples)
