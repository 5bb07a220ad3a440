"""Schemas derived from the vendors' npm SDKs, and what changes between two sets of them."""
