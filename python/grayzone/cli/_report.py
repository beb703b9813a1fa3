"""`grayzone report`: options in, files and a summary out."""

import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from types import SimpleNamespace as Options
from typing import Any

import click

from grayzone._writing import Inputs
from grayzone.cli._choice import plan_of
from grayzone.cli._options import GROUPS, OPTIONS
from grayzone.cli._rules import given, named
from grayzone.cli._types import Command, Counts, Data
from grayzone.files._parts import Source, find_source
from grayzone.report._blocks import printable
from grayzone.report._cohort import Marker
from grayzone.report._counted import from_published
from grayzone.report._outputs import Outputs
from grayzone.report._plan import PUBLISHED_CALLS
from grayzone.report._roles import Roles
from grayzone.report._running import NOTHING_HELD_OUT, outputs_of, run
from grayzone.report._saving import Destinations, content_of
from grayzone.report._study import MarkerDirectionError, Roster, Study
from grayzone.report._workers import Workers, connected

_STANDARD_OUTPUT = Path("-")
_MISSED = 3
"""The exit status when a requirement is not met."""
_FOR_ROWS = (
    "files",
    "test",
    "split",
    "by",
    "compare",
    "cluster",
    "weight",
    "calls",
    "exclude",
    "negative",
)
_FILES = click.Argument(["files"], type=Data(), nargs=-1)


@click.command(cls=Command, groups=GROUPS, params=[_FILES, *OPTIONS], no_args_is_help=True)
@click.pass_context
def report(context: click.Context, /, **values: Any) -> None:
    """Analyse the scores in FILES: CSV, TSV, JSON Lines, xlsx, Parquet, SPSS or Stata.

    Give one file, - for standard input, or the parts of one data set: several files, a folder or
    a quoted pattern. Name the --label and a --score, and choose or give thresholds.

    An option with ... can be repeated. The k-th of each target, cost and budget together make the
    k-th rule. Shares are fractions, such as 0.2 for 20%.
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
    try:
        outputs, inputs = _analysed(options, context, destinations)
    except MarkerDirectionError as error:
        raise click.ClickException(f"{error}; {_remedy(error.marker)}") from None
    shown = str(content_of(printed[0], outputs)) if printed else outputs.text
    destinations.write(outputs, inputs)
    encoding = sys.stdout.encoding or "utf-8"  # on Windows, a pipe's may lack a name's letters
    click.echo(shown.rstrip().encode(encoding, "backslashreplace").decode(encoding))
    if missed := outputs.missed:
        click.echo("\n".join(map(printable, missed)), err=True)
        sys.exit(_MISSED)


def _analysed(
    options: Options, context: click.Context, destinations: Destinations
) -> tuple[Outputs, Inputs]:
    if options.counts:
        options.label, options.score = options.label or "", options.score or ("the test",)
        options.calls = PUBLISHED_CALLS
    roles, command = _roles(options), _command(context)
    named_files = map(Path, (*options.files, *options.test, *options.band))
    inputs = Inputs(files=tuple(each.resolve() for each in named_files if each.is_file()))
    destinations.check(inputs)
    plan = plan_of(options, roles, [each.name for each in context.meta["typed"]])
    try:
        plan = plan.requiring(options.require)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    if options.counts:
        cohort = from_published(Counts.cells(options.counts), plan.markers[0])
        return outputs_of(Study(plan, [Roster("All rows", cohort)]), command), inputs
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        connected(options.scheduler) as client,
    ):
        sources = [find_source(each, Path(scratch)) for each in (options.files, *zip(options.test))]
        _require_held_out(sources)
        inputs = sum((each.inputs for each in sources), inputs)
        destinations.check(inputs)
        plan = replace(plan, resampling={**plan.resampling, "executor": client})
        return run(plan, roles, sources, Workers(client, sys.stderr.isatty()), command), inputs


def _roles(options: Options) -> Roles:
    values: dict[str, Any] = vars(options) | {
        "scores": [*options.score, *[options.compare] * (options.compare is not None)],
        "risks": options.score if options.probabilities else (),
    }
    values["risks"] = list(dict.fromkeys([*values["risks"], *options.risk]))
    return Roles(**{field.name: values[field.name] for field in fields(Roles)})


def _check_combinations(options: Options) -> None:
    if options.counts:
        if unfit := given(options, _FOR_ROWS) or options.score[1:]:
            extra = (
                named(unfit).replace("--files", "FILES") if isinstance(unfit, dict) else "a --score"
            )
            raise click.UsageError(f"--counts stands for the rows of one test; remove {extra}")
    elif not (options.files and options.label is not None and options.score):
        raise click.UsageError("give FILES, --label and --score; or a published table's --counts")
    if options.test and options.split is not None:
        raise click.UsageError("--test and --split both choose the test rows; give one")
    if [*options.files, *options.test].count("-") > 1:
        raise click.UsageError("standard input can be read once; give --test a file")
    if options.probabilities and options.low_is_positive:
        raise click.UsageError("--probabilities are of disease; remove it or --low-is-positive")
    if options.split is None and (options.tune_value or options.test_value != "test"):
        raise click.UsageError("--test-value and --tune-value need --split")
    if options.compare is None and options.compare_direction:
        raise click.UsageError("--compare-direction needs --compare")


def _require_held_out(sources: Sequence[Source]) -> None:
    files = [part.identity for source in sources for part in source.parts]
    if len(set(files)) < len(files):
        raise click.UsageError(NOTHING_HELD_OUT)


def _remedy(marker: Marker) -> str:
    """For a marker that runs the other way."""
    if marker.is_baseline:
        option = f"give --compare-direction {'high' if marker.low_is_positive else 'low'}"
    elif marker.low_is_positive:
        option = "leave it out of --low and --low-is-positive"
    else:
        option = f"add --low {shlex.quote(marker.name)} (or for every score, --low-is-positive)"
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
            words += [option.opts[0], *map(str, values)]
    return shlex.join(words)
