"""Build the API reference from the docstrings: `python docs/make_api.py > docs/api.md`."""

import importlib
import inspect
import os
from collections.abc import Iterator
from typing import Any

os.environ["KERAS_BACKEND"] = "torch"
SUBMODULES = "stats", "selective", "ordinal", "plot", "sklearn", "torch", "keras"
MODULES = ["grayzone", *(f"grayzone.{name}" for name in SUBMODULES)]
RESULTS = "Curve", "Estimate", "Evaluation", "Reliability", "Report", "RiskCoverage", "ScoreTable"
"""The library makes these, so their constructors are not part of the API."""


def signature(thing: Any) -> str:
    if isinstance(thing, property) or inspect.isabstract(thing):
        return ""
    has_init = inspect.isclass(thing) and not issubclass(thing, tuple)
    parameters = inspect.signature(thing.__init__ if has_init else thing).parameters
    plain = [p.replace(annotation=p.empty) for name, p in parameters.items() if name != "self"]
    return "" if thing.__name__ in RESULTS else str(inspect.Signature(plain))


def entry(level: str, name: str, thing: Any) -> str:
    text = inspect.cleandoc(thing.__doc__)
    return f"{level} `{name}`\n\n```text\n{name}{signature(thing)}\n\n{text}\n```"


def members(kind: type, listed: list[Any]) -> Iterator[tuple[str, Any]]:
    """The documented ones that grayzone defines, less those of a base class already listed."""
    bases = [b for b in kind.__mro__ if b.__module__.startswith("grayzone") and b not in listed]
    for name in dict.fromkeys(name for base in bases for name in vars(base)):
        member = getattr(kind, name)
        is_member = inspect.isroutine(member) or isinstance(member, property)
        is_scikit_learns = name.startswith("set_") and name.endswith("_request")
        if is_member and member.__doc__ and not (name.startswith("_") or is_scikit_learns):
            yield name, member


def parts() -> Iterator[str]:
    yield "# API reference"
    yield "Built by `make_api.py`. The examples assume `np`, `gz` and their module's names."
    listed: list[Any] = []
    for module in map(importlib.import_module, MODULES):
        yield f"## `{module.__name__}`\n\n{module.__doc__}"
        things = {name: getattr(module, name) for name in module.__all__ if name not in SUBMODULES}
        if repeated := [f"`{name}`" for name, thing in things.items() if thing in listed]:
            yield f"It also offers these names from above: {', '.join(repeated)}."
        for name, thing in things.items():
            if thing not in listed:
                yield entry("###", name, thing)
                others = [other for other in things.values() if other is not thing]
                for member in members(thing, others) if inspect.isclass(thing) else ():
                    yield entry("####", f"{name}.{member[0]}", member[1])
        listed += things.values()


if __name__ == "__main__":
    print("\n\n".join(parts()))
