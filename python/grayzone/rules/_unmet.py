"""What can be had where targets cannot. The words suit the command as well as Python.

Each figure comes from running the search again, so it can itself be asked for.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping

from grayzone import _core
from grayzone._text import figure, listed, percent
from grayzone.table._contents import Contents

_STEPS = 10_000
_CLASS_OF_RATE = {"sn": (1, "positives"), "sp": (0, "negatives")}
Numbers = Mapping[str, float]


def why_targets_unmet(
    contents: Contents, targets: Numbers, parameters: Numbers, confidence: float | None
) -> str:
    """`parameters` are those of the search: the targets, and its settings."""
    settings = {name: value for name, value in parameters.items() if name not in targets}
    asked = _named(targets) + (f" with confidence {confidence}" if confidence else "")
    if "prevalence" in settings:
        asked += f" at {percent(settings['prevalence'])} prevalence"
    if confidence and (reason := _too_few_cases(contents, targets, settings["each_confidence"])):
        return f"{asked} {reason}"
    text = f"no band meets {asked}: {_reachable(contents, targets, settings)}"
    if (area := _core.auroc(contents.sums)) < 0.5:
        return f"{text}. The AUROC is {figure(area)}: does the score run the other way?"
    return f"{text}. {_with_more_cases(contents, targets, settings)}" if confidence else text


def _named(targets: Numbers) -> str:
    return listed(f"{name} {value}" for name, value in targets.items())


def _is_met(contents: Contents, parameters: Numbers) -> bool:
    return contents.band_by(("targets", dict(parameters))) is not None


def _too_few_cases(contents: Contents, targets: Numbers, confidence: float) -> str | None:
    needs = [
        (max(1, math.ceil(math.log1p(-confidence) / math.log(targets[name]))), label, word)
        for name, (label, word) in _CLASS_OF_RATE.items()
        if name in targets
    ]
    if all(contents.totals[label] >= cases for cases, label, _ in needs):
        return None
    return (
        f"takes at least {listed(f'{cases:,} {word}' for cases, _, word in needs)}, and there are "
        f"{listed(f'{contents.totals[label]:,.0f}' for _, label, _ in needs)}; add cases, or "
        "lower a target or the confidence"
    )


def _reachable(contents: Contents, targets: Numbers, settings: Numbers) -> str:
    is_guaranteed = "each_confidence" in settings

    def highest(name: str, beside: Numbers) -> float:
        def fails(step: int) -> bool:
            return not _is_met(contents, {**settings, **beside, name: step / _STEPS})

        top = _STEPS - 1 if is_guaranteed else _STEPS  # no guarantee reaches 1
        return bisect_left(range(1, top + 1), True, key=fails) / _STEPS

    alone = {name: highest(name, {}) for name in targets if name not in _CLASS_OF_RATE}
    if not alone:
        text = "there are too few cases"
    elif is_guaranteed:  # the starts move with the target, so a higher one may happen to pass
        text = f"{_named(alone)} can be guaranteed"
    else:
        text = f"the best is {_named(alone)}"
    if not all(_is_met(contents, {**settings, name: v}) for name, v in targets.items()):
        return f"{text}; lower " + (
            "each target to at most that" if len(targets) > 1 else "the target"
        )
    for name in reversed(list(targets)):
        others = {other: value for other, value in targets.items() if other != name}
        if best := highest(name, others):
            return f"{text}; but with {_named(others)}, {name} reaches only {best}"
    return f"{text}; but the targets conflict, so lower two or more"


def _with_more_cases(contents: Contents, targets: Numbers, settings: Numbers) -> str:
    """How many more cases would do depends on errors that they have yet to show."""
    if not _is_met(contents, targets):
        return "These rows fall short even without the confidence, so more would hardly help"
    enough = [
        f"{_core.clean_rows(1 - targets[name], settings['each_confidence']):,.0f} for {name}"
        for name in targets
        if name not in _CLASS_OF_RATE
    ]
    if not enough:
        return "Or add cases"
    return f"Or add cases: a zone with no error needs {listed(enough)}, and one with errors more"
