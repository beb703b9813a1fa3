"""Each error starts with the argument at fault, and gives the remedy."""

import numpy as np
import pytest

import grayzone as gz

BAND, Y, S = gz.Band(0.2, 1.0), [0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]
PAIR = {"y_true": Y, "y_score_a": S, "y_score_b": S}
CALLS = {
    "ci": (gz.bootstrap_ci, {"band": BAND, "y_true": Y, "y_score": S}),
    "difference": (gz.bootstrap_difference, {"band_a": BAND, "band_b": BAND, **PAIR}),
    "calibration": (gz.bootstrap_calibration, {"y_true": Y, "y_prob": S}),
    "evaluate": (gz.evaluate, {"band": BAND, "y_true": Y, "y_score": S}),
    "counts": (gz.evaluate, {"counts": [9] * 6}),
    "delong": (gz.delong_test, PAIR),
}
SOFT = [0.5, 1, 0, 1]


@pytest.mark.parametrize(
    ("call", "arguments", "message"),
    [
        ("ci", {"num_bootstrap": 10**12}, "num_bootstrap = .*10,000,000"),
        ("ci", {"method": "studentized"}, "method = .*auto.*percentile"),
        ("ci", {"confidence_level": 95}, "confidence_level = 95"),
        ("ci", {"prevalence": 10}, "prevalence = 10"),
        ("ci", {"executor": 4}, "executor = 4; pass a Dask Client"),
        ("ci", {"clusters": [1, 2]}, "clusters has shape"),
        ("ci", {"strata": [1, 2]}, "strata has shape"),
        ("ci", {"y_score": [1, 2]}, "y_score has shape"),
        ("ci", {"y_true": SOFT}, r"y_true\[0\] = 0.5 is not a label"),
        ("ci", {"clusters": [1, 2, None, 3]}, r"clusters\[2\] = None is missing"),
        ("ci", {"clusters": np.array([1, np.nan, 2, 3])}, r"clusters\[1\] = nan"),
        ("ci", {"clusters": list("aaaa")}, "there is only one cluster"),
        ("ci", {"clusters": [1, 1, 2, 2], "strata": Y}, r"strata\[0\] differs .*one stratum"),
        ("ci", {"band": (0.2, 0.7)}, r"band = \(0.2, 0.7\); pass a grayzone.Band"),
        ("difference", {"band_a": 1}, "band_a = 1; pass"),
        ("difference", {"band_b": 1}, "band_b = 1; pass"),
        ("difference", {"y_score_a": [1]}, "y_score_a has shape"),
        ("difference", {"y_score_b": [1]}, "y_score_b has shape"),
        ("calibration", {"num_bins": 0}, "num_bins = 0"),
        ("calibration", {"strategy": "even"}, "strategy = 'even'"),
        ("counts", {"counts": [[345, 49, 60], [56, 29, 144]]}, "counts .*tn, fp, indet_neg"),
        ("counts", {"counts": {"tp": 1}}, "counts has the keys"),
        ("counts", {"band": BAND}, "counts stands for .*without them"),
        ("counts", {"prevalence": 10}, "prevalence = 10"),
        ("counts", {"confidence_level": 95}, "confidence_level = 95"),
        ("counts", {"method": "wald"}, "method = .*wilson"),
        ("evaluate", {"band": (0.2, 0.7)}, r"band = \(0.2, 0.7\); pass a grayzone.Band"),
        ("evaluate", {"clusters": list("aaaa")}, "there is only one cluster"),
        ("evaluate", {"method": "bca"}, "method = .*wilson"),
        ("counts", {"clusters": range(6)}, "counts stands for .*without them"),
        ("evaluate", {"y_true": SOFT}, "y_true.* is not a label"),
        ("delong", {"y_true": SOFT}, "y_true.* is not a label"),
        ("delong", {"y_true": [1] * 4}, "y_true .*; an AUROC needs both classes"),
        ("delong", {"y_score_a": [1]}, "y_score_a has shape"),
        ("delong", {"confidence_level": 95}, "confidence_level = 95"),
    ],
)
def test_bad_arguments(call, arguments, message):
    function, valid = CALLS[call]
    with pytest.raises(ValueError, match=f"^{message}"):
        function(**valid | arguments)
