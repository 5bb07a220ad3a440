"""How the events of a stream are laid out in bytes.

These are the judge's readers. They share no code with the tolerant ones of the codecs, and report what is wrong.
"""

from nyro_conformance.framing.chunk_frames import CHUNK_FRAMES
from nyro_conformance.framing.event_stream import EVENT_STREAM
from nyro_conformance.framing.events import Event, Flaw, events_of, parsed
from nyro_conformance.framing.interface import Framing, find_framing
from nyro_conformance.framing.json_array import JSON_ARRAY
from nyro_conformance.framing.sse import SSE
from nyro_conformance.framing.sse_forms import Form

__all__ = [
    "CHUNK_FRAMES",
    "EVENT_STREAM",
    "JSON_ARRAY",
    "SSE",
    "Event",
    "Flaw",
    "Form",
    "Framing",
    "events_of",
    "find_framing",
    "parsed",
]
