"""What `grayzone report` and `make_report` do. No name is public by way of this package.

A `_plan.Plan` says what is wanted. `_loading` reads the cohorts, `_analysis` and `_contrasts`
compute, `_document` words the results as sections, and `_outputs` renders those.
"""
