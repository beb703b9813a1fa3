"""Every example in the docstrings, the README and the docs runs.

Those that need Keras run with its other checks, once for each backend.
"""

import pkgutil
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

import grayzone as gz
from helpers import ROOT, examples_pass
from pages import blocks_of, pictures_drawn, run_page

NEEDS = {
    "torch": "lightning",
    "plot": "matplotlib",
    "report": "python_calamine",
    "files": "pyarrow",
    "_history": "pyarrow",
    "dask": "distributed",
    "_results": "pandas",
    "_curve": "pandas",
    "statistics.md": "sklearn",
    "gallery": "python_calamine",
    "cascade.md": "sklearn",
    "ten-classes": "sklearn",
    "first-steps": "python_calamine",
    "sklearn": "sklearn",
    "grades.md": "torchmetrics",
    "serving.md": "torchmetrics",
}
PAGES = ["README.md", *(p.relative_to(ROOT).as_posix() for p in sorted(ROOT.glob("docs/**/*.md")))]
RUN_ELSEWHERE = "keras", "onnx"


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


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks_of(p) and Path(p).stem not in RUN_ELSEWHERE]
)
def test_page_examples(page):
    run_page(page)
    assert pictures_drawn(page) or "gallery" not in page


@pytest.mark.parametrize("page", PAGES)
def test_no_example_stands_in_a_block_that_is_not_run(page):
    prompts = (ROOT / page).read_text("utf-8").count(">>> ")
    assert prompts == sum(text.count(">>> ") for kind, text in blocks_of(page) if kind == "pycon")


@pytest.mark.parametrize("page", ["README.md", "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    """Building the site checks the manual's own links."""
    path = ROOT / page
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_page_on_bands_lists_every_statistic():
    text = (ROOT / "docs/guide/bands.md").read_text("utf-8")
    assert [name for name in gz.cms_to_stats([1] * 6) if f"`{name}`" not in text] == []
