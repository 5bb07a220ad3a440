"""A case's answer, changed to what the vendor would say to the request that the gateway really sent."""

from typing import NamedTuple

from msgspec.structs import replace

import nyro_ir as ir
from nyro_conformance.corpus.case import Golden
from nyro_conformance.exchange import Request
from nyro_conformance.harness.upstream.tool_calls import as_offered, json_as_call, obeying_choice
from nyro_ir.bridges import effective_reasoning
from nyro_ir.content import Reasoning
from nyro_ir.protocol import ANTHROPIC, GEMINI, RESPONSES

_ENCRYPTED = "cmVhc29uaW5nIHdpdGggbm8gc3VtbWFyeQ=="


class Adapted(NamedTuple):
    meaning: ir.AiResponse
    """What the client is owed. Its calls have the client's names."""
    written: ir.AiResponse
    """What the upstream writes. Its calls have the gateway's names."""
    json_in_call: bool = False


def adapted(golden: Golden, protocol: ir.Protocol, request: Request, *, verbatim: bool = False) -> Adapted | None:
    """None if the case's answer stands as it is. A `verbatim` one only follows the names of the tools."""
    case = golden.case
    try:
        received = ir.decode_request(protocol, request.body, path=request.path)
    except ir.DecodeError:
        return None
    answer = case.answer
    if not verbatim:
        candidates = [answer, *answer.alternatives][: _candidate_count(received)]
        answer, *others = (_with_visible_thoughts(one, golden, protocol, received) for one in candidates)
        answer = replace(answer, alternatives=others)
        if call := json_as_call(answer, case.request, received):
            return Adapted(answer, call, json_in_call=True)
        answer = obeying_choice(answer, case.request, received)
    written = as_offered(answer, case.request, received)
    return None if answer == written == case.answer else Adapted(answer, written)


def _candidate_count(request: ir.AiRequest) -> int:
    count = getattr(request.ext, "n", None) or getattr(request.ext, "candidate_count", None)
    return max(count, 1) if type(count) is int else 1


def _with_visible_thoughts(
    answer: ir.AiResponse, golden: Golden, protocol: ir.Protocol, received: ir.AiRequest
) -> ir.AiResponse:
    """The Chat hosts that show reasoning do so unasked, and each of the three vendors has to be asked."""
    asked, content = effective_reasoning(received), answer.content
    if protocol == GEMINI and not asked.summary:
        blanked = _without_thought_text(content)
        content = [block for block in blanked if not _is_blank(block) or block.signature]
    if protocol == RESPONSES and not _asks_for_summary(received) and not _has_raw_reasoning(golden):
        content = [_as_item(block, place) for place, block in enumerate(_without_thought_text(content))]
    if protocol == ANTHROPIC and asked.display == "omitted":
        content = _without_thought_text(content)
    if protocol == ANTHROPIC and not asked.enabled:
        # The newest models think unasked, and then show a signature alone.
        by_default = asked.enabled is None and golden.case.request.reasoning == ir.ReasoningConfig()
        content = [block for block in content if not isinstance(block, Reasoning) or (by_default and _is_blank(block))]
    return replace(answer, content=content)


def _asks_for_summary(request: ir.AiRequest) -> bool:
    return bool(request.reasoning.summary or request.reasoning.extra.get("generate_summary"))


def _has_raw_reasoning(golden: Golden) -> bool:
    """Open-weight models show their reasoning itself, which needs no asking."""
    files = (golden.files.get(f"{RESPONSES}.response.{form}", b"") for form in ("json", "sse"))
    return any(b'"reasoning_text"' in data for data in files)


def _as_item(block: ir.ContentBlock, place: int) -> ir.ContentBlock:
    """A reasoning item with no summary still takes its place in the output, and holds its encrypted content."""
    if type(block) is not ir.Thinking or block.signature:
        return block
    return replace(block, id=block.id or f"rs_{place}", signature=_ENCRYPTED, issuer=RESPONSES)


def _is_blank(block: ir.ContentBlock) -> bool:
    return type(block) is ir.Thinking and not block.thinking


def _without_thought_text(content: list[ir.ContentBlock]) -> list[ir.ContentBlock]:
    return [
        replace(block, thinking="", hints=None) if type(block) is ir.Thinking and block.thinking else block
        for block in content
    ]
