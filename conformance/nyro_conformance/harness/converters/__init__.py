"""Converters in the place of a gateway: they are handed each message, and have no server."""
