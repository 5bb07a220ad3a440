"""What a protocol's requests can hold, and within which limits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from re import Pattern
from typing import Any

import msgspec

from nyro_conformance.protocols.facts.additions import Additions
from nyro_ir.content import ContentBlock, Image
from nyro_ir.request import AiRequest, ReasoningConfig, ResponseFormat, ToolChoice, ToolSpec


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """What a request asks for, wherever its protocol keeps it.

    The encoders have a reading of their own. The judge does not use that, or it would share their mistakes.
    """

    tools: list[ToolSpec]
    """Those that the client runs."""
    tool_declarations: list[ContentBlock]
    """The blocks of the conversation that declare some of those."""
    has_hosted_tools: bool
    """Any that the vendor defines."""
    vendor_tools_run_by_client: list[str]
    """The types of those among them that the client runs, such as an editor of files."""
    forces_hosted_tool: bool
    """In a way that `tool_choice` does not show."""
    search_domains: list[str]
    """Those to which the vendor's search of the web is held. Empty means all."""
    deferred_tools: frozenset[str]
    """The names of those that the model is not shown until the client's own search has found them."""
    found_tools: Mapping[str, list[str]]
    """The names that each such search found, by the id of its call."""
    plain_block: Callable[[ContentBlock], ContentBlock]
    """The call or the result of such a search as an ordinary one. Any other block is returned as it is."""
    is_compaction: Callable[[ContentBlock], bool] | None
    """If the request asks for its conversation to be compacted: whether a block of the answer is the outcome."""
    tool_choice: ToolChoice
    allowed_tools: list[str]
    """The names that a choice which is not forced is held to. Empty means all."""
    top_k: float | None
    output_format: ResponseFormat
    is_format_ignored: bool
    """The API would pass over the format, since something that must go with it is missing."""
    reasoning: ReasoningConfig
    shows_reasoning: bool
    stored_state: Mapping[str, Any]
    """The fields that name a part of the prompt that the vendor keeps."""
    verbatim: Mapping[str, Any]
    """By wire path, what else must arrive on a same-protocol route. It overrides the homing table; None is nothing."""


@dataclass(frozen=True, kw_only=True)
class SettingPaths:
    """Where a finding points. Of each setting's wire paths, the first that the request has is taken."""

    reasoning: tuple[str, ...]
    shown_reasoning: tuple[str, ...]
    output_format: tuple[str, ...]
    output_schema: tuple[str, ...]
    hosted_tools: tuple[str, ...]
    tool_choice: tuple[str, ...]
    tool_schema: tuple[str, ...]
    """From the object that has the tool's name."""
    unhomed: Mapping[str, tuple[str, ...]]
    """By name, the settings that have no row of their own in the homing table."""


@dataclass(frozen=True, kw_only=True)
class SchemaSubset:
    """The part of JSON Schema that a protocol takes where the carry table allows a schema to be lowered."""

    accepts: Callable[[str, Any], bool]
    """Whether it has this keyword with this value."""
    enum_needs_type: bool


@dataclass(frozen=True, kw_only=True)
class StoredTurns:
    """How a request names what an earlier response left at the vendor.

    Each function takes the payloads of that response and the body of the request.
    """

    field: str
    continues: Callable[[list[Any], Any], bool]
    """Whether the request names the whole response, in `field`."""
    named_signatures: Callable[[list[Any], Any], set[str]]
    """The signatures of the items that the request names by id, and so need not send back."""


@dataclass(frozen=True, kw_only=True)
class RequestFacts:
    read_settings: Callable[[AiRequest], Settings]
    """`core_settings` serves a protocol that keeps no setting in its Ext."""
    paths: SettingPaths

    # Text and sampling.
    accepts_blank_text: bool
    """As a text of the prompt, or as a stop sequence."""
    accepts_space_after_prefill: bool
    needs_a_turn: bool
    """A request with nothing but instructions is refused."""
    max_stops: int | None
    max_temperature: float
    min_output_tokens: int
    max_seed: int | None
    json_mode_needs_word: bool
    """The API refuses JSON mode unless a message has the word JSON."""
    model_turns_hold_media: bool

    # Media and caching.
    read_resolution: Callable[[AiRequest, Image], str | None] | None
    """Where a resolution stands in for an image's level of detail: "low", "medium", "high", or None if unset."""
    breakpoint_key: str | None
    """The member of a part that ends a cached prefix, where that is not the IR's `cache_control`."""

    # Tools.
    tool_name: Pattern[str]
    """The names that every model takes, which no gateway has reason to change."""
    tools_are_strict_by_default: bool
    limits_tools_without_requiring_one: bool
    """A list of allowed tools can go with the choice `auto`."""
    schema_subset: SchemaSubset | None
    refused_at_tool_root: tuple[str, ...]
    """The keywords that a tool's schema may have anywhere but at its root."""
    refused_in_pattern: Pattern[str] | None
    """What the API cannot compile in a schema's `pattern`."""
    max_strict_tools: int | None
    has_openapi_schemas: bool
    """A schema may have its types in capitals and its counts in quotes."""
    arguments_are_objects: bool
    """If not, they are a text, which need not be JSON."""
    results_are_json_values: bool
    pairs_results_by_name: bool
    calls_end_their_turn: bool
    """The API has refused a model's turn that has text after its last call."""
    results_follow_calls_at_once: bool
    """Each call has exactly one result, in the next turn."""
    calls_need_user_turn: bool
    """A conversation may not open with a call."""
    user_speaks_first: bool
    """Some of its models refuse a conversation that opens with any turn of theirs."""
    most_tools: int | None
    """The vendor takes no more, though other servers of the protocol may."""
    can_forbid_calls: bool
    """There is a tool choice of none."""
    history_needs_tools: bool
    """A request with calls or results in its history has to offer a tool."""
    documents_need_text: bool
    """A turn with a document has to have a text too."""
    results_have_tool_kind: bool
    """The result of a free-text tool has another form than that of a function."""

    # Reasoning settings.
    effort_stand_ins: Mapping[str, tuple[str, ...]]
    """The efforts that some models lack, and those that may stand in for each."""
    min_thinking_budget: int | None
    """Where there is one, a budget must also be below the token limit."""
    thinking_mode_varies_by_model: bool
    """Some models take only a budget, and others only adaptive thinking."""
    thinking_pins_sampling: bool
    """While the model thinks, only the default temperature, top_p and top_k are taken."""
    cannot_think: Callable[[AiRequest, Settings], bool]
    """Whether the API would refuse to think for this request of another protocol."""

    # Reasoning in the history.
    accepts_unsigned_reasoning: bool
    accepts_repeated_signatures: bool
    signs_any_block: bool
    """Texts and calls have signatures too. The API then insists only on those of calls."""
    signature_covers_thinking: bool
    """If not, the signature is the reasoning itself, encrypted, and the text beside it is only for people."""
    signatures_are_bytes: bool
    """The API decodes a signature from base64, in either alphabet and with or without padding."""
    holds_foreign_signatures: bool
    """Its places for a signature are borrowed from other vendors, so anyone's may stand there."""
    shares_signatures_of: str | None
    """A word in the names of the models whose signatures hold in every protocol that serves them."""
    signature_placeholders: frozenset[str]
    """What the API takes in place of a signature."""
    stored_turns: StoredTurns | None

    # Fields that not every protocol has. A name is the field's in the Ext or the bag, and a key is on the wire.
    setting_fields: frozenset[str]
    """Those that the rules on settings judge."""
    steering_fields: Mapping[str, tuple[Any, ...]]
    """Those that change the response or its price, each with the values that only spell out a default."""
    candidates_field: str | None
    """The one that asks for several responses."""
    unordered_keys: frozenset[str]
    """Lists that are sets, to which gateways add their defaults."""
    stream_only_keys: frozenset[str]
    message_keys: frozenset[str]
    """The documented members of a message that the IR has no field for."""
    unhomed_keys: frozenset[str]
    """Top-level keys that the API takes, though its homing table lacks them."""
    accepts_snake_case: bool
    """Each key in camel case has a second spelling."""
    family: str | None
    """Protocols of one family mean the same by their bags, and by the Ext fields of `family_fields`."""
    family_fields: tuple[str, ...]
    additions: Additions
    refuses_other_content_types: bool
    """The API is known to refuse a body that is not sent as application/json."""
    flags_header: str | None
    """The header that lists beta flags."""
    flagged_keys: Mapping[str, str]
    """The start of each flag, and the top-level key that it unlocks or changes."""
