"""What a report is asked for, checked before any row is read."""
