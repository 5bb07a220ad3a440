"""Other ways to write the same tools, schemas and settings."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from nyro_conformance.pointers import dig, nodes, objects
from nyro_conformance.reference.messages import Call, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants.benign import places
from nyro_conformance.selftest.variants.benign.stages import Draft, body_of, each_payload, gateway, request
from nyro_ir.jsonio import JsonObject, dumps
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, RESPONSES, Protocol
from nyro_ir.schemas import OPENAPI_KEYS, subschemas

_SCHEMAS = "schemas/*,formats/*,tools/no-parameters"
_THINKING = "reasoning/*effort*,reasoning/*budget,reasoning/adaptive,reasoning/gemini-dynamic,formats/with-effort"
_BUDGETS = {"minimal": 1024, "low": 1280, "medium": 4000, "high": 10000, "xhigh": 20000, "max": 30000}
_GEMINI_TWINS = {"parametersJsonSchema": "parameters", "responseJsonSchema": "responseSchema"}
_REFERENCE_DEPTH = 3


def _schemas(draft: Draft, *keys: str) -> Iterator[tuple[JsonObject, str]]:
    """Where the schemas of the tools and of the output are."""
    outer = places.members([draft.body], "response_format", "text", "output_config", "generationConfig")
    holders = places.functions(draft.protocol, draft.body) + outer + places.members(outer, "json_schema", "format")
    return ((holder, key) for holder in holders for key in keys if type(holder.get(key)) is dict)


def _json_schemas(draft: Draft) -> list[tuple[JsonObject, str]]:
    return list(
        _schemas(draft, *(_GEMINI_TWINS if draft.protocol == GEMINI else ("parameters", "input_schema", "schema")))
    )


def _inlined(node: Any, root: JsonObject, depth: int = 0) -> Any:
    """A schema with its references written out. A recursive one ends in a bare object."""
    if type(node) is not dict:
        return node
    if type(node.get("$ref")) is str:
        meant = dig(root, *node["$ref"].split("/")[1:]) if depth < _REFERENCE_DEPTH else {"type": "object"}
        return _inlined(meant | {key: value for key, value in node.items() if key != "$ref"}, root, depth + 1)
    result = {key: value for key, value in node.items() if key not in ("$defs", "definitions")}
    for key, value in result.items():
        if key == "properties":
            result[key] = {name: _inlined(schema, root, depth) for name, schema in value.items()}
        elif key in ("anyOf", "oneOf", "allOf", "prefixItems"):
            result[key] = [_inlined(schema, root, depth) for schema in value]
        elif key in ("items", "additionalProperties"):
            result[key] = _inlined(value, root, depth)
    return result


def _lowered(node: Any) -> JsonObject:
    """As much of a schema as Gemini's own type can say."""
    node = dict(node) if type(node) is dict else {}
    if "const" in node:
        node["enum"] = [node["const"]]
    if type(types := node.get("type")) is list:
        kinds = [{"type": name} for name in node.pop("type") if name != "null"]
        node |= ({"nullable": True} if "null" in types else {}) | (kinds[0] if len(kinds) == 1 else {"anyOf": kinds})
    if "oneOf" in node:
        node["anyOf"] = node["oneOf"]
    values = [value for value in node.pop("enum", ()) if value is not None]
    if values and all(type(value) is str for value in values):
        node |= {"type": "string", "enum": values}
    if "properties" in node:
        node["properties"] = {name: _lowered(schema) for name, schema in node["properties"].items()}
    if "items" in node:
        node["items"] = _lowered(node["items"])
    if "anyOf" in node:
        node["anyOf"] = [_lowered(schema) for schema in node["anyOf"]]
    return {key: value for key, value in node.items() if key in OPENAPI_KEYS}


@request(_SCHEMAS, GEMINI)
def schemas_lowered_where_they_fit(draft: Draft) -> None:
    for holder, key in _json_schemas(draft):
        if _lowered(holder[key]) == holder[key]:
            holder[_GEMINI_TWINS[key]] = holder.pop(key)


@request(_SCHEMAS, GEMINI)
def schemas_lowered_in_capitals(draft: Draft) -> None:
    """A translation may drop what Gemini's own type lacks."""
    for holder, key in [] if draft.is_native else _json_schemas(draft):
        holder[_GEMINI_TWINS[key]] = _lowered(_inlined(holder[key], holder.pop(key)))
    for holder, key in _schemas(draft, *_GEMINI_TWINS.values()):
        for schema in subschemas(holder[key]):
            schema |= {"type": schema["type"].upper()} if type(schema.get("type")) is str else {}


@request("schemas/gemini-*,formats/gemini-*,spellings/gemini-*", GEMINI)
def schema_types_in_lower_case(draft: Draft) -> None:
    for holder, key in _schemas(draft, *_GEMINI_TWINS.values()):
        for schema in subschemas(holder[key]):
            schema |= {"type": schema["type"].lower()} if type(schema.get("type")) is str else {}


@request("schemas/*,formats/with-references")
def references_written_out(draft: Draft) -> None:
    for holder, key in _json_schemas(draft):
        if _inlined(holder[key], holder[key]) == _inlined(holder[key], holder[key], -1):
            holder[key] = _inlined(holder[key], holder[key])


@request(_SCHEMAS)
def schema_keywords_respelt(draft: Draft) -> None:
    """`const` as an enum, a nullable type as a union, `required` sorted, and no `$schema`."""
    for holder, key in _json_schemas(draft):
        for schema in list(subschemas(holder[key])):
            schema.pop("$schema", None)
            schema.get("required", []).sort()
            if "const" in schema and "enum" not in schema:
                schema["enum"] = [schema.pop("const")]
            if type(schema.get("type")) is list and schema.keys() <= {"type", "description"}:
                schema["anyOf"] = [{"type": name} for name in schema.pop("type")]


@request("tools/*calls,tools/gemini-*,choice/*", GEMINI)
def one_gemini_tool_for_each_function(draft: Draft) -> None:
    tools = places.members([draft.body], "tools")
    functions = [{"functionDeclarations": [one]} for one in places.functions(GEMINI, draft.body)]
    others = [{key: value} for tool in tools for key, value in tool.items() if key != "functionDeclarations"]
    if functions:
        draft.body["tools"] = functions + others


@request("choice/none*")
def forbidden_tools_not_offered(draft: Draft) -> None:
    mode = dig(draft.body, "toolConfig", "functionCallingConfig", "mode")
    is_forbidden = mode == "NONE" or draft.body.get("tool_choice") in ("none", {"type": "none"})
    if is_forbidden and not places.calls(draft.protocol, draft.body):
        for key in ("tools", "tool_choice", "toolConfig", "parallel_tool_calls"):
            draft.body.pop(key, None)


@request("choice/*allowed-*", CHAT, RESPONSES, GEMINI)
def only_allowed_tools_offered(draft: Draft) -> None:
    config, choice = dig(draft.body, "toolConfig", "functionCallingConfig"), dig(draft.body, "tool_choice")
    if len(dig(config, "allowedFunctionNames") or ()) > 1:
        names = config.pop("allowedFunctionNames")
        for tool in places.members([draft.body], "tools"):
            tool["functionDeclarations"] = [
                one for one in objects(tool, "functionDeclarations") if one["name"] in names
            ]
    elif dig(choice, "type") == "allowed_tools":
        allowed = dig(choice, "allowed_tools") or choice
        names = [name for pointer, name in nodes(allowed) if pointer.endswith("/name")]
        tools = [tool for tool in draft.body["tools"] if tool.get("function", tool).get("name") in names]
        draft.body |= {"tool_choice": allowed["mode"], "tools": tools}


@request("formats/*", ANTHROPIC)
def output_schema_in_its_other_place(draft: Draft) -> None:
    if "output_format" in draft.body:
        draft.body.setdefault("output_config", {})["format"] = draft.body.pop("output_format")
    elif dig(draft.body, "output_config", "format"):
        draft.body["output_format"] = draft.body["output_config"].pop("format")
        flags = (draft.headers.get("anthropic-beta"), "structured-outputs-2025-11-13")
        draft.headers["anthropic-beta"] = ",".join(filter(None, flags))


@gateway("formats/*", clients=(CHAT, RESPONSES, GEMINI), to=(ANTHROPIC,), modes="json")
async def output_schema_as_a_forced_tool(call: Call, send: Send) -> HttpResponse:
    async def by_tool(outgoing: Call) -> HttpResponse:
        body = body_of(outgoing)
        if not dig(body, "output_config", "format") or any(map(body.get, ("tools", "thinking", "stream"))):
            return await send(outgoing)
        body["tools"] = [{"name": "json_answer", "input_schema": body["output_config"].pop("format")["schema"]}]
        body["tool_choice"] = {"type": "tool", "name": "json_answer"}
        told = await send(replace(outgoing, body=dumps(body)))
        return each_payload(ANTHROPIC, told, _call_as_text)

    return await translate(call, by_tool)


def _call_as_text(_: Protocol, message: JsonObject) -> None:
    if message.get("stop_reason") == "tool_use":
        text = json.dumps(message["content"][-1]["input"], indent=1)
        message |= {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}


@request("formats/*", *OPENAI)
def output_schema_name_invented(draft: Draft) -> None:
    for holder, _ in [] if draft.is_native else _schemas(draft, "schema"):
        holder["name"] = "structured_output"


@request("settings/*token*,stops/max-tokens", CHAT)
def other_token_limit_key(draft: Draft) -> None:
    if "max_completion_tokens" in draft.body:
        draft.body["max_tokens"] = draft.body.pop("max_completion_tokens")
    elif "max_tokens" in draft.body:
        draft.body["max_completion_tokens"] = draft.body.pop("max_tokens")


@request("settings/*")
def settings_respelt(draft: Draft) -> None:
    """Whole numbers as floats, and Chat's one stop sequence in its other form."""
    holder = draft.body.get("generationConfig", draft.body)
    holder |= {key: float(holder[key]) for key in ("temperature", "top_p", "topP") if type(holder.get(key)) is int}
    if stop := holder.get("stop"):
        holder["stop"] = [stop] if type(stop) is str else stop[0] if len(stop) == 1 else stop


@request("settings/top-k,fields/gemini-sampling", ANTHROPIC, GEMINI)
def top_k_mapped(draft: Draft) -> None:
    top_k = dig(draft.asked, "generationConfig", "topK") or draft.asked.get("top_k")
    if top_k and "thinking" not in draft.body:
        places.settings(draft.protocol, draft.body)["topK" if draft.protocol == GEMINI else "top_k"] = int(top_k)


@request("fields/*bookkeeping", CHAT, RESPONSES, ANTHROPIC)
def user_and_tier_mapped(draft: Draft) -> None:
    if draft.protocol == ANTHROPIC and draft.client in OPENAI and draft.asked.get("user"):
        draft.body |= {"metadata": {"user_id": draft.asked["user"]}, "service_tier": "standard_only"}
    elif draft.protocol in OPENAI and draft.client == ANTHROPIC and (user := dig(draft.asked, "metadata", "user_id")):
        draft.body |= {"user": user[:64], "service_tier": "default"}


def _asked_effort(draft: Draft) -> Any:
    level = dig(draft.asked, "generationConfig", "thinkingConfig", "thinkingLevel")
    named = (dig(draft.asked, holder, "effort") for holder in ("reasoning", "output_config"))
    return str(next(filter(None, (level, draft.asked.get("reasoning_effort"), *named)), "")).lower()


@request(_THINKING, ANTHROPIC, GEMINI)
def effort_mapped_to_a_budget(draft: Draft) -> None:
    """By a table that is not the codecs'."""
    budget = None if draft.is_native else _BUDGETS.get(_asked_effort(draft))
    if budget and (config := dig(draft.body, "generationConfig", "thinkingConfig")):
        config.pop("thinkingLevel", None)
        config["thinkingBudget"] = budget
    elif budget and dig(draft.body, "thinking", "budget_tokens"):
        draft.body["thinking"]["budget_tokens"] = min(budget, draft.body["max_tokens"] - 1)


@request(_THINKING)
def budget_mapped_to_an_effort(draft: Draft) -> None:
    gemini = ("generationConfig", "thinkingConfig", "thinkingBudget")
    budget = dig(draft.asked, "thinking", "budget_tokens") or dig(draft.asked, *gemini) or 0
    effort = "high" if budget > 2500 else "medium" if budget > 1500 else "low"
    if draft.is_native or budget <= 0:
        return
    if draft.protocol == CHAT:
        draft.body["reasoning_effort"] = effort
    elif draft.protocol == RESPONSES:
        draft.body.setdefault("reasoning", {})["effort"] = effort
    elif dig(draft.body, *gemini):
        config = draft.body["generationConfig"]["thinkingConfig"]
        config["thinkingLevel"] = effort
        del config["thinkingBudget"]
    elif dig(draft.body, "thinking", "budget_tokens"):
        draft.body["thinking"] = {"type": "adaptive"}
        draft.body.setdefault("output_config", {})["effort"] = effort


@request("reasoning/effort-*", ANTHROPIC)
def effort_as_adaptive_thinking(draft: Draft) -> None:
    effort = _asked_effort(draft)
    if not draft.is_native and effort in _BUDGETS and dig(draft.body, "thinking", "budget_tokens"):
        draft.body["thinking"] = {"type": "adaptive"}
        draft.body.setdefault("output_config", {})["effort"] = {"minimal": "low", "xhigh": "max"}.get(effort, effort)


@request("reasoning/adaptive", ANTHROPIC)
def adaptive_thinking_as_a_budget(draft: Draft) -> None:
    if dig(draft.body, "thinking", "type") == "adaptive":
        draft.body["thinking"] = {"type": "enabled", "budget_tokens": 2048}


@request("choice/auto,tools/one-call", GEMINI)
def tool_config_without_a_mode(draft: Draft) -> None:
    draft.body["toolConfig"] = {"includeServerSideToolInvocations": True}


@request("text/hello,fields/anthropic-*,cache/*", ANTHROPIC)
def own_beta_flag_merged(draft: Draft) -> None:
    flags = ("fine-grained-tool-streaming-2025-05-14", draft.headers.get("anthropic-beta"))
    draft.headers["anthropic-beta"] = ", ".join(filter(None, flags))
