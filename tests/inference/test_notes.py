"""When each note is given, and what it says."""

import copy
import json
import pickle
import re

import numpy as np
import pytest

import grayzone as gz
from grayzone.inference._note import SENTENCES
from helpers import ROOT, binormal

BAND = gz.Band(0.2, 1.0)
DATA = binormal(1000)
Y, S = DATA.values()
PAIR = {"y_true": Y, "y_score_a": S, "y_score_b": S + np.sin(99 * S)}
QUICK = {"num_bootstrap": 400, "rng": 0}
NAMED = {"method": "percentile", **QUICK}
RULE = gz.Budget(0.2)


def codes(result):
    return list(result.note_codes)


def said(result, code):
    return result.notes[codes(result).index(code)]


def test_an_ordinary_study_has_no_notes():
    for options in QUICK, NAMED:
        assert gz.bootstrap_ci(BAND, **DATA, strata=S > 0, **options).notes == ()
        assert gz.bootstrap_difference(BAND, BAND, **PAIR, **options).notes == ()
    assert gz.evaluate(BAND, **binormal(300)).notes == gz.evaluate(counts=[9] * 6).notes == ()


def test_notes_are_strings_that_keep_their_codes():
    result = gz.evaluate(counts=[45, 5, 10, 2, 30, 8], method="wilson")
    record = json.loads(result.to_json())
    assert record["note_codes"] == ["few-events"]
    assert record["notes"] == [
        "With so few events, the limits of sn, sn_rule_out, npv and lr_neg may be too narrow. Use "
        'method="auto".'
    ]
    assert set(map(type, result.notes)) == {str}
    for again in pickle.loads(pickle.dumps(result)), copy.deepcopy(result):
        assert (again.notes, codes(again)) == (result.notes, codes(result))


def test_the_docs_list_every_code():
    page = (ROOT / "docs/guide/intervals.md").read_text("utf-8").partition("## Notes")[2]
    listed = re.findall(r"(?m)^\| (`.*?) \|", page.partition("\n## ")[0])
    assert SENTENCES.keys() == set(re.findall(r"`([a-z-]+)`", " ".join(listed)))


def test_only_the_other_methods_fall_short_for_a_tuned_band():
    assert "tuned" not in codes(gz.bootstrap_ci(RULE, **DATA, **QUICK))
    assert 'Use method="auto"' in said(gz.bootstrap_ci(RULE, **DATA, **NAMED), "tuned")


def test_a_band_that_runs_the_wrong_way():
    assert "Check low_is_positive" in said(
        gz.evaluate(BAND, y_true=Y, y_score=-S), "wrong-direction"
    )
    assert gz.evaluate(gz.Band(-1, -0.2, True), y_true=Y, y_score=-S).notes == ()


@pytest.mark.parametrize(
    ("band", "words"),
    [
        (gz.Band(0, np.inf), "calls nobody positive, so"),
        (gz.Band(-99, 0), "calls nobody negative, so"),
        (gz.Band(-99, 99), "calls nobody negative or positive, so"),
    ],
)
def test_an_empty_zone(band, words):
    plain = gz.evaluate(band, **DATA)
    for result in (
        plain,
        gz.evaluate(counts=plain.table.ravel()),
        gz.bootstrap_ci(band, **DATA, **QUICK),
    ):
        assert f"The band {words}" in said(result, "empty-zone")
    for model, bands in ("a", (band, BAND)), ("b", (BAND, band)):
        result = gz.bootstrap_difference(*bands, **PAIR, **QUICK)
        assert f"The band of model {model} {words}" in said(result, "empty-zone")


def test_what_a_band_rules_out_is_not_corrected_for_tuning():
    # The top grade holds 4 of 72 negatives, which is just too many.
    y, s = (np.repeat(each, [37, 31, 4, 2, 21, 18]) for each in ([0, 0, 0, 1, 1, 1], [1, 2, 3] * 2))
    result = gz.evaluate(gz.Targets(sn=0.95, sp=0.95), y_true=y, y_score=s, **QUICK)
    assert result.band.upper == np.inf
    assert [(result[k].estimate, result[k].method) for k in ("sp", "sn_itd")] == [
        (1, "fixed"),
        (0, "fixed"),
    ]
    assert (result["ppv"].method, result["lr_pos"].method) == ("none", "none")


def test_a_constant_score_and_a_missing_class():
    constant = {"y_true": Y, "y_score": np.ones(1000)}
    for result in gz.evaluate(BAND, **constant), gz.bootstrap_ci(RULE, **constant, **QUICK):
        assert said(result, "constant-score").startswith(
            "Every row has the same score, so it cannot"
        )
    paired = gz.bootstrap_difference(BAND, BAND, **PAIR | {"y_score_b": 0 * S}, **QUICK)
    assert "same score of model b," in said(paired, "constant-score")
    assert "constant-score" not in codes(gz.evaluate(BAND, y_true=[1], y_score=[1]))
    assert "constant-score" in codes(gz.evaluate(BAND, y_true=[0, 1], y_score=[1, 1]))
    for label, missing in (0, "positive"), (1, "negative"):
        rows = {"y_true": 0 * Y + label}
        for result in (
            gz.evaluate(BAND, **DATA | rows),
            gz.evaluate(counts=np.roll([9, 9, 9, 0, 0, 0], 3 * label)),
            gz.bootstrap_ci(BAND, **DATA | rows, **QUICK),
            gz.bootstrap_difference(BAND, BAND, **PAIR | rows, **QUICK),
        ):
            assert f"there is no {missing} case" in said(result, "one-class")


def test_labels_with_several_columns():
    y, s = Y.reshape(40, 25), S.reshape(40, 25)
    for result in (
        gz.evaluate(BAND, y_true=y, y_score=s),
        gz.bootstrap_ci(BAND, y_true=y, y_score=s, **QUICK),
        gz.bootstrap_difference(BAND, BAND, y_true=y, y_score_a=s, y_score_b=-s, **QUICK),
        gz.bootstrap_calibration(y_true=y, y_prob=s % 1, **QUICK),
    ):
        assert "shape (40, 25), and were pooled as 1,000 independent" in said(result, "pooled")
    assert gz.evaluate(BAND, y_true=Y[:, None], y_score=S[:, None]).notes == ()
    assert "pooled" in codes(gz.evaluate(BAND, y_true=Y.reshape(-1, 2), y_score=S.reshape(-1, 2)))
    patient = np.arange(1000).reshape(40, 25) // 25
    given = [
        gz.bootstrap_ci(BAND, y_true=y, y_score=s, clusters=c, **QUICK)
        for c in (patient, patient.ravel())
    ]
    assert (given[0], given[0].notes) == (given[1], ())
    for name in ("clusters", "strata"):
        with pytest.raises(
            ValueError, match=rf"{name} has shape \(25, 40\) but y_true .*\(40, 25\)"
        ):
            gz.bootstrap_ci(BAND, y_true=y, y_score=s, **{name: patient.T})


def test_both_columns_of_predict_proba():
    both = np.c_[1 - S % 1, S % 1]
    for name, call in (
        ("y_score", lambda: gz.select_band(RULE, y_true=Y, y_score=both)),
        ("y_score_b", lambda: gz.delong_test(y_true=Y, y_score_a=S, y_score_b=both)),
        ("y_prob", lambda: gz.reliability(y_true=Y, y_prob=both)),
        ("scores", lambda: gz.binary_indet_confusion_matrix(both, Y, 0.2, 0.8)),
    ):
        with pytest.raises(ValueError, match=re.escape(f"pass {name}[:, 1]")):
            call()


def test_resamples_that_fail():
    rule, y = gz.Targets(npv=1, ppv=1), np.tile([0, 1], 20)
    result = gz.bootstrap_ci(rule, y_true=y, y_score=range(40), **QUICK)
    failed = np.isnan(result["lower"].distribution).sum()
    assert f"No band met the rule in {failed} of the 400 resamples" in said(result, "no-band")
    for bands in (rule, BAND), (BAND, rule):
        paired = gz.bootstrap_difference(
            *bands, y_true=y, y_score_a=range(40), y_score_b=range(40), **QUICK
        )
        assert f"in {paired['indet_frac'].num_undefined} of the 400" in said(paired, "no-band")


def test_what_makes_the_other_methods_too_narrow():
    def classes(positives):
        return {"y_true": np.arange(400) < positives, "y_score": S[:400]}

    def ratio_of(heavy):
        return {**DATA, "weights": np.where(np.arange(1000) % 2, heavy, 1)}

    for code, enough, too_few in (
        ("few-cases", classes(20), classes(19)),
        ("few-cases", *({**DATA, "clusters": np.arange(1000) % n} for n in (100, 99))),
        ("few-cases", ratio_of(2.6), ratio_of(3.4)),
    ):
        assert code not in codes(gz.bootstrap_ci(BAND, **enough, **NAMED))
        note = said(gz.bootstrap_ci(BAND, **too_few, **NAMED), code)
        assert note.endswith('too narrow. Use method="auto".')
        assert gz.bootstrap_ci(BAND, **too_few, **QUICK).notes == ()
    assert gz.bootstrap_ci(BAND, **DATA, weights=1 + 50 * Y, **NAMED).notes == ()
    risks = {"y_true": Y, "y_prob": S % 1, "weights": ratio_of(9)["weights"]}
    assert "few-cases" in codes(gz.bootstrap_calibration(**risks, **NAMED))


def test_the_textbook_methods_name_what_rests_on_few_events():
    def listed(method="wilson", **arguments):
        found = re.search(
            "limits of (.*) may", " ".join(gz.evaluate(method=method, **arguments).notes)
        )
        return found and found[1]

    assert listed(counts=[45, 5, 10, 3, 30, 8]) == "sn, sn_rule_out, npv and lr_neg"
    assert listed(counts=[45, 3, 10, 4, 30, 8], method="clopper-pearson") == "lr_pos"
    assert (
        listed(counts=[45, 5, 10, 4, 30, 8]) is listed("auto", counts=[45, 5, 10, 0, 30, 8]) is None
    )
    y = np.arange(2000) < 1000
    for lost, expected in (12, "auroc"), (14, None):  # positives below every negative
        assert listed(y_true=y, y_score=np.where(np.arange(2000) < lost, -1, y)) == expected


def test_small_strata_and_few_resamples():
    def strata_of(size):
        return codes(gz.bootstrap_ci(BAND, **DATA, strata=np.arange(1000) // size, **NAMED))

    assert (strata_of(9), strata_of(10)) == (["small-strata"], [])
    assert "small-strata" not in codes(gz.bootstrap_ci(BAND, **binormal(5), **NAMED))
    few = gz.bootstrap_difference(
        BAND, BAND, **PAIR, method="basic", num_bootstrap=1990, confidence_level=0.99
    )
    assert few.notes == ("1,990 resamples are too few for steady limits; raise num_bootstrap.",)
    for band, options, is_noted in (
        (RULE, {"confidence_level": 0.5}, False),
        (RULE, {}, True),
        (BAND, {"method": "bca"}, True),
        (BAND, {}, False),  # no limit rests on the resamples
    ):
        result = gz.bootstrap_ci(band, **DATA, num_bootstrap=40, rng=0, **options)
        assert ("few-resamples" in codes(result)) == is_noted


def test_a_case_control_study_is_told_to_state_a_prevalence():
    note = said(gz.bootstrap_ci(BAND, **DATA, strata=Y, **QUICK), "sampled-prevalence")
    assert note.endswith("give a band prevalence=.")
    assert codes(gz.bootstrap_ci(BAND, **DATA, strata=Y, prevalence=0.1, **QUICK)) == []


def test_a_difference_in_what_both_rules_hold_at_one_target():
    rule = gz.Targets(sn=0.9, sp=0.9)
    held = said(gz.bootstrap_difference(rule, rule, **PAIR, **QUICK), "held-at-target")
    assert held.startswith("The rules hold sn_rule_out and sp_rule_in at a target")
    other = gz.bootstrap_difference(rule, gz.Targets(sn=0.8, sp=0.9), **PAIR, **QUICK)
    assert (other["sn_rule_out"].method, other["sp_rule_in"].method) == ("percentile", "withheld")
