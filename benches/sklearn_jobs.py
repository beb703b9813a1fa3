"""Tuning a scikit-learn classifier, beside scikit-learn's own search over 100 thresholds."""

from typing import Any

import grayzone as gz
from harness import Contest, scores


def prefit() -> Contest:
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.model_selection import TunedThresholdClassifierCV

    from grayzone.sklearn import BandClassifier

    def check(*tuned: Any) -> None:
        exact, on_grid = (balanced_accuracy_score(y, each.predict(X)) for each in tuned)
        assert on_grid <= exact < on_grid + 1e-3

    data = scores(100_000)
    X, y = data["y_score"][:, None], data["y_true"]
    model = LogisticRegression().fit(X, y)
    return Contest(
        "`BandClassifier` with `Youden`, on a prefit model and 100,000 rows",
        lambda: BandClassifier(model, gz.Youden(), cv="prefit").fit(X, y),
        "`TunedThresholdClassifierCV`",
        lambda: TunedThresholdClassifierCV(model, cv="prefit", refit=False).fit(X, y),
        check,
    )


CONTESTS = {"sklearn": prefit}
