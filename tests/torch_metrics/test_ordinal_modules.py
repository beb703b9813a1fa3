"""The modules that tune the cuts between grades."""

import numpy as np
import pytest
import torch

import grayzone.torch as gt
from grade_cases import CRITERIA, brute_force, exact_value, random_case

NAMES = [
    "MaxAccuracy",
    "MinAbsoluteError",
    "MaxMacroRecall",
    "MaxMacroPrecision",
    "MaxMacroF1",
    "MaxKappa",
]
MODULES = {k: getattr(gt, f"{n}OrdinalThresholding") for k, n in zip(CRITERIA, NAMES, strict=True)}
ROWS = {"scores": torch.arange(4.0), "labels": torch.tensor([0, 1, 1, 2])}


@pytest.mark.parametrize("are_given", [False, True])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_stored_thresholds_give_the_best_value(criterion, are_given, device):
    rng = np.random.default_rng(len(criterion))
    for _ in range(50):
        size, grades, scores = random_case(rng, has_every_grade=criterion.startswith("macro"))
        given = rng.choice([*scores, 0.5], 4) if are_given else scores
        choices = np.union1d(given, [-np.inf, np.inf])
        value, predicted = brute_force(criterion, size, grades, scores, choices, "left")
        module = MODULES[criterion](num_classes=size).to(device)
        s, y, given = (torch.tensor(each, device=device) for each in (scores, grades, given))
        found = module.tune_thresholds(
            scores=s, labels=y, available_thresholds=given if are_given else None
        )
        assert (found.item(), found.device.type) == (pytest.approx(value, abs=1e-6), device)
        assert module(s).tolist() == torch.searchsorted(module.thresholds, s).tolist() == predicted
        assert module.mean_cost(labels=y, preds=module(s)) == found
        assert module.is_valid()
        assert not are_given or set(module.thresholds.tolist()) <= set(choices)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_constant_grades(criterion):
    grades, module = [0, 0, 0, 1, 2, 2, 3, 3], MODULES[criterion](4)
    values = [exact_value(criterion, 4, grades, [k] * 8) for k in range(4)]
    found = [module.mean_cost(labels=torch.tensor(grades), preds=k).item() for k in range(4)]
    assert found == pytest.approx(list(map(float, values)), abs=1e-6)
    best = {"min": min, "max": max}[module.direction](values)
    value, grade = module.best_constant_output_classifier(torch.tensor(grades))
    assert (value.item(), grade.item()) == (
        pytest.approx(float(best), abs=1e-6),
        values.index(best),
    )
    assert (module.direction == "min") == (criterion == "absolute_error")


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64])
def test_neighbours_of_any_type_stay_apart_through_casts_and_checkpoints(dtype, device):
    steps = 1 + torch.arange(3, dtype=torch.float64) * torch.finfo(dtype).eps
    scores = steps.to(device, dtype).requires_grad_()
    module, fresh = (gt.MaxAccuracyOrdinalThresholding(3).to(device) for _ in range(2))
    with torch.inference_mode():
        assert module.tune_thresholds(scores=scores, labels=torch.arange(3)) == 1
    fresh.load_state_dict(module.half().state_dict())
    module.load_state_dict(fresh.state_dict())
    assert fresh(scores).tolist() == module(scores).tolist() == [0, 1, 2]
    assert (list(fresh.state_dict()), fresh.thresholds.device.type) == (["thresholds"], device)


def test_a_plain_buffer_loads_either_way_and_another_size_does_not():
    plain, module = torch.nn.Module(), gt.MaxMacroF1OrdinalThresholding(3)
    plain.register_buffer("thresholds", torch.tensor([2.0, 1.0]))
    module.load_state_dict(plain.state_dict())
    assert (module.thresholds.tolist(), module.is_valid()) == ([2, 1], False)
    module.tune_thresholds(**ROWS)
    plain.load_state_dict(module.state_dict())
    assert plain.thresholds.tolist() == [0.5, 2.5]
    with pytest.raises(RuntimeError, match="size mismatch"):
        gt.OrdinalThresholding(4).load_state_dict(plain.state_dict())


def test_the_base_tunes_nothing():
    module = gt.OrdinalThresholding(num_classes=3)
    assert module.tune_thresholds(**ROWS) is None
    assert module.thresholds.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": torch.tensor([0, 1, 3, 2])}, "is not a grade"),
        ({"labels": torch.tensor([0, 1, 0.5, 2])}, "is not a grade"),
        ({"labels": torch.tensor([0, 0, 2, 2])}, "no weight, of grade 1"),
        ({"scores": torch.tensor([0, 1, torch.nan, 2])}, "is missing"),
        ({"scores": 2**53 + torch.arange(4)}, "float64 would round"),
        ({"scores": torch.arange(3.0)}, "has no partner"),
        ({"available_thresholds": torch.tensor([torch.nan])}, "is missing"),
    ],
)
def test_bad_input_leaves_the_thresholds(change, message):
    module = gt.MaxMacroF1OrdinalThresholding(3)
    module.tune_thresholds(**ROWS)
    with pytest.raises(ValueError, match=message):
        module.tune_thresholds(**ROWS | change)
    assert module.thresholds.tolist() == [0.5, 2.5]


def test_a_missing_score_gets_no_grade():
    with pytest.raises(ValueError, match=r"scores\[1\] = nan"):
        gt.OrdinalThresholding(3)(torch.tensor([0, torch.nan]))


@pytest.mark.parametrize("thresholds", [[2.0, 1.0], [torch.nan], [0, torch.nan]])
def test_invalid_thresholds_give_no_grades(thresholds):
    module = gt.OrdinalThresholding(len(thresholds) + 1)
    module.load_state_dict({"thresholds": torch.tensor(thresholds)})
    with pytest.raises(ValueError, match="tune them again"):
        module(torch.zeros(1))
