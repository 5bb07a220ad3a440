"""Schemas derived from the vendors' SDKs, and what changes between two sets of them."""
