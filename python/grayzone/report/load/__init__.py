"""From files or frames to cohorts, whose cases are held as rows or counted into tables."""
