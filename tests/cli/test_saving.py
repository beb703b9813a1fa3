"""No output costs the user a file, and none tells an id or a row."""

import io
import os
import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import grayzone as gz
from grayzone.cli import main
from grayzone.cli._types import command_line

docx = pytest.importorskip("docx")
ASKED = {"label": "outcome", "positive": "Poor", "score": "marker", "num_bootstrap": 20}
KINDS = "html", "docx", "json", "band"


def contents(folder="."):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def parts(report, text):
    header, *rows = text.splitlines(keepends=True)
    Path("parts").mkdir()
    for k, name in enumerate("abc"):
        Path(f"parts/{name}.csv").write_text(header + "".join(rows[k::3]), "utf-8")


@pytest.mark.parametrize("kind", KINDS)
def test_a_report_replaces_neither_its_input_nor_other_data(kind, report):
    made = gz.make_report("scores.csv", **ASKED, rules=gz.Youden())
    Path("link.html").symlink_to("scores.csv")
    Path("rows.json").write_text('[{"y": 1, "s": 0.5}]')
    Path("other.csv").write_text("y,s\n1,2\n")
    before = contents()
    for name in "scores.csv", "link.html":
        with pytest.raises(FileExistsError, match=f"{name} is an input"):
            made.save(**{kind: name})
    for name in "rows.json", "other.csv":
        with pytest.raises(FileExistsError, match=f"{name} exists and is not a"):
            made.save(**{"json": "new.json"} | {kind: name})
    assert contents() == before
    for _ in range(2):
        made.save(**{kind: "own.out"})


def test_every_writer_replaces_its_own_type_alone(report):
    table = gz.ScoreTable.from_rows(y_true=[0, 1], y_score=[1, 2])
    writers = {"band": gz.Band(1, 2), "bands": gz.Bands([gz.Band(1, 2)], [1]), "table": table}
    np.savez("arrays.npz", scores=[1, 2])
    for name, each in [*writers.items(), *writers.items()]:
        each.save(name)
    before = contents()
    for name, each in writers.items():
        for other in before.keys() - {name}:
            with pytest.raises(FileExistsError, match="choose another name, or remove that file"):
                each.save(other)
    assert contents() == before


@pytest.mark.usefixtures("parts")
@pytest.mark.parametrize(
    ("file", "options", "words"),
    [
        ("parts/b.csv", "--json parts/a.csv parts/c.csv", "exists and is not a report's JSON"),
        ("parts", "--json parts/report.json", "among the input files"),
        ("parts/*", "--html parts/report.html", "among the input files"),
        ("parts/**/*.csv", "--json parts/d.csv", "among the input files"),
        ("parts", "--export parts/paper", "holds input data"),
        ("parts/*.csv", "--export parts", "holds input data"),
        ("scores.csv", "--export .", "holds input data"),
        ("scores.csv", "--test parts --save-band parts/band.json", "among the input files"),
    ],
)
def test_no_output_lies_among_the_inputs(file, options, words, report):
    before = contents()
    assert words in report(f"--youden {options}", file=file, fails=True)
    assert contents() == before


@pytest.mark.usefixtures("parts")
def test_an_output_may_lie_beside_a_file_or_outside_a_pattern(report):
    for file in "parts/a.csv", "parts/*.csv":
        report("--youden --json parts/report.json", file=file, prints=True)
    made = gz.make_report("parts", **ASKED, rules=gz.Youden())
    with pytest.raises(OSError, match="holds input data"):
        made.save(export="parts")


def test_an_export_holds_one_run_and_keeps_the_users_files(report):
    report("--youden --by site --export paper", prints=True)
    own = {"paper/table-1.csv": b"mine", "paper/main.tex": b"mine"}
    for name, content in own.items():
        Path(name).write_bytes(content)
    assert "paper/table-subgroups.csv" in contents("paper")
    for folder in "paper", "fresh":
        report(f"--budget 0 --export {folder}", prints=True)
    fresh = {name.replace("fresh", "paper"): each for name, each in contents("fresh").items()}
    assert contents("paper") == fresh | own


@pytest.mark.parametrize("name", ["table-main.csv", "captions.txt"])
def test_an_export_replaces_no_file_of_the_users(name, report):
    Path("paper").mkdir()
    Path("paper", name).write_text("mine")
    assert "exists and is not" in report("--youden --export paper", fails=True)
    assert contents("paper") == {str(Path("paper", name)): b"mine"}


@pytest.mark.parametrize("option", ["--data mine.csv", "--html mine.html"])
def test_the_demo_replaces_nothing(option, report):
    Path(option.split()[1]).write_text("mine")
    before = contents()
    done = CliRunner().invoke(main, f"demo {option}")
    assert (done.exit_code, contents()) == (1, before)
    assert "so it is not replaced" in done.stderr
    assert [CliRunner().invoke(main, "demo --data new.csv").exit_code for _ in range(2)] == [0, 0]


def test_no_id_or_row_reaches_an_output(report, columns):
    names = [f"{('Lindqvist', 'LINDQVIST')[k % 2]} {n}" for k, n in enumerate(columns["patient"])]
    scores = columns["marker"] + np.pi * 1e-7
    data = columns | {"patient": names, "marker": scores}
    made = gz.make_report(data, **ASKED, rules=gz.Budget(0.2), cluster="patient", by="site")
    assert "taken as one: data, rows " in str(made)
    made.save(html="page.html", docx="paper.docx", json="all.json", export="paper")
    stored = pickle.dumps(made)
    word = zipfile.ZipFile("paper.docx").read("word/document.xml")
    for content in [*contents().values(), word, stored, str(made).encode()]:
        assert b"lindqvist" not in content.lower()
    # A limit of a threshold may be a score, and the documents print those too.
    assert (
        sum(each.tobytes() in stored or each.byteswap().tobytes() in stored for each in scores) <= 4
    )
    classes = set()

    class Listing(pickle.Unpickler):
        def find_class(self, module, name):
            classes.add(name)
            return super().find_class(module, name)

    again = Listing(io.BytesIO(stored)).load()
    assert "Evaluation" in classes
    assert not classes & {"Cases", "Ranking", "Sample", "Contents"}
    assert (str(again), again.to_json(), again.results) == (str(made), made.to_json(), made.results)
    again.save(html="again.html", band="band.json", export="again")
    assert Path("again.html").read_bytes() == Path("page.html").read_bytes()
    assert sorted(contents("again").values()) == sorted(contents("paper").values())
    assert gz.Band.load("band.json") == made.results["marker", 0, "All rows"].band


def test_a_users_own_page_or_manuscript_is_not_replaced(report):
    made = gz.make_report("scores.csv", **ASKED, rules=gz.Youden())
    Path("mine.html").write_text("<!DOCTYPE html><title>My thesis</title>")
    made.save(docx="edited.docx")
    manuscript = docx.Document("edited.docx")
    manuscript.add_paragraph("My discussion")
    manuscript.save("edited.docx")
    before = contents()
    for output in {"html": "mine.html"}, {"docx": "edited.docx"}:
        with pytest.raises(FileExistsError, match="choose another name"):
            made.save(**output)
    assert contents() == before


def test_ids_cannot_name_the_groups(report):
    with pytest.raises(ValueError, match="'patient' holds the clusters' ids"):
        gz.make_report("scores.csv", **ASKED, rules=gz.Youden(), cluster="patient", by="patient")


@pytest.mark.parametrize("locked", ["p.html", "p.docx", "p.json"])
def test_a_file_that_is_open_elsewhere_leaves_every_output_as_it_was(report, monkeypatch, locked):
    outputs = "--html p.html --docx p.docx --json p.json"
    report(f"--youden {outputs}", prints=True)
    before, replace = contents(), Path.replace

    def as_on_windows(source, target):
        if locked in (source.name, target.name):
            raise PermissionError(13, "The file is in use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    assert locked in report(f"--budget 0.2 {outputs}", fails=True)
    assert contents() == before


def test_a_full_disk_names_the_output(report, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    message = report("--youden --html p.html", fails=True)
    assert ("No space left" in message, "p.html" in message) == (True, True)


def test_a_page_on_standard_output_is_utf_8(report):
    words = "report scores.csv --label outcome --positive Poor --score marker --by site --html -"
    done = CliRunner(charset="cp1252").invoke(main, f"{words} --youden --resamples 20")
    assert "Zürich".encode() in done.stdout_bytes


def test_the_repeat_command_is_quoted_for_cmd_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    words = ["C:\\a.csv", "sn>=0.9", 'a "b"', "my data\\", ""]
    assert command_line(words) == r'''C:\a.csv "sn>=0.9" "a ""b""" "my data\\" ""'''


def test_the_files_of_an_expanded_pattern_are_not_tuned_on(report, parts):
    for option in ("--test parts/a.csv", "--test=parts/a.csv"):
        assert "put quotes around" in report(f"--youden {option} parts/b.csv", fails=True)


def test_files_without_inodes_are_told_apart(report, parts, monkeypatch):
    options = "--youden --test parts/b.csv"
    expected, stat = report(options, file="parts/a.csv"), Path.stat

    def on_a_network_drive(path, **options):
        mode, _, *others = stat(path, **options)
        return os.stat_result([mode, 0, *others])

    monkeypatch.setattr(Path, "stat", on_a_network_drive)
    assert report(options, file="parts/a.csv") == expected
