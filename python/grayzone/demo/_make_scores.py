"""Rewrite breast_cancer.csv. Needs scikit-learn: `python -m grayzone.demo._make_scores`.

Data: Breast Cancer Wisconsin (Diagnostic), by W. H. Wolberg, W. N. Street and O. L. Mangasarian,
from the UCI Machine Learning Repository (CC BY 4.0), as scikit-learn ships it. The diagnoses are
theirs. The scores are out-of-fold probabilities from a logistic regression on three weak features,
so that the classes overlap. Three of their measurements follow as markers, and the column `size`
says whether the mean radius of the nuclei is under 14.
"""

from pathlib import Path

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

FEATURES = ["mean texture", "mean smoothness", "mean symmetry"]
MARKERS = {"texture": "worst texture", "concavity": "worst concavity", "area_error": "area error"}


def scores_csv() -> str:
    data = load_breast_cancer()
    features = data.data[:, [list(data.feature_names).index(name) for name in FEATURES]]
    malignant = 1 - data.target
    model = make_pipeline(StandardScaler(), LogisticRegression())
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    scores = cross_val_predict(model, features, malignant, cv=folds, method="predict_proba")[:, 1]
    tuning, _ = train_test_split(
        range(len(scores)), test_size=0.5, stratify=malignant, random_state=0
    )
    columns = dict(zip(data.feature_names, data.data.T, strict=True))
    lines = [f"malignant,probability,half,{','.join(MARKERS)},size"]
    for row, (label, score) in enumerate(zip(malignant, scores, strict=True)):
        markers = ",".join(f"{columns[name][row]:g}" for name in MARKERS.values())
        size = "small" if columns["mean radius"][row] < 14 else "large"
        lines.append(f"{label},{score:.6f},{'tune' if row in tuning else 'test'},{markers},{size}")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("breast_cancer.csv").write_text(scores_csv())
