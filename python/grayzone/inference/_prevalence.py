"""What a stated prevalence adds to a result, and what it changes."""

from dataclasses import replace
from typing import Any

import numpy as np

from grayzone._types import Floats
from grayzone.inference._results import Estimate
from grayzone.stats._ratios import RATIOS, Ratio, label_at, ratios_at


def ratios_for(has_band: bool, prevalence: float | None) -> dict[str, Ratio]:
    if has_band:
        return ratios_at(prevalence)
    if prevalence is not None:
        raise ValueError(
            "prevalence restates the statistics of a band; pass a band, or give the classes "
            "weights that make that prevalence"
        )
    return {"prevalence": RATIOS["prevalence"]}


def at_prevalence(estimates: dict[str, Estimate], prevalence: float) -> dict[str, Estimate]:
    """ppv and npv by Bayes' rule. Each is monotone in a likelihood ratio, and takes its limits."""

    def converted(name: str, ratio: Estimate) -> Estimate:
        def convert(value: float | Floats) -> Floats:
            odds = np.multiply(value, prevalence / (1 - prevalence))
            return 1 / (1 + (1 / odds if name == "ppv" else odds))

        numbers = {key: value for key, value in vars(ratio).items() if isinstance(value, float)}
        changes: dict[str, Any] = {key: float(convert(value)) for key, value in numbers.items()}
        for low, high in (("low", "high"), ("out_of_bag_low", "out_of_bag_high")):
            if name == "npv" and low in changes:
                changes[low], changes[high] = changes[high], changes[low]
        if ratio.distribution is not None:
            changes["distribution"] = convert(ratio.distribution)
        return replace(ratio, label=label_at(RATIOS[name], prevalence), **changes)

    ratios = {"ppv": estimates["lr_pos"], "npv": estimates["lr_neg"]}
    return estimates | {name: converted(name, ratio) for name, ratio in ratios.items()}
