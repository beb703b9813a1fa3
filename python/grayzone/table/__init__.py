"""`ScoreTable`: sort, count, add, coarsen and save."""
