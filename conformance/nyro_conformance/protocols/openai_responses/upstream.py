"""How OpenAI responds in the Responses API."""

from msgspec.structs import replace

from nyro_conformance.protocols.facts.upstream import ReasoningAsked, UpstreamHabits
from nyro_conformance.protocols.openai_responses.usual_members import add_usual_members
from nyro_conformance.protocols.shared.vendor_responses import OPENAI_STOCK_MEMBERS, without_thinking_text
from nyro_ir.content import ContentBlock, Thinking
from nyro_ir.protocol import Protocol

_ENCRYPTED = "cmVhc29uaW5nIHdpdGggbm8gc3VtbWFyeQ=="


def _shown_content(content: list[ContentBlock], asked: ReasoningAsked) -> list[ContentBlock]:
    reasoning = asked.received.reasoning
    if reasoning.summary or reasoning.extra.get("generate_summary"):
        return content
    # Open-weight models show their reasoning itself, which needs no asking.
    if any(b'"reasoning_text"' in data for data in asked.wire):
        return content
    return [_as_item(block, place) for place, block in enumerate(without_thinking_text(content))]


def _as_item(block: ContentBlock, place: int) -> ContentBlock:
    """A reasoning item with no summary still takes its place in the output, and holds its encrypted content."""
    if type(block) is not Thinking or block.signature:
        return block
    return replace(block, id=block.id or f"rs_{place}", signature=_ENCRYPTED, issuer=Protocol.OPENAI_RESPONSES)


UPSTREAM = UpstreamHabits(
    response_id_prefix="resp_",
    stock_members=OPENAI_STOCK_MEMBERS,
    add_usual_members=add_usual_members,
    issued_id_keys=frozenset({"id", "call_id"}),
    argument_keys=frozenset({"input"}),
    shown_content=_shown_content,
    is_usage_event=None,
    error_as_response=None,
    styled_stream=lambda stream: stream,
    indented_framings=(),
)
