"""The options of `grayzone report`, in the order that --help shows them."""

import codecs
import math
from pathlib import Path
from typing import Any

import click

from grayzone.files._parts import exists
from grayzone.inference._engine import METHODS, MOST_RESAMPLES
from grayzone.stats import AveragePrecision, FScore, Mcc

STATISTICS = {"average_precision": AveragePrecision(), "f1": FScore(), "mcc": Mcc()}
_INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUTPUT = click.Path(dir_okay=False, path_type=Path)


class _Range(click.FloatRange):
    """Click's lets NaN through, as it fails no comparison."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


class _Data(click.types.StringParamType):
    name = "path"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not exists(str(value)):
            self.fail(f"{value!r} does not exist, and no file matches it.", param, ctx)
        return str(value)


class _Encoding(click.types.StringParamType):
    name = "encoding"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            codecs.lookup(value)
        except LookupError:
            self.fail(f"{value!r} is not an encoding, such as utf-8, gbk or cp1251.", param, ctx)
        return value


_INSIDE = _Range(0, 1, min_open=True, max_open=True)
_TARGET = _Range(0, 1, min_open=True)
_COST = _Range(0)


def _option(name: str, metavar: str | None, help_text: str, **more: Any) -> click.Option:
    shown = "default" in more
    return click.Option(
        [name],
        metavar=metavar,
        help=help_text,
        is_flag=metavar is None or None,
        show_default=shown,
        **more,
    )


OPTIONS: list[click.Parameter] = [
    click.Argument(["files"], type=_Data(), nargs=-1, required=True),
    _option("--label", "COLUMN", "The true outcome.", required=True),
    _option("--score", "COLUMN", "The score or marker.", required=True),
    _option(
        "--positive",
        "VALUE",
        "The label that means disease, unless labels are 0/1 or true/false. Repeatable.",
        multiple=True,
    ),
    _option(
        "--negative",
        "VALUE",
        "Each other label, if there are several. Alone, it makes the rest positive. Repeatable.",
        multiple=True,
    ),
    _option("--exclude", "VALUE", "Leave out rows with this label. Repeatable.", multiple=True),
    _option("--low-is-positive", None, "Low scores mean disease. Thresholds stay in your units."),
    _option("--probabilities", None, "Scores are probabilities of disease. Adds calibration."),
    _option(
        "--sn",
        "SHARE",
        "Target: the rule-out sensitivity. With --budget, a floor among determinate cases.",
        type=_TARGET,
    ),
    _option(
        "--sp",
        "SHARE",
        "Target: the rule-in specificity. With --budget, a floor among determinate cases.",
        type=_TARGET,
    ),
    _option("--npv", "SHARE", "Target: the negative predictive value.", type=_TARGET),
    _option("--ppv", "SHARE", "Target: the positive predictive value, or precision.", type=_TARGET),
    _option(
        "--confidence",
        "SHARE",
        "The chance that all the targets hold in the population.",
        type=_INSIDE,
    ),
    _option(
        "--cost-fp",
        "COST",
        "With --cost-fn: choose the cheapest band that meets any targets.",
        type=_COST,
    ),
    _option("--cost-fn", "COST", "What a false negative costs, in the same unit.", type=_COST),
    _option(
        "--cost-indet",
        "COST",
        "What an indeterminate case costs. Without it, there is one threshold.",
        type=_COST,
    ),
    _option(
        "--budget",
        "SHARE",
        "Choose the best band that leaves at most this share indeterminate. With costs, a cap.",
        type=_Range(0, 1),
    ),
    _option(
        "--youden", None, "Choose the one threshold with the best sensitivity plus specificity."
    ),
    _option(
        "--tune-prevalence",
        "SHARE",
        "Meet --npv and --ppv, and count costs, at this prevalence. It implies --prevalence.",
        type=_INSIDE,
    ),
    _option("--thresholds", "LOWER UPPER", "Use these thresholds.", type=float, nargs=2),
    _option("--band", "FILE", "Use a saved band.", type=_INPUT),
    _option(
        "--calls",
        "NEGATIVE INDETERMINATE POSITIVE",
        "The --score column holds a test's calls, spelled so.",
        nargs=3,
    ),
    _option(
        "--test",
        "FILE",
        "Evaluate on this file, folder or pattern of the same columns.",
        type=_Data(),
    ),
    _option("--split", "COLUMN", "Evaluate on the rows that this column marks as test rows."),
    _option("--test-value", "VALUE", "What marks the test rows.", default="test"),
    _option("--tune-value", "VALUE", "What marks the tuning rows, if there are other values too."),
    _option("--cluster", "COLUMN", "Patient ids. Whole patients are resampled."),
    _option("--weight", "COLUMN", "How much each row counts. A row stays one observation."),
    _option("--by", "COLUMN", "Also report each subgroup."),
    _option("--compare", "COLUMN", "A second score, for a paired comparison."),
    _option(
        "--compare-direction",
        "high|low",
        "Which of its values mean disease. By default, as for --score.",
        type=click.Choice(["high", "low"]),
    ),
    _option(
        "--prevalence",
        "SHARE",
        "Report predictive values, accuracy and the indeterminate share at this prevalence.",
        type=_INSIDE,
    ),
    _option(
        "--statistic",
        "|".join(STATISTICS),
        "Report this statistic too. Repeatable.",
        type=click.Choice(list(STATISTICS), case_sensitive=False),
        multiple=True,
    ),
    _option(
        "--require",
        "GOAL",
        'Such as "ppv>=0.99". Exit with 3 unless its interval meets that, in each group too. '
        "Repeatable.",
        multiple=True,
    ),
    _option(
        "--resamples",
        "N",
        "Bootstrap resamples.",
        type=click.IntRange(2, MOST_RESAMPLES),
        default=2000,
    ),
    _option(
        "--method",
        "|".join(METHODS),
        "The kind of interval. auto picks the one that covers best.",
        type=click.Choice(METHODS, case_sensitive=False),
        default="auto",
    ),
    _option("--level", "SHARE", "The intervals' confidence level.", type=_INSIDE, default=0.95),
    _option("--seed", "N", "Fixes the resamples.", type=click.IntRange(0), default=0),
    _option(
        "--scheduler", "ADDRESS", "Read the parts, and resample, on this Dask scheduler's workers."
    ),
    _option(
        "--drop-incomplete", None, "Leave out, and count, rows with a missing or non-numeric value."
    ),
    _option("--censored", None, "Rank values such as <2.5 just beyond their limit."),
    _option("--match-case", None, "Tell labels, groups and ids apart by letter case."),
    _option("--encoding", "NAME", "The text's encoding, such as gbk.", type=_Encoding()),
    _option("--sheet", "NAME", "The sheet to read, if several have the columns."),
    _option(
        "--decimal",
        ".|,",
        "The decimal mark, if the numbers do not show it.",
        type=click.Choice([".", ","]),
    ),
    _option("--html", "FILE", "Write a self-contained page.", type=_OUTPUT),
    _option(
        "--json", "FILE", "Write every figure for programs. - means standard output.", type=_OUTPUT
    ),
    _option("--save-band", "FILE", "Write the band, for --band or Band.load.", type=_OUTPUT),
]
