import json

import numpy as np
import pytest
from click.testing import CliRunner

from grayzone.cli import main
from helpers import with_defaults


@pytest.fixture
def columns():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(80), 2)
    sick = patient % 3 == 0
    marker = np.exp(rng.normal(size=80)[patient] + rng.normal(size=160) / 2 + 1.5 * sick)
    return {
        "outcome": np.where(sick, "Poor", "Good"),
        "marker": marker.round(3),
        "site": np.where(patient % 2, "Zürich", "Genève"),
        "patient": patient,
        "other": (rng.normal(size=160) + sick).round(2),
        "risk": (marker / (marker + 4)).round(4),
        "weight": 1 + patient % 4,
        "fold": np.where(patient < 40, "train", "test"),
    }


@pytest.fixture
def text(columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def report(text, tmp_path, monkeypatch):
    """Runs `grayzone report` in a folder that holds the clean file, scores.csv."""
    pytest.importorskip("python_calamine")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scores.csv").write_text(text, "utf-8")

    def run(options="--budget 0.2", *more, file="scores.csv", fails=False, prints=False):
        words = [
            "report",
            file,
            *with_defaults(options, label="outcome", score="marker", resamples=200),
        ]
        words += [] if "--positive" in options or "--label" in options else ["--positive", "Poor"]
        words += [*options.split(), *more, *([] if prints or fails else ["--json", "-"])]
        done = CliRunner().invoke(main, words, catch_exceptions=False)
        if fails:
            assert (bool(done.exit_code), done.stdout) == (True, "")
            return done.stderr
        assert (done.exit_code, done.stderr) == (0, "")
        left_out = dict.fromkeys(["command", "reading"])  # which differ between equivalent files
        return done.stdout if prints else json.loads(done.stdout) | left_out

    return run
