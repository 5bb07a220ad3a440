"""A host's reply, as the protocol's own readers need it."""

from msgspec.structs import replace

from nyro_conformance.exchange import Reply
from nyro_conformance.framing import CHUNK_FRAMES, SSE
from nyro_conformance.hosts.facts import Host
from nyro_ir.protocol import Protocol


def unframed(host: Host | None, reply: Reply) -> Reply:
    """A stream of chunk frames as server-sent events. Like the SDKs, it reads nothing past a broken frame."""
    if host is None or host.chunk_frames is None or not reply.is_success:
        return reply
    if not (CHUNK_FRAMES.looks_like(reply.body) or CHUNK_FRAMES.is_named_by(reply.headers.get("content-type", ""))):
        return reply
    body = b"".join(SSE.write(CHUNK_FRAMES.readable(reply.body)))
    return replace(reply, headers=reply.headers | {"content-type": SSE.content_type}, body=body)


def protocol_of(host: Host | None, protocol: Protocol, reply: Reply) -> Protocol:
    """A cloud's errors may be those of its own protocol."""
    return host.errors.protocol if host and host.errors and not reply.is_success else protocol
