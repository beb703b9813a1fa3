"""From a study and its cohorts to `Results`."""
