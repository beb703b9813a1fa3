"""scikit-learn classifiers that may abstain, and scorers for them."""

from grayzone._messages import needs_extra as _needs_extra

with _needs_extra("sklearn", "grayzone.sklearn"):
    from grayzone.sklearn._band import BandClassifier
    from grayzone.sklearn._scorer import Scorer
    from grayzone.sklearn._selective import SelectiveClassifier

__all__ = ["BandClassifier", "Scorer", "SelectiveClassifier"]
