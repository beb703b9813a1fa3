"""`grayzone report`: options in, files and a summary out."""

import shlex
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import fields
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace as Options
from typing import Any

import click

from grayzone._band import band_file_text
from grayzone._messages import needs_extra
from grayzone._writing import require_writable, write_whole
from grayzone.cli._choice import choice_of, in_precision, requirements_of, rule_traits
from grayzone.cli._options import OPTIONS, STATISTICS
from grayzone.files._parts import Source, find_source
from grayzone.report._analysis import Study, analyse
from grayzone.report._cohort import Marker
from grayzone.report._document import json_text, printable, sections, terminal_text
from grayzone.report._roles import Roles
from grayzone.report._workers import Workers, connected

_STANDARD_OUTPUT = Path("-")
_MISSED = 3
"""The exit status when a requirement is not met."""


@click.command(params=OPTIONS, no_args_is_help=True)
def report(**given: Any) -> None:
    """Analyse the scores in FILES: CSV, TSV, JSON Lines, xlsx, Parquet, SPSS or Stata.

    Give one file, - for standard input, or the parts of one data set: several files, a folder or
    a quoted pattern.

    Give the band in one way: targets (any of --sn, --sp, --npv and --ppv), costs, --budget,
    --youden, --thresholds, --band or --calls. Shares are fractions, such as 0.2 for 20%.
    """
    options, command = Options(**given), _command(click.get_current_context())
    _check_combinations(options)
    if options.html:
        with needs_extra("report", "--html"):
            from grayzone.report._html import page
    with tempfile.TemporaryDirectory() as scratch, connected(options.scheduler) as client:
        source = find_source(options.files, Path(scratch))
        test = find_source([options.test], Path(scratch)) if options.test else None
        _check_files(options, [source, test] if test else [source])
        study = _study(options, source, test, Workers(client, sys.stderr.isatty()))
        try:
            analysis = analyse(study)
        except ValueError as error:  # how the file was read may be the cause
            hints = [printable(f"Warning: {text}") for text in study.reading.warnings]
            raise ValueError("\n".join([str(error), *hints])) from None

    texts = {}
    if options.html:
        texts[options.html] = page(analysis, command)
    if options.json:
        texts[options.json] = json_text(analysis, command)
    if options.save_band:
        texts[options.save_band] = band_file_text(analysis.band, options.low_is_positive)
    shown = texts.pop(_STANDARD_OUTPUT, None) or terminal_text(study.title, [*sections(analysis)])
    write_whole(texts)
    encoding = sys.stdout.encoding or "utf-8"  # on Windows, a pipe's may lack a name's letters
    click.echo(shown.rstrip().encode(encoding, "backslashreplace").decode(encoding))
    if missed := [verdict for verdict in analysis.verdicts if not verdict.is_met]:
        click.echo("\n".join(printable(f"Missed: {verdict}") for verdict in missed), err=True)
        sys.exit(_MISSED)


def _study(options: Options, source: Source, test: Source | None, workers: Workers) -> Study:
    markers = [Marker(options.score, options.low_is_positive)]
    if options.compare is not None:
        directions = {None: options.low_is_positive, "low": True, "high": False}
        markers.append(Marker(options.compare, directions[options.compare_direction]))
    choice = choice_of(options, markers[0])
    traits = rule_traits(options, choice)
    prevalence = options.prevalence or traits.prevalence
    statistics = {**traits.statistics, **{name: STATISTICS[name] for name in options.statistic}}
    requirements = requirements_of(options, statistics, prevalence)
    given: dict[str, Any] = vars(options) | {"scores": [marker.name for marker in markers]}
    roles = Roles(**{field.name: given[field.name] for field in fields(Roles)})
    with needs_extra("report", "grayzone report"):
        from grayzone.report._loading import load
    cases, tuning, reading = load(source, test, roles, markers, choice, workers)
    return Study(
        title=f"{options.score} as a test for {options.label}"
        + (f" = {' or '.join(options.positive)}" if options.positive else ""),
        marker=markers[0],
        choice=in_precision(options, choice, cases.score_type(markers[0])),
        cases=cases,
        tuning=tuning,
        other=markers[1] if markers[1:] else None,
        by=options.by,
        reading=reading,
        calls=options.calls,
        probabilities=options.probabilities,
        prevalence=prevalence,
        statistics=statistics,
        requirements=requirements,
        resampling={
            "num_bootstrap": options.resamples,
            "method": options.method,
            "confidence_level": options.level,
            "rng": options.seed,
            "executor": workers.client,
            "progress": workers.shows_progress and sum(cases.sizes) * options.resamples > 10**8,
        },
    )


def _check_combinations(options: Options) -> None:
    if options.test and options.split is not None:
        raise click.UsageError("--test and --split both choose the test rows; give one")
    if options.test == "-" and "-" in options.files:
        raise click.UsageError("standard input can be read once; give --test a file")
    if options.probabilities and options.low_is_positive:
        raise click.UsageError("--probabilities are of disease; remove it or --low-is-positive")
    if options.split is None and (options.tune_value or options.test_value != "test"):
        raise click.UsageError("--test-value and --tune-value need --split")
    if options.compare is None and options.compare_direction:
        raise click.UsageError("--compare-direction needs --compare")


def _check_files(options: Options, sources: Sequence[Source]) -> None:
    """Before the long work, so that none of it is lost."""
    files = [{_identity(part.path) for part in source.parts} for source in sources]
    if files[1:] and files[0] & files[1]:
        raise click.UsageError("--test has a tuning file, so nothing is held out; leave it out")
    inputs = set().union(*files, [_identity(options.band)] if options.band else [])
    outputs = [path for path in (options.html, options.json, options.save_band) if path]
    for output in outputs:
        if output != _STANDARD_OUTPUT:
            require_writable(output)
            if output.exists() and _identity(output) in inputs:
                raise click.UsageError(f"{output} is an input; choose another name for the output")
    for first, second in combinations(outputs, 2):
        if first.resolve() == second.resolve():
            raise click.UsageError(f"two outputs go to {first}; give each its own name")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _command(context: click.Context) -> str:
    """What was typed, and the settings whose defaults a reader would not know."""
    words = ["grayzone", "report", *context.params["files"]]
    for option in OPTIONS[1:]:
        assert isinstance(option, click.Option)
        name = str(option.name)
        is_typed = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if is_typed or name in ("resamples", "seed"):
            for value in context.params[name] if option.multiple else [context.params[name]]:
                values = [] if option.is_flag else value if option.nargs > 1 else [value]
                words += [option.opts[0], *map(str, values)]
    return shlex.join(words)
