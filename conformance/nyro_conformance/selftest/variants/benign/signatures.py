"""Other ways to bring a signature back on the next turn."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace

from nyro_conformance.pointers import dig
from nyro_conformance.reference.messages import Call, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants.benign import places
from nyro_conformance.selftest.variants.benign.identifiers import digest
from nyro_conformance.selftest.variants.benign.stages import (
    Draft,
    PayloadEdit,
    body_of,
    drafting,
    each_payload,
    gateway,
    request,
)
from nyro_ir.jsonio import JsonObject, dumps
from nyro_ir.protocol import CHAT, GEMINI, Protocol

_SIGNED = "turns/*,reasoning/*sign*,reasoning/encrypted,reasoning/redacted"
_PRIVATE = "provider_specific_fields"
_CARRIERS = ("reasoning_details", "extra_content")
_IN_ID = "__sig__"
_UNSIGNED = b64encode(b"skip_thought_signature_validator").decode()
_REMEMBERED: dict[str, str] = {}
"""Signatures, by the handle or the call id that a client was given in their place."""


async def _around_upstream(call: Call, send: Send, hide: PayloadEdit, restore: PayloadEdit) -> HttpResponse:
    outward = drafting(call, send, lambda draft: restore(draft.protocol, draft.body))

    async def hidden(outgoing: Call) -> HttpResponse:
        return each_payload(outgoing.protocol, await outward(outgoing), hide)

    return await translate(call, hidden)


def _slots(protocol: Protocol, payload: JsonObject) -> Iterator[tuple[JsonObject, str]]:
    for holder in places.blocks(protocol, payload) + places.members([payload], "delta"):
        keys = (
            ("data",)
            if holder.get("type") == "redacted_thinking"
            else ("signature", "encrypted_content", "thoughtSignature")
        )
        yield from ((holder, key) for key in keys if holder.get(key))


@gateway(_SIGNED)
async def signatures_swapped_for_handles(call: Call, send: Send) -> HttpResponse:
    def hide(protocol: Protocol, payload: JsonObject) -> None:
        for holder, key in _slots(protocol, payload):
            _REMEMBERED[digest(holder[key])], holder[key] = holder[key], digest(holder[key])

    def restore(protocol: Protocol, body: JsonObject) -> None:
        for holder, key in _slots(protocol, body):
            holder[key] = _REMEMBERED.get(holder[key], holder[key])

    return await _around_upstream(call, send, hide, restore)


def _signed_calls(payload: JsonObject) -> list[JsonObject]:
    return [part for part in places.blocks(GEMINI, payload) if "functionCall" in part and "thoughtSignature" in part]


@gateway(_SIGNED, to=[GEMINI])
async def signatures_remembered_by_call_id(call: Call, send: Send) -> HttpResponse:
    """The client sees no signature at all."""

    def hide(_: Protocol, payload: JsonObject) -> None:
        for part in _signed_calls(payload):
            part["functionCall"]["id"] = f"call_{digest(part['thoughtSignature'])}"
            _REMEMBERED[part["functionCall"]["id"]] = part.pop("thoughtSignature")

    def restore(_: Protocol, body: JsonObject) -> None:
        for part in places.blocks(GEMINI, body):
            if signature := _REMEMBERED.get(dig(part, "functionCall", "id")):
                part["thoughtSignature"] = signature

    return await _around_upstream(call, send, hide, restore)


@gateway(_SIGNED, clients=[CHAT], to=[GEMINI])
async def signatures_tunnelled_in_ids(call: Call, send: Send) -> HttpResponse:
    body = body_of(call)
    for one in places.calls(CHAT, body):
        one["id"], _, signature = one["id"].partition(_IN_ID)
        one |= {"extra_content": {"google": {"thought_signature": signature}}} if signature else {}
    for result in places.results(CHAT, body):
        result["tool_call_id"] = result["tool_call_id"].partition(_IN_ID)[0]

    def hide(_: Protocol, payload: JsonObject) -> None:
        for one in places.calls(CHAT, payload):
            if one.get("id") and dig(one, "extra_content", "google", "thought_signature"):
                one["id"] += _IN_ID + one.pop("extra_content")["google"]["thought_signature"]

    return each_payload(CHAT, await translate(replace(call, body=dumps(body)), send), hide)


@gateway(_SIGNED, clients=[CHAT])
async def signatures_in_private_fields(call: Call, send: Send) -> HttpResponse:
    """Chat has no place for one, so each gateway names its own. OpenAI's SDK keeps members that it does not know."""
    body = body_of(call)
    for holder in places.blocks(CHAT, body) + places.calls(CHAT, body):
        holder |= holder.pop(_PRIVATE, {})

    def hide(_: Protocol, payload: JsonObject) -> None:
        for holder in places.blocks(CHAT, payload) + places.calls(CHAT, payload):
            if carriers := {key: holder.pop(key) for key in _CARRIERS if key in holder}:
                holder[_PRIVATE] = carriers

    return each_payload(CHAT, await translate(replace(call, body=dumps(body)), send), hide)


@request("history/*calls,history/parallel-*,history/twelve-*", GEMINI)
def every_foreign_call_marked_unsigned(draft: Draft) -> None:
    for part in [] if draft.is_native else places.blocks(GEMINI, draft.body):
        if "functionCall" in part:
            part.setdefault("thoughtSignature", _UNSIGNED)
