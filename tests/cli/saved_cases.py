"""Ten clean rows, ways to save them, and the command that reads them back."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from grayzone.cli import main
from helpers import with_defaults

pa, pq, openpyxl = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet", "openpyxl"])

Y, S = [0, 0, 0, 0, 0, 1, 1, 1, 1, 1], [10, 20, 30, 50, 70, 25, 40, 60, 80, 90]
CLEAN = {"tn": 2, "indet_neg": 2, "fp": 1, "fn": 1, "indet_pos": 1, "tp": 3}, 19 / 25
BAND = "--thresholds 30 60"


def invoke(file, options=BAND, **more):
    words = " ".join([file, *with_defaults(options, label="y", score="s"), options])
    return CliRunner().invoke(main, f"report {words}", catch_exceptions=False, **more)


def run(file, options=BAND, **more):
    done = invoke(file, f"{options} --json -", **more)
    assert (done.exit_code, done.stderr) == (0, "")
    return json.loads(done.stdout)


def error(file, options=BAND):
    done = invoke(file, options)
    assert (bool(done.exit_code), done.stdout) == (True, "")
    return done.stderr


def figures(found):
    return found["table"], pytest.approx(found["statistics"]["auroc"]["estimate"])


def text(header, row, y=Y, s=S, name="s.csv", encoding="utf-8"):
    """In `row`, k is the row's number from 1."""
    rows = (row.format(k=k, y=a, s=b) for k, (a, b) in enumerate(zip(y, s, strict=True), 1))
    Path(name).write_text("\n".join([header, *rows]) + "\n", encoding)
    return name


def workbook(rows, merged=(), **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    for each in merged:
        book.active.merge_cells(each)
    book.save("s.xlsx")
    return "s.xlsx"
