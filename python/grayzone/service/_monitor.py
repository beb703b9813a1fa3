"""`Monitor`: an alarm for a rate, which may be looked at after every period for ever.

It is a mixture of e-detectors (Shin, Ramdas and Rinaldo, 2023). Each period bets a little more on
the rate having risen by some odds ratio, and these bets add up to 1. While the rate is within its
limit, no period raises the expected value of the winnings. So by Ville's inequality, the chance
that they ever reach 1 / (1 - confidence) is at most 1 - confidence.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from grayzone._inputs.arrays import as_ordered, refuse
from grayzone._inputs.binary import as_labels, as_row_weights
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import as_confidence, as_count, as_share
from grayzone._text import percent
from grayzone._types import Floats

_ODDS_RATIOS = 1.1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 10
_PERIODS_WITH_HALF_THE_BETS = 52
_ROWS_THAT_SHOW_THE_HEAVIEST = 30
_MOST_ROWS = 2**53


class Period(NamedTuple):
    """One period's rows, and the sums of their weights."""

    rows: int = 0
    weight: float = 0.0
    weight_of_events: float = 0.0
    heaviest: float = 0.0

    def plus(self, other: "Period") -> "Period":
        return Period(
            self.rows + other.rows,
            self.weight + other.weight,
            self.weight_of_events + other.weight_of_events,
            max(self.heaviest, other.heaviest),
        )


class Monitor:
    """Watch a rate, such as the share of wrong blocks, and raise an alarm once it passes a limit.

    While the true rate stays within the limit, the chance that the alarm is ever raised is at most
    ``1 - confidence``, however long it runs. Each period's rows must be a fresh random sample.
    Pickle the monitor to keep it between runs.

    Parameters
    ----------
    limit : float
        The greatest acceptable rate.
    confidence : float
    odds_ratios : sequence of float
        The sizes of breach to look for, each above 1. The default suits most samples.

    Attributes
    ----------
    evidence : float
        The alarm is raised once this reaches ``1 / (1 - confidence)``.
    alarm : bool
        Once it is raised, it stays.
    alarm_period : int or None
        The period that raised it, counted from 1.
    rates, log_evidence : ndarray
        For each period: the rate, which is NaN with no rows, and the evidence's natural logarithm.

    Examples
    --------
    >>> monitor = gz.Monitor(limit=0.01, confidence=0.95)
    >>> for events in 2, 1, 7, 8:
    ...     monitor.update(events=events, rows=200)
    >>> monitor
    Monitor of a limit of 1%: evidence 44.1 after 4 periods; alarm in period 4
    """

    def __init__(
        self, limit: float, confidence: float = 0.95, *, odds_ratios: Sequence[float] = _ODDS_RATIOS
    ) -> None:
        self._limit, self._confidence = as_share("limit", limit), as_confidence(confidence)
        ratios = as_ordered("odds_ratios", odds_ratios).astype(np.float64).ravel()
        if not len(ratios):
            raise ValueError("odds_ratios is empty; pass numbers above 1, such as [1.5, 2, 5]")
        is_unfit = (ratios <= 1) | np.isinf(ratios)
        refuse("odds_ratios", ratios, is_unfit, "is no rise", "pass finite numbers above 1")
        self._odds_ratios: list[float] = ratios.tolist()
        self._log_detectors = [-math.inf] * len(ratios)
        self._heaviest: list[tuple[int, float]] = []
        """The rows and the heaviest weight of the last periods that had any."""
        self._rates: list[float] = []
        self._log_evidence: list[float] = []

    def update(self, *, events: int, rows: int) -> None:
        """Add a period in which `events` of `rows` random rows were events. It may have no rows."""
        rows = as_count("rows", rows, 0, _MOST_ROWS)
        events = as_count("events", events, 0, rows)
        self._heaviest.clear()  # These rows are no part of an earlier audit.
        add_period(self, Period(rows, rows, events, 1))

    @pairs_rows
    def update_weighted(self, *, is_event: ArrayLike, weights: ArrayLike) -> None:
        """Add a period whose rows were drawn within strata, as by `plan_audit`.

        Examples
        --------
        >>> monitor = gz.Monitor(limit=0.5)
        >>> monitor.update_weighted(is_event=[1, 0, 0], weights=[2, 4, 4])
        >>> monitor.rates
        array([0.2])
        """
        events = as_labels("is_event", is_event, soft=False)
        given = as_row_weights(weights, events, may_be_empty=True, rows_name="is_event")
        of_rows = np.ones(events.size) if given is None else given
        sums = of_rows.sum(), of_rows @ events.ravel(), of_rows.max(initial=0)
        add_period(self, Period(events.size, *map(float, sums)))

    @property
    def limit(self) -> float:
        return self._limit

    @property
    def confidence(self) -> float:
        return self._confidence

    @property
    def rates(self) -> Floats:
        return np.array(self._rates)

    @property
    def log_evidence(self) -> Floats:
        return np.array(self._log_evidence)

    @property
    def evidence(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(self._log_evidence[-1])) if self._log_evidence else 0.0

    @property
    def alarm_period(self) -> int | None:
        reached = np.flatnonzero(self.log_evidence >= -math.log1p(-self._confidence))
        return int(reached[0]) + 1 if len(reached) else None

    @property
    def alarm(self) -> bool:
        return self.alarm_period is not None

    def __repr__(self) -> str:
        state = f"alarm in period {self.alarm_period}" if self.alarm else "no alarm"
        periods = f"{len(self._rates):,} period{'s' * (len(self._rates) != 1)}"
        return (
            f"Monitor of a limit of {percent(self._limit)}: evidence {self.evidence:.3g} after "
            f"{periods}; {state}"
        )


def add_period(monitor: Monitor, period: Period) -> None:
    """With equal weights, this multiplies each detector by the binomial likelihood ratio.

    Otherwise an event counts as its share a of the heaviest weight. The mean of k^a over a row
    with the risk p is at most 1 + a p (k - 1). For a given sum, the product of those means is
    greatest where they are equal, and that product is what is divided by.
    """
    ratios, number = np.array(monitor._odds_ratios), len(monitor._rates) + 1
    half = _PERIODS_WITH_HALF_THE_BETS
    logs = np.logaddexp(
        monitor._log_detectors, math.log(half / (half + number - 1) / (half + number))
    )
    if period.weight:
        heaviest = _heaviest_of_late(monitor._heaviest, period)
        limit = monitor.limit * period.weight / heaviest / period.rows
        logs += period.weight_of_events / heaviest * np.log(ratios)
        logs -= period.rows * np.log1p(limit * (ratios - 1))
    monitor._log_detectors = logs.tolist()
    monitor._rates.append(period.weight_of_events / period.weight if period.weight else math.nan)
    monitor._log_evidence.append(float(np.logaddexp.reduce(logs)) - math.log(len(logs)))


def _heaviest_of_late(latest: list[tuple[int, float]], period: Period) -> float:
    """A small period may lack its audit's heavy rows, and its light ones must still count as light.

    So this looks back over enough rows to show every stratum. It adds the period to `latest`.
    """
    latest.append((period.rows, period.heaviest))
    while sum(rows for rows, _ in latest[1:]) >= _ROWS_THAT_SHOW_THE_HEAVIEST:
        del latest[0]
    return max(heaviest for _, heaviest in latest)
