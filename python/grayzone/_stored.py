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

_RECORD = "grayzone._stored.Record"
_MOVED = {
    "grayzone.thresholds._band": {"Band": "grayzone._band.Band"},
    "grayzone.thresholds._rules": {
        "Budget": "grayzone.rules._budget.Budget",
        "Targets": "grayzone.rules._targets.Targets",
    },
    "grayzone.inference._buckets": {
        "Bucketed": "grayzone.inference.sample._buckets.Bucketed",
        "BucketRanking": _RECORD,
    },
    "grayzone.inference._engine": {"Resampling": _RECORD},
    "grayzone.inference._observed": {"Observed": _RECORD},
    "grayzone.inference._ranking": {"Ranking": _RECORD},
    **{
        f"grayzone.report._{module}": dict.fromkeys(classes.split(), _RECORD)
        for module, classes in {
            "analysis": "Analysis Calibration Entry",
            "cases": "Cases",
            "cohort": "Marker",
            "contrasts": "Contrast Contrasts Family",
            "counted": "Counted",
            "outputs": "Outputs",
            "plan": "Arm Cutoffs Names Plan",
            "requirements": "Requirement Verdict",
            "study": "Reading Roster Study",
            "voice": "Voice",
        }.items()
    },
}
"""For each module that is gone, where its classes are now."""

_RENAMED = {"grayzone._inputs.binary": {"Sample": "grayzone._inputs.binary.LabelledRows"}}
"""The same for each module that remains. It sets its `__getattr__` to `former_names`."""

_LATER_CALIBRATION_FIGURES = [
    *("slope_low", "slope_high", "intercept_low", "intercept_high"),
    *("intercept_in_the_large_low", "intercept_in_the_large_high"),
    *("observed_to_expected", "observed_to_expected_low", "observed_to_expected_high"),
    *("brier", "miscalibration", "discrimination", "uncertainty"),
]

_ADDED: dict[str, State] = {
    "grayzone._band.Band": {"low_is_positive": False},
    "grayzone.abstention._curve.RiskCoverage": {"_are_losses_binary": False},
    "grayzone.calibration._reliability.Reliability": {
        **dict.fromkeys(_LATER_CALIBRATION_FIGURES, math.nan),
        "num_certain_and_wrong": 0,
    },
    "grayzone.keras._callback.BandTuner": {"_low_is_positive": False, "_is_for_checkpoint": False},
    "grayzone.torch._search.BandSearch": {
        "_outputs": None,
        "_ignore_index": None,
        "_link": None,
        "_low_is_positive": False,
        "bands": {},
    },
}
"""For each class, the attributes that an earlier pickle may lack, with the values that it meant."""


def _upgrade_tuner(state: State) -> None:
    if "_data" in state:
        validation = _find("grayzone.keras._validation.Validation")
        state["_validation"] = validation(state.pop("_data"), state.pop("_batch_size"), None, None)
        state |= {"_outputs": None, "_layer": None, "_fields": {}}


def _upgrade_torch_layer(state: State) -> None:
    """Each band gains a sign of 1, which says that high means positive."""
    if state["_thresholds"].shape[1] == 2:
        state["_thresholds"] = _find("torch.nn.functional.pad")(
            state["_thresholds"], (0, 1), value=1
        )


def _upgrade_note(state: State) -> None:
    """It held its sentence, which a list of statistics could follow, and no facts."""
    if "facts" not in state:
        sentence = state["sentence"].replace("{", "{{").replace("}", "}}")
        names = tuple(state["statistics"])
        state |= {"facts": {}, "statistics": names}
        state["sentence"] = f"{sentence}: {{statistics}}." if names else sentence


def _upgrade_estimate(state: State) -> None:
    """Its method's name told whether a formula had stood in for the resamples."""
    is_formula = state["method"] in ("clopper-pearson", "koopman", "normal", "unseen")
    state.setdefault("_is_stand_in", is_formula and state["distribution"] is not None)


def _upgrade_report(state: State) -> None:
    if "_outputs" in state:
        state["_results"] = _find("grayzone.report._version_1.migrated")(state.pop("_outputs"))
        state["_inputs"] = _find("grayzone._writing.NO_INPUTS")


_UPGRADES: dict[str, Callable[[State], None]] = {
    "grayzone.inference._note.Note": _upgrade_note,
    "grayzone.inference._results.Estimate": _upgrade_estimate,
    "grayzone.keras._callback.BandTuner": _upgrade_tuner,
    "grayzone.report._api.Report": _upgrade_report,
    "grayzone.torch._layer.BandLayer": _upgrade_torch_layer,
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


class Record:
    """Takes the place of a class that is gone. It has the attributes that were pickled."""


def former_names(module: str) -> Callable[[str], Any]:
    """A module's `__getattr__`, which finds the classes that it once had."""
    places = (_MOVED | _RENAMED)[module]

    def find(name: str) -> Any:
        if name not in places:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return _find(places[name])

    return find


def _find(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


# Unpickling imports grayzone first, and then looks for the class's module here.
for _name in _MOVED:
    sys.modules[_name] = ModuleType(_name)
    vars(sys.modules[_name])["__getattr__"] = former_names(_name)
