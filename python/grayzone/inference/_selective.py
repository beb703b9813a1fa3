"""The `bootstrap_ci` and `bootstrap_difference` of `grayzone.selective`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._inputs.arrays import require_same_rows
from grayzone._inputs.losses import Losses, as_losses
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import Rng, as_number, as_share
from grayzone.abstention._curve import as_risk
from grayzone.inference import _checks as checks
from grayzone.inference._note import Note
from grayzone.inference._results import Evaluation
from grayzone.inference._summary import with_intervals
from grayzone.inference.fits._fit import Fit
from grayzone.inference.fits._losses import (
    Figure,
    LossModel,
    difference_of,
    figures_for,
    sorted_losses,
)
from grayzone.inference.resample._engine import Settings, require_several_units


@np.errstate(all="ignore")
@pairs_rows
def bootstrap_ci(
    *,
    score: ArrayLike,
    loss: ArrayLike,
    weights: ArrayLike | None = None,
    risk: float | None = None,
    coverage: float | None = None,
    threshold: float | None = None,
    clusters: Any = None,
    strata: Any = None,
    num_bootstrap: int = 2000,
    method: str = "auto",
    confidence_level: float = 0.95,
    rng: Rng = None,
    executor: Any = None,
    progress: bool = False,
) -> Evaluation:
    """Give intervals for ``aurc``, ``excess_aurc``, ``augrc``, ``mean_loss``, and points you name.

    Parameters
    ----------
    score, loss, weights
        As in `risk_coverage`.
    risk : float, optional
        Adds ``coverage_at_risk`` and ``threshold_at_risk``. Their intervals are for the threshold
        that unlimited data would give.
    coverage : float, optional
        Adds ``risk_at_coverage``.
    threshold : float, optional
        Adds the ``coverage`` and the ``risk`` of answering from this score up. It must have been
        chosen on other rows.
    clusters, strata, num_bootstrap, method, confidence_level, rng, executor, progress
        As in `grayzone.bootstrap_ci`.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> score = np.arange(200)
    >>> result = gz.selective.bootstrap_ci(score=score, loss=score < 50, threshold=40, rng=0)
    >>> result["coverage"].estimate, result["risk"].estimate
    (0.8, 0.0625)
    """
    settings = Settings(num_bootstrap, method, confidence_level, rng, executor, progress)
    rows = as_losses(score, loss, weights)
    figures = _as_figures(rows, risk, coverage, threshold)
    design = {"clusters": clusters, "strata": strata}
    (model,) = _models([rows], figures, design, settings)
    return _result(model.fits(), [model])


@np.errstate(all="ignore")
@pairs_rows
def bootstrap_difference(
    *,
    score_a: ArrayLike,
    score_b: ArrayLike,
    loss: ArrayLike | None = None,
    loss_a: ArrayLike | None = None,
    loss_b: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    risk: float | None = None,
    coverage: float | None = None,
    clusters: Any = None,
    strata: Any = None,
    num_bootstrap: int = 2000,
    method: str = "auto",
    confidence_level: float = 0.95,
    rng: Rng = None,
    executor: Any = None,
    progress: bool = False,
) -> Evaluation:
    """Give paired intervals and P values for a's figures minus b's, on the same rows.

    Parameters
    ----------
    score_a, score_b : array_like
    loss : array_like, optional
        For two scores of one model's answers.
    loss_a, loss_b : array_like, optional
        In its place, for two models. The result then has ``mean_loss`` too.
    weights, risk, coverage, clusters, strata, num_bootstrap, method, confidence_level
        As in `bootstrap_ci`.
    rng, executor, progress
        Likewise.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> a = np.arange(200)
    >>> result = gz.selective.bootstrap_difference(score_a=a, score_b=a % 7, loss=a < 50, rng=0)
    >>> list(result), result["aurc"].high < 0
    (['aurc', 'excess_aurc', 'augrc'], True)
    """
    settings = Settings(num_bootstrap, method, confidence_level, rng, executor, progress)
    if [each is not None for each in (loss, loss_a, loss_b)] not in ([1, 0, 0], [0, 1, 1]):
        raise ValueError("pass loss for two scores of one model, or else both loss_a and loss_b")
    losses = [("loss_a", loss_a), ("loss_b", loss_b)] if loss is None else [("loss", loss)] * 2
    first = as_losses(score_a, losses[0][1], weights, ("score_a", losses[0][0]))
    second = as_losses(score_b, losses[1][1], weights, ("score_b", losses[1][0]))
    require_same_rows(
        loss_a=first.losses.reshape(first.shape), loss_b=second.losses.reshape(second.shape)
    )
    figures = _as_figures(first, risk, coverage, None)
    design = {"clusters": clusters, "strata": strata}
    a, b = models = _models([first, second], figures, design, settings)
    left_out = {"threshold_at_risk"} | (set() if loss is None else {"mean_loss"})
    of_a, of_b = a.fits(), b.fits()
    names = [name for name in figures if name not in left_out]
    return _result({k: difference_of(k, of_a[k], of_b[k], loss is not None) for k in names}, models)


def _as_figures(rows: Losses, risk: Any, coverage: Any, threshold: Any) -> dict[str, Figure]:
    return figures_for(
        None if risk is None else as_risk(risk, rows.are_binary()),
        None if coverage is None else as_share("coverage", coverage, ends=True),
        None if threshold is None else as_number("threshold", threshold),
    )


def _models(
    rows: Sequence[Losses],
    figures: Mapping[str, Figure],
    design: Mapping[str, Any],
    settings: Settings,
) -> list[LossModel]:
    models = [LossModel(*each, figures, settings) for each in sorted_losses(rows, design)]
    require_several_units(models[0].sample)
    return models


def _result(fits: Mapping[str, Fit], models: Sequence[LossModel]) -> Evaluation:
    def notes() -> Iterator[Note]:
        yield from checks.on_axes(models[0].sample, "losses")
        yield from checks.on_strata_that_set("sampled-loss", models[0].sample, models[0].losses)

    return with_intervals(fits, [each.resamples for each in models], notes)
