"""Calibration: the functions of `keras_proba.metrics` in Rust, and `reliability`."""
