"""Generated responses, with the members that the vendor's own nearly always have.

An encoder writes only what a response means. Gateways stumble over the rest: they take `annotations: []` for a search.
"""

from operator import methodcaller
from typing import Any

from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_ir.jsonio import dumps, loads, pretty


def lifelike_body(spec: ProtocolSpec, body: bytes, request: Any) -> bytes:
    payload = loads(body)
    spec.upstream.add_usual_members([payload], request)
    return pretty(payload)


def lifelike_stream(spec: ProtocolSpec, chunks: list[bytes], request: Any) -> list[bytes]:
    """The chunks are in the protocol's usual framing. Only their JSON changes, so the vendor's line ends stay."""
    framing = spec.framings[0]
    events = [framing.read(chunk)[0] for chunk in chunks]
    spec.upstream.add_usual_members([event.payload for event in events if type(event.payload) is dict], request)
    written = []
    for chunk, event in zip(chunks, events, strict=True):
        data = dumps(event.payload) if type(event.payload) is dict else event.data
        written.append(framing.edit(chunk, methodcaller("replace", event.data, data)))
    return written
