"""Gemini's tools and generation config."""

from typing import Any

from nyro_ir.bridges import EFFORT_BUDGETS, JSON_MIME, effort_for
from nyro_ir.codecs.gemini.facts import FACTS
from nyro_ir.codecs.gemini.schemas import fits_dialect, lower_types, respell_types
from nyro_ir.codecs.gemini.spelling import camel_on, take_many
from nyro_ir.codecs.shared.hosted import interleave
from nyro_ir.codecs.shared.model_fit import least_effort, nearest_effort
from nyro_ir.codecs.shared.reading import each, hints, keep, need, take, take_any, take_object
from nyro_ir.codecs.shared.repair import lose_reasoning
from nyro_ir.codecs.shared.rows import Rows
from nyro_ir.codecs.shared.tool_repair import allowed_names
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.ext import hosted_tools
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import GEMINI as ME
from nyro_ir.request import AiRequest, ReasoningConfig, ResponseFormat, ToolChoiceMode, ToolSpec
from nyro_ir.schemas import uses_openapi
from nyro_ir.vendor import HostedTool

_CONFIG = "generationConfig"
_DECLARATIONS = "functionDeclarations"
_SNAKE_DECLARATIONS = "function_declarations"
_MODEL_CONFIG, _SDK_MODEL_CONFIG, _TIER = "modelConfig", "modelSelectionConfig", "serviceTier"
_ROWS = Rows(FACTS, FACTS.homing.request, _CONFIG)
# Hints: a schema in the OpenAPI dialect; the first declaration of a tool object; built-in tools in the same object.
_OPENAPI_SCHEMA, _OPENS, _JOINS = "schema", "opens", "joins"
_SINGLE = "one"
"""The hint for one declaration that stood in place of a list."""
_MODES = {ToolChoiceMode.AUTO: "AUTO", ToolChoiceMode.NONE: "NONE"}
_LEVELS = ("minimal", "low", "medium", "high")
_MAX_DERIVED_BUDGET = 24576


def read_tools(body: JsonObject, request: AiRequest) -> None:
    def read_group(wire: JsonObject) -> None:
        """One tool object, which may hold declarations, built-in tools, or both."""
        key = _DECLARATIONS if _DECLARATIONS in wire else _SNAKE_DECLARATIONS
        has_declarations = bool(wire.get(key))
        if has_declarations:
            _read_declarations(wire, key, request)
        if wire or not has_declarations:
            hosted = HostedTool(wire, len(request.tools))
            hosted_tools(request.ext).append(hosted)
            if has_declarations:
                hints(hosted, ME).forms.append(_JOINS)

    if "tools" in body:
        each(take_many(request, body, "tools"), read_group, "tools")


def _read_declarations(group: JsonObject, key: str, request: AiRequest) -> None:
    is_single = type(group[key]) is dict
    tools = each([group.pop(key)] if is_single else need(group, key, list), _read_declaration, key)
    # The usual spelling, one list in camel case for all of them, needs no hint.
    if request.tools or key != _DECLARATIONS or is_single:
        hints(tools[0], ME).forms += [_OPENS, key]
    if is_single:
        hints(tools[0], ME).forms.append(_SINGLE)
    request.tools += tools


def _read_declaration(wire: JsonObject) -> ToolSpec:
    tool = ToolSpec(need(wire, "name", str), take(wire, "description", str))
    tool.parameters = take_any(camel_on(tool, wire), "parametersJsonSchema")
    if tool.parameters is None and wire.get("parameters") is not None:
        tool.parameters = _read_openapi_schema(wire.pop("parameters"), tool)
    return keep(tool, wire, ME)


def _read_openapi_schema(schema: Any, node: ToolSpec | ResponseFormat) -> Any:
    spelling = hints(node, ME)
    spelling.forms.append(_OPENAPI_SCHEMA)
    spelling.cases, node.openapi = lower_types(schema), uses_openapi(schema)
    return schema


def _write_openapi_schema(schema: Any, node: ToolSpec | ResponseFormat, writer: Writer) -> Any:
    return respell_types(schema, node.hints.cases) if node.hints is not None and writer.is_native(node) else schema


def write_tools(request: AiRequest, writer: Writer) -> list[JsonObject]:
    declared: list[ToolSpec | HostedTool] = [*request.tools]
    groups: list[JsonObject] = []
    declarations: list[JsonObject] | None = None
    singles: list[tuple[JsonObject, str]] = []
    for tool in interleave(declared, request, writer, lambda hosted: hosted):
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
            if writer.spelt(tool, _SINGLE):
                singles.append((groups[-1], key))
        declarations.append(_write_declaration(tool, writer))
    for group, key in singles:
        if len(group[key]) == 1:
            group[key] = group[key][0]
    return groups


def _write_declaration(tool: ToolSpec, writer: Writer) -> JsonObject:
    wire: JsonObject = {"name": tool.name, "description": tool.description}
    if writer.exact and (tool.openapi or tool.has_form(_OPENAPI_SCHEMA)):
        wire["parameters"] = _write_openapi_schema(tool.parameters, tool, writer)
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
            form.schema = _read_openapi_schema(schema, form)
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
        came_as_openapi = writer.exact and form.has_form(_OPENAPI_SCHEMA)
        if came_as_openapi or (writer.exact and (form.openapi or fits_dialect(form.schema))):
            config["responseSchema"] = _write_openapi_schema(form.schema, form, writer)
        elif form.schema is not None:
            config.setdefault("responseJsonSchema", form.schema)
        if not came_as_openapi:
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


def _least_thinking(asked: ReasoningConfig, original: AiRequest, writer: Writer) -> JsonObject:
    model = writer.model
    if "thinking-off" not in model.refuses:
        if asked.effort not in (None, "none"):
            lose_reasoning(original, writer, "effort", "thinking is off")
        return {"thinkingBudget": 0}
    lose_reasoning(original, writer, "effort" if asked.effort else "enabled", f"{model.name} always thinks")
    if model.budgets:
        return {"thinkingBudget": model.budgets[0]}
    return {"thinkingLevel": least_effort(model).upper()}


def _takes_level(effort: str | None, budget: int | None, writer: Writer) -> bool:
    if writer.options.gemini_thinking is not None:
        return writer.options.gemini_thinking == "level" and bool(effort or budget)
    # The models that have levels still take a budget, so one that was asked for stays.
    has_levels = bool(writer.model.efforts or writer.model.default_effort)
    return has_levels and effort is not None and budget is None


def _thinking(asked: ReasoningConfig, original: AiRequest, writer: Writer) -> JsonObject:
    effort, budget = asked.effort, asked.budget_tokens
    if asked.enabled is False or effort == "none":
        return _least_thinking(asked, original, writer)
    if effort is not None and effort not in EFFORT_BUDGETS:
        lose_reasoning(original, writer, "effort", f"gemini has no effort {effort!r}")
        effort = None
    # Anthropic shows its thinking unless it is told not to.
    shows_thoughts = asked.summary or (asked.enabled and asked.display != "omitted")
    wire: JsonObject = {"includeThoughts": True} if shows_thoughts else {}
    if _takes_level(effort, budget, writer):
        level = effort or effort_for(budget or 0)
        wire["thinkingLevel"] = nearest_effort(level if level in _LEVELS else "high", writer.model).upper()
        if budget is not None or wire["thinkingLevel"] != level.upper():
            setting = "effort" if budget is None else "budget_tokens"
            lose_reasoning(original, writer, setting, f"it became {wire['thinkingLevel']}")
    elif budget is not None or effort is not None:
        wire["thinkingBudget"] = min(EFFORT_BUDGETS[effort or ""], _MAX_DERIVED_BUDGET) if budget is None else budget
        if writer.model.budgets and wire["thinkingBudget"] > 0:
            least, most = writer.model.budgets
            wire["thinkingBudget"] = min(max(wire["thinkingBudget"], least), most)
        if budget not in (None, wire["thinkingBudget"]):
            lose_reasoning(original, writer, "budget_tokens", f"clamped to the range of {writer.model.name}")
        if effort is not None:
            lose_reasoning(original, writer, "effort", f"the budget is {wire['thinkingBudget']} tokens")
    elif asked.enabled or asked.adaptive:
        wire["thinkingBudget"] = -1
    return wire
