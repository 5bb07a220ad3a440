"""What shared code may ask about a protocol. No fact has a default, so a new protocol has to state every one."""

import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import msgspec

from nyro_ir.content import Media, Source, Text
from nyro_ir.homing import Table
from nyro_ir.protocol import Protocol

WORD = r"[a-zA-Z0-9_-]"
"""The characters that most APIs take in a name."""


class Holds(msgspec.Struct, frozen=True, kw_only=True):
    """The fields of the IR that the wire has a place for. A value in any other is reported as a loss."""

    safety_settings: bool
    stop: bool
    seed: bool
    penalties: bool
    reasoning_summary: bool
    reasoning_display: bool
    format_name: bool
    """The name and the description of an output format."""
    strict_tools: bool
    tool_grammar: bool
    parallel_off: bool
    """A switch that holds the model to one call."""
    message_name: bool
    image_detail: bool
    file_detail: bool
    file_name: bool
    """A file's name, and a document's title."""
    document_options: bool
    """A document's `context` and `citations`."""
    failed_results: bool
    cited_text: bool
    citation_title: bool
    citation_location: bool
    reasoning_id: bool
    matched_stop_sequence: bool
    alternatives: bool
    cache_write_tokens: bool
    reasoning_tokens: bool
    tool_prompt_tokens: bool
    total_tokens: bool


class Limits(msgspec.Struct, frozen=True, kw_only=True):
    """What the API refuses beyond the shape of its JSON. A request from another protocol is repaired to fit."""

    tool_name: re.Pattern[str]
    call_id: re.Pattern[str]
    max_temperature: int
    max_stops: int | None
    min_output_tokens: int
    max_seed: int | None
    refused_at_tool_root: tuple[str, ...]
    """The keywords that a tool's schema may have anywhere but at its root."""
    complete_schemas: bool
    """The root of a schema needs `properties`, and each array `items`."""
    property_escapes: bool
    """A schema's `pattern` may have Unicode property escapes."""
    json_mode_needs_word: bool
    media_in_model_turns: bool
    instructions_in_turns: bool
    """System messages may stand among the others."""
    media_in_results: bool
    custom_tools: bool
    namespaces: bool
    """A call may name the namespace of its tool."""
    nested_documents: bool
    """A search result, or a document, may be made of blocks."""
    empty_text: bool
    """A message may be an empty string."""
    blank_text: bool
    """A text may be only whitespace."""


class Signatures(msgspec.Struct, frozen=True, kw_only=True):
    """Where the wire keeps opaque state. Reasoning is taken to have a slot."""

    on_calls: bool
    on_other_blocks: bool
    required_on_thinking: bool
    """The API refuses reasoning that it has not signed."""
    as_bytes: bool
    """The slot is base64, which SDKs decode and encode again."""
    on_calls_from: tuple[Protocol, ...]
    """Other protocols whose slot on a call holds this vendor's signatures."""


class Attachment(NamedTuple):
    """A media block on its way to a target."""

    block: Media
    source: Source
    """The block's source, in standard base64 and with a media type where one can be known."""
    media_type: str
    """In lower case and without parameters. Empty if it is not known."""
    name: str | None


class MediaSupport(msgspec.Struct, frozen=True, kw_only=True):
    """`image`, `audio` and `file` give the block that the API takes for an attachment, or None if it takes none."""

    native_blocks: tuple[type[Media], ...]
    """The blocks that the codec decodes to, which go back to it unchanged."""
    file_ids: bool
    reads_url: Callable[[str], bool]
    image: Callable[[Attachment], Media | None]
    audio: Callable[[Attachment], Media | None]
    file: Callable[[Attachment], Media | Text | None]


class Facts(msgspec.Struct, frozen=True, kw_only=True):
    protocol: Protocol
    vendor: str
    """As messages name it. The protocols of one vendor share its files, and the keys of the bag that both have."""
    homing: Table
    holds: Holds
    limits: Limits
    signatures: Signatures
    media: MediaSupport
    cache_marks: Literal["any", "native", "none"]
    """The breakpoints that are written. "native" is for a protocol in which only some hosts take them."""
    shared_bag_values: Mapping[str, tuple[str, ...]]
    """For a key of the bag, the only values that it takes from its vendor's other protocols."""
    strict_tools_by_default: bool
    optional_strict_format: bool
    """An output schema binds the model only if `strict` is set. Otherwise it always does."""
    legacy_functions: bool
    """Tools may be declared as `functions`, and are then called with `function_call`."""
    quoted_integers: bool
    """An integer may be written as a string, as protobuf's JSON does with an int64."""
    overlapping_blocks: bool
    """A stream may go on with one block while another is open."""
    lists_in_instalments: bool
    """In a stream, a list that has no home continues the last one, and does not replace it."""
    adaptive_thinking: bool
    """A request can ask for Claude's adaptive thinking by name, and so shows that its model has it."""

    invalid_output_words: tuple[str, ...]
    """The stop reasons by which the vendor says that what the model wrote is invalid, and is not to be used."""

    def holds_cache_marks(self, source: Protocol | None) -> bool:
        return self.cache_marks == "any" or (self.cache_marks == "native" and source == self.protocol)
