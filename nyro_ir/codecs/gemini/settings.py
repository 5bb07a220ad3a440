"""Gemini's tools and generation config."""

from typing import Any

from nyro_ir.bridges import EFFORT_BUDGETS, JSON_MIME, effort_for
from nyro_ir.codecs.gemini.spelling import camel_on, take_many
from nyro_ir.codecs.shared.hosted import interleave
from nyro_ir.codecs.shared.reading import each, hints, keep, need, take, take_any, take_object
from nyro_ir.codecs.shared.repair import lose_reasoning
from nyro_ir.codecs.shared.rows import Rows
from nyro_ir.codecs.shared.tool_repair import allowed_names
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.ext import HostedTool, hosted_tools
from nyro_ir.homing import table
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import GEMINI as ME
from nyro_ir.request import AiRequest, ReasoningConfig, ResponseFormat, ToolChoiceMode, ToolSpec
from nyro_ir.schemas import fits_gemini, lower_types, respell_types, uses_openapi

_CONFIG = "generationConfig"
_DECLARATIONS = "functionDeclarations"
_SNAKE_DECLARATIONS = "function_declarations"
_MODEL_CONFIG, _SDK_MODEL_CONFIG, _TIER = "modelConfig", "modelSelectionConfig", "serviceTier"
_ROWS = Rows(ME, table(ME).request, _CONFIG)
# Hints: a schema in Gemini's own dialect; the first declaration of a tool object; built-in tools in the same object.
_OWN_SCHEMA, _OPENS, _JOINS = "schema", "opens", "joins"
_MODES = {ToolChoiceMode.AUTO: "AUTO", ToolChoiceMode.NONE: "NONE"}
_LEVELS = ("minimal", "low", "medium", "high")
_MAX_DERIVED_BUDGET = 24576


def read_tools(body: JsonObject, request: AiRequest) -> None:
    def read_group(wire: JsonObject) -> None:
        key = _DECLARATIONS if _DECLARATIONS in wire else _SNAKE_DECLARATIONS
        declared = (
            wire.pop(key)
            if wire.get(key) and type(wire[key]) is dict
            else need(wire, key, list)
            if wire.get(key)
            else None
        )
        if declared:
            tools = each([declared] if type(declared) is dict else declared, _read_declaration, key)
            if request.tools or key != _DECLARATIONS or type(declared) is dict:
                hints(tools[0], ME).forms += [_OPENS, key, *(["one"] if type(declared) is dict else [])]
            request.tools += tools
        if wire or not declared:
            hosted_tools(request.ext).append(hosted := HostedTool(wire, len(request.tools)))
            if declared:
                hints(hosted, ME).forms.append(_JOINS)

    if "tools" in body:
        each(take_many(request, body, "tools"), read_group, "tools")


def _read_declaration(wire: JsonObject) -> ToolSpec:
    tool = ToolSpec(need(wire, "name", str), take(wire, "description", str))
    tool.parameters = take_any(camel_on(tool, wire), "parametersJsonSchema")
    if tool.parameters is None and wire.get("parameters") is not None:
        tool.parameters = _read_own_schema(wire.pop("parameters"), tool)
    return keep(tool, wire, ME)


def _read_own_schema(schema: Any, node: ToolSpec | ResponseFormat) -> Any:
    spelling = hints(node, ME)
    spelling.forms.append(_OWN_SCHEMA)
    spelling.cases, node.openapi = lower_types(schema), uses_openapi(schema)
    return schema


def _own_schema(schema: Any, node: ToolSpec | ResponseFormat, writer: Writer) -> Any:
    return respell_types(schema, node.hints.cases) if node.hints is not None and writer.owns(node) else schema


def write_tools(request: AiRequest, writer: Writer) -> list[JsonObject]:
    own: list[ToolSpec | HostedTool] = [*request.tools]
    groups: list[JsonObject] = []
    declarations: list[JsonObject] | None = None
    singles: list[tuple[JsonObject, str]] = []
    for tool in interleave(own, request, writer, lambda hosted: hosted):
        if type(tool) is HostedTool:
            if declarations is not None and writer.spelt(tool, _JOINS):
                groups[-1] |= tool.spec
            else:
                groups.append(tool.spec)
            declarations = None
            continue
        if declarations is None or writer.spelt(tool, _OPENS):
            key = _SNAKE_DECLARATIONS if writer.spelt(tool, _SNAKE_DECLARATIONS) else _DECLARATIONS
            groups.append({key: (declarations := [])})
            if writer.spelt(tool, "one"):
                singles.append((groups[-1], key))
        declarations.append(_write_declaration(tool, writer))
    for group, key in singles:
        if len(group[key]) == 1:
            group[key] = group[key][0]
    return groups


def _write_declaration(tool: ToolSpec, writer: Writer) -> JsonObject:
    wire: JsonObject = {"name": tool.name, "description": tool.description}
    if writer.exact and (tool.openapi or tool.has_form(_OWN_SCHEMA)):
        wire["parameters"] = _own_schema(tool.parameters, tool, writer)
    else:
        wire["parametersJsonSchema"] = tool.parameters
    return writer.finish(present(wire), tool)


def read_config(body: JsonObject, request: AiRequest) -> None:
    config = take_object(request, body, _CONFIG, ME)
    if config:
        camel_on(request.generation, config)
        _read_sdk_spellings(config, body, request)
        if (schema := take_any(config, "responseSchema")) is not None:
            form = request.response_format = ResponseFormat("json_schema")
            form.schema = _read_own_schema(schema, form)
        _ROWS.read(config, request, request.generation)
        keep(request.generation, config, ME)


def _read_sdk_spellings(config: JsonObject, body: JsonObject, request: AiRequest) -> None:
    """The specification has two keys as the SDK's config has them, not as the wire does."""
    if config.get(_SDK_MODEL_CONFIG) is not None and _MODEL_CONFIG not in config:
        config[_MODEL_CONFIG] = config.pop(_SDK_MODEL_CONFIG)
        hints(request.generation, ME).aliases[_MODEL_CONFIG] = _SDK_MODEL_CONFIG
    aliases = request.generation.hints.aliases if request.generation.hints else {}
    if config.get(_TIER) is not None and _TIER not in body and _TIER not in aliases:
        body[_TIER] = config.pop(_TIER)
        hints(request.generation, ME).forms.append(_TIER)


def write_config(body: JsonObject, request: AiRequest, original: AiRequest, writer: Writer) -> None:
    """The generation config, and whatever the IR's core says that Gemini's own home in Ext does not."""
    config = _ROWS.write({}, request, writer)
    if _TIER in body and writer.spelt(request.generation, _TIER):
        config[_TIER] = body.pop(_TIER)
    form = request.response_format
    if form is not None and form.type != "text":
        spelt_own = writer.exact and form.has_form(_OWN_SCHEMA)
        if spelt_own or (writer.exact and (form.openapi or fits_gemini(form.schema))):
            config["responseSchema"] = _own_schema(form.schema, form, writer)
        elif form.schema is not None:
            config.setdefault("responseJsonSchema", form.schema)
        if not spelt_own:
            config.setdefault("responseMimeType", JSON_MIME)
    if thinking := _thinking(request.reasoning, original, writer):
        config["thinkingConfig"] = thinking
    if config := writer.finish(config, request.generation):
        body[_CONFIG] = config
    choice = request.tool_config.choice
    if choice is not None:
        names = [choice.name] if choice.mode == ToolChoiceMode.FORCED else allowed_names(request, writer)
        mode = "VALIDATED" if names and choice.mode == ToolChoiceMode.AUTO else _MODES.get(choice.mode, "ANY")
        others = {key: value for key, value in body.get("toolConfig", {}).items() if key != "function_calling_config"}
        body["toolConfig"] = others | {
            "functionCallingConfig": present({"mode": mode, "allowedFunctionNames": names or None})
        }


def _thinking(asked: ReasoningConfig, original: AiRequest, writer: Writer) -> JsonObject:
    effort, budget = asked.effort, asked.budget_tokens
    if asked.enabled is False or effort == "none":
        return {"thinkingBudget": 0}
    if effort is not None and effort not in EFFORT_BUDGETS:
        lose_reasoning(original, writer, "effort", f"gemini has no effort {effort!r}")
        effort = None
    # Anthropic shows its thinking unless it is told not to.
    wire: JsonObject = (
        {"includeThoughts": True} if asked.summary or (asked.enabled and asked.display != "omitted") else {}
    )
    if writer.options.gemini_thinking == "level" and (effort or budget):
        level = effort or effort_for(budget or 0)
        wire["thinkingLevel"] = (level if level in _LEVELS else "high").upper()
        if budget is not None or level not in _LEVELS:
            lose_reasoning(
                original, writer, "effort" if budget is None else "budget_tokens", f"it became {wire['thinkingLevel']}"
            )
    elif budget is not None or effort is not None:
        wire["thinkingBudget"] = min(EFFORT_BUDGETS[effort or ""], _MAX_DERIVED_BUDGET) if budget is None else budget
        if effort is not None:
            lose_reasoning(original, writer, "effort", f"the budget is {wire['thinkingBudget']} tokens")
    elif asked.enabled or asked.adaptive:
        wire["thinkingBudget"] = -1
    return wire
