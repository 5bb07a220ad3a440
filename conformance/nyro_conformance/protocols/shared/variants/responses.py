"""Other ways to give a client the same response, or the same error."""

from nyro_conformance.pointers import objects, string
from nyro_conformance.protocols.facts.variants import Places
from nyro_conformance.protocols.shared.variants.kinds import of_response
from nyro_conformance.protocols.shared.variants.wire import is_plain_text, members
from nyro_ir.jsonio import JsonObject

EXTRA_KEYS = "text/hello,tools/one-call,errors/rate-limit,failures/error-after-text"
SPARSE_RESPONSES = "text/hello,text/empty-answer,tools/text-before-call,stops/max-tokens"
NULLS = "text/hello,tools/parallel-calls,stops/refusal-text"
CACHE_USAGE = "usage/*cache*,usage/input-only-at-start"
TEXTS = "text/*answer*,values/*whitespace,tools/text-*"


def usages(places: Places, payload: JsonObject) -> list[JsonObject]:
    return members(places.envelopes(payload), places.usage_key)


@of_response("errors/*,failures/error-*")
def error_messages_wrapped(places: Places, payload: JsonObject) -> None:
    for error in places.errors(payload):
        if "message" in error:
            error["message"] = f"gateway.ProviderError: {error['message']!r}\nGroup=default, attempts=1"


def add_extra_keys(places: Places, payload: JsonObject) -> None:
    payload["provider"] = "scripted"
    for usage in usages(places, payload):
        usage |= {"cost": 0.00042, "cost_details": {"upstream_inference_cost": 1}}


@of_response(EXTRA_KEYS)
def extra_keys_in_answer(places: Places, payload: JsonObject) -> None:
    add_extra_keys(places, payload)


def cut_texts_in_two(holders: list[JsonObject], key: str) -> None:
    """Clients join the texts of one response."""
    for holder in holders:
        parts: list[JsonObject] = []
        for part in objects(holder, key):
            text = string(part, "text")
            first, second = text[: len(text) // 2], text[len(text) // 2 :]
            if is_plain_text(part) and first.strip() and second.strip():
                parts += [part | {"text": first}, part | {"text": second}]
            else:
                parts.append(part)
        if parts:
            holder[key] = parts
