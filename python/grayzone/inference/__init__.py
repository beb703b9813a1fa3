"""Confidence intervals and tests.

An interval is made in four steps, each in its own folder:

1. `sample` sorts the rows, and owns their weights, clusters and strata.
2. `fits` measures each statistic on the sample. A `Fit` has a value, a range and a variance.
3. `resample` draws resamples, but only if a fit is asked for something that needs them.
4. `intervals` looks each fit up in one table of methods, `intervals/_table.py`.

`_evaluate.py` runs those steps for one score, and is the place to start reading.
"""
