"""Hypothesis strategies for the protocols (`strategies`), and the invariants that they prove (`laws`)."""
