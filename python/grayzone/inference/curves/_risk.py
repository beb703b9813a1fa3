"""The band of a risk-coverage curve.

The risk at a coverage is unsure in two ways: which threshold gives that coverage, and what risk
that threshold has. Resamples of the curve itself mix the two, and jump where a tie ends. So each
gets limits of its own, and the band holds the risk's limits at the thresholds that may be the one.
"""

from typing import Any

import numpy as np

from grayzone import _core
from grayzone._inputs.losses import Losses
from grayzone._proportions import wilson_at
from grayzone._types import Array, Floats, Formula
from grayzone.abstention._curve import RiskCoverage, curve_of
from grayzone.inference import _checks as checks
from grayzone.inference._curve import Curve
from grayzone.inference.curves._kinds import CurveKind
from grayzone.inference.curves._limits import Assurance, require_room, share_limits
from grayzone.inference.fits._losses import sorted_losses
from grayzone.inference.resample._engine import Resamples, Settings
from grayzone.inference.resample._jobs import SelectiveJob
from grayzone.inference.sample._sample import Sample


def risk_coverage_band(
    rows: Losses,
    design: dict[str, Any],
    settings: Settings,
    points: Floats | None,
    simultaneous: bool,
) -> Curve:
    rows.require_bounded(
        "rescale the losses so that every possible one is in that range, or for one point use "
        "selective.bootstrap_ci with coverage="
    )
    x = np.arange(101) / 100 if points is None else points
    ((sample, losses),) = sorted_losses([rows], design)
    curve, units = curve_of(rows), sample.all_units
    assurance = Assurance(settings.level, bool(simultaneous), units, CurveKind.independent_points)
    band = _RiskBand(curve, sample, losses, x, assurance)
    formulas = band.formulas()
    require_room(settings.count, len(formulas))
    answers = Resamples(SelectiveJob.of(sample, losses, formulas), settings).answers
    low, high = band.limits(answers["figures"])
    remarks = [
        *checks.on_axes(sample, "losses"),
        *checks.on_strata_that_set("sampled-loss", sample, losses),
        *checks.on_resamples(sample, settings),
    ]
    return Curve(
        kind="risk_coverage",
        x_label="Coverage",
        y_label="Risk among the answered",
        x=x,
        estimate=band.estimate,
        low=np.minimum(low, band.estimate),
        high=np.maximum(high, band.estimate),
        simultaneous=assurance.is_simultaneous,
        confidence_level=settings.level,
        prevalence=None,
        seed=settings.seed,
        num_bootstrap=settings.count,
        notes=tuple(note.text() for note in remarks),
        note_codes=tuple(note.code for note in remarks),
    )


class _RiskBand:
    """A *step* is a position in the curve's arrays, which have one for each distinct score."""

    def __init__(
        self, curve: RiskCoverage, sample: Sample, losses: Floats, x: Floats, assurance: Assurance
    ) -> None:
        self.curve, self.sample, self.losses, self.assurance = curve, sample, losses, assurance
        self.last_rows = sample.scores.searchsorted(-curve.threshold, "right") - 1
        self.unit_squares = self._unit_squares()
        own = curve.coverage.searchsorted(x)
        self.estimate = curve.risk[own]
        least, most = self._coverage_limits(len(x))
        earliest, latest = most.searchsorted(x), least.searchsorted(x)
        # For each point: the first step that may reach it, its own, and the first that surely does.
        earliest, own, latest = np.clip([earliest, own, latest], 0, len(curve.risk) - 1)
        self.candidates = np.array([earliest, own, latest, *self._extremes(earliest, latest)])
        self.steps = np.unique(self.candidates)
        # So small a coverage could be filled by scores above all that were seen.
        self.may_be_unseen = x <= assurance.unseen_share(1 / sample.all_units, len(x))

    def formulas(self) -> list[Formula]:
        return [("risk", {"threshold": each}) for each in self.curve.threshold[self.steps]]

    def limits(self, resampled: Floats) -> tuple[Floats, Floats]:
        """`resampled` has a row for each formula."""
        risks = self.curve.risk[self.steps].clip(0, 1)
        low, high = share_limits(risks, resampled, *self._unseen_shares(), self.assurance)
        places = self.steps.searchsorted(self.candidates)
        low, high = low[places].min(axis=0), high[places].max(axis=0)
        return np.where(self.may_be_unseen, 0, low), np.where(self.may_be_unseen, 1, high)

    def _extremes(self, firsts: Array, lasts: Array) -> Array:
        """The steps of least and of most risk in each run. A small tie can make the risk spike."""
        runs = (self.curve.risk[a : b + 1] for a, b in zip(firsts, lasts, strict=True))
        return firsts + np.transpose([(risks.argmin(), risks.argmax()) for risks in runs])

    def _answered(self, of_rows: Floats) -> Floats:
        """At each step, the sum over the rows that it answers."""
        return np.cumsum(of_rows)[self.last_rows]

    def _unit_squares(self) -> Floats:
        """At each step, the sum over the units of the square of their answered weight."""
        weights, units = self.sample.case_weights(), self.sample.units
        if units is None:
            return self._answered(weights**2)
        # The core's sort, unlike NumPy's, hears Ctrl-C.
        rows, one_class = np.arange(len(units), dtype=np.uint64), np.zeros(len(units), np.uint8)
        order = _core.order_rows(units.astype(np.float64), one_class, rows)
        sizes = np.bincount(units)
        before = np.cumsum(weights[order]) - weights[order]
        of_unit_before = np.empty(len(order))
        of_unit_before[order] = before - before[np.repeat(np.cumsum(sizes) - sizes, sizes)]
        return self._answered(weights * (2 * of_unit_before + weights))

    def _coverage_limits(self, points: int) -> tuple[Floats, Floats]:
        """Wilson's for each step's true coverage, at the size that the units' variance shows."""
        sample, coverage = self.sample, self.curve.coverage
        weights, sizes = sample.case_weights(), sample.by_unit(np.ones(len(self.losses)))
        size_of_own_unit = sizes if sample.units is None else sizes[sample.units]
        with_size = self._answered(weights * size_of_own_unit)
        # The sum over the units of (answered weight - coverage * whole weight) ** 2, expanded.
        squares = self.unit_squares - 2 * coverage * with_size + coverage**2 * np.sum(sizes**2)
        variance, unit = squares / sizes.sum() ** 2, 1 / sample.all_units
        # As in `share_limits`, the size allows for a unit that went unseen.
        cases = (coverage * (1 - coverage) + unit) / (variance + unit**2)
        cases = np.clip(cases, 1, weights.sum() ** 2 / np.sum(weights**2))
        least, most = wilson_at(coverage, cases, self.assurance.multiplier(np.empty(0), points))
        return np.minimum.accumulate(least[::-1])[::-1], np.maximum.accumulate(most)

    def _unseen_shares(self) -> tuple[Floats, Floats]:
        """The share of the answered weight that an unseen row would be, and an unseen unit."""
        weights = self.sample.case_weights()
        answered, squares = (self._answered(each)[self.steps] for each in (weights, weights**2))
        # An unseen error may weigh as the answered rows do, as all rows do, or as the errors do.
        of_all = np.sum(weights**2) / weights.sum()
        of_errors = np.sum(weights**2 * self.losses) / np.sum(weights * self.losses)
        row = np.maximum(squares / answered, np.fmax(of_all, of_errors)) / answered
        return row, np.maximum(row, self.unit_squares[self.steps] / answered**2)
