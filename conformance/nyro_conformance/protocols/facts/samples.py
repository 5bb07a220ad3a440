"""Generated messages of a protocol, written with no codec, and what the laws must know to judge them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.frames import Frame
from nyro_conformance.sampling.templates import Template
from nyro_ir.errors import AiErrorKind
from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node


class ErrorForm(NamedTuple):
    """One way in which the vendor reports an error."""

    kind: AiErrorKind
    status: int
    headers: dict[str, str]
    body: Callable[[str], Template]
    """From the error's message."""


class StreamPlan(NamedTuple):
    events: list[JsonObject]
    fails: bool
    """The last event is an error."""
    quirks: bool
    """A rare framing may be chosen."""


@dataclass(frozen=True, kw_only=True)
class RequestSamples:
    body: Template
    path: Template
    headers: Template
    accepts_snake_case: bool
    """The API also takes each camelCase key in snake_case."""
    regressions: Mapping[str, JsonObject]
    """Bodies that once broke a law, each under its cause."""


@dataclass(frozen=True, kw_only=True)
class ResponseSamples:
    body: Template
    regressions: Mapping[str, JsonObject]
    """Bodies that once broke a law, each under its cause."""


@dataclass(frozen=True, kw_only=True)
class StreamSamples:
    events: Callable[[Dice, JsonObject], Iterable[JsonObject]]
    """A response's body as events that the vendor might have sent for it, in any legal order."""
    is_ending: Callable[[JsonObject], bool]
    """Whether the response is complete with this event, though others may follow."""
    error_event: Callable[[ErrorForm, JsonObject, int], JsonObject]
    """From an error's form, its body, and the number of events before it."""
    unknown_event: JsonObject | None
    """An event of a type that clients must skip. None if events have no types."""
    free_form_keys: Collection[str]
    """The keys of objects that the model wrote, in which an unknown key would be data."""
    frames: Callable[[Dice, StreamPlan], list[Frame]]
    """One for each event, and then the end mark if there is one."""
    plain_frame: Callable[[Any], bytes]
    """Any JSON value as one event in the usual framing."""
    call_in_pieces: Callable[[list[str]], list[JsonObject]] | None
    """The events of a call whose one argument comes in these pieces. None if the codec writes such streams itself."""


@dataclass(frozen=True, kw_only=True)
class ErrorSamples:
    forms: Sequence[ErrorForm]
    blocked_prompt: JsonObject | None
    """The body, if the vendor reports a filtered prompt as a response with status 200."""
    merged_kinds: Mapping[AiErrorKind, AiErrorKind]
    """Each kind that has no form of its own, and the kind whose form it gets."""


@dataclass(frozen=True, kw_only=True)
class Homes:
    """What a codec must understand. It is written from the protocol, so that a gap in the homing table shows."""

    block_types: Collection[str]
    """Those that the IR has a variant for. A block with no `type` is known by its key."""
    keys: Mapping[type[Node], Collection[str]]
    """For each type of node, the wire's keys that have a field in it."""
    wrappers: Collection[str]
    """The members of a block or a tool within which those keys may be nested."""
    settings_key: str | None
    """The object that holds the generation settings. None if they are at the top of the body."""


@dataclass(frozen=True, kw_only=True)
class Samples:
    requests: RequestSamples
    responses: ResponseSamples
    streams: StreamSamples
    errors: ErrorSamples
    homes: Homes
