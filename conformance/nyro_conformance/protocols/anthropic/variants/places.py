"""Where Anthropic keeps turns, calls, results and tools, in a request, a response or an event."""

from collections.abc import Callable
from typing import Any

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.anthropic.endpoints import ENDPOINTS
from nyro_conformance.protocols.facts.variants import ClientSettings, Piece, Places, Slot
from nyro_conformance.protocols.shared.variants.wire import (
    edit_string,
    members,
    object_slots,
    of_type,
    set_stream_member,
    slots,
    typed_text_part,
)
from nyro_ir.jsonio import JsonObject


def blocks(payload: JsonObject) -> list[JsonObject]:
    return members([payload, *members([payload], "messages", "message")], "content", "content_block")


def calls(payload: JsonObject) -> list[JsonObject]:
    return of_type(blocks(payload), "tool_use")


def results(body: JsonObject) -> list[JsonObject]:
    return of_type(blocks(body), "tool_result")


def functions(body: JsonObject) -> list[JsonObject]:
    return [tool for tool in objects(body, "tools") if "input_schema" in tool]


def _contents(body: JsonObject) -> list[Slot]:
    return [*((holder, "content") for holder in objects(body, "messages") + results(body)), (body, "system")]


def _edit_result(result: JsonObject, rewrite: Callable[[Any], Any]) -> None:
    if not result.get("is_error"):
        edit_string("content", result, rewrite)


def _output_schemas(body: JsonObject) -> list[Slot]:
    return object_slots(members(members([body], "output_config"), "format"), "schema")


def _inline_media(part: JsonObject, _name: str, media_type: str, data: str) -> None:
    part["source"] = {"type": "base64", "media_type": media_type, "data": data}


def _signatures(payload: JsonObject) -> list[Slot]:
    holders = blocks(payload) + members([payload], "delta")
    return slots(holders, "signature") + slots(of_type(holders, "redacted_thinking"), "data")


def _settings(body: JsonObject) -> ClientSettings:
    return ClientSettings(
        token_limit=body.get("max_tokens") or 0,
        temperature=body.get("temperature") or 0,
        top_k=body.get("top_k") or 0,
        stop_count=len(body.get("stop_sequences") or ()),
        effort=string(body, "output_config", "effort").lower(),
        thinking_budget=dig(body, "thinking", "budget_tokens") or 0,
        user=string(body, "metadata", "user_id"),
        free_text_tools=[],
    )


def _envelopes(payload: JsonObject) -> list[JsonObject]:
    return [payload, *members([payload], "message")]


def _piece(event: JsonObject) -> Piece | None:
    for key in ("text", "thinking", "partial_json"):
        if type(dig(event, "delta", key)) is str:
            return Piece(event["delta"], key, is_arguments=key == "partial_json")
    return None


PLACES = Places(
    in_usual_spelling=lambda body: body,
    turns_key=ENDPOINTS.turns_key,
    parts_key="content",
    contents=_contents,
    text_part=typed_text_part,
    functions=functions,
    calls=calls,
    call_id_key="id",
    results=results,
    result_id_key="tool_use_id",
    edit_result=_edit_result,
    tool_names=lambda payload: slots(members([payload], "tool_choice") + functions(payload) + calls(payload), "name"),
    schemas=lambda body: object_slots(functions(body), "input_schema") + _output_schemas(body),
    has_output_schema=lambda body: bool(_output_schemas(body)),
    media=lambda body: of_type(blocks(body) + members(blocks(body), "content"), "image", "document"),
    media_url=lambda part: string(part, "source", "url"),
    inline_media=_inline_media,
    signatures=_signatures,
    settings=_settings,
    is_out_of_range=lambda wanted: wanted.temperature > 1,
    set_streaming=set_stream_member,
    envelopes=_envelopes,
    model_key="model",
    usage_key="usage",
    response_ids=lambda payload: slots(_envelopes(payload), "id"),
    errors=lambda payload: members([payload], "error"),
    status_key=None,
    piece=_piece,
    counter_key=None,
)
