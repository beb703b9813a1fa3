"""Each band rule from the command, and what the command says of it."""

import re

import pytest

import grayzone as gz
from grayzone._text import with_interval
from grayzone.rules._guarantee import description_of

COSTS, PRICES = "--cost-fp 4 --cost-fn 10 --cost-indet 1", {"fp": 4, "fn": 10, "indet": 1}
RULES = {
    "--youden": gz.Youden(),
    "--sp 0.9": gz.Targets(sp=0.9),
    "--sn 0.9 --ppv 0.8": gz.Targets(sn=0.9, ppv=0.8),
    "--npv 0.7 --confidence 0.6": gz.Targets(npv=0.7, confidence=0.6),
    "--ppv 0.4 --tune-prevalence 0.05": gz.Targets(ppv=0.4, prevalence=0.05),
    "--budget 0.3 --sn 0.9": gz.Budget(0.3, sn=0.9),
    "--cost-fp 4 --cost-fn 10": gz.Costs(fp=4, fn=10),
    f"{COSTS} --budget 0.2 --tune-prevalence 0.1": gz.Costs(
        **PRICES, max_indet=0.2, prevalence=0.1
    ),
    f"{COSTS} --sn 0.99": gz.Costs(**PRICES, targets=gz.Targets(sn=0.99)),
}


def flowing(text):
    return " ".join(text.split())


@pytest.mark.parametrize("options", RULES)
def test_the_options_give_the_rule(report, columns, options):
    found, rule = report(options), RULES[options]
    rows = {"y_true": columns["outcome"] == "Poor", "y_score": columns["marker"]}
    result = gz.bootstrap_ci(rule, **rows, num_bootstrap=200, rng=0)
    assert (found["rule"], gz.Band(**found["band"])) == (rule.to_dict(), result.band)
    assert found["statistics"].keys() == result.keys()
    assert found["statistics"]["ppv"]["low"] == result["ppv"].low
    assert description_of(rule, is_exact=True) in found["methods"]
    assert found["warnings"] == []


def test_held_out_rows_subgroups_and_a_second_score_get_the_cost(report):
    options = f"{COSTS} --split fold --by site --compare other --html page.html"
    found = report(options)
    table, cost = found["table"], found["statistics"]["cost"]
    total = 4 * table["fp"] + 10 * table["fn"] + table["indet_neg"] + table["indet_pos"]
    assert cost["estimate"] == pytest.approx(total / 80)
    assert "cost" in found["subgroups"]["Zürich"]["statistics"]
    printed = report(options, prints=True)
    shown = with_interval(cost["estimate"], cost["low"], cost["high"])
    assert f"Cost per case is {shown}." in flowing(printed)
    tables = re.split(r"\n---+\n", printed)
    assert [len(re.findall(r"(?m)^ *Cost per case  ", each)) for each in tables].count(1) == 2
    assert len(re.findall("Cost per case  ", tables[2])) == 2  # once for each score


def test_costs_price_a_given_band_and_say_at_which_prevalence(report):
    options = f"{COSTS} --thresholds 0 1 --prevalence 0.05"
    found = report(options)
    table, figures = found["table"], found["statistics"]
    of_negatives = 4 * table["fp"] + table["indet_neg"]
    of_positives = 10 * table["fn"] + table["indet_pos"]
    assert found["band"] == {"lower": 0, "upper": 1}
    sampled = found["results"][0]["statistics"]["cost"]["estimate"]
    assert sampled == pytest.approx((of_negatives + of_positives) / found["rows"])
    stated = 0.95 * of_negatives / 106 + 0.05 * of_positives / 54
    assert figures["cost"]["estimate"] == pytest.approx(stated)
    printed = flowing(report(options, prints=True))
    assert f"case at 5% prevalence is {figures['cost']['estimate']:.3f}" in printed
    assert f"There, a share of {figures['indet_frac_at_prevalence']['estimate']:.3f}" in printed


def test_one_threshold_is_quoted_without_an_indeterminate_share(report):
    printed = flowing(report("--sp 0.9", prints=True))
    cut = report("--sp 0.9")["statistics"]["lower"]
    assert f"({cut['low']:.4f} to {cut['high']:.4f})" in printed.partition("Lower threshold")[2]
    assert re.search(
        r"To quote: sensitivity [^a]* and specificity 0\.9[^a]*\. In brackets", printed
    )


@pytest.mark.parametrize("options", ["--ppv 0.8", COSTS])
def test_a_stated_prevalence_chooses_the_band(report, options):
    tuned, sampled = report(f"{options} --tune-prevalence 0.05"), report(options)
    assert report(f"{options} --prevalence 0.05")["band"] == tuned["band"] != sampled["band"]
    assert report("--sp 0.9 --prevalence 0.05")["warnings"] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (f"{COSTS} --sn 0.9 --sn 0.8", "so give each option equally often"),
        ("--cost-fp 1 --cost-fn 1 --thresholds 0 1", "to price a band with indeterminate cases"),
        ("--cost-fp 1", "both --cost-fp and --cost-fn"),
        ("--sn 90", "90 is not a fraction; for 90%, give 0.9."),
        ("--budget 0.5%", "for 0.5%, give 0.005."),
        ("--cost-fp -1 --cost-fn 1", "'--cost-fp': -1.0 is not in the range"),
        ("--cost-fp 1 --cost-fn nan", "'--cost-fn': nan is not a finite number"),
        ("--sn nan", "'--sn': nan is not a finite number"),
        ("--cost-fp 1 --cost-fn 1 --budget 0.2", "add --cost-indet"),
        ("--budget 0.2 --sn 0.9 --sp 0.9", "only one of --sn and --sp"),
        ("--budget 0.2 --ppv 0.9", "only one of --sn and --sp"),
        ("--budget 0.2 --sn 0.9 --confidence 0.9", "not with --confidence"),
        ("--youden --confidence 0.9", "--confidence is for targets"),
        ("--sn 0.9 --tune-prevalence 0.1", "use --prevalence"),
        ("--sn 1 --confidence 0.9", "lower --sn"),
        ("--ppv 0.5 --confidence 0.9 --tune-prevalence 0.1", "remove it or --tune-prevalence"),
        ("--ppv 0.99 --confidence 0.95", "no band meets ppv 0.99 with confidence 0.95: ppv 0."),
        ("--sn 0.99 --confidence 0.95", "takes at least 299 positives, and there are 54"),
        (f"{COSTS} --sn 1 --sp 1 --budget 0.1", "over the cap of 0.1"),
    ],
)
def test_errors_are_in_the_commands_words(report, options, message):
    printed = flowing(report(options, fails=True))
    assert message in printed
    assert not re.search(
        r"Targets|Costs|Budget|\w=", printed.partition("Error")[2].replace("x>=", "")
    )
