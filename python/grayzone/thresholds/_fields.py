"""Five columns that behave as a dataclass, and may stand for all pairs without storing them."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from grayzone._inputs.arrays import as_ordered, contiguous
from grayzone._types import Array
from grayzone.thresholds._all_pairs import AllPairs, FieldValues, PlainCurve, SomePairs

_PICKLE_VERSION = 1
_ROWS_COMPARED_AT_ONCE = 1 << 18


@dataclass(eq=False, repr=False)
class PairFields:
    """A lazy instance holds `_all_pairs`, and gains each field when it is first read or set."""

    lower_thresh: Array
    upper_thresh: Array
    sn: Array
    sp: Array
    indet_frac: Array

    @classmethod
    def _lazy(cls, pairs: AllPairs) -> Self:
        rows = cls.__new__(cls)
        vars(rows)["_all_pairs"] = pairs
        return rows

    def _untouched_pairs(self) -> AllPairs | None:
        """The table behind the rows, until a field is handed out and so may have been changed."""
        return vars(self).get("_all_pairs") if vars(self).keys().isdisjoint(FIELDS) else None

    if not TYPE_CHECKING:  # a type checker would take any misspelt attribute for a field

        def __getattr__(self, name: str) -> Array:
            if name in FIELDS and "_all_pairs" in vars(self):
                return vars(self).setdefault(name, self._all_pairs.column(name))
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _take(self, item: Any) -> FieldValues:
        pairs = self._untouched_pairs()
        columns = pairs.take(item) if pairs else None
        return columns or tuple(np.asarray(getattr(self, name))[item] for name in FIELDS)

    def _flat(self, *names: str) -> list[Array]:
        """Checked fields as vectors: users may have put anything in them."""
        shapes = {name: tuple(np.shape(getattr(self, name))) for name in FIELDS}
        if len(set(shapes.values())) > 1:
            raise ValueError(f"the five fields must have one shape, but have {shapes}")
        return [as_ordered(name, getattr(self, name)).ravel() for name in names]

    def _take_flat(self, rows: Any) -> FieldValues:
        return tuple(np.ravel(getattr(self, name))[rows] for name in FIELDS)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PairFields) or type(other) is not type(self):
            return NotImplemented
        mine, theirs = self._untouched_pairs(), other._untouched_pairs()
        if mine and theirs and _equal((mine.cuts, mine.sums), (theirs.cuts, theirs.sums)):
            return True
        lazy = mine or theirs
        if lazy is None:
            return _equal(self._take(...), other._take(...))
        if self._shape() != other._shape():
            return False
        pieces = (
            slice(k, k + _ROWS_COMPARED_AT_ONCE)
            for k in range(0, lazy.size, _ROWS_COMPARED_AT_ONCE)
        )
        return all(_equal(self._take(piece), other._take(piece)) for piece in pieces)

    def _shape(self) -> tuple[int, ...]:
        pairs = self._untouched_pairs()
        return (pairs.size,) if pairs else np.shape(self.sn)

    def __repr__(self) -> str:
        if pairs := self._untouched_pairs():
            content = f"<{pairs.size:,} pairs of {len(pairs.cuts):,} cuts, not stored>"
        else:
            content = ", ".join(f"{name}={vars(self).get(name, ...)!r}" for name in FIELDS)
        return f"{type(self).__name__}({content})"

    def __getstate__(self) -> dict[str, Any]:
        # Plain arrays only, so that private classes can change without breaking pickles.
        state: dict[str, Any] = dict(vars(self), _version=_PICKLE_VERSION)
        if pairs := state.pop("_all_pairs", None):
            state["_table"] = pairs.cuts, pairs.sums, pairs.has_empty_cells
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if vars(self).pop("_version", _PICKLE_VERSION) > _PICKLE_VERSION:
            raise ValueError("this pickle comes from a later grayzone; upgrade to open it")
        if table := vars(self).pop("_table", None):
            cuts, sums, has_empty_cells = table
            if np.shape(sums)[1:] != (len(cuts), 2):
                raise ValueError("this pickle is damaged: its cuts and its counts do not match")
            vars(self)["_all_pairs"] = AllPairs(cuts, contiguous(sums), has_empty_cells)


class DeferredFields(PairFields):
    """Makes all five fields when anything looks at one, so an area alone costs no columns."""

    @classmethod
    def _deferred(cls, pairs: SomePairs | PlainCurve) -> Self:
        rows = cls.__new__(cls)
        vars(rows)["_some_pairs"] = pairs
        return rows

    def _unread_pairs(self) -> SomePairs | PlainCurve | None:
        stored = super().__dict__
        return stored.get("_some_pairs") if stored.keys().isdisjoint(FIELDS) else None

    if not TYPE_CHECKING:

        @property
        def __dict__(self) -> dict[str, Any]:
            # `vars`, copies and pickles come through here, so none of them meets a deferred field.
            stored = super().__dict__
            if pairs := stored.get("_some_pairs"):
                for name, column in zip(FIELDS, pairs.columns(), strict=True):
                    stored.setdefault(name, column)
                stored.pop("_some_pairs", None)
            return stored

        @__dict__.setter
        def __dict__(self, attributes: dict[str, Any]) -> None:
            vars(PairFields)["__dict__"].__set__(self, attributes)

        def __getattr__(self, name: str) -> Array:
            if name in FIELDS and name in vars(self):
                return vars(self)[name]
            return super().__getattr__(name)

        def __delattr__(self, name: str) -> None:
            vars(self)  # a field must be made before it can be deleted
            super().__delattr__(name)


FIELDS = tuple(field.name for field in fields(PairFields))


def _equal(first: FieldValues, second: FieldValues) -> bool:
    return all(map(np.array_equal, first, second))
