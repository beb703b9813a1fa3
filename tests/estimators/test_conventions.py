"""scikit-learn's own checks of an estimator."""

import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import grayzone as gz
from grayzone.sklearn import BandClassifier, SelectiveClassifier

FORBID_ABSTAINING = {
    "check_classifiers_classes": "every prediction must be a class, and one class is -1",
    "check_classifiers_train": "every prediction must be the likeliest class",
}
FAULTY_IN_1_6 = {
    f"check_sample_weight_equivalence_on_{kind}_data": "it recodes each fit's labels differently"
    for kind in ("dense", "sparse")
    if sklearn.__version__.startswith("1.6.")
}


class GreaterIsPositive(BandClassifier):
    """The checks fit one estimator on several codings, such as 1 and 2, so no pos_label suits."""

    def _positive_position(self, classes):
        return 1


@parametrize_with_checks(
    [
        GreaterIsPositive(LogisticRegression(), gz.Budget(0.2), cv=2),
        SelectiveClassifier(LogisticRegression(), 0.9, cv=2),
    ],
    expected_failed_checks=lambda _: FORBID_ABSTAINING | FAULTY_IN_1_6,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
