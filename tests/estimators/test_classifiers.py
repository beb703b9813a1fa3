"""The classifiers and the scorer, against scikit-learn's own cross-validation and metrics."""

import pickle
from functools import partial

import numpy as np
import pytest
import sklearn
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict, cross_validate
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import grayzone as gz
from grayzone.sklearn import BandClassifier, Scorer, SelectiveClassifier
from helpers import FIXTURES

X, Y = make_classification(600, 5, weights=[0.7], flip_y=0.05, random_state=0)
X3, Y3 = make_classification(600, 5, n_informative=3, n_classes=3, random_state=1)
W, TEXT = np.arange(600) % 4, np.array(["well", "ill"])[Y]
RULE, SURE = gz.Targets(sn=0.95, sp=0.95), gz.Targets(ppv=0.7, confidence=0.8)
MODEL = LogisticRegression()


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
@pytest.mark.parametrize("positive", ["ill", "well"])
def test_the_band_is_that_of_the_pooled_scores_for_the_positive_class(method, positive):
    def toward(responses):
        column = int(positive == "well")
        return responses[:, column] if responses.ndim == 2 else responses * (2 * column - 1)

    options = {"response_method": method, "pos_label": positive, "indeterminate_label": "review"}
    fitted = BandClassifier(MODEL, RULE, 4, **options).fit(X, TEXT)
    scores = toward(cross_val_predict(MODEL, X, TEXT, cv=4, method=method))
    assert fitted.band_ == gz.select_band(RULE, y_true=positive == TEXT, y_score=scores)
    calls = fitted.band_.decide(toward(getattr(sklearn.clone(MODEL).fit(X, TEXT), method)(X)))
    assert np.array_equal(fitted.band_.decide(fitted.score_samples(X)), calls)
    names = [*({"ill", "well"} - {positive}), positive, "review"]
    assert fitted.predict(X).tolist() == [names[call] for call in calls]


def test_weights_reach_the_training_and_the_tuning():
    scores = cross_val_predict(MODEL, X, Y, method="predict_proba", params={"sample_weight": W})
    fitted = BandClassifier(MODEL, RULE, n_jobs=2).fit(X, Y, sample_weight=W)
    band = gz.select_band(RULE, y_true=Y, y_score=scores[:, 1], weights=W)
    assert vars(fitted.band_) == pytest.approx(vars(band))


@pytest.mark.parametrize("kind", [BandClassifier, SelectiveClassifier])
def test_tuning_ignores_row_order_and_takes_whole_weights_as_repeats(kind):
    frozen = FrozenEstimator(sklearn.clone(MODEL).fit(X, Y))

    def calls(rows, **options):
        classifier = kind(frozen, RULE if kind is BandClassifier else 0.05, "prefit")
        return classifier.fit(X[rows], Y[rows], **options).predict(X).tolist()

    shuffled = np.random.default_rng(0).permutation(600)
    weighted = calls(np.arange(600), sample_weight=W)
    assert set(weighted) == {-1, 0, 1}
    assert weighted != calls(np.arange(600))
    assert weighted == calls(shuffled, sample_weight=W[shuffled])
    assert weighted == calls(np.repeat(shuffled, W[shuffled]))


def test_routing_sends_groups_to_the_splitter_and_weights_where_they_are_asked_for():
    groups, cv = np.arange(600) // 7, GroupKFold(3)
    scores = cross_val_predict(MODEL, X, Y, groups=groups, cv=cv, method="predict_proba")[:, 1]
    with sklearn.config_context(enable_metadata_routing=True):
        unweighted = LogisticRegression().set_fit_request(sample_weight=False)
        pipeline = make_pipeline(BandClassifier(unweighted, RULE, cv))
        pipeline.fit(X, Y, groups=groups, sample_weight=W)
        params, split = {"groups": groups, "sample_weight": W}, [(np.arange(600),) * 2]
        found = cross_validate(pipeline, X, Y, cv=split, params=params, scoring=Scorer("sp_itd"))
    band = gz.select_band(RULE, y_true=Y, y_score=scores, weights=W)
    assert pipeline[-1].band_ == band
    expected = np.average(pipeline.predict(X)[Y == 0] == 0, weights=W[Y == 0])
    assert found["test_score"] == pytest.approx([expected])


def test_a_precomputed_kernel_is_cut_on_both_axes():
    bands = [
        BandClassifier(SVC(kernel=kernel), RULE).fit(rows, Y).band_
        for kernel, rows in (("linear", X), ("precomputed", X @ X.T))
    ]
    assert vars(bands[0]) == pytest.approx(vars(bands[1]), abs=0.01)


def test_a_guarantee_keeps_the_model_that_was_scored():
    model = sklearn.clone(MODEL).fit(X[:200], Y[:200])
    band = gz.select_band(SURE, y_true=Y[200:], y_score=model.predict_proba(X[200:])[:, 1])
    prefit = BandClassifier(model, SURE, "prefit").fit(X[200:], Y[200:])
    split = BandClassifier(MODEL, SURE, [(range(200), range(200, 600))], refit=False).fit(X, Y)
    assert prefit.band_ == split.band_ == band
    assert prefit.estimator_ is model
    assert np.array_equal(split.estimator_.coef_, model.coef_)
    by_share = [BandClassifier(MODEL, SURE, 0.6, refit=False, random_state=k) for k in (0, 0, 1)]
    assert len({each.fit(X, Y).band_ for each in by_share}) == 2


def test_a_search_over_a_rules_fields_with_frames_and_pickles():
    frame = pytest.importorskip("pandas").DataFrame(X, columns=[*"abcde"], index=range(600, 0, -1))
    rule, scaler = gz.Budget(0.1), StandardScaler().set_output(transform="pandas")
    pipeline = make_pipeline(scaler, BandClassifier(MODEL, rule, 3, pos_label="ill"))
    scoring = {"cost": Scorer(gz.stats.Cost(fp=20, fn=20, indet=1)), "share": Scorer("indet_frac")}
    grid = {"bandclassifier__rule__indet_frac": [0, 0.3]}
    search = GridSearchCV(pipeline, grid, scoring=scoring, refit="cost", cv=3).fit(frame, TEXT)
    assert (search.best_estimator_[-1].rule, rule) == (gz.Budget(0.3), gz.Budget(0.1))
    assert search.cv_results_["mean_test_share"] == pytest.approx([0, -0.3], abs=0.07)
    loaded = pickle.loads(pickle.dumps(search))
    assert set(loaded.predict(frame)) == {"ill", "well", -1}
    assert Scorer("sn")(loaded, frame, TEXT) == Scorer("sn")(search.best_estimator_, frame, TEXT)
    assert list(loaded.best_estimator_[-1].feature_names_in_) == [*"abcde"]


def test_fields_change_together_and_within_a_rule():
    decider = BandClassifier(MODEL, gz.Budget(0.2, sn=0.9)).set_params(rule__sp=0.8, rule__sn=None)
    assert decider.rule == gz.Budget(0.2, sp=0.8)
    decider.set_params(rule=gz.Costs(fp=1, fn=1, targets=RULE), rule__targets__sn=0.5, rule__fn=3)
    assert decider.rule == gz.Costs(fp=1, fn=3, targets=gz.Targets(sn=0.5, sp=0.95))
    assert decider.get_params()["rule__targets__sn"] == 0.5
    with pytest.raises(ValueError, match="no parameter rule__budget; pass one of rule__fp"):
        decider.set_params(rule__budget=1)


def test_the_scorer_agrees_with_scikit_learn_on_the_decided_rows():
    frozen = FrozenEstimator(sklearn.clone(MODEL).fit(X, Y))
    fitted = sklearn.clone(BandClassifier(frozen, RULE, "prefit", pos_label=0)).fit(X, Y)
    called = fitted.predict(X)
    rows = {
        "y_true": Y[called >= 0],
        "y_pred": called[called >= 0],
        "sample_weight": W[called >= 0],
    }
    for statistic, expected in {
        "sn": metrics.recall_score(**rows, pos_label=0),
        "ppv": metrics.precision_score(**rows, pos_label=0),
        gz.stats.FScore(2): metrics.fbeta_score(**rows, beta=2, pos_label=0),
        gz.stats.Mcc(): metrics.matthews_corrcoef(**rows),
        "indet_frac": -np.average(called < 0, weights=W),
    }.items():
        assert Scorer(statistic)(fitted, X, Y, W) == pytest.approx(expected)
    assert fitted.score(X, Y, W) == metrics.accuracy_score(Y, called, sample_weight=W)


@pytest.mark.parametrize("model", [MODEL, RidgeClassifier()])
def test_many_classes_meet_the_risk_on_pooled_scores(model):
    method = "predict_proba" if model is MODEL else "decision_function"
    responses = cross_val_predict(model, X3, Y3, method=method)
    ordered = np.sort(responses)
    scores = ordered[:, -1] - (0 if model is MODEL else ordered[:, -2])
    wrong = responses.argmax(axis=1) != Y3
    fitted = SelectiveClassifier(model, 0.15).fit(X3, Y3)
    least = min(s for s in scores if wrong[scores >= s].mean() <= 0.15)
    assert fitted.threshold_ == (least + scores[scores < least].max()) / 2
    called = fitted.predict(X3)
    answers = called >= 0
    assert np.array_equal(answers, fitted.score_samples(X3) >= fitted.threshold_)
    assert np.array_equal(called[answers], fitted.estimator_.predict(X3)[answers])
    assert 0 < -Scorer("indet_frac")(fitted, X3, Y3) == np.mean(~answers) < 1
    assert Scorer("accuracy")(fitted, X3, Y3) == np.mean((called == Y3)[answers])
    cost = np.where(answers, 5 * (called != Y3), 1).mean()
    assert Scorer(gz.stats.Cost(fp=5, fn=5, indet=1))(fitted, X3, Y3) == pytest.approx(-cost)
    with pytest.raises(ValueError, match="needs a positive class"):
        Scorer("sn")(fitted, X3, Y3)


def test_a_guaranteed_risk_answers_less():
    model = sklearn.clone(MODEL).fit(X3[:100], Y3[:100])
    plain, sure = (
        SelectiveClassifier(model, 0.25, "prefit", confidence=level).fit(X3[100:], Y3[100:])
        for level in (None, 0.9)
    )
    assert sure.threshold_ > plain.threshold_


def test_any_indeterminate_label_scores_alike_and_none_may_become_a_class():
    fitted = BandClassifier(MODEL, RULE, pos_label="ill").fit(X, TEXT)
    expected = fitted.score(X, TEXT), Scorer("sn_itd")(fitted, X, TEXT)
    for label in (None, np.nan, pytest.importorskip("pandas").NA):
        frozen = FrozenEstimator(fitted.set_params(indeterminate_label=label))
        assert (fitted.score(X, TEXT), Scorer("sn_itd")(frozen, X, TEXT)) == expected
    with pytest.raises(ValueError, match="not among the classes"):
        fitted.set_params(indeterminate_label="ill").predict(X)


def test_scores_for_pairs_of_classes_are_refused():
    with pytest.raises(ValueError, match="pass 'ovr'"):
        SelectiveClassifier(make_pipeline(SVC(decision_function_shape="ovo")), 0.2).fit(X3, Y3)


def test_numbers_other_than_0_and_1_need_a_positive_label():
    with pytest.raises(ValueError, match="pos_label = None; pass the positive one of 1, 2"):
        BandClassifier(MODEL, RULE).fit(X, Y + 1)
    assert BandClassifier(MODEL, RULE, pos_label=1).fit(X, Y + 1).pos_label_ == 1


@pytest.mark.parametrize("inner", [BandClassifier(MODEL, RULE), SelectiveClassifier(MODEL, 0.1)])
@pytest.mark.parametrize(
    "wrap",
    [
        OneVsRestClassifier,
        OneVsOneClassifier,
        BaggingClassifier,
        partial(BaggingClassifier, n_estimators=2, n_jobs=2),
        CalibratedClassifierCV,
        lambda inner: VotingClassifier([("one", make_pipeline(inner))], voting="soft"),
    ],
)
def test_a_wrapper_that_would_lose_the_abstentions_is_refused(inner, wrap):
    with pytest.raises(ValueError, match="would ignore its abstentions; wrap that classifier"):
        wrap(inner).fit(X, Y)


def test_an_ensemble_inside_keeps_the_abstentions():
    bagged = BaggingClassifier(MODEL, n_estimators=3, random_state=0)
    assert set(BandClassifier(bagged, RULE).fit(X, Y).predict(X)) == {-1, 0, 1}


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
def test_out_of_fold_scores_with_a_text_label(method):
    decider = BandClassifier(MODEL, RULE, pos_label="ill", indeterminate_label="review")
    expected = cross_val_predict(MODEL, X, TEXT, method=method)
    assert np.array_equal(cross_val_predict(decider, X, TEXT, method=method), expected)
    assert set(cross_val_predict(decider, X, TEXT)) == {"ill", "well", "review"}
    with pytest.raises(ValueError, match="pos_label = 'ill'; pass the positive one of 0, 1"):
        decider.fit(X, Y)


def test_a_model_that_was_trained_on_the_other_coding_is_refused():
    with pytest.raises(ValueError, match="worse than chance, .* coded as it was in training"):
        BandClassifier(LogisticRegression().fit(X, 1 - Y), RULE, "prefit").fit(X, Y)


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, {"y": 2 * Y - 1}, "indeterminate_label = -1 must be one value that is not among"),
        ({}, {"y": TEXT}, "pos_label = None; pass the positive one of 'ill', 'well'"),
        ({}, {"y": Y3}, "use SelectiveClassifier"),
        ({}, {"groups": W}, "enable_metadata_routing=True"),
        ({"rule": 0.2}, {}, "rule = 0.2; pass a grayzone.Budget"),
        ({"rule": SURE}, {}, "only for the model that was scored"),
        ({"rule": SURE, "cv": 0.5}, {}, "with refit=True; pass"),
        ({"rule": SURE, "cv": [(range(600), range(300))], "refit": False}, {}, "also trained on"),
        ({"rule": SURE}, {"groups": W}, "only for independent rows"),
        ({"rule": gz.Targets(sn=0.99, confidence=0.9), "cv": 0.5, "refit": False}, {}, "at least"),
        ({"refit": False}, {}, "cv gave 5"),
        ({"response_method": "predict"}, {}, "response_method = 'predict'; pass one of"),
        ({"estimator": KNeighborsClassifier()}, {"sample_weight": W}, "takes no sample_weight"),
        ({"estimator": sklearn.clone(MODEL).fit(X, Y), "cv": "prefit"}, {"y": Y + 1}, "y has 2"),
    ],
)
def test_a_refused_fit_says_why_and_keeps_the_earlier_one(options, arguments, message):
    decider = BandClassifier(MODEL, RULE).fit(X, Y)
    before = decider.predict(X)
    with pytest.raises(ValueError, match=message):
        decider.set_params(**options).fit(**{"X": X, "y": Y, **arguments})
    assert np.array_equal(decider.predict(X), before)


class FirstColumn(sklearn.base.BaseEstimator):
    """A fitted classifier whose pickle holds nothing that scikit-learn could change."""

    classes_ = np.array([0, 1])

    def decision_function(self, X):
        return np.asarray(X)[:, 0]


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
def test_pickles_of_version_1():
    band, selective, scorer = pickle.loads((FIXTURES / "estimators-1.pickle").read_bytes())
    rows = [[-3], [0.5], [3]]
    assert band.predict(rows).tolist() == selective.predict(rows).tolist() == [0, -1, 1]
    assert scorer(band, rows, [0, 1, 1]) == 0.5


def test_a_frozen_classifier_is_refused_inside_a_wrapper_too():
    frozen = FrozenEstimator(BandClassifier(MODEL, RULE).fit(X, Y))
    with pytest.raises(ValueError, match="would ignore its abstentions"):
        VotingClassifier([("one", frozen)], voting="soft").fit(X, Y).predict(X)


def test_a_search_inside_cross_val_predict_still_tunes():
    grid = {"estimator__C": [0.1, 1]}
    search = GridSearchCV(BandClassifier(MODEL, RULE), grid, cv=2, error_score="raise")
    assert cross_val_predict(search, X, Y, cv=2, method="predict_proba").shape == (600, 2)
