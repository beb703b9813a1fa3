"""`Scorer`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import column_or_1d
from sklearn.utils.metadata_routing import MetadataRequest

from grayzone._band import Band
from grayzone._inputs.arrays import describe, require_same_rows
from grayzone._inputs.binary import as_row_weights
from grayzone.sklearn._band import BandClassifier
from grayzone.sklearn._base import AbstainingClassifier, positions_in
from grayzone.stats._of_cells import Cost, FScore, Mcc
from grayzone.stats._ratios import RATIOS, as_ratio
from grayzone.table._table import ScoreTable

_FOR_MANY_CLASSES = "accuracy", "indet_frac"


@dataclass(frozen=True)
class Scorer:
    """A statistic of a classifier's decisions, for the ``scoring`` of a search or a validation.

    As scikit-learn maximises, a cost, an indeterminate share and ``lr_neg`` are negated. 0/0 is
    NaN. Weights that are given are used.

    Parameters
    ----------
    statistic : str, or Cost, FScore or Mcc from `grayzone.stats`
        A name from `grayzone.cms_to_stats`. For a `SelectiveClassifier`: "accuracy", which is among
        its answers; "indet_frac"; or a `Cost` whose `fp` and `fn` are both that of an error.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = np.arange(8.0)[:, None], [0, 0, 0, 1, 0, 1, 1, 1]
    >>> decider = BandClassifier(LogisticRegression().fit(X, y), gz.Budget(0.3), "prefit").fit(X, y)
    >>> Scorer("sn")(decider, X, y), Scorer(gz.stats.Cost(fp=5, fn=5, indet=1))(decider, X, y)
    (1.0, -0.25)
    """

    statistic: str | Cost | FScore | Mcc

    def __post_init__(self) -> None:
        if not isinstance(self.statistic, Cost | FScore | Mcc):
            as_ratio(self.statistic)

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        decider, y, called = _decider_in(estimator), column_or_1d(y), estimator.predict(X)
        require_same_rows(y=y, predictions=called)
        weights = as_row_weights(sample_weight, y, name="sample_weight", rows_name="y")
        classes = decider.classes_.tolist()
        true, called = (positions_in(decider.classes_, each) for each in (y, called))
        if isinstance(decider, BandClassifier):
            if np.any(true == len(classes)):
                raise ValueError(f"y has {describe(y)}; pass the classifier's classes, {classes}")
            positive = classes.index(decider.pos_label_)
            labels, calls = true == positive, called == positive
        else:  # as if every row were negative, so that each error is a false positive
            self._require_for_many_classes()
            labels, calls = np.zeros(len(y), bool), called != true
        decisions = np.where(called < len(classes), calls, 2)
        if isinstance(self.statistic, str):
            ratio = RATIOS[self.statistic]
            with np.errstate(invalid="ignore", divide="ignore"):
                value = float(ratio.of(np.bincount(3 * labels + decisions, weights, 6)))
            return 0 - value if ratio.higher_is_better is False else value
        scores = np.array([0.0, 2.0, 1.0])[decisions]
        table = ScoreTable.from_rows(y_true=labels, y_score=scores, weights=weights)
        value = self.statistic.compute(table, Band(1, 2))
        return 0 - value if isinstance(self.statistic, Cost) else value

    def _require_for_many_classes(self) -> None:
        each = self.statistic
        is_one_cost = isinstance(each, Cost) and each.fp == each.fn and not each.prevalence
        if not (is_one_cost or each in _FOR_MANY_CLASSES):
            raise ValueError(
                f"statistic = {each!r} needs a positive class; for a SelectiveClassifier pass "
                "'accuracy', 'indet_frac', or a Cost with equal fp and fn"
            )

    def _accept_sample_weight(self) -> bool:
        """Without metadata routing, a search with several scorers asks each of them this."""
        return True

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=True)
        return request


def _decider_in(estimator: Any) -> AbstainingClassifier:
    inner = estimator
    while not isinstance(inner, AbstainingClassifier):
        if isinstance(inner, Pipeline):
            inner = inner.steps[-1][1]
        elif isinstance(inner, FrozenEstimator):
            inner = inner.estimator
        elif hasattr(inner, "best_estimator_"):
            inner = inner.best_estimator_
        else:
            raise ValueError(
                f"estimator = {estimator!r} never abstains; pass a BandClassifier or a "
                "SelectiveClassifier, or a pipeline or search that ends in one"
            )
    return inner
