"""The stream grammars."""
