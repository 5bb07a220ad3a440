"""Where Responses keeps turns, calls, results and tools, in a request, a response or an event."""

from functools import partial

from nyro_conformance.pointers import objects, string
from nyro_conformance.protocols.facts.variants import (
    ClientSettings,
    Piece,
    Places,
    Slot,
)
from nyro_conformance.protocols.openai_responses.endpoints import ENDPOINTS
from nyro_conformance.protocols.shared.variants import openai
from nyro_conformance.protocols.shared.variants.wire import (
    edit_string,
    members,
    object_slots,
    of_type,
    set_stream_member,
    slots,
)
from nyro_ir.jsonio import JsonObject

_ARGUMENTS_DELTA = "response.function_call_arguments.delta"
_DELTAS = (
    _ARGUMENTS_DELTA,
    "response.custom_tool_call_input.delta",
    "response.output_text.delta",
    "response.reasoning_summary_text.delta",
    "response.reasoning_text.delta",
    "response.refusal.delta",
)


def envelopes(payload: JsonObject) -> list[JsonObject]:
    return [payload, *members([payload], "response")]


def items(payload: JsonObject) -> list[JsonObject]:
    return members(envelopes(payload), "input", "output", "item")


def calls(payload: JsonObject) -> list[JsonObject]:
    return of_type(items(payload), "function_call", "custom_tool_call")


def results(body: JsonObject) -> list[JsonObject]:
    return of_type(items(body), "function_call_output", "custom_tool_call_output")


def functions(body: JsonObject) -> list[JsonObject]:
    return of_type(objects(body, "tools"), "function")


def _contents(body: JsonObject) -> list[Slot]:
    of_messages = [(item, "content") for item in objects(body, "input") if item.get("role")]
    return of_messages + [(result, "output") for result in results(body)]


def _text_part(text: str, role: str) -> JsonObject:
    if role == "assistant":
        return {"type": "output_text", "text": text, "annotations": []}
    return {"type": "input_text", "text": text}


def _tool_names(payload: JsonObject) -> list[Slot]:
    # The event that ends a call's arguments has the name too.
    named = [payload, *members([payload], "tool_choice"), *functions(payload), *calls(payload), *results(payload)]
    return slots(named, "name")


def _output_schemas(body: JsonObject) -> list[Slot]:
    return object_slots(members(members([body], "text"), "format"), "schema")


def _settings(body: JsonObject) -> ClientSettings:
    return ClientSettings(
        token_limit=body.get("max_output_tokens") or 0,
        temperature=body.get("temperature") or 0,
        top_k=body.get("top_k") or 0,
        stop_count=0,
        effort=string(body, "reasoning", "effort").lower(),
        thinking_budget=0,
        user=string(body, "user"),
        free_text_tools=[string(tool, "name") for tool in of_type(objects(body, "tools"), "custom")],
    )


def _piece(event: JsonObject) -> Piece | None:
    if event.get("type") not in _DELTAS or event.get("logprobs"):
        return None
    return Piece(event, "delta", is_arguments=event["type"] == _ARGUMENTS_DELTA)


PLACES = Places(
    in_usual_spelling=lambda body: body,
    turns_key=ENDPOINTS.turns_key,
    parts_key="content",
    contents=_contents,
    text_part=_text_part,
    functions=functions,
    calls=calls,
    call_id_key="call_id",
    results=results,
    result_id_key="call_id",
    edit_result=partial(edit_string, "output"),
    tool_names=_tool_names,
    schemas=lambda body: object_slots(functions(body), "parameters") + _output_schemas(body),
    has_output_schema=lambda body: bool(_output_schemas(body)),
    media=lambda body: of_type(members(items(body), "content", "output"), "input_image", "input_file", "input_audio"),
    media_url=openai.media_url,
    inline_media=openai.inline_media,
    signatures=lambda payload: slots(items(payload), "encrypted_content"),
    settings=_settings,
    is_out_of_range=lambda wanted: 0 < wanted.token_limit < 16,
    set_streaming=set_stream_member,
    envelopes=envelopes,
    model_key="model",
    usage_key="usage",
    response_ids=lambda payload: slots(envelopes(payload), "id", "item_id") + slots(items(payload), "id"),
    errors=lambda payload: members(envelopes(payload), "error") + of_type([payload], "error"),
    status_key=None,
    piece=_piece,
    counter_key="sequence_number",
)
