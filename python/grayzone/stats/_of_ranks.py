"""The statistics of the ROC and precision-recall curves."""

from dataclasses import dataclass

from grayzone._inputs.arrays import as_ordered
from grayzone._inputs.scalars import as_share
from grayzone._text import percent
from grayzone._types import Formula
from grayzone.stats._statistic import OfRanks, RankTraits


@dataclass(frozen=True)
class AveragePrecision(OfRanks):
    """The sum, over distinct scores, of the rise in recall times the precision there.

    Nothing is interpolated, as in scikit-learn's ``average_precision_score``.

    Examples
    --------
    >>> table = gz.ScoreTable.from_rows(y_true=[0, 1, 0, 0, 1], y_score=[1, 2, 3, 4, 5])
    >>> gz.stats.AveragePrecision().compute(table)
    0.75
    """

    @property
    def label(self) -> str:
        return "Average precision"

    def _formula(self) -> Formula:
        return "average precision", {}

    def _traits(self) -> RankTraits:
        # Each positive has a precision of its own.
        return RankTraits(depends_on_prevalence=True)


@dataclass(frozen=True, kw_only=True)
class PartialAuc(OfRanks):
    """The area under a part of the ROC curve, with ties as diagonals.

    Parameters
    ----------
    sp, sn : (float, float)
        The range of specificity, or else of sensitivity. The curve is interpolated at both ends.
    corrected : bool
        Rescale, after McClish, so that chance gives 0.5 and a perfect score 1.

    Examples
    --------
    >>> table = gz.ScoreTable.from_rows(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])
    >>> gz.stats.PartialAuc(sp=(0.5, 1)).compute(table)
    0.25
    """

    sp: tuple[float, float] | None = None
    sn: tuple[float, float] | None = None
    corrected: bool = False

    def __post_init__(self) -> None:
        if (self.sp is None) == (self.sn is None):
            raise ValueError("PartialAuc takes a range of either sp or sn, such as sp=(0.9, 1)")
        name = "sn" if self.sp is None else "sp"
        given = as_ordered(name, getattr(self, name))
        ends = sorted(as_share(name, end, ends=True) for end in given.ravel())
        if len(ends) != 2 or ends[0] == ends[1]:
            raise ValueError(f"{name} = {given.tolist()}; pass a range, such as (0.9, 1)")
        object.__setattr__(self, name, tuple(ends))
        object.__setattr__(self, "corrected", bool(self.corrected))

    @property
    def _range(self) -> tuple[float, float]:
        return self.sp or self.sn or (0, 1)

    @property
    def label(self) -> str:
        kind = "Corrected partial AUC" if self.corrected else "Partial AUC"
        rate = "specificity" if self.sp else "sensitivity"
        return f"{kind}, {rate} {' to '.join(map(percent, self._range))}"

    @property
    def bounds(self) -> tuple[float, float]:
        start, end = self._range
        return (1 - 1 / (start + end), 1) if self.corrected else (0, end - start)

    def _formula(self) -> Formula:
        ends = dict(zip(("from", "to"), self._range, strict=True))
        return "partial auc", {"label": self.sp is None, "corrected": self.corrected, **ends}

    def _traits(self) -> RankTraits:
        width = self._range[1] - self._range[0]
        return RankTraits(shares_read=(width, 1) if self.sp else (1, width))


@dataclass(frozen=True)
class SensitivityAt(OfRanks):
    """The highest sensitivity of a real threshold with at least a given specificity.

    Nothing is interpolated. The threshold is chosen again in each resample.

    Parameters
    ----------
    sp : float

    Examples
    --------
    >>> table = gz.ScoreTable.from_rows(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])
    >>> gz.stats.SensitivityAt(sp=0.9).compute(table)
    0.5
    """

    sp: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "sp", as_share("sp", self.sp, ends=True))

    @property
    def label(self) -> str:
        return f"Sensitivity at {percent(self.sp)} specificity"

    def _formula(self) -> Formula:
        return "sensitivity at", {"sp": self.sp}

    def _traits(self) -> RankTraits:
        return RankTraits(moves_in_jumps=True)


@dataclass(frozen=True)
class SpecificityAt(OfRanks):
    """The highest specificity of a real threshold with at least a given sensitivity.

    Nothing is interpolated. The threshold is chosen again in each resample.

    Parameters
    ----------
    sn : float

    Examples
    --------
    >>> table = gz.ScoreTable.from_rows(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])
    >>> gz.stats.SpecificityAt(sn=0.5).compute(table)
    1.0
    """

    sn: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "sn", as_share("sn", self.sn, ends=True))

    @property
    def label(self) -> str:
        return f"Specificity at {percent(self.sn)} sensitivity"

    def _formula(self) -> Formula:
        return "specificity at", {"sn": self.sn}

    def _traits(self) -> RankTraits:
        return RankTraits(moves_in_jumps=True)
