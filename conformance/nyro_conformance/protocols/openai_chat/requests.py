"""What a Chat Completions request can hold."""

from msgspec.structs import replace

from nyro_conformance.pointers import string
from nyro_conformance.protocols.facts.requests import RequestFacts, SettingPaths, Settings
from nyro_conformance.protocols.openai_chat.additions import ADDITIONS
from nyro_conformance.protocols.shared import openai_requests
from nyro_conformance.protocols.shared.openai_schema_rules import PROPERTY_ESCAPE, REFUSED_AT_ROOT
from nyro_conformance.protocols.shared.settings import DEFAULT_TIERS, declared_tools, field_value, with_hosted_tools
from nyro_ir.request import AiRequest, ToolChoice, ToolChoiceMode


def _read_settings(request: AiRequest) -> Settings:
    settings = openai_requests.common_settings(request)
    settings = with_hosted_tools(settings, (tool.spec for tool in field_value(request, "builtin_tools") or ()))
    searches = field_value(request, "web_search_options") is not None
    return replace(
        settings,
        tools=settings.tools + declared_tools(field_value(request, "functions"), None),
        has_hosted_tools=settings.has_hosted_tools or searches,
        forces_hosted_tool=searches
        or string(field_value(request, "tool_choice_ext"), "type") not in ("", "allowed_tools"),
        tool_choice=_deprecated_choice(request) or settings.tool_choice,
    )


def _deprecated_choice(request: AiRequest) -> ToolChoice | None:
    """`function_call` counts only where there is no `tool_choice`."""
    if request.tool_config.choice or field_value(request, "tool_choice_ext"):
        return None
    choice = field_value(request, "function_call")
    if choice in ("auto", "none"):
        return ToolChoice(ToolChoiceMode(choice))
    name = string(choice, "name")
    return ToolChoice(ToolChoiceMode.FORCED, name) if name else None


REQUESTS = RequestFacts(
    read_settings=_read_settings,
    paths=SettingPaths(
        reasoning=("reasoning_effort",),
        shown_reasoning=(),
        output_format=("response_format",),
        output_schema=("response_format/json_schema/schema",),
        hosted_tools=("web_search_options", "tools"),
        tool_choice=("tool_choice", "function_call"),
        tool_schema=("parameters",),
        unhomed={},
    ),
    accepts_blank_text=True,
    accepts_space_after_prefill=True,
    needs_a_turn=False,
    max_stops=4,
    max_temperature=2,
    min_output_tokens=1,
    read_resolution=None,
    breakpoint_key=openai_requests.BREAKPOINT_KEY,
    max_seed=None,
    json_mode_needs_word=True,
    model_turns_hold_media=False,
    tool_name=openai_requests.TOOL_NAME,
    tools_are_strict_by_default=False,
    limits_tools_without_requiring_one=True,
    schema_subset=None,
    refused_at_tool_root=REFUSED_AT_ROOT,
    refused_in_pattern=PROPERTY_ESCAPE,
    max_strict_tools=None,
    has_openapi_schemas=False,
    arguments_are_objects=False,
    results_are_json_values=False,
    pairs_results_by_name=False,
    calls_end_their_turn=False,
    results_follow_calls_at_once=True,
    calls_need_user_turn=False,
    user_speaks_first=False,
    most_tools=128,  # The refusal "array too long", in musistudio/claude-code-router#686.
    can_forbid_calls=True,
    history_needs_tools=False,
    documents_need_text=False,
    results_have_tool_kind=False,
    effort_stand_ins=openai_requests.EFFORT_STAND_INS,
    min_thinking_budget=None,
    thinking_mode_varies_by_model=False,
    thinking_pins_sampling=False,
    cannot_think=lambda request, settings: False,
    accepts_unsigned_reasoning=True,
    accepts_repeated_signatures=False,
    signs_any_block=False,
    signature_covers_thinking=True,
    signatures_are_bytes=False,
    holds_foreign_signatures=True,
    shares_signatures_of=None,
    signature_placeholders=frozenset(),
    stored_turns=None,
    setting_fields=frozenset({"functions", "function_call"}),
    steering_fields={
        "n": (1,),
        "verbosity": ("medium",),
        "logprobs": (False,),
        "top_logprobs": (0,),
        "logit_bias": ({},),
        "modalities": (["text"],),
        "audio": (),
        "prediction": (),
        "service_tier": DEFAULT_TIERS,
    },
    candidates_field="n",
    unordered_keys=frozenset(),
    stream_only_keys=frozenset({"stream_options"}),
    message_keys=frozenset(),
    unhomed_keys=frozenset(),
    accepts_snake_case=False,
    family=openai_requests.FAMILY,
    family_fields=openai_requests.FAMILY_FIELDS,
    additions=ADDITIONS,
    refuses_other_content_types=True,
    flags_header=None,
    flagged_keys={},
)
