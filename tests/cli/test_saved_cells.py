"""Numbers, labels and codes as people type them are read rightly, or asked about."""

import datetime
import json
import subprocess
import sys
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from saved_cases import BAND, CLEAN, S, Y, error, figures, invoke, pa, pq, run, text, workbook


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
