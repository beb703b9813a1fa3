"""`grayzone sample`."""

from collections.abc import Iterator
from types import SimpleNamespace as Options
from typing import Any

import click
import numpy as np

from grayzone._inputs.binary import as_scores
from grayzone._text import aligned
from grayzone._types import Array, Floats
from grayzone._writing import FileType, drafted
from grayzone.cli._options import OUTPUT
from grayzone.cli._scored import Scored, parameters, require_new_columns, scored
from grayzone.cli._types import Command, option
from grayzone.report.study._roles import AUDIT_COLUMNS
from grayzone.service._audit import Drawing, strata_of

_NEW_FILE = FileType("empty")
"""An audit is never replaced, as people may have put their labels into it."""
_LIKE_A_FORMULA = r"^\s*[-=+@]"
_NUMBER = r"^\s*[-+]?(inf|[\d.,]*([eE][-+]?\d+)?)\s*%?$"
_OPTIONS = [
    option("--labels", "N", "Draw this many rows.", type=click.IntRange(1), required=True),
    option(
        "--out", "FILE", "Write this new .csv, .tsv or .parquet file.", type=OUTPUT, required=True
    ),
    option(
        "--columns",
        "STRATUM WEIGHT",
        "Give the added columns these names.",
        nargs=2,
        default=AUDIT_COLUMNS,
    ),
    option("--seed", "N", "Draw the rows from this seed.", type=click.IntRange(0), default=0),
]


@click.command(cls=Command, **parameters(_OPTIONS))
def sample(**values: Any) -> None:
    """Draw the rows of FILES that are most worth labelling.

    They are drawn at random within strata of the score, and get the columns stratum and weight.
    Once they have labels, give them to `grayzone report` with --strata stratum --weight weight.
    """
    options = Options(**values)
    with scored(options, "grayzone sample") as files:
        import pyarrow as pa

        from grayzone.files._copying import Copy

        request = files.request(keeps_rows=True, copies_rows=True)
        copy = Copy.of(files.source.parts, request, options.out)
        require_new_columns(copy.copied.names, options.columns, "--columns")
        added = pa.schema(zip(options.columns, (pa.string(), pa.float64()), strict=True))
        with (
            drafted(options.out, _NEW_FILE, files.inputs) as draft,
            copy.writer(draft, options.out, added) as write,
        ):
            strata = strata_of(files.band, _pool(files), options.labels)
            drawing, unscored = Drawing(strata, options.seed), 0
            for batch, scores in files.batches(request):
                audit = drawing.next_rows(_oriented(files, scores))
                rows, weights = batch.copy.take(audit.rows), pa.array(audit.weights)
                if copy.delimiter:
                    rows, weights = _inert(rows, batch), _spelled(audit.weights, copy.delimiter)
                write(rows, [pa.array(audit.strata, pa.string()), weights])
                unscored += int(np.isnan(scores).sum())
            if not drawing.has_seen_all:
                raise ValueError(f"{files.source.name} changed while it was read; run this again")
    table = [(s.name, f"{s.size:,}", f"{s.labels:,}", f"{s.size / s.labels:,.1f}") for s in strata]
    table += [("no score", f"{unscored:,}", "0", "")] if unscored else []
    click.echo(aligned([("stratum", "rows", "drawn", "weight"), *table]))


def _pool(files: Scored) -> Iterator[Floats]:
    for _, scores in files.batches(files.request(keeps_rows=True)):
        yield _oriented(files, scores[~np.isnan(scores)])


def _oriented(files: Scored, scores: Array) -> Floats:
    oriented, is_scored = np.full(len(scores), np.nan), ~np.isnan(scores)
    is_low = files.band.low_is_positive
    oriented[is_scored] = as_scores(files.score, scores[is_scored], low_is_positive=is_low)[0]
    return oriented


def _spelled(weights: Floats, delimiter: str) -> Any:
    """With more than three decimals, so that no reader takes the mark to be for thousands."""
    import pyarrow as pa

    mark = "," if delimiter == ";" else "."
    return pa.array([f"{each:.8f}".replace(".", mark) for each in weights], pa.string())


def _inert(rows: Any, batch: Any) -> Any:
    """An audit is opened in a spreadsheet, which would run a post that starts like a formula."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from grayzone.files._copying import as_text
    from grayzone.files._remarks import Remark

    columns = []
    for text in map(as_text, rows.columns):
        is_formula, is_number = (
            pc.match_substring_regex(text, k) for k in (_LIKE_A_FORMULA, _NUMBER)
        )
        is_risky = pc.and_not(is_formula, is_number)
        if is_risky.true_count:
            subject = "Cells that start like a formula, and so were given a leading apostrophe"
            batch.remarks.add(Remark(subject), count=is_risky.true_count)
        columns.append(pc.if_else(is_risky, pc.utf8_replace_slice(text, 0, 0, "'"), text))
    return pa.table(columns, names=rows.column_names)
