"""How Anthropic responds."""

from nyro_conformance.protocols.anthropic.usual_members import add_usual_members
from nyro_conformance.protocols.facts.upstream import ReasoningAsked, UpstreamHabits
from nyro_conformance.protocols.shared.vendor_responses import is_blank_thinking, without_thinking_text
from nyro_ir.content import ContentBlock, Reasoning
from nyro_ir.request import ReasoningConfig

_PING = b'event: ping\ndata: {"type":"ping"}\n\n'
_DELTA = b"event: content_block_delta\n"


def _shown_content(content: list[ContentBlock], asked: ReasoningAsked) -> list[ContentBlock]:
    if asked.settings.display == "omitted":
        content = without_thinking_text(content)
    if asked.settings.enabled:
        return content
    if asked.settings.enabled is None and asked.authored.reasoning == ReasoningConfig():
        # The newest models think unasked, and then show a signature alone.
        return [block for block in content if not isinstance(block, Reasoning) or is_blank_thinking(block)]
    return [block for block in content if not isinstance(block, Reasoning)]


UPSTREAM = UpstreamHabits(
    response_id_prefix="msg_",
    stock_members={},
    add_usual_members=add_usual_members,
    issued_id_keys=frozenset({"id"}),
    argument_keys=frozenset({"input"}),
    shown_content=_shown_content,
    is_usage_event=None,
    error_as_response=None,
    styled_stream=lambda stream: stream.replace(_DELTA, _PING + _DELTA, 1),
    indented_framings=(),
)
