"""Rows that each have a score and a loss, for abstaining among many classes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grayzone._inputs.arrays import (
    as_numbers,
    contiguous,
    extremes,
    refuse,
    require_rows,
    require_same_rows,
)
from grayzone._inputs.binary import as_row_weights, as_scores, as_whole_multiples
from grayzone._types import Floats

_LARGEST_LOSS = 1e100


@dataclass(frozen=True)
class Losses:
    """Checked rows, as vectors. Rust reads the first three fields by name."""

    scores: Floats
    losses: Floats
    weights: Floats | None
    """As numbers of cases, on which the AURC depends a little."""
    shape: tuple[int, ...] = ()
    """The shape that the losses were given in."""
    score_bits: int = 64
    """The width of the float type that the scores came in, or 0 if NumPy has no such type.

    With 0, a threshold is a score itself, as a midpoint could round to the score below it.
    """

    def counted(self) -> "Losses":
        """Without the rows of weight 0."""
        if self.weights is None or self.weights.all():
            return self
        kept = self.weights > 0
        return replace(
            self, scores=self.scores[kept], losses=self.losses[kept], weights=self.weights[kept]
        )

    def require_bounded(self, remedy: str) -> None:
        """Without a bound on the losses, one that went unseen could raise a risk by any amount."""
        losses = self.losses.reshape(self.shape)
        refuse("loss", losses, (losses < 0) | (losses > 1), "is outside 0 to 1", remedy)

    def are_binary(self) -> bool:
        return bool(np.all((self.losses == 0) | (self.losses == 1)))


def as_losses(
    score: Any, loss: Any, weights: Any, names: tuple[str, str] = ("score", "loss")
) -> Losses:
    given_scores = as_numbers(names[0], score)
    scores, score_type = as_scores(names[0], given_scores, ranked=True)
    if scores.size and scores.min() == np.finfo(score_type).min:
        # Users compare their own scores with a threshold, and -inf reaches no finite one.
        scores = np.where(given_scores == -np.inf, -np.inf, scores)
    numbers = as_numbers(names[1], loss)
    least, greatest = extremes(names[1], numbers)
    with np.errstate(over="ignore"):
        losses = contiguous(numbers)
    if (
        scores.ndim == losses.ndim + 1
        and scores.shape[:-1] == losses.shape
        and scores.shape[-1] > 1
    ):
        raise ValueError(
            f"{names[0]} has shape {scores.shape}, with several values for each loss; pass one "
            "score for each row, such as scores_from_logits gives"
        )
    require_same_rows(**{names[1]: losses, names[0]: scores})
    require_rows(names[1], losses)
    if max(-float(least), float(greatest)) > _LARGEST_LOSS:
        is_huge = np.abs(losses) > _LARGEST_LOSS
        refuse(names[1], losses, is_huge, "is too large", "pass finite losses under 1e100")
    given = as_row_weights(weights, losses, rows_name=names[1])
    cases = None if given is None else _as_cases(given)
    is_widened = any(name in str(getattr(score, "dtype", "")) for name in ("bfloat", "float8"))
    bits = 0 if is_widened else 8 * score_type.itemsize
    return Losses(scores.ravel(), losses.ravel(), cases, losses.shape, bits)


def _as_cases(weights: Floats) -> Floats:
    """Whole weights and multiples of one weight are repeats. Others are scaled to a mean of 1."""
    cases = as_whole_multiples(weights)
    if np.array_equal(cases, np.rint(cases)) and cases.sum() < 2**53:
        return cases
    return cases / cases.sum() * np.count_nonzero(cases)
