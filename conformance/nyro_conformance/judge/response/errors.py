"""An upstream's failure, held against what the client was told of it."""

import re
from collections.abc import Iterator

from nyro_conformance.exchange import Failure
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.judge.response.stops import FILTERED, stop_word
from nyro_conformance.judge.validity.envelopes import FOREIGN, check_envelope
from nyro_conformance.pointers import dig, string
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiError, DecodeError, decode_error
from nyro_ir import AiErrorKind as Kind
from nyro_ir.protocol import ANTHROPIC, GEMINI, OPENAI, RESPONSES

_SOURCE = "the error kinds of the IR"
RULES = RuleSet(Side.RESPONSE, Feature.ERROR, Harm.MEANING)
AS_SUCCESS = RULES.add(
    "error.became-success", MUST, Change.CHANGED, "SDKs raise and retry by the HTTP status.", _SOURCE
)
KIND_CHANGED = RULES.add(
    "error.kind.changed",
    MUST,
    Change.CHANGED,
    "A client retries, waits or gives up by the kind of error.",
    _SOURCE,
    harm=Harm.BREAKAGE,
)
KIND_COARSENED = RULES.add(
    "error.kind.coarsened",
    SHOULD,
    Change.CHANGED,
    "An error stays as exact as the protocol can say it.",
    _SOURCE,
    harm=Harm.BREAKAGE,
)
MESSAGE_LOST = RULES.add(
    "error.message.lost",
    MUST,
    Change.LOST,
    "The caller learns what to mend in its request.",
    _SOURCE,
    harm=Harm.BREAKAGE,
)
MESSAGE_HIDDEN = RULES.add(
    "error.message.hidden",
    SHOULD,
    Change.LOST,
    "The upstream's explanation reaches the client.",
    _SOURCE,
    harm=Harm.BREAKAGE,
)
RETRY_AFTER = RULES.add(
    "error.retry-after.lost",
    SHOULD,
    Change.LOST,
    "The client learns how long to wait.",
    "the SDKs' retry logic",
    harm=Harm.BREAKAGE,
)
SWALLOWED = RULES.add(
    "error.stream.swallowed", MUST, Change.LOST, "An error in mid-stream reaches the client as an error.", _SOURCE
)
CONTRADICTED = RULES.add(
    "error.stream.contradicted", SHOULD, Change.CHANGED, "A failed stream does not also end as a success.", _SOURCE
)
CUT_HIDDEN = RULES.add(
    "error.stream.cut-hidden", MUST, Change.LOST, "A stream that was cut does not end as a success.", _SOURCE
)
CUT_UNTOLD = RULES.add(
    "error.stream.cut-untold", SHOULD, Change.LOST, "The SDKs take a stream that just stops as whole.", _SOURCE
)
ABORT_HIDDEN = RULES.add(
    "error.stream.abort-hidden", MUST, Change.LOST, "A dropped connection does not become a clean end.", _SOURCE
)

_SERVER = {Kind.SERVER_ERROR, Kind.SERVICE_UNAVAILABLE, Kind.TIMEOUT}
_COARSER = {
    Kind.CONTEXT_LENGTH_EXCEEDED: {Kind.INVALID_REQUEST},
    Kind.CONTENT_FILTERED: {Kind.INVALID_REQUEST},
    Kind.MODEL_NOT_AVAILABLE: {Kind.NOT_FOUND_ERROR},
    Kind.QUOTA_EXCEEDED: {Kind.RATE_LIMIT_ERROR},
} | dict.fromkeys(_SERVER, _SERVER)
_KIND_MEMBERS = {ANTHROPIC: "type", GEMINI: "status"}
_KIND_WORDS = {
    ANTHROPIC: {401: "authentication_error", 403: "permission_error", 404: "not_found_error", 429: "rate_limit_error"},
    GEMINI: {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"},
}
_ENVELOPE = re.compile(r"""["']error["']\s*:\s*\{""")
_CALLERS_FAULT = {Kind.INVALID_REQUEST, Kind.CONTEXT_LENGTH_EXCEEDED}
_NOT_WORDS = re.compile(r"\\+(?:u[0-9a-fA-F]{4}|U[0-9a-f]{8}|x[0-9a-f]{2}|[bfnrt])|[^A-Za-z0-9]")


def compare_http_error(message: str, upstream: ParsedResponse, client: ParsedResponse, leg: Leg) -> Iterator[Violation]:
    """`message` is the case's own. Gemini reports a blocked prompt with a 200, which counts as such an error."""
    sent = _read(upstream)
    if client.reply.is_success:
        if sent.kind != Kind.CONTENT_FILTERED or not _shows_filter(client):
            how = "Only an event in the stream tells of it." if client.ending.failed else ""
            yield AS_SUCCESS(
                f"The upstream's {sent.kind} became a success. {how}".strip(),
                sent=upstream.reply.status,
                received=client.reply.status,
            )
        return
    received = _read(client)
    relayed = {found.rule for found in upstream.error_defects()} if leg.is_native else set()
    yield from (found for found in client.error_defects() if found.rule not in relayed)
    changes = list(_compare_kinds(sent, received, leg))
    yield from changes or (_compare_words(upstream, client) if leg.is_native else _check_word(client))
    if _ENVELOPE.search(received.message) and not _ENVELOPE.search(sent.message):
        yield FOREIGN("The upstream's whole body stands in place of its message.", received=received.message)
    if not _holds(client, message) and _holds(upstream, message):
        broken = MESSAGE_LOST if sent.kind in _CALLERS_FAULT else MESSAGE_HIDDEN
        yield broken("The upstream's message is not in the error.", sent=message, received=received.message)
    if sent.retry_after is not None and not 0 <= (received.retry_after or 0) - sent.retry_after + 0.001 <= 1.001:
        yield RETRY_AFTER("The time to wait is lost or changed.", sent=sent.retry_after, received=received.retry_after)
    elif (header := upstream.reply.headers.get("retry-after")) and "retry-after" not in client.reply.headers:
        yield RETRY_AFTER("The Retry-After header is gone.", sent=header)


def compare_broken_stream(
    message: str, upstream: ParsedResponse, client: ParsedResponse, leg: Leg
) -> Iterator[Violation]:
    """The upstream's stream failed, was cut or was aborted."""
    if not client.reply.is_success:
        yield from client.error_defects()
        return
    finished, failed = client.ending if client.events is not None else (True, False)
    if client.events is None and stop_word(client) == "failed":
        return
    # OpenAI's SDK yields a Responses error event like any other, and hands over the final response.
    if failed and not (finished and leg.target == RESPONSES):
        if finished and not (leg.is_native and upstream.ending.finished):
            yield CONTRADICTED("The stream reports an error, and also ends as a success.")
        elif upstream.ending.failed and not _holds(client, message):
            yield MESSAGE_HIDDEN("The upstream's message is not in the error event.", sent=message)
        elif upstream.ending.failed:
            yield from _compare_causes(upstream, client, leg)
        return
    dropped = client.reply.failure == Failure.ABORTED and not finished
    how = "ends as a success" if finished else "just stops, with no error"
    if upstream.ending.failed:
        if dropped:
            yield MESSAGE_HIDDEN("The connection was dropped with no error event.", sent=message)
        else:
            yield SWALLOWED(f"The upstream's stream failed, and the client's answer {how}.", sent=message)
    elif upstream.reply.failure == Failure.ABORTED:
        if not dropped:
            yield ABORT_HIDDEN(f"The upstream dropped the connection, and the client's answer {how}.")
    elif finished:
        yield CUT_HIDDEN("The upstream's stream ended early, and the client's answer ends as a success.")
    elif not (dropped or leg.is_native):
        yield CUT_UNTOLD("The upstream's stream ended early, and the client's just stops, with no error.")


def is_blocked_prompt(answer: ParsedResponse) -> bool:
    return any(string(payload, "promptFeedback", "blockReason") for payload in answer.payloads)


def _shows_filter(client: ParsedResponse) -> bool:
    return is_blocked_prompt(client) or client.ending.failed or stop_word(client) in FILTERED[client.protocol]


def _read(answer: ParsedResponse) -> AiError:
    if is_blocked_prompt(answer):
        return AiError(Kind.CONTENT_FILTERED, status=400)
    status = answer.reply.status or 0
    try:
        return decode_error(answer.protocol, status, answer.reply.body, headers=answer.reply.headers)
    except DecodeError:
        return AiError(Kind.UNKNOWN, status=status)


def _compare_kinds(sent: AiError, received: AiError, leg: Leg) -> Iterator[Violation]:
    if sent.kind == received.kind:
        if sent.kind == Kind.UNKNOWN and sent.status != received.status:
            yield KIND_CHANGED("The status changed.", sent=sent.status, received=received.status)
        return
    # A kept status says all that a gateway knows without reading the message, whose wording can suggest a finer kind.
    same_status = sent.status == received.status
    if same_status and sent.kind in _COARSER.get(received.kind, ()) and received.kind not in _SERVER:
        return
    message = f"The upstream's {sent.kind} ({sent.status}) reached the client as {received.kind} ({received.status})."
    if not (same_status or received.kind in _COARSER.get(sent.kind, ())):
        yield KIND_CHANGED(message)
        return
    feature = f"error.{sent.kind}"
    if feature not in leg.receiver.carry:
        yield KIND_COARSENED(message)
    elif leg.carry(feature).owed:
        yield (KIND_CHANGED if leg.is_native or set(leg) <= set(OPENAI) else KIND_COARSENED)(message)


def _compare_causes(upstream: ParsedResponse, client: ParsedResponse, leg: Leg) -> Iterator[Violation]:
    """An error in a stream has no status, so only its own words say whether to try again."""
    sent, received = (getattr(answer.meaning(), "error", None) for answer in (upstream, client))
    if sent and received and sent.root_kind != received.root_kind:
        message = f"The {sent.root_kind} in the upstream's stream reached the client as {received.root_kind}."
        if sent.is_retryable and received.root_kind in _CALLERS_FAULT:
            yield KIND_CHANGED(message)
        elif leg.is_native:
            yield KIND_COARSENED(message)


def _check_word(client: ParsedResponse) -> Iterator[Violation]:
    """Anthropic and Gemini name the kind in the body too."""
    wanted = _KIND_WORDS.get(client.protocol, {}).get(client.reply.status or 0)
    if wanted and (word := string(client.json, "error", _KIND_MEMBERS[client.protocol])) not in ("", wanted):
        yield KIND_COARSENED(f"With the status {client.reply.status}, the error is not {wanted}.", received=word)


def _compare_words(upstream: ParsedResponse, client: ParsedResponse) -> Iterator[Violation]:
    """With nothing to translate, the words that a client's code tests for stay as they were."""
    for key in ("type", "status", "code", "param"):
        said, heard = (dig(answer.json, "error", key) for answer in (upstream, client))
        if said and heard != said and not any(check_envelope(client.protocol, client.json)):
            names_kind = key == _KIND_MEMBERS.get(client.protocol) and upstream.reply.status == client.reply.status
            yield (KIND_CHANGED if names_kind else KIND_COARSENED)(
                f"The error's {key} changed.", sent=said, received=heard
            )
            return


def _holds(answer: ParsedResponse, message: str) -> bool:
    """Gateways wrap a message, often in JSON within JSON, so only its letters and digits are compared."""
    return _NOT_WORDS.sub("", message) in _NOT_WORDS.sub("", answer.reply.body.decode("utf-8", "replace"))
