"""All that is invalid in one message: what `lint` and the live judge both ask for.

The rules know why a member matters, and the schemas know every member. A `must` from the rules comes first and alone,
since a schema would report the same fault again in other words. `headers` are always the request's. `origin` is the
protocol from which a gateway translated the message, where that is known.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from nyro_conformance.framing import Event
from nyro_conformance.hosts.facts import Host
from nyro_conformance.hosts.requests import unwrapped_body, without_taken
from nyro_conformance.hosts.table import host_for
from nyro_conformance.judge.validity.documented import declared_keys
from nyro_conformance.judge.validity.envelopes import check_envelope, lacks_only_a_type
from nyro_conformance.judge.validity.foreign import foreign_fields
from nyro_conformance.judge.validity.quoting import quoting
from nyro_conformance.judge.validity.repeats import once_each
from nyro_conformance.judge.validity.schemas import check_schema
from nyro_conformance.judge.validity.streams import check_forms, check_stream, read_by_sdks
from nyro_conformance.judge.validity.words import check_words
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.validity import ApiRequest, Asked
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.protocols.shared.api_rules import MALFORMED
from nyro_conformance.rules import MUST, Feature, Side, Violation, explains, without_consequences
from nyro_ir.protocol import Protocol

Headers = Mapping[str, str]


def request_defects(
    protocol: Protocol,
    body: Any,
    *,
    path: str,
    headers: Headers,
    snapshot: str | None = None,
    all_headers: bool = True,
    origin: Protocol | None = None,
    host: Host | None = None,
) -> list[Violation]:
    """By the protocol's rules, as far as they hold at the `host`, which by default is the one that the path shows.

    Without `all_headers` a missing header may be the recorder's doing, and is not held against the request.
    """
    host = host or host_for(protocol, "", path)
    if host is not None and type(body) is dict:
        body, headers = unwrapped_body(host, body, path, _in_lower_case(headers))
        body = without_taken(host, body)
    by_rules = check_request(protocol, body, path=path, headers=headers, origin=origin, host=host)
    found = _combined(by_rules, check_schema(protocol, "request", body, headers=headers, snapshot=snapshot))
    if all_headers:
        found += spec_of(protocol).validity.check_headers(body, _in_lower_case(headers))
    return found


def check_request(
    protocol: Protocol,
    body: Any,
    *,
    path: str,
    headers: Headers,
    origin: Protocol | None = None,
    host: Host | None = None,
) -> list[Violation]:
    """By the API's rules alone."""
    validity = spec_of(protocol).validity
    if type(body) is not dict:
        return [validity.malformed_request("The request is not a JSON object.", received=body)]
    takes = host.takes if host else ()
    keywords = frozenset(keyword for taken in takes for keyword in taken.schema_keywords)
    waived = {rule for taken in takes for rule in taken.rules}
    request = ApiRequest(body, path, _in_lower_case(headers), foreign_fields(protocol, origin), keywords)
    found = [violation for violation in once_each(validity.check_request(request)) if violation.rule.id not in waived]
    # The API's other rules can each follow from one another, so with them as causes two faults would hide each other.
    malformed = [violation for violation in found if explains([violation.rule], MALFORMED)]
    return without_consequences(found, malformed)


def answer_defects(
    protocol: Protocol,
    body: Any,
    *,
    headers: Headers | None = None,
    snapshot: str | None = None,
    origin: Protocol | None = None,
) -> list[Violation]:
    by_schema = check_schema(protocol, "response", body, headers=headers, snapshot=snapshot)
    return _combined(check_response(protocol, body, origin), by_schema)


def check_response(protocol: Protocol, body: Any, origin: Protocol | None = None) -> list[Violation]:
    """By the API's rules alone."""
    members = spec_of(protocol).validity.check_response(body)
    words = check_words(protocol, body, place="the answer", pointer="", origin=origin)
    return list(once_each([*members, *words]))


def stream_defects(
    protocol: Protocol,
    events: list[Event],
    *,
    headers: Headers | None = None,
    snapshot: str | None = None,
    origin: Protocol | None = None,
    request_body: Any = None,
) -> list[Violation]:
    """It says nothing of a missing ending, which only the caller can blame on someone."""

    def by_schema() -> Iterator[Violation]:
        for event in read_by_sdks(protocol, events):
            if type(event.payload) is dict:
                for found in check_schema(protocol, "event", event.payload, headers=headers, snapshot=snapshot):
                    yield found._replace(received_at=f"{event.pointer}{found.received_at}")

    by_rules = check_stream(protocol, events, origin, Asked(request_body, _in_lower_case(headers or {})))
    standalone = spec_of(protocol).validity.grammar.standalone
    # These say nothing of what the events hold, so they hide no departure from the schema.
    apart = check_forms(protocol, events) + [violation for violation in by_rules if violation.rule in standalone]
    others = [violation for violation in by_rules if violation.rule not in standalone]
    return apart + _combined(others, quoting(once_each(by_schema()), events))


def error_defects(protocol: Protocol, body: Any, *, snapshot: str | None = None) -> list[Violation]:
    by_schema = list(check_schema(protocol, "error", body, snapshot=snapshot))
    # Within a wrapper the schema can name the member that the SDK reads. Anything else is about the whole envelope.
    wrapper = dig(body, *spec_of(protocol).validity.envelope.wrapper)
    within = _musts(by_schema) if type(wrapper) is dict else []
    # With keys that its own envelope lacks, the error is another protocol's.
    has_own_keys = type(wrapper) is dict and wrapper.keys() <= declared_keys(protocol, "error")
    if by_schema and has_own_keys and lacks_only_a_type(protocol, body):
        return by_schema
    return within or list(check_envelope(protocol, body)) or by_schema


def _combined(by_rules: Iterable[Violation], by_schema: Iterable[Violation]) -> list[Violation]:
    found = list(by_rules)
    if spoils_the_whole(found):
        return found
    named = {violation.subject.name for violation in _musts(found) if violation.subject}
    departures = [one for one in by_schema if one.subject is None or one.subject.name not in named]
    # An object of the wrong kind lacks much, and has much that is unknown.
    return found + (_musts(departures) or departures)


def spoils_the_whole(defects: list[Violation]) -> bool:
    """A response with a fault in one of its fields can still be read, and may have other faults."""
    return any((defect.rule.side, defect.rule.feature) != (Side.RESPONSE, Feature.FIELD) for defect in _musts(defects))


def _musts(violations: list[Violation]) -> list[Violation]:
    return [violation for violation in violations if violation.rule.level == MUST]


def _in_lower_case(headers: Headers) -> Headers:
    return {name.lower(): value for name, value in headers.items()}
