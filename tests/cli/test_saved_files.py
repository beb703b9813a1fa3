"""Layouts and formats as people save them give the clean result, or an error that asks."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from saved_cases import BAND, CLEAN, S, Y, error, figures, pa, pq, run, text, workbook


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("header", "row", "said"),
    [
        ('"y" "s"', '"{k}" {y} {s}', "taken as R's row names"),
        ("arm\ty\ts\tnote", "{k}\t1\t{y}\t{s}\t", "taken as R's row names"),
        ('"id" "y" "s"', '"{k}" "P{k}" {y} {s}', "taken as R's row names"),
        ("patient_id,y,s,age", "{k},{y},{s},1,", ""),
        ("code,y,s", "{k},{y},{s},", ""),
        ("code,y,s,age", "{k}0,{y},{s},1,", ""),
        ("y,s", "{y},{s},", ""),
        ("y,s,s", "{y},{s},{s}", ""),
        ("The y and s of it\ny,s", "{y},{s}", "The header is row 2"),
        ("y,s", "{y},{s}\ny,s", "repeat the header were left out: 10"),
        ("y;s", "{y};{s},0", "decimal mark is a comma"),
    ],
)
def test_layouts(header, row, said):
    found = run(text(header, row))
    assert figures(found) == CLEAN
    assert (said in " ".join(found["reading"]), found["warnings"]) == (True, [])
    assert bool(said) == bool(found["reading"])


def test_columns_aligned_with_spaces_and_a_cell_of_160_kb():
    assert figures(run(text("  y     s", "{y:3} {s:5}"))) == CLEAN
    found = run(text("y,note,s", '{y},"' + "long, " * 27_000 + '\nend",{s}'))
    assert (figures(found), found["warnings"]) == (CLEAN, [])


@pytest.mark.parametrize(
    ("header", "row", "answer"),
    [
        ("y\ts", "mouse {k}\t{y}\t{s}", "--row-names"),
        ("arm,y,s,age", "{k},{y},{s},1,", "--no-row-names"),
        ("id,y,s", "{k},1,{y},{s}", "--row-names"),
    ],
)
def test_a_header_that_is_a_cell_short_is_asked_about(header, row, answer):
    assert "with --row-names or --no-row-names" in error(text(header, row))
    assert figures(run("s.csv", f"{BAND} {answer}")) == CLEAN


def test_a_row_with_another_number_of_cells_is_named():
    assert "row 2 has 3 cells, and the header has 2" in error(text("y,s", "{y},{s},5"))
    assert "row 2 has 4 cells" in error(text("id,y,s", "P{k},{y},{s},5"), "--no-row-names")
    Path("s.csv").write_text("y,s,age,\n0,1,50\n1,62\n1,7,55\n")
    assert "row 3 has 2 cells, and the header has 4" in error("s.csv")
    assert run("s.csv", "--youden --short-rows")["rows"] == 3


@pytest.mark.parametrize("rows", ['0,1,a\n0,2,"\n1,8,b\n1,9,"\n', '0,1,a\n0,2,"\n1,8,"\n1,9,c\n'])
def test_ditto_marks_swallow_no_rows(rows):
    Path("s.csv").write_text(f"y,s,note\n{rows}1,7,d\n")
    assert 'row 3 has a quote (")' in error("s.csv")
    assert run("s.csv", "--youden --quotes none")["rows"] == 5


def test_quotes_as_spark_writes_them():
    file = text("y,note,s", '{y},"a \\"b\\", c",{s}')
    assert "--quotes backslash" in error(file)
    assert figures(run(file, f"{BAND} --quotes backslash")) == CLEAN


@pytest.mark.parametrize("second", ["y,s,age\n1,7,50", "s,y\n7,1", "id,y,s\n1,1,7"])
def test_joined_tables_are_refused(second):
    Path("s.csv").write_text(f"y,s\n0,1\n1,5\n{second}\n")
    workbook(line.split(",") for line in Path("s.csv").read_text().splitlines())
    for file in ("s.csv", "s.xlsx"):
        assert "row 4 is a second header" in error(file)


@pytest.mark.parametrize(
    "content", ["y,score\n0,1\n1,5\ny,s\n1,7\n", "y,s,t\n0,1,2\n1,5,2\ny,t,u\n1,7,2\n"]
)
def test_joined_tables_with_a_renamed_column_are_refused(content):
    Path("s.csv").write_text(content)
    assert "row 4 is a second header" in error("s.csv", f"{BAND} --drop-incomplete")


@pytest.mark.parametrize("word", ["Max", "MEDIAN:", "Sum"])
def test_a_last_row_that_may_be_a_summary_is_asked_about(word):
    rows = [["id", "y", "s"], *zip(range(10), Y, S, strict=True), [word, 1, 90], ["Total", 5, 1]]
    Path("s.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    for file in ("s.csv", workbook(rows)):
        assert f"row 12 starts with {word!r}" in error(file)


def test_a_stray_quote_among_text_ids_and_a_note_in_the_first_column():
    Path("s.csv").write_text('id,y,s,note\nP1,0,1,\nP2,1,2,"big\nP3,0,NA,\nP4,1,4,\n')
    assert 'row 3 has a quote (")' in error("s.csv", f"{BAND} --cluster id")
    assert figures(run(text("note,y,s", '"two\nlines",{y},{s}'))) == CLEAN


@pytest.mark.parametrize("cell", ["1.500", "3,2"])
def test_doubtful_text_among_typed_numbers(cell):
    rows = [{"y": y, "s": s} for y, s in zip(Y, [cell, *S[1:]], strict=True)]
    Path("s.json").write_text(json.dumps(rows))
    for file in ("s.json", workbook([["y", "s"], *([*row.values()] for row in rows)])):
        assert "--decimal" in error(file)


def test_stray_cells_go_and_a_sparse_column_stays():
    rows = [["y", "s", "g"], *zip(Y * 100, S * 100, ["a", *[None] * 999], strict=True)]
    found = run(workbook(rows, XFD5000=" ", A1048576=" "), f"{BAND} --by g")
    assert (found["rows"], list(found["subgroups"])) == (1000, ["(empty)", "a"])


def test_twin_columns_must_agree():
    assert "named 's'" in error(text("y,s,s", "{y},{s},{k}"))
    assert figures(run(workbook([["y", "s", "s"], *zip(Y, S, S, strict=True)]))) == CLEAN


def test_a_last_row_of_totals_is_left_out():
    rows = [["id", "y", "s"], *zip(range(10), Y, S, strict=True), ["Total", 5, sum(S)]]
    Path("s.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    for file in ("s.csv", workbook(rows)):
        found = run(file)
        assert figures(found) == CLEAN
        assert found["reading"] == ["Row 12 was left out, as it holds totals."]


def test_text_under_a_workbooks_name_and_wide_digits():
    assert figures(run(text("y\ts", "{y}\t{s}", name="s.xls"))) == CLEAN
    wide = [str(s).translate({k: k + 0xFEE0 for k in range(48, 58)}) for s in S]
    assert figures(run(text("y,s", "{y},{s}", s=wide))) == CLEAN


@pytest.mark.parametrize(("ending", "codec"), [("gz", "gzip"), ("bz2", "bz2"), ("zst", "zstd")])
@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_a_compressed_file_is_read_whole_or_not_at_all(kind, ending, codec):
    row = "{y},{s}" if kind == "csv" else '{{"y": {y}, "s": {s}}}'
    plain = Path(text("y,s" if kind == "csv" else "", row, Y * 500, S * 500)).read_bytes()
    with pa.CompressedOutputStream(file := f"s.{kind}.{ending}", codec) as stream:
        stream.write(plain)
    assert run(file)["table"] == {cell: 500 * count for cell, count in CLEAN[0].items()}
    packed = Path(file).read_bytes()
    wrong_checksum = [packed[:-8] + b"\0" * 4 + packed[-4:]] * (codec == "gzip")
    for damaged in (packed[: len(packed) * 3 // 4], packed[:-2], *wrong_checksum):
        Path(file).write_bytes(damaged)
        assert f"cannot read {file}" in error(file)


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table"])
def test_json_as_pandas_writes_it(orient):
    pytest.importorskip("pandas").DataFrame({"y": Y, "s": S}).to_json("s.json", orient=orient)
    assert figures(run("s.json")) == CLEAN


def test_a_key_that_first_appears_late():
    rows = [{"y": k % 2, "s": k} for k in range(60_000)] + [{"y": 1, "s": 0, "g": "late"}]
    Path("s.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert list(run("s.jsonl", f"{BAND} --by g --resamples 20")["subgroups"]) == ["(empty)", "late"]


def test_a_value_within_a_list_or_a_record():
    rows = [{"y": y, "p": [-s, s], "r": {"a": 0, "b": s}} for y, s in zip(Y, S, strict=True)]
    pq.write_table(pa.Table.from_pylist(rows), "s.parquet")
    Path("s.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for file in ("s.parquet", "s.jsonl"):
        for name in ("p[1]", "r.b"):
            assert figures(run(file, f"{BAND} --score {name}")) == CLEAN
        assert "name one of 'p[0]', 'p[1]'" in error(file, "--score p")
        assert "name one of 'r.a', 'r.b'" in error(file, "--score r")


def test_json_lines_keep_their_types_and_their_keys():
    rows = [{"S": 0, "s": s, "y": bool(y), "a/b": 2**60 + y} for y, s in zip(Y, S, strict=True)]
    rows[0]["s"] = "10"
    content = "".join(json.dumps(row) + "\n" for row in rows).encode()
    Path("s.jsonl").write_bytes(content)
    Path("s.jsonl.gz").write_bytes(gzip.compress(content))
    Path("s.json").write_text(json.dumps(rows))
    for file in ("s.jsonl", "s.jsonl.gz", "s.json"):
        found = run(file, f"{BAND} --by a/b")
        assert (figures(found), list(found["subgroups"])) == (CLEAN, [f"{2**60}", f"{2**60 + 1}"])
    Path("s.jsonl").write_bytes(content + b'{"y": true}\n')
    assert "column 's', row 11: an empty cell" in error("s.jsonl")


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_spss_and_stata_with_their_value_labels(ending):
    pandas, pyreadstat = map(pytest.importorskip, ["pandas", "pyreadstat"])
    frame = pandas.DataFrame({"y": np.add(Y, 1), "s": S, "sex": [1, 2] * 5})
    labels = {"y": {1: "well", 2: "ill"}, "sex": {1: "female", 2: "male"}}
    getattr(pyreadstat, f"write_{ending}")(frame, f"s.{ending}", variable_value_labels=labels)
    for option in ("--positive ILL", "--positive 2", "--negative well"):
        found = run(f"s.{ending}", f"{BAND} {option} --by sex")
        assert (figures(found), list(found["subgroups"])) == (CLEAN, ["female", "male"])
    assert "holds 'well', 'ill'; say which" in error(f"s.{ending}")


def test_standard_input_of_each_type():
    pq.write_table(pa.table({"y": Y, "s": S}), "s.parquet")
    lines = "".join(f'{{"y": {y}, "s": {s}}}\n' for y, s in zip(Y, S, strict=True)).encode()
    plain = Path(text("y,s", "{y},{s}")).read_bytes()
    for content in (plain, gzip.compress(plain), lines, Path("s.parquet").read_bytes()):
        assert figures(run("-", input=content)) == CLEAN


def test_merged_cells_hold_for_each_of_their_rows():
    rows = [["id", "y", "s"], *([k // 2, y, s] for k, (y, s) in enumerate(zip(Y, S, strict=True)))]
    merged = [f"A{k}:A{k + 1}" for k in (2, 4, 6, 8)]
    found = run(workbook(rows, [*merged, "A10:A13"]), f"{BAND} --cluster id")
    assert figures(found) == CLEAN
    assert "10 cases (5 positive, 5 negative) from 5 clusters" in found["methods"]
    assert found["reading"] == ["Rows that took a value from a merged cell above: 5."]


def test_a_workbooks_cells_keep_their_types():
    rows = [["y", "s"], *([1.125 * y, s] for y, s in zip(Y, S, strict=True))]
    assert figures(run(workbook(rows, XFD900000=" "), f"{BAND} --positive 1.125")) == CLEAN
    message = error(workbook(rows, B3="#DIV/0!"))
    assert "row 3: '#DIV/0!' is a formula's error; correct the formula" in message


def test_a_folder_counts_each_whole_part_once():
    Path("parts").mkdir()
    content = Path(text("y,s", "{y},{s}", name="parts/a.csv")).read_bytes()
    Path("parts/_b.csv").write_bytes(content)
    found = run("parts")
    assert (figures(found), "_b.csv" in found["reading"][0]) == (CLEAN, True)
    for name, other, said in [
        ("a.csv.gz", gzip.compress(content), "would count twice"),
        ("a - Copy.csv", content, "would count twice"),
        ("c.csv", content[:-2], "stops in the middle of a line"),
    ]:
        Path("parts", name).write_bytes(other)
        assert said in error("parts")
        Path("parts", name).unlink()


def test_an_overlong_cell_is_called_that():
    Path("s.csv").write_text(f"y,s,note\n0,1,a\n1,2,{'x' * 2**25}\n1,3,b\n")
    assert "shorten its longest cell" in error("s.csv")
