"""What `bootstrap_curve` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grayzone._text import aligned, figure, percent, value_and_interval
from grayzone._types import Floats

_POINTS_PRINTED = 11


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Curve:
    """A curve with its confidence band.

    Attributes
    ----------
    kind, x_label, y_label : str
    x, estimate, low, high : ndarray
    simultaneous : bool
        Whether the band is for the whole curve at once, or for each point alone.
    confidence_level : float
    prevalence : float or None
        The share of the weight that is positive. None for "risk_coverage", which has no classes.
    seed, num_bootstrap, notes, note_codes
        As in `Evaluation`.

    Examples
    --------
    >>> y, s = [0] * 100 + [1] * 100, [*range(100), *range(50, 150)]
    >>> gz.bootstrap_curve("roc", y_true=y, y_score=s, x=[0.1, 0.3], rng=0).estimate
    array([0.6, 0.8])
    """

    kind: str
    x_label: str
    y_label: str
    x: Floats
    estimate: Floats
    low: Floats
    high: Floats
    simultaneous: bool
    confidence_level: float
    prevalence: float | None
    seed: int
    num_bootstrap: int
    notes: tuple[str, ...]
    note_codes: tuple[str, ...]

    def to_dataframe(self) -> Any:
        """Return a pandas DataFrame with a row for each point. Needs pandas.

        Examples
        --------
        >>> list(gz.bootstrap_curve("roc", y_true=[0, 1], y_score=[1, 2], rng=0).to_dataframe())
        ['x', 'estimate', 'low', 'high']
        """
        import pandas

        return pandas.DataFrame({k: getattr(self, k) for k in ("x", "estimate", "low", "high")})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Curve):
            return NotImplemented
        return all(np.array_equal(value, vars(other)[name]) for name, value in vars(self).items())

    def __repr__(self) -> str:
        shown = np.unique(np.linspace(0, len(self.x) - 1, _POINTS_PRINTED).round().astype(int))
        rows = [[self.x_label, self.y_label, band_name(self)]]
        for k in shown.tolist():
            texts = value_and_interval(self.estimate[k], self.low[k], self.high[k])
            rows.append([figure(self.x[k]), *texts])
        size = f"{len(shown)} of {len(self.x):,} points; {self.num_bootstrap:,} resamples"
        return "\n".join([aligned(rows), f"{size}, seed {self.seed}", *self.notes])


def band_name(curve: Curve) -> str:
    kind = "simultaneous" if curve.simultaneous else "pointwise"
    return f"{percent(curve.confidence_level)} {kind} band"
