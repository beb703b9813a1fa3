"""Draw the README's picture from the demo's scores: `python docs/make_picture.py`."""

from importlib.resources import files
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import grayzone as gz
from grayzone import plot

lines = files("grayzone.demo").joinpath("breast_cancer.csv").read_text().splitlines()
y, s = np.loadtxt([line for line in lines if "tune" in line], delimiter=",", usecols=(0, 1)).T
figure = Figure(figsize=(8.5, 3.3), layout="constrained")
left, right = figure.subplots(1, 2, width_ratios=[3, 2])
band = gz.select_band(gz.Budget(0.2), y_true=y, y_score=s)
plot.distributions(band, y_true=y, y_score=s, ax=left)
pairs = gz.IndetSnSpArray.build(y_true=y, y_score=s)
plot.roc_curves({budget: pairs.roc_curve(budget) for budget in (0, 0.2, 0.4)}, ax=right)
figure.savefig(Path(__file__).with_name("demo.png"), dpi=100)
