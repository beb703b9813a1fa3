"""What fuzz_parsers.py has found, and its kin."""

import io
import json
import time
import tracemalloc
import zipfile

import numpy as np
import pytest

import grayzone as gz
from grayzone.report.study._goals import Goal
from helpers import FIXTURES

STORED = dict(np.load(FIXTURES / "table-1.npz"))
EXACT = dict.fromkeys(["bits", "kept", "is_fine_near_one"])


def table_file(folder, compression=zipfile.ZIP_STORED, **changes):
    """A change is an array, a member's bytes, or None to leave it out."""
    with zipfile.ZipFile(folder / "t.npz", "w", compression) as archive:
        for name, value in (STORED | changes).items():
            if value is not None:
                archive.writestr(f"{name}.npy", value if type(value) is bytes else npy(value))
    return folder / "t.npz"


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"weights": None}, "lacks 'weights'"),
        ({"weights": None, "squares": None, "largest": None}, "lacks 'weights'"),
        ({"bits": None}, "lacks 'bits'"),
        ({"scores": STORED["scores"] + 1j}, '"scores" is damaged'),
        ({"scores": STORED["scores"].astype(str)}, '"scores" is damaged'),
        ({"scores": STORED["scores"] + 1e-9}, '"scores" is damaged'),
        ({"scores": [0, 1, 2**53 + 1], **EXACT}, '"scores" is damaged'),
        ({"scores": [0.1, 0.10001, 7e4], "score_type": "float16", **EXACT}, '"score_type" is'),
        ({"has_soft_labels": "false"}, '"has_soft_labels" is damaged'),
        ({"is_fine_near_one": "false"}, '"is_fine_near_one" is damaged'),
        ({"version": True}, '"version" is damaged'),
        ({"kept": [0.4, np.nan]}, '"kept" is damaged'),
        ({"unit": 1.7e308}, '"weights" is damaged'),
        ({"weights": STORED["weights"] * 52}, '"largest" is damaged'),
        ({"squares": STORED["squares"] * 0}, '"squares" is damaged'),
        ({"unit": npy(0.5).replace(b"()", b"((")}, "; write it with ScoreTable.save"),
        ({"unit": npy(0.5).replace(b"<f8", b"<f4")}, "unit.npy does not have the size"),
        ({"unit": b"no array"}, "; write it with ScoreTable.save"),
    ],
)
def test_a_table_whose_arrays_disagree_is_refused(tmp_path, changes, message):
    with pytest.raises(ValueError, match=f"t.npz is not a usable table file: .*{message}"):
        gz.ScoreTable.load(table_file(tmp_path, **changes))


def test_a_small_table_file_takes_little_memory(tmp_path):
    boastful = npy(0.5).replace(b"(), }" + b" " * 12, b"(99999999999,), }")
    for options in ({"unit": boastful}, {"compression": zipfile.ZIP_BZIP2, "unit": bytes(2**23)}):
        path = table_file(tmp_path, **options)
        tracemalloc.start()
        try:
            with pytest.raises(ValueError, match="not a usable table file"):
                gz.ScoreTable.load(path)
            assert tracemalloc.get_traced_memory()[1] < 2**21
        finally:
            tracemalloc.stop()


def test_no_table_of_our_own_is_refused(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "own.npz"
    scales = [1e-310, 1e-170, 1e-120, 1e-30, 0.1, 1, 3, 1e30, 1e160, 1e300]

    def part(scale):
        labels = rng.choice([0, 1, 0.3][: rng.integers(2, 4)], 30)
        scores = rng.choice([-np.inf, -0.3, 0, 0.4, 0.9, 0.9991, 1, np.inf], 30)
        weights = [None, scale, scale * rng.integers(1, 4, 30), scale * (1 + rng.random(30))]
        table = gz.ScoreTable.from_rows(
            y_true=labels,
            y_score=scores.astype(rng.choice([*"efd"])),
            weights=weights[rng.integers(4)],
        )
        return table.coarsen(5, keep=[0.4], probabilities=True) if rng.random() < 0.3 else table

    for _ in range(200):
        table = sum(map(part, rng.choice(scales, rng.integers(1, 4))))
        table.save(path)
        assert gz.ScoreTable.load(path) == table
    np.savez_compressed(path, **dict(np.load(path)))
    assert gz.ScoreTable.load(path) == table


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"upper"', '"lower": 0, "upper"', "it has 'lower' twice; write it with Band.save"),
        ("false", '"false"', "low_is_positive is 'false'; it must be true or false"),
        ('"version": 2', '"version": true', "its version is True"),
        ("1.0", "9" * 400, "lower holds a number beyond float64"),
        ("1.0", f'"{"x" * 9999}"', "lower is 'x{1,30}...x{1,30}';"),
        ("1.0", "[" * 100_000, "; write it with Band.save"),
        ("1.0", "", "line 5 .*; write it with Band.save"),
        ("}", "}" + " " * 2**18 + "{", "it is over 262,144 bytes"),
    ],
    ids=range(8),
)
def test_a_band_file_in_doubt_is_refused(tmp_path, old, new, message):
    gz.Band(1, 2).save(path := tmp_path / "band.json")
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(ValueError, match=f"band.json is not a usable band file: .*{message}"):
        gz.Band.load(path)


def test_a_band_that_could_not_be_loaded_is_not_saved(tmp_path):
    with pytest.raises(ValueError, match="too many for a band file"):
        gz.Band(1, 2).save(tmp_path / "band.json", score="x" * 2**18)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("cut", [True, "9", [9]])
def test_a_cut_is_a_number(tmp_path, cut):
    record = json.loads((FIXTURES / "bands-1.json").read_text())
    record["bands"][0]["cut"] = cut
    (path := tmp_path / "bands.json").write_text(json.dumps(record))
    with pytest.raises(ValueError, match="cut is .*; it must be a number"):
        gz.Bands.load(path)


def test_cuts_may_span_every_float():
    assert gz.Bands([gz.Band(0, 1)] * 2, [-1.7e308, 1.7e308]).cuts == (-1.7e308, 1.7e308)


RANGES = dict.fromkeys(["sn", "AP", "top 5%", "sn at sp>0.9", "k", "K"], (0, 1e20))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("AP>=0.5", ("AP", ">=", 0.5)),
        ("ap ≥ 7 %", ("AP", ">=", 0.07)),
        ("K<1E+17", ("K", "<", 1e17)),
        ("k<1", ("k", "<", 1)),
        ("top 5% <= .25", ("top 5%", "<=", 0.25)),
        ("sn at sp>0.9>0.8", ("sn at sp>0.9", ">", 0.8)),
        ("sn>0.9999999999999999", ("sn", ">", 1 - 2**-53)),
    ],
)
def test_any_statistic_can_be_required_and_a_goal_prints_as_it_is(text, expected):
    found = Goal.parse(text, RANGES)
    assert found == Goal(*expected) == Goal.parse(str(found), RANGES)


@pytest.mark.parametrize(
    "text",
    ["sn=>0.9", "sn>>0.9", "sn>1" + " " * 10**5 + "x", "sn>" + "1" * 10**5 + "x"],
    ids=range(4),
)
def test_a_wrong_goal_is_refused_at_once_and_briefly(text):
    start = time.process_time()
    with pytest.raises(ValueError, match=r"^.{0,250} is not like"):
        Goal.parse(text, RANGES)
    assert time.process_time() - start < 1


def report_on(path, **options):
    pytest.importorskip("python_calamine")
    return gz.make_report(path, label="y", score="s", rules=gz.Band(1, 2), **options)


def test_no_cell_ends_a_text_file(tmp_path):
    rows = ["y,s,note", *["0,0,fine", "1,3,fine"] * 1000, "1,0,\0end", "0,3,fine"]
    (path := tmp_path / "a.csv").write_text("\n".join(rows))
    table = json.loads(report_on(path).to_json())["table"]
    assert (table["fn"], table["fp"]) == (1, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [("1\n2\n", "no header"), ("0,1\n1,2\n", "no header"), ("\t\n\t\n", "it is empty")],
)
def test_a_text_file_without_a_header_says_so(tmp_path, content, message):
    (path := tmp_path / "a.csv").write_text(content)
    with pytest.raises(ValueError, match=message):
        report_on(path)


def test_a_table_above_a_wider_one_is_not_passed_over_as_a_title(tmp_path):
    path, lower = tmp_path / "a.csv", "y,s,note\n0,0,\n1,3,\n"
    for title in ("y,s\n", "A title\nfor y\n\n"):
        path.write_text(title + lower)
        assert json.loads(report_on(path).to_json())["rows"] == 2
    path.write_text("y,s\n0,3\n1,0\n" + lower)
    with pytest.raises(ValueError, match="row 4 is a second header"):
        report_on(path)


@pytest.mark.parametrize(
    "content",
    ["[" * 100_000, '{"columns": ["y", "s"], "data": [[0, 1], 3]}'],
    ids=["deep", "ragged"],
)
def test_json_that_is_no_table(tmp_path, content):
    (path := tmp_path / "a.json").write_text(content)
    with pytest.raises(ValueError, match="each row as an? (JSON )?object"):
        report_on(path)


def ods_cell(kind, text="#"):
    return f"<table:table-cell {kind}><text:p>{text}</text:p></table:table-cell>"


ZERO, ONE, THREE = (ods_cell(f'office:value-type="float" office:value="{k}"') for k in "013")


def ods(path, *rows):
    names = [ods_cell('office:value-type="string"', name) for name in "ys"]
    body = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in [names, *rows])
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="one">{body}</table:table>')
    return path


def test_merged_cells_in_ods_are_not_taken_for_empty(tmp_path):
    merged = ONE.replace(" ", ' table:number-rows-spanned="2" ', 1)
    path = ods(
        tmp_path / "a.ods", [ZERO, ZERO], [merged, ONE], ["<table:covered-table-cell/>", THREE]
    )
    with pytest.raises(ValueError, match="may be merged"):
        report_on(path, drop_incomplete=True)


@pytest.mark.parametrize("value", ['"string" office:string-value=""', '"float" office:value="0"'])
def test_a_formulas_error_in_ods_is_neither_empty_nor_zero(tmp_path, value):
    error = f'table:formula="of:=1/0" office:value-type={value} calcext:value-type="error"'
    path = ods(tmp_path / "a.ods", [ZERO, ZERO], [ONE, ods_cell(error, "#DIV/0!")], [ONE, THREE])
    with pytest.raises(ValueError, match="row 3: '#DIV/0!' is a formula's error"):
        report_on(path)
    table = json.loads(report_on(path, drop_incomplete=True).to_json())["table"]
    assert (table["tn"], table["tp"], sum(table.values())) == (1, 1, 2)
