"""`bootstrap_curve`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._inputs.arrays import as_ordered, contiguous, refuse
from grayzone._inputs.direction import as_direction
from grayzone._inputs.losses import as_losses
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import Rng, as_choice
from grayzone._types import Floats
from grayzone.inference import _checks as checks
from grayzone.inference._curve import Curve
from grayzone.inference.curves._kinds import KINDS
from grayzone.inference.curves._limits import Assurance, require_room
from grayzone.inference.curves._risk import risk_coverage_band
from grayzone.inference.resample._engine import Resamples, Settings
from grayzone.inference.resample._jobs import BandJob
from grayzone.inference.sample._from_rows import samples_of_rows
from grayzone.inference.sample._from_table import sample_of_table
from grayzone.inference.sample._sample import Sample
from grayzone.table._table import ScoreTable, given_table

_MOST_POINTS = 2000


@np.errstate(all="ignore")
@pairs_rows
def bootstrap_curve(
    kind: str,
    *,
    y_true: ArrayLike | None = None,
    y_score: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    table: ScoreTable | None = None,
    low_is_positive: bool = False,
    score: ArrayLike | None = None,
    loss: ArrayLike | None = None,
    x: ArrayLike | None = None,
    simultaneous: bool = True,
    clusters: Any = None,
    strata: Any = None,
    num_bootstrap: int = 2000,
    confidence_level: float = 0.95,
    rng: Rng = None,
    executor: Any = None,
    progress: bool = False,
) -> Curve:
    """Give a curve with a confidence band. docs/reference/methods.md has the methods.

    Parameters
    ----------
    kind : {"roc", "precision_recall", "net_benefit", "calibration", "risk_coverage"}
        For net benefit and calibration the scores must be probabilities. The calibration curve is
        the isotonic one, and its band assumes that the true curve never falls.
    y_true, y_score, weights, table
        As in `evaluate`.
    low_is_positive : bool
        For "roc" and "precision_recall": whether low scores mean positive.
    score, loss : array_like, optional
        For "risk_coverage", in place of `y_true` and `y_score`. As in `selective.risk_coverage`,
        the highest score is answered first. Any loss that could occur must lie from 0 to 1.
    x : array_like, optional
        Up to 2,000 rising values from 0 to 1: false-positive rates, recalls, risks, predictions or
        coverages. By default, about 100 over the whole range.
    simultaneous : bool
        If True, the band contains the whole true curve with the given confidence. If False, each
        point has an interval of its own.
    clusters, strata, num_bootstrap, confidence_level, rng, executor, progress
        As in `evaluate`.

    Returns
    -------
    Curve

    Examples
    --------
    >>> y, s = [0] * 100 + [1] * 100, [*range(100), *range(50, 150)]
    >>> curve = gz.bootstrap_curve("roc", y_true=y, y_score=s, rng=0)
    >>> [round(float(values[20]), 2) for values in (curve.x, curve.estimate, curve.low, curve.high)]
    [0.2, 0.7, 0.52, 0.85]

    A model is wrong in every other one of the 100 rows that it is least sure of:

    >>> sure, wrong = range(400), [1, 0] * 50 + [0] * 300
    >>> gz.bootstrap_curve("risk_coverage", score=sure, loss=wrong, x=[0.5, 1], rng=0)
    Coverage  Risk among the answered  95% simultaneous band
    0.500     0.000                    0.000 to 0.034
    1.000     0.125                    0.086 to 0.174
    2 of 2 points; 2,000 resamples, seed 0
    """
    settings = Settings(num_bootstrap, "auto", confidence_level, rng, executor, progress)
    kind, points = as_choice("kind", kind, [*KINDS, "risk_coverage"]), _as_points(x)
    if (is_low := as_direction(low_is_positive)) and kind not in ("roc", "precision_recall"):
        raise ValueError(
            f"kind = {kind!r} takes scores of one direction; leave out low_is_positive"
        )
    if kind == "risk_coverage":
        wanted = "score (higher is answered sooner) and loss (1 for a wrong answer)"
        _refuse_others(kind, wanted, y_true=y_true, y_score=y_score, table=table)
        if score is None or loss is None:
            raise ValueError(f"{'score' if score is None else 'loss'} is missing; pass {wanted}")
        rows, design = as_losses(score, loss, weights), {"clusters": clusters, "strata": strata}
        return risk_coverage_band(rows, design, settings, points, simultaneous)
    _refuse_others(kind, "y_true and y_score, or table", score=score, loss=loss)
    if contents := given_table(table, weights, y_true=y_true, y_score=y_score):
        sample = sample_of_table(contents.oriented(is_low), clusters, strata)
        if contents.grid:
            sample.require_on_grid(KINDS[kind](sample, points).thresholds())
    else:
        scores = {"y_score": y_score}
        (sample,) = samples_of_rows(y_true, scores, weights, clusters, strata, are_low=[is_low])
    return curve_of(kind, sample, settings, points, simultaneous)


@np.errstate(all="ignore")
def curve_of(
    kind: str,
    sample: Sample,
    settings: Settings,
    points: Floats | None = None,
    simultaneous: bool = True,
) -> Curve:
    """`bootstrap_curve`, once its arguments are checked and its rows are sorted."""
    curve = KINDS[kind](sample, points)
    formulas = tuple(curve.formulas())
    require_room(settings.count, len(formulas))
    answers = Resamples(BandJob(sample, None, points=formulas), settings).answers
    level, totals = settings.level, sample.contents.totals
    assurance = Assurance(level, bool(simultaneous), sample.rarer_units, curve.independent_points)
    estimate, low, high = curve.limited(answers["points"], assurance)
    remarks = [
        *checks.on_rows(sample),
        *checks.on_table(sample, curve.thresholds()),
        *checks.on_resamples(sample, settings),
    ]
    if kind != "roc":
        remarks += checks.on_strata_that_set("sampled-prevalence", sample, sample.labels)
    return Curve(
        kind=kind,
        x_label=curve.x_label,
        y_label=curve.y_label,
        x=curve.x,
        estimate=estimate,
        low=np.minimum(low, estimate),
        high=np.maximum(high, estimate),
        simultaneous=assurance.is_simultaneous,
        confidence_level=level,
        prevalence=float(totals[1] / totals.sum()),
        seed=settings.seed,
        num_bootstrap=settings.count,
        notes=tuple(note.text() for note in remarks),
        note_codes=tuple(note.code for note in remarks),
    )


def _refuse_others(kind: str, wanted: str, **others: Any) -> None:
    if given := [name for name, value in others.items() if value is not None]:
        raise ValueError(f"kind = {kind!r} takes no {given[0]}; pass {wanted}")


def _as_points(x: Any) -> Floats | None:
    if x is None:
        return None
    points = contiguous(as_ordered("x", x)).flatten()
    if not 0 < len(points) <= _MOST_POINTS:
        raise ValueError(f"x has {len(points):,} points; pass from 1 to {_MOST_POINTS:,}")
    refuse("x", points, (points < 0) | (points > 1), "is not a share", "pass values from 0 to 1")
    falls = np.diff(points, prepend=0) < 0
    refuse("x", points, falls, "is below the one before it", "sort the points")
    return points
