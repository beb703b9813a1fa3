"""Choosing the score from which a model answers."""

import math
from bisect import bisect_left
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from grayzone import _core
from grayzone._inputs.binary import LabelledRows
from grayzone._inputs.losses import Losses, as_losses
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import as_confidence, as_share, as_split_seed
from grayzone._text import figure
from grayzone.abstention._curve import as_risk, curve_of, value_on
from grayzone.rules._direction import WrongDirectionError, require_right_direction
from grayzone.table._contents import tabulate

_STEPS = 10_000


@pairs_rows
def select_threshold(
    *,
    score: ArrayLike,
    loss: ArrayLike,
    risk: float,
    confidence: float | None = None,
    weights: ArrayLike | None = None,
    seed: int = 0,
) -> float:
    """Choose the lowest threshold whose answers have at most a given risk.

    Parameters
    ----------
    score, loss, weights
        As in `risk_coverage`.
    risk : float
        The greatest mean loss among the rows that are answered.
    confidence : float, optional
        The probability with which that must hold in the population. Without it, the risk is met
        in these rows, and missed on new ones about half the time or more. With it, the rows must be
        independent and unweighted, and each loss must lie from 0 to 1.
    seed : int
        A guarantee sets a random tenth of the rows aside, and this fixes which. Trying seeds until
        one gives a pleasing threshold voids the guarantee.

    Returns
    -------
    float
        Answer where ``score >= threshold``. It lies halfway between two of the scores, or is -inf
        for always answering.

    Examples
    --------
    >>> score = np.arange(1000)
    >>> gz.selective.select_threshold(score=score, loss=score < 300, risk=0.05)
    263.5
    >>> gz.selective.select_threshold(score=score, loss=score < 300, risk=0.05, confidence=0.95)
    294.0
    """
    rows, seed = as_losses(score, loss, weights), as_split_seed(seed)
    _require_right_direction(rows)
    if confidence is None:
        return _met_in_sample(rows, as_risk(risk, rows.are_binary()))
    risk, confidence = as_share("risk", risk), as_confidence(confidence)
    rows.require_bounded(
        "a guarantee needs losses from 0 to 1, so divide them and risk by the largest possible"
    )
    rows = rows.counted()
    if rows.weights is not None and np.ptp(rows.weights):
        raise ValueError(
            "weights differ, and confidence needs independent, unweighted rows; "
            "leave out one of the two"
        )
    rows = replace(rows, weights=None)
    if (
        threshold := _core.certified_threshold(rows, rows.score_bits, risk, confidence, seed)
    ) is None:
        raise ValueError(_why_uncertified(rows, risk, confidence, seed))
    return threshold


def _require_right_direction(rows: Losses) -> None:
    """On an uncertainty in place of a confidence, a few lucky rows would meet the risk."""
    # As soft labels, the losses give an AUROC under 0.5 just where they rise with the score's rank.
    goodness = (rows.losses.max() - rows.losses) / (np.ptp(rows.losses) or 1)
    finite = np.nan_to_num(rows.scores)
    table = tabulate(LabelledRows(finite, finite.dtype, goodness, rows.weights))
    try:
        if table.totals.all():
            require_right_direction(table, low_is_positive=False)
    except WrongDirectionError as error:
        raise ValueError(
            f"score is clearly higher where the loss is higher (an AUROC of {error.auroc:.3f}); "
            "pass one that is high for sure answers, such as minus an entropy, and check that "
            "loss is 1 for a wrong answer"
        ) from None


def _met_in_sample(rows: Losses, risk: float) -> float:
    curve = curve_of(rows)
    if (least_answered := value_on(curve, ("threshold at", {"risk": risk}))) < math.inf:
        if not len(unanswered := curve.threshold[curve.threshold < least_answered]):
            return -math.inf
        return float(_core.midpoints(np.array([unanswered[0], least_answered]), rows.score_bits)[1])
    best = len(curve.risk) - 1 - curve.risk[::-1].argmin()
    raise ValueError(
        f"no threshold meets risk = {risk}: the least is {curve.risk[best]}, at a coverage of "
        f"{figure(curve.coverage[best])}; raise risk, or check that high scores mean low losses"
    )


def _why_uncertified(rows: Losses, risk: float, confidence: float, seed: int) -> str:
    def passes(step: int) -> bool:
        found = _core.certified_threshold(rows, rows.score_bits, step / _STEPS, confidence, seed)
        return found is not None

    steps = range(math.floor(risk * _STEPS) + 1, _STEPS)
    found = steps[bisect_left(steps, True, key=passes) :]
    text = f"no threshold meets risk = {risk} with confidence {confidence}"
    if found:
        text += f": a risk of {found[0] / _STEPS} can be guaranteed"
    if not curve_of(rows).coverage_at(risk):
        return (
            f"{text}. These rows fall short even without the confidence, so raise risk, or check "
            "that high scores mean low losses"
        )
    return (
        f"{text}; raise risk, or add rows. It needs {_core.clean_rows(risk, confidence):,.0f} "
        "top-scoring rows with no loss, or more rows if some have a loss"
    )
