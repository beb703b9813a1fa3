"""`Costs`."""

import math
from dataclasses import dataclass, replace
from typing import Any

from grayzone._inputs.scalars import as_share
from grayzone._text import listed, percent
from grayzone._types import Formula
from grayzone.rules._rule import BuiltInRule, Traits
from grayzone.rules._targets import Targets, conditions_of, how_assured
from grayzone.stats._of_cells import Cost
from grayzone.stats._ratios import INDET_NEG, INDET_POS
from grayzone.table._contents import Contents


@dataclass(frozen=True, kw_only=True, repr=False)
class Costs(BuiltInRule):
    """The band with the least cost per case. `evaluate` then reports that as ``cost``.

    Parameters
    ----------
    fp, fn : float
        What a false positive and a false negative cost, in any one unit. A right call costs 0.
        With ``stakes=``, each is multiplied by the row's stake.
    indet : float, optional
        What an indeterminate case costs. Without it, the band is a single threshold.
    max_indet : float, optional
        The greatest share of the cases that may be indeterminate.
    prevalence : float, optional
        Count the costs and that share at this prevalence, and not at the sample's. It also holds
        for the predictive values of `targets`, unless they have their own.
    targets : Targets, optional
        Choose only among the bands that meet these.

    Examples
    --------
    >>> rows = dict(y_true=[0, 0, 1, 0, 1, 1], y_score=[1, 2, 3, 4, 5, 6])
    >>> gz.select_band(gz.Costs(fp=4, fn=10, indet=1), **rows)
    Band(lower=2.5, upper=4.5)
    >>> gz.select_band(gz.Costs(fp=4, fn=10, indet=1, max_indet=0.2), **rows)
    Band(lower=2.5, upper=2.5)
    """

    fp: float
    fn: float
    indet: float | None = None
    max_indet: float | None = None
    prevalence: float | None = None
    targets: Targets | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self._cost).items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, value)
        if self.max_indet is not None:
            object.__setattr__(self, "max_indet", as_share("max_indet", self.max_indet, ends=True))
        if self.max_indet and self.indet is None:
            raise ValueError(
                f"max_indet = {self.max_indet} caps indeterminate cases, which need a cost; "
                "pass indet, which may be 0"
            )
        if not isinstance(self.targets, Targets | None):
            raise ValueError(f"targets = {self.targets!r}; pass a grayzone.Targets(...)")
        self._traits()  # which refuses a prevalence beside a guarantee on a predictive value

    @property
    def _cost(self) -> Cost:
        indet = 0 if self.indet is None else self.indet
        return Cost(fp=self.fp, fn=self.fn, indet=indet, prevalence=self.prevalence)

    @property
    def _cap(self) -> float:
        return 0 if self.indet is None else 1 if self.max_indet is None else self.max_indet

    @property
    def _targets(self) -> Targets | None:
        """The targets, with the prevalence that applies to them."""
        given = self.targets
        if given and (given.npv or given.ppv) and not given.prevalence:
            return replace(given, prevalence=self.prevalence)
        return given

    def __repr__(self) -> str:
        given = (f"{name}={value!r}" for name, value in vars(self).items() if value is not None)
        return f"Costs({', '.join(given)})"

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"targets": self.targets and self.targets.to_dict()}

    @property
    def held_at_target(self) -> tuple[str, ...] | None:
        # Only the resamples show whether a cap or a target binds.
        return None if self.max_indet or self.targets else ()

    @property
    def needs_independent_rows(self) -> bool:
        return bool(self.targets and self.targets.needs_independent_rows)

    def describe(self) -> str:
        return f"{self._search_in_words()} {how_assured(self.targets)}".rstrip()

    def _search_in_words(self) -> str:
        prices = [f"{self.fp:.10g} for a false positive", f"{self.fn:.10g} for a false negative"]
        text = "An exact search chose the single threshold"
        if self._cap:
            prices.append(f"{self.indet:.10g} for an indeterminate case")
            text = "An exact search over all pairs of thresholds chose the pair"
        text += f" with the least cost, counting {listed(prices)}"
        if self.prevalence:
            text += f", at {percent(self.prevalence)} prevalence"
        limits = []
        if 0 < self._cap < 1:
            limits.append(f"at most {percent(self._cap)} of cases indeterminate")
        if self._targets:
            limits.append(conditions_of(self._targets))
        return f"{text}, among those with {' and with '.join(limits)}." if limits else f"{text}."

    def _search(self) -> Formula:
        parameters = {"fp": self.fp, "fn": self.fn, "indet": self._cost.indet, "cap": self._cap}
        if self.prevalence:
            parameters["cost_prevalence"] = self.prevalence
        of_targets = self._targets and self._targets._traits().search
        return "costs", parameters | (of_targets[1] if of_targets else {})

    def _traits(self) -> Traits:
        of_targets = self._targets._traits() if self._targets else Traits()
        cap = {"indet_frac": self._cap} if 0 < self._cap < 1 else {}
        prices = f"costs of {self.fp:g} and {self.fn:g}"
        if self._cap:
            prices = f"costs of {self.fp:g}, {self.fn:g} and {self.indet:g}"
        limits = [f"at most {percent(self._cap)} indeterminate"] * bool(cap)
        return Traits(
            self._search(),
            goals={**of_targets.goals, **cap},
            title=", ".join(filter(None, [prices, *limits, of_targets.title])),
            has_one_threshold=self._cap == 0,
            promised=of_targets.promised,
            prevalence=of_targets.prevalence or self.prevalence,
            statistics={"cost": self._cost},
        )

    def _searched(self, contents: Contents) -> Contents:
        return self.targets._searched(contents) if self.targets else contents

    def _why_unmet(self, contents: Contents) -> str:
        assert self._targets is not None  # without targets, any single threshold would do
        narrowest = replace(self, fp=0, fn=0, indet=1, max_indet=None)
        if (band := contents.band_by(narrowest._search())) is None:
            return self._targets._why_unmet(contents)
        weights = contents.cells(band)[[INDET_NEG, INDET_POS]]
        share = weights.sum() / contents.totals.sum()
        if self.prevalence:
            share = weights / contents.totals @ [1 - self.prevalence, self.prevalence]
        least = f"the targets leave at least {math.ceil(share * 1e4) / 1e4} indeterminate"
        if self.indet is None:
            return f"{least}; give indeterminate cases a cost, or lower a target"
        return f"{least}, which is over the cap of {self._cap}; raise the cap, or lower a target"
