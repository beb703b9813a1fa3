import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest

import grayzone as gz

EVERYTHING = "--budget 0.2 --by site --cluster patient"


def european(text):
    return text.replace(",", ";").replace(".", ",")


SAVED_AS = {
    "semicolons and decimal commas": lambda t: european(t).encode("cp1252"),
    "quoted decimal commas": lambda t: re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', t).encode(),
    "tabs in UTF-16": lambda t: t.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "a byte-order mark": lambda t: t.encode("utf-8-sig"),
    "old Mac line ends": lambda t: t.replace("\n", "\r").encode(),
    "a title": lambda t: f"sep=;\nThe outcome, by marker\n\n{european(t)}".encode(),
    "empty rows and cells": lambda t: t.replace("\n", ",,\n\n,,,\n \n").encode(),
    "spaces": lambda t: t.replace(",", " , ").encode(),
    "letter case": lambda t: t.replace("outcome", "OUTCOME").replace("Poor", "poor", 5).encode(),
    "decomposed accents": lambda t: t.replace("ü", "u\u0308").encode(),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_text_as_people_save_it(report, text, save):
    Path("saved.csv").write_bytes(save(text))
    assert report(EVERYTHING, file="saved.csv") == report(EVERYTHING)


def test_gzip_parquet_and_xlsx(report, text, columns):
    frame = pytest.importorskip("pandas").DataFrame(columns)
    Path("s.tsv.gz").write_bytes(gzip.compress(text.replace(",", "\t").encode()))
    frame.to_parquet("it's [1].parquet")
    frame.to_excel("s.xlsx", startrow=2, startcol=1, index=False)
    for file in ("s.tsv.gz", "it's [1].parquet", "s.xlsx"):
        assert report(EVERYTHING, file=file) == report(EVERYTHING)


def test_the_sheet_is_the_one_with_the_columns(report, columns):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(columns)
    with pandas.ExcelWriter("s.xlsx") as workbook:
        for name, sheet in {
            "Notes": frame[["site"]],
            "All": frame,
            "Some": frame.iloc[:50, :2],
        }.items():
            sheet.to_excel(workbook, sheet_name=name)
    assert report(EVERYTHING, file="s.xlsx") == report(EVERYTHING)
    assert "'All', 'Some'; choose one with --sheet" in report(file="s.xlsx", fails=True)
    assert report("--budget 0 --sheet some", file="s.xlsx")["rows"] == 50


def test_fractions_after_many_whole_scores_are_kept(report):
    Path("s.csv").write_text("outcome,marker\n" + "Good,0\n" * 30_000 + "Poor,0.4\n" * 9)
    assert report(file="s.csv")["band"] == {"lower": 0.2, "upper": 0.2}


@pytest.mark.parametrize(
    ("cells", "option", "cut"),
    [
        (["1,250", "2,750"], "", 2),
        (["1.250,5", "2 749,5"], "", 2000),
        (["1,250.5", "2749.5"], "", 2000),
        (["1,250", "2,750"], "--decimal .", 2000),
        (["1.250", "2.750"], "--decimal ,", 2000),
        (["1.250", "2.750"], "", None),
        (["0,197", "1.250"], "", None),
        (["7", "2,070"], "", None),
        (["0,5", "1.5"], "", 1),
        (["999.500,5", "1.000.499,5"], "", 1e6),
        (["0.5", "1.5"], "--decimal ,", 1),
    ],
)
def test_decimal_and_thousands_marks(report, cells, option, cut):
    Path("s.csv").write_text("outcome;marker\nGood;{}\nPoor;{}\n".format(*cells))
    if cut is None:
        assert "--decimal" in report(file="s.csv", fails=True)
    else:
        assert report(f"--budget 0 {option}", file="s.csv")["band"]["lower"] == cut


@pytest.mark.parametrize("labels", [("0", "1"), ("FALSE", "True"), ("0.0", "1.0")])
def test_plain_labels_need_no_positive(report, text, labels):
    Path("s.csv").write_text(text.replace("Good", labels[0]).replace("Poor", labels[1]), "utf-8")
    assert report("--budget 0.2 --label outcome", file="s.csv") == report()


def test_other_labels_are_never_guessed(report, text):
    message = report("--budget 0.2 --label outcome", fails=True)
    assert "holds 'Good', 'Poor'; say which is the positive class with --positive" in message
    assert "no 'Bad'" in report("--budget 0.2 --positive Bad", fails=True)
    Path("s.csv").write_text(text.replace("Good", "Fair", 3), "utf-8")
    assert "how to count 'Fair', 'Good'" in report(file="s.csv", fails=True)
    assert report("--budget 0.2 --negative good --negative fair", file="s.csv") == report()


@pytest.mark.parametrize("cell", ["<0.01", "", "NA", "nan", "1.2.3"])
def test_a_bad_cell_is_located_or_dropped_and_counted(report, text, cell):
    Path("s.csv").write_text(f"Title\n{text}\nPoor,{cell},Bern,1,1,1,1,test\n", "utf-8")
    message = report(file="s.csv", fails=True)
    assert f"column 'marker', row 164: {repr(cell) if cell else 'an empty cell'}" in message
    found = report("--budget 0.2 --drop-incomplete", file="s.csv")
    assert (found["dropped_rows"], found["statistics"]) == (1, report()["statistics"])
    assert "dropped: 1" in report("--budget 0.2 --drop-incomplete", file="s.csv", prints=True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.csv", b"outcome,score\nPoor,1\n", "no column 'marker'; choose from 'outcome', 'score'"),
        ("s.csv", b"outcome,marker\nGood,1\nPoor,2,5\n", "row 3 has 3 cells, and the header has 2"),
        ("s.csv", b"outcome,marker,marker\nPoor,1,2\n", "2 columns named 'marker'"),
        ("s.csv", b"outcome,marker\n", "no complete rows"),
        ("s.csv", b'outcome,marker\nGood,1\n"Poor,2\nPoor,3\n', "close the quote"),
        ("s.csv", b'outcome,marker,note\nGood,1,\nPoor,2,"see\nPoor,3,', "row 3 has a quote"),
        ("s.csv", b"", "it is empty"),
        ("s.csv", bytes(range(256)), "not text"),
        ("s.csv.gz", gzip.compress(b"outcome,marker\n", mtime=0)[:-9], "cannot read"),
        ("s.xlsx", b"PK\x03\x04outcome,marker\n", "cannot read"),
        ("s.parquet", b"outcome,marker\n", "cannot read"),
    ],
)
def test_unusable_files(report, name, content, message):
    Path(name).write_bytes(content)
    assert message in report(file=name, fails=True)


def test_parquet_keeps_float32_and_finds_nulls(report, columns):
    frame = pytest.importorskip("pandas").DataFrame(columns).astype({"marker": "float32"})
    frame.to_parquet("s.parquet")
    lower = report(file="s.parquet")["band"]["lower"]
    assert float(np.float32(lower)) == lower
    frame.loc[6, "outcome"] = None
    frame.to_parquet("s.parquet")
    assert "column 'outcome', row 7" in report(file="s.parquet", fails=True)


def test_a_workbooks_numbers_never_become_thousands(report):
    cells = {"outcome": ["Good", "Poor"], "marker": ["0,875", 1.125]}
    pytest.importorskip("pandas").DataFrame(cells).to_excel("s.xlsx")
    for options in ("--budget 0", "--budget 0 --decimal ,"):
        assert report(options, file="s.xlsx")["band"]["lower"] == 1


def test_a_test_file_may_have_one_class_but_no_new_label(report, text):
    Path("controls.csv").write_text(text.replace("Poor", "Good"), "utf-8")
    assert "one class" in report("--budget 0 --test controls.csv")["warnings"][0]
    Path("new.csv").write_text(text.replace("Good", "Unknown"), "utf-8")
    assert "how to count 'Unknown'" in report("--budget 0 --test new.csv", fails=True)


@pytest.mark.parametrize("is_lazy", [False, True])
def test_a_polars_column_keeps_its_precision(is_lazy):
    frame = pytest.importorskip("polars").DataFrame({"y": [0, 1], "s": np.float32([0.1, 0.7])})
    made = gz.make_report(
        frame.lazy() if is_lazy else frame, label="y", score="s", cutoffs={"s": ("<0.7", ">=0.7")}
    )
    assert json.loads(made.to_json())["table"]["tp"] == 1
