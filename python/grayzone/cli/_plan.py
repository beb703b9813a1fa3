"""`grayzone plan`."""

import textwrap
from types import SimpleNamespace as Options
from typing import Any

import click

import grayzone as gz
from grayzone._text import listed, percent
from grayzone.cli._types import INSIDE, Command, Counts, option, repeated
from grayzone.inference._sample_size import GOAL_NAMES
from grayzone.report.study._goals import Goal
from grayzone.stats._ratios import RATIOS

_OPTIONS: list[click.Parameter] = [
    option("--expected", "SHARE", "The true rate, such as a sensitivity.", type=INSIDE),
    option("--goal", "SHARE", "What its interval must lie beyond.", type=INSIDE),
    option("--half-width", "SHARE", "Or half the width that its interval may have.", type=INSIDE),
    option(
        "--counts", "CELLS", f"A pilot's table, or six shares: {Counts.EXAMPLE}.", type=Counts()
    ),
    repeated(
        "--require", "GOAL", 'With --counts: a goal such as "sn>=0.85". All must be met at once.'
    ),
    option(
        "--prevalence",
        "SHARE",
        "The share of people who count towards the rate: for a specificity, those without the "
        "disease. With --counts, the study's prevalence.",
        type=INSIDE,
    ),
    option("--power", "SHARE", "The chance of meeting the goals.", type=INSIDE, default=0.8),
    option(
        "--alpha",
        "SHARE",
        "One-sided, so 0.025 goes with a 95% interval.",
        type=INSIDE,
        default=0.025,
    ),
    option(
        "--method",
        "wilson|clopper-pearson",
        "With --counts: the intervals that the study will report.",
        type=click.Choice(["wilson", "clopper-pearson"], case_sensitive=False),
        default="wilson",
    ),
]


@click.command(cls=Command, params=_OPTIONS, no_args_is_help=True)
def plan(**values: Any) -> None:
    """Give a study's size. The first line is the number alone.

    Give --expected with --goal or --half-width, or --counts with --require.
    """
    options = Options(**values)
    asked = [
        name for name in ("expected", "goal", "half_width", "counts", "require") if values[name]
    ]
    if asked not in (["expected", "goal"], ["expected", "half_width"], ["counts", "require"]):
        raise click.UsageError(
            "give --expected with --goal or --half-width, or --counts with --require"
        )
    goals = _goals(options.require)
    settings = {
        name: values[name] for name in ("half_width", "prevalence", "power", "alpha", "method")
    }
    size = gz.sample_size(
        Counts.cells(options.counts) if options.counts else options.expected,
        goal={each.statistic: each.bound for each in goals} or options.goal,
        **settings,
    )
    if options.goal and 0.5 < options.expected < options.goal:
        click.echo("Warning: the goal is above what is expected; are the two swapped?", err=True)
    click.echo(f"{size}\n{textwrap.fill(_sentence(options, goals, size), 100)}")


def _goals(texts: tuple[str, ...]) -> list[Goal]:
    goals = [Goal.parse(text, dict.fromkeys(GOAL_NAMES, (0, 1))) for text in texts]
    for each in goals:
        if (">" in each.sign) != RATIOS[each.statistic].higher_is_better:
            raise click.UsageError(
                f'"{each}" asks for a worse test, not a better one; turn its sign round'
            )
    if len({each.statistic for each in goals}) < len(goals):
        raise click.UsageError("a statistic has two goals; give each statistic only one")
    return goals


def _sentence(options: Options, goals: list[Goal], size: int) -> str:
    level, power = percent(1 - 2 * options.alpha), percent(options.power)
    if options.counts:
        where = (
            f"a prevalence of {percent(options.prevalence)}"
            if options.prevalence
            else "the table's prevalence"
        )
        return (
            f"With {size:,} people at {where}, there is a chance of at least {power} that the "
            f"{level} {options.method.title()} intervals show {listed(map(str, goals))} all at "
            "once, if the table's shares are the true ones. This comes from simulated studies."
        )
    who = f"{size:,} cases"
    if options.prevalence:
        who = f"{size:,} people, of whom {percent(options.prevalence)} count towards the rate,"
    if options.half_width:
        return (
            f"{who} give a true rate of {percent(options.expected)} a {level} interval with a "
            f"half-width of at most {100 * options.half_width:.10g} points (Buderer's formula, "
            "raised where Wilson's interval would be wider)."
        )
    side = "above" if options.expected > options.goal else "below"
    return (
        f"{who} give a power of at least {power} to show that a true rate of "
        f"{percent(options.expected)} is {side} {percent(options.goal)}, by an exact binomial test "
        f"at a one-sided alpha of {options.alpha:g}."
    )
