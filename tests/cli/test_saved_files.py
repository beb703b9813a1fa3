"""Files as people save them give the clean file's result, and the report says what was decided."""

import datetime
import gzip
import json
import subprocess
import sys
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from grayzone.cli import main
from helpers import with_defaults

pa, pq, openpyxl = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet", "openpyxl"])

Y, S = [0, 0, 0, 0, 0, 1, 1, 1, 1, 1], [10, 20, 30, 50, 70, 25, 40, 60, 80, 90]
CLEAN = {"tn": 2, "indet_neg": 2, "fp": 1, "fn": 1, "indet_pos": 1, "tp": 3}, 19 / 25
BAND = "--thresholds 30 60"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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


def test_parquet_names_have_letter_case_and_decimals_are_exact():
    y = pa.array(map(Decimal, Y), pa.decimal128(38, 10))
    s = pa.array((Decimal(s) / 100 for s in S), pa.decimal128(38, 10))
    pq.write_table(pa.table({"s": S[::-1], "S": s, "y": y}), "s.parquet")
    assert figures(run("s.parquet", "--score S --thresholds 0.3 0.6")) == CLEAN


@pytest.mark.parametrize("file", ["s.parquet", "'*.parquet'", "s.dta"])
def test_typed_thresholds_take_the_columns_precision_and_a_saved_band_does_not(file):
    frame = pytest.importorskip("pandas").DataFrame({"y": Y, "s": np.float32(np.divide(S, 100))})
    frame.to_parquet("s.parquet")
    frame.to_stata("s.dta")
    found = run(file, "--thresholds 0.3 0.7 --save-band band.json")
    rounded = {"lower": float(np.float32(0.3)), "upper": float(np.float32(0.7))}
    assert (found["table"]["fp"], found["band"]) == (1, rounded)
    assert "Negative if s < 0.3; positive if s >= 0.7;" in found["methods"]
    saved = json.loads(Path("band.json").read_text())
    assert saved.items() >= rounded.items()
    Path("band.json").write_text(json.dumps(saved | {"upper": 0.7}))
    assert run(file, "--band band.json")["table"]["fp"] == 0


def test_percentages_are_the_nearest_floats():
    found = run(text("y;s", "{y};{s},0 %"), "--thresholds 0.3 0.6")
    assert (figures(found), found["warnings"]) == (CLEAN, [])
    assert run(text("y,s", "{y},{s}", [0, 1], ["0%", "0.7%"]), "--thresholds 0 0.007")["table"][
        "tp"
    ]
    assert "give all the cells a % sign" in error(text("y,s", "{y},{s}", [0, 1], ["30%", 45]))


@pytest.mark.parametrize("sign", [1, -1])
def test_limits_of_detection(sign):
    low, high = ("<", ">")[::sign]
    cells = [f"{low}{15 * sign}", *np.multiply(S[1:8], sign), *[f"{high} {75 * sign}"] * 2]
    file = text("y,s", "{y},{s}", s=cells)

    def band(lower, upper):
        flipped = f"--low-is-positive --thresholds {-upper} {-lower}"
        return flipped if sign < 0 else f"--thresholds {lower} {upper}"

    message = error(file, band(30, 60))
    assert ("--censored" in message, "--drop-incomplete" in message) == (True, False)
    found = run(file, f"{band(30, 60)} --censored")
    assert (figures(found), found["warnings"]) == (CLEAN, [])
    assert sorted(note[-2] for note in found["reading"]) == ["1", "2"]
    at_limits = run(file, f"{band(15, 75)} --censored")
    assert (at_limits["table"]["tn"], at_limits["table"]["tp"], at_limits["warnings"]) == (1, 2, [])
    assert "beyond a limit of detection" in error(file, f"{band(30, 76)} --censored")
    assert "biases the results" in run(file, f"{band(30, 60)} --drop-incomplete")["warnings"][0]


def test_starred_values_are_kept_on_request():
    file = text("y,s", "{y},{s}", s=["*10", *S[1:]])
    assert "--censored" in error(file)
    assert figures(run(file, f"{BAND} --censored")) == CLEAN


def test_a_third_label_is_excluded_or_asked_about():
    labels = [*np.take(["well", "ill"], Y), "unsure", "Unsure"]
    file = text("y,s", "{y},{s}", labels, [*S, 1, "n/a"])
    found = run(file, f"{BAND} --positive ill --exclude unsure")
    assert (figures(found), found["excluded_rows"], found["dropped_rows"]) == (CLEAN, 2, 0)
    printed = invoke(file, f"{BAND} --positive ill --exclude unsure").stdout
    assert "the cell in 'y' is 'unsure', which is excluded: 2 in s.csv." in printed
    assert "'ill', 'unsure'" in error(file, f"{BAND} --negative well --drop-incomplete")
    found = run(file, f"{BAND} --negative well --positive ill --positive unsure --drop-incomplete")
    assert found["table"]["fn"] == 2


@pytest.mark.parametrize("option", ["", "--drop-incomplete"])
def test_empty_cells_are_a_group(option):
    Path("s.csv").write_text(Path(text("y,s,g", "{y},{s},a")).read_text().replace("0,a", "0,", 3))
    found = run("s.csv", f"{BAND} --by g {option}")
    assert (figures(found), list(found["subgroups"])) == (CLEAN, ["(empty)", "a"])


def test_calls_give_the_table_and_nothing_that_needs_scores():
    calls = np.take(["Neg", "Gray", "Pos"], np.digitize(S, [30, 60]))
    file, options = text("y,s,t,g", "{y},{s},pos,{y}", s=calls), "--calls neg gray pos"
    found = run(file, f"{options} --by g --compare t --html page.html")
    assert (found["table"], found["band"]) == (CLEAN[0], None)
    assert found["comparison"]["difference"]["statistics"]["sn"]["estimate"] == 0.75 - 1
    shown = json.dumps(found) + invoke(file, f"{options} --by g --compare t").stdout
    assert "auroc" not in shown.lower().replace("auroc_error_bound", "")
    assert "AUROC" not in Path("page.html").read_text("utf-8")
    assert "'Gray' (the first of 3) is none of the calls" in error(file, "--calls neg grey pos")
    assert "no band to save" in error(file, f"{options} --save-band band.json")


def test_an_encoding_is_named_and_can_be_given():
    file = text("y,s,g", "{y},{s},北京", encoding="gbk")
    assert "Read as cp1252, not UTF-8" in invoke(file).stdout
    assert "--encoding" in error(file, f"{BAND} --by g")
    assert list(run(file, f"{BAND} --by g --encoding gbk")["subgroups"]) == ["北京"]
    assert "not an encoding" in error(file, f"{BAND} --encoding chinese-ish")
    assert "--encoding" in error(text("y,分数", "{y},{s}", encoding="gbk"), "--score 分数")


@pytest.mark.parametrize("name", ["Aβ42", "µg/L", "Ñ", "²", "°C", "≥", "😀", "charset=latin1 é"])
def test_utf_8_is_never_taken_for_another_encoding(name):
    found = run(text("y,s,g", "{y},{s}," + name), f"{BAND} --by g")
    assert (list(found["subgroups"]), found["reading"]) == ([name], [])


@pytest.mark.parametrize("option", ["--by", "--cluster"])
def test_letter_case_in_groups_and_ids_is_asked_about(option):
    genes = ["AA", "Aa", "aa", "b b", " B  b", "é", "É", "7", "7.0", "c"]
    rows = "".join(f"{y},{s},{g}\n" for y, s, g in zip(Y, S, genes, strict=True))
    Path("s.csv").write_text(f"y,s,g\n{rows}", "utf-8")

    def count(found):
        return len(found["subgroups"]) or int(found["methods"].split(" from ")[1].split()[0])

    assert "--match-case" in error("s.csv", f"{BAND} {option} g")
    found = (run("s.csv", f"{BAND} {option} g --{way}-case") for way in ("ignore", "match"))
    assert list(map(count, found)) == [5, 9]


def test_doubtful_marks():
    cells = [300, "1.500", 600, "2.100"]
    assert "--decimal" in error(text("y\ts", "{y}\t{s}", [0, 1, 0, 1], cells))
    assert run("s.csv", "--youden --decimal ,")["band"]["lower"] == 1050
    assert "--decimal" in error(text("y,s", "{y},{s}", [0, 1, 0, 1], cells))
    assert "row 2: '3,2' has a comma" in error(text("y,s", '{y},"{s}"', s=["3,2", *S[1:]]))
    assert "has a comma" in error("s.csv", f"{BAND} --decimal .")
    assert "has a comma" in error(text("y;s", "{y};{s}", s=["3,2", 2.5, *S[2:]]))
    file = text("y,s", "{y},{s}", s=["NaN", "1.500", *S[2:]])
    assert "--decimal" in error(file, f"{BAND} --drop-incomplete")


def test_a_name_prints_where_the_output_lacks_its_letters():
    text("y,Aβ42", "{y},{s}")
    code = (
        "import sys; sys.stdout.reconfigure(encoding='cp1252'); import grayzone.cli as c; c.main()"
    )
    words = f"report s.csv --label y --score Aβ42 {BAND}".split()
    printed = subprocess.check_output([sys.executable, "-c", code, *words])
    assert b"Accuracy of A\\u03b242" in printed


def test_codes_in_spss_and_stata_are_not_taken_for_scores_in_silence():
    pandas, pyreadstat = map(pytest.importorskip, ["pandas", "pyreadstat"])
    frame = pandas.DataFrame({"y": [*Y, 0], "s": [*S, -1]})
    labels = {"variable_value_labels": {"s": {-1: "too low"}}}
    pyreadstat.write_dta(frame, "s.dta", **labels)
    assert "has the label 'too low'" in error("s.dta")
    assert run("s.dta", f"{BAND} --keep-codes")["rows"] == 11
    pyreadstat.write_sav(frame, "s.sav", **labels, missing_ranges={"s": [-1]})
    message = error("s.sav")
    assert ("'too low' is not a number" in message, "--drop-incomplete" in message) == (True, False)


def test_labels_in_spss_and_stata_that_change_what_a_code_means():
    pandas, pyreadstat = map(pytest.importorskip, ["pandas", "pyreadstat"])
    encoded = pandas.DataFrame({"y": Y, "s": range(10)})
    pyreadstat.write_dta(
        encoded, "s.dta", variable_value_labels={"s": dict(enumerate(map(str, S)))}
    )
    assert figures(run("s.dta")) == CLEAN
    for scores, labels, said in [
        (S, {10: "<10"}, "--censored"),
        ([1, 2, 3] * 3 + [9], {1: "low", 2: "mid", 3: "high", 9: "keine Angabe"}, "--keep-codes"),
    ]:
        frame = pandas.DataFrame({"y": Y, "s": scores})
        pyreadstat.write_sav(frame, "s.sav", variable_value_labels={"s": labels})
        assert said in error("s.sav")
    pyreadstat.write_dta(
        pandas.DataFrame({"y": [*Y, 0], "s": [*S, "a"]}),
        "s.dta",
        missing_user_values={"s": ["a"]},
        variable_value_labels={"s": {"a": "below the limit"}},
    )
    assert "'below the limit'" in error("s.dta")
    pyreadstat.write_sav(
        pandas.DataFrame({"y": [*Y, 9], "s": [*S, 1]}),
        "s.sav",
        missing_ranges={"y": [9]},
        variable_value_labels={"y": {0: "well", 1: "ill", 9: "unknown"}},
    )
    assert figures(run("s.sav", f"{BAND} --negative well --drop-incomplete")) == CLEAN


def test_weight_cases_in_spss_counts_as_a_frequency_table_does():
    pandas, pyreadstat = map(pytest.importorskip, ["pandas", "pyreadstat"])
    frame = pandas.DataFrame({"note": ["of two slots"] * 10, "y": Y, "s": S, "n": range(1, 11)})
    frame.to_csv("s.csv", index=False)

    def weighted(frame):
        pyreadstat.write_sav(frame, "s.sav")
        content = Path("s.sav").read_bytes()
        Path("s.sav").write_bytes(content[:76] + (5).to_bytes(4, sys.byteorder) + content[80:])
        return "s.sav"

    assert figures(run(weighted(frame))) == figures(run("s.csv", f"{BAND} --count n")) != CLEAN
    assert "--weight" in error(weighted(frame.assign(n=frame.n / 3)))


def test_scores_that_are_missing_in_one_class_cannot_be_spared():
    y = np.arange(200) < 20
    for missing, is_chance in (np.arange(200) < 8, False), (np.arange(200) % 25 == 0, True):
        file = text(
            "y,s", "{y},{s}", y, np.where(missing, "", (np.arange(200) % 50 + 30 * y).astype(str))
        )
        assert ("--drop-incomplete" in error(file)) == is_chance
        found = run(file, f"{BAND} --drop-incomplete")
        said = found["reading" if is_chance else "warnings"][0]
        assert f"8 ({y[missing].sum()} positive, {(~y[missing]).sum()} negative)" in said


def test_a_workbook_that_openpyxl_refuses_and_dates_as_groups():
    days = [datetime.datetime(2020, 1, 1 + k % 2) for k in range(10)]
    workbook([["y", "s", "d"], *zip(Y, S, days, strict=True)])
    with zipfile.ZipFile("s.xlsx") as book, zipfile.ZipFile("odd.xlsx", "w") as odd:
        for name in book.namelist():
            odd.writestr(name, book.read(name).replace(b'family val="2"', b'family val="34"'))
    for file in ("s.xlsx", "odd.xlsx"):
        found = run(file, f"{BAND} --by d")
        assert (figures(found), list(found["subgroups"])) == (CLEAN, ["2020-01-01", "2020-01-02"])
    pq.write_table(pa.table({"y": Y, "s": S, "d": days, "f": np.float64(Y)}), "s.parquet")
    assert min(run("s.parquet", f"{BAND} --by d")["subgroups"]) == "2020-01-01 00:00:00"
    assert list(run("s.parquet", f"{BAND} --by f")["subgroups"]) == ["0.0", "1.0"]


def test_parts_that_disagree_in_their_forms():
    Path("parts").mkdir()

    def parts(first, second):
        for name, cells in (("a", first), ("b", second)):
            text("y\ts", "{y}\t{s}", [0, 1], cells, f"parts/{name}.tsv")
        return "parts"

    assert "--decimal" in error(parts(["1.250", "2.750"], ["0,5", "3,5"]))
    assert run(parts(["0.5", "2.5"], ["0,5", "3,5"]), "--youden")["band"]["lower"] == 1.5
    assert "a % sign" in error(parts(["10%", "20%"], [10, 20]))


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
