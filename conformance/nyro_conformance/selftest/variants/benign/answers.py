"""Other ways to tell a client the same answer, or the same error."""

from dataclasses import replace

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.reference.messages import Call, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants.benign import places
from nyro_conformance.selftest.variants.benign.stages import answer, body_of, each_payload, gateway
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol


@answer("errors/*,failures/error-*")
def error_messages_wrapped(_: Protocol, payload: JsonObject) -> None:
    errors = places.members([payload, *places.members([payload], "response")], "error")
    for error in errors + places.of_type([payload], "error"):
        if "message" in error:
            error["message"] = f"gateway.ProviderError: {error['message']!r}\nGroup=default, attempts=1"


@answer("text/hello,tools/one-call,errors/rate-limit,failures/error-after-text")
def extra_keys_in_answer(_: Protocol, payload: JsonObject) -> None:
    payload["provider"] = "scripted"
    holders = [payload, *places.members([payload], "response", "message")]
    for usage in places.members(holders, "usage", "usageMetadata"):
        usage |= {"cost": 0.00042, "cost_details": {"upstream_inference_cost": 1}}
    for choice in objects(payload, "choices"):
        choice["native_finish_reason"] = choice.get("finish_reason")


@gateway("text/hello,errors/server,streams/gemini-json-array")
async def extra_headers_in_answer(call: Call, send: Send) -> HttpResponse:
    told = await translate(call, send)
    kind = f"{told.headers['content-type']}; charset=UTF-8"
    return replace(
        told, headers=told.headers | {"content-type": kind, "x-request-id": "r1", "cache-control": "no-cache"}
    )


@answer("errors/*retry*,errors/rate-limit", GEMINI)
def delay_in_the_header_alone(_: Protocol, payload: JsonObject) -> None:
    if details := objects(payload, "error", "details"):
        payload["error"]["details"] = [detail for detail in details if "retryDelay" not in detail]


@gateway("errors/*")
async def upstream_status_kept(call: Call, send: Send) -> HttpResponse:
    """A 503 stays one, and so does a 529, whatever the client's own API would have chosen."""
    statuses = []

    async def noted(outgoing: Call) -> HttpResponse:
        reply = await send(outgoing)
        statuses.append(reply.status)
        return reply

    def recode(_: Protocol, payload: JsonObject) -> None:
        if call.protocol == GEMINI:
            payload["error"]["code"] = statuses[-1]

    told = await translate(call, noted)
    if not statuses or min(statuses[-1], told.status) < 500:
        return told
    return each_payload(call.protocol, replace(told, status=statuses[-1]), recode)


@gateway("stops/anthropic-refusal", clients=[CHAT], to=[ANTHROPIC])
async def refusal_as_a_stop_with_its_text(call: Call, send: Send) -> HttpResponse:
    """A stream has sent the text by the time that it is known to be a refusal, so it gets words of the gateway's."""

    def reword(_: Protocol, payload: JsonObject) -> None:
        for choice in objects(payload, "choices"):
            if choice.get("finish_reason") == "content_filter":
                said = choice.get("message") or choice["delta"]
                said |= {"content": None, "refusal": said.get("content") or "The model declined to answer."}
                choice["finish_reason"] = "stop"

    return each_payload(CHAT, await translate(call, send), reword)


@gateway("usage/*cache*,usage/input-only-at-start")
async def usage_without_a_cache_breakdown(call: Call, send: Send) -> HttpResponse:
    latest: JsonObject = {}

    def total(protocol: Protocol, payload: JsonObject) -> None:
        holders = [payload, *places.members([payload], "response", "message")]
        for usage in places.members(holders, "usage", "usageMetadata"):
            if protocol == ANTHROPIC:
                parts = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
                latest.update({key: count for key in parts if (count := usage.pop(key, None)) is not None})
                usage["input_tokens"] = sum(latest.values())
            elif protocol == RESPONSES:
                usage["input_tokens_details"] = {"cached_tokens": 0}
            elif usage.get("prompt_tokens_details"):
                usage["prompt_tokens_details"].pop("cached_tokens", None)
            for key in ("cachedContentTokenCount", "cacheTokensDetails", "cache_creation"):
                usage.pop(key, None)

    return each_payload(call.protocol, await translate(call, send), total)


@answer("reasoning/thought-*,reasoning/signed-thinking,stops/limit-in-reasoning", CHAT)
def reasoning_under_its_other_key(_: Protocol, payload: JsonObject) -> None:
    for message in places.blocks(CHAT, payload):
        if "reasoning_content" in message:
            message["reasoning"] = message.pop("reasoning_content")


@gateway("reasoning/thought-*,stops/limit-in-reasoning", clients=[CHAT], to=[RESPONSES, ANTHROPIC, GEMINI])
async def reasoning_not_shown_in_chat(call: Call, send: Send) -> HttpResponse:
    def hide(_: Protocol, payload: JsonObject) -> None:
        for message in places.blocks(CHAT, payload):
            message.pop("reasoning_content", None)

    return each_payload(CHAT, await translate(call, send), hide)


@answer("text/*answer*,values/*whitespace,tools/text-*", RESPONSES, ANTHROPIC, GEMINI, modes="json")
def answer_texts_cut_in_two(protocol: Protocol, payload: JsonObject) -> None:
    """Clients join the texts of one answer. Events are left alone: their blocks are numbered."""
    if protocol == GEMINI:
        holders, key = places.members(objects(payload, "candidates"), "content"), "parts"
    else:
        holders, key = places.of_type([payload, *objects(payload, "output")], "message"), "content"
    for holder in holders if not dig(payload, "candidates", 0, "groundingMetadata") else ():
        parts: list[JsonObject] = []
        for part in objects(holder, key):
            text = string(part, "text") if places.is_plain_text(part) else ""
            halves = (text[: len(text) // 2], text[len(text) // 2 :])
            parts += [part | {"text": half} for half in halves] if all(map(str.strip, halves)) else [part]
        holder |= {key: parts} if parts else {}


@gateway("text/hello,choice/*,settings/*,system/slot-*,formats/schema", clients=[RESPONSES])
async def request_echoed_in_the_response(call: Call, send: Send) -> HttpResponse:
    asked = body_of(call)
    keys = ("instructions", "tools", "tool_choice", "temperature", "top_p", "max_output_tokens", "text", "reasoning")

    def echo(_: Protocol, payload: JsonObject) -> None:
        for response in places.responses(payload):
            response |= {key: asked[key] for key in keys if asked.get(key) is not None}

    return each_payload(RESPONSES, await translate(call, send), echo)


@gateway("errors/prompt-blocked", clients=[CHAT, RESPONSES, ANTHROPIC], to=[GEMINI])
async def blocked_prompt_as_a_filtered_answer(call: Call, send: Send) -> HttpResponse:
    def reword(_: Protocol, payload: JsonObject) -> None:
        if dig(payload, "promptFeedback", "blockReason"):
            del payload["promptFeedback"]
            payload["candidates"] = [{"finishReason": "SAFETY"}]

    async def reworded(outgoing: Call) -> HttpResponse:
        return each_payload(GEMINI, await send(outgoing), reword)

    return await translate(call, reworded)
