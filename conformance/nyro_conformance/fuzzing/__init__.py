"""Generated cases through the real harness, each failure shrunk to a case that can be saved."""
