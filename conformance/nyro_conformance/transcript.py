"""Kept for copies of the first release's example of a `Library`, which import it. New code uses `framing`."""

from nyro_conformance.framing import SSE

read_events = SSE.read
