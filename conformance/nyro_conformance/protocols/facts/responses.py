"""How a protocol's responses tell of their content, their end, their token counts and errors.

The functions read JSON as a gateway wrote it, so they must take any value and never raise.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from nyro_ir.content import ContentBlock
from nyro_ir.response import StopReason

Payloads = Mapping[str, Any]
"""The JSON of a response by pointer: a whole body under "", or a stream's events under "/0", "/1" and so on."""


class Located(NamedTuple):
    value: Any
    pointer: str | None
    """None for a value that is not in the body."""


class Member(NamedTuple):
    """A documented member that no other protocol has."""

    name: str
    values: list[Any]
    """In the order in which they came."""
    pointer: str
    """Of the first value."""
    is_count: bool
    """It is part of the token counts."""
    is_only_streamed: bool
    """A whole body has no place for it."""


@dataclass(frozen=True, kw_only=True)
class ContentFacts:
    has_refusal_blocks: bool
    """A refusal has a place apart from text, and then comes with the word for a plain stop."""
    has_reasoning_summaries: bool
    """Reasoning is a list of summaries, which the IR joins with a blank line."""
    has_tool_kinds: bool
    """A call says which kind of tool it is for: a function, or one that takes free text."""
    argument_texts: Callable[[Payloads], Iterable[Located]] | None
    """Each function call's arguments as written. None if arguments are an object, and never text."""
    repeated_bodies: Callable[[Payloads], Iterable[Any]]
    """Where a stream repeats its content, each repeat as a whole body. Some clients read these and not the deltas."""
    reasoning_texts: Callable[[Payloads], Iterable[str]]
    """Where several members can hold the reasoning, the text of each. A client reads only one of them."""
    has_raw_reasoning: Callable[[Payloads], bool]
    """Whether the response has the reasoning of an open model, which it needs back to go on from a call."""
    documented_members: Callable[[Payloads], Mapping[str, Member]]
    """What a same-protocol route must keep, by a key that is the same in a whole body and in a stream."""
    is_default: Callable[[str, Any], bool]
    """Whether a member of a body or of its usage, by its name and value, says only what a client would assume."""
    echoes_request: bool
    """A response repeats the settings of its request."""
    identity_paths: Mapping[str, tuple[tuple[str, ...], ...]]
    """Where a body or an event names the response's `id` and its `model`, if it does."""


@dataclass(frozen=True, kw_only=True)
class StopFacts:
    read_word: Callable[[Any], str]
    """Why the first choice ended, from a body or an event, or "" if that does not say."""
    words: Mapping[StopReason, tuple[str, ...]]
    """The right words for each of `SHARED_STOP_REASONS`, the usual one first."""
    failure_words: tuple[str, ...]
    """The words by which a body with a good status reports that the model failed."""
    invalid_output: Mapping[str, tuple[type[ContentBlock], ...]]
    """The words by which the vendor disowns what the model wrote, each with the blocks that are then not to be used."""
    blocks_prompt: Callable[[Any], bool]
    """Whether a body or an event with a good status reports that the prompt was filtered."""

    def __post_init__(self) -> None:
        if missing := [reason for reason in SHARED_STOP_REASONS if not self.words.get(reason)]:
            raise TypeError(f"no stop word is given for {', '.join(missing)}")


SHARED_STOP_REASONS = (
    StopReason.END_TURN,
    StopReason.STOP_SEQUENCE,
    StopReason.TOOL_USE,
    StopReason.MAX_TOKENS,
    StopReason.CONTENT_FILTER,
    StopReason.REFUSAL,
)
"""Any other reason belongs to one protocol, and the others may use any word for it."""


@dataclass(frozen=True, kw_only=True)
class UsageFacts:
    paths: tuple[tuple[str, ...], ...]
    """Where a body or an event has its usage object."""
    merge: Callable[[list[Any]], Mapping[str, int]]
    """The final counts of a response, by their pointer within the object, from all its usage objects in order."""
    sums: Mapping[str, tuple[str, ...]]
    """For each count of the IR that the protocol has, the pointers whose counts add up to it."""
    details_are_optional: bool
    """Cached and reasoning tokens may be left out, so a zero in their place is a false statement."""
    total_is_optional: bool
    """It has a total that its schema does not require, so no other rule reports the loss."""
    is_asked_for_in_stream: Callable[[Any], bool]
    """Whether the body of a request for a stream entitles the client to token counts."""


class ClosingEvent(NamedTuple):
    """The event that follows an error event to close a stream, and in which the coding agent reads the error."""

    type: str
    is_read_without_it: Callable[[Any], bool]
    """Whether the agent acts on an error event with this payload too."""


@dataclass(frozen=True, kw_only=True)
class ErrorFacts:
    labels: Callable[[Mapping[str, str], Any], Mapping[str, Located]]
    """From an error's headers and body, the values that a client's code tests for. The names are always the same."""
    kind_label: str | None
    """The label that names the kind of error, if one has a fixed set of words."""
    kind_words: Mapping[int, str]
    """What that label must be, for the statuses that leave no choice."""
    has_codes_for_fine_kinds: bool
    """A code tells a long prompt, an unknown model, a filter and a spent quota from other errors of their status."""
    envelope_start: re.Pattern[str]
    """Finds the start of an error's body where it is quoted in another text."""
    sdk_raises_at_error_event: bool
    """Otherwise the SDK reads on, and a good ending after the error hides it."""
    closing_event: ClosingEvent | None


@dataclass(frozen=True, kw_only=True)
class ResponseFacts:
    content: ContentFacts
    stops: StopFacts
    usage: UsageFacts
    errors: ErrorFacts
