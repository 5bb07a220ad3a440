"""How recorded traffic is known to be of a protocol, and what has to be taken out of it.

The functions are tried on the traffic of every protocol, so they take any JSON value and claim only their own.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from nyro_conformance.framing import Event
from nyro_ir.jsonio import JsonObject


class Fit(IntEnum):
    """How well a body fits a protocol. The protocol that it fits best is taken."""

    NONE = 0
    POSSIBLE = 1
    LIKELY = 2
    CERTAIN = 3
    UNMISTAKABLE = 4
    """It has a form that no other protocol takes, whichever of their marks it has too."""


class Landmarks(NamedTuple):
    """What an event, or a stream up to some event, has shown."""

    response_id: str = ""
    has_stopped: bool = False
    """It has a stop reason, which more events may follow."""
    has_ended: bool = False


@dataclass(frozen=True, kw_only=True)
class StreamRecognition:
    """For files that hold nothing but streams, perhaps as bare events, and perhaps one after another."""

    file_start: re.Pattern[bytes] | None
    """How a file starts that holds one stream in a framing other than SSE, even if it is cut."""
    end_marker: str | None
    """The data of a last event that is not JSON."""
    is_event: Callable[[Any], bool]
    """Whether a value can only be an event, and no whole message."""
    are_events: Callable[[Sequence[Any]], bool]
    """Whether values that begin like these are the events of a stream, and not a message each."""
    restore: Callable[[Sequence[Any]], list[Event]]
    """The events as they were on the wire, from the values that an SDK hands on. An end marker comes as bytes."""
    landmarks: Callable[[Any], Landmarks]
    starts_next: Callable[[Any, Landmarks], bool]
    """Whether an event starts another stream. One that is only late or repeated does not, since that is a fault."""


class MediaAddress(NamedTuple):
    holder: JsonObject
    key: str
    family: str
    """The start of the media type that its place implies, such as `image/`, or nothing."""


@dataclass(frozen=True, kw_only=True)
class Scrubbing:
    """Where secrets and addresses can be. Gateways take mixed bodies, so all of this is applied to every protocol."""

    plain_headers: tuple[str, ...]
    """Its headers that hold no secret."""
    account_keys: tuple[str, ...]
    """The members that name a user or an account."""
    account_holders: tuple[tuple[str, ...], ...]
    """The objects below the top of a body in which those count. Elsewhere they are the conversation's own data."""
    header_holders: tuple[tuple[str, ...], ...]
    """The lists whose items may have headers for another server."""
    server_addresses: Mapping[str, str]
    """For each list of servers that the vendor would call, the member that has the address."""
    media_addresses: Callable[[JsonObject], Iterable[MediaAddress]]
    """The addresses of media in one object of a request."""
    media_type_keys: tuple[str, ...]
    """The members that state a media type, beside an address or beside `data` in base64."""
    delta_keys: tuple[str, ...]
    """The members of an event under which a text comes in pieces."""
    block_keys: tuple[str, ...]
    """The members of an event that say which block such a piece is of."""
    drop_logprobs: Callable[[JsonObject], None]
    """Empties the members of one object that spell its text once more, a token at a time."""


@dataclass(frozen=True, kw_only=True)
class Recognition:
    has_common_path: bool
    """Any web application may have a path that ends as its own does."""
    other_api_paths: tuple[str, ...]
    """Pieces of the paths of the vendor's other APIs, which may end as a call of a model does."""
    path_names_model: bool
    shows_mode: Callable[[str, Any], bool]
    """Whether a recorded path, which may be empty, and a body tell if a stream was asked for."""
    mode_keys: tuple[str, ...]
    """The members of a request that a run sets by its mode, so that `import` leaves them out."""
    kept_headers: tuple[str, ...]
    """The headers of a request that are part of its meaning."""
    request_members: tuple[str, ...]
    """Where the protocol is known, a request has one of these, and a response one of `response_members`."""
    response_members: tuple[str, ...]
    fits_request: Callable[[JsonObject], Fit]
    fits_response: Callable[[JsonObject], Fit]
    """Of a whole body or an event."""
    fits_error: Callable[[Mapping[str, str], JsonObject], Fit]
    """From the headers, if they were recorded, and the body."""
    error_message: Callable[[Any], str]
    error_status: Callable[[Any], int | None]
    """The HTTP status, where the body of an error repeats it."""
    streams: StreamRecognition | None
    """None if its streams are read only from records."""
    scrubbing: Scrubbing | None
    """None if its secrets are all known by their form or their name, and it has no addresses."""
