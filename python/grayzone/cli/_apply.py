"""`grayzone apply`."""

from types import SimpleNamespace as Options
from typing import Any

import click
import numpy as np

from grayzone._text import aligned
from grayzone._writing import FileType, drafted
from grayzone.cli._options import OUTPUT
from grayzone.cli._scored import NO_SCORE, parameters, require_new_columns, scored
from grayzone.cli._types import Command, option
from grayzone.report.study._roles import PLAIN_CALLS

_CALLS = "negative", "positive", "indeterminate"
"""As `Band.decide` numbers them."""
_OPTIONS = [
    option("--out", "FILE", "Write this .csv, .tsv or .parquet file.", type=OUTPUT, required=True),
    option("--column", "NAME", "Give the added column this name.", default="decision"),
    option("--overwrite", None, "Replace the --out file if it exists, unless it is an input."),
]


@click.command(cls=Command, **parameters(_OPTIONS))
def apply(**values: Any) -> None:
    """Copy the rows of FILES, and add each one's decision.

    The decision is negative, indeterminate or positive, and is empty where there is no score. FILES
    are as in `grayzone report`, need no labels, and may be of any size.
    """
    options, counts = Options(**values), np.zeros(NO_SCORE + 1, np.int64)
    with scored(options, "grayzone apply") as files:
        import pyarrow as pa

        from grayzone.files._copying import Copy

        request = files.request(keeps_rows=True, copies_rows=True)
        copy, words = Copy.of(files.source.parts, request, options.out), pa.array(_CALLS)
        require_new_columns(copy.copied.names, [options.column], "--column")
        added = pa.schema({options.column: pa.dictionary(pa.int8(), pa.string())})
        if options.out.is_file() and not (options.overwrite or files.inputs.has_file(options.out)):
            raise FileExistsError(
                f"{options.out} exists, and may hold a person's edits; choose another name, or add "
                "--overwrite"
            )
        replaced = FileType("empty", endings=(options.out.suffix.lower(),) * options.overwrite)
        with (
            drafted(options.out, replaced, files.inputs) as draft,
            copy.writer(draft, options.out, added) as write,
        ):
            for batch, scores in files.batches(request):
                calls = files.calls(scores).astype(np.int8)
                found = [np.count_nonzero(calls == call) for call in range(len(counts))]
                codes = pa.array(calls, mask=calls == NO_SCORE if found[NO_SCORE] else None)
                write(batch.copy, [pa.DictionaryArray.from_arrays(codes, words, safe=False)])
                counts += found
    shown = {name: counts[_CALLS.index(name)] for name in PLAIN_CALLS}
    shown |= {"no score": counts[NO_SCORE]} if counts[NO_SCORE] else {}
    total = max(counts.sum(), 1)
    click.echo(aligned([(name, f"{n:,}", f"{n / total:.2%}") for name, n in shown.items()]))
