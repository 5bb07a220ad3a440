"""What the self-test needs to damage or harmlessly rewrite a protocol's messages."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol

Slot = tuple[Any, Any]
"""An object and a key in it, or a list and an index."""
FindObjects = Callable[[JsonObject], list[JsonObject]]
FindSlots = Callable[[JsonObject], list[Slot]]
Events = AsyncIterator[Any]
"""The JSON object of each event of a stream, or its bytes if it has none."""


class Piece(NamedTuple):
    """Where the text is in an event that only adds to a text, to reasoning or to a call's arguments."""

    holder: JsonObject
    key: str
    is_arguments: bool

    @property
    def text(self) -> str:
        return str(self.holder[self.key])


class ClientSettings(NamedTuple):
    """What a rewrite toward one protocol needs of a request in another. A number that is not set is 0."""

    token_limit: int
    temperature: float
    top_k: int
    stop_count: int
    effort: str
    """In lower case."""
    thinking_budget: int
    user: str
    free_text_tools: list[str]


@dataclass(frozen=True, kw_only=True)
class Places:
    """Where a protocol keeps things, for rewrites in place. A payload is a request, a response or an event."""

    in_usual_spelling: Callable[[JsonObject], JsonObject]
    """A request's body with its keys spelt as the other members expect them."""
    turns_key: str
    parts_key: str
    """Of a turn."""
    contents: FindSlots
    """Each place of a request that may hold a list of parts."""
    text_part: Callable[[str, str], JsonObject]
    """From the text and the role of its turn."""
    functions: FindObjects
    calls: FindObjects
    call_id_key: str
    results: FindObjects
    result_id_key: str
    edit_result: Callable[[JsonObject, Callable[[Any], Any]], None]
    """Passes what a result says through a function. Failures and media are left alone."""
    tool_names: FindSlots
    schemas: FindSlots
    """The JSON Schemas of a request's tools and of its output."""
    has_output_schema: Callable[[JsonObject], bool]
    media: FindObjects
    media_url: Callable[[JsonObject], str]
    """Empty if the part has none."""
    inline_media: Callable[[JsonObject, str, str, str], None]
    """Puts a file in the place of a part's URL, from its name, its media type and its base64."""
    signatures: FindSlots
    settings: Callable[[JsonObject], ClientSettings]
    is_out_of_range: Callable[[ClientSettings], bool]
    """Whether this API cannot take a value that another does."""
    set_streaming: Callable[["Draft", bool], None]
    envelopes: FindObjects
    """The objects of a payload that may hold a response's model and usage."""
    model_key: str
    usage_key: str
    response_ids: FindSlots
    """All but those of calls."""
    errors: FindObjects
    status_key: str | None
    """The member of an error that repeats the HTTP status."""
    piece: Callable[[JsonObject], Piece | None]
    counter_key: str | None
    """The member that numbers the events of a stream."""


@dataclass
class Draft:
    """A request that a rewrite may change: the client's on its way in, or the gateway's on its way out."""

    protocol: Protocol
    places: Places
    path: str
    headers: dict[str, str]
    body: JsonObject
    is_native: bool
    """The route has one protocol at both ends."""
    is_same_vendor: bool
    client_settings: ClientSettings


class ResponseEdit(NamedTuple):
    """How a response is changed, in each of its forms. None of them may hold a stream back, which is a fault."""

    body: Callable[[JsonObject], None] | None = None
    events: Callable[[Events], Events] | None = None
    sse_bytes: Callable[[bytes], bytes] | None = None
    """Is given whole events."""


class End(Enum):
    CLIENT = auto()
    UPSTREAM = auto()


OTHERS = "others"
"""As `Rewrite.peers`: every protocol but its own."""


class Rewrite(NamedTuple):
    """A harmless change to the traffic at one end of a gateway. `shared.variants.kinds` makes one of a function.

    Those that have the same name, in whichever protocols, are one benign variant.
    """

    name: str
    end: End
    edit: Callable[[Draft], ResponseEdit | None]
    """Changes the request in place, and says how to change the response to it."""
    peers: str
    """Globs for the protocols at the other end."""
    cases: str
    """These globs and `modes` only choose the checks that are worth its time. It must be harmless on all."""
    modes: str


@dataclass(frozen=True, kw_only=True)
class Variants:
    faults: Path | None
    """A folder of TOML files with the faults that break its API's rules and its stream's grammar."""
    event_name_key: str | None
    """The member of an event that its frame repeats as its name."""
    places: Places | None
    """Without them, no JSON is rewritten on a route that has the protocol at either end."""
    rewrites: tuple[Rewrite, ...]

    def __post_init__(self) -> None:
        if self.rewrites and self.places is None:
            raise TypeError("a protocol that has `rewrites` needs `places`")
