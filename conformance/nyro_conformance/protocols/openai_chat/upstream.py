"""How the hosts of Chat Completions respond."""

from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.upstream import UpstreamHabits
from nyro_conformance.protocols.openai_chat.usual_members import add_usual_members
from nyro_conformance.protocols.shared.vendor_responses import OPENAI_STOCK_MEMBERS


def _is_usage_event(payload: Any) -> bool:
    return bool(dig(payload, "usage")) and not dig(payload, "choices") and not dig(payload, "error")


UPSTREAM = UpstreamHabits(
    response_id_prefix="chatcmpl-",
    stock_members=OPENAI_STOCK_MEMBERS,
    add_usual_members=add_usual_members,
    issued_id_keys=frozenset({"id"}),
    argument_keys=frozenset({"input"}),
    # The hosts that show reasoning do so unasked.
    shown_content=lambda content, _asked: content,
    is_usage_event=_is_usage_event,
    error_as_response=None,
    styled_stream=lambda stream: stream,
    indented_framings=(),
)
