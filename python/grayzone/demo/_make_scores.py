"""Rewrite breast_cancer.csv. Needs scikit-learn: `python -m grayzone.demo._make_scores`.

Data: Breast Cancer Wisconsin (Diagnostic), by W. H. Wolberg, W. N. Street and O. L. Mangasarian,
from the UCI Machine Learning Repository (CC BY 4.0), as scikit-learn ships it. The diagnoses are
theirs. The scores are out-of-fold probabilities from a logistic regression on three weak features,
so that the classes overlap.
"""

from pathlib import Path

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

FEATURES = ["mean texture", "mean smoothness", "mean symmetry"]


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
    lines = [
        f"{label},{score:.6f},{'tune' if row in tuning else 'test'}\n"
        for row, (label, score) in enumerate(zip(malignant, scores, strict=True))
    ]
    return "malignant,probability,half\n" + "".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("breast_cancer.csv").write_text(scores_csv())
