"""What the scripted upstream sends for one request: a case's wire file, in the mode and the framing asked for."""

from collections.abc import Callable, Container, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from nyro_conformance.corpus.case import Case, Golden
from nyro_conformance.corpus.generation import generate_responses
from nyro_conformance.corpus.wire_names import stream_file
from nyro_conformance.exchange import Request, lower_names
from nyro_conformance.framing import EVENT_STREAM, Framing, parsed
from nyro_conformance.harness.upstream.adapting import adapted
from nyro_conformance.harness.upstream.lifelike import lifelike_body, lifelike_stream
from nyro_conformance.harness.upstream.sse_variants import with_padding, with_variants
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_ir import AiErrorKind, AiResponse
from nyro_ir.jsonio import dumps, loads, pretty
from nyro_ir.protocol import Protocol


class Playback(NamedTuple):
    status: int
    headers: dict[str, str]
    chunks: list[bytes]
    framing: Framing | None = None
    """None unless it is a stream."""
    said: AiResponse | None = None
    json_in_call: bool = False
    """These two are as in `UpstreamCall`."""

    @property
    def streamed(self) -> bool:
        return self.framing is not None

    def payloads(self) -> list[Any]:
        """The JSON of each event, or of the one body."""
        body = b"".join(self.chunks)
        if self.framing is None:
            return [parsed(body)]
        return [event.payload for event in self.framing.read(body)]

    def edited(self, edit: Callable[[bytes], bytes]) -> "Playback":
        """`edit` replaces words in JSON text."""
        if self.framing is None:
            return self._replace(chunks=[edit(chunk) for chunk in self.chunks])
        return self._replace(chunks=[self.framing.edit(chunk, edit) for chunk in self.chunks])


def play(golden: Golden, protocol: Protocol, request: Request, *, verbatim: bool = False) -> Playback:
    case = golden.case
    changed = adapted(golden, protocol, request, verbatim=verbatim)
    if changed is not None:
        wire = generate_responses(golden.id, replace(case, answer=changed.written, sequel=None), protocol)
        return _play(case, wire, protocol, request)._replace(said=changed.meaning, json_in_call=changed.json_in_call)
    if protocol not in case.upstreams or not case.has_prompt:
        # A gateway may choose another protocol for some requests.
        return _play(case, generate_responses(golden.id, case, protocol), protocol, request)
    return _play(case, golden.files, protocol, request, golden.authored)


def _play(
    case: Case, wire: Mapping[str, bytes], protocol: Protocol, request: Request, authored: Container[str] = ()
) -> Playback:
    spec, body = spec_of(protocol), parsed(request.body)
    stream = wire.get(stream_file(protocol))
    if stream is not None and spec.endpoints.asks_for_stream(request.path, body) != case.script.other_mode:
        framing = spec.endpoints.framing_asked(request.path)
        # A plain request has no way to ask for the token counts of a stream.
        chunks = spec.framings[0].split(stream) if case.script.other_mode else _chunks_asked_for(spec, stream, body)
        if not case.script.bare and stream_file(protocol) not in authored:
            chunks = lifelike_stream(spec, chunks, body)
        if framing is not spec.framings[0]:
            chunks = _reframed(spec, chunks, framing, is_cut=_is_cut(case.answer))
        chunks = with_variants(framing, chunks, case.script.framing)
        chunks = with_padding(framing, chunks, case.script.padding)
        if case.script.corrupt and framing is EVENT_STREAM:
            chunks = _with_a_corrupt_frame(chunks)
        return Playback(200, {"content-type": framing.content_type} | case.script.headers, chunks, framing)
    if f"{protocol}.error.json" in wire:
        error = loads(wire[f"{protocol}.error.json"])
        content = error["body"].encode() if type(error["body"]) is str else dumps(error["body"])
        return Playback(error["status"], lower_names(error["headers"]) | case.script.headers, [content])
    name = f"{protocol}.response.json"
    content = wire[name] if case.script.bare or name in authored else lifelike_body(spec, wire[name], body)
    return Playback(200, {"content-type": "application/json"} | case.script.headers, [content])


def _chunks_asked_for(spec: ProtocolSpec, stream: bytes, request_body: Any) -> list[bytes]:
    """One for each event, less the token counts if the request did not ask for them."""
    framing, switch, is_usage_event = spec.framings[0], spec.client.usage_switch, spec.upstream.is_usage_event
    chunks = framing.split(stream)
    if switch is None or is_usage_event is None or switch.is_on(request_body):
        return chunks
    return [chunk for chunk in chunks if not any(is_usage_event(event.payload) for event in framing.read(chunk))]


def _reframed(spec: ProtocolSpec, chunks: list[bytes], framing: Framing, *, is_cut: bool) -> list[bytes]:
    written: list[bytes] = []
    for event in spec.framings[0].read(b"".join(chunks)):
        is_indented = framing in spec.upstream.indented_framings and event.payload is not None
        data = pretty(event.payload) if is_indented else event.data
        written.append(framing.write_next(event._replace(data=data), len(written)))
    if not is_cut and (closing := framing.closing(len(written))):
        written.append(closing)
    return written


def _with_a_corrupt_frame(frames: list[bytes]) -> list[bytes]:
    """Its JSON is broken too, so a gateway that never checks a checksum has still lost what the frame held."""
    middle = len(frames) // 2
    return [*frames[:middle], frames[middle].replace(b'{"', b"{~", 1), *frames[middle + 1 :]]


def _is_cut(response: AiResponse) -> bool:
    return response.error is not None and response.error.kind == AiErrorKind.UNEXPECTED_EOF
