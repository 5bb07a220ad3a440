"""What a Responses request can hold."""

from typing import Any

from msgspec.structs import replace

from nyro_conformance.pointers import dig, nodes, objects, string
from nyro_conformance.protocols.facts.requests import RequestFacts, SettingPaths, Settings, StoredTurns
from nyro_conformance.protocols.openai_responses.additions import ADDITIONS
from nyro_conformance.protocols.openai_responses.tools import with_tools
from nyro_conformance.protocols.shared import openai_requests
from nyro_conformance.protocols.shared.openai_schema_rules import PROPERTY_ESCAPE, REFUSED_AT_ROOT
from nyro_conformance.protocols.shared.settings import (
    DEFAULT_TIERS,
    fields_in_use,
)
from nyro_ir.content import ContentBlock, Opaque
from nyro_ir.request import AiRequest


def _read_settings(request: AiRequest) -> Settings:
    stored = fields_in_use(request, "previous_response_id", "conversation", "prompt")
    return replace(
        with_tools(openai_requests.common_settings(request), request),
        stored_state=stored | _unreadable_items(request),
        is_compaction=_is_compaction if _items_of_type(request, "compaction_trigger") else None,
    )


def _is_compaction(block: ContentBlock) -> bool:
    return (
        type(block) is Opaque and block.data.get("type") == "compaction" and bool(block.data.get("encrypted_content"))
    )


def _unreadable_items(request: AiRequest) -> dict[str, Any]:
    """The items that stand for a part of the prompt which only OpenAI can read, by their type."""
    return {block.data["type"]: block.data for block in _items_of_type(request, "compaction", "item_reference")}


def _items_of_type(request: AiRequest, *types: str) -> list[Opaque]:
    blocks = (block for message in request.messages for block in message.content)
    return [block for block in blocks if type(block) is Opaque and block.data.get("type") in types]


def _continues(payloads: list[Any], body: Any) -> bool:
    issued = {string(payload, "id") or string(payload, "response", "id") for payload in payloads}
    return string(body, "previous_response_id") in issued - {""}


def _named_signatures(payloads: list[Any], body: Any) -> set[str]:
    if dig(body, "store") is False:
        return set()
    named = {string(item, "id") for item in objects(body, "input")} - {""}
    items = [node for _, node in nodes(payloads) if dig(node, "type") == "reasoning"]
    return {string(item, "encrypted_content") for item in items if string(item, "id") in named}


REQUESTS = RequestFacts(
    read_settings=_read_settings,
    paths=SettingPaths(
        reasoning=("reasoning/effort", "reasoning"),
        shown_reasoning=("reasoning/summary",),
        output_format=("text/format",),
        output_schema=("text/format/schema",),
        hosted_tools=("tools",),
        tool_choice=("tool_choice",),
        tool_schema=("parameters",),
        unhomed={},
    ),
    accepts_blank_text=True,
    accepts_space_after_prefill=True,
    needs_a_turn=False,
    max_stops=None,
    max_temperature=2,
    min_output_tokens=16,
    read_resolution=None,
    breakpoint_key=openai_requests.BREAKPOINT_KEY,
    max_seed=None,
    json_mode_needs_word=True,
    model_turns_hold_media=False,
    tool_name=openai_requests.TOOL_NAME,
    tools_are_strict_by_default=True,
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
    results_follow_calls_at_once=False,
    calls_need_user_turn=False,
    user_speaks_first=False,
    most_tools=None,
    can_forbid_calls=True,
    history_needs_tools=False,
    documents_need_text=False,
    results_have_tool_kind=True,
    effort_stand_ins=openai_requests.EFFORT_STAND_INS,
    min_thinking_budget=None,
    thinking_mode_varies_by_model=False,
    thinking_pins_sampling=False,
    cannot_think=lambda request, settings: False,
    accepts_unsigned_reasoning=True,
    accepts_repeated_signatures=False,
    signs_any_block=False,
    signature_covers_thinking=False,
    signatures_are_bytes=False,
    holds_foreign_signatures=False,
    shares_signatures_of=None,
    signature_placeholders=frozenset(),
    stored_turns=StoredTurns(field="previous_response_id", continues=_continues, named_signatures=_named_signatures),
    setting_fields=frozenset(),
    steering_fields={
        "background": (False,),
        "truncation": ("disabled",),
        "verbosity": ("medium",),
        "top_logprobs": (0,),
        "max_tool_calls": (),
        "previous_response_id": (),
        "conversation": (),
        "prompt": (),
        "service_tier": DEFAULT_TIERS,
    },
    candidates_field=None,
    unordered_keys=frozenset({"include"}),
    stream_only_keys=frozenset({"stream_options"}),
    message_keys=frozenset({"phase"}),
    unhomed_keys=frozenset(),
    accepts_snake_case=False,
    family=openai_requests.FAMILY,
    family_fields=openai_requests.FAMILY_FIELDS,
    additions=ADDITIONS,
    refuses_other_content_types=True,
    flags_header=None,
    flagged_keys={},
)
