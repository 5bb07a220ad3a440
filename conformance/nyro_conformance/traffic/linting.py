"""The validity rules, applied to recorded traffic with no gateway."""

from collections.abc import Iterator
from typing import Any

import msgspec

from nyro_conformance.exchange import Reply, Request
from nyro_conformance.framing import Flaw, parsed
from nyro_conformance.hosts.facts import Host
from nyro_conformance.hosts.places import find, is_within
from nyro_conformance.hosts.replies import protocol_of, unframed
from nyro_conformance.hosts.requests import unwrapped
from nyro_conformance.judge.evidence import Finding, present
from nyro_conformance.judge.request.model_forms import model_of, refused_by
from nyro_conformance.judge.request.views import read_request
from nyro_conformance.judge.response.leg import NO_ENDING, WRONG_MODE
from nyro_conformance.judge.response.reading import ParsedResponse, parse_response
from nyro_conformance.judge.validity.defects import answer_defects, error_defects, request_defects, stream_defects
from nyro_conformance.judge.validity.hosts import check_at_host
from nyro_conformance.judge.validity.quoting import with_last_event, without_quote
from nyro_conformance.judge.validity.side_calls import check_count_request, check_count_response, within_count
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.protocols.side_calls import counted_prompt
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_conformance.results import Outcome
from nyro_conformance.rules import ABSENT, MUST, Violation
from nyro_conformance.traffic.entries import Damage, Entry, Found
from nyro_conformance.traffic.recognition import error_protocol, recognise, recognise_count, recognise_host
from nyro_conformance.traffic.secrets import Secrets
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import loads
from nyro_ir.protocol import Protocol

_QUOTED = 300
_MOST_FINDINGS = 25
"""For one message. Locating a finding takes a pass over the whole body."""


class Linted(msgspec.Struct, omit_defaults=True):
    id: str
    outcome: Outcome
    findings: list[Finding]
    place: str | None = None
    """Where the entry is, unless its id says so."""
    protocol: Protocol | None = None
    reason: str | None = None
    """Why there is no verdict."""
    notes: list[str] = []
    """What a reader should know, and no rule is about."""
    host: str | None = None


def lint(
    found: Found,
    secrets: Secrets,
    *,
    protocol: Protocol | None = None,
    strict: bool = False,
    snapshot: str | None = None,
    host: str = "",
) -> Linted | None:
    """None for traffic that is no call of a model."""
    name = secrets.from_text(found.id)
    place = found.place if found.record_id else None
    try:
        if isinstance(entry := found.entry, Damage):
            raise entry
        counter = recognise_count(entry)
        if (spoken := counter or recognise(entry, protocol)) is None:
            return None
        served_by = None if counter else recognise_host(entry, spoken, host)
        review = _Review(spoken, entry, snapshot, secrets, served_by, is_host_given=bool(host))
        if counter:
            review.check_count()
        else:
            review.check_generation()
    except (Damage, DecodeError) as damage:
        return Linted(name, Outcome.ERROR, [], place, reason=secrets.from_text(str(damage)))
    failed = any(strict or finding.level == MUST for finding in review.findings)
    outcome = Outcome.FAIL if failed else Outcome.PASS
    return Linted(
        name, outcome, review.findings, place, spoken, notes=review.notes, host=served_by.name if served_by else None
    )


def _asks_for_stream(spec: ProtocolSpec, request: Request, body: Any) -> bool | None:
    """None if the recording does not tell."""
    if not spec.recognition.shows_mode(request.path, body):
        return None
    return spec.endpoints.asks_for_stream(request.path, body)


class _Review:
    def __init__(
        self,
        protocol: Protocol,
        entry: Entry,
        snapshot: str | None,
        secrets: Secrets,
        host: Host | None,
        *,
        is_host_given: bool,
    ) -> None:
        self._host, self._is_host_given = host, is_host_given
        self._protocol, self._snapshot, self._entry, self._secrets = protocol, snapshot, entry, secrets
        self._spec = spec_of(protocol)
        self._headers = entry.request.headers if entry.request else {}
        self.findings: list[Finding] = []
        self.notes = list(entry.gaps)

    def check_count(self) -> None:
        request, reply, count = self._entry.request, self._entry.reply, self._spec.endpoints.token_count
        assert request is not None
        assert count is not None
        if request.body:
            body = _parsed_within_limits(request.body)
            defects = list(check_count_request(count, request))
            if prompt := counted_prompt(self._protocol, request):
                of_prompt = self._request_defects(prompt.path, prompt.body)
                defects += [within_count(defect, received=prompt) for defect in of_prompt]
            self._report(defects, body)
        elif reply is None:
            raise Damage(" and ".join(self._entry.gaps))
        if reply is not None:
            body = _parsed_within_limits(reply.body)
            found = (
                check_count_response(count, reply.body)
                if reply.is_success
                else self._check_failure(self._protocol, reply, body)
            )
            self._report(list(found), body)

    def check_generation(self) -> None:
        protocol, entry, host = self._protocol, self._entry, self._host
        request, wants_stream = entry.request, None
        if request is not None and request.body:
            body = _parsed_within_limits(request.body)
            self._report(self._request_defects(request.path, body), body)
            self._check_host(request, body)
            request = unwrapped(host, request)
            is_mode_in_path = host is not None and host.envelope is not None and "stream" in host.envelope.without
            if not self._has_failed():
                self._check_model(request, body)
            # An invalid `stream` is reported once, as such.
            if not self._has_failed() and (request.path or not is_mode_in_path):
                wants_stream = _asks_for_stream(self._spec, request, parsed(request.body) if host else body)
        elif entry.reply is None:
            raise Damage(" and ".join(entry.gaps))
        elif not entry.reply.is_success and not _needs_envelope(entry.reply):
            raise Damage(f"nothing to check: no request, and the status {entry.reply.status} with no error of the API")
        if entry.reply is not None:
            _parsed_within_limits(entry.reply.body)
            response = parse_response(protocol_of(host, protocol, entry.reply), unframed(host, entry.reply))
            found = self._check_reply(response, wants_stream)
            self._report([violation for violation in found if not self._is_usual(violation, response)], response.json)

    def _check_host(self, request: Request, body: Any) -> None:
        at_host = check_at_host(self._protocol, self._host, body, request.path, request.headers)
        refused = [violation for _, violation in at_host]
        if self._is_host_given or self._entry.reply is None or not self._entry.reply.is_success:
            self._report(refused, body)
        elif refused:
            self.notes.append(
                f"accepted here, against the table of hosts: {self._secrets.from_text(refused[0].message)}"
            )

    def _is_usual(self, violation: Violation, response: ParsedResponse) -> bool:
        """Whether it is one of the ways in which the host's answers are known to differ."""
        for difference in self._host.answers if self._host else ():
            paths = difference.members if response.events is None else [f"*/{path}" for path in difference.members]
            if violation.rule.id in difference.breaks or is_within(violation.received_at, find(response.json, *paths)):
                return True
        return False

    def _request_defects(self, path: str, body: Any) -> list[Violation]:
        # Recorders strip headers. Where even the key is left, none was stripped.
        is_whole = self._spec.endpoints.key_place in self._headers
        return request_defects(
            self._protocol,
            body,
            path=path,
            headers=self._headers,
            snapshot=self._snapshot,
            all_headers=is_whole,
            host=self._host,
        )

    def _check_model(self, request: Request, body: Any) -> None:
        try:
            view = read_request(self._protocol, request)
        except DecodeError:
            return
        refused = [one.violation for one in refused_by(model_of(view), view)]
        if self._entry.reply is None or not self._entry.reply.is_success:
            self._report(refused, body)
        elif refused:
            # A host or a gateway that serves the vendor's model may take what the vendor would not.
            said = self._secrets.from_text(refused[0].message)
            self.notes.append(f"accepted here, but not by the model's vendor: {said}")

    def _has_failed(self) -> bool:
        return any(finding.level == MUST for finding in self.findings)

    def _report(self, violations: list[Violation], body: Any) -> None:
        if not violations:
            return
        self._secrets.learn_bodies(self._entry)
        shown = self._secrets.from_body(body)
        for violation in sorted(violations, key=lambda found: found.rule.level != MUST)[:_MOST_FINDINGS]:
            # A secret may be known only by its member's name, or be escaped otherwise in the bytes.
            if shown != body:
                violation = without_quote(violation)
            received = self._as_shown(violation.received, body, shown)
            message, pointer = map(self._secrets.from_text, (violation.message, violation.received_at or ""))
            safe = violation._replace(message=message, received=received, received_at=pointer or None)
            self.findings.append(present(safe))
        if len(violations) > _MOST_FINDINGS:
            self.notes.append(f"{len(violations) - _MOST_FINDINGS} more findings are not listed")

    def _as_shown(self, value: Any, body: Any, shown: Any) -> Any:
        """A value may be a secret only by the name that it has in the body."""
        if value is ABSENT:
            return value
        for original, cleaned in _side_by_side(body, shown):
            if type(original) is type(value) and original == value and cleaned != value:
                return cleaned
        return self._secrets.from_json(value)

    def _check_reply(self, response: ParsedResponse, wants_stream: bool | None) -> Iterator[Violation]:
        protocol, headers, snapshot = self._protocol, self._headers, self._snapshot
        if not response.reply.is_success:
            yield from self._check_failure(response.protocol, response.reply, response.json)
            return
        if response.events is None:
            defects = answer_defects(protocol, response.json, headers=headers, snapshot=snapshot)
            if error_protocol(response.json, response.reply.headers):
                self.notes.append(f"the body is an error, though the status is {response.reply.status}")
        else:
            asked = parsed(self._entry.request.body) if self._entry.request else None
            defects = stream_defects(protocol, response.events, headers=headers, snapshot=snapshot, request_body=asked)
        yield from defects
        if any(defect.rule.level == MUST and not self._is_usual(defect, response) for defect in defects):
            return
        if wants_stream is not None and wants_stream != (response.events is not None):
            yield WRONG_MODE("A stream was asked for, and none came." if wants_stream else "No stream was asked for.")
        elif response.events is not None and response.ending.failed:
            self.notes.append("the stream reports an error")
        elif response.events is not None and not response.ending.finished:
            is_inside = bool(response.events) and response.events[-1].flaw is Flaw.CUT
            where = (
                f"inside frame {response.events[-1].number}" if is_inside else f"after {len(response.events)} events"
            )
            message = f"The stream stops {where}, with no ending and no error."
            yield with_last_event(NO_ENDING(message), response.events)

    def _check_failure(self, protocol: Protocol, reply: Reply, body: Any) -> Iterator[Violation]:
        self._secrets.learn_bodies(self._entry)
        said = self._secrets.from_text(spec_of(protocol).recognition.error_message(body))
        self.notes.append(f"status {reply.status}" + (f": {said[:_QUOTED]}" if said else ""))
        if _needs_envelope(reply):
            yield from error_defects(protocol, body, snapshot=self._snapshot)


def _needs_envelope(reply: Reply) -> bool:
    """A redirect has none, and nor has the page with which a proxy reports that the API is down."""
    status = reply.status or 0
    return 400 <= status < 500 or (status >= 500 and parsed(reply.body) is not None)


def _side_by_side(original: Any, cleaned: Any) -> Iterator[tuple[Any, Any]]:
    """Each value that lost a secret, with what it became."""
    if original == cleaned:
        return
    yield original, cleaned
    if type(original) is dict and type(cleaned) is dict:
        for key in filter(cleaned.__contains__, original):
            yield from _side_by_side(original[key], cleaned[key])
    elif type(original) is list and type(cleaned) is list:
        for pair in zip(original, cleaned, strict=False):
            yield from _side_by_side(*pair)


def _parsed_within_limits(data: bytes) -> Any:
    """A body that is not JSON breaks a rule. One that is past our own limits gets no verdict."""
    try:
        return loads(data)
    except DecodeError as error:
        if "the limit of" in str(error):
            raise
        return None
