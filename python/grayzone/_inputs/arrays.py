"""Arrays of numbers from any library, and errors that point at the first bad value."""

import numbers
import sys
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from grayzone._types import Array, Floats

_EXACT_INTEGERS = 2**53
_MOST_ROWS = 2**32 - 2


def to_numpy(name: str, values: Any) -> Array:
    """Convert a list, array, column or tensor, whatever it holds."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(values, torch.Tensor):
        if values.is_floating_point() and values.dtype not in (torch.float16, torch.float64):
            values = values.float()
        return values.numpy(force=True)
    if isinstance(values, np.ma.MaskedArray):
        refuse(name, values.data, np.ma.getmaskarray(values), "is masked", "drop those rows")
    try:
        return np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name} is not an array ({error}); pass one array or tensor") from None


def as_numbers(name: str, values: Any, remedy: str = "convert it first") -> Array:
    """Convert to a native, aligned, C-ordered array of booleans, integers or floats."""
    array = to_numpy(name, values)
    if max(array.shape, default=0) > _MOST_ROWS:  # before any copy is made
        raise ValueError(
            f"{name} has {max(array.shape):,} rows, and one call takes {_MOST_ROWS:,}; count them "
            "in parts with ScoreTable.from_chunks"
        )
    if array.dtype.type.__module__.startswith("ml_dtypes"):  # bfloat16 and the like
        array = array.astype(np.float32)
    if array.dtype.kind == "O":
        array = _unbox(name, array, remedy)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold numbers, but holds {describe(array)}; {remedy}")
    return contiguous(array, array.dtype.newbyteorder("="))


def _unbox(name: str, array: Array, remedy: str) -> Array:
    items = array.ravel().tolist()
    others = [not isinstance(item, numbers.Real | np.bool_ | Decimal) for item in items]
    refuse(
        name,
        array,
        np.reshape(others, array.shape),
        "is not a number",
        f"{remedy}, or drop that row",
    )
    unboxed = np.array(items).reshape(array.shape)
    try:
        return unboxed.astype(np.float64) if unboxed.dtype.kind == "O" else unboxed
    except OverflowError:
        raise ValueError(f"{name} holds a number beyond float64; rescale it") from None


def contiguous(array: Array, dtype: DTypeLike = np.float64) -> Array:
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])


def extremes(name: str, array: Array) -> tuple[Any, Any]:
    """The least and the greatest value, or zeros for an empty array. Refuses NaN."""
    if array.size == 0:
        return 0, 0
    least = array.min()
    if least != least:
        refuse(name, array, np.isnan(array), "is missing", "drop or fill in such values")
    return least, array.max()


def as_ordered(name: str, values: Any) -> Array:
    """Numbers without NaN."""
    array = as_numbers(name, values)
    extremes(name, array)
    return array


def float_type(array: Array) -> np.dtype[Any]:
    """The array's own type if that is float16, 32 or 64, and otherwise float64."""
    is_standard = array.dtype.kind == "f" and array.dtype.itemsize <= 8
    return array.dtype if is_standard else np.dtype(np.float64)


def fits_float64(array: Array) -> bool:
    """Whether converting to float64 is sure to keep every value."""
    if array.size == 0 or array.dtype.itemsize < 8 or array.dtype == np.float64:
        return True
    if array.dtype.kind == "f":
        return False
    return int(array.min()) >= -_EXACT_INTEGERS and int(array.max()) <= _EXACT_INTEGERS


def floor_to_float64(array: Array) -> Floats:
    """Round down to float64, which keeps the outcome of `value >= t` for every float64 `t`."""
    if fits_float64(array):
        return contiguous(array)
    with np.errstate(over="ignore"):
        nearest = array.astype(np.float64)
    if array.dtype.kind == "f":
        too_high = nearest > array
    else:
        nearest = np.minimum(nearest, np.nextafter(float(np.iinfo(array.dtype).max), 0))
        too_high = nearest.astype(array.dtype) > array
    with np.errstate(over="ignore"):
        return np.where(too_high, np.nextafter(nearest, -np.inf), nearest)


def as_ranks(name: str, values: Any) -> Floats:
    """A vector of floats that compare as the values do."""
    array = as_ordered(name, values)
    if sum(length != 1 for length in array.shape) > 1:
        raise ValueError(f"{name} has shape {array.shape}; pass one value for each point")
    if not fits_float64(array):
        array = np.unique(array, return_inverse=True)[1]
    return contiguous(array).ravel()


def require_same_rows(**arrays: Array) -> None:
    """Shapes must agree, apart from axes of length 1."""
    (first_name, first), *others = arrays.items()
    for name, other in others:
        if other.squeeze().shape != first.squeeze().shape:
            unmatched = min(first.size, other.size)
            where = f" (position {unmatched} has no partner)" if first.size != other.size else ""
            remedy = "pass one value of each for every row"
            for wide, shape, rows in (
                (name, other.shape, first.size),
                (first_name, first.shape, other.size),
            ):
                if shape == (rows, 2):  # as scikit-learn's predict_proba returns
                    where, remedy = "", f"{remedy}: of two classes' columns, pass {wide}[:, 1]"
            raise ValueError(
                f"{name} has shape {other.shape} but {first_name} has shape {first.shape}{where}; "
                f"{remedy}"
            )


def require_rows(name: str, array: Array) -> None:
    if array.size == 0:
        raise ValueError(f"{name} is empty; pass at least one row")


def refuse(name: str, array: Array, bad: Array, fault: str, remedy: str) -> None:
    """Raise a `ValueError` about the first position where `bad` is true, if there is one."""
    if np.any(bad):
        position = np.unravel_index(np.argmax(bad), np.shape(bad))
        index = f"[{', '.join(map(str, position))}]" if position else ""
        value = array[position]
        shown = repr(value) if type(value) is str else value
        raise ValueError(f"{name}{index} = {shown} {fault}; {remedy}")


def describe(array: Array, most: int = 6) -> str:
    """The distinct values of an array, for a message."""
    distinct = np.unique(array.astype(str) if array.dtype.kind == "O" else array)
    shown = ", ".join(map(repr, distinct[:most].tolist()))
    return shown + (f" and {len(distinct) - most} more" if len(distinct) > most else "")
