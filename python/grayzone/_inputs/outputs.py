"""Models with several outputs, as the tuners of both frameworks take them."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from grayzone._inputs.scalars import as_count

Names = tuple[str, ...]
MOST_OUTPUTS = 100_000


def as_output_names(outputs: Any) -> Names | None:
    if outputs is None:
        return None
    if isinstance(outputs, Integral):
        return tuple(map(str, range(as_count("outputs", outputs, 1, MOST_OUTPUTS))))
    names = tuple(outputs) if hasattr(outputs, "__iter__") and not isinstance(outputs, str) else ()
    is_text = all(isinstance(name, str) for name in names)
    if not (names and is_text and len({*names, "mean"}) == len(names) + 1):
        raise ValueError(
            f"outputs = {outputs!r}; pass their number, or a list of distinct names other than "
            "'mean'"
        )
    return tuple(map(str, names))


def as_ignore_index(value: Any, *, is_binary: bool) -> int | None:
    if value is None:
        return None
    if not isinstance(value, Integral) or (is_binary and int(value) in (0, 1)):
        raise ValueError(
            f"ignore_index = {value!r}; pass an integer that is no class, such as -100"
        )
    return int(value)


def is_by_head(values: Any) -> bool:
    """Whether it holds an array for each output, and is not itself one array."""
    if isinstance(values, list | tuple):
        return any(getattr(each, "ndim", 0) or each is None for each in values)
    return isinstance(values, Mapping)


def by_output(name: str, values: Any, names: Names) -> list[Any]:
    """One array for each output: from a dict by name, from a list, or from an array's last axis."""
    if isinstance(values, Mapping):
        if missing := [each for each in names if each not in values]:
            raise ValueError(
                f"{name} has {list(values)} and lacks {missing}; make outputs name its keys"
            )
        return [values[each] for each in names]
    if isinstance(values, Sequence):
        if len(values) != len(names):
            raise ValueError(f"{name} is a list of {len(values)}; pass {len(names)}, as in outputs")
        return list(values)
    if len(names) == 1:
        return [values]
    require_output_axis(name, tuple(values.shape), names)
    return [values[..., k : k + 1] for k in range(len(names))]


def weights_by_output(name: str, weights: Any, labels: Any, names: Names) -> list[Any]:
    """Weights that are laid out as the labels are split with them. Others serve every output."""
    shape = getattr(weights, "shape", None)
    if is_by_head(weights) or (shape and shape == getattr(labels, "shape", None)):
        return by_output(name, weights, names)
    return [weights] * len(names)


def require_output_axis(name: str, shape: tuple[int, ...], names: Names) -> None:
    if len(shape) < 2 or shape[-1] != len(names):
        raise ValueError(
            f"{name} has shape {shape}; pass a row for each example, with the {len(names)} outputs "
            "on the last axis"
        )
