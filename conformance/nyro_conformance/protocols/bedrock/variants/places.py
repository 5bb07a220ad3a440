"""Where Bedrock keeps turns, calls, results and tools, in a request, a response or an event.

The self-test has an event as its frame holds it, without the name of its type around it.
"""

from collections.abc import Callable
from typing import Any

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.bedrock.endpoints import ENDPOINTS
from nyro_conformance.protocols.facts.variants import ClientSettings, Draft, Piece, Places, Slot
from nyro_conformance.protocols.shared.variants.wire import edit_string, members, object_slots, slots
from nyro_ir.jsonio import JsonObject

FIELDS = "additionalModelRequestFields"


def blocks(payload: JsonObject) -> list[JsonObject]:
    messages = members([payload], "messages") + members(members([payload], "output"), "message")
    return members(messages, "content") + members([payload], "start")


def calls(payload: JsonObject) -> list[JsonObject]:
    return [call for call in members(blocks(payload), "toolUse") if call.get("type") != "server_tool_use"]


def results(body: JsonObject) -> list[JsonObject]:
    return [result for result in members(blocks(body), "toolResult") if "type" not in result]


def functions(body: JsonObject) -> list[JsonObject]:
    return members(objects(body, "toolConfig", "tools"), "toolSpec")


def _contents(body: JsonObject) -> list[Slot]:
    return [*((holder, "content") for holder in objects(body, "messages") + results(body)), (body, "system")]


def _edit_result(result: JsonObject, rewrite: Callable[[Any], Any]) -> None:
    if result.get("status") != "error" and len(content := objects(result, "content")) == 1:
        edit_string("text", content[0], rewrite)


def _tool_names(payload: JsonObject) -> list[Slot]:
    chosen = members(members(members([payload], "toolConfig"), "toolChoice"), "tool")
    return slots(chosen + functions(payload) + calls(payload), "name")


def _media(body: JsonObject) -> list[JsonObject]:
    return members(blocks(body) + members(results(body), "content"), "image", "document", "video", "audio")


def _inline_media(part: JsonObject, _name: str, _media_type: str, data: str) -> None:
    part["source"] = {"bytes": data}


def _signatures(payload: JsonObject) -> list[Slot]:
    reasoning = members(blocks(payload) + members([payload], "delta"), "reasoningContent")
    return slots(reasoning + members(reasoning, "reasoningText"), "signature", "redactedContent")


def _settings(body: JsonObject) -> ClientSettings:
    effort = string(body, "outputConfig", "effort") or string(body, FIELDS, "output_config", "effort")
    return ClientSettings(
        token_limit=dig(body, "inferenceConfig", "maxTokens") or 0,
        temperature=dig(body, "inferenceConfig", "temperature") or 0,
        top_k=dig(body, FIELDS, "top_k") or 0,
        stop_count=len(dig(body, "inferenceConfig", "stopSequences") or ()),
        effort=effort.lower(),
        thinking_budget=dig(body, FIELDS, "thinking", "budget_tokens") or 0,
        user="",
        free_text_tools=[],
    )


def _set_streaming(draft: Draft, is_streamed: bool) -> None:
    draft.path = draft.path.removesuffix("-stream") + ("-stream" if is_streamed else "")


def _piece(event: JsonObject) -> Piece | None:
    for path, key in (((), "text"), (("reasoningContent",), "text"), (("toolUse",), "input")):
        if type(dig(event, "delta", *path, key)) is str:
            return Piece(dig(event, "delta", *path), key, is_arguments=key == "input")
    return None


PLACES = Places(
    in_usual_spelling=lambda body: body,
    turns_key=ENDPOINTS.turns_key,
    parts_key="content",
    contents=_contents,
    text_part=lambda text, _role: {"text": text},
    functions=functions,
    calls=calls,
    call_id_key="toolUseId",
    results=results,
    result_id_key="toolUseId",
    edit_result=_edit_result,
    tool_names=_tool_names,
    # An output schema is text.
    schemas=lambda body: object_slots(members(functions(body), "inputSchema"), "json"),
    has_output_schema=lambda body: bool(dig(body, "outputConfig", "textFormat")),
    media=_media,
    media_url=lambda part: string(part, "source", "s3Location", "uri"),
    inline_media=_inline_media,
    signatures=_signatures,
    settings=_settings,
    is_out_of_range=lambda wanted: wanted.temperature > 1,
    set_streaming=_set_streaming,
    envelopes=lambda payload: [payload],
    model_key="model",
    usage_key="usage",
    response_ids=lambda payload: [],
    errors=lambda payload: [payload] if string(payload, "message") else [],
    status_key=None,
    piece=_piece,
    counter_key=None,
)
