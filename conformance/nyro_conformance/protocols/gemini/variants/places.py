"""Where Gemini keeps turns, calls, results and tools, in a request, a response or an event."""

from collections.abc import Callable
from typing import Any

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.facts.variants import ClientSettings, Draft, Piece, Places, Slot
from nyro_conformance.protocols.gemini.endpoints import ENDPOINTS
from nyro_conformance.protocols.gemini.variants.spelling import in_camel_case
from nyro_conformance.protocols.shared.variants.wire import members, object_slots, slots
from nyro_ir.jsonio import JsonObject

JSON_SCHEMA_TWINS = {"parametersJsonSchema": "parameters", "responseJsonSchema": "responseSchema"}
"""Each member that holds a JSON Schema, with the one that holds a schema of the API's own type."""


def parts(payload: JsonObject) -> list[JsonObject]:
    return members(objects(payload, "contents") + members(objects(payload, "candidates"), "content"), "parts")


def calls(payload: JsonObject) -> list[JsonObject]:
    return members(parts(payload), "functionCall")


def results(body: JsonObject) -> list[JsonObject]:
    return members(parts(body), "functionResponse")


def functions(body: JsonObject) -> list[JsonObject]:
    return members(members([body], "tools"), "functionDeclarations")


def schema_holders(body: JsonObject) -> list[JsonObject]:
    return functions(body) + members([body], "generationConfig")


def _contents(body: JsonObject) -> list[Slot]:
    return [(turn, "parts") for turn in objects(body, "contents") + members([body], "systemInstruction")]


def _edit_result(result: JsonObject, rewrite: Callable[[Any], Any]) -> None:
    response = result.get("response")
    if type(response) is dict and "error" not in response:
        new = rewrite(response["output"] if list(response) == ["output"] else response)
        result["response"] = new if type(new) is dict else {"output": new}


def _tool_names(payload: JsonObject) -> list[Slot]:
    allowed = dig(payload, "toolConfig", "functionCallingConfig", "allowedFunctionNames") or []
    named = functions(payload) + calls(payload) + results(payload)
    return slots(named, "name") + [(allowed, index) for index in range(len(allowed))]


def _has_output_schema(body: JsonObject) -> bool:
    return bool(members(members([body], "generationConfig"), "responseSchema", "responseJsonSchema"))


def _inline_media(part: JsonObject, _name: str, media_type: str, data: str) -> None:
    del part["fileData"]
    part["inlineData"] = {"mimeType": media_type, "data": data}


def _settings(body: JsonObject) -> ClientSettings:
    config = body.get("generationConfig") or {}
    return ClientSettings(
        token_limit=config.get("maxOutputTokens") or 0,
        temperature=config.get("temperature") or 0,
        top_k=config.get("topK") or 0,
        stop_count=len(config.get("stopSequences") or ()),
        effort=string(config, "thinkingConfig", "thinkingLevel").lower(),
        thinking_budget=dig(config, "thinkingConfig", "thinkingBudget") or 0,
        user="",
        free_text_tools=[],
    )


def _set_streaming(draft: Draft, is_streamed: bool) -> None:
    ending = ":streamGenerateContent?alt=sse" if is_streamed else ":generateContent"
    draft.path = draft.path.partition(":")[0] + ending


def _piece(event: JsonObject) -> Piece | None:
    candidates = objects(event, "candidates")
    if len(candidates) != 1 or any(value for key, value in candidates[0].items() if key not in ("index", "content")):
        return None
    found = parts(event)
    if len(found) == 1 and found[0].keys() - {"thought"} == {"text"}:
        return Piece(found[0], "text", is_arguments=False)
    return None


PLACES = Places(
    in_usual_spelling=in_camel_case,
    turns_key=ENDPOINTS.turns_key,
    parts_key="parts",
    contents=_contents,
    text_part=lambda text, _role: {"text": text},
    functions=functions,
    calls=calls,
    call_id_key="id",
    results=results,
    result_id_key="id",
    edit_result=_edit_result,
    tool_names=_tool_names,
    schemas=lambda body: object_slots(schema_holders(body), *JSON_SCHEMA_TWINS),
    has_output_schema=_has_output_schema,
    media=lambda body: [part for part in parts(body) if members([part], "inlineData", "fileData")],
    media_url=lambda part: string(part, "fileData", "fileUri"),
    inline_media=_inline_media,
    signatures=lambda payload: slots(parts(payload), "thoughtSignature"),
    settings=_settings,
    is_out_of_range=lambda wanted: wanted.stop_count > 5,
    set_streaming=_set_streaming,
    envelopes=lambda payload: [payload],
    model_key="modelVersion",
    usage_key="usageMetadata",
    response_ids=lambda payload: slots([payload], "responseId"),
    errors=lambda payload: members([payload], "error"),
    status_key="code",
    piece=_piece,
    counter_key=None,
)
