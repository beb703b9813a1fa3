"""Ids of any type, such as those of patients or strata."""

from typing import Any

import numpy as np

from grayzone._inputs.arrays import refuse, require_same_rows, to_numpy
from grayzone._types import Array


def as_groups(name: str, values: Any, shape: tuple[int, ...], rows_name: str = "y_true") -> Array:
    """Number the distinct ids from 0, in no particular order. `shape` is that of the labels."""
    if isinstance(values, list | tuple):  # NumPy would make 1 and "1" equal, and unpack tuples
        ids = np.fromiter(values, object, len(values))
    else:
        ids = to_numpy(name, values)
    labels = np.empty(shape, bool)
    if min(ids.squeeze().ndim, labels.squeeze().ndim) < 2:  # a vector follows the rows' order
        ids, labels = ids.ravel(), labels.ravel()
    require_same_rows(**{rows_name: labels, name: ids})
    ids, remedy = ids.ravel(), "give every row an id"
    if ids.dtype.kind != "O":
        refuse(name, ids, ids != ids, "is missing", remedy)
        return np.unique(ids, return_inverse=True)[1]
    numbers: dict[Any, int] = {}
    try:
        codes = np.array([numbers.setdefault(_plain(id_), len(numbers)) for id_ in ids], np.intp)
    except TypeError as error:
        raise ValueError(f"{name} has an unusable id ({error}); pass numbers or text") from None
    missing = np.array([id_ is None or (id_ == id_) is not True for id_ in numbers])
    refuse(name, ids, missing[codes], "is missing", remedy)
    return codes


def _plain(id_: Any) -> Any:
    """Tensors hash by identity, and NumPy's scalars compare to other things than `bool`."""
    return id_.item() if hasattr(id_, "item") else id_
