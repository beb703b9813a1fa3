"""The jobs that come after a band is chosen, when rows have scores and labels are dear."""
