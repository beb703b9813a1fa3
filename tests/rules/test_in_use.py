"""What the rules say, and what they add to a bootstrap."""

import json
import pickle
import re
from dataclasses import dataclass

import numpy as np
import pytest

import grayzone as gz
from helpers import FIXTURES, binormal

ROWS = binormal(1000, 2)
SEEDED = {"num_bootstrap": 100, "rng": 0}
COSTS = {"fp": 4, "fn": 10, "indet": 1}
SENTENCES = {
    gz.Youden(): "the single threshold that maximised sensitivity plus specificity",
    gz.Budget(0.35, sp=0.8): "maximised sensitivity among determinate cases, with a specificity of "
    "at least 80% among them and at most 35% of cases indeterminate.",
    gz.Targets(sp=0.9): "highest sensitivity among those with rule-in specificity of at least 90%.",
    gz.Targets(sn=0.95, ppv=0.6, prevalence=0.05): "the narrowest pair with rule-out sensitivity "
    "and PPV of at least 95% and 60% at 5% prevalence.",
    gz.Targets(npv=0.9, confidence=0.8, seed=3): "highest specificity among those with NPV of at "
    "least 90% at the sample's prevalence, assured with 80% confidence. For independent, "
    "unweighted rows the guarantee is exact, by exact binomial tests in a fixed sequence, at "
    "candidate thresholds from a random tenth of the rows (seed 3)",
    gz.Costs(fp=1, fn=2.5): "the single threshold with the least cost, counting 1 for a false "
    "positive and 2.5 for a false negative.",
    gz.Costs(**COSTS, max_indet=0.4, prevalence=0.1, targets=gz.Targets(ppv=0.8)): "4 for a false "
    "positive, 10 for a false negative and 1 for an indeterminate case, at 10% prevalence, among "
    "those with at most 40% of cases indeterminate and with PPV of at least 80% at 10% prevalence.",
}


@pytest.mark.parametrize("rule", SENTENCES, ids=repr)
def test_a_rule_describes_and_repeats_itself(rule):
    assert SENTENCES[rule] in rule.describe()
    assert eval(repr(rule), vars(gz)) == rule
    record = json.loads(gz.bootstrap_ci(rule, **ROWS, **SEEDED).to_json())["rule"]
    if record.get("targets"):
        assert record["targets"].pop("name") == "Targets"
        record["targets"] = gz.Targets(**record["targets"])
    assert getattr(gz, record.pop("name"))(**record) == rule


def test_pickles_of_version_1():
    stored = pickle.loads((FIXTURES / "rules-1.pickle").read_bytes())
    assert stored["rules"] == list(SENTENCES)
    assert stored["cost"] == gz.stats.Cost(**COSTS)
    assert (stored["curve"].aurc, stored["curve"].excess_aurc) == pytest.approx((0.355, 0.225))


@dataclass(frozen=True)
class InPython(gz.Rule):
    rule: gz.Rule

    def choose(self, table):
        return self.rule.choose(table)


@pytest.mark.parametrize("rule", SENTENCES, ids=repr)
def test_each_resample_gets_the_band_of_its_own_rows(rule):
    fused, plain = (gz.bootstrap_ci(each, **ROWS, **SEEDED) for each in (rule, InPython(rule)))
    for name in ("lower", "upper", "sn"):
        np.testing.assert_array_equal(fused[name].distribution, plain[name].distribution)
    assert len(set(fused["upper"].distribution)) > 5


@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_a_result_has_the_cost_per_case(prevalence):
    result = gz.bootstrap_ci(gz.Costs(**COSTS, prevalence=prevalence), **ROWS, **SEEDED)
    y = ROWS["y_true"]
    costs = np.array([[0, 4, 1], [10, 0, 1]])[y, result.band.decide(ROWS["y_score"])]
    p, cost = prevalence or y.mean(), result["cost"]
    assert cost.apparent == pytest.approx((1 - p) * costs[y == 0].mean() + p * costs[y == 1].mean())
    assert cost.low < cost.apparent < cost.estimate < cost.high
    assert cost.label == "Cost per case" + (" at 5% prevalence" if prevalence else "")
    assert not any("cost" in note for note in result.notes)


def test_costs_are_compared_only_where_they_are_the_same():
    pair = {"y_true": ROWS["y_true"], "y_score_a": ROWS["y_score"], "y_score_b": ROWS["y_score"]}
    rule = gz.Costs(**COSTS)
    assert gz.bootstrap_difference(rule, gz.Youden(), **pair, **SEEDED)["cost"].high < 0
    assert "cost" not in gz.bootstrap_difference(rule, gz.Costs(fp=1, fn=1), **pair, **SEEDED)


def test_a_result_is_at_the_rules_prevalence_unless_another_is_stated():
    rule = gz.Targets(ppv=0.6, prevalence=0.05)
    ppv = gz.bootstrap_ci(rule, **ROWS, **SEEDED, method="percentile")["ppv"]
    assert ppv.label.endswith("at 5% prevalence")
    assert ppv.low < 0.5 < 0.6 <= ppv.apparent < 0.62  # the target holds the resamples still
    assert gz.bootstrap_ci(rule, **ROWS, **SEEDED, prevalence=0.5)["ppv"].estimate > 0.9


def refusal(rule):
    with pytest.raises(ValueError, match="target") as caught:
        gz.select_band(rule, **ROWS)
    assert "Targets" not in str(caught.value)  # the command shows these too
    return str(caught.value)


def is_met(rule):
    return rule.choose(gz.ScoreTable.from_rows(**ROWS)) is not None


def test_an_unmet_guarantee_says_what_can_be_had_and_what_it_would_take():
    text = refusal(gz.Targets(ppv=0.99, confidence=0.95))
    assert text.startswith("no band meets ppv 0.99 with confidence 0.95: ppv 0.")
    best = float(re.search(r"([\d.]+) can be guaranteed", text)[1])
    assert is_met(gz.Targets(ppv=best, confidence=0.95))
    assert not is_met(gz.Targets(ppv=best + 1e-4, confidence=0.95))
    assert "a zone with no error needs 408 for ppv" in text
    with pytest.raises(ValueError, match="fall short even without the confidence"):
        gz.select_band(gz.Targets(ppv=0.9, confidence=0.9), y_true=[0, 1] * 99, y_score=[1] * 198)
    assert "at least 2,995 positives, and" in refusal(gz.Targets(sn=0.999, confidence=0.95))


def test_targets_unmet_by_a_few_reversed_scores_ask_for_the_direction():
    with pytest.raises(ValueError, match=r"The AUROC is 0\.250: does the score run the other way"):
        gz.select_band(gz.Targets(ppv=0.9), y_true=[1, 0, 1, 0], y_score=[1, 2, 3, 4])


def test_a_confidence_that_rounds_to_1_when_shared_is_refused():
    with pytest.raises(ValueError, match="too near 1"):
        gz.Targets(sn=0.9, sp=0.9, confidence=1 - 1e-16)


def test_targets_that_conflict_say_how_far_one_must_give():
    rows = {"y_true": [1, 0, 0, 0, 1, 1], "y_score": range(6)}
    with pytest.raises(
        ValueError, match="but with sn 1.0 and sp 0.5, npv|with sp 0.5 and npv 0.7, "
    ):
        gz.select_band(gz.Targets(sn=1, sp=0.5, npv=0.7), **rows)
    with pytest.raises(ValueError, match="but with npv 0.7, sn reaches only 0.6666$"):
        gz.select_band(gz.Targets(sn=1, npv=0.7), **rows)


@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_a_cap_that_defeats_the_targets_says_which_would_do(prevalence):
    settings = COSTS | {"prevalence": prevalence, "targets": gz.Targets(sn=0.99, sp=0.99)}
    text = refusal(gz.Costs(**settings, max_indet=0.1))
    least = float(re.search(r"least ([\d.]+) indeterminate, which is over the cap of 0.1", text)[1])
    assert is_met(gz.Costs(**settings, max_indet=least))
    assert not is_met(gz.Costs(**settings, max_indet=least - 1e-4))
    assert "give indeterminate cases a cost" in refusal(gz.Costs(**settings | {"indet": None}))
    assert "guaranteed" in refusal(gz.Costs(**COSTS, targets=gz.Targets(ppv=0.99, confidence=0.9)))


GUARANTEED = gz.Targets(ppv=0.9, confidence=0.9)


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        (gz.Costs, {"fp": -1, "fn": 1}, "fp = -1.0; pass a finite cost"),
        (gz.Costs, {"fp": 1, "fn": np.nan}, "fn = nan is missing"),
        (gz.Costs, COSTS | {"indet": np.inf}, "indet = inf; pass a finite cost"),
        (gz.Costs, COSTS | {"max_indet": 20}, "max_indet = 20.0; pass a fraction"),
        (gz.Costs, {"fp": 1, "fn": 1, "max_indet": 0.2}, "max_indet = 0.2 .*pass indet"),
        (gz.Costs, COSTS | {"targets": {"sn": 0.9}}, "targets = .*pass a grayzone.Targets"),
        (gz.Costs, COSTS | {"prevalence": 0.1, "targets": GUARANTEED}, "prevalence = 0.1 cannot"),
        (gz.Targets, {"ppv": 0.9, "confidence": 0.9, "prevalence": 0.1}, "prevalence = 0.1 cannot"),
        (gz.Targets, {"ppv": 0.9, "seed": -1}, "seed = -1; pass a whole number"),
        (gz.Budget, {"indet_frac": 0.2, "sn": 0.9, "sp": 0.9}, "sn = 0.9 and sp = 0.9 .*one of"),
        (gz.Budget, {"indet_frac": 0.2, "sp": 80}, "sp = 80.0; pass a fraction"),
        (gz.Budget, {"indet_frac": 0.2, "sn": 0}, "sn = 0 is no floor"),
    ],
)
def test_bad_settings(kind, arguments, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        kind(**arguments)


@pytest.mark.parametrize("rule", [GUARANTEED, gz.Costs(**COSTS, targets=GUARANTEED)], ids=repr)
def test_a_rule_alone_cannot_guarantee_from_a_weighted_table(rule):
    table = gz.ScoreTable.from_rows(**ROWS, weights=1 + np.arange(1000) % 2)
    with pytest.raises(ValueError, match="choose the band with grayzone.select_band"):
        rule.choose(table)
