"""`grayzone monitor`."""

import sys
from collections.abc import Sequence
from types import SimpleNamespace as Options
from typing import Any

import click

from grayzone._text import percent
from grayzone._writing import Output, require_folder_of, require_writable, write_whole
from grayzone.cli._options import LABEL_CODING, MISSED, OUTPUT
from grayzone.cli._scored import parameters, scored
from grayzone.cli._types import INSIDE, Command, option, repeated
from grayzone.report._charts import Watched
from grayzone.report._document import Alert, Block, Document, Picture, Section, Table
from grayzone.report._saving import FILE_TYPES
from grayzone.report.render._terminal import terminal_text
from grayzone.report.study._goals import Goal
from grayzone.service._monitor import Monitor, Period, add_period

_EVENTS = {
    "ppv": "Wrong among positive calls",
    "npv": "Wrong among negative calls",
    "indet_frac": "Indeterminate",
}
"""For each statistic that can be watched, the rate that must stay within a limit."""
_OPTIONS = [
    option(
        "--time",
        "COLUMN",
        "This column has each row's period, as a date or a number.",
        required=True,
    ),
    option(
        "--per",
        "day|week|month",
        "Group the dates or times into periods of this length.",
        type=click.Choice(["day", "week", "month"], case_sensitive=False),
    ),
    repeated(
        "--require",
        "GOAL",
        'Watch a goal such as "ppv>=0.99", "npv>=0.999" or "indet_frac<=0.1".',
        required=True,
    ),
    option(
        "--label", "COLUMN", "This column has the true outcome, and is empty in unlabelled rows."
    ),
    *LABEL_CODING,
    option("--weight", "COLUMN", "This column has the weights that `grayzone sample` gave."),
    option(
        "--confidence",
        "SHARE",
        "This is the chance of never raising a false alarm.",
        type=INSIDE,
        default=0.95,
    ),
    option("--html", "FILE", "Write a page that plots each rate and its evidence.", type=OUTPUT),
]


@click.command(cls=Command, **parameters(_OPTIONS))
def monitor(**values: Any) -> None:
    """Read the whole history in FILES, and exit with status 3 if a goal has been broken.

    It may be run after every period, for ever. Within each zone, the labelled rows must be a random
    sample, or one that `grayzone sample` drew from that period.
    """
    options = Options(**values)
    goals = _goals(options)
    with scored(options, "grayzone monitor") as files:
        from grayzone.cli._history import history_of
        from grayzone.files._periods import shown

        if options.html:
            require_folder_of(options.html)
            require_writable(options.html, FILE_TYPES["html"], files.inputs)
        history = history_of(files, [goal.statistic for goal in goals], options)
        each_confidence = 1 - (1 - options.confidence) / len(goals)
        by_goal = [[periods[k] for periods in history.values()] for k in range(len(goals))]
        monitors = [_watch(*each, each_confidence) for each in zip(goals, by_goal, strict=True)]
        document = _document(
            goals, monitors, by_goal, list(map(shown, history)), options.confidence
        )
        if options.html:
            from grayzone.report.render._html import page

            write_whole({options.html: Output(page(document), FILE_TYPES["html"])}, files.inputs)
    click.echo(terminal_text(document))
    if any(each.alarm for each in monitors):
        sys.exit(MISSED)


def _goals(options: Options) -> list[Goal]:
    goals = [Goal.parse(text, dict.fromkeys(_EVENTS, (0, 1))) for text in options.require]
    for goal in goals:
        if goal.is_floor == (goal.statistic == "indet_frac"):
            raise click.UsageError(f'"{goal}" asks for a worse model; turn its sign round')
        if goal.bound in (0, 1):
            raise click.UsageError(
                f'"{goal}" cannot be monitored; give a bound above 0 and below 1'
            )
        if goal.is_floor and options.label is None:
            raise click.UsageError(f'"{goal}" needs labels; give --label')
    return goals


def _watch(goal: Goal, periods: Sequence[Period], confidence: float) -> Monitor:
    if not any(each.rows for each in periods):
        lacks = "a label and that call" if goal.is_floor else "a score"
        raise ValueError(f'no row has {lacks}, so "{goal}" cannot be watched; check the files')
    watcher = Monitor(1 - goal.bound if goal.is_floor else goal.bound, confidence)
    for period in periods:
        add_period(watcher, period)
    return watcher


def _document(
    goals: Sequence[Goal],
    monitors: Sequence[Monitor],
    by_goal: Sequence[Sequence[Period]],
    names: Sequence[str],
    confidence: float,
) -> Document:
    rows, alerts, pictures = [], list[Block](), []
    for goal, watcher, periods in zip(goals, monitors, by_goal, strict=True):
        latest = max(k for k, each in enumerate(periods) if each.rows)
        rate = 1 - watcher.rates[latest] if goal.is_floor else watcher.rates[latest]
        alarm = names[watcher.alarm_period - 1] if watcher.alarm_period else "none"
        count = sum(each.rows for each in periods)
        rows.append(
            (
                str(goal),
                f"{count:,}",
                f"{rate:.4f} in {names[latest]}",
                f"{watcher.evidence:.3g}",
                alarm,
            )
        )
        alerts += (
            [Alert(f"Alarm in period {alarm}: {goal} has been broken.")] if watcher.alarm else []
        )
        caption = f"{goal}: the rate in each period, and the evidence that it has passed its limit."
        pictures.append(
            Picture(goal.statistic, caption, Watched(watcher, _EVENTS[goal.statistic], names))
        )
    method = (
        f"An alarm is raised once the evidence reaches {1 / (1 - monitors[0].confidence):.4g}. "
        f"While every goal holds, the chance of ever raising one is at most "
        f"{percent(1 - confidence)}."
    )
    table = Table(
        "goals",
        "Each goal, with the evidence from all the periods.",
        [("Goal", "Rows", "Latest period", "Evidence", "Alarm"), *rows],
    )
    title = (
        f"Monitor of {len(names):,} period{'s' * (len(names) > 1)}, from {names[0]} to {names[-1]}"
    )
    blocks = [*(alerts or ["There is no alarm."]), table, method, *pictures]
    return Document(title, [Section("result", "Result", blocks)]).numbered()
