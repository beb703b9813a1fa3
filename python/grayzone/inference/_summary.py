"""From fits to an `Evaluation`. Every function that gives intervals ends here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from grayzone.inference import _checks as checks
from grayzone.inference._note import Note
from grayzone.inference._results import Evaluation, noted
from grayzone.inference.fits._fit import Fit
from grayzone.inference.fits._of_scores import Threshold
from grayzone.inference.intervals._classical import classical_row
from grayzone.inference.intervals._estimate import estimate_of
from grayzone.inference.intervals._table import row_for
from grayzone.inference.resample._engine import Resamples


def with_intervals(
    fits: Mapping[str, Fit], resamples: Sequence[Resamples], notes: Callable[[], Iterable[Note]]
) -> Evaluation:
    """`notes` is called last, as some notes depend on whether resamples had to be drawn."""
    settings, estimates, rows = resamples[0].settings, {}, {}
    for name, fit in fits.items():
        row = rows[name] = classical_row(fit, settings) or row_for(fit, settings.method)
        estimates[name] = estimate_of(name, fit, row, settings.level)
        if (
            settings.is_classical
            and not row.is_resampled
            and estimates[name].low < estimates[name].high
        ):
            estimates[name] = replace(estimates[name], _is_stand_in=True)
    were_used = any(each.are_drawn for each in resamples)
    sample, found = next(iter(fits.values())).sample, [*notes()]
    found += [*checks.on_method(fits, rows, settings), *checks.on_withheld(rows)]
    found += checks.on_resamples(sample, settings) if were_used else ()

    for name, fit in fits.items():  # a threshold's values are what stands in for its interval
        if settings.keeps_distributions or rows[name].is_resampled or isinstance(fit, Threshold):
            undefined = len(fit.distribution) - len(fit.ordered)
            estimates[name] = replace(
                estimates[name], distribution=fit.distribution, num_undefined=undefined
            )
    are_drawn = any(each.are_drawn for each in resamples)
    return Evaluation(
        _estimates=estimates,
        confidence_level=settings.level,
        method=settings.method,
        seed=settings.seed if are_drawn else None,
        num_bootstrap=settings.count if are_drawn else None,
        **noted(found),
    )
