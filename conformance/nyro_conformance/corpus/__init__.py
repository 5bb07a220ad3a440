"""Golden cases: their format, their wire files, and the checks that they expand to."""
