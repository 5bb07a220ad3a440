"""Hypothesis strategies for the four protocols (`strategies`), and the invariants that they prove (`laws`)."""
