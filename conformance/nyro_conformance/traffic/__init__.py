"""Recorded traffic: reading it, linting it, and turning it into cases."""
