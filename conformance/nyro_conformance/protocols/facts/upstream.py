"""How a protocol's vendor responds to the request that it gets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from nyro_conformance.framing import Framing
from nyro_ir.content import ContentBlock
from nyro_ir.jsonio import JsonObject
from nyro_ir.request import AiRequest, ReasoningConfig
from nyro_ir.response import AiResponse


class ReasoningAsked(NamedTuple):
    """What decides how much of a case's reasoning the upstream shows."""

    settings: ReasoningConfig
    """Those of the gateway's request, wherever in it they are."""
    received: AiRequest
    authored: AiRequest
    """The case's request."""
    wire: list[bytes]
    """The case's response files in this protocol."""


@dataclass(frozen=True, kw_only=True)
class UpstreamHabits:
    response_id_prefix: str
    stock_members: Mapping[str, Any]
    """Members of every response that a case need not give, such as a time of creation."""
    add_usual_members: Callable[[list[JsonObject], Any], None]
    """Adds what the vendor nearly always sends and an encoder does not: empty lists, true zeros, echoed settings.

    It takes a generated body or all the events of a stream, and the body of the request, which may be any JSON value.
    """
    issued_id_keys: frozenset[str]
    """The members of a response, at any depth, that hold an id which the vendor makes up."""
    argument_keys: frozenset[str]
    """The members that hold a call's arguments, in which nothing is the vendor's id."""
    shown_content: Callable[[list[ContentBlock], ReasoningAsked], list[ContentBlock]]
    """A response's content without the reasoning that the vendor shows only when it is asked to."""
    is_usage_event: Callable[[Any], bool] | None
    """Whether an event is one that comes only if the client's `usage_switch` is on."""
    error_as_response: Callable[[JsonObject, AiResponse], JsonObject] | None
    """Completes the body of an error that the vendor sends with status 200."""
    styled_stream: Callable[[bytes], bytes]
    """An encoder's stream with the vendor's mannerisms, such as pings and line ends."""
    indented_framings: tuple[Framing, ...]
    """Those of its further framings in which the vendor indents each event's JSON."""
