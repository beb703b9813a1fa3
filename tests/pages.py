"""Runs a page of the manual from top to bottom, as a reader would."""

import doctest
import os
import re
import shutil
from pathlib import Path

from click.testing import CliRunner

from grayzone.cli import main
from helpers import ROOT


def blocks_of(name):
    """The language and the text of each block that is to be run.

    Outside the gallery, a `python` block is a sketch. An `sh` block always is.
    """
    languages = "pycon|console|python" if "gallery" in name else "pycon|console"
    return re.findall(rf"(?ms)^```({languages})\n(.*?)^```", (ROOT / name).read_text("utf-8"))


def run_page(name):
    """Run it in the working folder, and return its variables.

    With GRAYZONE_REWRITE=1, the pictures that it draws replace those in the manual.
    """
    names, runner = {"__name__": "page"}, doctest.DocTestRunner()
    for language, text in blocks_of(name):
        if language == "python":
            exec(text, names)
        elif language == "console":
            _run_commands(text)
        else:
            examples = doctest.DocTestParser().get_doctest(text, names, name, name, 0)
            assert not runner.run(examples, clear_globs=False).failed
            names.update(examples.globs)
    if os.environ.get("GRAYZONE_REWRITE"):
        for picture, drawn in pictures_drawn(name).items():
            shutil.copyfile(drawn, (ROOT / name).parent / picture)
    return names


def pictures_drawn(name):
    """The page's pictures that are now in the working folder."""
    shown = re.findall(r"\]\(([\w-]+\.png)\)", (ROOT / name).read_text("utf-8"))
    return {picture: path for picture in shown for path in Path().rglob(picture)}


def _run_commands(text):
    """What a command is shown to print must match, with ... for anything."""
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text.replace("\\\n", ""))
    for (command, shown), (following, status) in zip(steps, [*steps[1:], ("", "")], strict=True):
        if command != "echo $?":
            done = CliRunner().invoke(
                main, command.removeprefix("grayzone "), catch_exceptions=False
            )
            assert done.exit_code == (int(status) if following == "echo $?" else 0), done.output
            is_same = doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS)
            assert is_same or not shown, done.stdout
