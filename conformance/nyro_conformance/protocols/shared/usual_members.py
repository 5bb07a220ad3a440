"""What each protocol's `add_usual_members` is built from."""

from typing import Any

from nyro_conformance.pointers import dig, objects_within, string
from nyro_conformance.protocols.shared.settings import DEFAULT_TIERS
from nyro_ir.jsonio import JsonObject


def add_missing(holder: JsonObject, members: JsonObject) -> None:
    """At any depth. What the case says stays."""
    for key, value in members.items():
        if key not in holder:
            holder[key] = value
        elif type(holder[key]) is dict and type(value) is dict:
            add_missing(holder[key], value)


def has_member(value: Any, *keys: str) -> bool:
    """Whether any object within a value sets one of these."""
    return any(node.get(key) for node in objects_within(value) for key in keys)


def openai_tier(request: Any) -> str:
    """The tier that served a request."""
    asked = string(request, "service_tier")
    return asked if asked and asked not in DEFAULT_TIERS else "default"


def add_obfuscation(events: list[JsonObject], request: Any) -> None:
    """OpenAI pads its deltas with a few letters, so that their sizes do not give the tokens away."""
    if dig(request, "stream_options", "include_obfuscation") is not False:
        for number, event in enumerate(events):
            event.setdefault("obfuscation", "qZ7xKw"[: number % 7])
