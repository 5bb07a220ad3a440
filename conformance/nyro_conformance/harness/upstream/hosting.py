"""The vendor's response, changed to what a host would send."""

from copy import deepcopy
from typing import Any

from msgspec.structs import replace

import nyro_ir as ir
from nyro_conformance.corpus.case import Golden
from nyro_conformance.exchange import Request
from nyro_conformance.framing import CHUNK_FRAMES, SSE, Event, parsed
from nyro_conformance.harness.upstream.playback import Playback
from nyro_conformance.hosts.facts import Host
from nyro_conformance.hosts.forms import COUNTS_UNASKED, FORMS
from nyro_conformance.hosts.places import apply
from nyro_conformance.hosts.requests import unwrapped
from nyro_conformance.protocols.registry import spec_of
from nyro_ir.jsonio import dumps


def as_heard(host: Host | None, request: Request) -> Request:
    """The request to the vendor's own API that would get the same response."""
    request = unwrapped(host, request)
    if host is None or COUNTS_UNASKED.isdisjoint(difference.form for difference in host.answers):
        return request
    switch, body = spec_of(host.protocol).client.usage_switch, parsed(request.body)
    if switch is None or type(body) is not dict or type(body.get("stream_options", {})) is not dict:
        return request
    switch.turn_on(body)
    return replace(request, body=dumps(body))


def as_hosted(host: Host | None, golden: Golden, playback: Playback) -> Playback:
    if host is None:
        return playback
    if host.answers and not _shows_own_quirk(golden, host.protocol):
        playback = _stream_in_dialect(host, playback) if playback.streamed else _body_in_dialect(host, playback)
    if host.chunk_frames and playback.framing is not None:
        events = [event for event in playback.framing.read(b"".join(playback.chunks)) if event.type != "ping"]
        headers = {"content-type": CHUNK_FRAMES.content_type}
        return playback._replace(headers=headers, chunks=CHUNK_FRAMES.write(events), framing=CHUNK_FRAMES)
    if host.errors and playback.status != 200:
        return _as_error_of(host.errors.protocol, host, playback)
    return playback


def _shows_own_quirk(golden: Golden, protocol: ir.Protocol) -> bool:
    """Such a response is not put in the host's dialect, though it still gets its frames."""
    is_authored = any(name.startswith((f"{protocol}.response.", f"{protocol}.error.")) for name in golden.authored)
    script = golden.case.script
    return is_authored or script.bare or script.other_mode or bool(script.framing)


def _edit(host: Host, payloads: list[Any], status: int) -> None:
    for difference in host.answers:
        if difference.form:
            FORMS[difference.form](payloads, status)
        for payload in payloads:
            apply(difference.edits, payload)


def _body_in_dialect(host: Host, playback: Playback) -> Playback:
    payloads = playback.payloads()
    if type(payloads[0]) is not dict:
        return playback
    _edit(host, payloads, playback.status)
    return playback._replace(chunks=[dumps(payloads[0])])


def _stream_in_dialect(host: Host, playback: Playback) -> Playback:
    framing = playback.framing
    assert framing is not None
    events = framing.read(b"".join(playback.chunks))
    by_payload = {id(event.payload): event for event in events}
    # What is no JSON, such as an end marker, stands for itself.
    payloads = [event.payload if type(event.payload) is dict else event for event in events]
    _edit(host, payloads, playback.status)
    edited = [one if type(one) is Event else by_payload[id(one)]._replace(data=dumps(one)) for one in payloads]
    first = [deepcopy(difference.first_event) for difference in host.answers if difference.first_event]
    edited = [*(Event(0, None, dumps(payload), payload) for payload in first), *edited]
    comments = [f": {one.comment}\n\n".encode() for one in host.answers if one.comment and framing is SSE]
    return playback._replace(chunks=[*comments, *framing.write(edited)])


def _as_error_of(protocol: ir.Protocol, host: Host, playback: Playback) -> Playback:
    """A page from a proxy is the same in front of any host."""
    body = b"".join(playback.chunks)
    if parsed(body) is None:
        return playback
    wire = ir.encode_error(protocol, ir.decode_error(host.protocol, playback.status, body, headers=playback.headers))
    return playback._replace(status=wire.status, headers=dict(wire.headers), chunks=[wire.content])
