"""Measurements of speed and growth. `nox -s bench` runs them; none is a test."""
