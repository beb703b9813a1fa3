"""The one definition of each statistic of a band. Every estimate and interval reads it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._inputs.arrays import Floats
from grayzone._inputs.binary import as_weights

# A cell's position is 3 * label + decision.
TN, FP, INDET_NEG, FN, TP, INDET_POS = range(6)
NEGATIVES = (TN, FP, INDET_NEG)
POSITIVES = (FN, TP, INDET_POS)
EVERYONE = NEGATIVES + POSITIVES


@dataclass(frozen=True)
class Share:
    """The weight in some cells, out of that in more cells."""

    part: tuple[int, ...]
    whole: tuple[int, ...]

    def counts(self, cells: Any) -> tuple[Any, Any]:
        return sum(cells[k] for k in self.part), sum(cells[k] for k in self.whole)

    def of(self, cells: Any) -> Any:
        part, whole = self.counts(cells)
        return part / whole

    def gradient(self, cells: Floats) -> Floats:
        in_part, in_whole = self.counts(np.eye(6))
        return (in_part - self.of(cells) * in_whole) / self.counts(cells)[1]


@dataclass(frozen=True)
class Statistic:
    """A share, or for a likelihood ratio the share among positives over that among negatives."""

    label: str
    share: Share
    divided_by: Share | None = None
    higher_is_better: bool | None = True

    def of(self, cells: Any) -> Any:
        """The value for six cells that are arrays or tensors of any framework. 0/0 is NaN."""
        value = self.share.of(cells)
        return value if self.divided_by is None else value / self.divided_by.of(cells)

    def gradient(self, cells: Floats) -> Floats:
        """How the value changes with the weight in each cell."""
        slope, other = self.share.gradient(cells), self.divided_by
        if other is None:
            return slope
        return (slope - self.of(cells) * other.gradient(cells)) / other.of(cells)


def _indeterminate(whose: str, part: tuple[int, ...], whole: tuple[int, ...]) -> Statistic:
    return Statistic(f"Indeterminate share{whose}", Share(part, whole), higher_is_better=False)


def _likelihood_ratio(
    zone: str, positive: int, negative: int, higher_is_better: bool | None
) -> Statistic:
    shares = Share((positive,), POSITIVES), Share((negative,), NEGATIVES)
    return Statistic(f"Likelihood ratio, {zone} zone", *shares, higher_is_better)


STATISTICS = {
    "sn": Statistic("Sensitivity, determinate cases", Share((TP,), (TP, FN))),
    "sp": Statistic("Specificity, determinate cases", Share((TN,), (TN, FP))),
    "sn_rule_out": Statistic("Sensitivity, rule-out", Share((TP, INDET_POS), POSITIVES)),
    "sp_rule_in": Statistic("Specificity, rule-in", Share((TN, INDET_NEG), NEGATIVES)),
    "sn_itd": Statistic("Sensitivity, intention to diagnose", Share((TP,), POSITIVES)),
    "sp_itd": Statistic("Specificity, intention to diagnose", Share((TN,), NEGATIVES)),
    "ppv": Statistic("Positive predictive value", Share((TP,), (TP, FP))),
    "npv": Statistic("Negative predictive value", Share((TN,), (TN, FN))),
    "accuracy": Statistic("Accuracy, determinate cases", Share((TN, TP), (TN, FP, FN, TP))),
    "indet_frac": _indeterminate("", (INDET_NEG, INDET_POS), EVERYONE),
    "indet_frac_pos": _indeterminate(" of positives", (INDET_POS,), POSITIVES),
    "indet_frac_neg": _indeterminate(" of negatives", (INDET_NEG,), NEGATIVES),
    "prevalence": Statistic("Prevalence", Share(POSITIVES, EVERYONE), higher_is_better=None),
    "lr_pos": _likelihood_ratio("positive", TP, FP, True),
    "lr_neg": _likelihood_ratio("negative", FN, TN, False),
    "lr_indet": _likelihood_ratio("indeterminate", INDET_POS, INDET_NEG, None),
}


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
        The statistics of docs/bands.md by name. 0/0 is NaN.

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
        return {name: statistic.of(cells) for name, statistic in STATISTICS.items()}
