"""How a stream ends, as a client that uses the protocol's official SDK learns it."""

from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.transcript import Event
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, RESPONSES, Protocol


class Ending(NamedTuple):
    """Both can be true. A stream with neither was cut."""

    finished: bool
    """The stream has the ending of a successful answer."""
    failed: bool
    """It holds an error that the official SDK surfaces."""


def _chat_finishes(event: Event) -> bool:
    return any(string(choice, "finish_reason") not in ("", "error") for choice in objects(event.payload, "choices"))


def _gemini_finishes(event: Event) -> bool:
    reasons = [string(candidate, "finishReason") for candidate in objects(event.payload, "candidates")]
    reasons.append(string(event.payload, "promptFeedback", "blockReason"))
    return any(reason and not reason.endswith("_UNSPECIFIED") for reason in reasons)


def _has_error(event: Event) -> bool:
    return bool(dig(event.payload, "error"))


_FINISHES: dict[Protocol, Callable[[Event], bool]] = {
    CHAT: _chat_finishes,
    RESPONSES: lambda event: event.type in ("response.completed", "response.incomplete"),
    ANTHROPIC: lambda event: event.type == "message_stop",
    GEMINI: _gemini_finishes,
}
_FAILS: dict[Protocol, Callable[[Event], bool]] = {
    CHAT: _has_error,
    RESPONSES: lambda event: event.type in ("error", "response.failed") or _has_error(event),
    # The SDKs go by the event's name, and skip an event that has none.
    ANTHROPIC: lambda event: event.name == "error",
    # google-genai looks at the first key only.
    GEMINI: lambda event: _has_error(event) and next(iter(event.payload)) == "error",
}


def ending(protocol: Protocol, events: list[Event]) -> Ending:
    # OpenAI's SDKs read nothing after [DONE].
    read = list(takewhile(lambda event: not event.is_done, events)) if protocol in OPENAI else events
    failed = any(map(_FAILS[protocol], read))
    done = protocol == CHAT and len(read) < len(events) and not failed
    return Ending(done or any(map(_FINISHES[protocol], read)), failed)


def is_error(protocol: Protocol, event: Event) -> bool:
    """Whether an event is meant as an error, even in a form that the SDK would miss."""
    return _FAILS[protocol](event) or event.type == "error" or _has_error(event)
