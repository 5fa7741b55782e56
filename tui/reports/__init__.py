"""A tuning's results, written out for people and for programs."""
