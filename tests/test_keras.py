"""Keras picks its backend at import, so each gets a process that runs `keras_backends/`."""

from importlib.util import find_spec

import pytest

from helpers import ROOT, run_python


@pytest.mark.timeout(900)
@pytest.mark.parametrize("backend", ["jax", "torch", "tensorflow"])
def test_backend(backend):
    if not all(map(find_spec, ["keras", "keras_proba", backend])):
        pytest.skip(f"needs keras, keras-proba and {backend}")
    checks = sorted((ROOT / "tests" / "keras_backends").glob("check_*.py"))
    env = {"KERAS_BACKEND": backend}
    printed = run_python("-m", "pytest", "-q", "-n0", *checks, env=env, timeout=880)
    assert " passed" in printed
