"""Confidence bands for whole curves."""
