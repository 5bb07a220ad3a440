"""What a Messages request can hold."""

import re
from typing import Any

from msgspec.structs import replace

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.anthropic.additions import ADDITIONS
from nyro_conformance.protocols.facts.requests import RequestFacts, SchemaSubset, SettingPaths, Settings
from nyro_conformance.protocols.shared import claude
from nyro_conformance.protocols.shared.json_schemas import COMBINATORS
from nyro_conformance.protocols.shared.settings import (
    DEFAULT_TIERS,
    core_settings,
    field_value,
    search_domains,
    with_hosted_tools,
)
from nyro_ir.content import Opaque, ToolResult
from nyro_ir.request import AiRequest, ResponseFormat

_RUN_BY_CLIENT = ("bash_", "text_editor_", "computer_", "browser_", "memory_")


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
        search_domains=search_domains(hosted, "allowed_domains"),
        deferred_tools=frozenset(deferred),
        found_tools=_found_tools(request),
        output_format=request.response_format or _output_format(request),
        reasoning=replace(request.reasoning, effort=effort),
        shows_reasoning=claude.shows_reasoning(request.reasoning),
        stored_state=_stored_state(request),
        verbatim={**settings.verbatim, "output_config": _other_output_settings(request)},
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


def _other_output_settings(request: AiRequest) -> dict[str, Any] | None:
    """Such as a task's budget. The effort and the format have rules of their own."""
    config = field_value(request, "output_config") or {}
    return {key: value for key, value in config.items() if key not in ("effort", "format") and value} or None


def _stored_state(request: AiRequest) -> dict[str, Any]:
    thread, resumption = field_value(request, "thread"), field_value(request, "resumption")
    state = {}
    if dig(thread, "type") == "continue":
        state["thread"] = thread
    if dig(resumption, "token"):
        state["resumption"] = resumption
    return state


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
        unhomed={},
    ),
    accepts_blank_text=False,
    accepts_space_after_prefill=False,
    needs_a_turn=True,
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
    schema_subset=SchemaSubset(accepts=claude.accepts_keyword, enum_needs_type=False),
    refused_at_tool_root=COMBINATORS,
    refused_in_pattern=None,
    max_strict_tools=claude.MOST_STRICT_TOOLS,
    has_openapi_schemas=False,
    arguments_are_objects=True,
    results_are_json_values=False,
    pairs_results_by_name=False,
    calls_end_their_turn=True,
    results_follow_calls_at_once=True,
    calls_need_user_turn=False,
    user_speaks_first=False,
    most_tools=None,
    can_forbid_calls=True,
    history_needs_tools=False,
    documents_need_text=False,
    results_have_tool_kind=False,
    effort_stand_ins=claude.EFFORT_STAND_INS,
    min_thinking_budget=claude.MIN_BUDGET,
    thinking_mode_varies_by_model=True,
    thinking_pins_sampling=True,
    cannot_think=claude.cannot_think,
    accepts_unsigned_reasoning=False,
    accepts_repeated_signatures=False,
    signs_any_block=False,
    signature_covers_thinking=True,
    signatures_are_bytes=False,
    holds_foreign_signatures=False,
    shares_signatures_of="claude",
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
