"""The tool choice, the output format and thinking, all of which Gemini keeps in its Ext."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from nyro_ir.bridges import EFFORT_BUDGETS, JSON_MIME, Bridges, KeyPath, member
from nyro_ir.codecs.gemini.ext import GoogleExt
from nyro_ir.codecs.gemini.schemas import with_lower_types
from nyro_ir.jsonio import JsonObject, fold_key
from nyro_ir.request import AiRequest, ReasoningConfig, ResponseFormat, ToolChoiceMode

_MODES = {
    "AUTO": ToolChoiceMode.AUTO,
    "VALIDATED": ToolChoiceMode.AUTO,
    "ANY": ToolChoiceMode.REQUIRED,
    "NONE": ToolChoiceMode.NONE,
}
_MODE_NUMBERS = {1: "AUTO", 2: "ANY", 3: "NONE"}


class GeminiBridges(Bridges):
    choice_field = "tool_config"
    format_field = "response_mime_type"
    schema_field = "response_json_schema"
    preferred_schema_key = "responseJsonSchema"
    state_fields = ("cached_content",)

    def is_run_by_client(self, spec: JsonObject) -> bool:
        return member(spec, "computerUse", dict) is not None

    def json_schema(self, schema: Any) -> Any:
        return with_lower_types(schema)

    def limited_choice(self, ext: GoogleExt) -> tuple[ToolChoiceMode | None, list[str]]:
        if not ext.tool_config:
            return None, []
        config = member(ext.tool_config, "functionCallingConfig", dict)
        names = member(config, "allowedFunctionNames", list) or []
        return _mode(member(config, "mode", object)), [name for name in names if type(name) is str]

    def response_format(self, ext: GoogleExt, request: AiRequest) -> ResponseFormat | None:
        if ext.response_json_schema is not None:
            return ResponseFormat("json_schema", with_lower_types(ext.response_json_schema))
        if request.response_format is None and ext.response_mime_type == JSON_MIME:
            return ResponseFormat("json_object")
        return request.response_format

    def reasoning(self, ext: GoogleExt, request: AiRequest) -> ReasoningConfig:
        config = ext.thinking_config
        if not config:
            return request.reasoning
        reasoning = replace(request.reasoning)
        budget = _budget(config)
        if budget is not None:
            # Zero turns thinking off, and -1 leaves the budget to the model.
            reasoning.enabled, reasoning.adaptive = budget != 0, budget < 0
            reasoning.budget_tokens = int(budget) if budget > 0 else None
        level = (member(config, "thinkingLevel", str) or "").lower()
        if level in EFFORT_BUDGETS:
            reasoning.effort = level
        if member(config, "includeThoughts", bool):
            reasoning.summary = reasoning.summary or "auto"
        return reasoning

    def reasoning_field(self, ext: GoogleExt, request: AiRequest, setting: str) -> str | None:
        return "thinking_config" if ext.thinking_config else None

    def unread(self, field: str, value: Any) -> Iterator[KeyPath]:
        if field == "response_mime_type" and value not in (JSON_MIME, "text/plain"):
            yield ()
        elif field == "thinking_config":
            yield from ((key,) for key, item in value.items() if not _is_thinking_carried(key, item))
        elif field == "tool_config":
            yield from _unread_tool_config(value)

    def names_state(self, key: str, value: Any) -> bool:
        return key == "continuation_token" and bool(value)


def _budget(config: JsonObject) -> float | None:
    budget = member(config, "thinkingBudget", object)
    if type(budget) is int or type(budget) is float:
        return budget
    # An int64 may be written as a string, and has at most 19 digits.
    if type(budget) is str and budget.removeprefix("-").isdecimal() and len(budget) < 20:
        return int(budget)
    return None


def _mode(word: Any) -> ToolChoiceMode | None:
    if type(word) is int:
        word = _MODE_NUMBERS.get(word)
    return _MODES.get(str(word or "").upper())


def _is_thinking_carried(key: str, value: Any) -> bool:
    if value is None:
        return True
    if fold_key(key) == "thinkinglevel":
        return str(value).lower() in EFFORT_BUDGETS
    return fold_key(key) in ("thinkingbudget", "includethoughts")


def _unread_tool_config(config: JsonObject) -> Iterator[KeyPath]:
    for key, item in config.items():
        if fold_key(key) != "functioncallingconfig":
            if item is not None:
                yield (key,)
        elif type(item) is dict:
            yield from ((key, name) for name, value in item.items() if not _is_choice_carried(name, value))


def _is_choice_carried(key: str, value: Any) -> bool:
    if key == "mode" and value is not None:
        # Other protocols have no validated mode.
        return _mode(value) is not None and str(value).upper() != "VALIDATED"
    return fold_key(key) in ("mode", "allowedfunctionnames")
