"""Ids of any type, such as those of patients or strata."""

from typing import Any

import numpy as np

from grayzone import _core
from grayzone._inputs.arrays import contiguous, refuse, require_same_rows, to_numpy
from grayzone._types import Array

_IDS_BETWEEN_SIGNALS = 2**18


def as_groups(name: str, values: Any, shape: tuple[int, ...], rows_name: str = "y_true") -> Array:
    """Give equal ids one number below the count of rows, with gaps. `shape` is the labels'."""
    ids, labels = _as_ids(name, values), np.empty(shape, bool)
    if min(ids.squeeze().ndim, labels.squeeze().ndim) < 2:  # a vector follows the rows' order
        ids, labels = ids.ravel(), labels.ravel()
    require_same_rows(**{rows_name: labels, name: ids})
    ids, remedy = ids.ravel(), "give every row an id"
    if ids.dtype.kind in "biu":
        if len(ids) and ids.min() >= 0 and ids.max() < len(ids):  # these need no sort
            return contiguous(ids, np.uint32)
        return _core.number_ids(contiguous(ids, np.uint64))
    if ids.dtype.kind not in "OSTU":  # text would sort slowly, and deaf to Ctrl-C
        refuse(name, ids, ids != ids, "is missing", remedy)
        if ids.dtype.kind in "fMm" and ids.itemsize <= 8:  # NumPy's sort is deaf to it too
            bits = ids.astype(np.int64) if ids.dtype.kind != "f" else contiguous(ids) + 0.0
            return _core.number_ids(bits.view(np.uint64))
        return np.unique(ids, return_inverse=True)[1]
    numbers: dict[Any, int] = {}
    codes = np.empty(len(ids), np.intp)
    try:
        for start in range(0, len(ids), _IDS_BETWEEN_SIGNALS):
            some = map(_plain, ids[start : start + _IDS_BETWEEN_SIGNALS].tolist())
            found = [numbers.setdefault(id_, len(numbers)) for id_ in some]
            codes[start : start + len(found)] = found
    except TypeError as error:
        raise ValueError(f"{name} has an unusable id ({error}); pass numbers or text") from None
    missing = np.array([id_ is None or (id_ == id_) is not True for id_ in numbers])
    refuse(name, ids, missing[codes], "is missing", remedy)
    return codes


def distinct(ids: Array) -> Array:
    """Rising. `np.unique` is several times slower on millions of hashes."""
    rising = np.sort(ids)
    return rising[np.r_[True, rising[1:] != rising[:-1]]] if len(ids) else rising


def _as_ids(name: str, values: Any) -> Array:
    if isinstance(values, list | tuple):  # NumPy would make 1 and "1" equal, and unpack tuples
        return np.fromiter(values, object, len(values))
    if type(values).__module__.startswith("polars"):  # np.asarray pads each id to the longest
        return values.to_numpy()
    return to_numpy(name, values)


def _plain(id_: Any) -> Any:
    """Tensors hash by identity, and NumPy's scalars compare to other things than `bool`."""
    return id_.item() if hasattr(id_, "item") else id_
