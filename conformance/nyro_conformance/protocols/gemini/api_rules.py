"""What Gemini's generateContent refuses."""

import re
from collections.abc import Container, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from nyro_conformance.pointers import string
from nyro_conformance.protocols.facts.validity import ApiRequest
from nyro_conformance.protocols.gemini.built_in_rules import check_built_in_tools
from nyro_conformance.protocols.gemini.protobuf_json import as_spelled, camel, repeated
from nyro_conformance.protocols.gemini.result_rules import check_result_references
from nyro_conformance.protocols.gemini.schema_rules import check_schema_slot
from nyro_conformance.protocols.shared.api_rules import (
    ApiRules,
    first_mispairing,
    is_base64,
    is_known_choice,
)
from nyro_conformance.protocols.shared.bounds import Bound, Exclusive, Pattern, Row, check_rows
from nyro_conformance.protocols.shared.members import Members, located, optional
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation
from nyro_conformance.schemas.walk import camel as camel_key
from nyro_ir.jsonio import JsonObject

_SDK = "the request types of google-genai, and the Gemini API reference"
_PAIRING = 'the refusal "the number of function response parts is equal to the number of function call parts"'

RULES = RuleSet(Side.REQUEST, Feature.TOOL_CALL, Harm.BREAKAGE)
API = ApiRules(RULES, "api.gemini", _SDK, pairing_source=_PAIRING)
CALLS_SPLIT = RULES.add(
    "api.gemini.calls-split",
    SHOULD,
    Change.INVALID,
    "The calls of one step stand in one model turn.",
    _PAIRING,
    title="The calls of one step are sent to Gemini in several turns",
)
CALL_FIRST = RULES.add(
    "api.gemini.call-first",
    MUST,
    Change.INVALID,
    "A turn of calls follows a user turn or a turn of results.",
    'the refusal "function call turn comes immediately after a user turn", in google-gemini/gemini-cli#11814',
    title="A turn of calls has no user turn before it, which Gemini refuses",
)
CACHE_CONFLICT = RULES.add(
    "api.gemini.cache-conflict",
    MUST,
    Change.INVALID,
    "A request that names a cached content has no instruction, tools or tool config of its own.",
    'the refusal "CachedContent can not be used with GenerateContent request setting", in BerriAI/litellm#17304',
    title="An instruction or tools are sent beside a cached content, which Gemini refuses",
    feature=Feature.CACHE,
)
CALLS_MISALIGNED = RULES.add(
    "api.gemini.calls-misaligned",
    MUST,
    Change.INVALID,
    "Calls that stand in several model turns are paired by position, so their results keep the calls' order.",
    "the failure reported in QuantumNous/new-api#7457",
    title="Results are sent to Gemini in another order than their calls",
)
SILENT_TURN = RULES.add(
    "api.gemini.silent-turn",
    SHOULD,
    Change.INVALID,
    "A model turn has parts: Vertex AI refuses one without, though the Gemini API takes it.",
    'the refusal "must include at least one parts field", and accepted recordings',
    title="A model turn with no parts is sent to Gemini",
    feature=Feature.SHAPE,
)
SYSTEM_TEXT = RULES.add(
    "api.gemini.system-text",
    MUST,
    Change.INVALID,
    "The system instruction is text only.",
    _SDK,
    title="Gemini's system instruction holds more than text",
    feature=Feature.TEXT,
)
SIGNATURE = RULES.add(
    "api.gemini.signature",
    MUST,
    Change.INVALID,
    "Signatures are base64, and Gemini 3 needs one on the first call of each step of the current turn.",
    "the Gemini API guide Thought signatures",
    title="An earlier tool call has no thought signature that Gemini takes",
    feature=Feature.SIGNATURE,
    follows=[
        FaultKind(Feature.REASONING, Change.LOST),
        FaultKind(Feature.SIGNATURE, Change.LOST),
        FaultKind(Feature.TOOL_CALL, Change.LOST),
    ],
)
THINKING = RULES.add(
    "api.gemini.thinking-conflict",
    MUST,
    Change.INVALID,
    "Thinking has a budget or a level, not both.",
    "the Gemini 3 developer guide",
    title="Gemini gets both a thinking budget and a level",
    feature=Feature.SETTING,
)
DEPENDENT = RULES.add(
    "api.gemini.dependent-field",
    MUST,
    Change.INVALID,
    "A setting that qualifies another is not sent alone.",
    "GenerationConfig in the Gemini API's discovery document",
    title="A setting is sent to Gemini without the one that it qualifies",
    feature=Feature.FIELD,
    follows=[FaultKind(Feature.FORMAT, Change.LOST), FaultKind(Feature.FIELD, Change.LOST)],
)

INT32 = (-(2**31), 2**31 - 1)
_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}")
_GENERATION = re.compile(r"models/gemini-(\d{1,3})\b")
_REQUEST: Members = {
    "contents": (list, dict),
    "systemInstruction": optional(dict),
    "generationConfig": optional(dict),
    "tools": optional(list, dict),
    "toolConfig": optional(dict),
}
_RANGES = {
    "temperature": (0, 2),
    "topP": (0, 1),
    "stopSequences": (0, 5),
    "candidateCount": (1, 8),
    "logprobs": (0, 20),
    **dict.fromkeys(("seed", "topK", "maxOutputTokens"), INT32),
}
_LIMITS: tuple[Row, ...] = (
    Bound("generationConfig/thinkingConfig/thinkingBudget", -1, INT32[1]),
    Exclusive("generationConfig/speechConfig", "voiceConfig", "multiSpeakerVoiceConfig"),
    Bound("toolConfig/retrievalConfig/latLng/latitude", -90, 90),
    Bound("toolConfig/retrievalConfig/latLng/longitude", -180, 180),
    Bound("contents/*/parts/*/videoMetadata/fps", 0, 24),
    Bound("contents/*/parts/*/functionCall/name", 0, 128),
    Pattern("tools/*/functionDeclarations/*/parametersJsonSchema/type", "(?i)object"),
    Exclusive("tools/*/functionDeclarations/*", "response", "responseJsonSchema"),
)
_NEEDS = {
    "logprobs": "responseLogprobs",
    "responseSchema": "responseMimeType",
    "responseJsonSchema": "responseMimeType",
}
_POINTER = re.compile(r"(?<= at )(?:/\w+)+")
_ROLES = ("", "user", "model")
_DATA: dict[str, Members] = {
    "inlineData": {"mimeType": str, "data": str},
    "fileData": {"fileUri": str},
    "functionCall": {"name": str, "args": optional(dict)},
    "functionResponse": {"name": str, "response": dict},
}
_FOREIGN_SETTINGS = (
    *("maxTokens", "maxCompletionTokens", "stop", "n", "stream", "reasoningEffort", "reasoning", "thinking"),
    *("thinkingBudget", "thinkingLevel", "includeThoughts", "tools", "toolConfig", "toolChoice", "systemInstruction"),
)


class _Content(NamedTuple):
    pointer: str
    from_model: bool
    parts: list[JsonObject]

    def having(self, key: str) -> list[JsonObject]:
        return [part for part in self.parts if part.get(key) is not None]

    def names(self, key: str) -> list[str]:
        return [string(part, key, "name") for part in self.having(key)]


def check_request(request: ApiRequest) -> Iterator[Violation]:
    for found in _check_in_camel_case(request):
        message = _POINTER.sub(lambda pointer: as_spelled(pointer[0], request.body), found.message)
        yield found._replace(message=message, received_at=as_spelled(found.received_at or "", request.body))


def _check_in_camel_case(request: ApiRequest) -> Iterator[Violation]:
    body, path = camel(request.body), request.path
    yield from API.check_members("", body, _REQUEST)
    yield from API.check_fields(request)
    yield from check_rows(API.limit, body, _LIMITS, spell=camel_key)
    if body.get("contents") == []:
        yield API.empty("There are no contents.", received_at="/contents")
    contents = []
    for pointer, content in repeated(body, "contents"):
        yield from _check_content(pointer, content)
        parts = [part for _, part in repeated(content, "parts")]
        contents.append(_Content(pointer, string(content, "role").lower() == "model", parts))
    yield from first_mispairing(_check_pairing(contents))
    # A cache holds the turns that come before these.
    if not body.get("cachedContent"):
        yield from _check_opening(contents)
    elif key := next((key for key in ("systemInstruction", "tools", "toolConfig") if body.get(key)), None):
        yield CACHE_CONFLICT(f"`{key}` must be in the cached content, and not beside it.", received_at=f"/{key}")
    generation = _GENERATION.search(path)
    if generation and int(generation[1]) >= 3:
        yield from _check_signatures(contents)
    instruction = camel(body.get("systemInstruction"))
    yield from API.check_foreign_keys("/systemInstruction", instruction, ("text", "content"))
    for pointer, part in repeated(instruction, "parts", "/systemInstruction"):
        yield from API.check_foreign_keys(pointer, part, ("type", "cacheControl"))
        if any(part.get(key) for key in _DATA):
            yield SYSTEM_TEXT(f"The part at {pointer} is not text.", received_at=pointer)
    yield from _check_settings(camel(body.get("generationConfig")), request.host_keywords)
    yield from _check_tools(body, request.host_keywords)
    yield from check_built_in_tools(body)


def _check_content(pointer: str, content: JsonObject) -> Iterator[Violation]:
    if string(content, "role").lower() not in _ROLES:
        message = f"The turn at {pointer} has a role other than user or model."
        yield API.role(message, received=content["role"], received_at=f"{pointer}/role")
    if content.get("content") is not None:
        yield from API.check_foreign_keys(pointer, content, ("content",))
    elif not content.get("parts"):
        broken = SILENT_TURN if string(content, "role").lower() == "model" else API.empty
        yield broken(f"The turn at {pointer} has no parts.", received_at=pointer)
    else:
        yield from API.check_members(pointer, content, {"parts": (list, dict)})
    for place, part in repeated(content, "parts", pointer):
        yield from _check_part(place, part)


def _check_part(pointer: str, part: JsonObject) -> Iterator[Violation]:
    yield from API.check_members(pointer, part, {"text": optional(str), "thoughtSignature": optional(str)})
    yield from API.check_foreign_keys(pointer, part, ("type", "cacheControl", "imageUrl", "source", "signature"))
    kinds = [key for key in ("text", *_DATA) if part.get(key) is not None]
    if all(value is None for key, value in part.items() if key != "thought"):
        hollow = API.empty(f"The part at {pointer} holds nothing.", received_at=pointer)
        yield hollow.about("part", "The upstream gets a part that holds nothing")
    elif len(kinds) > 1:
        yield API.member(f"The part at {pointer} holds both `{kinds[0]}` and `{kinds[1]}`.", received_at=pointer)
    for kind in kinds:
        if kind in _DATA:
            place, data = f"{pointer}/{kind}", camel(part[kind])
            yield from API.check_members(place, data, _DATA[kind])
            yield from API.check_foreign_keys(place, data, ("arguments", "callId", "toolCallId", "thoughtSignature"))
            if data.get("name") == "":
                yield API.name(f"The name at {place} is empty.", received_at=f"{place}/name")
    yield from check_result_references(f"{pointer}/functionResponse", camel(part.get("functionResponse")))
    if not is_base64(encoded := string(part, "inlineData", "data")):
        message = f"The data at {pointer} is not plain base64."
        yield API.media(message, received=encoded, received_at=f"{pointer}/inlineData/data")
    if not is_base64(signature := string(part, "thoughtSignature")):
        message = f"The signature at {pointer} is not base64."
        yield SIGNATURE(message, received=signature, received_at=f"{pointer}/thoughtSignature")


def _steps(contents: list[_Content]) -> Iterator[_Content]:
    """The contents, with adjacent ones of the model joined: Google's SDK keeps each streamed chunk as its own."""
    for from_model, group in groupby(contents, lambda content: content.from_model):
        run = list(group)
        if from_model:
            yield _Content(run[0].pointer, True, [part for content in run for part in content.parts])
        else:
            yield from run


def _check_pairing(contents: list[_Content]) -> Iterator[Violation]:
    """The API counts the responses. It does not hold their ids or names against the calls."""
    steps = [_Content("the start", False, []), *_steps(contents)]
    for step, following in pairwise(steps):
        calls, results = len(step.having("functionCall")), len(following.having("functionResponse"))
        if results < calls:
            message = f"The turn at {step.pointer} has more calls ({calls}) than the next has results ({results})."
            yield API.unanswered(message, received_at=step.pointer)
        elif results > calls:
            message = f"The turn at {following.pointer} has more results ({results}) than calls were made ({calls})."
            yield API.orphaned(message, received_at=following.pointer)
    yield from _check_split_calls(contents, steps)


def _check_split_calls(contents: list[_Content], steps: list[_Content]) -> Iterator[Violation]:
    """Google's SDK splits streamed calls too, but answers them in their order."""
    calls_in_turn = {content.pointer: len(content.having("functionCall")) for content in contents}
    for step, following in pairwise(steps):
        called, answered = step.names("functionCall"), following.names("functionResponse")
        is_split = 0 < calls_in_turn.get(step.pointer, 0) < len(called)
        if is_split and called != answered and sorted(called) == sorted(answered):
            message = f"The calls from {step.pointer} stand in several turns, and their results are in another order."
            yield CALLS_MISALIGNED(message, received_at=following.pointer)
    for content, following in pairwise(contents):
        if content.having("functionCall") and following.having("functionCall"):
            yield CALLS_SPLIT(
                f"The calls at {following.pointer} follow a turn of calls.", received_at=following.pointer
            )


def _check_opening(contents: list[_Content]) -> Iterator[Violation]:
    first = next(_steps(contents), None)
    if first is not None and first.from_model and first.having("functionCall"):
        yield CALL_FIRST(
            "The conversation opens with a call, and no user turn is before it.", received_at=first.pointer
        )


def _check_signatures(contents: list[_Content]) -> Iterator[Violation]:
    for step in reversed(list(_steps(contents))):
        # Only the steps since the user last spoke are checked.
        if not step.from_model and len(step.having("functionResponse")) < len(step.parts):
            return
        calls = step.having("functionCall")
        if calls and not calls[0].get("thoughtSignature"):
            yield SIGNATURE(f"The first call at {step.pointer} has no thought signature.", received_at=step.pointer)
            return


def _check_settings(settings: JsonObject, host_keywords: frozenset[str]) -> Iterator[Violation]:
    pointer = "/generationConfig"
    yield from API.check_ranges(pointer, settings, _RANGES)
    yield from API.check_foreign_keys(pointer, settings, _FOREIGN_SETTINGS)
    yield from check_schema_slot(pointer, settings, "responseSchema", "responseJsonSchema", host_keywords)
    for key, needed in _NEEDS.items():
        if settings.get(key) and not settings.get(needed):
            yield DEPENDENT(
                f"`{key}` is sent without `{needed}`.", received=settings[key], received_at=f"{pointer}/{key}"
            )
    thinking = camel(settings.get("thinkingConfig"))
    yield from API.check_foreign_keys(f"{pointer}/thinkingConfig", thinking, ("type", "effort", "budgetTokens"))
    has_level = string(thinking, "thinkingLevel").upper() not in ("", "THINKING_LEVEL_UNSPECIFIED")
    if has_level and thinking.get("thinkingBudget") is not None:
        message = "Both `thinkingBudget` and `thinkingLevel` are set."
        yield THINKING(message, received=settings["thinkingConfig"], received_at=f"{pointer}/thinkingConfig")


def _check_tools(body: JsonObject, host_keywords: frozenset[str]) -> Iterator[Violation]:
    places_by_name: dict[str, list[str]] = {}
    for pointer, tool in repeated(body, "tools"):
        if any(tool.get(key) is not None for key in ("function", "name", "inputSchema")):
            yield API.foreign(f"The tool at {pointer} is in another protocol's shape.", received_at=pointer)
        for place, function in repeated(tool, "functionDeclarations", pointer):
            places_by_name.setdefault(string(function, "name"), []).append(f"{place}/name")
            yield from API.check_members(place, function, {"name": str})
            yield from API.check_name(place, function, _NAME)
            yield from API.check_foreign_keys(place, function, ("type", "strict", "inputSchema", "cacheControl"))
            yield from check_schema_slot(place, function, "parameters", "parametersJsonSchema", host_keywords)
    for name, places in places_by_name.items():
        if name and len(places) > 1:
            yield API.name(f"{len(places)} functions share one name.", received=name, received_at=places[1])
    yield from _check_tool_choice(body, places_by_name)


def _check_tool_choice(body: JsonObject, offered: Container[str]) -> Iterator[Violation]:
    pointer = "/toolConfig/functionCallingConfig"
    config = camel(camel(body.get("toolConfig")).get("functionCallingConfig"))
    # An enum may also be given by its number.
    if type(config.get("mode")) is int:
        return
    mode, allowed = string(config, "mode").upper(), config.get("allowedFunctionNames")
    if is_known_choice(mode) and mode not in ("", "AUTO", "NONE", "ANY", "VALIDATED"):
        message = "The calling mode is not one that the API knows."
        yield API.tool_choice(message, received=config["mode"], received_at=f"{pointer}/mode")
    elif allowed and mode in ("", "MODE_UNSPECIFIED", "AUTO", "NONE"):
        message = "`allowedFunctionNames` needs the mode ANY or VALIDATED."
        yield API.tool_choice(message, received=allowed, received_at=f"{pointer}/allowedFunctionNames")
    else:
        for place, name in located(config, "allowedFunctionNames", pointer):
            yield from API.check_chosen(place, string(name), offered)
