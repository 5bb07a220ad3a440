"""Pages of the docs that are generated from tables and rules."""
