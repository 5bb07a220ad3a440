"""A run, written for its readers."""
