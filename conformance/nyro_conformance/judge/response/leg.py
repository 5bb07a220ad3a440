"""The response leg: what the client got, held against what the upstream sent."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from nyro_conformance.corpus.case import Check
from nyro_conformance.exchange import Exchange, Request
from nyro_conformance.hosts.table import find_host
from nyro_conformance.judge.carry import Ledger, Leg
from nyro_conformance.judge.compaction import compare_compaction
from nyro_conformance.judge.complaints import message_of, with_complaint
from nyro_conformance.judge.request.views import settings_of
from nyro_conformance.judge.response import sources
from nyro_conformance.judge.response.broken_streams import BREAK_PASSED_ON, compare_broken_stream
from nyro_conformance.judge.response.content import (
    compare_blank_arguments,
    compare_content,
    compare_links,
    compare_vendor_blocks,
    note_dropped_blocks,
)
from nyro_conformance.judge.response.defects import RELAYED, gateway_defects
from nyro_conformance.judge.response.errors import compare_http_error
from nyro_conformance.judge.response.expected import expected_response
from nyro_conformance.judge.response.failed_bodies import compare_failed_body
from nyro_conformance.judge.response.fields import compare_documented_members, compare_other_members
from nyro_conformance.judge.response.identity import compare_identity
from nyro_conformance.judge.response.invention import invented_blocks, invented_members, unasked_usage
from nyro_conformance.judge.response.links import compare_cited_links, note_other_sources
from nyro_conformance.judge.response.made_media import (
    DECLINED,
    compare_media,
    declined_for_media,
    is_media_alone,
    without_media_links,
)
from nyro_conformance.judge.response.other_mode import compare_other_mode, is_in_other_mode
from nyro_conformance.judge.response.reading import ParsedResponse, content_type
from nyro_conformance.judge.response.stops import UNSHARED_REASON, compare_stops, without_invalid_output
from nyro_conformance.judge.response.text import compare_partial_text, without_refusal_in_details
from nyro_conformance.judge.response.tracing import block_pointers, error_event, error_payload, quoting_blocks
from nyro_conformance.judge.response.usage import compare_usage, owes_usage
from nyro_conformance.judge.validity.defects import spoils_the_whole
from nyro_conformance.judge.validity.quoting import with_last_event, with_quote
from nyro_conformance.judge.validity.streams import check_framing_asked
from nyro_conformance.protocols.facts.requests import Settings
from nyro_conformance.routes import Mode
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation, without_consequences
from nyro_ir import AiError, AiErrorKind, AiResponse, DecodeError, StopReason

_SOURCE = sources.BODY
RULES = RuleSet(Side.RESPONSE, Feature.TRANSPORT, Harm.BREAKAGE)
UNREADABLE = RULES.add(
    "response.unreadable",
    MUST,
    Change.INVALID,
    "What the client gets is an answer in its protocol.",
    _SOURCE,
    title="The client gets a response that is not of its protocol",
    feature=Feature.MESSAGE,
)
WRONG_MODE = RULES.add(
    "response.mode.changed",
    MUST,
    Change.CHANGED,
    "The answer is a stream if, and only if, one was asked for.",
    _SOURCE,
    title="A stream is sent for a plain request, or the other way round",
)
CONTENT_TYPE = RULES.add(
    "response.content-type",
    SHOULD,
    Change.INVALID,
    "The content type says what the body is.",
    _SOURCE,
    title="The response has the wrong content type",
)
AS_ERROR = RULES.add(
    "response.became-error",
    MUST,
    Change.FAILED,
    "A good answer reaches the client as one.",
    _SOURCE,
    title="A good answer reaches the client as an error",
    feature=Feature.MESSAGE,
)
NO_ENDING = RULES.add(
    "stream.ending.missing",
    MUST,
    Change.LOST,
    "A whole answer has its protocol's ending.",
    sources.ENDING,
    title="A whole answer's stream has no ending",
    feature=Feature.STREAM,
)
DROPPED = RULES.add(
    "gateway.disconnected",
    MUST,
    Change.FAILED,
    "The gateway finishes the HTTP message that it began.",
    sources.HTTP_MESSAGE,
    title="The gateway drops the connection in mid-response",
    side=Side.SERVER,
)


def judge_response(
    check: Check, exchange: Exchange, upstream: ParsedResponse, client: ParsedResponse, ledger: Ledger
) -> Iterator[Violation]:
    asked = settings_of(check.golden.case.request, client.protocol)
    # A host shows its reasoning unasked, and it is owed only to a client that asked.
    host = find_host(upstream.protocol, exchange.host) if asked.shows_reasoning else None
    leg = Leg(upstream.protocol, client.protocol, ledger, host=host)
    sent = expected_response(check.golden.case, exchange, client, leg)
    violations = _Comparison(leg, exchange.request, asked, check.mode, sent, upstream, client).violations()
    if check.golden.case.script.other_mode and is_in_other_mode(upstream, exchange.calls[-1].request, leg):
        violations = iter(compare_other_mode(list(violations), upstream, client, leg))
    return map(_as_forced_call, violations) if exchange.calls[-1].json_in_call else violations


def _as_forced_call(violation: Violation) -> Violation:
    """The model did make this call, because the gateway forced it to get JSON."""
    if (violation.rule.feature, violation.rule.change) != (Feature.TOOL_CALL, Change.INVENTED):
        return violation
    return violation.about("forced", "JSON output reaches the client as a call of the tool that was forced to get it")


@dataclass
class _Comparison:
    leg: Leg
    request: Request
    """The client's."""
    asked: Settings
    mode: Mode
    sent: AiResponse
    """The meaning of the upstream's response."""
    upstream: ParsedResponse
    client: ParsedResponse

    def violations(self) -> Iterator[Violation]:
        upstream, client = self.upstream, self.client
        if client.is_aborted and client.events is None:
            has_broken_off = upstream.reply.failure is not None or upstream.is_corrupt or not upstream.is_finished
            if not self.leg.tolerates(BREAK_PASSED_ON, has_broken_off):
                yield DROPPED("The client's answer broke off before its body was whole.")
            return
        if not upstream.reply.is_success or upstream.is_blocked_prompt:
            yield from self._after_http_error()
            return
        if upstream.events is None and self.sent.error is not None:
            yield from compare_failed_body(self._error_message, upstream, client, self.leg)
            return
        defects = gateway_defects(upstream, client, self.leg, self.request) if client.reply.is_success else []
        if upstream.ending.failed or upstream.is_corrupt or not upstream.is_finished:
            violations = self._after_broken_stream()
            yield from without_consequences(defects, violations)
            yield from violations
        else:
            yield from defects
            yield from without_consequences(self._after_success(is_invalid=spoils_the_whole(defects)), defects)

    @property
    def _error_message(self) -> str:
        return self.sent.error.message if self.sent.error else ""

    def _after_http_error(self) -> list[Violation]:
        upstream, client = self.upstream, self.client
        violations = list(compare_http_error(self._error_message, upstream, client, self.leg))
        relays_blocked_prompt = self.leg.is_native and upstream.reply.is_success and client.reply.is_success
        if relays_blocked_prompt and not violations:
            return list(compare_documented_members(upstream, client))
        return violations

    def _after_broken_stream(self) -> list[Violation]:
        upstream, client = self.upstream, self.client
        violations = list(compare_broken_stream(self._error_message, upstream, client, self.leg))
        if not violations and client.events and isinstance(received := client.meaning(), AiResponse):
            at = block_pointers(upstream, self.sent.content, client, received.content)
            return list(compare_partial_text(self.sent, received, at, self.leg))
        return violations

    def _after_success(self, *, is_invalid: bool) -> Iterator[Violation]:
        """`is_invalid` says that a finding already tells why the client's response may be unreadable."""
        client = self.client
        is_error = not client.reply.is_success or client.ending.failed
        has_no_word_for_end = self.sent.stop_reason == StopReason.OTHER and not self.leg.is_native
        if self.leg.tolerates(UNSHARED_REASON, has_no_word_for_end and (is_error or client.has_failure_word)):
            return
        if is_error and not (self.leg.is_native or self.leg.carry("answer.media").owed):
            if self.leg.tolerates(DECLINED, is_media_alone(self.sent)):
                return
            if declined := declined_for_media(self.sent, message_of(error_payload(client))):
                yield declined
                return
        if is_error:
            yield from self._report_error()
            return
        yield from _check_form(client, self.mode, self.request.path)
        yield from self._check_ending()
        if client.events == [] and not client.reply.body.strip() and not client.is_aborted:
            return  # That all is lost goes without saying.
        received = client.meaning()
        if isinstance(received, DecodeError):
            if not is_invalid:
                message = f"The answer is not valid {self.leg.target}: {received}"
                unreadable = UNREADABLE(message, received_at=received.pointer or None)
                yield unreadable if client.json is not None else with_quote(unreadable, client.reply.body)
        elif client.is_finished and received.error is not None and not _lacks_only_counts(received):
            yield self._error_in_success(received.error)
        else:
            yield from self._compare_meaning(received, is_invalid)

    def _report_error(self) -> Iterator[Violation]:
        reply = self.client.reply
        if not self._passes_break_on():
            how = "an error in its stream" if reply.is_success else f"an error with the status {reply.status}"
            error = error_payload(self.client)
            message = f"The upstream answered well, but the client got {how}."
            yield with_complaint(AS_ERROR(message, received=error, received_at=error_event(self.client)), error)

    def _check_ending(self) -> Iterator[Violation]:
        if self.client.is_aborted and not self._passes_break_on():
            yield DROPPED(f"The upstream's answer was whole, but the client's stream broke off {_after(self.client)}.")
        elif not self.client.is_finished and not self.client.reply.body.strip():
            yield NO_ENDING(f"The client got the status {self.client.reply.status} and an empty stream.")
        elif not self.client.is_finished:
            message = f"The client's stream stops {_after(self.client)}, and lacks the ending of a whole answer."
            yield with_last_event(NO_ENDING(message), self.client.events)

    def _passes_break_on(self) -> bool:
        """The upstream's connection may fail after the last event of a whole response."""
        return self.leg.tolerates(BREAK_PASSED_ON, self.upstream.reply.failure is not None)

    def _error_in_success(self, error: AiError) -> Violation:
        if error.kind == AiErrorKind.UNEXPECTED_EOF:
            return NO_ENDING("The upstream's answer was whole, but a choice in the client's stream has no ending.")
        message = "The upstream answered well; the client's 200 holds an error."
        return AS_ERROR(message, received=error.message, received_at=error_event(self.client))

    def _compare_meaning(self, received: AiResponse, is_invalid: bool) -> Iterator[Violation]:
        sent, upstream, client, leg = self.sent, self.upstream, self.client, self.leg
        original = self._original()
        violations = self._compare_blocks(original, received)
        # One fault gives one finding, so a repeat of the content counts only where the first reading is right.
        if not violations and not is_invalid:
            violations = self._compare_repeats(original, received)
        yield from (quoting_blocks(violation, upstream, client) for violation in violations)
        if not client.is_finished:
            return
        if not violations:
            yield from compare_blank_arguments(sent, upstream, client, leg)
        yield from compare_stops(sent, upstream, received, client, leg)
        if owes_counts := owes_usage(self.request, upstream, client, leg):
            yield from compare_usage(sent, upstream, client, leg)
        yield from compare_identity(upstream, client)
        yield from unasked_usage(self.request, client, leg)
        yield from invented_members(self.request, upstream, client, leg)
        if not leg.is_native:
            note_other_sources(upstream, client, sent, received, leg)
        if original is not None:
            yield from compare_documented_members(upstream, client, owes_counts=owes_counts)
            if upstream.events is None and client.events is None:
                yield from compare_other_members(original, upstream, received, leg)

    def _compare_repeats(self, original: AiResponse | None, received: AiResponse) -> list[Violation]:
        repeats = (self._compare_blocks(original, reading) for reading in self.client.repeated_readings(received))
        violations = next(filter(None, repeats), [])
        if original is None or not violations:
            return violations
        upstreams = (self._compare_blocks(original, reading) for reading in self.upstream.repeated_readings(original))
        broken_upstream = {violation.rule for found in upstreams for violation in found}
        return [one for one in violations if not self.leg.tolerates(RELAYED, one.rule in broken_upstream)]

    def _original(self) -> AiResponse | None:
        """On a same-protocol route, the upstream's response with all that only its protocol has."""
        meaning = self.upstream.meaning() if self.leg.is_native else None
        return meaning if isinstance(meaning, AiResponse) else None

    def _compare_blocks(self, original: AiResponse | None, received: AiResponse) -> list[Violation]:
        if self.asked.is_compaction and not self.leg.is_native:
            return list(compare_compaction(received, self.asked.is_compaction))
        plain = without_media_links(self.sent, self._with_plain_blocks(received), self.leg)
        sent = without_invalid_output(self._with_plain_blocks(self.sent), self.upstream, plain, self.leg)
        sent = without_refusal_in_details(sent, plain, self.client, self.leg)
        at = block_pointers(self.upstream, sent.content, self.client, plain.content)
        violations = list(compare_content(sent, self.upstream, plain, at, self.leg))
        if original is None:
            violations += compare_media(sent, received, self.client, at, self.leg)
            violations += invented_blocks(self.upstream, plain, at, self.leg)
            note_dropped_blocks(sent, received, self.leg)
            violations += compare_links(self.upstream, received, at)
            # A link goes missing, or moves, with the text that it backs.
            return violations or list(compare_cited_links(sent, received, self.client, at, self.leg))
        at = block_pointers(self.upstream, original.content, self.client, received.content)
        return [*violations, *compare_vendor_blocks(original, received, at)]

    def _with_plain_blocks(self, response: AiResponse) -> AiResponse:
        return replace(response, content=list(map(self.asked.plain_block, response.content)))


def _after(client: ParsedResponse) -> str:
    return f"after event {len(client.payloads) - 1}" if client.payloads else "before its first event"


def _check_form(client: ParsedResponse, mode: Mode, path: str) -> Iterator[Violation]:
    if client.json is None:
        return
    is_stream = client.framing is not None
    if is_stream != (mode == Mode.STREAM):
        yield WRONG_MODE("The client got a stream." if is_stream else "The client asked for a stream, and got none.")
        return
    if client.framing and client.events:
        yield from check_framing_asked(client.protocol, path, client.framing, client.events)
    wanted = client.framing.content_type if client.framing else "application/json"
    if content_type(client.reply) != wanted:
        yield CONTENT_TYPE(
            f"The body is {wanted}, but its content type says otherwise.", received=content_type(client.reply)
        )


def _lacks_only_counts(response: AiResponse) -> bool:
    """Where the token counts follow the ending, a decoder takes a stream without them for one that was cut."""
    is_cut = response.error is not None and response.error.kind == AiErrorKind.UNEXPECTED_EOF
    return is_cut and response.stop_reason is not None and not response.alternatives
