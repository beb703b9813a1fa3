"""Every example in the docstrings, the README and the docs runs.

Those that need Keras run with its other checks, once for each backend.
"""

import pkgutil
import re
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner

import grayzone as gz
from grayzone.cli import main
from helpers import ROOT, examples_pass, page_passes, run_python

NEEDS = {
    "torch": "lightning",
    "plot": "matplotlib",
    "report": "python_calamine",
    "files": "pyarrow",
    "dask": "distributed",
    "_results": "pandas",
    "_curve": "pandas",
    "statistics.md": "sklearn",
    "selective.md": "sklearn",
    "sklearn": "sklearn",
    "grades.md": "torchmetrics",
    "serving.md": "torchmetrics",
}
PAGES = [
    "README.md",
    "CHANGELOG.md",
    *(f"docs/{page.name}" for page in sorted((ROOT / "docs").glob("*.md"))),
]
RUN_ELSEWHERE = "api", "keras", "paper", "review-queue"
WITHOUT_EXAMPLES = (
    "CHANGELOG",
    "algorithms",
    "benchmarks",
    "command-line",
    "contributing",
    "files",
    "large-data",
    "limits",
)


def modules(folder, prefix):
    """Unlike `pkgutil.walk_packages`, this imports nothing."""
    for module in pkgutil.iter_modules([folder]):
        if module.name not in ("keras", "_make_scores", "__main__"):
            yield prefix + module.name
            yield from modules(f"{folder}/{module.name}", f"{prefix}{module.name}.")


@pytest.fixture(autouse=True)
def _in_an_empty_folder_with_the_extras(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for word, library in NEEDS.items():
        if word in request.node.name and not find_spec(library):
            pytest.skip(f"needs {library}")


@pytest.mark.parametrize("name", list(modules(gz.__path__[0], "grayzone.")))
def test_docstring_examples(name):
    assert examples_pass(name)


@pytest.mark.parametrize("module", [gz, gz.stats, gz.selective, gz.ordinal])
def test_public_names_have_examples(module):
    names = set(module.__all__) - {"stats", "selective", "ordinal"}
    assert [name for name in names if ">>>" not in getattr(module, name).__doc__] == []


@pytest.mark.parametrize("page", [p for p in PAGES if Path(p).stem not in RUN_ELSEWHERE])
def test_page_examples(page):
    if Path(page).stem in WITHOUT_EXAMPLES:
        assert ">>>" not in (ROOT / page).read_text("utf-8")
    else:
        assert page_passes(page)


def test_the_review_queue_ends_in_a_report_that_meets_its_requirements():
    pytest.importorskip("pandas")
    page = "docs/review-queue.md"
    assert page_passes(page)
    (command,) = re.findall(r"(?m)^grayzone (.*)", (ROOT / page).read_text("utf-8"))
    assert CliRunner().invoke(main, command).exit_code == 0


def test_the_api_reference_is_current():
    if not all(map(find_spec, ["keras", "torchmetrics", "matplotlib", "sklearn"])):
        pytest.skip("needs every extra")
    built = run_python(ROOT / "docs" / "make_api.py", env={"PYTHONUTF8": "1"})
    assert built == (ROOT / "docs" / "api.md").read_text("utf-8"), "see docs/make_api.py"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    path = ROOT / page
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_page_on_bands_lists_every_statistic():
    text = (ROOT / "docs" / "bands.md").read_text("utf-8")
    assert [name for name in gz.cms_to_stats([1] * 6) if f"`{name}`" not in text] == []
