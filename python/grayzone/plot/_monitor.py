"""The plots of a monitor's history."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from grayzone._types import Array
from grayzone.plot._style import BLUE, GREY, ORANGE, axes, require
from grayzone.service._monitor import Monitor

_SHOWN_BEYOND_ALARM = 1e4
"""After a breach the evidence soon passes what a float can hold, so the line is cut off there."""


def event_rates(
    monitor: Monitor, *, periods: Sequence[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the rate in each period, with the limit and any alarm.

    Parameters
    ----------
    monitor : Monitor
    periods : sequence, optional
        A name for each period. By default they are counted from 1.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> monitor = gz.Monitor(limit=0.01)
    >>> monitor.update(events=3, rows=200)
    >>> event_rates(monitor).lines[0].get_ydata()
    array([0.015])
    """
    ax, numbers = _over_periods(monitor, periods, ax, "Rate of events")
    ax.plot(numbers, monitor.rates, color=BLUE, marker="o", markersize=2.5, linewidth=1)
    _mark(ax, monitor, monitor.limit, "limit")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_ylim(bottom=0)
    return ax


def evidence(
    monitor: Monitor, *, periods: Sequence[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the evidence that the limit has been passed, with the level that raises the alarm.

    Parameters
    ----------
    monitor, periods, ax
        As in `event_rates`.

    Examples
    --------
    >>> monitor = gz.Monitor(limit=0.01)
    >>> monitor.update(events=30, rows=200)
    >>> [text.get_text() for text in evidence(monitor).get_legend().texts]
    ['alarm level', 'alarm']
    """
    ax, numbers = _over_periods(monitor, periods, ax, "Evidence")
    level = 1 / (1 - monitor.confidence)
    top, bottom = level * _SHOWN_BEYOND_ALARM, 1 / _SHOWN_BEYOND_ALARM
    values = np.exp(np.clip(monitor.log_evidence, math.log(bottom), math.log(top)))
    ax.plot(numbers, values, color=BLUE, marker="o", markersize=2.5, linewidth=1)
    ax.set(yscale="log", ylim=(bottom / 2, top * 2))
    ax.yaxis.set_major_formatter("{x:,g}")
    _mark(ax, monitor, level, "alarm level")
    return ax


def _over_periods(
    monitor: Monitor, periods: Sequence[Any] | None, ax: Axes | None, label: str
) -> tuple[Axes, Array]:
    require("monitor", monitor, Monitor, "a grayzone.Monitor")
    numbers = np.arange(1, len(monitor.rates) + 1)
    # Matplotlib would read the text between two dollar signs as a formula.
    names = [str(each).replace("$", r"\$") for each in (numbers if periods is None else periods)]
    if len(names) != len(numbers):
        raise ValueError(f"periods has {len(names)} names; pass one for each of {len(numbers)}")
    ax = axes(ax, "Period", label)
    room = 60 // max(map(len, ["      ", *names]))
    ax.xaxis.set_major_locator(MaxNLocator(max(room, 2), integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter(lambda x, _: names[round(x) - 1] if 1 <= x <= len(names) else "")
    return ax, numbers


def _mark(ax: Axes, monitor: Monitor, level: float, name: str) -> None:
    ax.axhline(level, color=GREY, linestyle="--", linewidth=1, label=name)
    if monitor.alarm_period:
        ax.axvline(monitor.alarm_period, color=ORANGE, linewidth=1.2, label="alarm")
    ax.legend(frameon=False, loc="upper left")
