"""Which columns are wanted of a file, and where they are in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from grayzone._messages import OptionError
from grayzone.files._dialect import Dialect
from grayzone.files._names import positions_of, quoted
from grayzone.files._parts import Part

_PATH = re.compile(r"(?:\[\d{1,9}\]|\.[^.\[]+)+")


@dataclass(frozen=True)
class Request:
    wanted: Sequence[str]
    dialect: Dialect = field(default_factory=Dialect)
    has_own_weights: bool = False
    """Whether the caller has named a column of weights or counts, which overrides the file's."""
    keeps_rows: bool = False
    """Whether each row is to come once, with none left out as totals or repeated for its weight."""
    copies_rows: bool = False
    """Whether each batch is to have its `copy` too. It needs `keeps_rows`."""

    def positions(self, part: Part, names: Sequence[str], hint: str = "") -> dict[str, list[int]]:
        """Of the wanted columns, less those that only the part's folders give.

        A name has several if the file repeats it. `hint` ends the error for one that it lacks.
        """
        found, of_folders = {}, list(part.partition)
        for name in self.wanted:
            if positions := positions_of(name, names, part.name):
                found[name] = positions
            elif not (positions_of(name, of_folders, part.name) and any(names)):
                choices = f"choose from {quoted([*filter(None, names), *of_folders], 60)}"
                raise OptionError(
                    "{part} has no column {name!r}; {choices}" + hint,
                    part=part.name,
                    name=name,
                    choices=choices if names else "it is empty",
                )
        if not found:
            raise ValueError(
                f"{part.name} has none of the columns {quoted(self.wanted)}; at least one must be "
                "in the file, and not only in a folder's name"
            )
        return found

    def paths(self, part: Part, names: Sequence[str]) -> dict[str, tuple[str, list[str | int]]]:
        """For a typed file: each wanted name's column, and the steps into it, as in "p[1]"."""
        split = {name: as_path(name, names, part) for name in self.wanted}
        roots = replace(self, wanted=[root for root, _ in split.values()]).positions(part, names)
        for root, positions in roots.items():
            if positions[1:]:
                raise ValueError(
                    f"{part.name} has {len(positions)} columns named {root!r}; rename all but one"
                )
        return {
            k: (names[roots[root][0]], steps) for k, (root, steps) in split.items() if root in roots
        }


def as_path(name: str, names: Sequence[str], part: Part) -> tuple[str, list[str | int]]:
    """The longest start of the name that is a column, and the steps that the rest spells."""
    for end in [len(name), *(k for k in range(len(name) - 1, 0, -1) if _PATH.fullmatch(name, k))]:
        if positions_of(name[:end], names, part.name):
            steps = re.findall(r"\[(\d+)\]|\.([^.\[]+)", name[end:])
            return name[:end], [int(place) if place else key for place, key in steps]
    return name, []
