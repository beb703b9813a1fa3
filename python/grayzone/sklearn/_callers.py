"""Which of scikit-learn's tools is calling a classifier. Only the call stack can tell."""

import inspect
import traceback

_DECIDE_BY_THEMSELVES = (
    "sklearn.calibration",
    "sklearn.ensemble",
    "sklearn.model_selection._classification_threshold",
    "sklearn.multiclass",
    "sklearn.semi_supervised",
)
"""Their classifiers read the scores of the ones that they wrap, and never ask for decisions."""


def require_decisions_kept(name: str) -> None:
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if (module := frame.f_globals.get("__name__", "")).startswith(_DECIDE_BY_THEMSELVES):
            raise ValueError(
                f"a {name} is being used inside a classifier of sklearn.{module.split('.')[1]}"
                ", which would ignore its abstentions; wrap that classifier instead, in a "
                "BandClassifier for two classes or a SelectiveClassifier for more"
            )


def are_only_scores_wanted() -> bool:
    """Whether `cross_val_predict` asks for scores. It then replaces the labels by their numbers."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if frame.f_globals.get("__name__", "").startswith("sklearn.model_selection"):
            # Only the nearest caller counts, as a search inside it still needs decisions.
            is_predicting = frame.f_code.co_name == "_fit_and_predict"
            return is_predicting and frame.f_locals.get("method", "predict") != "predict"
    return False
