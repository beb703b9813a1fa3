"""Maps the names and fields in the pickles of earlier releases to today's.

A pickle names each class by its module, and holds its attributes by name. So when a class moves,
add a row to `_MOVED`. When its attributes change, let it inherit `Stored`, and add a row to
`_ADDED` or `_UPGRADES`. The fixtures in tests/fixtures show whether a row is missing.
"""

import copy
import math
import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

State = dict[str, Any]

_MOVED = {
    "grayzone.thresholds._band": {"Band": "grayzone._band.Band"},
    "grayzone.thresholds._rules": {
        "Budget": "grayzone.rules._budget.Budget",
        "Targets": "grayzone.rules._targets.Targets",
    },
}
"""For each module that is gone, where its classes are now."""

_LATER_CALIBRATION_FIGURES = [
    *("slope_low", "slope_high", "intercept_low", "intercept_high"),
    *("intercept_in_the_large_low", "intercept_in_the_large_high"),
    *("observed_to_expected", "observed_to_expected_low", "observed_to_expected_high"),
    *("brier", "miscalibration", "discrimination", "uncertainty"),
]

_ADDED: dict[str, State] = {
    "grayzone.calibration._reliability.Reliability": dict.fromkeys(
        _LATER_CALIBRATION_FIGURES, math.nan
    ),
    "grayzone.torch._search.BandSearch": {
        "_outputs": None,
        "_ignore_index": None,
        "_link": None,
        "bands": {},
    },
}
"""For each class, the attributes that an earlier pickle may lack, with the values that it meant."""


def _upgrade_tuner(state: State) -> None:
    if "_data" in state:
        validation = _find("grayzone.keras._validation.Validation")
        state["_validation"] = validation(state.pop("_data"), state.pop("_batch_size"), None, None)
        state |= {"_outputs": None, "_layer": None, "_fields": {}}


_UPGRADES: dict[str, Callable[[State], None]] = {
    "grayzone.keras._callback.BandTuner": _upgrade_tuner,
}
"""For each class, a function that rewrites an earlier state in place, and leaves today's alone."""


class Stored:
    """A class whose attributes have changed since some release pickled it."""

    def __setstate__(self, state: State) -> None:
        state = dict(state)
        for name in (f"{each.__module__}.{each.__qualname__}" for each in type(self).__mro__):
            for attribute, value in _ADDED.get(name, {}).items():
                state.setdefault(attribute, copy.copy(value))
            if name in _UPGRADES:
                _UPGRADES[name](state)
        getattr(super(), "__setstate__", vars(self).update)(state)


class _FormerModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _MOVED[self.__name__]:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return _find(_MOVED[self.__name__][name])


def _find(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


# Unpickling imports grayzone first, and then looks for the class's module here.
sys.modules.update({name: _FormerModule(name) for name in _MOVED})
