"""The page, the Word file, the export, and the same from Python."""

import html
import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from paper_cases import PAPER, RULES, shifted, table, words_of

import grayzone as gz
from grayzone.cli import main


def test_the_page_opens_plainly_numbers_everything_and_has_a_supplement(report):
    options = "--score risk --score marker --risk risk --budget 0.2 --sn 0.8 --by site --split fold"
    found = report(f"{options} --classes health harm --name risk Risk --title Study --html p.html")
    text, each = words_of("p.html"), found["statistics"]
    assert text.startswith(
        "Study Summary The cohort Validation has 80 cases: 26 with harm and 54 with health."
    )
    summary = text.partition("Participants")[0]
    assert (
        f"The result is negative if Risk is below {found['band']['lower']:.6g}, and positive"
    ) in summary
    for name, words in {
        "sn": "Risk was",
        "sp": "specificity",
        "indet_frac": "(no answer) in",
    }.items():
        assert f"{words} {each[name]['estimate']:.1%} (" in summary
    main_text, _, supplement = text.partition("Supplement")
    for kind, (part, series) in product(("Table", "Figure"), [(main_text, ""), (supplement, "S")]):
        numbers = list(map(int, re.findall(rf"{kind} {series}(\d+)\. ", part)))
        assert numbers == list(range(1, len(numbers) + 1)) != []
    for definition in ("PPV, the positive", "AUROC, or area", "P value is", "ECE) is", "budget is"):
        assert definition in supplement
    assert main_text.endswith("for tests that may answer indeterminate. ")


def test_users_text_stays_text_in_word_csv_and_latex(report, text):
    docx = pytest.importorskip("docx")
    formula, latex = "=HYPERLINK(1)", r"\input{x} & 5% _a^ [b] Aβ"
    Path("s.csv").write_text(text.replace("Zürich", formula).replace("Genève", "-1+2\x07"), "utf-8")
    found = report(
        ("--youden --by site --docx p.docx --export out --name marker"),
        latex,
        "--title",
        "<w:t>&",
        file="s.csv",
    )
    assert [row[0] for row in table("subgroups")[1:]] == ["'-1+2\\x07", f"'{formula}"]
    cells = [
        cell for path in Path("out").glob("*.csv") for row in table(path.stem[6:]) for cell in row
    ]
    assert [
        c for c in cells if c.startswith(("=", "+", "-", "@")) and not re.fullmatch(r"-[\d.]+", c)
    ] == []
    escaped = r"{\textbackslash}input\{x\} \& 5\% \_a{\textasciicircum} [b] A\ensuremath{\beta}"
    assert escaped in Path("out/table-main.tex").read_text("utf-8")
    document = docx.Document("p.docx")
    assert (document.paragraphs[0].text, len(document.inline_shapes)) == ("<w:t>&", 5)
    rows = [[cell.text for cell in row.cells] for row in document.tables[0].rows]
    assert rows[1][0].startswith(f"{latex} with Youden")
    assert rows[6][1].endswith("{numerator:.0f}/160".format_map(found["statistics"]["accuracy"]))
    names = {
        line.partition(":")[0] for line in Path("out/captions.txt").read_text("utf-8").splitlines()
    }
    starts = {"csv": b"\xef\xbb\xbf", "tex": b"% Needs", "pdf": b"%PDF", "png": b"\x89PNG"}
    for name in names:
        for ending in ("csv", "tex") if name.startswith("table") else ("pdf", "png"):
            assert Path("out", f"{name}.{ending}").read_bytes().startswith(starts[ending])
    assert len(names) == len(document.tables) + 5


def test_python_gives_the_commands_report(report, columns):
    pandas, polars, pa = map(pytest.importorskip, ["pandas", "polars", "pyarrow"])
    expected = report(PAPER) | {"reading": []}
    given = dict(
        label="outcome",
        positive="Poor",
        score=["marker", "other", "risk"],
        rules=RULES,
        split="fold",
    )
    given |= dict(by=["site", "weight"], prevalence=[0.05, 0.2], num_bootstrap=200)
    for data in (
        pandas.DataFrame(columns),
        polars.DataFrame(columns),
        pa.table(columns),
        Path("scores.csv"),
    ):
        assert json.loads((found := gz.make_report(data, **given)).to_json()) == expected
    assert str(found) == report(PAPER, prints=True).rstrip()
    assert len(found.to_dataframe().query("statistic == 'sn'")) == len(found.results) == 18


def test_a_python_report_shows_in_a_notebook_and_saves(report, columns):
    options = dict(label="outcome", positive="Poor", score="marker", rules=gz.Band(1, 3))
    found = gz.make_report(columns, **options, test={"Lund": shifted(columns)}, require="sn>=0.99")
    assert [name for _, _, name in found.results] == ["data", "Lund"]
    assert found.missed[0].startswith("Missed: sn >= 0.99, as its lower limit")
    found.save(html="p.html", docx="p.docx", json="p.json", band="b.json", export="out")
    assert html.unescape(re.search('srcdoc="(.*)"', found._repr_html_(), re.S)[1]) == Path(
        "p.html"
    ).read_text("utf-8")
    assert gz.Band.load("b.json", score="marker") == gz.Band(1, 3)
    for changes, message in [
        ({"positive": ()}, "say which is the positive class with `positive`"),
        ({"rules": 0.2}, "pass a Rule"),
        ({"rules": (), "prevalence": 0.1}, "marker has no band"),
        ({"cluster": columns["patient"]}, "pass a name"),
        ({"test": columns}, "nothing is held out"),
    ]:
        with pytest.raises(ValueError, match=message):
            gz.make_report(columns, **options | changes)


def test_the_help_groups_the_options():
    shown = CliRunner().invoke(main, "report --help").stdout
    assert (
        shown.index("The tests:")
        < shown.index("  --score")
        < shown.index("Outputs:")
        < shown.index("  --docx")
    )


def test_the_summary_has_every_validation_cohort_and_its_missed_targets(report, columns):
    worse = columns | {"marker": np.roll(columns["marker"], 2)}
    options = dict(
        label="outcome", positive="Poor", score="marker", rules=gz.Targets(sn=0.9, sp=0.9)
    )
    found = gz.make_report(columns, **options, test={"Lund": shifted(columns), "Oslo": worse})
    found.save(html="p.html", export="out")
    summary = words_of("p.html").partition("Participants")[0]
    right = found.results["marker", 0, "Oslo"]["sn"].estimate
    assert (
        f"sensitivity of marker was {right:.1%}"
        in summary.partition("The cohort Oslo has 160 cases")[2]
    )
    reached = [
        found.results["marker", 0, cohort][name]
        for cohort in ("Lund", "Oslo")
        for name in ("sn_rule_out", "sp_rule_in")
    ]
    missed, clear = (sum(getattr(k, end) < 0.9 for k in reached) for end in ("estimate", "high"))
    assert f"In Lund and Oslo, {missed} targets were missed, {clear} by more than chance" in summary
    assert sum(row[-1].endswith("target missed") for row in table("main")) == 2
    cohorts = gz.make_report(shifted(columns), **options, test=["scores.csv", worse]).results
    assert [name for _, _, name in cohorts] == [
        "Derivation",
        "Validation (scores.csv)",
        "Validation (test 2)",
    ]


def test_a_footnote_goes_with_its_table_and_only_where_resampling_needs_it(report):
    for method, has_footnote in ("percentile", True), ("clopper-pearson", False):
        report(f"--sn 0.9 --sp 0.9 --method {method} --export out")
        assert ("* By the default" in Path("out/table-main.tex").read_text("utf-8")) == has_footnote
