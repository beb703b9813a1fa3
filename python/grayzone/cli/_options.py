"""The options of `grayzone report`, in the order of its --help, and what other commands share."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from grayzone.calibration._bins import STRATEGIES
from grayzone.cli._types import (
    INSIDE,
    Counts,
    Data,
    Edges,
    Encoding,
    Range,
    either,
    option,
    repeated,
)
from grayzone.files._dialect import QUOTES, Dialect
from grayzone.inference.resample._engine import MOST_RESAMPLES
from grayzone.report.study._study import METHODS
from grayzone.stats import AveragePrecision, FScore, Mcc

MISSED = 3
"""The exit status when a goal is not met."""
STATISTICS = {"average_precision": AveragePrecision(), "f1": FScore(), "mcc": Mcc()}
_TERMS = {
    "point": "--decimal .",
    "comma": "--decimal ,",
    "risk": "--probabilities or --risk",
    "costs": "--cost-fp and --cost-fn",
    "files": "FILES",
    "has_row_names": "--row-names",
}
INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
_TARGET, _COST = Range(0, 1, min_open=True), Range(0)


def term(name: str) -> str:
    """What a user of the command types for an option that a message names."""
    return _TERMS.get(name, f"--{name.replace('_', '-')}")


def dialect_of(options: Any) -> Dialect:
    names = {each.name for each in fields(Dialect)}
    return Dialect(**{name: value for name, value in vars(options).items() if name in names})


LABEL_CODING = [
    repeated(
        "--positive",
        "VALUE",
        "This label is the positive class, such as disease. Labels of 0 and 1, or false and true, "
        "do not need it.",
    ),
    repeated(
        "--negative",
        "VALUE",
        "This label is the negative class. If one other label is left, it needs no --positive.",
    ),
    repeated("--exclude", "VALUE", "Leave out the rows with this label."),
]
_TRUTH = [
    option("--label", "COLUMN", "This column has the true outcome."),
    *LABEL_CODING,
    option(
        "--unverified",
        None,
        "Take missing labels as missing at random within each zone, and weight the labelled rows "
        "by zone.",
    ),
]
_TESTS = [
    repeated("--score", "COLUMN", "This column has a score or a marker."),
    repeated("--low", "COLUMN", "Low values of this score mean positive."),
    option("--low-is-positive", None, "Low values of every score mean positive."),
    repeated(
        "--risk",
        "COLUMN",
        "Treat this score as the probability of a positive, and report its calibration.",
    ),
    option(
        "--probabilities",
        None,
        "Treat every --score column as a probability, and report its calibration.",
    ),
    option(
        "--calls",
        "NEG INDET POS",
        "The --score columns hold a test's three calls, spelled like this.",
        nargs=3,
    ),
    repeated(
        "--invalid",
        "VALUE",
        "A result with this value is a failed test. It gets a rate of its own, and is wrong by "
        "intention to diagnose.",
    ),
    option(
        "--then",
        "COLUMN",
        "This second test settles the indeterminate cases. It has --cutoffs, or holds calls: 0 for "
        "negative, 1 for positive and 2 for indeterminate, or those words.",
    ),
    option(
        "--then-calls", "NEG INDET POS", "The --then column spells its calls like this.", nargs=3
    ),
]
_DESIGN = [
    option(
        "--cluster",
        "COLUMN",
        "Rows with the same id here, such as a patient's, are not independent.",
    ),
    option("--strata", "COLUMN", "The rows were sampled within the groups in this column."),
    option(
        "--weight", "COLUMN", "This column says how much each row counts. A row stays one case."
    ),
    option(
        "--count",
        "COLUMN",
        "The file is a frequency table, and this column says how many cases each row stands for.",
    ),
]
_RULES = [
    repeated(
        "--sn",
        "SHARE",
        "Reach this rule-out sensitivity. With --budget, reach this sensitivity among determinate "
        "cases.",
        type=_TARGET,
    ),
    repeated(
        "--sp",
        "SHARE",
        "Reach this rule-in specificity. With --budget, reach this specificity among determinate "
        "cases.",
        type=_TARGET,
    ),
    repeated("--npv", "SHARE", "Reach this negative predictive value.", type=_TARGET),
    repeated("--ppv", "SHARE", "Reach this positive predictive value.", type=_TARGET),
    repeated(
        "--confidence",
        "SHARE",
        "Guarantee the targets in the population with this probability.",
        type=INSIDE,
    ),
    repeated(
        "--cost-fp",
        "COST",
        "A false positive costs this much. With --cost-fn, choose the cheapest band that meets any "
        "targets.",
        type=_COST,
    ),
    repeated(
        "--cost-fn", "COST", "A false negative costs this much, in the same unit.", type=_COST
    ),
    repeated(
        "--cost-indet",
        "COST",
        "An indeterminate result costs this much. Without this cost, there is one threshold.",
        type=_COST,
    ),
    option(
        "--stake",
        "COLUMN",
        "Multiply the cost of each row's error by this column, such as a payment's value.",
    ),
    repeated(
        "--budget",
        "SHARE",
        "Choose the best band that leaves at most this share indeterminate.",
        type=Range(0, 1),
    ),
    option(
        "--youden", None, "Choose the one threshold with the highest sensitivity plus specificity."
    ),
    repeated(
        "--tune-prevalence",
        "SHARE",
        "Meet --npv and --ppv, and count costs, at this prevalence. By default it is the one "
        "--prevalence, or else the sample's.",
        type=INSIDE,
    ),
]
_GIVEN = [
    repeated(
        "--thresholds",
        "LOWER UPPER",
        "Use these two thresholds for a lone score.",
        type=float,
        nargs=2,
    ),
    repeated(
        "--cutoffs",
        "COLUMN NEGATIVE POSITIVE",
        'Say when this score is negative and when positive, as in: ptau "<=0.0037" ">0.0073".',
        nargs=3,
    ),
    repeated("--band", "FILE", "Use the band that was saved in this file.", type=INPUT),
    option(
        "--band-score", "COLUMN", "Apply the --band to this score, whatever score it was saved for."
    ),
    option(
        "--counts",
        "CELLS",
        f"Report a published table in place of FILES, as in: {Counts.EXAMPLE}.",
        type=Counts(),
    ),
]
_COHORTS = [
    repeated("--test", "FILE", "Validate on this file, folder or quoted pattern.", type=Data()),
    option("--split", "COLUMN", "Validate on the rows that this column marks as test rows."),
    option("--test-value", "VALUE", "This value marks the test rows.", default="test"),
    option(
        "--tune-value",
        "VALUE",
        "This value marks the rows to tune on, if the column has further values.",
    ),
    repeated(
        "--by", "COLUMN", "Report this column's subgroups, and test each against the largest."
    ),
    repeated(
        "--cut",
        "COLUMN EDGES",
        "Group a --by column of numbers at these edges, as in: age 50,65.",
        type=(str, Edges()),
    ),
]
_COMPARISONS = [
    option("--compare", "COLUMN", "Test each --score against this further score."),
    option(
        "--compare-direction",
        "high|low",
        "These values of the --compare score mean positive. By default they are the high ones, "
        "unless --low-is-positive.",
        type=click.Choice(["high", "low"]),
    ),
    option("--compare-scores", None, "Test every pair of scores."),
    option("--compare-cohorts", None, "Test every pair of cohorts."),
]
_GOALS = [
    repeated(
        "--require",
        "GOAL",
        'Exit with status 3 unless the interval meets this goal, such as "ppv>=0.99", overall and '
        "in every --by group.",
    ),
    repeated(
        "--require-overall",
        "GOAL",
        "Require this of the whole cohort alone. A goal may be on a paired difference, such as "
        '"sn_difference>=-0.05".',
    ),
]
_STATISTICS = [
    repeated(
        "--prevalence", "SHARE", "Give the predictive values at this prevalence too.", type=INSIDE
    ),
    repeated(
        "--statistic",
        "NAME",
        f"Add one of {', '.join(STATISTICS)}.",
        type=click.Choice(list(STATISTICS), case_sensitive=False),
    ),
    option(
        "--method",
        "NAME",
        f"Use this kind of interval: {', '.join(METHODS)}. With auto, each statistic gets one that "
        "suits the design.",
        type=click.Choice(METHODS, case_sensitive=False),
        default="auto",
    ),
    option(
        "--level", "SHARE", "Give intervals at this confidence level.", type=INSIDE, default=0.95
    ),
    option(
        "--bins",
        "N",
        "Use this many bins for calibration.",
        type=click.IntRange(1, 1000),
        default=15,
    ),
    option(
        "--bin-strategy",
        "|".join(STRATEGIES),
        "Give the bins equal widths (uniform) or equal counts (quantile).",
        type=click.Choice(STRATEGIES),
        default="quantile",
    ),
    option(
        "--resamples",
        "N",
        "Draw this many bootstrap resamples.",
        type=click.IntRange(2, MOST_RESAMPLES),
        default=2000,
    ),
    option("--seed", "N", "Draw the resamples from this seed.", type=click.IntRange(0), default=0),
    option(
        "--scheduler", "ADDRESS", "Read large data, and resample, on this Dask scheduler's workers."
    ),
]
FILE_READING = [
    option(
        "--keep-codes", None, "Read an SPSS or Stata score as its number, whatever its label says."
    ),
    option("--short-rows", None, "Read a row with too few cells as if its last cells were empty."),
    either(
        "--row-names/--no-row-names",
        "The header is a cell short because each row starts with its name, or because a "
        "delimiter ends each row.",
    ),
    option(
        "--quotes",
        "|".join(QUOTES),
        "A quote within quotes is doubled, or follows a backslash; or quotes are plain text.",
        type=click.Choice(QUOTES),
    ),
    option("--encoding", "NAME", "Read text in this encoding, such as gbk.", type=Encoding()),
    option("--sheet", "NAME", "Read this sheet, if several have the columns."),
    option(
        "--decimal",
        ".|,",
        "This is the decimal mark, if the numbers do not show it.",
        type=click.Choice([".", ","]),
    ),
]
_READING = [
    option(
        "--drop-incomplete",
        None,
        "Leave out, and count, the rows with a missing or non-numeric value.",
    ),
    option(
        "--own-rows",
        None,
        "Allow empty scores. Report each score on all of its own rows, and compare scores on the "
        "rows that they share.",
    ),
    option("--censored", None, "Rank a value such as <2.5 just beyond its limit."),
    either(
        "--match-case/--ignore-case",
        "Letter case does, or does not, tell labels, groups and ids apart. By default it does not, "
        "and a case in doubt is an error.",
    ),
    *FILE_READING,
]
_WORDING = [
    option("--title", "TEXT", "Give the report this title."),
    option(
        "--classes",
        "NEGATIVE POSITIVE",
        'Say what the cases have, as in: "benign disease" cancer.',
        nargs=2,
    ),
    repeated("--name", "COLUMN TEXT", "Call a column or a cohort by this name.", nargs=2),
    repeated("--unit", "COLUMN UNIT", "Show a score in this unit.", nargs=2),
    option(
        "--roc-bands",
        None,
        "Draw confidence bands on the ROC curves of several scores, as a lone score always has.",
    ),
]
_OUTPUTS = [
    option(
        "--html",
        "FILE",
        "Write the paper and its supplement as a self-contained page.",
        type=OUTPUT,
    ),
    option("--docx", "FILE", "Write the paper and its supplement as a Word file.", type=OUTPUT),
    option(
        "--export",
        "FOLDER",
        "Write each table as CSV and LaTeX, and each figure as PDF and PNG.",
        type=click.Path(file_okay=False, path_type=Path),
    ),
    option("--json", "FILE", "Write every number as JSON. A - means standard output.", type=OUTPUT),
    option(
        "--save-band",
        "FILE",
        "Write the first score's first band, for --band or Band.load.",
        type=OUTPUT,
    ),
]
GROUPS = {
    "The truth": _TRUTH,
    "The tests": _TESTS,
    "The rows": _DESIGN,
    "Choosing thresholds": _RULES,
    "Given thresholds": _GIVEN,
    "Cohorts and subgroups": _COHORTS,
    "Tests of difference": _COMPARISONS,
    "Goals": _GOALS,
    "Statistics": _STATISTICS,
    "Reading files": _READING,
    "Wording": _WORDING,
    "Outputs": _OUTPUTS,
}
OPTIONS = [each for group in GROUPS.values() for each in group]
