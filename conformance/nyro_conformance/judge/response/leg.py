"""The answer leg: what the client got, held against what the upstream answered."""

from collections.abc import Iterator
from itertools import chain

from nyro_conformance.corpus.case import Check
from nyro_conformance.exchange import Exchange, Failure
from nyro_conformance.judge.carry import Ledger, Leg
from nyro_conformance.judge.response import errors
from nyro_conformance.judge.response.content import (
    CALLS,
    compare_content,
    compare_links,
    compare_own_blocks,
    compare_partial_text,
)
from nyro_conformance.judge.response.expected import expected_response
from nyro_conformance.judge.response.fields import compare_own_members, compare_unknown_members
from nyro_conformance.judge.response.reading import ParsedResponse, blank_arguments, content_type
from nyro_conformance.judge.response.stops import compare_stops, stop_word
from nyro_conformance.judge.response.usage import compare_usage
from nyro_conformance.judge.validity.defects import answer_defects, stream_defects
from nyro_conformance.judge.validity.streams import NOT_JSON
from nyro_conformance.routes import Mode
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiErrorKind, AiResponse, DecodeError, StopReason
from nyro_ir.protocol import RESPONSES

_SOURCE = "the official SDKs"
RULES = RuleSet(Side.RESPONSE, Feature.TRANSPORT, Harm.BREAKAGE)
UNREADABLE = RULES.add(
    "response.unreadable",
    MUST,
    Change.INVALID,
    "What the client gets is an answer in its protocol.",
    _SOURCE,
    feature=Feature.MESSAGE,
)
WRONG_MODE = RULES.add(
    "response.mode.changed", MUST, Change.CHANGED, "The answer is a stream if, and only if, one was asked for.", _SOURCE
)
CONTENT_TYPE = RULES.add(
    "response.content-type", SHOULD, Change.INVALID, "The content type says what the body is.", _SOURCE
)
AS_ERROR = RULES.add(
    "response.became-error",
    MUST,
    Change.FAILED,
    "A good answer reaches the client as one.",
    _SOURCE,
    feature=Feature.MESSAGE,
)
NO_ENDING = RULES.add(
    "stream.ending.missing",
    MUST,
    Change.LOST,
    "A whole answer has its protocol's ending.",
    _SOURCE,
    feature=Feature.STREAM,
)
DROPPED = RULES.add(
    "gateway.disconnected",
    MUST,
    Change.FAILED,
    "The gateway finishes the HTTP message that it began.",
    "HTTP",
    side=Side.SERVER,
)


def judge_response(
    check: Check, exchange: Exchange, upstream: ParsedResponse, client: ParsedResponse, ledger: Ledger
) -> Iterator[Violation]:
    sent, mode = expected_response(check.golden.case, exchange, upstream, client), check.mode
    leg = Leg(upstream.protocol, client.protocol, ledger)
    message = sent.error.message if sent.error else ""
    if client.reply.failure == Failure.ABORTED and client.events is None:
        if upstream.reply.failure is None and (upstream.events is None or upstream.ending.finished):
            yield DROPPED("The gateway dropped the connection.")
        return
    if not upstream.reply.is_success or errors.is_blocked_prompt(upstream):
        found = list(errors.compare_http_error(message, upstream, client, leg))
        is_relayed = leg.is_native and upstream.reply.is_success and client.reply.is_success
        yield from found or (compare_own_members(upstream, client) if is_relayed else ())
        return
    invalid = list(_own_defects(upstream, client)) if client.reply.is_success else []
    yield from invalid
    if upstream.events is not None and (upstream.ending.failed or not upstream.ending.finished):
        found = list(errors.compare_broken_stream(message, upstream, client, leg))
        yield from found
        if not found and client.events and isinstance(received := client.meaning(), AiResponse):
            yield from compare_partial_text(sent, received)
    elif sent.stop_reason == StopReason.OTHER and not leg.is_native and _has_failed(client):
        return  # An end that the client's protocol has no word for, such as a malformed call, may be told as an error.
    elif not client.reply.is_success or client.ending.failed:
        if upstream.reply.failure is None:
            told = client.payloads[-1] or client.reply.body.decode("utf-8", "replace")
            yield AS_ERROR(
                f"The upstream answered well; the client got an error ({client.reply.status}).", received=told
            )
    else:
        yield from _check_form(client, mode)
        yield from _compare_success(sent, upstream, client, any(found.rule.level == MUST for found in invalid))


def _has_failed(client: ParsedResponse) -> bool:
    return not client.reply.is_success or client.ending.failed or stop_word(client) == "failed"


def _own_defects(upstream: ParsedResponse, client: ParsedResponse) -> Iterator[Violation]:
    """A defect that the gateway only relayed is not its own."""
    defects = _defects(client)
    relayed = {found.rule for found in _defects(upstream)} if defects and upstream.protocol == client.protocol else ()
    return (found for found in defects if found.rule not in relayed and not _is_cut_event(found, upstream))


def _is_cut_event(found: Violation, upstream: ParsedResponse) -> bool:
    """What was left of the event in which the upstream was cut. Passed on, it makes the client's SDK raise."""
    last = upstream.events[-1] if upstream.events and found.rule is NOT_JSON else None
    return last is not None and last.unterminated and found.received == last.data.decode("utf-8", "replace")


def _defects(answer: ParsedResponse) -> list[Violation]:
    if answer.events is not None:
        return stream_defects(answer.protocol, answer.events, snapshot=answer.snapshot)
    return [] if answer.json is None else answer_defects(answer.protocol, answer.json, snapshot=answer.snapshot)


def _check_form(client: ParsedResponse, mode: Mode) -> Iterator[Violation]:
    streamed = client.events is not None
    if client.json is None:
        return
    if streamed != (mode == Mode.STREAM):
        yield WRONG_MODE("The client got a stream." if streamed else "The client asked for a stream, and got none.")
        return
    is_sse = streamed and not client.reply.body.lstrip().startswith(b"[")
    wanted = "text/event-stream" if is_sse else "application/json"
    if content_type(client.reply) != wanted:
        yield CONTENT_TYPE(f"The content type is not {wanted}.", received=content_type(client.reply))


def _compare_success(
    sent: AiResponse, upstream: ParsedResponse, client: ParsedResponse, explained: bool
) -> Iterator[Violation]:
    """`explained` says that a finding already tells why the answer may be unreadable."""
    leg = Leg(upstream.protocol, client.protocol)
    received = client.meaning()
    whole = client.events is None or client.ending.finished
    if client.reply.failure == Failure.ABORTED and upstream.reply.failure is None:
        yield DROPPED("The gateway dropped the connection in place of ending the stream.")
    elif not whole:
        yield NO_ENDING("The upstream's answer was whole, but the client's stream has no ending.")
    if isinstance(received, DecodeError):
        if not explained:
            yield UNREADABLE(f"The answer is not valid {leg.target}: {received}")
        return
    if whole and received.error is not None:
        if received.error.kind == AiErrorKind.UNEXPECTED_EOF:
            yield NO_ENDING("The upstream's answer was whole, but a choice in the client's stream has no ending.")
        else:
            told = received.error.message
            yield AS_ERROR("The upstream answered well; the client's 200 holds an error.", received=told)
        return
    original = upstream.meaning() if leg.is_native else None
    # One fault gives one finding, so a second reading counts only where the first is right.
    for reading in chain([received], () if explained else client.repeated_readings(received)):
        found = list(compare_content(sent, reading, leg))
        found += (
            compare_own_blocks(original, reading)
            if isinstance(original, AiResponse)
            else compare_links(upstream.json, reading)
        )
        yield from found
        if found:
            break
    if not whole:
        return
    if not found and sent.stop_reason != StopReason.MAX_TOKENS and blank_arguments(client) > blank_arguments(upstream):
        yield CALLS.arguments("A call's arguments are an empty string, which is not JSON.", sent={}, received="")
    yield from compare_stops(sent, upstream, received, client, leg)
    yield from compare_usage(sent, upstream, client, leg)
    if isinstance(original, AiResponse):
        yield from compare_own_members(upstream, client)
        # A Responses answer repeats its request, which a gateway may have changed for its own reasons.
        if upstream.events is None and client.events is None and leg.target != RESPONSES:
            yield from compare_unknown_members(original, received)
