"""scikit-learn's own checks of an estimator."""

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import grayzone as gz
from grayzone.sklearn import BandClassifier, SelectiveClassifier

FORBID_ABSTAINING = {
    "check_classifiers_classes": "every prediction must be a class, and one class is -1",
    "check_classifiers_train": "every prediction must be the likeliest class",
}


@pytest.mark.filterwarnings("ignore:as in scikit-learn")
@parametrize_with_checks(
    [
        BandClassifier(LogisticRegression(), gz.Budget(0.2), cv=2),
        SelectiveClassifier(LogisticRegression(), 0.9, cv=2),
    ],
    expected_failed_checks=lambda _: FORBID_ABSTAINING,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
