"""What every added statistic is, and the two kinds whose formulas are in Rust."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeGuard

from grayzone import _core
from grayzone._band import Band
from grayzone._inputs.arrays import contiguous
from grayzone._types import Floats, Formula
from grayzone.table._contents import Contents
from grayzone.table._table import ScoreTable, contents_of


class Statistic(ABC):
    """A number that is read from a table and a band. Subclass it, and write `compute`.

    For one that needs no band, a plain ``f(y_true, y_score, sample_weight=...)`` will do as well.

    Examples
    --------
    >>> class ReviewHours(gz.stats.Statistic):
    ...     label, bounds = "Hours of review for 1,000 cases", (0, 250)
    ...     def compute(self, table, band):
    ...         is_reviewed = band.decide(table.scores) == 2
    ...         return 250 * np.average(is_reviewed, weights=table.negatives + table.positives)
    >>> rows = dict(y_true=[0, 1, 0, 1] * 25, y_score=[1, 2, 3, 4] * 25)
    >>> result = gz.bootstrap_ci(gz.Band(2, 3), **rows, statistics={"hours": ReviewHours()}, rng=0)
    >>> result["hours"].estimate
    62.5
    """

    @abstractmethod
    def compute(self, table: ScoreTable, band: Band | None = None) -> float:
        """Return the value, or NaN where it is undefined. `band` is None if none was given.

        For a marker where low means positive, the table and the band are of its negatives.
        """

    @property
    def label(self) -> str:
        """What a reader sees. By default, the name of the class."""
        return type(self).__name__

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest possible value, which no interval passes."""
        return -math.inf, math.inf

    @property
    def uses_band(self) -> bool:
        """Whether the value depends on the band, so that tuning can flatter it. By default True."""
        return True


@dataclass(frozen=True)
class RankTraits:
    """What the bootstrap needs to know of a statistic of ranks."""

    shares_read: tuple[float, float] = (1, 1)
    """The share of each class that decides the value. A case in a small share counts for more."""
    depends_on_prevalence: bool = False
    moves_in_jumps: bool = False
    """Whether it is read at one threshold, which tied scores move a long way or not at all."""


class OfRanks(Statistic):
    """A built-in statistic that reads the order of the scores, and no band."""

    @abstractmethod
    def _formula(self) -> Formula: ...

    def _traits(self) -> RankTraits:
        return RankTraits()

    @property
    def bounds(self) -> tuple[float, float]:
        return 0, 1

    @property
    def uses_band(self) -> bool:
        return False

    def compute(self, table: ScoreTable, band: Band | None = None) -> float:
        contents = contents_of(table).oriented(band is not None and band.low_is_positive)
        return float(values_in(contents, [self._formula()])[0])


class OfCells(Statistic):
    """A built-in function of the 2x3 table, which gives it an interval in closed form."""

    @abstractmethod
    def _formula(self) -> Formula: ...

    def _fixed_band(self, contents: Contents) -> Band | None:
        """The band whose cells it reads, if that is not the band of the analysis."""
        return None

    def compute(self, table: ScoreTable, band: Band | None = None) -> float:
        contents = contents_of(table)
        return float(value_of_cells(self, contents.cells(band_read_by(self, contents, band))))


def values_in(contents: Contents, formulas: Sequence[Formula]) -> Floats:
    return _core.statistics_of_table(contents.scores, contents.sums, list(formulas))


def value_of_cells(statistic: OfCells, cells: Floats) -> Floats:
    """`cells` has the six on its first axis."""
    values = _core.statistic_of_cells(contiguous(cells.T), statistic._formula())
    return values.reshape(cells.shape[1:])


def band_read_by(statistic: OfCells, contents: Contents, band: Band | None) -> Band:
    if (read := statistic._fixed_band(contents) or band) is None:
        raise ValueError(
            f"{statistic!r} needs decisions; pass a band, such as Band(0.5, 0.5) for one threshold"
        )
    return read


def is_built_in(statistic: Statistic) -> bool:
    """Whether its formula is the one in Rust. A subclass that overrides `compute` has another."""
    return type(statistic).compute in (OfRanks.compute, OfCells.compute)


def fused_formula(statistic: Statistic) -> Formula | None:
    """What Rust computes from the scores of each resample, if it can."""
    is_fused = is_built_in(statistic) and not statistic.uses_band
    return statistic._formula() if is_fused and isinstance(statistic, OfRanks | OfCells) else None


def follows_from_cells(statistic: Statistic) -> bool:
    """Whether the 2x3 table of the band under test is all that it needs."""
    return has_closed_form(statistic) and statistic.uses_band


def has_closed_form(statistic: Statistic) -> TypeGuard[OfCells]:
    """Whether it has an interval in closed form."""
    return isinstance(statistic, OfCells) and is_built_in(statistic)


def rank_traits(statistic: Statistic) -> RankTraits | None:
    return (
        statistic._traits() if isinstance(statistic, OfRanks) and is_built_in(statistic) else None
    )
