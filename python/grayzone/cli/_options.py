"""The options of `grayzone report`, by purpose, in the order that --help shows them."""

from pathlib import Path

import click

from grayzone.calibration._bins import STRATEGIES
from grayzone.cli._types import INSIDE, Counts, Data, Encoding, Range, option, repeated
from grayzone.inference.resample._engine import MOST_RESAMPLES
from grayzone.report._plan import METHODS
from grayzone.stats import AveragePrecision, FScore, Mcc

STATISTICS = {"average_precision": AveragePrecision(), "f1": FScore(), "mcc": Mcc()}
_INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUTPUT = click.Path(dir_okay=False, path_type=Path)
_TARGET, _COST = Range(0, 1, min_open=True), Range(0)
_A_FLOOR = "With --budget, a floor among determinate cases."

_COLUMNS = [
    option("--label", "COLUMN", "The true outcome."),
    repeated("--positive", "VALUE", "The label of disease, unless labels are 0/1 or true/false."),
    repeated("--negative", "VALUE", "Each other label. Alone, it makes the rest positive."),
    repeated("--exclude", "VALUE", "Leave out rows with this label or call."),
    repeated("--score", "COLUMN", "A score or marker."),
    repeated("--low", "COLUMN", "Low values of this score mean disease."),
    option("--low-is-positive", None, "Low values of every score mean disease."),
    repeated("--risk", "COLUMN", "This score is a probability of disease. Adds calibration."),
    option("--probabilities", None, "Every --score is one."),
    option("--cluster", "COLUMN", "Patient ids. Whole patients are resampled."),
    option("--weight", "COLUMN", "How much each row counts. A row stays one observation."),
]
_RULES = [
    repeated("--sn", "SHARE", f"Target: the rule-out sensitivity. {_A_FLOOR}", type=_TARGET),
    repeated("--sp", "SHARE", f"Target: the rule-in specificity. {_A_FLOOR}", type=_TARGET),
    repeated("--npv", "SHARE", "Target: the negative predictive value.", type=_TARGET),
    repeated("--ppv", "SHARE", "Target: the positive predictive value.", type=_TARGET),
    repeated(
        "--confidence", "SHARE", "The chance that the targets hold in the population.", type=INSIDE
    ),
    repeated(
        "--cost-fp", "COST", "With --cost-fn: the cheapest band that meets any targets.", type=_COST
    ),
    repeated("--cost-fn", "COST", "What a false negative costs, in the same unit.", type=_COST),
    repeated("--cost-indet", "COST", "That of no answer. Without it, one threshold.", type=_COST),
    repeated(
        "--budget",
        "SHARE",
        "The best band with at most this share indeterminate.",
        type=Range(0, 1),
    ),
    option("--youden", None, "The one threshold with the best sensitivity plus specificity."),
    repeated(
        "--tune-prevalence",
        "SHARE",
        "Meet --npv and --ppv, and count costs, at this prevalence.",
        type=INSIDE,
    ),
]
_GIVEN = [
    repeated("--thresholds", "LOWER UPPER", "Use these, for a lone score.", type=float, nargs=2),
    repeated(
        "--cutoffs",
        "COLUMN NEGATIVE POSITIVE",
        'Published ones, as in: ptau "<=0.0037" ">0.0073".',
        nargs=3,
    ),
    repeated("--band", "FILE", "Use a saved band.", type=_INPUT),
    option("--calls", "NEG INDET POS", "The score is a test's three calls, spelled so.", nargs=3),
    option(
        "--counts",
        "CELLS",
        f"In place of FILES, a published table: {Counts.EXAMPLE}.",
        type=Counts(),
    ),
]
_COHORTS = [
    repeated("--test", "FILE", "A validation cohort: a file, a folder or a pattern.", type=Data()),
    option("--split", "COLUMN", "Validate on the rows that this column marks as test rows."),
    option("--test-value", "VALUE", "What marks the test rows.", default="test"),
    option("--tune-value", "VALUE", "What marks the tuning rows, if there are other values too."),
    repeated("--by", "COLUMN", "Report and compare its subgroups."),
    option("--compare", "COLUMN", "A score that is only there to compare with."),
    option(
        "--compare-direction",
        "high|low",
        "Which of its values mean disease. By default, high unless --low-is-positive.",
        type=click.Choice(["high", "low"]),
    ),
]
_STATISTICS = [
    repeated(
        "--prevalence", "SHARE", "Give predictive values at this prevalence too.", type=INSIDE
    ),
    repeated(
        "--statistic",
        "NAME",
        f"Add one of {', '.join(STATISTICS)}.",
        type=click.Choice(list(STATISTICS), case_sensitive=False),
    ),
    repeated("--require", "GOAL", 'Exit with 3 unless the interval meets this, as in "ppv>=0.99".'),
    option(
        "--method",
        "NAME",
        f"The kind of interval: {', '.join(METHODS)}. auto picks the one that covers best.",
        type=click.Choice(METHODS, case_sensitive=False),
        default="auto",
    ),
    option("--level", "SHARE", "The intervals' confidence level.", type=INSIDE, default=0.95),
    option("--bins", "N", "Bins for calibration.", type=click.IntRange(1, 1000), default=15),
    option(
        "--bin-strategy",
        "|".join(STRATEGIES),
        "Bins of equal width, or of equal counts.",
        type=click.Choice(STRATEGIES),
        default="uniform",
    ),
    option(
        "--resamples",
        "N",
        "Bootstrap resamples.",
        type=click.IntRange(2, MOST_RESAMPLES),
        default=2000,
    ),
    option("--seed", "N", "Fixes the resamples.", type=click.IntRange(0), default=0),
    option("--scheduler", "ADDRESS", "Read parts, and resample, on this Dask scheduler's workers."),
]
_READING = [
    option(
        "--drop-incomplete", None, "Leave out, and count, rows with a missing or non-numeric value."
    ),
    option("--censored", None, "Rank values such as <2.5 just beyond their limit."),
    option("--match-case", None, "Tell labels, groups and ids apart by letter case."),
    option("--encoding", "NAME", "The text's encoding, such as gbk.", type=Encoding()),
    option("--sheet", "NAME", "The sheet to read, if several have the columns."),
    option(
        "--decimal",
        ".|,",
        "The decimal mark, if the numbers do not show it.",
        type=click.Choice([".", ","]),
    ),
]
_WORDING = [
    option("--title", "TEXT", "The report's title."),
    option(
        "--classes",
        "NEGATIVE POSITIVE",
        'What cases have, as in: "benign disease" cancer.',
        nargs=2,
    ),
    repeated("--name", "COLUMN TEXT", "What to call a column or a cohort.", nargs=2),
    repeated("--unit", "COLUMN UNIT", "A score's unit.", nargs=2),
]
_OUTPUTS = [
    option("--html", "FILE", "Write a self-contained page.", type=_OUTPUT),
    option("--docx", "FILE", "Write the same for Word.", type=_OUTPUT),
    option(
        "--export",
        "FOLDER",
        "Write each table as CSV and LaTeX, and each figure as PDF and PNG.",
        type=click.Path(file_okay=False, path_type=Path),
    ),
    option(
        "--json", "FILE", "Write every figure for programs. - means standard output.", type=_OUTPUT
    ),
    option(
        "--save-band",
        "FILE",
        "Write the first score's first band, for --band or Band.load.",
        type=_OUTPUT,
    ),
]
GROUPS = {
    "Columns": _COLUMNS,
    "Choosing thresholds": _RULES,
    "Given thresholds": _GIVEN,
    "Cohorts and comparisons": _COHORTS,
    "Statistics": _STATISTICS,
    "Reading files": _READING,
    "Wording": _WORDING,
    "Outputs": _OUTPUTS,
}
OPTIONS = [each for group in GROUPS.values() for each in group]
