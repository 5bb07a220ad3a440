"""Judges an LLM gateway from both sides, as its client and as its provider."""
