"""What `apply`, `sample` and `monitor` share: files of scored rows, and a saved band."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace as Options
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from grayzone._band import Band, on_other_score, read_band
from grayzone._messages import OptionError, needs_extra
from grayzone._types import Array
from grayzone._writing import Inputs
from grayzone.cli._options import FILE_READING, INPUT, dialect_of, term
from grayzone.cli._types import Data, option
from grayzone.files._dialect import Dialect
from grayzone.files._parts import Source, find_source
from grayzone.files._request import Request
from grayzone.report._document import printable

if TYPE_CHECKING:
    from grayzone.files._batch import Batch

NO_SCORE = 3
"""The call of a row that has no score, after the three of `Band.decide`."""
FILES = click.Argument(["files"], type=Data(), nargs=-1, required=True)
BAND_AND_SCORE = [
    option(
        "--band", "FILE", "Use the band that was saved in this file.", type=INPUT, required=True
    ),
    option(
        "--score", "COLUMN", "This column has the score. By default, the one that the band names."
    ),
    option("--band-score", "COLUMN", "Apply the band to this column, whatever it was saved for."),
]


def parameters(own: Sequence[click.Option]) -> dict[str, Any]:
    """The arguments of `click.command` for a command with these options of its own."""
    groups = {"Options": [*BAND_AND_SCORE, *own], "Reading files": FILE_READING}
    options = [each for group in groups.values() for each in group]
    return {"groups": groups, "params": [FILES, *options], "no_args_is_help": True}


@dataclass
class Scored:
    source: Source
    band: Band
    score: str
    dialect: Dialect
    inputs: Inputs
    notes: list[str] = field(default_factory=list)
    """What was decided for the user in the last pass over the files."""

    def request(self, *others: str | None, **more: bool) -> Request:
        wanted = dict.fromkeys(each for each in (self.score, *others) if each is not None)
        return Request(list(wanted), self.dialect, **more)

    def batches(self, request: Request) -> Iterator[tuple["Batch", Array]]:
        """Each with its scores, which are NaN where there is none."""
        from tqdm import tqdm

        from grayzone.files._formats import read_batches
        from grayzone.files._numbers import Form, check_forms, read_numbers
        from grayzone.files._remarks import Remarks

        remarks, forms = self.source.remarks, Form(0)
        with tqdm(
            unit=" rows", unit_scale=True, delay=2, leave=False, disable=not sys.stderr.isatty()
        ) as bar:
            for batch in (b for part in self.source.parts for b in read_batches(part, request)):
                numbers = read_numbers(batch, self.score, self.dialect)
                check_forms(self.score, forms := forms | numbers.forms, self.source.name)
                yield batch, self._checked(batch, numbers)
                remarks = Remarks.sum([remarks, batch.remarks])
                bar.update(len(batch.rows))
        self.notes = [s for kind in (True, False) for s in remarks.sentences(term, warnings=kind)]

    def calls(self, scores: Array) -> Array:
        if not (is_missing := np.isnan(scores)).any():
            return self.band.decide(scores)
        return np.where(is_missing, NO_SCORE, self.band.decide(np.where(is_missing, 0, scores)))

    def _checked(self, batch: "Batch", numbers: Any) -> Array:
        """A cell such as <2.5 counts if every value beyond its limit gets the same call."""
        from grayzone.files._words import MISSING, read_words

        scores, name = numbers.values, self.score
        if censored := numbers.censored:
            extremes = np.where(censored.is_above, np.inf, -np.inf)
            is_clear = self.calls(censored.values) == self.calls(extremes)
            is_clear &= ~np.isnan(censored.limits)
            scores[censored.rows[is_clear]] = censored.values[is_clear]
        if len(rows := np.flatnonzero(np.isnan(scores))):
            words = read_words(batch.only(name, rows), name, match_case=False)
            if not (is_empty := words.among(MISSING)).all():
                cell = batch.describe(name, int(rows[is_empty.argmin()]))
                raise ValueError(
                    f"{cell} is not a score that the band can decide; correct it, or leave it empty"
                )
        return scores


@contextmanager
def scored(options: Options, purpose: str) -> Iterator[Scored]:
    """At the end, it prints what was decided for the user."""
    band, about = read_band(options.band)
    if options.band_score is None and (
        other := on_other_score(options.band, about.score, options.score)
    ):
        raise click.UsageError(f"{other} If they are the same, name the column with --band-score.")
    if (score := options.band_score or options.score or about.score) is None:
        raise click.UsageError(f"the band in {options.band} names no score; give --score")
    try:
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            needs_extra("report", purpose),
        ):
            source = find_source(options.files, Path(scratch))
            inputs = source.inputs + Inputs(files=(options.band.resolve(),))
            yield (found := Scored(source, band, score, dialect_of(options), inputs))
    except OptionError as error:
        raise click.ClickException(error.worded(term)) from None
    for note in found.notes:
        click.echo(f"Note: {printable(note)}", err=True)


def require_new_columns(names: Sequence[str], added: Sequence[str], option_name: str) -> None:
    taken = [name.strip().casefold() for name in (*names, *added)]
    for name in added:
        if taken.count(name.strip().casefold()) > 1:
            raise ValueError(
                f"there is a column {name!r} already; give another name with {option_name}"
            )
