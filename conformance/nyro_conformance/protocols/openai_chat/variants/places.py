"""Where Chat keeps turns, calls, results and tools, in a request, a response or an event."""

from functools import partial

from nyro_conformance.pointers import objects, string
from nyro_conformance.protocols.facts.variants import (
    ClientSettings,
    Draft,
    Piece,
    Places,
    Slot,
)
from nyro_conformance.protocols.openai_chat.endpoints import ENDPOINTS
from nyro_conformance.protocols.shared.variants import openai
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


def messages(payload: JsonObject) -> list[JsonObject]:
    """Those of a request or a response, or the deltas of a chunk."""
    return objects(payload, "messages") + members(objects(payload, "choices"), "message", "delta")


def calls(payload: JsonObject) -> list[JsonObject]:
    return members(messages(payload), "tool_calls")


def results(body: JsonObject) -> list[JsonObject]:
    return [message for message in messages(body) if message.get("role") == "tool"]


def functions(body: JsonObject) -> list[JsonObject]:
    return members(objects(body, "tools"), "function")


def _contents(body: JsonObject) -> list[Slot]:
    # The older function messages take only a string.
    return [(message, "content") for message in messages(body) if message.get("role") != "function"]


def _tool_names(payload: JsonObject) -> list[Slot]:
    named = members(members([payload], "tools", "tool_choice") + calls(payload), "function")
    return slots(named + results(payload), "name")


def _output_schemas(body: JsonObject) -> list[Slot]:
    return object_slots(members(members([body], "response_format"), "json_schema"), "schema")


def _settings(body: JsonObject) -> ClientSettings:
    stop = body.get("stop") or []
    return ClientSettings(
        token_limit=body.get("max_completion_tokens") or body.get("max_tokens") or 0,
        temperature=body.get("temperature") or 0,
        top_k=body.get("top_k") or 0,
        stop_count=1 if type(stop) is str else len(stop),
        effort=string(body, "reasoning_effort").lower(),
        thinking_budget=0,
        user=string(body, "user"),
        free_text_tools=[string(tool, "custom", "name") for tool in of_type(objects(body, "tools"), "custom")],
    )


def _set_streaming(draft: Draft, is_streamed: bool) -> None:
    set_stream_member(draft, is_streamed)
    if is_streamed:
        draft.body["stream_options"] = {"include_usage": True}


def _piece(event: JsonObject) -> Piece | None:
    choices = objects(event, "choices")
    if len(choices) != 1 or any(value for key, value in choices[0].items() if key not in ("index", "delta")):
        return None
    holder, found = choices[0]["delta"], calls(event)
    if len(holder) == len(found) == 1 and found[0].keys() == {"index", "function"}:
        holder = found[0]["function"]
    for key in ("content", "refusal", "reasoning_content", "arguments"):
        if len(holder) == 1 and string(holder, key):
            return Piece(holder, key, is_arguments=key == "arguments")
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
    result_id_key="tool_call_id",
    edit_result=partial(edit_string, "content"),
    tool_names=_tool_names,
    schemas=lambda body: object_slots(functions(body), "parameters") + _output_schemas(body),
    has_output_schema=lambda body: bool(_output_schemas(body)),
    media=lambda body: of_type(members(messages(body), "content"), "image_url", "input_audio", "file"),
    media_url=openai.media_url,
    inline_media=openai.inline_media,
    signatures=lambda _payload: [],
    settings=_settings,
    is_out_of_range=lambda wanted: wanted.stop_count > 4,
    set_streaming=_set_streaming,
    envelopes=lambda payload: [payload],
    model_key="model",
    usage_key="usage",
    response_ids=lambda payload: slots([payload], "id"),
    errors=lambda payload: members([payload], "error"),
    status_key=None,
    piece=_piece,
    counter_key=None,
)
