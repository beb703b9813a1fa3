"""`ScoreTable`, and the way in for rows or a table."""

import math
import os
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from grayzone import _core
from grayzone._band import Band
from grayzone._inputs.binary import LabelledRows, as_labelled_rows, as_thresholds
from grayzone._inputs.pairing import computed_together
from grayzone._inputs.scalars import as_count
from grayzone._messages import warn
from grayzone._types import Array, Floats
from grayzone.table._chunks import count_chunks, count_columns
from grayzone.table._contents import Contents, tabulate
from grayzone.table._grid import MOST_BITS, Grid
from grayzone.table._storage import from_arrays, read_table, to_arrays, write_table
from grayzone.table._sums import PendingSum

NO_PAIRING = "a ScoreTable does not know which scores came from one row or one patient"
_DEFAULT_BITS = 14
_MOST_AUROC_CHANGE = 1e-3


class ScoreTable:
    """Each class's weight at each distinct score. Pass it as ``table=`` in place of the rows.

    Make one with `from_rows`, `from_chunks` or `load`. It is immutable. Tables add, with ``+`` or
    ``sum``, and the sum is the table of all their rows. Only fractional weights add any rounding. A
    table has no clusters, strata or pairing.

    Examples
    --------
    >>> monday = gz.ScoreTable.from_rows(y_true=[0, 0, 1], y_score=[1, 2, 2])
    >>> tuesday = gz.ScoreTable.from_rows(y_true=[1, 0], y_score=[3, 1])
    >>> monday + tuesday
    ScoreTable(5 rows, 3 scores)
    >>> gz.select_band(gz.Targets(sn=1, sp=1), table=monday + tuesday)
    Band(lower=1.5, upper=2.5)
    """

    __slots__ = ("_sum",)

    def __init__(self, contents: Contents) -> None:
        if not isinstance(contents, Contents):
            raise TypeError("make a ScoreTable with ScoreTable.from_rows or ScoreTable.load")
        self._sum = PendingSum(contents)

    @property
    def _contents(self) -> Contents:
        self._sum = self._sum.merged()
        return self._sum.total

    @classmethod
    def from_rows(
        cls, *, y_true: ArrayLike, y_score: ArrayLike, weights: ArrayLike | None = None
    ) -> "ScoreTable":
        """Sort and count labelled scores, in O(n log n).

        Parameters
        ----------
        y_true, y_score, weights : array_like
            Labels of 0 and 1, scores, and how much each row counts. A part of the data may have one
            class, or no rows. Dask arrays and series are counted on Dask's workers.

        Examples
        --------
        >>> gz.ScoreTable.from_rows(y_true=[0, 0, 1], y_score=[1, 1, 2], weights=[1, 2, 4])
        ScoreTable(3 weighted rows, 2 scores)
        """
        return cls(count_columns(_given(y_true, y_score, weights), None))

    @classmethod
    def from_chunks(
        cls,
        chunks: Any,
        *,
        y_true: Hashable = "y_true",
        y_score: Hashable = "y_score",
        weights: Hashable | None = None,
        bits: int | None = None,
        keep: Band | Sequence[Band] | ArrayLike = (),
        probabilities: bool = True,
    ) -> "ScoreTable":
        """Count rows that do not fit in memory, a chunk at a time.

        How the rows are split changes only the rounding of fractional weights.

        Parameters
        ----------
        chunks : iterable, dask.dataframe.DataFrame, or dict of Dask arrays
            Each item is a DataFrame, an Arrow batch, or a dict or tuple of columns. Dask's are
            counted and added on its workers.
        y_true, y_score, weights : str or int
            The names of the columns, or their positions in a tuple.
        bits, keep, probabilities
            As in `coarsen`, for each chunk. Without `bits`, the table grows with the number of
            distinct scores.

        Examples
        --------
        >>> days = ({"fraud": [0, 1], "risk": [0.1, day / 10]} for day in range(2, 9))
        >>> gz.ScoreTable.from_chunks(days, y_true="fraud", y_score="risk", bits=14)
        ScoreTable(14 rows, 8 scores of 14 bits)
        """
        kept = tuple(sorted(_as_kept(keep)))
        if bits is None and kept:
            raise ValueError("keep is for a coarse table; pass bits too")
        grid = None
        if bits is not None:
            grid = Grid(as_count("bits", bits, 1, MOST_BITS), bool(probabilities), kept)
        return cls(count_chunks(chunks, _given(y_true, y_score, weights), grid))

    @property
    def scores(self) -> Floats:
        """The distinct scores that carry weight, rising."""
        return _read_only(self._contents.scores)

    @property
    def negatives(self) -> Floats:
        """The weight of the negatives at each score."""
        return _read_only(self._contents.weights[:, 0] * self._contents.unit)

    @property
    def positives(self) -> Floats:
        """The weight of the positives at each score."""
        return _read_only(self._contents.weights[:, 1] * self._contents.unit)

    @property
    def thresholds(self) -> Array:
        """A threshold for each way to split the scores, rising. Number k has k scores below it."""
        return _read_only(self._contents.thresholds())

    @property
    def num_rows(self) -> int:
        """The number of rows that had weight. A row with a soft label counts once in each class."""
        contents = self._contents
        return int((contents.weighted.rows if contents.weighted else contents.totals).sum())

    @property
    def bits(self) -> int | None:
        """The significant bits that `coarsen` kept, or None if the scores are exact."""
        return self._contents.grid.bits if self._contents.grid else None

    def coarsen(
        self,
        bits: int | None = None,
        *,
        keep: Band | Sequence[Band] | ArrayLike = (),
        probabilities: bool = True,
    ) -> "ScoreTable":
        """Round each score down to a fixed grid, so that the table stays small as the rows grow.

        Coarsening and adding commute. A threshold that is chosen from the result lies on the grid,
        so its counts are exact for the original rows. A table that is coarse already keeps its
        `keep` and `probabilities`.

        Parameters
        ----------
        bits : int, optional
            The significant bits to keep, from 1 to 52. The default is 14, and is an error if that
            moves the AUROC by more than 0.001.
        keep : Band, or list of bands or numbers
            Thresholds that are known beforehand. They join the grid, and so stay exact.
        probabilities : bool
            For a score from 0.5 to 1, round its distance from 1. With False, a
            confident model's 0.99999 and 0.999999 become one score.

        Examples
        --------
        >>> table = gz.ScoreTable.from_rows(y_true=[0, 1, 1], y_score=[8.5, 9.5, 15.5])
        >>> table.coarsen(3).scores
        array([ 8., 14.])
        >>> table.coarsen(3, keep=gz.Band(9, 15)).scores
        array([ 8.,  9., 15.])
        """
        count = _DEFAULT_BITS if bits is None else as_count("bits", bits, 1, MOST_BITS)
        present, kept, is_fine = self._contents.grid, _as_kept(keep), bool(probabilities)
        if present:
            if lost := [each for each in sorted(kept) if not present.holds(each)]:
                raise ValueError(
                    f"keep holds {lost[0]}, which this coarse table has already rounded away; "
                    "pass keep when the table is first coarsened"
                )
            count, kept = min(count, present.bits), kept | set(present.kept)
            is_fine = present.is_fine_near_one
        coarse = self._contents.coarsened(Grid(count, is_fine, tuple(sorted(kept))))
        if bits is None and coarse.totals.all():
            before, after = _core.auroc(self._contents.sums), _core.auroc(coarse.sums)
            if abs(after - before) > _MOST_AUROC_CHANGE:
                raise ValueError(
                    f"the scores lie so close together that {count} bits would move the AUROC from "
                    f"{before:.3f} to {after:.3f}; pass more bits, such as bits=30"
                )
        return ScoreTable(coarse)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a NumPy ``.npz`` archive, with no pickle in it. It appears whole or not at all.

        Examples
        --------
        >>> table = gz.ScoreTable.from_rows(y_true=[0, 1], y_score=[1, 2])
        >>> table.save("table.npz")
        >>> gz.ScoreTable.load("table.npz") == table
        True
        """
        write_table(self._contents, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "ScoreTable":
        """Read a file that `save` wrote.

        Examples
        --------
        >>> gz.ScoreTable.from_rows(y_true=[0, 1], y_score=[1, 2]).coarsen().save("table.npz")
        >>> gz.ScoreTable.load("table.npz")
        ScoreTable(2 rows, 2 scores of 14 bits)
        """
        return cls(read_table(path))

    def __add__(self, other: "ScoreTable") -> "ScoreTable":
        if not isinstance(other, ScoreTable):
            return NotImplemented
        tables = self._sum.total, other._contents
        if len({each.grid for each in tables if each.grid and len(each.scores)}) > 1:
            warn(
                f"{self} and {other} have different grids, so their sum keeps only the values that "
                "both have; coarsen every part in the same way"
            )
        total = ScoreTable(self._sum.total)
        total._sum = self._sum.plus(other._contents)
        return total

    def __radd__(self, other: int) -> "ScoreTable":
        return self if type(other) is int and other == 0 else NotImplemented  # `sum` starts at 0

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ScoreTable):
            return NotImplemented
        a, b = self._contents, other._contents
        kinds = [(each.score_type, each.grid, each.has_soft_labels) for each in (a, b)]
        mine, theirs = ((each.scores, *each.tallies.times(each.unit)) for each in (a, b))
        return kinds[0] == kinds[1] and all(map(np.array_equal, mine, theirs))

    def __repr__(self) -> str:
        rows = f"{self.num_rows:,} {'weighted ' if self._contents.weighted else ''}rows"
        bits = ""
        if grid := self._contents.grid:
            bits = f" of {grid.bits} bits" + ", not fine near 1" * (not grid.is_fine_near_one)
            bits += f", {len(grid.kept)} kept" * bool(grid.kept)
        return f"ScoreTable({rows}, {len(self.scores):,} scores{bits})"

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise TypeError("it is a ScoreTable, which goes in as table=")

    def __getstate__(self) -> dict[str, Array]:
        return to_arrays(self._contents)

    def __setstate__(self, state: Mapping[str, Array]) -> None:
        self._sum = PendingSum(from_arrays(state))


def _given(y_true: Any, y_score: Any, weights: Any) -> dict[str, Any]:
    return {"y_true": y_true, "y_score": y_score} | (
        {} if weights is None else {"weights": weights}
    )


def _as_kept(keep: Any) -> set[float]:
    parts = keep if isinstance(keep, Sequence) and not isinstance(keep, str) else [keep]
    arrays = [as_thresholds("keep", _starts_of(p) if isinstance(p, Band) else p) for p in parts]
    return {
        value + 0.0 for array in arrays for value in array.ravel().tolist() if math.isfinite(value)
    }


def _starts_of(band: Band) -> list[float]:
    """The least score of the middle zone, and that of the highest."""
    ends = [band.lower, band.upper]
    if band.low_is_positive:  # its thresholds are the greatest scores of the zones below
        return [math.nextafter(end, math.inf) for end in ends if math.isfinite(end)]
    return ends


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def contents_of(table: Any) -> Contents:
    """The contents of a table that a user passed, which must have rows."""
    if not isinstance(table, ScoreTable):
        raise ValueError(
            f"table has type {type(table).__name__}; pass a grayzone.ScoreTable, from its from_rows"
        )
    if not len(table._contents.scores):
        raise ValueError("table has no rows; add a table that has some")
    return table._contents


def given_table(table: Any, weights: Any, **columns: Any) -> Contents | None:
    """The table, or None where the rows were passed. Exactly one of the two must be there."""
    if table is None:
        if absent := [name for name, column in columns.items() if column is None]:
            raise ValueError(f"{absent[0]} is missing; pass {' and '.join(columns)}, or table")
        return None
    if extra := [name for name, v in (columns | {"weights": weights}).items() if v is not None]:
        raise ValueError(f"table stands for the rows; pass it without {extra[0]}")
    return contents_of(table)


def rows_or_table(
    table: Any, y_true: Any, y_score: Any, weights: Any, low_is_positive: bool = False
) -> Contents:
    """The table of the oriented scores."""
    given = checked_source(table, y_true, y_score, weights, low_is_positive)
    return given if isinstance(given, Contents) else tabulate(given)


def checked_source(
    table: Any, y_true: Any, y_score: Any, weights: Any, low_is_positive: bool = False
) -> Contents | LabelledRows:
    if given := given_table(table, weights, y_true=y_true, y_score=y_score):
        return given.oriented(low_is_positive)
    rows = computed_together({"y_true": y_true, "y_score": y_score, "weights": weights})
    return as_labelled_rows(**rows, low_is_positive=low_is_positive)


def require_both_classes(contents: Contents, purpose: str) -> None:
    if not contents.totals.all():
        raise ValueError(
            f"y_true is {int(contents.totals[1] > 0)} in every row that counts; "
            f"{purpose} needs both classes"
        )


def require_hard_labels(contents: Contents) -> None:
    if contents.has_soft_labels:
        raise ValueError("table was made from labels between 0 and 1; here they must be 0 or 1")


def require_probabilities(contents: Contents, purpose: str) -> None:
    for score in contents.scores[[0, -1]]:
        if not 0 <= score <= 1:
            raise ValueError(
                f"{purpose} needs probabilities, but a score is {score}; "
                "pass values from 0 to 1, after a sigmoid if these are logits"
            )
