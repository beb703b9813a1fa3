"""`SelectiveClassifier`."""

from typing import Any

import numpy as np

from grayzone._inputs.arrays import as_ordered, describe
from grayzone._inputs.scalars import as_confidence, as_share
from grayzone._types import Array
from grayzone.abstention._curve import as_risk
from grayzone.abstention._threshold import select_threshold
from grayzone.sklearn._base import AbstainingClassifier


class SelectiveClassifier(AbstainingClassifier):
    """A classifier of any number of classes that abstains where it is too unsure.

    Parameters
    ----------
    estimator : classifier
    risk : float
        The greatest share of the answers that may be wrong. It answers as often as that allows.
    cv
        As for `BandClassifier`.
    confidence : float, optional
        The probability with which the risk must hold in the population. It needs ``cv="prefit"``,
        or one split with ``refit=False``.
    response_method, indeterminate_label, refit, n_jobs, random_state
        As for `BandClassifier`.

    Attributes
    ----------
    threshold_ : float
        On `score_samples`: the top probability, or the top class's lead in the decision function.
    estimator_, classes_

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> SelectiveClassifier(GaussianNB(), risk=0.01).fit(X, y).predict(X[[0, 52, 100]])
    array([ 0, -1,  2])
    """

    def __init__(
        self,
        estimator: Any,
        risk: float,
        cv: Any = 5,
        *,
        confidence: float | None = None,
        response_method: str = "auto",
        indeterminate_label: Any = -1,
        refit: bool = True,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator, self.risk, self.cv = estimator, risk, cv
        self.confidence, self.response_method = confidence, response_method
        self.indeterminate_label, self.refit = indeterminate_label, refit
        self.n_jobs, self.random_state = n_jobs, random_state

    def score_samples(self, X: Any) -> Array:
        """Return the scores that `threshold_` applies to."""
        return _scores_and_top(self._responses_to(X), self._method, len(self.classes_))[0]

    def _is_guaranteed(self) -> bool:
        as_risk(as_share("risk", self.risk, ends=self.confidence is None), are_losses_binary=True)
        return self.confidence is not None and as_confidence(self.confidence) > 0

    def _check_classes(self, classes: Array) -> None:
        if len(classes) < 2:
            raise ValueError(f"y has only one class, {describe(classes)}; pass two or more")
        settings = self.estimator.get_params().items()
        if (
            len(classes) > 2
            and self._response_name(self.estimator) == "decision_function"
            and any(
                name.endswith("decision_function_shape") and value == "ovo"
                for name, value in settings
            )
        ):
            raise ValueError("decision_function_shape = 'ovo' scores pairs of classes; pass 'ovr'")

    def _tuned(self, responses: Array, y: Array, weights: Any, classes: Array) -> dict[str, Any]:
        scores, top = _scores_and_top(responses, self._response_name(self.estimator), len(classes))
        threshold = select_threshold(
            score=scores,
            loss=classes[top] != y,
            risk=self.risk,
            confidence=self.confidence,
            weights=weights,
        )
        return {"threshold_": threshold}

    def _decide(self, responses: Array) -> Array:
        scores, top = _scores_and_top(responses, self._method, len(self.classes_))
        return np.where(scores >= self.threshold_, top, len(self.classes_))


def _scores_and_top(responses: Array, method: str, classes: int) -> tuple[Array, Array]:
    values = as_ordered(method, responses).astype(np.float64).reshape(len(responses), -1)
    if values.shape[1] == 1:
        return np.abs(values[:, 0]), (values[:, 0] > 0).astype(np.intp)
    if values.shape[1] != classes:
        raise ValueError(
            f"{method} gave {values.shape[1]} columns for {classes} classes; pass an estimator "
            "that gives one for each"
        )
    second, first = np.partition(values, -2, axis=1)[:, -2:].T
    return first if method == "predict_proba" else first - second, values.argmax(axis=1)
