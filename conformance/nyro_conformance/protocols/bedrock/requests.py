"""What a Converse request can hold. Reasoning is asked for in the model's own terms, so its facts are Claude's."""

from typing import Any

from msgspec.structs import replace

from nyro_conformance.pointers import dig, integer, string
from nyro_conformance.protocols.bedrock.content_rules import TOOL_NAME
from nyro_conformance.protocols.facts.additions import Additions
from nyro_conformance.protocols.facts.requests import RequestFacts, SchemaSubset, SettingPaths, Settings
from nyro_conformance.protocols.shared import claude
from nyro_conformance.protocols.shared.json_schemas import COMBINATORS
from nyro_conformance.protocols.shared.settings import core_settings, field_value, fields_in_use
from nyro_ir.request import AiRequest, ReasoningConfig

_FIELDS = "additionalModelRequestFields"
_SWITCHES = ("thinking", "reasoning_config", "reasoningConfig")
"""Claude takes the first two, and Nova the last."""
_EFFORTS = ("output_config/effort", "reasoning_effort", "reasoning_config", "reasoningConfig/maxReasoningEffort")
_TOP_KS = ("top_k", "inferenceConfig/topK")


def _read_settings(request: AiRequest) -> Settings:
    fields = field_value(request, "additional_model_request_fields")
    reasoning = _reasoning(request.reasoning, fields)
    hosted = [tool.spec for tool in field_value(request, "system_tools") or ()]
    return replace(
        core_settings(request),
        has_hosted_tools=bool(hosted),
        top_k=_first(fields, _TOP_KS, int, float),
        reasoning=reasoning,
        shows_reasoning=claude.shows_reasoning(reasoning),
        stored_state=fields_in_use(request, "prompt_variables"),
        verbatim={"toolConfig/tools": hosted or None, _FIELDS: _unread(fields) or None},
    )


def _first(fields: Any, paths: tuple[str, ...], *kinds: type) -> Any:
    values = (dig(fields, *path.split("/")) for path in paths)
    return next((value for value in values if type(value) in kinds), None)


def _reasoning(reasoning: ReasoningConfig, fields: Any) -> ReasoningConfig:
    effort = reasoning.effort or _first(fields, _EFFORTS, str)
    switch = _first(fields, _SWITCHES, dict)
    if (mode := string(switch, "type")) not in ("enabled", "adaptive", "disabled"):
        return replace(reasoning, effort=effort)
    return replace(
        reasoning,
        enabled=mode != "disabled",
        adaptive=mode == "adaptive",
        budget_tokens=integer(switch, "budget_tokens"),
        display=string(switch, "display") or None,
        effort=effort,
    )


def _unread(fields: Any, above: str = "") -> Any:
    """The model's own fields, less those that the rules on settings judge."""
    if type(fields) is not dict:
        return fields
    judged = (*_SWITCHES, *_EFFORTS, *_TOP_KS)
    rest = {key: _unread(value, f"{above}{key}/") for key, value in fields.items() if above + key not in judged}
    return {key: value for key, value in rest.items() if value not in (None, {})}


REQUESTS = RequestFacts(
    read_settings=_read_settings,
    paths=SettingPaths(
        reasoning=(
            f"{_FIELDS}/thinking/budget_tokens",
            "outputConfig/effort",
            *(f"{_FIELDS}/{path}" for path in (*_EFFORTS, *_SWITCHES)),
        ),
        shown_reasoning=(f"{_FIELDS}/thinking/display",),
        output_format=("outputConfig/textFormat",),
        output_schema=("outputConfig/textFormat/structure/jsonSchema/schema",),
        hosted_tools=("toolConfig/tools",),
        tool_choice=("toolConfig/toolChoice",),
        tool_schema=("inputSchema/json",),
        unhomed={"top_k": tuple(f"{_FIELDS}/{path}" for path in _TOP_KS)},
    ),
    accepts_blank_text=False,
    accepts_space_after_prefill=False,
    needs_a_turn=True,
    max_stops=2500,
    max_temperature=1,
    min_output_tokens=1,
    read_resolution=None,
    breakpoint_key=None,
    max_seed=None,
    json_mode_needs_word=False,
    model_turns_hold_media=False,
    tool_name=TOOL_NAME,
    tools_are_strict_by_default=False,
    limits_tools_without_requiring_one=False,
    schema_subset=SchemaSubset(accepts=claude.accepts_keyword, enum_needs_type=False),
    refused_at_tool_root=COMBINATORS,
    refused_in_pattern=None,
    max_strict_tools=claude.MOST_STRICT_TOOLS,
    has_openapi_schemas=False,
    arguments_are_objects=True,
    results_are_json_values=True,
    pairs_results_by_name=False,
    calls_end_their_turn=True,
    results_follow_calls_at_once=True,
    calls_need_user_turn=False,
    user_speaks_first=True,
    most_tools=None,
    can_forbid_calls=False,
    history_needs_tools=True,
    documents_need_text=True,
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
    setting_fields=frozenset(),
    steering_fields={
        "guardrail_config": (),
        "service_tier": ({"type": "default"},),
        "performance_config": ({"latency": "standard"},),
    },
    candidates_field=None,
    unordered_keys=frozenset({"additionalModelResponseFieldPaths"}),
    stream_only_keys=frozenset(),
    message_keys=frozenset(),
    unhomed_keys=frozenset(),
    accepts_snake_case=False,
    family=None,
    family_fields=(),
    additions=Additions(
        defaults={},
        needed_by_translations={"additionalModelResponseFieldPaths": (["/stop_sequence"],)},
        steers_model=lambda path, value: path == "promptVariables",
        unlocked_by_flags={},
    ),
    refuses_other_content_types=False,
    flags_header=None,
    flagged_keys={},
)
