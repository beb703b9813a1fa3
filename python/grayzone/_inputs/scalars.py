"""Single numbers, options and seeds."""

import operator
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np

from grayzone._inputs.arrays import as_ordered, refuse
from grayzone._types import Array

Rng: TypeAlias = "int | np.random.Generator | np.random.SeedSequence | np.random.RandomState | None"


def as_number(name: str, value: Any) -> float:
    array = as_ordered(name, value)
    if array.size != 1:
        raise ValueError(f"{name} has shape {array.shape}; pass a single number")
    return float(array.item())


def as_count(name: str, value: Any, least: int, most: int) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        count = None
    if count is None or isinstance(value, bool) or not least <= count <= most:
        raise ValueError(f"{name} = {value!r}; pass a whole number from {least} to {most:,}")
    return count


def as_share(name: str, value: Any, *, ends: bool = False) -> float:
    """A number between 0 and 1, which may equal them only with `ends`."""
    share = as_number(name, value)
    if not (0 <= share <= 1 if ends else 0 < share < 1):
        allowed = "from 0 to 1" if ends else "strictly between 0 and 1"
        raise ValueError(f"{name} = {share}; pass a fraction {allowed}, such as 0.2 for 20%")
    return share


def as_confidence(value: Any) -> float:
    """Targets share the chance of failing, which must not round to 0 on the way."""
    if (confidence := as_share("confidence", value)) > 1 - 1e-12:
        raise ValueError(f"confidence = {confidence} is too near 1; pass one such as 0.95")
    return confidence


def as_cost(name: str, value: Any) -> float:
    if not 0 <= (cost := as_number(name, value)) < 1e100:
        raise ValueError(f"{name} = {cost}; pass a finite cost from 0 up, with a right call as 0")
    return cost


def as_split_seed(value: Any) -> int:
    return as_count("seed", value, 0, 2**53)


def as_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} = {value!r}; pass one of {', '.join(map(repr, choices))}")
    return value


def as_budgets(name: str, values: Any) -> Array:
    budgets = as_ordered(name, values)
    refuse(name, budgets, budgets < 0, "is negative", "pass a share from 0 to 1")
    return budgets


def as_seed(rng: Rng) -> int:
    """A whole number that repeats the job. `None` draws it from NumPy's global state."""
    if isinstance(rng, int | np.integer) and not isinstance(rng, bool) and rng >= 0:
        return int(rng)
    if isinstance(rng, np.random.SeedSequence | np.random.BitGenerator):
        rng = np.random.default_rng(rng)
    if rng is None or isinstance(rng, np.random.Generator | np.random.RandomState):
        # 53 bits, so that the seed survives a JSON reader that knows only floats.
        return int.from_bytes((rng or np.random).bytes(7), "little") >> 3
    raise ValueError(f"rng = {rng!r}; pass a whole number from 0 up, a NumPy Generator or None")


def key_of_seed(seed: int) -> bytes:
    """The key of the Rust generator. Hashing leaves neighbouring seeds nothing in common."""
    return np.random.SeedSequence(seed).generate_state(8).astype("<u4").tobytes()
