"""`grayzone report`: options in, files and a summary out."""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace as Options
from typing import Any

import click

from grayzone._messages import OptionError
from grayzone._text import listed
from grayzone._writing import Inputs
from grayzone.cli._choice import study_of
from grayzone.cli._options import GROUPS, MISSED, OPTIONS, term
from grayzone.cli._rules import given
from grayzone.cli._types import Command, Counts, Data, command_line
from grayzone.files._parts import find_source
from grayzone.report._document import printable
from grayzone.report._results import Results
from grayzone.report._running import results_of, run
from grayzone.report._saving import Destinations, content_of, missed_goals, require_band_to_save
from grayzone.report.load._cases import Cohort
from grayzone.report.load._counted import from_published
from grayzone.report.load._workers import Workers, connected
from grayzone.report.study._roles import PLAIN_CALLS
from grayzone.report.study._study import Study
from grayzone.report.study._tests import Marker, MarkerDirectionError

_STANDARD_OUTPUT = Path("-")
_FOR_ROWS = (
    *("files", "test", "split", "by", "compare", "compare_cohorts", "then", "cluster", "weight"),
    *("count", "calls", "exclude", "invalid", "negative", "own_rows", "unverified"),
    *("strata", "stake"),
)
_FILES = click.Argument(["files"], type=Data(), nargs=-1)


@click.command(cls=Command, groups=GROUPS, params=[_FILES, *OPTIONS], no_args_is_help=True)
@click.pass_context
def report(context: click.Context, /, **values: Any) -> None:
    """Report how well the scores in FILES detect a condition.

    FILES may be CSV, TSV, JSON Lines, xlsx, Parquet, SPSS or Stata. Give one file, - for standard
    input, or the parts of one data set: several files, a folder or a quoted pattern. Name the
    --label and a --score, and choose or give thresholds. Without thresholds, you get the AUROC.

    An option that ends in ... can be repeated. The first values of the targets, costs and budgets
    make the first rule, and so on. Shares are fractions, such as 0.2 for 20%.
    """
    options = Options(**values)
    _check_combinations(options)
    paths = {
        "html": options.html,
        "docx": options.docx,
        "json": options.json,
        "band": options.save_band,
    }
    paths = {kind: path for kind, path in paths.items() if path}
    printed = [kind for kind, path in paths.items() if path == _STANDARD_OUTPUT]
    if printed[1:] or "docx" in printed:
        raise click.UsageError("only one output can go to -, and not --docx; give each a file")
    files = {kind: path for kind, path in paths.items() if kind not in printed}
    destinations = Destinations(files, options.export)
    named_files = map(Path, (*options.files, *options.test, *options.band))
    inputs = Inputs(files=tuple(each.resolve() for each in named_files if each.is_file()))
    destinations.check(inputs)
    try:
        results, inputs = _analysed(_described(options, context), options, destinations, inputs)
    except (OptionError, MarkerDirectionError) as error:
        raise click.ClickException(_in_own_terms(error)) from None
    shown = str(content_of(printed[0] if printed else "text", results))
    destinations.write(results, inputs)
    # An output is UTF-8 wherever it goes. Text for people follows the terminal or the pipe, which
    # on Windows may lack a name's letters.
    encoding = "utf-8" if printed else sys.stdout.encoding or "utf-8"
    content = shown.rstrip().encode(encoding, "backslashreplace")
    click.echo(content if printed else content.decode(encoding))
    if missed := missed_goals(results):
        click.echo("\n".join(map(printable, missed)), err=True)
        sys.exit(MISSED)


def _described(options: Options, context: click.Context) -> Study:
    if options.counts:
        options.label, options.score = options.label or "", options.score or ("the test",)
        options.calls = PLAIN_CALLS
    try:
        study = study_of(options, [each.name for each in context.meta["typed"]], _command(context))
        if options.save_band:
            require_band_to_save(study)
    except ValueError as error:
        raise click.UsageError(_in_own_terms(error)) from None
    return study


def _analysed(
    study: Study, options: Options, destinations: Destinations, inputs: Inputs
) -> tuple[Results, Inputs]:
    if options.counts:
        cases = from_published(Counts.cells(options.counts), study.markers[0])
        return results_of(study, [Cohort("All rows", cases)]), inputs
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        connected(options.scheduler) as client,
    ):
        sources = [find_source(each, Path(scratch)) for each in (options.files, *zip(options.test))]
        inputs = sum((each.inputs for each in sources), inputs)
        destinations.check(inputs)
        return run(study, sources, Workers(client, sys.stderr.isatty()), term), inputs


def _in_own_terms(error: Exception) -> str:
    message = error.worded(term) if isinstance(error, OptionError) else str(error)
    if isinstance(error, MarkerDirectionError):
        message += f"; {_remedy(error.marker)}"
    return "\n".join([message, *getattr(error, "__notes__", ())])


def _check_combinations(options: Options) -> None:
    if options.counts:
        if unfit := [
            *map(term, given(options, _FOR_ROWS)),
            *["a --score"] * bool(options.score[1:]),
        ]:
            raise click.UsageError(
                f"--counts stands for the rows of one test; remove {listed(unfit)}"
            )
    elif not (options.files and options.label is not None and options.score):
        raise click.UsageError("give FILES, --label and --score; or a published table's --counts")
    if [*options.files, *options.test].count("-") > 1:
        raise click.UsageError("standard input can be read once; give --test a file")
    if options.band_score is not None and not options.band:
        raise click.UsageError("--band-score needs --band")
    if options.compare is None and options.compare_direction:
        raise click.UsageError("--compare-direction needs --compare")


def _remedy(marker: Marker) -> str:
    """For a marker that runs the other way."""
    if marker.role == "baseline":
        option = f"give --compare-direction {'high' if marker.low_is_positive else 'low'}"
    elif marker.low_is_positive:
        option = "leave it out of --low and --low-is-positive"
    else:
        option = f"add --low {command_line([marker.name])} (or for every score, --low-is-positive)"
    return f"{option}, or check which label is --positive"


def _command(context: click.Context) -> str:
    """What was typed, and the settings whose defaults a reader would not know."""
    words, used = ["grayzone", "report", *context.params["files"]], Counter[str]()
    defaults = [each for each in OPTIONS if each.name in ("resamples", "seed")]
    for option in [*context.meta["typed"], *defaults]:
        value, earlier = context.params[option.name], used[option.name]
        used[option.name] += 1
        if option.multiple or not earlier:
            value = value[earlier] if option.multiple else value
            values = [] if option.is_flag else value if option.nargs > 1 else [value]
            names = option.secondary_opts if value is False else option.opts
            words += [names[0], *map(str, values)]
    return command_line(words)
