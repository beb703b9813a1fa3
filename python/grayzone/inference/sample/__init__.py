"""The sorted rows of a study, with its design: weights, clusters and strata."""
