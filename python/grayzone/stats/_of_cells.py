"""The statistics of the 2x3 table that are not plain ratios."""

from dataclasses import dataclass

from grayzone._band import Band
from grayzone._inputs.scalars import as_cost, as_number, as_share
from grayzone._text import percent
from grayzone._types import Formula
from grayzone.stats._ratios import at_words
from grayzone.stats._statistic import OfCells
from grayzone.table._contents import Contents
from grayzone.table._table import require_probabilities


@dataclass(frozen=True)
class FScore(OfCells):
    """The weighted harmonic mean of ``ppv`` and ``sn``. Indeterminate cases are left out.

    Parameters
    ----------
    beta : float
        How many times as much sensitivity matters.

    Examples
    --------
    >>> counts = dict(tn=45, fp=5, indet_neg=10, fn=3, tp=16, indet_pos=8)
    >>> round(gz.evaluate(counts=counts, statistics={"f1": gz.stats.FScore()})["f1"].estimate, 3)
    0.8
    """

    beta: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "beta", as_number("beta", self.beta))
        if not 0 < self.beta < 1e100:
            raise ValueError(f"beta = {self.beta}; pass a finite number above 0, such as 1")

    @property
    def label(self) -> str:
        return f"F{self.beta:g} score, determinate cases"

    @property
    def bounds(self) -> tuple[float, float]:
        return 0, 1

    def _formula(self) -> Formula:
        return "f-score", {"beta": self.beta}


@dataclass(frozen=True)
class Mcc(OfCells):
    """Matthews' correlation of label and decision. Indeterminate cases are left out.

    It is NaN if a class or a decision does not occur, where scikit-learn gives 0.

    Examples
    --------
    >>> counts = dict(tn=30, fp=10, indet_neg=7, fn=10, tp=30, indet_pos=8)
    >>> round(gz.evaluate(counts=counts, statistics={"mcc": gz.stats.Mcc()})["mcc"].estimate, 3)
    0.5
    """

    @property
    def label(self) -> str:
        return "Matthews correlation, determinate cases"

    @property
    def bounds(self) -> tuple[float, float]:
        return -1, 1

    def _formula(self) -> Formula:
        return "mcc", {}


@dataclass(frozen=True)
class NetBenefit(OfCells):
    """``(TP - FP * t / (1 - t)) / n``, where everyone with a risk from `t` up is treated.

    The scores must be probabilities. The band plays no part.

    Parameters
    ----------
    t : float
        The risk at which treating and not treating are worth the same.

    Examples
    --------
    >>> table = gz.ScoreTable.from_rows(y_true=[0, 1, 0, 1], y_score=[0.1, 0.2, 0.3, 0.4])
    >>> gz.stats.NetBenefit(0.2).compute(table)
    0.4375
    """

    t: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "t", as_share("t", self.t))

    @property
    def label(self) -> str:
        return f"Net benefit at a risk of {percent(self.t)}"

    @property
    def bounds(self) -> tuple[float, float]:
        return -self.t / (1 - self.t), 1

    @property
    def uses_band(self) -> bool:
        return False

    def _formula(self) -> Formula:
        return "net benefit", {"threshold": self.t}

    def _fixed_band(self, contents: Contents) -> Band:
        require_probabilities(contents, "net benefit")
        return Band(self.t, self.t)


@dataclass(frozen=True, kw_only=True)
class Cost(OfCells):
    """The mean cost of the band's decisions, where a right one costs 0.

    Parameters
    ----------
    fp, fn, indet : float
        What a false positive, a false negative and an indeterminate case cost.
    prevalence : float, optional
        Give it at this prevalence, and not at the sample's.

    Examples
    --------
    >>> counts = dict(tn=45, fp=5, indet_neg=10, fn=2, tp=30, indet_pos=8)
    >>> added = {"cost": gz.stats.Cost(fp=4, fn=10, indet=1)}
    >>> round(gz.evaluate(counts=counts, statistics=added)["cost"].estimate, 2)
    0.58
    """

    fp: float
    fn: float
    indet: float
    prevalence: float | None = None

    def __post_init__(self) -> None:
        for name in ("fp", "fn", "indet"):
            object.__setattr__(self, name, as_cost(name, getattr(self, name)))
        if self.prevalence is not None:
            object.__setattr__(self, "prevalence", as_share("prevalence", self.prevalence))

    @property
    def label(self) -> str:
        return f"Cost per case{at_words(self.prevalence)}"

    @property
    def bounds(self) -> tuple[float, float]:
        return 0, max(self.fp, self.fn, self.indet)

    def _formula(self) -> Formula:
        return "cost", {name: value for name, value in vars(self).items() if value is not None}
