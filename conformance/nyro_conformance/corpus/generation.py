"""A case's wire files, written from its IR. Nothing in them depends on the time or the machine."""

from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

import nyro_ir as ir
from nyro_conformance.corpus.case import Case, Golden, Script
from nyro_conformance.protocols.registry import spec_of
from nyro_ir.codecs.shared.ids import digest
from nyro_ir.jsonio import dumps, pretty
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, RESPONSES, Protocol

_ID_PREFIXES = {CHAT: "chatcmpl-", RESPONSES: "resp_", ANTHROPIC: "msg_", GEMINI: "gen"}
_CREATED = 1767225600
_BLOCKED_USAGE = {"usageMetadata": {"promptTokenCount": 4, "totalTokenCount": 4}}
"""Gemini counts a prompt that it blocks."""
_PING = b'event: ping\ndata: {"type":"ping"}\n\n'


def generate(case_id: str, case: Case) -> dict[str, bytes]:
    """Raises `Untranslatable` if one of the case's clients cannot ask its question."""
    files = {}
    for protocol in case.clients:
        request = replace(
            case.request, model=case.request.model or spec_of(protocol).endpoints.default_model, stream=False
        )
        files[f"{protocol}.request.json"] = pretty(ir.encode_request(protocol, request).body)
    for protocol in case.upstreams:
        files |= generate_answers(case_id, case, protocol)
    return files


def in_memory(case_id: str, case: Case) -> Golden:
    return Golden(case_id, case, generate(case_id, case))


@cache
def small_talk() -> Golden:
    """The plainest of cases: the probe, and the answer to every second turn."""
    question = ir.Message("user", [ir.Text("Are you there?")])
    request = ir.AiRequest(messages=[question], generation=ir.GenerationConfig(max_tokens=64))
    usage = ir.Usage(input_tokens=4, output_tokens=5)
    answer = ir.AiResponse(content=[ir.Text("I am here.")], stop_reason=ir.StopReason.END_TURN, usage=usage)
    return in_memory("probe", Case("Shows whether a route exists.", request, answer))


def without_quirks(golden: Golden) -> Golden:
    """The same question, with the answer as our encoders write it."""
    case = replace(golden.case, tolerance=False, script=Script(golden.case.script.piece_length))
    questions = {name: data for name, data in golden.files.items() if name.endswith(".request.json")}
    answers = (generate_answers(golden.id, case, protocol) for protocol in case.upstreams)
    generated = {name: data for files in answers for name, data in files.items()}
    return Golden(golden.id, case, questions | generated, golden.authored.intersection(questions))


def generate_answers(case_id: str, case: Case, protocol: Protocol) -> dict[str, bytes]:
    answer = _named(case.answer, case_id, protocol)
    return {f"{protocol}.{name}": data for name, data in _answers(answer, protocol, case.script.piece_length)}


def _named(answer: ir.AiResponse, case_id: str, protocol: Protocol) -> ir.AiResponse:
    bag = ({"created": _CREATED} if protocol in OPENAI else {}) | answer.vendor.passthrough_safe
    return replace(
        answer,
        id=answer.id or _ID_PREFIXES[protocol] + digest(case_id),
        model=answer.model or spec_of(protocol).endpoints.default_model,
        vendor=replace(answer.vendor, passthrough_safe=bag),
    )


def _answers(answer: ir.AiResponse, protocol: Protocol, piece_length: int) -> Iterator[tuple[str, bytes]]:
    error = answer.error
    if error is None:
        yield "response.json", pretty(ir.encode_response(protocol, answer).body)
    else:
        # A gateway may ask for a plain answer while its client streams, so a failed stream has this form too.
        wire = ir.encode_error(protocol, error)
        if wire.status != 200:
            yield "error.json", pretty({"status": wire.status, "headers": wire.headers, "body": wire.body})
            if error.kind not in (ir.AiErrorKind.STREAM_MID_ERROR, ir.AiErrorKind.UNEXPECTED_EOF):
                return
        else:
            blocked = wire.body | _BLOCKED_USAGE | {"responseId": answer.id, "modelVersion": answer.model}
            yield "response.json", pretty(blocked)
            yield "response.sse", b"data: %b\r\n\r\n" % dumps(blocked)
            return
    yield "response.sse", _stream(answer, protocol, piece_length)


def _stream(answer: ir.AiResponse, protocol: Protocol, piece_length: int) -> bytes:
    deltas = list(ir.unfold(answer, piece_length=piece_length))
    if answer.error is not None:
        # The failure comes while the last block is open, and a cut stream has no event that says so.
        failure = deltas.pop()
        while deltas and isinstance(deltas[-1], ir.ItemDone | ir.StopDelta):
            deltas.pop()
        deltas += [failure] if answer.error.kind != ir.AiErrorKind.UNEXPECTED_EOF else []
    encoder = ir.StreamEncoder(protocol)
    stream = b"".join(map(encoder.feed, deltas))
    if protocol == ANTHROPIC:
        return stream.replace(b"event: content_block_delta\n", _PING + b"event: content_block_delta\n", 1)
    # Google ends its lines so.
    return stream.replace(b"\n", b"\r\n") if protocol == GEMINI else stream
