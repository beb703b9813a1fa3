"""Columns whose cells are lists or records. A name such as "p[1]" or "p.toxic" picks a value."""

from collections.abc import Sequence
from typing import Any, NoReturn

import pyarrow as pa
import pyarrow.compute as pc

from grayzone.files._batch import Column
from grayzone.files._names import quoted


def picked(array: Any, steps: Sequence[str | int], name: str, source: str) -> Column:
    """A list that is too short gives an empty cell."""
    for step in steps:
        if isinstance(step, int) and hasattr(array.type, "value_field"):
            is_long = pc.greater(pc.list_value_length(array), step)
            array = pc.list_element(pc.if_else(is_long, array, None), step)
        elif pa.types.is_struct(array.type) and step in [each.name for each in array.type]:
            array = pc.struct_field(array, [step])
        elif pa.types.is_map(array.type) and isinstance(step, str):
            array = pc.map_lookup(array, step, "first")
        else:
            raise ValueError(
                f"{source} has no {name!r}, as its cells are {array.type}; check the name"
            )
    if pa.types.is_nested(array.type) and array.null_count < len(array):
        refuse_nested(name, array.drop_null()[0].as_py(), source)
    return Column.of_arrow(array)


def refuse_nested(name: str, cell: Any, source: str) -> NoReturn:
    if cell and isinstance(cell, list) and isinstance(cell[0], tuple):  # one of Arrow's maps
        cell = dict(cell)
    steps = (
        [f".{key}" for key in cell]
        if isinstance(cell, dict)
        else [f"[{k}]" for k in range(len(cell) or 1)]
    )
    choices = quoted([name + step for step in steps])
    raise ValueError(
        f"{source}, column {name!r} has several values in a cell; name one of {choices}"
    )
