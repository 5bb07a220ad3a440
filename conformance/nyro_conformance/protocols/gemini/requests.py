"""What a generateContent request can hold."""

import re
from base64 import b64encode
from typing import Any

from msgspec.structs import replace

from nyro_conformance.pointers import string
from nyro_conformance.protocols.facts.requests import RequestFacts, SchemaSubset, SettingPaths, Settings
from nyro_conformance.protocols.gemini.additions import ADDITIONS
from nyro_conformance.protocols.shared.settings import (
    DEFAULT_TIERS,
    core_settings,
    field_value,
    fields_in_use,
    with_hosted_tools,
    with_limited_choice,
)
from nyro_ir.content import Image
from nyro_ir.jsonio import fold_key
from nyro_ir.request import AiRequest, ReasoningConfig, ResponseFormat, ToolChoiceMode

_COMPUTER = "computerUse"
_JSON = "application/json"
_PLACEHOLDERS = ("skip_thought_signature_validator", "context_engineering_is_the_way_to_go")
"""It is itself valid base64 in the URL-safe alphabet, and Gemini CLI sends it as it stands."""
_TYPES_WITH_A_SCHEMA = (_JSON, "text/x.enum")
_MODES = {
    "AUTO": ToolChoiceMode.AUTO,
    "VALIDATED": ToolChoiceMode.AUTO,
    "ANY": ToolChoiceMode.REQUIRED,
    "NONE": ToolChoiceMode.NONE,
    # Protobuf's JSON also takes an enum by its number.
    "1": ToolChoiceMode.AUTO,
    "2": ToolChoiceMode.REQUIRED,
    "3": ToolChoiceMode.NONE,
}
_LEVELS = ("minimal", "low", "medium", "high", "xhigh", "max")
"""The API has the first four. An effort that was sent on unchanged is read too, and is the schema's to refuse."""
_QUOTED_INTEGER = re.compile(r"-?[0-9]{1,18}")
_SCHEMA_KEYWORDS = frozenset(
    {
        *("type", "format", "title", "description", "nullable", "default", "example", "enum", "anyOf"),
        *("items", "minItems", "maxItems", "minLength", "maxLength", "pattern", "minimum", "maximum"),
        *("properties", "required", "minProperties", "maxProperties", "propertyOrdering"),
    }
)
"""The members of `Schema` in @google/genai."""


def _read_settings(request: AiRequest) -> Settings:
    safety = [[setting.category, setting.threshold] for setting in request.safety_settings]
    reasoning = _reasoning(request)
    settings = replace(
        core_settings(request),
        output_format=_output_format(request),
        is_format_ignored=field_value(request, "response_mime_type") not in _TYPES_WITH_A_SCHEMA,
        reasoning=reasoning,
        shows_reasoning=bool(reasoning.summary),
        stored_state=fields_in_use(request, "cached_content", "continuation_token"),
        verbatim={"safetySettings": safety or None},
    )
    hosted = [tool.spec for tool in field_value(request, "builtin_tools") or ()]
    run_by_client = [_COMPUTER for spec in hosted if _member(spec, _COMPUTER) is not None]
    settings = replace(with_hosted_tools(settings, hosted), vendor_tools_run_by_client=run_by_client)
    config = _member(field_value(request, "tool_config"), "functionCallingConfig")
    listed = _member(config, "allowedFunctionNames")
    names = [name for name in listed if type(name) is str] if type(listed) is list else []
    mode = _MODES.get(str(_member(config, "mode") or "").upper(), settings.tool_choice.mode)
    return settings if request.tool_config.choice else with_limited_choice(settings, mode, names)


def _output_format(request: AiRequest) -> ResponseFormat:
    schema = field_value(request, "response_json_schema")
    if schema is not None:
        return ResponseFormat("json_schema", schema)
    if request.response_format is not None:
        return request.response_format
    return ResponseFormat("json_object" if field_value(request, "response_mime_type") == _JSON else "text")


def _reasoning(request: AiRequest) -> ReasoningConfig:
    """A budget of 0 turns thinking off, and one of -1 leaves the amount to the model."""
    config = field_value(request, "thinking_config")
    reasoning = replace(request.reasoning)
    budget = _member(config, "thinkingBudget")
    if type(budget) is str and _QUOTED_INTEGER.fullmatch(budget):
        budget = int(budget)
    if type(budget) in (int, float):
        reasoning.enabled = budget != 0
        reasoning.adaptive = budget < 0
        reasoning.budget_tokens = int(budget) if budget > 0 else None
    level = str(_member(config, "thinkingLevel")).lower()
    if level in _LEVELS:
        reasoning.effort = level
    if _member(config, "includeThoughts") is True:
        reasoning.summary = reasoning.summary or "auto"
    return reasoning


def _member(holder: Any, key: str) -> Any:
    """The value of a key in camel case or in snake case."""
    if type(holder) is not dict:
        return None
    if holder.get(key) is not None:
        return holder[key]
    return next((value for name, value in holder.items() if fold_key(name) == fold_key(key)), None)


def _accepts_keyword(key: str, value: Any) -> bool:
    """`Schema` has one type for each value, and only strings that are not empty in an enum."""
    if key == "enum":
        return type(value) is list and all(type(item) is str and item for item in value)
    if key == "type":
        return type(value) is not list or len([name for name in value if name != "null"]) == 1
    return key in _SCHEMA_KEYWORDS


_THINKING = "generationConfig/thinkingConfig"
_OUTPUT_SCHEMAS = ("generationConfig/responseJsonSchema", "generationConfig/responseSchema")


def _read_resolution(request: AiRequest, image: Image) -> str | None:
    """A part's own overrides that of the request."""
    own = string(image.extra, "mediaResolution", "level") or string(image.extra, "media_resolution", "level")
    word = (own or string(request.vendor.passthrough_safe, "media_resolution")).lower()
    return next((level for level in ("low", "medium", "high") if word.endswith(level)), None)


REQUESTS = RequestFacts(
    read_settings=_read_settings,
    paths=SettingPaths(
        reasoning=(f"{_THINKING}/thinkingBudget", f"{_THINKING}/thinkingLevel", _THINKING),
        shown_reasoning=(f"{_THINKING}/includeThoughts",),
        output_format=(*_OUTPUT_SCHEMAS, "generationConfig/responseMimeType"),
        output_schema=_OUTPUT_SCHEMAS,
        hosted_tools=("tools",),
        tool_choice=("toolConfig/functionCallingConfig",),
        tool_schema=("parametersJsonSchema", "parameters"),
        unhomed={},
    ),
    accepts_blank_text=True,
    accepts_space_after_prefill=True,
    needs_a_turn=True,
    max_stops=5,
    max_temperature=2,
    min_output_tokens=1,
    read_resolution=_read_resolution,
    breakpoint_key=None,
    max_seed=2**31 - 1,
    json_mode_needs_word=False,
    model_turns_hold_media=True,
    tool_name=re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,63}"),
    tools_are_strict_by_default=False,
    # It takes a list only with a demand for a call, or in a mode that also validates.
    limits_tools_without_requiring_one=False,
    schema_subset=SchemaSubset(accepts=_accepts_keyword, enum_needs_type=True),
    refused_at_tool_root=(),
    refused_in_pattern=None,
    max_strict_tools=None,
    has_openapi_schemas=True,
    arguments_are_objects=True,
    results_are_json_values=True,
    pairs_results_by_name=True,
    calls_end_their_turn=False,
    results_follow_calls_at_once=True,
    calls_need_user_turn=True,
    user_speaks_first=False,
    most_tools=None,
    can_forbid_calls=True,
    history_needs_tools=False,
    documents_need_text=False,
    results_have_tool_kind=False,
    effort_stand_ins={"minimal": ("low",), "medium": ("low", "high"), "xhigh": ("high",), "max": ("high",)},
    min_thinking_budget=None,
    thinking_mode_varies_by_model=False,
    thinking_pins_sampling=False,
    cannot_think=lambda request, settings: False,
    accepts_unsigned_reasoning=True,
    accepts_repeated_signatures=True,
    signs_any_block=True,
    signature_covers_thinking=True,
    signatures_are_bytes=True,
    holds_foreign_signatures=False,
    shares_signatures_of=None,
    signature_placeholders=frozenset({*_PLACEHOLDERS, *(b64encode(word.encode()).decode() for word in _PLACEHOLDERS)}),
    stored_turns=None,
    setting_fields=frozenset({"top_k", "response_mime_type", "response_json_schema", "thinking_config", "tool_config"}),
    steering_fields={
        "candidate_count": (1,),
        "logprobs": (0,),
        "response_logprobs": (False,),
        "response_modalities": (["TEXT"], ["text"]),
        "cached_content": (),
        "service_tier": DEFAULT_TIERS,
    },
    candidates_field="candidate_count",
    unordered_keys=frozenset({"safetySettings"}),
    stream_only_keys=frozenset(),
    message_keys=frozenset(),
    unhomed_keys=frozenset(),
    accepts_snake_case=True,
    family=None,
    family_fields=(),
    additions=ADDITIONS,
    refuses_other_content_types=False,
    flags_header=None,
    flagged_keys={},
)
