"""The gateway under test: its target file, its process and its keys."""
