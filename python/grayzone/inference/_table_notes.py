"""What a reader is told about a result that came from a table."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from grayzone._band import Band
from grayzone.inference._note import Note
from grayzone.inference._observed import Observed
from grayzone.stats._statistic import Statistic, band_read_by, has_closed_form


def on_table(
    observed: Observed, thresholds: Sequence[float], *, reads_weights: bool
) -> Iterator[Note]:
    """`reads_weights` says that the intervals depend on more of them than a table keeps."""
    if (table := observed.given) is None:
        return
    if table.grid:
        error = table.auroc_error()
        yield Note(
            f"The table is coarse: its scores were rounded down to {table.grid.bits} bits, and the "
            "figures are those of the rounded scores."
            + f" That can have moved the AUROC by at most {error:.2g}, and others by more."
            * (error >= 0),
            "coarse",
        )
    if weight := table.weight_in_doubt(np.array(thresholds)):
        yield Note(
            "A threshold is not on the coarse table's grid, so rows with a weight of up to "
            f"{weight:,.6g} may be wrongly counted as below it. Pass the band, or the risks of a "
            "net benefit, to coarsen as keep.",
            "off-grid",
        )
    if reads_weights and observed.ranking.of_cases.weights is not None:
        yield Note(
            "A table keeps only a summary of the weights at each score, so these intervals are "
            "approximate: they rest on rows with the same mean and variance.",
            "approximate-weights",
        )


def thresholds_read(
    observed: Observed, band: Band | None, added: Iterable[Statistic]
) -> list[float]:
    """The thresholds at which the band and the added statistics count a table's cases."""
    if observed.given is None:
        return []
    bands = [band, *(band_read_by(s, observed.given, band) for s in added if has_closed_form(s))]
    return [threshold for each in bands if each for threshold in (each.lower, each.upper)]


def require_on_grid(observed: Observed, thresholds: Sequence[float]) -> None:
    if observed.given is not None:
        observed.given.require_little_doubt(np.array(thresholds))
