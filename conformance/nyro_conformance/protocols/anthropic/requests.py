"""What a Messages request can hold."""

import re
from dataclasses import replace
from typing import Any

import msgspec

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.anthropic.additions import ADDITIONS
from nyro_conformance.protocols.anthropic.schema_rules import FORMATS, MOST_STRICT_TOOLS
from nyro_conformance.protocols.facts.requests import RequestFacts, SchemaSubset, SettingPaths, Settings
from nyro_conformance.protocols.shared.json_schemas import COMBINATORS
from nyro_conformance.protocols.shared.settings import DEFAULT_TIERS, core_settings, field_value, with_hosted_tools
from nyro_ir.content import Opaque, ToolResult, ToolUse
from nyro_ir.request import AiRequest, ReasoningConfig, ResponseFormat, ToolChoiceMode

_RUN_BY_CLIENT = ("bash_", "text_editor_", "computer_", "browser_", "memory_")
_MIN_BUDGET = 1024
_BUDGET_OF_AN_EFFORT = 4096
"""Under a token limit of this or less, no gateway is expected to find room for a budget of its own choice."""
_SCHEMA_KEYWORDS = ("type", "anyOf", "allOf", "description", "title", "properties", "required", "items", "$ref")
_SCHEMA_VALUES: dict[str, tuple[Any, ...]] = {
    "format": FORMATS,
    "minItems": (0, 1),
    "additionalProperties": (False,),
}


def _read_settings(request: AiRequest) -> Settings:
    hosted = [tool.spec for tool in field_value(request, "server_tools") or ()]
    types = [string(spec, "type") for spec in hosted]
    # Without the vendor's own search, nothing would ever load the tools that wait for it.
    vendor_searches = any(kind.startswith("tool_search_tool") for kind in types)
    deferred = [tool.name for tool in request.tools if tool.extra.get("defer_loading") and not vendor_searches]
    settings = with_hosted_tools(core_settings(request), hosted)
    effort = request.reasoning.effort or string(field_value(request, "output_config"), "effort") or None
    return replace(
        settings,
        vendor_tools_run_by_client=[kind for kind in types if kind.startswith(_RUN_BY_CLIENT)],
        deferred_tools=frozenset(deferred),
        found_tools=_found_tools(request),
        output_format=request.response_format or _output_format(request),
        reasoning=msgspec.structs.replace(request.reasoning, effort=effort),
        shows_reasoning=_shows_reasoning(request.reasoning),
        stored_state=_stored_state(request),
    )


def _found_tools(request: AiRequest) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    results = (block for message in request.messages for block in message.content if type(block) is ToolResult)
    for result in results:
        for block in result.content:
            if type(block) is Opaque and block.data.get("type") == "tool_reference":
                found.setdefault(result.tool_use_id, []).append(string(block.data, "tool_name"))
    return found


def _output_format(request: AiRequest) -> ResponseFormat:
    """`output_format` is the older place for it."""
    config = dig(field_value(request, "output_config"), "format") or field_value(request, "output_format")
    schema = dig(config, "schema")
    return ResponseFormat("json_schema", schema) if type(schema) is dict else ResponseFormat("text")


def _shows_reasoning(reasoning: ReasoningConfig) -> bool:
    """Thinking with a budget is shown unless the request says otherwise. Adaptive thinking depends on the model."""
    if reasoning.display is None:
        return reasoning.budget_tokens is not None
    return reasoning.display == "summarized"


def _stored_state(request: AiRequest) -> dict[str, Any]:
    thread, resumption = field_value(request, "thread"), field_value(request, "resumption")
    state = {}
    if dig(thread, "type") == "continue":
        state["thread"] = thread
    if dig(resumption, "token"):
        state["resumption"] = resumption
    return state


def _cannot_think(request: AiRequest, settings: Settings) -> bool:
    budget, limit = settings.reasoning.budget_tokens, request.generation.max_tokens
    if budget and budget < _MIN_BUDGET:
        return True
    if limit is not None and limit <= (budget or _BUDGET_OF_AN_EFFORT):
        return True
    if settings.tool_choice.mode in (ToolChoiceMode.REQUIRED, ToolChoiceMode.FORCED):
        return True
    if request.messages and request.messages[-1].role == "assistant":
        return True
    # To think on from a call, the API wants its own signed thinking before that call.
    turns = [message for message in request.messages if message.role == "assistant"]
    return bool(turns) and any(isinstance(block, ToolUse) for block in turns[-1].content)


def _accepts_keyword(key: str, value: Any) -> bool:
    """What `transform_schema` in Anthropic's SDK keeps. It moves the rest into the description."""
    if key == "enum":
        return type(value) is list and not any(type(item) in (dict, list) for item in value)
    return key in _SCHEMA_KEYWORDS or value in _SCHEMA_VALUES.get(key, ())


REQUESTS = RequestFacts(
    read_settings=_read_settings,
    paths=SettingPaths(
        reasoning=("thinking/budget_tokens", "output_config/effort", "thinking"),
        shown_reasoning=("thinking/display",),
        output_format=("output_config/format", "output_format"),
        output_schema=("output_config/format/schema", "output_format/schema"),
        hosted_tools=("tools",),
        tool_choice=("tool_choice",),
        tool_schema=("input_schema",),
    ),
    accepts_blank_text=False,
    accepts_space_after_prefill=False,
    max_stops=None,
    max_temperature=1,
    min_output_tokens=1,
    read_resolution=None,
    breakpoint_key=None,
    max_seed=None,
    json_mode_needs_word=False,
    model_turns_hold_media=False,
    tool_name=re.compile(r"[a-zA-Z0-9_-]{1,64}"),
    tools_are_strict_by_default=False,
    limits_tools_without_requiring_one=False,
    schema_subset=SchemaSubset(accepts=_accepts_keyword, enum_needs_type=False),
    refused_at_tool_root=COMBINATORS,
    max_strict_tools=MOST_STRICT_TOOLS,
    has_openapi_schemas=False,
    results_are_json_values=False,
    pairs_results_by_name=False,
    results_follow_calls_at_once=True,
    calls_need_user_turn=False,
    results_have_tool_kind=False,
    effort_stand_ins={"minimal": ("low",), "xhigh": ("high", "max"), "max": ("xhigh", "high")},
    min_thinking_budget=_MIN_BUDGET,
    thinking_mode_varies_by_model=True,
    thinking_pins_sampling=True,
    cannot_think=_cannot_think,
    accepts_unsigned_reasoning=False,
    accepts_repeated_signatures=False,
    signs_any_block=False,
    signature_covers_thinking=True,
    signatures_are_bytes=False,
    holds_foreign_signatures=False,
    signature_placeholders=frozenset(),
    stored_turns=None,
    setting_fields=frozenset({"top_k", "output_config", "output_format"}),
    steering_fields={"container": (), "service_tier": DEFAULT_TIERS},
    candidates_field=None,
    unordered_keys=frozenset(),
    stream_only_keys=frozenset(),
    message_keys=frozenset(),
    unhomed_keys=frozenset({"context_management"}),
    accepts_snake_case=False,
    family=None,
    family_fields=(),
    additions=ADDITIONS,
    refuses_other_content_types=False,
    flags_header="anthropic-beta",
    flagged_keys={
        "context-management": "context_management",
        "structured-outputs": "output_format",
        "interleaved-thinking": "thinking",
        "mcp-client": "mcp_servers",
    },
)
