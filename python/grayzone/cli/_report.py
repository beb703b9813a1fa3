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

from grayzone.cli._choice import plan_of
from grayzone.cli._options import GROUPS, OPTIONS
from grayzone.cli._rules import given, named
from grayzone.cli._types import Command, Counts, Data
from grayzone.files._parts import Part, Source, find_source
from grayzone.report._blocks import printable
from grayzone.report._counted import from_published
from grayzone.report._outputs import Outputs, check_outputs
from grayzone.report._plan import PUBLISHED_CALLS
from grayzone.report._remarks import on_misses
from grayzone.report._roles import Roles
from grayzone.report._running import NOTHING_HELD_OUT, outputs_of, run
from grayzone.report._study import Roster, Study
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
    check_outputs(files, options.export)

    outputs = _analysed(options, context, list(files.values()))
    shown = getattr(outputs, printed[0])() if printed else outputs.text()
    outputs.write(files, options.export)
    encoding = sys.stdout.encoding or "utf-8"  # on Windows, a pipe's may lack a name's letters
    click.echo(shown.rstrip().encode(encoding, "backslashreplace").decode(encoding))
    if missed := list(on_misses(outputs.voice)):
        click.echo("\n".join(map(printable, missed)), err=True)
        sys.exit(_MISSED)


def _analysed(options: Options, context: click.Context, written: Sequence[Path]) -> Outputs:
    if options.counts:
        options.label, options.score = options.label or "", options.score or ("the test",)
        options.calls = PUBLISHED_CALLS
    roles, command = _roles(options), _command(context)
    if read_too := [
        each for each in written if each.exists() and any(map(each.samefile, options.band))
    ]:
        raise click.UsageError(f"{read_too[0]} is an input; choose another name for the output")
    plan = plan_of(options, roles, [each.name for each in context.meta["typed"]])
    try:
        plan = plan.requiring(options.require)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    if options.counts:
        cohort = from_published(Counts.cells(options.counts), plan.markers[0])
        return outputs_of(Study(plan, [Roster("All rows", cohort)]), command)
    with tempfile.TemporaryDirectory() as scratch, connected(options.scheduler) as client:
        sources = [find_source(each, Path(scratch)) for each in (options.files, *zip(options.test))]
        _check_inputs(options, sources, written)
        plan = replace(plan, resampling={**plan.resampling, "executor": client})
        return run(plan, roles, sources, Workers(client, sys.stderr.isatty()), command)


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


def _check_inputs(options: Options, sources: Sequence[Source], written: Sequence[Path]) -> None:
    inputs = {part.identity for source in sources for part in source.parts}
    if len(inputs) < sum(len(source.parts) for source in sources):
        raise click.UsageError(NOTHING_HELD_OUT)
    for output in written:
        if output.exists() and Part("", output).identity in inputs:
            raise click.UsageError(f"{output} is an input; choose another name for the output")
    folders = {
        folder for source in sources for part in source.parts for folder in part.path.parents
    }
    if options.export and not all(s.is_one_file for s in sources):
        own = {Path(each).resolve() for each in (*options.files, *options.test)} & folders
        if own & {options.export.resolve(), *options.export.resolve().parents}:
            raise click.UsageError(f"{options.export} is among the data; export to another folder")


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
