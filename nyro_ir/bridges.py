"""Bridges: one reading of a setting, wherever its protocol's home for it is.

Ext values are kept as written and unchecked, so every bridge passes over what it cannot read.
"""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from nyro_ir.content import CUSTOM, FUNCTION
from nyro_ir.ext import AnthropicExt, GoogleExt, OpenAIChatExt, OpenAIResponsesExt
from nyro_ir.jsonio import JsonObject, fold_key
from nyro_ir.protocol import RESPONSES
from nyro_ir.request import AiRequest, ReasoningConfig, ResponseFormat, ToolChoice, ToolChoiceMode, ToolSpec

EFFORT_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24576, "max": 32000}
"""The thinking budget that stands for each effort."""

_GEMINI_MODES = {
    "AUTO": ToolChoiceMode.AUTO,
    "VALIDATED": ToolChoiceMode.AUTO,
    "ANY": ToolChoiceMode.REQUIRED,
    "NONE": ToolChoiceMode.NONE,
}
_GEMINI_MODE_NUMBERS = {1: "AUTO", 2: "ANY", 3: "NONE"}
_BRIDGED_KEYS = {
    "tool_config": {"functioncallingconfig": {"mode", "allowedfunctionnames"}},
    "thinking_config": {key: set[str]() for key in ("thinkingbudget", "thinkinglevel", "includethoughts")},
    "output_config": {"effort": set[str](), "format": {"type", "schema"}},
    "output_format": {"type": set[str](), "schema": set[str]()},
}
_DECLARATION_KEYS: dict[str, type] = {"name": str, "description": str, "parameters": object, "strict": bool}
JSON_MIME = "application/json"


def effort_for(budget: int) -> str:
    """The least effort whose budget covers this one."""
    return next((effort for effort, tokens in EFFORT_BUDGETS.items() if budget <= tokens), "max")


def effective_tools(request: AiRequest) -> list[ToolSpec]:
    """`tools`, with Chat's deprecated `functions` and the members of Responses' namespaces."""
    tools = request.tools
    functions = request.vendor.passthrough_safe.get("functions")
    if type(functions) is list:
        tools = tools + list(_specs(functions, None))
    if type(request.ext) is OpenAIResponsesExt:
        for hosted in reversed(request.ext.builtin_tools):
            if is_namespace(hosted.spec):
                members = _specs(hosted.spec["tools"], hosted.spec["name"])
                tools = [*tools[: hosted.position], *members, *tools[hosted.position :]]
    return tools


def is_namespace(spec: JsonObject) -> bool:
    return spec.get("type") == "namespace" and type(spec.get("name")) is str and type(spec.get("tools")) is list


def effective_strict(request: AiRequest, tool: ToolSpec) -> bool:
    """An omitted `strict` means on in Responses, and off everywhere else."""
    if tool.strict is None:
        return request.vendor.protocol == RESPONSES and tool.kind == FUNCTION
    return tool.strict


def effective_tool_choice(request: AiRequest) -> ToolChoice | None:
    if request.tool_config.choice is not None:
        return request.tool_config.choice
    mode, names = _restricted_choice(request)
    if len(names) == 1 and mode is ToolChoiceMode.REQUIRED:
        return ToolChoice(ToolChoiceMode.FORCED, names[0])
    if mode is not None:
        return ToolChoice(mode)
    legacy = request.vendor.passthrough_safe.get("function_call")
    if legacy is None:
        return None
    if legacy in ("auto", "none"):
        return ToolChoice(ToolChoiceMode(legacy))
    name = _read(legacy, "name", str)
    return ToolChoice(ToolChoiceMode.FORCED, name) if name else None


def effective_allowed_tools(request: AiRequest) -> list[str]:
    """The names that a choice which is not forced is held to. Empty means all."""
    mode, names = _restricted_choice(request)
    return [] if len(names) == 1 and mode is ToolChoiceMode.REQUIRED else names


def effective_response_format(request: AiRequest) -> ResponseFormat | None:
    ext = request.ext
    if type(ext) is GoogleExt:
        if ext.response_json_schema is not None:
            return ResponseFormat("json_schema", ext.response_json_schema)
        if request.response_format is None and ext.response_mime_type == JSON_MIME:
            return ResponseFormat("json_object")
    elif type(ext) is AnthropicExt and request.response_format is None:
        schema = _read(_read(ext.output_config, "format", dict) or ext.output_format, "schema", dict)
        if schema is not None:
            return ResponseFormat("json_schema", schema)
    return request.response_format


def effective_reasoning(request: AiRequest) -> ReasoningConfig:
    ext, reasoning = request.ext, request.reasoning
    if type(ext) is AnthropicExt and (effort := _read(ext.output_config, "effort", str)):
        return replace(reasoning, effort=reasoning.effort or effort)
    if type(ext) is not GoogleExt or not ext.thinking_config:
        return reasoning
    reasoning = replace(reasoning)
    budget = _read(ext.thinking_config, "thinkingBudget", object)
    if type(budget) is str and budget.removeprefix("-").isdecimal() and len(budget) < 20:
        budget = int(budget)
    if type(budget) in (int, float):
        reasoning.enabled, reasoning.adaptive = budget != 0, budget < 0
        reasoning.budget_tokens = int(budget) if budget > 0 else None
    level = (_read(ext.thinking_config, "thinkingLevel", str) or "").lower()
    if level in EFFORT_BUDGETS:
        reasoning.effort = level
    if _read(ext.thinking_config, "includeThoughts", bool):
        reasoning.summary = reasoning.summary or "auto"
    return reasoning


def unbridged(field: str, value: Any) -> Iterator[tuple[str, ...]]:
    """The key paths within a bridged Ext value that no bridge reads. The empty path is the whole value."""
    if field == "response_mime_type" and value not in (JSON_MIME, "text/plain"):
        yield ()
    known = _BRIDGED_KEYS.get(field)
    if known is None:
        return
    for key, item in value.items():
        inner = known.get(fold_key(key))
        if item is not None and (inner is None or _is_lost(key, item)):
            yield (key,)
        elif inner and type(item) is dict:
            yield from (
                (key, name) for name, leaf in item.items() if fold_key(name) not in inner or _is_lost(name, leaf)
            )


def unbridged_legacy(key: str, value: Any) -> Iterator[tuple[str, ...]]:
    """As `unbridged`, for Chat's deprecated `functions` and `function_call`."""
    if key == "functions":
        for index, item in enumerate(value if type(value) is list else ()):
            yield from ((str(index), *path) for path in _unread(item, _DECLARATION_KEYS))
    elif key == "function_call" and value not in ("auto", "none"):
        yield from _unread(value, {"name": str})


def _unread(named: Any, known: dict[str, type]) -> Iterator[tuple[str, ...]]:
    if not _read(named, "name", str):
        yield ()
        return
    yield from (
        (key,) for key, value in named.items() if value is not None and not isinstance(value, known.get(key, ()))
    )


def _is_lost(name: str, value: Any) -> bool:
    """Other protocols have no validated mode, and a mode or a level that is not known is not carried."""
    if fold_key(name) == "thinkinglevel":
        return str(value).lower() not in EFFORT_BUDGETS
    return name == "mode" and value is not None and (str(value).upper() == "VALIDATED" or _gemini_mode(value) is None)


def _gemini_mode(word: Any) -> ToolChoiceMode | None:
    return _GEMINI_MODES.get(_GEMINI_MODE_NUMBERS.get(word, "") if type(word) is int else str(word or "").upper())


def unbridged_allowance(choice: JsonObject) -> Iterator[tuple[str, ...]]:
    """As `unbridged`, for `allowed_tools`: only the mode and the names of the client's own tools cross."""
    nested = _read(choice, "allowed_tools", dict)
    at: tuple[str, ...] = () if nested is None else ("allowed_tools",)
    if nested is not None:
        yield from ((key,) for key, value in choice.items() if key not in ("type", *at) and value is not None)
    for key, value in (choice if nested is None else nested).items():
        if key == "tools" and type(value) is list:
            yield from ((*at, key, str(index)) for index, tool in enumerate(value) if not _only_names(tool))
        elif value is not None and key != "type" and not (key == "mode" and value in ("auto", "required")):
            yield (*at, key)


def _allowed_name(tool: Any) -> str | None:
    name: str | None = _read(_read(tool, "function", dict) or _read(tool, "custom", dict) or tool, "name", str)
    return name


def _only_names(tool: Any) -> bool:
    name = _allowed_name(tool)
    kinds = ("function", "custom")
    return any(tool in ({"type": kind, "name": name}, {"type": kind, kind: {"name": name}}) for kind in kinds)


def _restricted_choice(request: AiRequest) -> tuple[ToolChoiceMode | None, list[str]]:
    ext = request.ext
    if type(ext) is GoogleExt and ext.tool_config:
        config = _read(ext.tool_config, "functionCallingConfig", dict)
        names = _read(config, "allowedFunctionNames", list) or []
        return _gemini_mode(_read(config, "mode", object)), [name for name in names if type(name) is str]
    if (type(ext) is OpenAIChatExt or type(ext) is OpenAIResponsesExt) and is_allowed_tools(ext.tool_choice_ext):
        config = ext.tool_choice_ext.get("allowed_tools", ext.tool_choice_ext)
        names = [_allowed_name(tool) for tool in _read(config, "tools", list) or []]
        required = _read(config, "mode", str) == "required"
        return ToolChoiceMode.REQUIRED if required else ToolChoiceMode.AUTO, [name for name in names if name]
    return None, []


def is_allowed_tools(choice: Any) -> bool:
    return type(choice) is dict and choice.get("type") == "allowed_tools"


def _specs(declarations: list[Any], namespace: str | None) -> Iterator[ToolSpec]:
    for item in declarations:
        if name := _read(item, "name", str):
            kind = CUSTOM if item.get("type") == "custom" else FUNCTION
            description, strict = _read(item, "description", str), _read(item, "strict", bool)
            yield ToolSpec(name, description, item.get("parameters"), strict, kind, namespace=namespace)


def _read(container: Any, key: str, kind: type) -> Any:
    """A value of this type, under the key in camel or snake case."""
    if type(container) is not dict:
        return None
    value = container.get(key)
    if value is None and not key.islower():
        folded = key.lower()
        for name, item in container.items():
            if fold_key(name) == folded:
                value = item
                break
    return value if isinstance(value, kind) else None
