"""What the endings of several protocols' streams have in common."""

from itertools import takewhile

from nyro_conformance.framing import Event
from nyro_conformance.pointers import dig


def has_error(event: Event) -> bool:
    return bool(dig(event.payload, "error"))


def looks_like_error(event: Event) -> bool:
    """Gateways write an error in the form of any protocol that they know."""
    return event.type == "error" or has_error(event)


def before_done(events: list[Event]) -> list[Event]:
    """OpenAI's SDKs read nothing after [DONE]."""
    return list(takewhile(lambda event: not event.is_done, events))
