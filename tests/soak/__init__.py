"""`make soak`: random worlds with random faults, a day-long run, and fuzzing of the radio parsers."""
