"""Every example in the docstrings, the README and the docs runs."""

import doctest
import importlib
import inspect
import pkgutil

import numpy as np
import pytest

import grayzone as gz
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXTRAS = ("grayzone.torch", "grayzone.keras", "grayzone.plot", "grayzone.demo")
MODULES = [
    m.name for m in pkgutil.walk_packages(gz.__path__, "grayzone.") if not m.name.startswith(EXTRAS)
]


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not doctest.testmod(
        importlib.import_module(name), extraglobs={"gz": gz, "np": np}
    ).failed


@pytest.mark.parametrize("name", gz.__all__)
def test_public_names_have_examples(name):
    assert ">>>" in inspect.getdoc(getattr(gz, name))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8").replace("```\n", "\n")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert not doctest.DocTestRunner().run(examples).failed
