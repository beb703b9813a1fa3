"""Fitting an estimator, and scoring rows that it was not trained on."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit, check_cv
from sklearn.utils import _safe_indexing, get_tags  # the first is public despite its name

from grayzone._inputs.scalars import as_share
from grayzone._types import Array

Split = tuple[Array, Array]


def splitter_of(cv: Any, y: Any, random_state: Any, *, is_guaranteed: bool) -> Any:
    if isinstance(cv, Real) and not isinstance(cv, Integral):
        # A guarantee needs independent rows, and stratifying fixes how many are positive.
        kind = ShuffleSplit if is_guaranteed else StratifiedShuffleSplit
        return kind(n_splits=1, test_size=as_share("cv", cv), random_state=random_state)
    return check_cv(cv, y, classifier=True)


def check_splits(splits: list[Split], *, refit: bool, is_guaranteed: bool) -> None:
    if not splits:
        raise ValueError("cv gave no split; pass a number of folds, a splitter or a list of splits")
    if is_guaranteed:
        (train, held_out), *others = splits
        if others or refit:
            raise ValueError(
                "a guarantee holds only for the model that was scored, and there are "
                f"{len(splits)} split(s) with refit={refit}; pass cv='prefit', or one split such "
                "as cv=0.3 with refit=False"
            )
        if len(np.setdiff1d(held_out, train)) < len(held_out):
            raise ValueError(
                "cv holds out rows that are repeated or also trained on, which voids a guarantee; "
                "pass a split into two separate parts"
            )
    if len(splits) > 1 and not refit:
        raise ValueError(
            f"refit=False needs one model to keep, and cv gave {len(splits)}; "
            "pass refit=True, or one split such as cv=0.3"
        )


def fitted_on(estimator: Any, X: Any, y: Array, parameters: Mapping[str, Any], train: Array) -> Any:
    """A fitted clone. Parameters with a value for each row are cut to the training rows."""

    def cut(value: Any) -> Any:
        is_listed = isinstance(value, list | tuple)
        rows = (len(value),) if is_listed else getattr(value, "shape", ())[:1]
        return _safe_indexing(value, train) if rows == (len(y),) else value

    own = {name: cut(value) for name, value in parameters.items()}
    return clone(estimator).fit(_rows_for(estimator, X, train, train), y[train], **own)


def held_out_responses(
    fit: Callable[[Array], Any], respond: Callable[[Any, Any], Array], X: Any, split: Split
) -> tuple[Any, Array]:
    """The model of one split, and its responses to the rows that it did not see."""
    train, held_out = split
    model = fit(train)
    return model, respond(model, _rows_for(model, X, held_out, train))


def _rows_for(estimator: Any, X: Any, rows: Array, train: Array) -> Any:
    """A precomputed kernel has a column for each training row."""
    part = _safe_indexing(X, rows)
    return _safe_indexing(part, train, axis=1) if get_tags(estimator).input_tags.pairwise else part
