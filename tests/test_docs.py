"""Every example in the docstrings, the README and the docs runs.

Those that need Keras run with its other checks, once for each backend.
"""

import inspect
import pkgutil
from importlib.util import find_spec

import pytest

import grayzone as gz
from helpers import ROOT, examples_pass, page_passes

NEEDS = {"torch": "lightning", "plot": "matplotlib", "report": "duckdb", "dask": "distributed"}
PAGES = ["README.md", *(f"docs/{page.name}" for page in sorted((ROOT / "docs").glob("*.md")))]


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


@pytest.mark.parametrize("name", gz.__all__)
def test_public_names_have_examples(name):
    assert ">>>" in inspect.getdoc(getattr(gz, name))


@pytest.mark.parametrize("page", [page for page in PAGES if page != "docs/keras.md"])
def test_page_examples(page):
    assert page_passes(page)
