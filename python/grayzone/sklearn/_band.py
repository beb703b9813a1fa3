"""`BandClassifier`."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any, Self

import numpy as np

from grayzone._inputs.arrays import describe
from grayzone._inputs.direction import oriented
from grayzone._types import Array
from grayzone.rules._direction import WrongDirectionError
from grayzone.rules._rule import Rule
from grayzone.rules._select import band_by, require_rule
from grayzone.sklearn._base import AbstainingClassifier
from grayzone.table._table import rows_or_table


class BandClassifier(AbstainingClassifier):
    """A classifier of two classes that abstains within a band, tuned exactly on held-out scores.

    Parameters
    ----------
    estimator : classifier
    rule : grayzone.Rule
        Its fields are parameters too, as in ``rule__indet_frac``. One with a `confidence` needs
        ``cv="prefit"``, or one split with ``refit=False``.
    cv : int, float, splitter, iterable of splits, or "prefit"
        A number of stratified folds, whose scores are pooled, or the share of the rows to hold out
        once. With "prefit", the estimator is kept as it is, and `fit` must get new rows.
    response_method : {"auto", "predict_proba", "decision_function"}
        "auto" is the first of the two that the estimator has.
    pos_label : optional
        The positive class. It is needed unless the classes are 0 and 1, or -1 and 1.
    indeterminate_label : scalar
        What `predict` gives within the band. It must not be a class.
    refit : bool
        Whether to train on all the rows at the end. Otherwise the model of the one split is kept.
    n_jobs : int, optional
        How many folds to train at once.
    random_state : int, optional
        For the split, where `cv` is a share.

    Attributes
    ----------
    band_ : grayzone.Band
        On `score_samples`: the positive class's probability, or the decision function toward it.
    estimator_, classes_, pos_label_

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = np.arange(8.0)[:, None], ["no", "no", "no", "yes", "no", "yes", "yes", "yes"]
    >>> model, rule = LogisticRegression().fit(X, y), gz.Targets(sn=1, sp=1)
    >>> decider = BandClassifier(model, rule, cv="prefit", pos_label="yes").fit(X, y)
    >>> decider.predict([[0], [3.5], [7]]).tolist()
    ['no', -1, 'yes']
    """

    def __init__(
        self,
        estimator: Any,
        rule: Rule,
        cv: Any = 5,
        *,
        response_method: str = "auto",
        pos_label: Any = None,
        indeterminate_label: Any = -1,
        refit: bool = True,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator, self.rule, self.cv = estimator, rule, cv
        self.response_method, self.pos_label = response_method, pos_label
        self.indeterminate_label, self.refit = indeterminate_label, refit
        self.n_jobs, self.random_state = n_jobs, random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | dict(_fields_of(self.rule, "rule") if deep else ())

    def set_params(self, **params: Any) -> Self:
        others = {name: value for name, value in params.items() if not name.startswith("rule__")}
        return super().set_params(**others | {"rule": _changed(self.rule, "rule", params)})

    def score_samples(self, X: Any) -> Array:
        """Return the scores that `band_` applies to, which are high for the positive class."""
        return _scores(self._responses_to(X), self.classes_.tolist().index(self.pos_label_))

    def _is_guaranteed(self) -> bool:
        return require_rule(self.rule).needs_independent_rows

    def _check_classes(self, classes: Array) -> None:
        if len(classes) != 2:
            raise ValueError(
                f"Only binary classification is supported. There are {len(classes)} class(es), "
                f"{describe(classes)}; pass two, or for more use SelectiveClassifier"
            )
        self._positive_position(classes)

    def _positive_position(self, classes: Array) -> int:
        if self.pos_label is None and set(classes.tolist()) in ({0, 1}, {-1, 1}):
            return int(classes.argmax())
        if self.pos_label not in classes.tolist():
            raise ValueError(
                f"pos_label = {self.pos_label!r}; pass the positive one of {describe(classes)}"
            )
        return classes.tolist().index(self.pos_label)

    def _tuned(self, responses: Array, y: Array, weights: Any, classes: Array) -> dict[str, Any]:
        position = self._positive_position(classes)
        table = rows_or_table(None, y == classes[position], _scores(responses, position), weights)
        try:
            band = band_by(self.rule, table, low_is_positive=False)
        except WrongDirectionError as error:
            raise ValueError(
                f"the estimator ranks the held-out rows worse than chance, with an AUROC of "
                f"{error.auroc:.3f}; check that y is coded as it was in training, or pass a better "
                "estimator"
            ) from None
        return {"band_": band, "pos_label_": classes.tolist()[position]}

    def _decide(self, responses: Array) -> Array:
        position = self.classes_.tolist().index(self.pos_label_)
        return np.array([1 - position, position, 2])[
            self.band_.decide(_scores(responses, position))
        ]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _scores(responses: Array, position: int) -> Array:
    """High for the class at that position."""
    if responses.shape[1:] == (2,):
        return responses[:, position]
    return oriented(responses.ravel(), low_is_positive=position == 0)


def _fields_of(rule: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    is_rule = isinstance(rule, Rule)
    for field in fields(rule) if is_rule and is_dataclass(rule) else ():
        name, value = f"{prefix}__{field.name}", getattr(rule, field.name)
        if field.init:
            yield name, value
            yield from _fields_of(value, name)


def _changed(rule: Any, prefix: str, params: dict[str, Any]) -> Any:
    """A rule with the parameters under `prefix`. They are checked together, so set together."""
    rule, start = params.get(prefix, rule), f"{prefix}__"
    asked = {
        name.removeprefix(start).partition("__")[0] for name in params if name.startswith(start)
    }
    known = dict(_fields_of(rule, prefix))
    if unknown := {start + name for name in asked} - known.keys():
        raise ValueError(
            f"{prefix} = {rule!r} has no parameter {min(unknown)}; "
            + (f"pass one of {', '.join(known)}" if known else f"pass a whole {prefix}")
        )
    changes = {name: _changed(known[start + name], start + name, params) for name in asked}
    return replace(rule, **changes) if changes else rule
