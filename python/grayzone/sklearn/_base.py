"""What the two classifiers share: held-out scores in, a tuned decision out."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import Bunch, column_or_1d, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from grayzone._inputs.arrays import describe
from grayzone._inputs.binary import as_row_weights
from grayzone._inputs.pairing import require_one_order
from grayzone._inputs.scalars import as_choice
from grayzone._types import Array, Floats
from grayzone.sklearn._callers import are_only_scores_wanted, require_decisions_kept
from grayzone.sklearn._held_out import check_splits, fitted_on, held_out_responses, splitter_of

_RESPONSES = "predict_proba", "decision_function"


def _estimator_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class AbstainingClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator, ABC):
    __metadata_request__fit: ClassVar = {"sample_weight": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    estimator: Any
    cv: Any
    response_method: str
    indeterminate_label: Any
    refit: bool
    n_jobs: int | None
    random_state: Any

    @abstractmethod
    def _is_guaranteed(self) -> bool:
        """It also checks the settings of the tuning, before any model is trained."""

    @abstractmethod
    def _check_classes(self, classes: Array) -> None: ...

    def _check_label(self, classes: Array) -> None:
        if np.ndim(self.indeterminate_label) or self.indeterminate_label in set(classes.tolist()):
            raise ValueError(
                f"indeterminate_label = {self.indeterminate_label!r} must be one value that is not "
                f"among the classes, {describe(classes)}; pass another, such as 'review'"
            )

    @abstractmethod
    def _tuned(self, responses: Array, y: Array, weights: Any, classes: Array) -> dict[str, Any]:
        """The fitted attributes. `responses` has a column for each class, or one for the last."""

    @abstractmethod
    def _decide(self, responses: Array) -> Array:
        """Each row's position in `classes_`, or the one after them for indeterminate."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Train the estimator, and tune on its scores for held-out rows.

        `sample_weight` weighs both the training and the tuning. With metadata routing, it and
        `params`, such as ``groups``, go to the estimator and the splitter that request them.
        """
        require_decisions_kept(type(self).__name__)
        require_one_order({"X": X, "y": y, "sample_weight": sample_weight})
        is_guaranteed, method = self._is_guaranteed(), self._response_name(self.estimator)
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None; pass labels")
        X, y = indexable(X, column_or_1d(y, warn=True))
        check_classification_targets(y)
        weights = as_row_weights(sample_weight, y, name="sample_weight", rows_name="y")
        if is_prefit := _is_prefit(self.cv):
            check_is_fitted(self.estimator)
        classes = np.asarray(self.estimator.classes_) if is_prefit else np.unique(y)
        if is_tuned := not are_only_scores_wanted():
            self._check_classes(classes)
            self._check_label(classes)
        respond = partial(_responses, method, classes)
        if is_guaranteed and params.get("groups") is not None:
            raise ValueError("a guarantee holds only for independent rows; remove it or groups")
        routed = self._routed(params, weights)
        if is_prefit:
            if not (is_known := np.isin(y, classes)).all():
                raise ValueError(
                    f"y has {describe(y[~is_known])}, and the estimator's classes are "
                    f"{describe(classes)}; pass labels as it was trained on them"
                )
            model, responses = self.estimator, respond(self.estimator, X)
        else:
            model, responses, rows = self._cross_fitted(X, y, routed, respond, is_guaranteed)
            y, weights = y[rows], None if weights is None else weights[rows]
        # Nothing is set until all has gone well, so a failed fit leaves an earlier one whole.
        fitted = self._tuned(responses, y, weights, classes) if is_tuned else {}
        for name, value in fitted.items():
            setattr(self, name, value)
        self.estimator_, self.classes_, self._method = model, classes, method
        return self

    def _cross_fitted(
        self, X: Any, y: Array, routed: Any, respond: Any, is_guaranteed: bool
    ) -> tuple[Any, Array, Array]:
        """The model to keep, the pooled responses to held-out rows, and which rows those are."""
        splitter = splitter_of(self.cv, y, self.random_state, is_guaranteed=is_guaranteed)
        positions = np.arange(len(y))
        found = splitter.split(X, y, **routed.splitter.split)
        splits = [(positions[train], positions[held_out]) for train, held_out in found]
        check_splits(splits, refit=self.refit, is_guaranteed=is_guaranteed)
        fit = partial(fitted_on, self.estimator, X, y, routed.estimator.fit)
        jobs = (delayed(held_out_responses)(fit, respond, X, split) for split in splits)
        responses = []
        for model, part in Parallel(n_jobs=self.n_jobs, return_as="generator")(jobs):  # noqa: B007
            responses.append(part)
        if self.refit:
            model = clone(self.estimator).fit(X, y, **routed.estimator.fit)
        return model, np.concatenate(responses), np.concatenate([rows for _, rows in splits])

    def _routed(self, params: dict[str, Any], weights: Floats | None) -> Any:
        weighted = {} if weights is None else {"sample_weight": weights}
        if get_config()["enable_metadata_routing"]:
            return process_routing(self, "fit", **params, **weighted)
        remedy = "call sklearn.set_config(enable_metadata_routing=True)"
        if params:
            raise ValueError(f"fit got {', '.join(params)}; to pass such metadata on, {remedy}")
        trains = not _is_prefit(self.cv)
        if weighted and trains and not has_fit_parameter(self.estimator, "sample_weight"):
            raise ValueError(
                f"{type(self.estimator).__name__}.fit takes no sample_weight; to say which of its "
                f"steps get it, or to weigh the tuning alone, {remedy}"
            )
        return Bunch(estimator=Bunch(fit=weighted), splitter=Bunch(split={}))

    def get_metadata_routing(self) -> Any:
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        if not _is_prefit(self.cv):
            router.add(estimator=self.estimator, method_mapping=_from_fit_to("fit"))
            router.add(splitter=self.cv, method_mapping=_from_fit_to("split"))
        return router

    def _response_name(self, estimator: Any) -> str:
        wanted = as_choice("response_method", self.response_method, ("auto", *_RESPONSES))
        names = _RESPONSES if wanted == "auto" else (wanted,)
        for name in names:
            if hasattr(estimator, name):
                return name
        raise ValueError(
            f"estimator = {estimator!r} has no {' or '.join(names)}; pass a classifier that gives "
            "scores, or another response_method"
        )

    def _responses_to(self, X: Any) -> Array:
        check_is_fitted(self, "estimator_")
        return _responses(self._method, self.classes_, self.estimator_, X)

    def predict(self, X: Any) -> Array:
        """Return a class, or `indeterminate_label`, for each row.

        Where one is text and the other is not, the array holds objects.
        """
        positions, label = self._decide(self._responses_to(X)), np.array([self.indeterminate_label])
        self._check_label(self.classes_)
        are_alike = (self.classes_.dtype.kind in "US") == (label.dtype.kind in "US")
        return np.concatenate([self.classes_, label], dtype=None if are_alike else object)[
            positions
        ]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of all rows that are called rightly. `Scorer` can value abstaining."""
        called, true = (
            self._decide(self._responses_to(X)),
            positions_in(self.classes_, column_or_1d(y)),
        )
        return float(
            np.average((called == true) & (true < len(self.classes_)), weights=sample_weight)
        )

    def _scorer(self) -> Any:
        check_is_fitted(self, "estimator_")
        require_decisions_kept(type(self).__name__)
        return self.estimator_

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: Any) -> Array:
        """Return the estimator's."""
        return self._scorer().predict_proba(X)

    @available_if(_estimator_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> Array:
        """Return the estimator's."""
        return self._scorer().predict_log_proba(X)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, X: Any) -> Array:
        """Return the estimator's."""
        return self._scorer().decision_function(X)

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = copy.copy(get_tags(self.estimator).input_tags)
        return tags


def positions_in(classes: Array, labels: Array) -> Array:
    """A label that is no class comes after them all. NumPy could not compare one such as pd.NA."""
    known = {label: position for position, label in enumerate(classes.tolist())}
    return np.array([known.get(label, len(known)) for label in labels.tolist()], np.intp)


def _is_prefit(cv: Any) -> bool:
    return isinstance(cv, str) and cv == "prefit"


def _from_fit_to(method: str) -> Any:
    return MethodMapping().add(caller="fit", callee=method)


def _responses(method: str, classes: Array, model: Any, X: Any) -> Array:
    if not np.array_equal(model.classes_, classes):
        raise ValueError(
            f"a model was trained on the classes {describe(model.classes_)} and not on all of "
            f"{describe(classes)}; pass a cv that leaves each class in every training part"
        )
    return np.asarray(getattr(model, method)(X))
