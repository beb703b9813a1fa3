"""The table of methods, and the formulas that it names."""
