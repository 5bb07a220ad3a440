"""How Google responds."""

from nyro_conformance.framing import JSON_ARRAY
from nyro_conformance.protocols.facts.upstream import ReasoningAsked, UpstreamHabits
from nyro_conformance.protocols.gemini.usual_members import add_usual_members
from nyro_conformance.protocols.shared.vendor_responses import is_blank_thinking, without_thinking_text
from nyro_ir.content import ContentBlock
from nyro_ir.jsonio import JsonObject
from nyro_ir.response import AiResponse


def _shown_content(content: list[ContentBlock], asked: ReasoningAsked) -> list[ContentBlock]:
    """Without `includeThoughts`, only the signatures come."""
    if asked.settings.summary:
        return content
    return [block for block in without_thinking_text(content) if not is_blank_thinking(block) or block.signature]


def _blocked_prompt(body: JsonObject, response: AiResponse) -> JsonObject:
    """Gemini counts the tokens of a prompt that it blocks."""
    usage = {"promptTokenCount": 4, "totalTokenCount": 4}
    return body | {"usageMetadata": usage, "responseId": response.id, "modelVersion": response.model}


UPSTREAM = UpstreamHabits(
    response_id_prefix="gen",
    stock_members={},
    add_usual_members=add_usual_members,
    issued_id_keys=frozenset({"id", "responseId"}),
    argument_keys=frozenset({"args"}),
    shown_content=_shown_content,
    is_usage_event=None,
    error_as_response=_blocked_prompt,
    styled_stream=lambda stream: stream.replace(b"\n", b"\r\n"),
    # Some gateways split the array by its whitespace, so it is laid out byte for byte as Google does it.
    indented_framings=(JSON_ARRAY,),
)
