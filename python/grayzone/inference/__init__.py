"""Confidence intervals: closed forms, the bootstrap, and the results that both return."""
