"""Asking an oracle for labels: in batches, once for each row, and never losing an answer."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from grayzone._inputs.arrays import describe, to_numpy
from grayzone._inputs.scalars import as_count
from grayzone._types import Array

Ask = Callable[[Array], Any]
Known = MutableMapping[int, Any]
_UNKNOWN = -1


class Oracle:
    """Labels are held as *codes*: their positions among the classes."""

    def __init__(
        self,
        ask: Ask,
        known: Known,
        rows: int,
        classes: Array,
        remedy: str,
        batch_size: int,
        bar: Any,
    ) -> None:
        """`remedy` is for a label that is none of the classes."""
        self._ask, self._known, self._classes, self._remedy = ask, known, classes, remedy
        self._code_of = {label: code for code, label in enumerate(classes.tolist())}
        self._batch_size, self._bar = batch_size, bar
        self.codes = np.full(rows, _UNKNOWN)
        self._take({as_count("a row in known", k, 0, rows - 1): v for k, v in known.items()})

    @property
    def asked(self) -> Array:
        return self.codes != _UNKNOWN

    def codes_of(self, rows: Array) -> Array:
        """The rows may repeat, and may have been asked before."""
        new = np.unique(rows[self.codes[rows] == _UNKNOWN])
        for start in range(0, len(new), self._batch_size):
            batch = new[start : start + self._batch_size]
            answers = dict(zip(batch.tolist(), self._labels_of(batch), strict=True))
            self._known.update(answers)
            self._take(answers)
            self._bar.update(len(batch))
        return self.codes[rows]

    def _labels_of(self, rows: Array) -> Sequence[Any]:
        returned = self._ask(rows.copy())
        # NumPy would turn a list of numbers and text into text.
        as_objects = np.array(returned, object) if isinstance(returned, list | tuple) else returned
        labels = to_numpy("what oracle returned", as_objects)
        if labels.size != len(rows) or returned is None:
            error = ValueError(
                f"oracle returned shape {labels.shape} for {len(rows)} rows; return one label for "
                "each. This error's `unused` has those rows and what was returned"
            )
            error.unused = rows, returned  # type: ignore[attr-defined]
            raise error
        return [each.item() if hasattr(each, "item") else each for each in labels.ravel().tolist()]

    def _take(self, answers: Mapping[int, Any]) -> None:
        for row, label in answers.items():
            if not (np.isscalar(label) and label in self._code_of):
                raise ValueError(
                    f"the oracle's label for row {row} is {label!r}, which is not among "
                    f"{describe(self._classes)}; {self._remedy}, or correct known[{row}]"
                )
            self.codes[row] = self._code_of[label]


@contextmanager
def keeping_answers(known: Known) -> Iterator[None]:
    """Whatever stops the work, even Ctrl-C, carries the answers that were paid for."""
    try:
        yield
    except BaseException as error:
        error.known = known  # type: ignore[attr-defined]
        error.add_note(
            f"The oracle's {len(known):,} answers so far are in this error's `known`. Pass them as "
            "known=, with the same rng, to go on without asking for them again."
        )
        raise
