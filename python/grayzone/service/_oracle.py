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
_EITHER_PAIRING = ".loc[rows] if that index has positions in the pool, or else its .to_numpy()"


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
        self._take({as_count("a key of known", k, 0, rows - 1): v for k, v in known.items()})

    @property
    def asked(self) -> Array:
        return self.codes != _UNKNOWN

    def codes_of(self, rows: Array) -> Array:
        """The rows may repeat, and may have been asked before."""
        new = np.unique(rows[self.codes[rows] == _UNKNOWN])
        for start in range(0, len(new), self._batch_size):
            batch = new[start : start + self._batch_size]
            answers = dict(zip(batch.tolist(), self._labels_of(batch), strict=True))
            self._take(answers)
            self._bar.update(len(batch))
        return self.codes[rows]

    def _labels_of(self, rows: Array) -> Sequence[Any]:
        returned = self._ask(rows.copy())
        # NumPy would turn a list of numbers and text into text.
        as_objects = np.array(returned, object) if isinstance(returned, list | tuple) else returned
        labels = to_numpy("what oracle returned", as_objects)
        if labels.size != len(rows) or returned is None:
            found = f"{labels.size} values" if labels.ndim else f"a {type(returned).__name__}"
            fault = f"oracle returned {found} for {len(rows)} rows; return one label for each"
            raise _refusal(f"{fault}, in a list or an array", rows, returned)
        if _is_shuffled(returned, rows):
            fault = "oracle returned a Series whose index has the rows in another order"
            raise _refusal(f"{fault}; return its {_EITHER_PAIRING}", rows, returned)
        return [each.item() if hasattr(each, "item") else each for each in labels.ravel().tolist()]

    def _take(self, answers: Mapping[int, Any]) -> None:
        """A label that is no class stays out of `known`, so that its row is asked again."""
        unfit = {k: v for k, v in answers.items() if not (np.isscalar(v) and v in self._code_of)}
        for row in answers.keys() - unfit.keys():
            self._known[row], self.codes[row] = answers[row], self._code_of[answers[row]]
        if unfit:
            row, label = next(iter(unfit.items()))
            or_remove = ", or remove that row from known" if row in self._known else ""
            raise _refusal(
                f"the oracle's label for row {row} is {label!r}, which is not among "
                f"{describe(self._classes)}; {self._remedy}{or_remove}",
                list(unfit),
                list(unfit.values()),
            )


def _refusal(message: str, rows: Any, labels: Any) -> ValueError:
    error = ValueError(f"{message}. The refused rows and their labels are in this error's `unused`")
    error.unused = rows, labels  # type: ignore[attr-defined]
    return error


def _is_shuffled(returned: Any, rows: Array) -> bool:
    """Whether it is a Series that has these rows as its index, in another order."""
    index: Any = getattr(returned, "index", None)
    if not hasattr(index, "sort_values"):
        return False
    return not np.array_equal(index, rows) and set(index) == set(rows.tolist())


@contextmanager
def keeping_answers(known: Known, seed: int) -> Iterator[None]:
    """Whatever stops the work, even Ctrl-C, carries the answers that were paid for."""
    try:
        yield
    except BaseException as error:
        error.known = known  # type: ignore[attr-defined]
        error.rng = seed  # type: ignore[attr-defined]
        if known:
            error.add_note(
                f"The oracle's {len(known):,} answers so far are in this error's `known`. Pass "
                f"them as known=, with rng={seed}, to go on without asking for them again."
            )
        raise
