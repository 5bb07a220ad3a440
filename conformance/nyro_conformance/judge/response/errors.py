"""An upstream's HTTP error, held against what the client was told of it."""

import re
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any

from nyro_conformance.exchange import Failure
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import ERROR_WRAPPING
from nyro_conformance.judge.response import sources
from nyro_conformance.judge.response.defects import gateway_error_defects
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.judge.response.tracing import error_event, error_payload
from nyro_conformance.judge.validity.envelopes import FOREIGN, check_envelope
from nyro_conformance.pointers import nodes
from nyro_conformance.protocols.facts.responses import Located
from nyro_conformance.rules import ABSENT, MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiError, DecodeError, StopReason, decode_error
from nyro_ir import AiErrorKind as Kind

SOURCE = sources.ERROR
RULES = RuleSet(Side.RESPONSE, Feature.ERROR, Harm.MEANING)
AS_SUCCESS = RULES.add(
    "error.became-success",
    MUST,
    Change.CHANGED,
    "SDKs raise and retry by the HTTP status.",
    SOURCE,
    title="An upstream error reaches the client as a success",
)
KIND_CHANGED = RULES.add(
    "error.kind.changed",
    MUST,
    Change.CHANGED,
    "A client retries, waits or gives up by the kind of error.",
    SOURCE,
    title="An upstream error reaches the client as another kind of error",
    harm=Harm.BREAKAGE,
)
KIND_COARSENED = RULES.add(
    "error.kind.coarsened",
    SHOULD,
    Change.CHANGED,
    "An error stays as exact as the protocol can say it.",
    SOURCE,
    title="An upstream error loses its exact kind",
    harm=Harm.BREAKAGE,
)
MESSAGE_LOST = RULES.add(
    "error.message.lost",
    MUST,
    Change.LOST,
    "The caller learns what to mend in its request.",
    SOURCE,
    title="The upstream's message about a bad request is lost",
    harm=Harm.BREAKAGE,
)
MESSAGE_HIDDEN = RULES.add(
    "error.message.hidden",
    SHOULD,
    Change.LOST,
    "The upstream's explanation reaches the client.",
    SOURCE,
    title="The upstream's error message is hidden",
    harm=Harm.BREAKAGE,
)
RETRY_AFTER = RULES.add(
    "error.retry-after.lost",
    SHOULD,
    Change.LOST,
    "The client learns how long to wait.",
    sources.RETRY,
    title="Retry-After never reaches the client",
    harm=Harm.BREAKAGE,
)
FILTER_AS_STOP = RULES.tolerance(
    "filter-as-stop", "A filtered prompt may be told by a stop reason or an error event, in place of a status."
)
KIND_FROM_WORDING = RULES.tolerance(
    "kind-from-wording", "With its status kept, an error may read as a finer kind because of its message."
)
ROUNDED_WAIT = RULES.tolerance(
    "rounded-retry-after", "The time to wait may be rounded up: Retry-After has no fractions."
)

CALLERS_FAULT = {Kind.INVALID_REQUEST, Kind.CONTEXT_LENGTH_EXCEEDED}
LASTING = {*CALLERS_FAULT, Kind.AUTHENTICATION_ERROR, Kind.AUTHORIZATION_ERROR}
"""The same request will fail in the same way again."""
_SERVERS_FAULT = {Kind.SERVER_ERROR, Kind.SERVICE_UNAVAILABLE, Kind.TIMEOUT}
_COARSER = {
    Kind.CONTEXT_LENGTH_EXCEEDED: Kind.INVALID_REQUEST,
    Kind.CONTENT_FILTERED: Kind.INVALID_REQUEST,
    Kind.MODEL_NOT_AVAILABLE: Kind.NOT_FOUND_ERROR,
    Kind.QUOTA_EXCEEDED: Kind.RATE_LIMIT_ERROR,
}
_NOT_WORDS = re.compile(r"\\+(?:u[0-9a-fA-F]{4}|U[0-9a-f]{8}|x[0-9a-f]{2}|[bfnrt])|[^A-Za-z0-9]")
"""Escapes, at any depth of quoting, and all else that is no letter or digit."""
_MILLISECOND = 0.001


def compare_http_error(message: str, upstream: ParsedResponse, client: ParsedResponse, leg: Leg) -> Iterator[Violation]:
    """`message` is the case's own. A prompt that is blocked with a good status counts as such an error."""
    sent = read_error(upstream)
    if client.reply.is_success:
        yield from _check_success(sent, upstream, client, leg)
        return
    received = read_error(client)
    yield from gateway_error_defects(upstream, client, leg)
    if changed := _compare_kinds(sent, received, _statuses(upstream, client), leg):
        sent_at, received_at = upstream.places.around(sent.message), client.places.around(received.message)
        yield changed._replace(
            sent=_quoted(upstream, sent_at),
            received=_quoted(client, received_at),
            sent_at=sent_at,
            received_at=received_at,
        )
    elif leg.is_native:
        yield from _compare_labels(upstream, client)
    else:
        yield from _check_kind_label(client)
    yield from _compare_messages(message, sent, upstream, received, client, leg)
    yield from _compare_waits(sent, upstream, received, client, leg)


def holds_message(response: ParsedResponse, message: str) -> bool:
    """Gateways wrap a message, often in JSON within JSON, so only its letters and digits are compared."""
    return _NOT_WORDS.sub("", message) in _NOT_WORDS.sub("", response.reply.body.decode("utf-8", "replace"))


def in_words(kind: Kind) -> str:
    """Our name for a kind, which is not on the wire and so is never quoted."""
    return "no known kind" if kind == Kind.UNKNOWN else f"the kind {kind.replace('_', ' ')}"


def is_rounded_up(sent: float, received: float) -> bool:
    """By a second at most. A header in milliseconds may also have rounded it down."""
    return sent - _MILLISECOND <= received <= sent + 1


def _quoted(response: ParsedResponse, pointer: str | None) -> Any:
    """The object that holds the error's message, or else the whole body."""
    return dict(nodes(response.json)).get(pointer or "") or response.reply.body.decode("utf-8", "replace")


def read_error(response: ParsedResponse) -> AiError:
    if response.is_blocked_prompt:
        return AiError(Kind.CONTENT_FILTERED, status=400)
    status = response.reply.status or 0
    # The message can be traced to its place only if it is decoded from the parsed body.
    body = response.json if type(response.json) in (dict, list) else response.reply.body
    try:
        return decode_error(response.protocol, status, body, headers=response.reply.headers)
    except DecodeError:
        return AiError(Kind.UNKNOWN, status=status)


def _check_success(sent: AiError, upstream: ParsedResponse, client: ParsedResponse, leg: Leg) -> Iterator[Violation]:
    if sent.kind == Kind.CONTENT_FILTERED:
        has_filter_word = client.stop_word in client.facts.stops.words[StopReason.CONTENT_FILTER]
        if client.is_blocked_prompt or leg.tolerates(FILTER_AS_STOP, has_filter_word or client.ending.failed):
            return
    what = "blocked the prompt" if upstream.is_blocked_prompt else f"failed with the status {upstream.reply.status}"
    sent_at = upstream.places.around(sent.message)
    is_dropped = client.reply.failure == Failure.ABORTED and not client.ending.failed
    if is_dropped:
        how, received, received_at = "only a dropped connection tells of the error", ABSENT, None
    elif client.ending.failed:
        how, received, received_at = "only an event tells of the error", error_payload(client), error_event(client)
    elif type(client.json) is dict and client.json.get("error"):
        how, received, received_at = "only the body tells of the error", client.json["error"], "/error"
    else:
        how, received_at = "nothing tells of an error", client.places.of(client.stop_word)
        received = client.stop_word or _quoted(client, None)
    violation = AS_SUCCESS(
        f"The upstream {what}, but the client got the status {client.reply.status}, and {how}.",
        sent=_quoted(upstream, sent_at),
        received=received,
        sent_at=sent_at,
        received_at=received_at,
    )
    title = "An upstream error reaches the client as a 200 and a dropped connection"
    yield violation.about("dropped-connection", title) if is_dropped else violation


def _statuses(upstream: ParsedResponse, client: ParsedResponse) -> str:
    """They are read from the wire, since the decoders give a status of their own to an error in a 200."""
    sent, received = upstream.reply.status, client.reply.status
    return f"Both have the status {sent}" if sent == received else f"The status {sent} became {received}"


def _compare_kinds(sent: AiError, received: AiError, statuses: str, leg: Leg) -> Violation | None:
    same_status = sent.status == received.status
    if sent.kind == received.kind:
        if (sent.kind == Kind.UNKNOWN and not same_status) or _blames_the_server(sent, received):
            return _with_status(
                f"The upstream's status {sent.status} reached the client as {received.status}.", received
            )
        return None
    # The status is all that a gateway knows without reading the message.
    if leg.tolerates(KIND_FROM_WORDING, same_status and _COARSER.get(received.kind) == sent.kind):
        return None
    message = (
        f"The upstream's error is of {in_words(sent.kind)}, and the client's of {in_words(received.kind)}. {statuses}."
    )
    is_coarser = received.kind == _COARSER.get(sent.kind) or {sent.kind, received.kind} <= _SERVERS_FAULT
    if not (same_status or is_coarser):
        return _with_status(message, received)
    feature = f"error.{sent.kind}"
    if feature not in leg.receiver.carry:
        return KIND_COARSENED(message)
    needs_no_translation = leg.is_native or all(end.responses.errors.has_codes_for_fine_kinds for end in leg.ends)
    rule = KIND_CHANGED if needs_no_translation else KIND_COARSENED
    return next(leg.missed(feature, rule(message)), None)


def _blames_the_server(sent: AiError, received: AiError) -> bool:
    """The SDKs choose what to raise, and whether to try again, by the status and not by the code in the body."""
    is_callers = sent.kind != Kind.TIMEOUT and 400 <= (sent.status or 0) < HTTPStatus.INTERNAL_SERVER_ERROR
    return is_callers and (received.status or 0) >= HTTPStatus.INTERNAL_SERVER_ERROR


def _with_status(message: str, received: AiError) -> Violation:
    title = f"Upstream errors of another kind reach the client with the status {received.status}"
    return KIND_CHANGED(message).about(f"as-{received.status}", title)


def _labels(response: ParsedResponse) -> Mapping[str, Located]:
    return response.facts.errors.labels(response.reply.headers, response.json)


def _check_kind_label(client: ParsedResponse) -> Iterator[Violation]:
    facts, status = client.facts.errors, client.reply.status or 0
    if facts.kind_label is None:
        return
    wanted = facts.kind_words.get(status)
    word, pointer = _labels(client)[facts.kind_label]
    # In the body, a label that is missing or is no string is a fault of the envelope.
    if not word and pointer is None:
        yield KIND_COARSENED(f"The error has no {facts.kind_label}, by which the SDK chooses what to raise.")
    elif wanted and type(word) is str and word not in ("", wanted):
        message = f"With the status {status}, the error is not {wanted}."
        yield KIND_COARSENED(message, received=word, received_at=pointer)


def _compare_labels(upstream: ParsedResponse, client: ParsedResponse) -> Iterator[Violation]:
    """With nothing to translate, the values that a client's code tests for stay as they were."""
    if any(check_envelope(client.protocol, client.json)):
        return
    received_labels = _labels(client)
    for name, sent in _labels(upstream).items():
        received = received_labels[name]
        if sent.value and received.value != sent.value:
            changes_kind = name == client.facts.errors.kind_label and upstream.reply.status == client.reply.status
            rule = KIND_CHANGED if changes_kind else KIND_COARSENED
            yield rule(
                f"The error's {name} was {'dropped' if received.value is None else 'changed'}.",
                sent=sent.value,
                received=received.value,
                sent_at=sent.pointer,
                received_at=None if received.value is None else received.pointer,
            )
            return


def _compare_messages(
    message: str, sent: AiError, upstream: ParsedResponse, received: AiError, client: ParsedResponse, leg: Leg
) -> Iterator[Violation]:
    envelope_start = upstream.facts.errors.envelope_start
    if envelope_start.search(received.message) and not envelope_start.search(sent.message):
        yield FOREIGN(
            "The upstream's whole body stands in place of its message.",
            received=received.message,
            received_at=client.places.of(received.message),
        )
    # A blocked prompt has no place for the case's message.
    if not holds_message(upstream, message):
        return
    if holds_message(client, message):
        leg.tolerates(ERROR_WRAPPING, message and received.message != sent.message)
        return
    status_says_all = sent.status == received.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
    rule = MESSAGE_LOST if sent.kind in CALLERS_FAULT and not status_says_all else MESSAGE_HIDDEN
    yield rule(
        "The upstream's message is not in the error.",
        sent=message,
        received=received.message,
        sent_at=upstream.places.of(sent.message),
        received_at=client.places.of(received.message),
    )


def _compare_waits(
    sent: AiError, upstream: ParsedResponse, received: AiError, client: ParsedResponse, leg: Leg
) -> Iterator[Violation]:
    if sent.retry_after is not None and not _is_same_wait(sent.retry_after, received.retry_after or 0, leg):
        told = "was not told" if received.retry_after is None else f"was told {received.retry_after:g} s"
        message = f"The upstream asked for a wait of {sent.retry_after:g} s, and the client {told}."
        yield RETRY_AFTER(message, sent=_wait_headers(upstream) or ABSENT, received=_wait_headers(client) or ABSENT)
    elif (header := upstream.reply.headers.get("retry-after")) and "retry-after" not in client.reply.headers:
        yield RETRY_AFTER("The Retry-After header is gone.", sent=header)


def _wait_headers(response: ParsedResponse) -> dict[str, str]:
    return {name: value for name, value in response.reply.headers.items() if name.startswith("retry-after")}


def _is_same_wait(sent: float, received: float, leg: Leg) -> bool:
    return sent == received or leg.tolerates(ROUNDED_WAIT, is_rounded_up(sent, received))
