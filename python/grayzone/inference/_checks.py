"""When a result gets each note. `_note.py` has their sentences."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from grayzone._types import Array
from grayzone.inference._guarantee import is_approximate
from grayzone.inference._note import Note
from grayzone.inference.fits._fit import Fit
from grayzone.inference.fits._model import Model
from grayzone.inference.fits._of_cells import Proportion, Quotient
from grayzone.inference.fits._of_scores import Auroc
from grayzone.inference.intervals._row import Row
from grayzone.inference.resample._engine import Settings
from grayzone.inference.sample._sample import FEW_EVENTS, Sample
from grayzone.rules._direction import is_clearly_under_half

_FEW_CASES, _FEW_CLUSTERS, _UNEQUAL_WEIGHTS = 20, 100, 1.25
"""Where the classical intervals start to fall short. The last is Kish's design effect."""
_FEW_MISRANKED = 13
"""Where DeLong's symmetric interval starts to fall short."""


def on_rows(sample: Sample) -> Iterator[Note]:
    negatives, positives = sample.of_cases.class_sizes
    if not (negatives and positives):
        yield Note("one-class", {"missing": "positive" if negatives else "negative"})
    yield from on_axes(sample, "labels")


def on_axes(sample: Sample, what: str) -> Iterator[Note]:
    shape = getattr(sample.source, "shape", ())
    if sum(length > 1 for length in shape) > 1 and not sample.is_clustered:
        yield Note("pooled", {"what": what, "shape": shape, "count": math.prod(shape)})


def on_model(model: Model, whose: str = "") -> Iterator[Note]:
    """`whose` tells two models apart, as in " of model a"."""
    sample = model.sample.of_cases
    if sample.source is not None:  # a table of counts has no scores
        ends = [end for each in sample.by_class(sample.scores) for end in (*each[:1], *each[-1:])]
        if sample.num_units > 1 and min(ends) == max(ends):
            yield Note("constant-score", {"whose": whose})
        if runs_the_other_way(model):
            yield Note("wrong-direction", {"whose": whose})
    if model.band and (zones := model.tally.empty_zones()):
        yield Note("empty-zone", {"whose": whose, "zones": " or ".join(zones)})
    if model.rule and is_approximate(model.rule, model.sample):
        yield Note("approximate-guarantee")
    if failed := model.resamples_without_band:
        yield Note("no-band", {"failed": failed, "count": model.settings.count})


def runs_the_other_way(model: Model) -> bool:
    sizes = np.minimum(model.sample.class_cases, model.sample.num_units)
    return is_clearly_under_half(model.auroc.apparent, sizes)


def on_table(sample: Sample, thresholds: Sequence[float]) -> Iterator[Note]:
    """The thresholds are those at which cases were counted."""
    if (table := sample.table) is None or table.grid is None:
        return
    yield Note("coarse", {"bits": table.grid.bits, "error": np.nan_to_num(table.auroc_error())})
    if weight := table.weight_in_doubt(np.array(thresholds)):
        yield Note("off-grid", {"weight": weight})


def on_strata_that_set(code: str, sample: Sample, of_rows: Array) -> Iterator[Note]:
    """The note if the strata fix the mean of these values."""
    if sample.strata_fix_mean_of(of_rows):
        yield Note(code)


def on_resamples(sample: Sample, settings: Settings) -> Iterator[Note]:
    """For a result whose limits rest on resamples."""
    if settings.count * (1 - settings.level) < 20:
        yield Note("few-resamples", {"count": settings.count})
    if len(sample.strata) > max(1, sample.num_units / 10):
        yield Note("small-strata")


def on_method(
    fits: Mapping[str, Fit], rows: Mapping[str, Row], settings: Settings
) -> Iterator[Note]:
    """Where a method that was asked for by name is known to fall short."""
    sample = next(iter(fits.values())).sample
    if settings.is_classical:
        cases = sample.of_cases
        is_uneven = np.any(cases.class_sizes > _UNEQUAL_WEIGHTS * cases.class_cases)
        has_few_clusters = sample.is_clustered and sample.num_units < _FEW_CLUSTERS
        if sample.rarer_units < _FEW_CASES or has_few_clusters or is_uneven:
            yield Note("few-cases")
    approximate = (
        name for name, row in rows.items() if row.name in ("wilson", "koopman", "delong")
    )
    if sparse := tuple(name for name in approximate if _has_few_events(fits[name].basis)):
        yield Note("few-events", statistics=sparse)


def _has_few_events(fit: Fit) -> bool:
    if isinstance(fit, Quotient):
        return _has_few_events(fit.top) or _has_few_events(fit.bottom)
    if isinstance(fit, Proportion):
        return min(fit.rows[0], fit.rows[1] - fit.rows[0]) <= FEW_EVENTS
    return isinstance(fit, Auroc) and fit.misranked_cases < _FEW_MISRANKED


def on_withheld(rows: Mapping[str, Row]) -> Iterable[Note]:
    codes = dict.fromkeys(row.note_code for row in rows.values())
    return [
        Note(code, statistics=tuple(name for name, row in rows.items() if row.note_code == code))
        for code in codes
        if code
    ]
