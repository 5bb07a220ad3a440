"""How Anthropic responds."""

from nyro_conformance.protocols.anthropic.usual_members import add_usual_members
from nyro_conformance.protocols.facts.upstream import UpstreamHabits
from nyro_conformance.protocols.shared.vendor_responses import thinking_as_asked

_PING = b'event: ping\ndata: {"type":"ping"}\n\n'
_DELTA = b"event: content_block_delta\n"


UPSTREAM = UpstreamHabits(
    response_id_prefix="msg_",
    stock_members={},
    add_usual_members=add_usual_members,
    issued_id_keys=frozenset({"id"}),
    argument_keys=frozenset({"input"}),
    shown_content=thinking_as_asked,
    is_usage_event=None,
    error_as_response=None,
    styled_stream=lambda stream: stream.replace(_DELTA, _PING + _DELTA, 1),
    indented_framings=(),
)
