"""What each kind of figure shows: its numbers and its labels, with nothing of how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grayzone._band import Band
from grayzone.calibration._reliability import Reliability
from grayzone.inference._curve import Curve
from grayzone.inference._results import Estimate, Evaluation
from grayzone.report._results import Dots, Roc
from grayzone.service._monitor import Monitor
from grayzone.table._histogram import Histogram
from grayzone.thresholds._arrays import IndetSnEqSpGraph


@dataclass(frozen=True)
class Flow:
    """A box of a flow diagram, with the boxes that its cases go on to."""

    lines: Sequence[str]
    onward: Sequence["Flow"] = ()
    aside: Sequence[str] = ()
    """The lines of a box for the cases that go no further."""


class Spread(NamedTuple):
    axis: str
    values: Histogram | Dots
    band: Band | None


@dataclass(frozen=True)
class Distributions:
    panels: Sequence[Spread]
    classes: Sequence[str]


class RocLine(NamedTuple):
    name: str
    curve: Roc
    points: Sequence[tuple[float, float]]
    """The false-alarm rate and the sensitivity at each threshold."""


@dataclass(frozen=True)
class RocCurves:
    lines: Sequence[RocLine]


class ForestRow(NamedTuple):
    name: str
    estimates: Sequence[Estimate | None]
    """One for each column."""
    texts: Sequence[str]


class ForestBlock(NamedTuple):
    title: str
    rows: Sequence[ForestRow]
    """The first is for all the cases."""


@dataclass(frozen=True)
class Forest:
    columns: Sequence[str]
    blocks: Sequence[ForestBlock]


class PrevalencePanel(NamedTuple):
    title: str
    result: Evaluation
    answers_all: bool


@dataclass(frozen=True)
class OverPrevalences:
    panels: Sequence[PrevalencePanel]


@dataclass(frozen=True)
class RiskCurves:
    name: str
    curves: Sequence[Curve]
    band: Band | None


@dataclass(frozen=True)
class Bins:
    table: Reliability


@dataclass(frozen=True)
class Budgets:
    axis: str
    graph: IndetSnEqSpGraph
    low_is_positive: bool
    chosen: Sequence[float]


@dataclass(frozen=True)
class Watched:
    monitor: Monitor
    axis: str
    periods: Sequence[str]


Chart = (
    Flow
    | Distributions
    | RocCurves
    | Forest
    | OverPrevalences
    | RiskCurves
    | Bins
    | Budgets
    | Watched
)
