"""What is resampled: the statistics of a band, and their paired differences."""

import math
from functools import partial

import numpy as np

from grayzone._inputs.arrays import Floats
from grayzone._inputs.binary import Sample
from grayzone._statistics import STATISTICS
from grayzone.inference import _formulas as formulas
from grayzone.inference._engine import Job
from grayzone.inference._ranking import Ranking
from grayzone.inference._resampled import Resampled
from grayzone.inference._results import THRESHOLD_LABELS
from grayzone.thresholds._band import Band
from grayzone.thresholds._rules import Budget, Rule, Targets, band_by, core_rule

# The rows of what Rust returns for a band. Only a rule has those after the cells.
_AUROC, _CELLS, _THRESHOLDS, _OUT_OF_BAG = 0, slice(1, 7), slice(7, 9), slice(9, 15)


class BandModel:
    """One model's rows, with a band or a rule."""

    def __init__(self, choice: Band | Rule, sample: Sample, ranking: Ranking) -> None:
        self.ranking = ranking
        self.rule = None if isinstance(choice, Band) else choice
        self.band = choice if isinstance(choice, Band) else band_by(choice, sample)
        self.cells = ranking.cells(self.band)

    @property
    def job(self) -> Job:
        thresholds = [self.band.lower, self.band.upper]
        return self.ranking, core_rule(self.rule) if self.rule else thresholds

    @property
    def never_has_band(self) -> bool:
        return self.rule == Budget(0) or (not self.rule and self.band.lower == self.band.upper)

    @property
    def pinned(self) -> tuple[str, ...]:
        """The statistics that the rule sets to their targets in every resample."""
        if not isinstance(self.rule, Targets) or self.band.lower == self.band.upper:
            return ()
        return ("sn_rule_out", "sp_rule_in") if self.rule.sn else ("npv", "ppv")

    def statistics(self, values: Floats, level: float) -> dict[str, Resampled]:
        found = {name: self._of_cells(name, values, level) for name in STATISTICS}
        area, influence = self.ranking.auroc()
        found["auroc"] = Resampled(
            formulas.AUROC_LABEL,
            area,
            values[_AUROC].copy(),
            (0, 1),
            partial(self.ranking.by_unit, influence),
            partial(formulas.auroc_bound, area, self.cells, level),
            needs_exact=self.ranking.units_in_smaller_class() < 2,
        )
        for (name, label), each in zip(THRESHOLD_LABELS.items(), values[_THRESHOLDS], strict=False):
            chosen, anywhere = getattr(self.band, name), (-math.inf, math.inf)
            found[name] = Resampled(label, chosen, each.copy(), anywhere, lambda: 0.0)
        return found

    def _of_cells(self, name: str, values: Floats, level: float) -> Resampled:
        def influence() -> Floats:
            slope = statistic.gradient(self.cells.weights)
            return self.ranking.by_unit(slope[self.ranking.cell_of_row(self.band)])

        def exact() -> formulas.Limits:
            if is_impossible:
                return formulas.NO_BAND_LIMITS
            if name == "prevalence" and 0 < estimate < 1 and len(self.ranking.strata) > 1:
                return estimate, estimate, "fixed"
            return formulas.limits_by_formula(name, self.cells, formulas.EXACT, level)

        statistic, out_of_bag = STATISTICS[name], None
        estimate = statistic.of(self.cells.weights)
        possible = 0, math.inf if statistic.divided_by else 1
        has_no_band = name in formulas.INDETERMINATE_SHARES and self.band.lower == self.band.upper
        is_impossible = has_no_band and self.never_has_band
        if self.rule and name != "prevalence":
            # The spread of out-of-bag values is that of a third of the rows, which is far too wide.
            pooled = np.nansum(values[_OUT_OF_BAG], axis=1)
            limits = formulas.limits_by_formula(name, self.cells, "wilson", level, around=pooled)
            out_of_bag = statistic.of(pooled), *(exact() if is_impossible else limits)[:2]
        return Resampled(
            statistic.label,
            estimate,
            statistic.of(values[_CELLS]),
            possible,
            influence,
            None if has_no_band and not is_impossible else exact,
            needs_exact=estimate in possible,
            is_pinned=name in self.pinned,
            out_of_bag=out_of_bag,
        )


def differences(
    models: list[BandModel], values: list[Floats], level: float
) -> dict[str, Resampled]:
    first, second = (model.statistics(v, level) for model, v in zip(models, values, strict=True))

    def bound(name: str) -> formulas.Limits:
        if name in formulas.INDETERMINATE_SHARES and all(model.never_has_band for model in models):
            return formulas.NO_BAND_LIMITS
        if first[name].possible != (0, 1):
            return formulas.NO_LIMITS
        if name == "auroc":
            cases = formulas.independent_pairs(models[0].cells)
        else:
            cases = min(model.cells.effective_cases(STATISTICS[name].share) for model in models)
        return formulas.difference_bound(first[name].estimate - second[name].estimate, cases, level)

    names = [name for name in [*STATISTICS, "auroc"] if name != "prevalence"]
    return {name: first[name].minus(second[name], partial(bound, name), level) for name in names}
