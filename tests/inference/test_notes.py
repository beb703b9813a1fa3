"""When each note is given, and what it says."""

import copy
import json
import os
import pickle
import re

import numpy as np
import pytest

import grayzone as gz
from helpers import ROOT, binormal

BAND = gz.Band(0.2, 1.0)
DATA = binormal(1000)
Y, S = DATA.values()
PAIR = {"y_true": Y, "y_score_a": S, "y_score_b": S + np.sin(99 * S)}
QUICK = {"num_bootstrap": 400, "rng": 0}
NAMED = {"method": "percentile", **QUICK}
WORDING = ROOT / "tests/inference/notes.txt"
RULE = gz.Budget(0.2)


def codes(result):
    """Each note must also be in notes.txt. GRAYZONE_REWRITE=1 adds new wording there."""
    approved = set(WORDING.read_text("utf-8").splitlines())
    lines = {f"{code}: {text}" for code, text in zip(result.note_codes, result.notes, strict=True)}
    if os.environ.get("GRAYZONE_REWRITE"):
        approved |= lines
        WORDING.write_text("".join(f"{line}\n" for line in sorted(approved)), "utf-8")
    assert lines <= approved
    return list(result.note_codes)


def said(result, code):
    return result.notes[codes(result).index(code)]


def test_an_ordinary_study_has_no_notes():
    for options in QUICK, NAMED:
        assert gz.bootstrap_ci(BAND, **DATA, strata=S > 0, **options).notes == ()
        assert gz.bootstrap_difference(BAND, BAND, **PAIR, **options).notes == ()
    assert gz.evaluate(BAND, **binormal(300)).notes == gz.evaluate(counts=[9] * 6).notes == ()


def test_notes_are_strings_that_keep_their_codes():
    result = gz.evaluate(counts=[45, 5, 10, 2, 30, 8], prevalence=0.025)
    record = json.loads(result.to_json())
    assert record["note_codes"] == ["few-events", "prevalence"]
    assert record["notes"] == list(result.notes)
    assert set(map(type, result.notes)) == {str}
    assert record["notes"][1] == (
        "The predictive values are for a prevalence of 2.5%, not the sample's. Accuracy and the "
        "indeterminate share are given at both."
    )
    for again in pickle.loads(pickle.dumps(result)), copy.deepcopy(result):
        assert (again.notes, codes(again)) == (result.notes, codes(result))


def test_the_docs_list_every_code():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("python/grayzone/*/_*.py"))
    used = set(re.findall(r'Note\((?:[^()]|\([^()]*\))*?,\s+"([a-z-]+)"', source))
    page = (ROOT / "docs/intervals.md").read_text("utf-8").partition("## Notes")[2]
    listed = re.findall(r"(?m)^\| (`.*?) \|", page.partition("\n## ")[0])
    assert used == set(re.findall(r"`([a-z-]+)`", " ".join(listed)))


@pytest.mark.parametrize(
    ("bands", "options", "words"),
    [
        ([RULE], QUICK, "flatters the estimates. The intervals allow for that: they say how this"),
        (
            [RULE],
            NAMED,
            'estimates and their intervals. The method "auto" allows for that. The out',
        ),
        ([RULE, RULE], QUICK, "compare the scores, each at its ideal band, and not these two"),
        ([RULE, RULE], NAMED, "bands. The out-of-bag intervals leave out how the bands vary."),
        ([RULE, BAND], QUICK, "model a was tuned on these rows, which flatters it in the diff"),
        ([BAND, RULE], QUICK, "model b was tuned on these rows, which flatters it in the diff"),
        ([BAND, RULE], QUICK, "differences. The intervals allow for that."),
        ([BAND, RULE], NAMED, 'differences. The method "auto" allows for that.'),
    ],
)
def test_tuning(bands, options, words):
    run, rows = (gz.bootstrap_ci, DATA) if len(bands) == 1 else (gz.bootstrap_difference, PAIR)
    result = run(*bands, **rows, **options)
    assert codes(result) == ["tuned"]
    assert words in result.notes[0]


def test_a_band_that_few_errors_or_ties_place():
    def is_loose(scores, rule=RULE):
        return "loose-band" in codes(gz.bootstrap_ci(rule, y_true=Y, y_score=scores, **QUICK))

    ranks = np.argsort(np.argsort(S))
    assert [is_loose(ranks * levels // 1000) for levels in (19, 20)] == [True, False]
    for misses, expected in (11, True), (13, False):
        assert is_loose(S, gz.Targets(sn=1 - (misses + 0.5) / Y.sum(), sp=0.9)) == expected
    assert is_loose(S, gz.Targets(sn=0.9, sp=0.995))
    few = gz.bootstrap_ci(RULE, **binormal(40), **QUICK)
    assert "thresholds' intervals may be too narrow. Add cases" in said(few, "loose-band")
    paired = gz.bootstrap_difference(BAND, RULE, **PAIR | {"y_score_b": S.round()}, **QUICK)
    assert "differences' intervals may be too narrow. Compare the AUROC" in said(
        paired, "loose-band"
    )


@pytest.mark.parametrize(
    ("band", "words"),
    [
        (gz.Band(0, np.inf), "calls nobody positive, so it rules no case in,"),
        (gz.Band(-99, 0), "calls nobody negative, so it rules no case out,"),
        (gz.Band(-99, 99), "calls nobody negative or positive, so it rules no case in or out,"),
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


@pytest.mark.parametrize("options", [QUICK, NAMED])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_an_empty_zone_has_no_figures_out_of_bag(options, is_mirrored):
    # The top grade holds 4 of 72 negatives, which is just too many.
    y, s = (
        np.repeat([0, 0, 0, 1, 1, 1], [37, 31, 4, 2, 21, 18]),
        np.repeat([1, 2, 3] * 2, [37, 31, 4, 2, 21, 18]),
    )
    y, s = (1 - y, -s) if is_mirrored else (y, s)
    result = gz.bootstrap_ci(gz.Targets(sn=0.95, sp=0.95), y_true=y, y_score=s, **options)
    without = {name for name, each in result.items() if each.out_of_bag != each.out_of_bag}
    of_zone = (
        {"npv", "sn_rule_out", "sp_itd", "lr_neg"}
        if is_mirrored
        else {"ppv", "sp_rule_in", "sn_itd", "lr_pos"}
    )
    assert without == {"sn", "sp", *of_zone}
    assert np.isnan([result["sn"].out_of_bag_low, result["sn"].out_of_bag_high]).all()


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
        assert "indet_frac in" not in " ".join(paired.notes)


@pytest.mark.parametrize("method", ["auto", "percentile", "basic", "bca"])
def test_resamples_that_leave_a_statistic_undefined(method):
    rows = {
        "y_true": [1, 1, 1, 0] * 2,
        "y_score": [0, 2, 2, 0, 0, 2, 0, 2],
        **QUICK,
        "method": method,
    }
    result = gz.bootstrap_ci(BAND, **rows)
    if method == "auto":  # these intervals do not rest on resamples
        assert "undefined" not in codes(result)
        scores = rows.pop("y_score")
        result = gz.bootstrap_difference(
            BAND, BAND, y_score_a=scores, y_score_b=scores[::-1], **rows
        )
    count = np.isnan(result["sp"].distribution).sum()
    assert re.search(f"omits them: (.*, )?sp in {count}, ", said(result, "undefined"))


def test_what_makes_the_other_methods_too_narrow():
    def classes(positives):
        return {"y_true": np.arange(400) < positives, "y_score": S[:400]}

    def ratio_of(heavy):
        return {**DATA, "weights": np.where(np.arange(1000) % 2, heavy, 1)}

    for code, enough, too_few in (
        ("few-cases", classes(20), classes(19)),
        ("few-cases", *({**DATA, "clusters": np.arange(1000) % n} for n in (100, 99))),
        ("unequal-weights", ratio_of(2.6), ratio_of(3.4)),
    ):
        assert code not in codes(gz.bootstrap_ci(BAND, **enough, **NAMED))
        note = said(gz.bootstrap_ci(BAND, **too_few, **NAMED), code)
        assert note.endswith('too narrow. The method "auto" allows for that.')
        assert gz.bootstrap_ci(BAND, **too_few, **QUICK).notes == ()
    assert "A class has under 20 rows" in said(gz.evaluate(BAND, **classes(19)), "few-cases")
    assert "few-cases" not in codes(gz.evaluate(BAND, y_true=Y[:90], y_score=S[:90]))
    assert codes(gz.evaluate(BAND, **ratio_of(9), method="wilson")) == ["unequal-weights"]
    assert gz.evaluate(BAND, **ratio_of(9)) == gz.evaluate(BAND, **ratio_of(9), method="auto")
    assert gz.evaluate(BAND, **DATA, weights=1 + 50 * Y, method="wilson").notes == ()
    risks = {"y_true": Y, "y_prob": S % 1, "weights": ratio_of(9)["weights"]}
    assert "unequal-weights" in codes(gz.bootstrap_calibration(**risks, **NAMED))


def test_evaluate_names_what_rests_on_few_events():
    def listed(**arguments):
        return said(gz.evaluate(**arguments), "few-events").partition("allows for that: ")[2]

    assert listed(counts=[45, 5, 10, 3, 30, 8]) == "sn, sn_rule_out, npv, lr_neg."
    assert listed(counts=[45, 3, 10, 4, 30, 8], method="clopper-pearson") == "lr_pos."
    assert gz.evaluate(counts=[45, 5, 10, 4, 30, 8]).notes == ()
    assert gz.evaluate(counts=[45, 5, 10, 0, 30, 8], method="auto").notes == ()
    y = np.arange(2000) < 1000
    for lost, is_noted in (30, True), (35, False):  # positives below every negative
        s = np.where(np.arange(2000) < lost, -1, y)
        assert ("auroc" in gz.evaluate(BAND, y_true=y, y_score=s).notes[-1]) == is_noted
    for tied, is_noted in (125, True), (135, False):  # positives below a tenth of the negatives
        s = np.where(y, np.where(np.arange(2000) < tied, 0.5, 2), np.arange(2000) < 1100)
        assert ("auroc" in gz.evaluate(BAND, y_true=y, y_score=s).notes[-1]) == is_noted
    for sign in (1, -1):
        y, s = binormal(300, 2).values()
        assert (
            listed(band=gz.Band(*sorted([sign * 0.7, sign * 1.2])), y_true=y, y_score=sign * s)
            == "auroc."
        )


def test_small_strata_and_few_resamples():
    def strata_of(size):
        return codes(gz.bootstrap_ci(BAND, **DATA, strata=np.arange(1000) // size, **QUICK))

    assert (strata_of(9), strata_of(10)) == (["small-strata"], [])
    assert "small-strata" not in codes(gz.bootstrap_ci(BAND, **binormal(5), **QUICK))
    few = gz.bootstrap_difference(BAND, BAND, **PAIR, num_bootstrap=1990, confidence_level=0.99)
    assert few.notes == ("1,990 resamples are too few for steady limits at this level.",)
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
    assert note.endswith("those of this mix of cases. For a population's, state its prevalence.")
    assert codes(gz.bootstrap_ci(BAND, **DATA, strata=Y, prevalence=0.1, **QUICK)) == ["prevalence"]


def test_differences_that_say_little():
    rule = gz.Targets(sn=0.9, sp=0.9)
    held = said(gz.bootstrap_difference(rule, rule, **PAIR, **QUICK), "held-at-target")
    assert held.endswith("does not show that the scores are alike: sn_rule_out, sp_rule_in.")
    other = gz.bootstrap_difference(rule, gz.Targets(sn=0.8, sp=0.9), **PAIR, **QUICK)
    assert "held-at-target" not in codes(other)
    few, enough = (
        gz.bootstrap_difference(BAND, BAND, **PAIR, clusters=np.arange(1000) % n, **QUICK)
        for n in (9, 10)
    )
    assert ("Go by each model's own" in said(few, "few-cases"), enough.notes) == (True, ())


def test_notes_on_calibration():
    rng = np.random.default_rng(0)
    risk = rng.random(1000)
    y = rng.random(1000) < risk
    assert codes(gz.bootstrap_calibration(y_true=y, y_prob=risk, **QUICK)) == ["ece-within-noise"]
    assert codes(gz.bootstrap_calibration(y_true=y, y_prob=risk**1.5, **QUICK)) == ["ece-widened"]
    sure = {"y_true": y[:30], "y_prob": np.where(y[:30], 0.9, 0.1)}
    named = gz.bootstrap_calibration(**sure, **NAMED)
    unseen = 1 - 0.025 ** (1 / 30)
    assert "none-misjudged" in codes(named)
    assert (named["brier"].low, named["brier"].high) == pytest.approx(
        (0.01 * (1 - unseen), 0.01 + 0.99 * unseen)
    )
    assert "none-misjudged" not in codes(gz.bootstrap_calibration(**sure, **QUICK))


def test_unequal_weights_in_one_class_are_enough():
    weights = 1 + 9 * Y * (np.arange(1000) % 2)
    assert "unequal-weights" in codes(gz.evaluate(BAND, **DATA, weights=weights, method="wilson"))
