"""The whole message for each kind of unusable file, and the files that lie just inside a limit."""

import gzip
import os
from pathlib import Path

import pytest

EXPECTED = Path(__file__).parent / "expected" / "file-errors.txt"
HEAD, NARROW = "outcome,marker,x\n", "outcome,marker\n"


def lines(template, count, head=HEAD):
    return head + "".join(template.format(k) + "\n" for k in range(count))


def wide(columns):
    return "outcome,marker" + ",x" * (columns - 2) + "\nGood,1\nPoor,2\n"


BOTH, TWO = HEAD + "Good,0,a\nPoor,1,b\n", NARROW + "Good,0\nPoor,1\n"
REFUSED = {
    "one bad cell": (TWO + "Poor, \n", ""),
    "two bad cells": (TWO + f"Poor,{'x' * 81}\nPoor,y\n", ""),
    "each spelling of missing": (
        TWO + "".join(f"{word},1\n" for word in ["NA", "N/A", "#N/A", "NaN", "null", "<NA>", ""]),
        "",
    ),
    "no id": (BOTH + "Poor,1,NA\nPoor,1,\n", "--cluster x"),
    "a limit of detection after an empty cell": (TWO + "Poor,\nPoor,<2.5\n", ""),
    "a formula's error": (TWO + "Poor,#DIV/0!\n", ""),
    "an underscore": (TWO + "Poor,1_2\n", ""),
    "calls": (NARROW + "Good,no\nPoor,yes\n", ""),
    "another encoding": (BOTH + "Poor,1,\u00e9\n", "--encoding ascii"),
    "no rows": (NARROW + "Poor,\n", "--drop-incomplete"),
    "bad weights": (HEAD + "Good,1,0\nGood,1,-0.5\nPoor,2,inf\n", "--weight x"),
    "no probabilities": (TWO + "Poor,1.5\nGood,-0.5\n", "--probabilities"),
    "many groups": (lines("Good,1,{}", 201), "--by x"),
    "twelve labels": (lines("{},1", 12, NARROW), "--label outcome"),
    "thirteen labels": (lines("{},1", 12, NARROW) + f"{'1' * 81},1\n", "--label outcome"),
    "spellings": (NARROW + "very good,1\nVery  Good,1\nbad,2\n", "--label outcome"),
    "no such negative": (NARROW + "0,1\n1,2\n", "--label outcome --negative 2"),
    "both classes": (NARROW + "0,1\n1,2\n", "--positive 1 --negative TRUE"),
    "no such positive": (BOTH, "--positive Bad"),
    "a third label": (TWO + "Fair,1\n", ""),
    "an unnamed label": (TWO + "Fair,1\n", "--negative Good"),
    "no test rows": (BOTH, "--split x"),
    "three parts": (BOTH + "Poor,1,test\n", "--split x"),
    "no such tuning rows": (BOTH + "Poor,1,test\n", "--split x --tune-value c"),
    "an unclear mark": ("outcome;marker\nGood;1.250\nPoor;2.750\n", ""),
    "both marks": ("outcome;marker\nGood;1,250\nGood;0.5\nPoor;0,5\n", ""),
    "many columns": (wide(20_001), ""),
    "long rows": (f"Title\n{BOTH}Poor,1,a,b\nPoor,1,a,b\n", ""),
    "a cell far to the right": (BOTH + "Poor,1,a" + "," * 16 + "b\n", ""),
    "a short row": (BOTH + "Poor\n", ""),
    "an open quote": (BOTH + 'Poor, "1\n', ""),
    "no such column": ("outcome,," + ",".join(f"c{k}" for k in range(60)) + "\n", ""),
    "no column at all": ("Title\n1,2,3,4\nid;value\n", ""),
    "two columns alike": ("outcome,Marker,MARKER\nGood,1,2\n", ""),
    "an empty file": ("", ""),
    "a late header": ("\n" * 200 + BOTH, ""),
    "not text": ("\0", ""),
}


def test_whole_messages(report):
    def message(name, options=""):
        return report(f"--budget 0 {options}", file=name, fails=True)

    found = {}
    for case, (content, options) in REFUSED.items():
        Path("s.csv").write_text(content, "utf-8")
        found[case] = message("s.csv", options)
    Path("s.csv.gz").write_bytes(gzip.compress(BOTH.encode())[:-9])
    found["a cut archive"] = message("s.csv.gz")
    pandas = pytest.importorskip("pandas")
    with pandas.ExcelWriter("s.xlsx") as workbook:
        for name in "AB":
            pandas.DataFrame({"outcome": ["Poor"], "marker": 1}).to_excel(workbook, sheet_name=name)
    found |= {"two sheets": message("s.xlsx"), "no such sheet": message("s.xlsx", "--sheet C")}
    pandas.DataFrame({"outcome": ["Poor"], "marker": [[1, 2]]}).to_parquet("s.pq")
    found["a list"] = message("s.pq")
    text = "".join(f"{case}\n    {each}" for case, each in found.items())
    if os.environ.get("GRAYZONE_REWRITE"):
        EXPECTED.write_text(text, "utf-8")
    assert text == EXPECTED.read_text("utf-8")


ACCEPTED = {
    "the last row searched": ("\n" * 199 + BOTH, ""),
    "bars": (BOTH.replace(",", "|"), ""),
    "an exact name beside a near one": ("outcome,MARKER,marker\nGood,7,0\nPoor,3,1\n", ""),
    "quotes after spaces": ('"x", "outcome", "marker"\n"a",Good,0\n"b",Poor,1\n', ""),
    "a typeset minus": (NARROW + "Good,\u22121\u00a0\nPoor,\t2\n", ""),
    "probabilities of 0 and 1": (BOTH, "--probabilities"),
    "a spreadsheet's true": (NARROW + "0,0\nFALSE,0\n1,1\nTRUE,1\n", "--positive 1 --negative 0"),
    "every plain label": (NARROW + "0,0\nFALSE,0\n1,1\nTRUE,1\n", "--label outcome"),
    "a wordy title": ("a,title,of,many,words\n" + BOTH, ""),
    "quotes between semicolons": ('outcome;marker;x\nGood;0;"a,""b"\nPoor;1;"c\n,"\n', ""),
    "points between semicolons": ("outcome;marker\nGood;-0.25\nPoor;1.250\n", ""),
    "a third part": (
        BOTH.replace(",b", ",a") + "Poor,9,b\nGood,0,Held\nPoor,2,held\n",
        "--split x --test-value HELD --tune-value A",
    ),
}


@pytest.mark.parametrize(("content", "options"), ACCEPTED.values(), ids=ACCEPTED)
def test_files_just_inside(report, content, options):
    Path("s.csv").write_text(content, "utf-8")
    found = report(f"--budget 0 {options}", file="s.csv")
    assert (found["band"]["lower"], found["statistics"]["accuracy"]["estimate"]) == (0.5, 1)
    assert found["dropped_rows"] == 0


def test_groups_come_in_their_natural_order_under_one_spelling(report):
    groups = ["b", "10", "NA", "9", "ab", "AB", "9.0"]
    Path("s.csv").write_text(HEAD + "".join(f"Good,0,{g}\nPoor,1,{g}\n" for g in groups))
    found = report("--budget 0 --by x --ignore-case", file="s.csv")["subgroups"]
    assert list(found) == ["9", "10", "AB", "b", "NA"]


@pytest.mark.parametrize("kind", ["int16", "float64", "bool", "decimal", "str"])
def test_each_type_of_parquet_column(report, kind):
    arrow, parquet = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
    scores = arrow.array([0, 1], "int8").cast(arrow.decimal128(9, 3) if kind == "decimal" else kind)
    parquet.write_table(arrow.table({"marker": scores, "outcome": ["Good", "Poor"]}), "s.PARQUET")
    assert report("--budget 0 --decimal ,", file="s.PARQUET")["band"]["lower"] == 0.5


def test_the_most_groups_and_a_late_accent(report):
    Path("s.csv").write_text(content := lines("Good,1,{}", 200))
    assert len(report("--thresholds 0 2 --by x --resamples 2", file="s.csv")["subgroups"]) == 200
    Path("s.csv").write_bytes(
        (content + content[len(HEAD) :] * 199).encode() + "Good,1,Zürich\n".encode("cp1252")
    )
    assert report("--thresholds 0 2", file="s.csv")["rows"] == 40_001


def test_rows_are_numbered_as_an_editor_or_a_spreadsheet_shows_them(report):
    Path("s.csv").write_bytes(b"outcome,marker\r\nGood,1\r\rGood,2\r\n\nPoor,x\r\n")
    assert "row 6: 'x'" in report(file="s.csv", fails=True)
    cells = pytest.importorskip("pandas").DataFrame({"outcome": [2, 3], "marker": [1, "x"]})
    cells.to_excel("s.xlsx", startrow=3)
    Path("s.xlsx").rename("s.xlsm")
    assert "row 6: 'x'" in report(file="s.xlsm", fails=True)
    options = "--budget 0 --label outcome --drop-incomplete"
    assert "holds '2'; say" in report(options, file="s.xlsm", fails=True)


def test_a_folders_name_is_not_a_column(report):
    Path("marker=7").mkdir()
    cells = pytest.importorskip("pandas").DataFrame({"outcome": ["Good", "Poor"], "marker": [0, 1]})
    cells.to_parquet("marker=7/s.parquet")
    assert report("--budget 0", file="marker=7/s.parquet")["band"]["lower"] == 0.5


def test_a_readers_error_quotes_none_of_the_data(report):
    Path("s.jsonl").write_text('{"outcome": "Good", "marker": 1}\n{"outcome": secret}\n')
    message = report(file="s.jsonl", fails=True)
    assert message.startswith("Error: s.jsonl, line 2 is not JSON (")
    assert ("secret" in message, message.count("\n")) == (False, 1)


def test_a_stated_decimal_comma_makes_a_point_a_thousands_mark(report):
    Path("s.csv").write_text(NARROW + "Good,1.250\nPoor,2.750\n")
    assert report("--budget 0 --decimal ,", file="s.csv")["band"]["lower"] == 2000
