"""The page, in headless Chromium."""

import base64
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from grayzone.cli import main

AWKWARD = ["<script>alert(1)</script>", r"$\frac{$ 北京", "x'); DROP TABLE cells;--{{7*7}}"]


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    programs = [shutil.which(name) for name in ("chromium", "chromedriver")]
    if not all(programs):
        assert not os.environ.get("GRAYZONE_NEEDS_BROWSER"), "install chromium and chromium-driver"
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    for flag in ("--headless", "--no-sandbox", "--disable-background-networking"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(programs[1])) as driver:
        yield driver


@pytest.mark.parametrize("width", [1200, 360])
def test_the_page_fits_and_shows_awkward_text_as_it_is(report, text, browser, width):
    script, formula, query = AWKWARD
    text = text.replace("Zürich", script).replace("Genève", formula).replace("other", query)
    Path("s.csv").write_text(text, "utf-8")
    options = "--budget 0.2 --score risk --probabilities --by site --html page.html --compare"
    found = report(options, query, file="s.csv")
    size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.get(Path("page.html").resolve().as_uri())

    def value(expression):
        return browser.execute_script(f"return {expression}")

    assert browser.get_log("browser") == []
    assert value("document.documentElement.scrollWidth") <= width
    assert value("document.scripts.length + performance.getEntriesByType('resource').length") == 0
    assert value("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 8
    shown = value("document.body.innerText")
    for part in (
        *AWKWARD,
        f"{found['statistics']['auroc']['estimate']:.3f}",
        "Apparent",
        "seed 0",
    ):
        assert part in shown
    forest = value("document.querySelector('.subgroups img').src").partition(",")[2]
    assert formula in ElementTree.fromstring(base64.b64decode(forest)).itertext()
    assert base64.b64decode(browser.print_page()).startswith(b"%PDF")


def test_a_terminal_gets_no_control_characters(report, text):
    Path("s.csv").write_text(text.replace("Zürich", "\x1b]0;title\x07"), "utf-8")
    assert r"\x1b]0;title\x07" in report("--budget 0 --by site", file="s.csv", prints=True)


@pytest.mark.parametrize("options", ["--budget 1", "--thresholds -inf inf --low-is-positive"])
@pytest.mark.parametrize("scores", ["1 1 1 1", "-inf 0 1e-320 inf", "1e308 1.5e308 0 -1e308"])
def test_pages_of_degenerate_scores(report, options, scores):
    lines = [f"{label},{s}" for label, s in zip(["Good", "Poor"] * 2, scores.split(), strict=True)]
    Path("s.csv").write_text("\n".join(["outcome,marker", *lines]))
    report(f"{options} --by outcome --html page.html", file="s.csv")
    assert Path("page.html").read_text("utf-8").count("<img") == (6 if "budget" in options else 5)


def test_the_demo_writes_a_page(report):
    assert CliRunner().invoke(main, "demo --html page.html").exit_code == 0
    assert "Calibration slope" in Path("page.html").read_text("utf-8")
