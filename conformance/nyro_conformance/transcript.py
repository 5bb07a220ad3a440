"""The former names of what `framing` has."""

from nyro_conformance.framing import JSON_ARRAY, SSE, Event, parsed

__all__ = ["Event", "parsed", "read_array", "read_events"]

read_events = SSE.read
read_array = JSON_ARRAY.read
