"""A case's response, changed to what the vendor would say to the request that the gateway really sent."""

from typing import NamedTuple

from msgspec.structs import replace

import nyro_ir as ir
from nyro_conformance.corpus.case import Golden
from nyro_conformance.exchange import Request
from nyro_conformance.harness.upstream.tool_calls import as_offered, json_as_call, obeying_choice
from nyro_conformance.protocols.facts.upstream import ReasoningAsked
from nyro_conformance.protocols.registry import spec_of
from nyro_ir.bridges import effective_reasoning


class Adapted(NamedTuple):
    meaning: ir.AiResponse
    """What the client is owed. Its calls have the client's names."""
    written: ir.AiResponse
    """What the upstream writes. Its calls have the gateway's names."""
    json_in_call: bool = False


def adapted(golden: Golden, protocol: ir.Protocol, request: Request, *, verbatim: bool = False) -> Adapted | None:
    """None if the case's response stands as it is. A `verbatim` one only follows the names of the tools."""
    case = golden.case
    try:
        received = ir.decode_request(protocol, request.body, path=request.path)
    except ir.DecodeError:
        return None
    response = case.answer
    if not verbatim:
        response = _as_far_as_asked(golden, protocol, received)
        if call := json_as_call(response, case.request, received):
            return Adapted(response, call, json_in_call=True)
        response = obeying_choice(response, case.request, received)
    written = as_offered(response, case.request, received)
    if response == case.answer and written == case.answer:
        return None
    return Adapted(response, written)


def _as_far_as_asked(golden: Golden, protocol: ir.Protocol, received: ir.AiRequest) -> ir.AiResponse:
    """The case's response with only the candidates and the reasoning that the request asks for."""
    response = golden.case.answer
    wire = [data for name, data in golden.files.items() if name.startswith(f"{protocol}.response.")]
    asked = ReasoningAsked(effective_reasoning(received), received, golden.case.request, wire)
    shown_content = spec_of(protocol).upstream.shown_content
    others = response.alternatives[: _candidates_asked(protocol, received) - 1]
    alternatives = [replace(other, content=shown_content(other.content, asked)) for other in others]
    return replace(response, content=shown_content(response.content, asked), alternatives=alternatives)


def _candidates_asked(protocol: ir.Protocol, request: ir.AiRequest) -> int:
    candidate_count = spec_of(protocol).client.candidate_count
    count = candidate_count.read(request) if candidate_count else None
    return max(count, 1) if type(count) is int else 1
