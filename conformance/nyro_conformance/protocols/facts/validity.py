"""What a protocol's API refuses, and what its SDKs need in a response. All of it is checked with no codec."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from nyro_conformance.framing import Event, Form
from nyro_conformance.rules import Rule, RuleSet, Violation
from nyro_conformance.schemas.walk import Path
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol


class ApiRequest(NamedTuple):
    body: JsonObject
    path: str
    headers: Mapping[str, str]
    """With names in lower case."""
    foreign_fields: Container[str]
    """The top-level fields that only other protocols have."""
    host_keywords: frozenset[str]
    """The keywords of a schema that its host takes, and the vendor's own API does not."""


class Ending(NamedTuple):
    """Both can be true. A stream with neither was cut."""

    finished: bool
    """The stream has the ending of a successful response."""
    failed: bool
    """It holds an error that the official SDK surfaces."""


class Asked(NamedTuple):
    """The request that a stream answers, as far as it is known."""

    body: Any
    headers: Mapping[str, str]
    """With names in lower case."""


@dataclass(frozen=True, kw_only=True)
class Grammar:
    """What a stream must be like."""

    ending: Callable[[list[Event]], Ending]
    """As a client that uses the official SDK learns it."""
    is_error: Callable[[Event], bool]
    """Whether an event is meant as an error, even in a form that the SDK would miss."""
    is_skipped: Callable[[Event], bool]
    """Whether the SDKs pass over an event without parsing it."""
    stops_at_done: bool
    """The SDKs read nothing after [DONE]."""
    form_rules: Mapping[Form, Rule]
    """The forms of server-sent events that make an SDK raise or lose content, and the rule that each breaks."""
    standalone: frozenset[Rule]
    """The `must` rules that a stream can break and still be followed. They hide no other finding."""
    sends_bare_errors: bool
    """The API itself ends a stream with an error that has no `data:` before it and no blank line after it."""
    check_events: Callable[[list[Event]], Iterable[Violation]]
    """What can be judged whatever state the stream is in. A `must` on the feature `shape` skips `check_order`."""
    check_order: Callable[[list[Event], bool, Asked], Iterable[Violation]]
    """The state machine. It is told whether the stream is whole, so that all it opened has to be closed."""


@dataclass(frozen=True, kw_only=True)
class Words:
    """The words of a response by which one protocol is mistaken for another."""

    role: str
    """The model's."""
    stops: frozenset[str]
    """The common stop reasons. Only these are held against another protocol, which may gain new ones."""
    ignores_case: bool
    """The SDK reads a stop reason in lower case as it does in upper case."""
    find_roles: Callable[[Any], Iterable[tuple[str, Any]]]
    """The roles in a response or in the payload of one event, each after its JSON pointer."""
    find_stops: Callable[[Any], Iterable[tuple[str, Any]]]


@dataclass(frozen=True, kw_only=True)
class Envelope:
    """The body of an error."""

    members: Mapping[str, tuple[type, ...]]
    """The types of what must be there, by JSON pointer. `NoneType` allows null, but not absence.

    `|` stands between the spellings of a last key.
    """
    wrapper: tuple[str, ...]
    """The path of the object that holds the message."""
    may_be_in_list: bool
    """The body may be a list of one envelope."""
    lookalikes: Mapping[str, JsonObject]
    """The other vendors' envelopes that have all of `members`, each with the members that give it away."""


@dataclass(frozen=True, kw_only=True)
class Schemas:
    """How to use the schemas that were derived from the protocol's SDK."""

    file: str
    """Its name in a snapshot's folder, without `.json`."""
    files_by_header: Mapping[str, str]
    """Further files, each by the request header that turns its types on."""
    reads_protobuf: bool
    """The API takes each spelling of a request that a parser of protocol buffers does, such as snake case."""
    refuses_unknown: Rule | None
    """What another protocol's key or tag breaks at any depth of a request. None if the API may pass over one."""
    is_needed: Callable[[Path], bool]
    """Whether the API refuses a request that lacks a member which the SDK's types require."""
    read_by_sdks: Mapping[str, str]
    """By the SDK's name for an object in a response: the members without which it raises or gives an unusable turn.

    The types promise far more than the APIs keep, so any other departure from them is only a `should`.
    """


@dataclass(frozen=True, kw_only=True)
class Validity:
    rules: tuple[RuleSet, ...]
    """All that the checks below can report."""
    malformed_request: Rule
    """What a request breaks that is no JSON object."""
    check_request: Callable[[ApiRequest], Iterable[Violation]]
    """Why the vendor would refuse a request. What only some of its models refuse is left out."""
    check_headers: Callable[[Any, Mapping[str, str]], Iterable[Violation]]
    """The same for a request's body and headers. It is not asked where a recorder may have stripped some."""
    check_response: Callable[[Any], Iterable[Violation]]
    """What a successful response that is no stream lacks."""
    grammar: Grammar
    words: Words
    envelope: Envelope
    schemas: Schemas | None
    undeclared_fields: frozenset[str]
    """The top-level fields of a request that the API takes, though no schema has them."""
    mistaken_for: tuple[Protocol, ...]
    """The protocols whose fields and stop reasons are foreign here on any route, and in recorded traffic.

    On a route, those of the protocol at its other end are foreign too. So a new protocol is judged on its own routes,
    and changes no verdict on the others.
    """
