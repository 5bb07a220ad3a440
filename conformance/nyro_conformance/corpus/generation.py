"""A case's wire files, written from its IR. Nothing in them depends on the time or the machine."""

from functools import cache

from msgspec.structs import replace

import nyro_ir as ir
from nyro_conformance.corpus.case import Case, Golden, Script
from nyro_conformance.corpus.wire_names import stream_file
from nyro_conformance.framing import events_of
from nyro_conformance.framing.event_stream import edit_body
from nyro_conformance.protocols.registry import spec_of, specs
from nyro_ir.codecs.shared.ids import digest
from nyro_ir.jsonio import JsonObject, dumps, pretty
from nyro_ir.protocol import Protocol

_IN_A_STREAM = (ir.AiErrorKind.STREAM_MID_ERROR, ir.AiErrorKind.UNEXPECTED_EOF)
_FOR_ANY_MODEL = ir.EncodeOptions(fit_to_model=False)
"""The harness puts the target's model in the place of the file's."""


def generate(case_id: str, case: Case) -> dict[str, bytes]:
    """Raises `Untranslatable` if one of the case's clients cannot express its request."""
    files: dict[str, bytes] = {}
    if not case.has_prompt:
        return files
    for protocol in case.clients:
        model = case.request.model or spec_of(protocol).endpoints.default_model
        request = replace(case.request, model=model, stream=False)
        files[f"{protocol}.request.json"] = pretty(ir.encode_request(protocol, request, options=_FOR_ANY_MODEL).body)
    for protocol in case.upstreams:
        files |= generate_responses(case_id, case, protocol)
    return files


def in_memory(case_id: str, case: Case) -> Golden:
    return Golden(case_id, case, generate(case_id, case))


def small_talk() -> Golden:
    """The plainest of cases, in every protocol: the probe, and the usual response to a second turn."""
    return _small_talk(tuple(spec.protocol for spec in specs()))


@cache
def _small_talk(protocols: tuple[Protocol, ...]) -> Golden:
    message = ir.Message("user", [ir.Text("Are you there?")])
    request = ir.AiRequest(messages=[message], generation=ir.GenerationConfig(max_tokens=64))
    usage = ir.Usage(input_tokens=4, output_tokens=5)
    response = ir.AiResponse(content=[ir.Text("I am here.")], stop_reason=ir.StopReason.END_TURN, usage=usage)
    case = Case("Shows whether a route exists.", request, response, clients=list(protocols), upstreams=list(protocols))
    return in_memory("probe", case)


def second_answer(golden: Golden) -> Golden:
    """What the upstream plays on the second turn."""
    case = golden.case
    if case.sequel is None or not case.sequel.again or case.answer.id is None:
        return small_talk()
    answer = replace(case.answer, id=f"{case.answer.id}b")

    def renamed(text: bytes) -> bytes:
        return text.replace(dumps(case.answer.id), dumps(answer.id))

    files = {name: edit_body(data, renamed) for name, data in golden.files.items()}
    return Golden(golden.id, replace(case, answer=answer), files, golden.authored)


def without_quirks(golden: Golden) -> Golden:
    """The same request, with the response as our encoders write it."""
    case = replace(golden.case, tolerance=False, script=Script(golden.case.script.piece_length))
    files = {name: data for name, data in golden.files.items() if name.endswith(".request.json")}
    authored = golden.authored.intersection(files)
    for protocol in case.upstreams:
        files |= generate_responses(golden.id, case, protocol)
    return Golden(golden.id, case, files, authored)


def generate_responses(case_id: str, case: Case, protocol: Protocol) -> dict[str, bytes]:
    response = _completed(case.answer, case_id, protocol)
    if response.error is None:
        return {
            f"{protocol}.response.json": pretty(ir.encode_response(protocol, response).body),
            stream_file(protocol): _stream(response, protocol, case.script.piece_length),
        }
    wire = ir.encode_error(protocol, response.error)
    if wire.status == 200:
        return _error_as_response(wire.body, response, protocol)
    # A gateway may ask for a plain response while its client streams, so a failed stream has this form too.
    files = {f"{protocol}.error.json": pretty({"status": wire.status, "headers": wire.headers, "body": wire.body})}
    if response.error.kind in _IN_A_STREAM:
        files[stream_file(protocol)] = _stream(response, protocol, case.script.piece_length)
    return files


def _completed(response: ir.AiResponse, case_id: str, protocol: Protocol) -> ir.AiResponse:
    """With what the vendor always sends, and a case need not give."""
    spec = spec_of(protocol)
    members = {**spec.upstream.stock_members, **response.vendor.passthrough_safe}
    return replace(
        response,
        id=response.id or spec.upstream.response_id_prefix + digest(case_id),
        model=response.model or spec.endpoints.default_model,
        vendor=replace(response.vendor, passthrough_safe=members),
    )


def _error_as_response(body: JsonObject, response: ir.AiResponse, protocol: Protocol) -> dict[str, bytes]:
    spec = spec_of(protocol)
    if spec.upstream.error_as_response:
        body = spec.upstream.error_as_response(body, response)
    stream = b"".join(spec.framings[0].write(events_of([body])))
    return {f"{protocol}.response.json": pretty(body), stream_file(protocol): spec.upstream.styled_stream(stream)}


def _stream(response: ir.AiResponse, protocol: Protocol, piece_length: int) -> bytes:
    deltas = list(ir.unfold(response, piece_length=piece_length))
    if response.error is not None:
        # The failure comes while the last block is open, and a cut stream has no event that says so.
        failure = deltas.pop()
        while deltas and isinstance(deltas[-1], ir.ItemDone | ir.StopDelta):
            deltas.pop()
        if response.error.kind != ir.AiErrorKind.UNEXPECTED_EOF:
            deltas.append(failure)
    encoder = ir.StreamEncoder(protocol)
    return spec_of(protocol).upstream.styled_stream(b"".join(map(encoder.feed, deltas)))
