"""`grayzone apply`, `sample` and `monitor`, and the report's options that go with them."""

import csv
import json
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import grayzone as gz
from grayzone.cli import main
from helpers import binormal

pa, pd = pytest.importorskip("pyarrow"), pytest.importorskip("pandas")
pq = pytest.importorskip("pyarrow.parquet")
BAND = gz.Band(0.5, 2)
APPLY = "apply in.csv --band band.json --out out.csv"
MONITOR = "monitor in.csv --band band.json --time day --label y --require ppv>=0.9"


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_band(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    BAND.save("band.json", score="risk")


def run(command, status=0):
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    done = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert done.exit_code == status, done.output
    if status in (1, 2):
        assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before
    return " ".join(done.output.split())


def test_rows_are_copied_in_order_and_unchanged():
    rows = ['007,1.50,"a, ""b""\nc"', "1e5,NA,=1+1", " x,0.10,é", "8,2", "9,<0.1,", "Total,inf,-"]
    Path("in.csv").write_text("\n".join(["id,Risk,text", *rows]), "utf-8")
    printed = run(f"{APPLY} --short-rows")
    assert "negative 2 33.33% indeterminate 1 16.67% positive 2 33.33% no score 1 16.67%" in printed
    assert "may hold totals was taken as a case" in printed
    calls = ["indeterminate", "", "negative", ",positive", "negative", "positive"]
    expected = ["id,Risk,text,decision", *map(",".join, zip(rows, calls, strict=True)), ""]
    assert Path("out.csv").read_bytes().decode() == "\n".join(expected)


def test_semicolons_keep_their_decimal_commas():
    Path("in.csv").write_bytes("Export\r\n\r\nort;risk\r\nKöln;2,5\r\n".encode("cp1252"))
    assert "The header is row 3" in run(APPLY)
    assert Path("out.csv").read_text("utf-8") == "ort;risk;decision\nKöln;2,5;positive\n"


@pytest.mark.parametrize("source", ["parquet", "jsonl", "xlsx", "sav", "csv.gz"])
@pytest.mark.parametrize("out", ["out.tsv", "out.parquet"])
def test_every_format_in_and_out(source, out):
    frame = pd.DataFrame({"id": ["007", "x"], "risk": [0.25, None], "n": [3.0, 14155550123]})
    writers = {
        "parquet": frame.to_parquet,
        "jsonl": lambda path: frame.to_json(path, orient="records", lines=True),
        "xlsx": lambda path: frame.to_excel(path, index=False),
        "sav": lambda path: pytest.importorskip("pyreadstat").write_sav(frame, path),
        "csv.gz": lambda path: frame.to_csv(path, index=False),
    }
    writers[source](f"in.{source}")
    run(f"apply in.{source} --band band.json --out {out}")
    found = pd.read_csv(out, sep="\t") if out == "out.tsv" else pd.read_parquet(out)
    assert list(found) == ["id", "risk", "n", "decision"]
    assert (found.id.tolist(), found.n.astype(float).tolist()) == (["007", "x"], [3, 14155550123])
    assert out == "out.parquet" or "\t14155550123" in Path(out).read_text()
    assert (found.decision[0], found.decision.isna().tolist()) == ("negative", [False, True])


def test_parts_keep_their_types_their_folders_and_every_column():
    tables = {
        "a": pa.table({"risk": pa.array([0.5], pa.float32()), "tags": [[1, 2]], "note": [None]}),
        "b": pa.table({"note": ["x"], "id": [2**62 + 1], "risk": pa.array([3], pa.float32())}),
    }
    for site, table in tables.items():
        Path(f"in/site={site}").mkdir(parents=True)
        pq.write_table(table, f"in/site={site}/0.parquet")
    for out in "out.parquet", "out.parquet", "out.csv":
        run(f"apply in --band band.json --out {out} --overwrite")
    found = pq.read_table("out.parquet")
    assert found["risk"].type == pa.float32()
    assert found.to_pydict() == {
        "risk": [0.5, 3],
        "tags": [[1, 2], None],
        "note": [None, "x"],
        "site": ["a", "b"],
        "id": [None, 2**62 + 1],
        "decision": ["indeterminate", "positive"],
    }
    assert Path("out.csv").read_text().splitlines()[1] == '0.5,"[1, 2]",,a,,indeterminate'


def test_a_band_for_low_values_and_a_key_that_appears_late(monkeypatch):
    monkeypatch.setattr("grayzone.files._json._ROWS_IN_A_BATCH", 1)
    gz.Band(1, 2, low_is_positive=True).save("band.json")
    Path("in.jsonl").write_text('{"p": {"x": 1}}\n{"p": {"x": 2.5}, "late": true}\n')
    run("apply in.jsonl --band band.json --score p.x --out out.csv")
    rows = list(csv.reader(Path("out.csv").read_text().splitlines()))
    assert rows[1:] == [['{"x": 1}', "", "positive"], ['{"x": 2.5}', "true", "negative"]]


@pytest.mark.parametrize(
    ("text", "command", "status", "words"),
    [
        ("id,x\n1,1\n", APPLY, 1, "has no column 'risk'; choose from 'id', 'x'"),
        ("id,x\n1,1\n", f"{APPLY} --score x", 2, "saved for 'risk', but is applied to 'x'"),
        ("risk\n1\nhigh\n", APPLY, 1, "row 3: 'high' is not a score"),
        ("risk\n1\n<1.5\n", APPLY, 1, "'<1.5' is not a score that the band can decide"),
        ("risk,Decision\n1,a\n", APPLY, 1, "give another name with --column"),
        ("risk\n1\n", APPLY.replace("out.csv", "in.csv --overwrite"), 1, "is an input"),
        ("risk\n1\n", APPLY.replace("out.csv", "mine.csv"), 1, "add --overwrite"),
        ("risk\n1\n", APPLY.replace("out.csv", "out.xlsx"), 1, "end its name in .csv"),
        (
            "risk\n1\n",
            "sample in.csv --band band.json --labels 9 --out mine.csv",
            1,
            "not replaced",
        ),
        (
            "risk,weight\n1,1\n",
            "sample in.csv --band band.json --labels 9 --out o.csv",
            1,
            "--columns",
        ),
        ("risk,y,day\n3,1,week 2\n", MONITOR, 1, "'week 2', which cannot be put in order"),
        ("risk,y,day\n3,1,01/02/2026\n", MONITOR, 1, "the day or the month first"),
        ("risk,y,day\n3,1,26-03-30\n", MONITOR, 1, "cannot be put in order"),
        ("risk,y,day\n3,1,2026.9\n3,1,2026.10\n", MONITOR, 1, "unequal decimals"),
        ("risk,y,day\n3,1,\n", MONITOR, 1, "row 2: an empty cell is no period"),
        ("risk,y,day,w\n3,1,1,2\n3,,1,2\n", f"{MONITOR} --weight w", 1, "label every drawn row"),
        ("risk,y,day\n3,1,01/13/2026\n3,1,02.03.2026\n", MONITOR, 1, "'02.03.2026' could have"),
        ("risk,y,day\n3,bad,1\n", MONITOR, 1, "with --positive"),
        ("risk,y,day\n3,,1\n0,1,1\n", MONITOR, 1, "no row has a label and that call"),
        (
            "risk,y,day,stratum,weight\n3,1,1,a,2\n",
            MONITOR,
            1,
            "give the column 'weight' as --weight",
        ),
        (
            "risk,y,stratum,weight\n3,1,a,2\n",
            "report in.csv --label y --score risk --strata stratum",
            1,
            "as an audit",
        ),
        ("risk,y,day\n3,1,1\n", f"{MONITOR} --require sn>=0.9", 1, "choose from ppv, npv"),
        ("risk,y,day\n3,1,1\n", f"{MONITOR} --require npv<=0.9", 2, "turn its sign round"),
    ],
)
def test_an_error_names_its_cause_and_changes_no_file(text, command, status, words):
    Path("in.csv").write_text(text)
    Path("mine.csv").write_text("risk,decision\n1,refund\n")
    assert words in run(command, status)


def test_a_sample_of_parts_is_that_of_plan_audit_and_a_report_reads_it_back():
    y, s = binormal(6000, 2).values()
    frame = pd.DataFrame({"row": range(6000), "risk": s, "y": y, "text": "@cat"})
    Path("in").mkdir()
    for k in range(3):
        frame[2000 * k : 2000 * (k + 1)].to_parquet(f"in/{k}.parquet", index=False)
    assert "leading apostrophe: 300" in run(
        "sample in --band band.json --labels 300 --out audit.csv"
    )
    audit, found = gz.plan_audit(BAND, y_score=s, labels=300, rng=0), pd.read_csv("audit.csv")
    assert (found.row.tolist(), found.stratum.tolist()) == (list(audit.rows), list(audit.strata))
    assert set(found.text) == {"'@cat"}
    design = "--strata stratum --weight weight --json -"
    reported = json.loads(run(f"report audit.csv --label y --score risk --band band.json {design}"))
    rows = {"y_true": y[audit.rows], "y_score": s[audit.rows]}
    expected = gz.evaluate(BAND, **rows, strata=audit.strata, weights=audit.weights)
    for name in "ppv", "sn", "indet_frac", "auroc":
        assert reported["statistics"][name]["low"] == pytest.approx(expected[name].low)


SPELLINGS = ["%j", "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%Y-%m-%dT%H:%M:%S+00:00"]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_alarm_comes_when_a_monitor_gives_it_however_days_are_spelled(spelling):
    rng, rows, expected = np.random.default_rng(0), [], gz.Monitor(0.1, 0.975)
    days = [date(2026, 1, 1) + timedelta(k) for k in range(45)]
    for number, day in enumerate(days):
        wrong = rng.random(30) < (0.08 if number < 35 else 0.4)
        expected.update(events=int(wrong.sum()), rows=30)
        text = day.strftime(spelling).lstrip("0")
        rows += [f"3,{1 - each},{text}" for each in wrong] + [f"3,,{text}", f"0,1,{text}"]
    Path("in.csv").write_text("\n".join(["risk,y,day", *rng.permutation(rows)]))
    printed = run(f"{MONITOR} --require indet_frac<=0.1", 3)
    assert 35 < expected.alarm_period < 40
    name = expected.alarm_period if spelling == "%j" else days[expected.alarm_period - 1]
    assert f"Alarm in period {name}: ppv >= 0.9 has been broken" in printed
    assert "indet_frac <= 0.1 1,440 0.0000" in printed


def test_times_are_grouped_weights_count_and_the_page_has_a_plot():
    rows = ["3,0,2026-03-02 09:15,1", "3,1,2026-03-08 23:59,99", "3,1,2026-03-01 10:00,1"]
    rows.append("3,,2026-03-01 11:00,")
    Path("in.csv").write_text("\n".join(["risk,y,day,w", *rows]))
    printed = run(f"{MONITOR} --per week --weight w --html page.html")
    assert "2 periods, from 2026-02-23 to 2026-03-02" in printed
    assert "There is no alarm" in printed
    assert "0.9900 in 2026-03-02" in printed
    assert Path("page.html").read_text("utf-8").count("<img") == 1


def test_a_report_prices_by_stakes_and_guarantees_with_clusters():
    y, s = binormal(1500, 2.5).values()
    amount, account = np.random.default_rng(0).lognormal(3, 1, 1500), np.arange(1500) // 3
    frame = {"y": y, "risk": s, "other": s.round(1), "amount": amount, "account": account}
    pd.DataFrame(frame).to_csv("in.csv", index=False)
    rule = gz.Costs(fp=0.1, fn=1, indet=2, targets=gz.Targets(ppv=0.9, confidence=0.9))
    command = (
        "report in.csv --label y --score risk --score other --compare-scores --cluster account "
        "--cost-fp 0.1 --cost-fn 1 --cost-indet 2 --ppv 0.9 --confidence 0.9 --stake amount "
        "--resamples 40"
    )
    rows = {"y_true": y, "y_score": s, "clusters": account, "stakes": amount}
    expected = gz.evaluate(rule, **rows, num_bootstrap=40, rng=0)
    reported = json.loads(run(f"{command} --json -"))
    assert reported["band"]["lower"] == pytest.approx(expected.band.lower)
    assert reported["statistics"]["cost"]["estimate"] == pytest.approx(expected["cost"].estimate)
    assert "The guarantee is approximate" in run(command)
    assert "there is no cost" in run(
        "report in.csv --label y --score risk --youden --stake amount", 2
    )


def test_a_monitor_takes_excluded_labels_and_no_file_twice():
    for name in "in.csv", "again.csv":
        Path(name).write_text("risk,y,day\n3,1,1\n3,unsure,1\n3,,1\n")
    printed = run(f"{MONITOR} --exclude unsure")
    assert "ppv >= 0.9 1 1.0000" in printed
    assert "towards a predictive value: 1." in printed
    assert "are the same; leave one out" in run(f"{MONITOR} again.csv --exclude unsure", 1)
