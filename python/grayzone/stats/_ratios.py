"""The usual statistics of a band, which are ratios of its cells. Each is defined only here."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._inputs.binary import as_weights
from grayzone._text import percent
from grayzone._types import Floats

# A cell's position is 3 * label + decision.
TN, FP, INDET_NEG, FN, TP, INDET_POS = range(6)
NEGATIVES = (TN, FP, INDET_NEG)
POSITIVES = (FN, TP, INDET_POS)
EVERYONE = NEGATIVES + POSITIVES
DECIDED_ZONES = {"negative": (TN, FN), "positive": (FP, TP)}


@dataclass(frozen=True)
class Share:
    """The weight in some cells, out of that in more cells."""

    part: tuple[int, ...]
    whole: tuple[int, ...]

    def counts(self, cells: Any) -> tuple[Any, Any]:
        return sum([cells[k] for k in self.part]), sum([cells[k] for k in self.whole])

    def of(self, cells: Any) -> Any:
        part, whole = self.counts(cells)
        return part / whole

    @cached_property
    def members(self) -> tuple[Floats, Floats]:
        """For the part and for the whole, 1 for each cell that is in it, and 0 for the others."""
        return self.counts(np.eye(6))

    def gradient(self, cells: Floats) -> Floats:
        in_part, in_whole = self.members
        return (in_part - self.of(cells) * in_whole) / self.counts(cells)[1]

    def unit_shares(self, cells: Floats) -> Floats:
        """For each cell, the share of the whole that a weight of 1 in it makes up."""
        return self.members[1] / self.counts(cells)[1]


@dataclass(frozen=True)
class ShareAtPrevalence(Share):
    """The share once each class has been scaled to a stated prevalence."""

    prevalence: float

    def of(self, cells: Floats) -> Any:
        return self._plain.of(cells * self._scales(cells))

    def gradient(self, cells: Floats) -> Floats:
        scales = self._scales(cells)
        slopes = (scales * self._plain.gradient(cells * scales)).reshape(2, 3)
        # More weight in one cell scales the rest of its class down.
        means = np.sum(slopes * cells.reshape(2, 3), axis=1) / cells.reshape(2, 3).sum(axis=1)
        return (slopes - means[:, None]).ravel()

    def unit_shares(self, cells: Floats) -> Floats:
        scales = self._scales(cells)
        return scales * self._plain.unit_shares(cells * scales)

    @property
    def _plain(self) -> Share:
        return Share(self.part, self.whole)

    def _scales(self, cells: Floats) -> Floats:
        negatives, positives = cells[:3].sum(axis=0), cells[3:].sum(axis=0)
        return np.repeat(
            [(1 - self.prevalence) / negatives, self.prevalence / positives], 3, axis=0
        )


@dataclass(frozen=True)
class Ratio:
    """A share, or for a likelihood ratio the share among positives over that among negatives."""

    label: str
    share: Share
    divided_by: Share | None = None
    higher_is_better: bool | None = True

    @property
    def shares(self) -> list[Share]:
        return [self.share] if self.divided_by is None else [self.share, self.divided_by]

    def of(self, cells: Any) -> Any:
        """The value for six cells that are arrays or tensors of any framework. 0/0 is NaN."""
        value = self.share.of(cells)
        return value if self.divided_by is None else value / self.divided_by.of(cells)

    def counts(self, cells: Floats) -> tuple[float, float] | None:
        """The numerator and the denominator, if it is a plain proportion."""
        if self.divided_by or type(self.share) is not Share:
            return None
        part, whole = self.share.counts(cells)
        return float(part), float(whole)

    def gradient(self, cells: Floats) -> Floats:
        """How the value changes with the weight in each cell."""
        slope, other = self.share.gradient(cells), self.divided_by
        if other is None:
            return slope
        return (slope - self.of(cells) * other.gradient(cells)) / other.of(cells)


def _indeterminate(whose: str, part: tuple[int, ...], whole: tuple[int, ...]) -> Ratio:
    return Ratio(f"Indeterminate share{whose}", Share(part, whole), higher_is_better=False)


def _likelihood_ratio(
    zone: str, positive: int, negative: int, higher_is_better: bool | None
) -> Ratio:
    shares = Share((positive,), POSITIVES), Share((negative,), NEGATIVES)
    return Ratio(f"Likelihood ratio, {zone} zone", *shares, higher_is_better)


RATIOS = {
    "sn": Ratio("Sensitivity, determinate cases", Share((TP,), (TP, FN))),
    "sp": Ratio("Specificity, determinate cases", Share((TN,), (TN, FP))),
    "sn_rule_out": Ratio("Sensitivity, rule-out", Share((TP, INDET_POS), POSITIVES)),
    "sp_rule_in": Ratio("Specificity, rule-in", Share((TN, INDET_NEG), NEGATIVES)),
    "sn_itd": Ratio("Sensitivity, intention to diagnose", Share((TP,), POSITIVES)),
    "sp_itd": Ratio("Specificity, intention to diagnose", Share((TN,), NEGATIVES)),
    "ppv": Ratio("Positive predictive value", Share((TP,), (TP, FP))),
    "npv": Ratio("Negative predictive value", Share((TN,), (TN, FN))),
    "accuracy": Ratio("Accuracy, determinate cases", Share((TN, TP), (TN, FP, FN, TP))),
    "indet_frac": _indeterminate("", (INDET_NEG, INDET_POS), EVERYONE),
    "indet_frac_pos": _indeterminate(" of positives", (INDET_POS,), POSITIVES),
    "indet_frac_neg": _indeterminate(" of negatives", (INDET_NEG,), NEGATIVES),
    "prevalence": Ratio("Prevalence", Share(POSITIVES, EVERYONE), higher_is_better=None),
    "lr_pos": _likelihood_ratio("positive", TP, FP, True),
    "lr_neg": _likelihood_ratio("negative", FN, TN, False),
    "lr_indet": _likelihood_ratio("indeterminate", INDET_POS, INDET_NEG, None),
    "prevalence_indet": Ratio(
        "Positives among the indeterminate",
        Share((INDET_POS,), (INDET_NEG, INDET_POS)),
        higher_is_better=None,
    ),
}


PATHWAY_LABELS = {"referred": "Share referred to the second test", "invalid_rate": "Invalid share"}
"""Shares of all the cases that the six cells do not show."""

_OTHER_NAMES = {
    "precision": "precision is 'ppv' here",
    "recall": "recall is 'sn_itd' here, or 'sn' if indeterminate cases are left out",
}


def advice_on(name: object) -> str:
    """The end of a message about an unknown name, for one that scikit-learn's users would try."""
    known = _OTHER_NAMES.get(name.lower()) if isinstance(name, str) else None
    return f". What scikit-learn calls {known}" if known else ""


def as_ratio(name: Any) -> Ratio:
    if not isinstance(name, str) or name not in RATIOS:
        choices = ", ".join(map(repr, RATIOS))
        raise ValueError(f"statistic = {name!r}; pass one of {choices}{advice_on(name)}")
    return RATIOS[name]


def ratios_at(prevalence: float | None) -> dict[str, Ratio]:
    """With a stated prevalence, the statistics that depend on it come a second time.

    The predictive values are not among them: they follow from the likelihood ratios.
    """
    if prevalence is None:
        return RATIOS

    def restated(plain: Ratio) -> Ratio:
        share = ShareAtPrevalence(plain.share.part, plain.share.whole, prevalence)
        return replace(plain, label=label_at(plain, prevalence), share=share)

    names = "accuracy", "indet_frac"
    return RATIOS | {f"{name}_at_prevalence": restated(RATIOS[name]) for name in names}


SHARES = frozenset(name for name, each in RATIOS.items() if not each.divided_by) | {
    "accuracy_at_prevalence",
    "indet_frac_at_prevalence",
    *PATHWAY_LABELS,
}
"""The usual statistics that lie from 0 to 1."""


def label_at(statistic: Ratio, prevalence: float) -> str:
    return statistic.label + at_words(prevalence)


def at_words(prevalence: float | None) -> str:
    """The end of the label of a statistic at a stated prevalence."""
    return f" at {percent(prevalence)} prevalence" if prevalence else ""


def class_scales(totals: Floats, prevalence: float) -> Floats:
    """The factor for each class's weights that gives this prevalence, and keeps their sum."""
    return np.array([1 - prevalence, prevalence]) * (totals.sum() / totals)


def cms_to_stats(cms: ArrayLike) -> dict[str, Floats]:
    """Compute every statistic of one or many confusion matrices.

    Parameters
    ----------
    cms : array_like of shape (6, ...)
        Counts or weights in the order ``[tn, fp, indeterminate negatives, fn, tp, indeterminate
        positives]``, as `binary_indet_confusion_matrix` and `bootstrap_confusion_matrix` give them.

    Returns
    -------
    dict of str to ndarray of shape (...)
        The statistics of docs/guide/bands.md by name. 0/0 is NaN.

    Examples
    --------
    >>> stats = gz.cms_to_stats([45, 5, 10, 2, 30, 8])
    >>> float(stats["sn"]), float(stats["sn_rule_out"]), float(stats["sn_itd"])
    (0.9375, 0.95, 0.75)
    """
    cells = as_weights("cms", cms)
    if cells.shape[:1] != (6,):
        raise ValueError(f"cms has shape {cells.shape}; put the six cells on the first axis")
    with np.errstate(all="ignore"):
        return {name: statistic.of(cells) for name, statistic in RATIOS.items()}
