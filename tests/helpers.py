"""Data and child processes for the tests."""

import doctest
import importlib
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import grayzone as gz

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"


def binormal(rows, shift=1.2, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < 0.3).astype(int)
    return {"y_true": y, "y_score": rng.normal(size=rows) + shift * y}


def misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1)


def with_defaults(options, **defaults):
    """The words of those defaults that the command's `options` do not give."""
    absent = {name: value for name, value in defaults.items() if f"--{name} " not in options}
    return [word for name, value in absent.items() for word in (f"--{name}", str(value))]


def run_python(*arguments, env=None, cwd=None, timeout=240):
    """Run a new interpreter that can import the test helpers, and return what it printed."""
    env = {**os.environ, "PYTHONPATH": str(ROOT / "tests"), **(env or {})}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, env=env, cwd=cwd, timeout=timeout
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-6000:]
    return done.stdout


def run_code(code, **options):
    return run_python("-c", textwrap.dedent(code), **options)


def examples_pass(module):
    """Run a module's docstring examples, which may use `gz` and `np` without importing them."""
    loaded = importlib.import_module(module)
    public = vars(sys.modules[".".join(module.split(".")[:2])])
    return not doctest.testmod(loaded, extraglobs={**public, "gz": gz, "np": np}).failed
