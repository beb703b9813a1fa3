"""`grayzone report`: options in, files and a summary out."""

import shlex
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields, replace
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace as Options
from typing import Any

import click

from grayzone._band import band_file_text
from grayzone._messages import needs_extra
from grayzone._writing import require_writable, write_whole
from grayzone.cli._choice import choice_of, rule_traits
from grayzone.cli._options import OPTIONS, STATISTICS
from grayzone.report._analysis import Marker, Study, analyse
from grayzone.report._cases import Cases, ColumnRoles, read_cases, split_cases
from grayzone.report._document import json_text, sections, terminal_text

_STANDARD_OUTPUT = Path("-")


@click.command(params=OPTIONS, no_args_is_help=True)
def report(**given: Any) -> None:
    """Analyse the scores in FILE: CSV or TSV (gzip too), xlsx or Parquet.

    Give the band in one way: targets (any of --sn, --sp, --npv and --ppv), costs, --budget,
    --youden, --thresholds or --band. Shares are fractions, such as 0.2 for 20%.
    """
    options, command = Options(**given), _command(click.get_current_context())
    _check_combinations(options)
    _check_outputs(options)
    if options.html:
        with needs_extra("report", "--html"):
            from grayzone.report._html import page
    study = _study(options)
    with _executor(options.scheduler) as executor:
        analysis = analyse(replace(study, resampling=study.resampling | {"executor": executor}))

    texts = {}
    if options.html:
        texts[options.html] = page(analysis, command)
    if options.json:
        texts[options.json] = json_text(analysis, command)
    if options.save_band:
        texts[options.save_band] = band_file_text(analysis.band, options.low_is_positive)
    shown = texts.pop(_STANDARD_OUTPUT, None) or terminal_text(study.title, [*sections(analysis)])
    write_whole(texts)
    click.echo(shown.rstrip())


def _study(options: Options) -> Study:
    marker, other = Marker(options.score, options.low_is_positive), None
    if options.compare is not None:
        directions = {None: marker.low_is_positive, "low": True, "high": False}
        other = Marker(options.compare, low_is_positive=directions[options.compare_direction])
    choice = choice_of(options, marker)
    traits = rule_traits(options, choice)
    columns = ColumnRoles(
        **{field.name: getattr(options, field.name) for field in fields(ColumnRoles)}
    )
    own_columns = replace(columns, by=None) if options.test else columns
    cases, dropped, negatives = _read(options.file, own_columns, options)
    tuning = None
    if options.test:
        if columns.positive:  # so that a label new to the test file is not taken as negative
            columns = replace(columns, negative=[*columns.negative, *negatives])
        tuning, (cases, also_dropped, _) = cases, _read(options.test, columns, options)
        dropped += also_dropped
    elif options.split is not None:
        tuning, cases = split_cases(cases, options.test_value, options.tune_value)
    return Study(
        title=f"{options.score} as a test for {options.label}"
        + (f" = {' or '.join(options.positive)}" if options.positive else ""),
        marker=marker,
        choice=choice,
        cases=cases,
        tuning=tuning,
        other=other,
        by=options.by,
        dropped=dropped,
        probabilities=options.probabilities,
        prevalence=options.prevalence or traits.prevalence,
        statistics={**traits.statistics, **{name: STATISTICS[name] for name in options.statistic}},
        resampling={
            "num_bootstrap": options.resamples,
            "method": options.method,
            "confidence_level": options.level,
            "rng": options.seed,
            "progress": sys.stderr.isatty() and len(cases.y_true) * options.resamples > 10**8,
        },
    )


def _read(path: Path, columns: ColumnRoles, options: Options) -> tuple[Cases, int, list[str]]:
    with needs_extra("report", "grayzone report"):
        from grayzone.report._reading import open_sheet
    with open_sheet(path, columns.wanted(), options.sheet, options.decimal) as sheet:
        return read_cases(sheet, columns)


def _check_combinations(options: Options) -> None:
    if options.test and options.split is not None:
        raise click.UsageError("--test and --split both choose the test rows; give one")
    if options.test and options.test.samefile(options.file):
        raise click.UsageError("--test is the tuning file, so nothing is held out; leave it out")
    if options.probabilities and options.low_is_positive:
        raise click.UsageError("--probabilities are of disease; remove it or --low-is-positive")
    if options.split is None and (options.tune_value or options.test_value != "test"):
        raise click.UsageError("--test-value and --tune-value need --split")
    if options.compare is None and options.compare_direction:
        raise click.UsageError("--compare-direction needs --compare")


def _check_outputs(options: Options) -> None:
    """Before the long work, so that none of it is lost."""
    outputs = [path for path in (options.html, options.json, options.save_band) if path]
    inputs = [path for path in (options.file, options.test, options.band) if path]
    for output in outputs:
        if output != _STANDARD_OUTPUT:
            require_writable(output)
            if output.exists() and any(map(output.samefile, inputs)):
                raise click.UsageError(f"{output} is an input; choose another name for the output")
    for first, second in combinations(outputs, 2):
        if first.resolve() == second.resolve():
            raise click.UsageError(f"two outputs go to {first}; give each its own name")


def _executor(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    with needs_extra("dask", "--scheduler"):
        from distributed import Client
    return Client(address, timeout=10)


def _command(context: click.Context) -> str:
    """What was typed, and the settings whose defaults a reader would not know."""
    words = ["grayzone", "report", str(context.params["file"])]
    for option in OPTIONS[1:]:
        assert isinstance(option, click.Option)
        name = str(option.name)
        is_typed = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if is_typed or name in ("resamples", "seed"):
            for value in context.params[name] if option.multiple else [context.params[name]]:
                values = [] if option.is_flag else value if option.nargs > 1 else [value]
                words += [option.opts[0], *map(str, values)]
    return shlex.join(words)
