"""An upstream's stream that failed, was cut or was aborted, held against how the client's response ends."""

from collections.abc import Iterator
from http import HTTPStatus

from nyro_conformance.exchange import REFUSAL_HEADER
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import ERROR_WRAPPING
from nyro_conformance.judge.response import sources
from nyro_conformance.judge.response.errors import (
    CALLERS_FAULT,
    KIND_CHANGED,
    KIND_COARSENED,
    LASTING,
    MESSAGE_HIDDEN,
    holds_message,
    in_words,
)
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.judge.response.tracing import error_event, error_payload
from nyro_conformance.pointers import string
from nyro_conformance.rules import ABSENT, MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiError, AiErrorKind, AiResponse

RULES = RuleSet(Side.RESPONSE, Feature.ERROR, Harm.MEANING)
SWALLOWED = RULES.add(
    "error.stream.swallowed",
    MUST,
    Change.LOST,
    "An error in mid-stream reaches the client as an error.",
    sources.STREAM_ERROR,
    title="An error in mid-stream never reaches the client",
)
CONTRADICTED = RULES.add(
    "error.stream.contradicted",
    SHOULD,
    Change.CHANGED,
    "A failed stream does not also end as a success.",
    sources.STREAM_ERROR,
    title="A failed stream also ends as a success",
)
CUT_HIDDEN = RULES.add(
    "error.stream.cut-hidden",
    MUST,
    Change.LOST,
    "A stream that was cut does not end as a success.",
    sources.ENDING,
    title="A stream that was cut ends as a success",
)
CUT_UNTOLD = RULES.add(
    "error.stream.cut-untold",
    SHOULD,
    Change.LOST,
    "The SDKs take a stream that just stops as whole.",
    sources.ENDING,
    title="A stream that was cut just stops, with no error",
)
ABORT_HIDDEN = RULES.add(
    "error.stream.abort-hidden",
    MUST,
    Change.LOST,
    "A dropped connection does not become a clean end.",
    sources.HTTP_MESSAGE,
    title="A dropped connection becomes a clean end of the stream",
)
CORRUPTION_HIDDEN = RULES.add(
    "error.stream.corruption-hidden",
    MUST,
    Change.LOST,
    "A frame that fails its checksum is an error, since a part of the answer was in it.",
    "ChecksumMismatch in botocore",
    title="A corrupt frame is skipped, and the client is told of no error",
)
DROPPED = RULES.add(
    "error.stream.dropped",
    MUST,
    Change.LOST,
    "An error that no retry can mend does not become a dropped connection, which clients retry.",
    sources.STREAM_ERROR,
    title="An error in mid-stream becomes a dropped connection",
    harm=Harm.BREAKAGE,
)
UNCLOSED = RULES.add(
    "error.stream.unclosed",
    SHOULD,
    Change.LOST,
    "An error that no retry can mend is also in the event that closes the stream. Codex reads few errors elsewhere.",
    "process_responses_event in Codex; runs of Codex 0.177.3",
    title="A failed stream lacks its closing event, so Codex retries and shows no reason",
    harm=Harm.BREAKAGE,
)
BREAK_PASSED_ON = RULES.tolerance(
    "break-passed-on",
    "When the upstream breaks off, the gateway may fail or drop the connection, and a relayed stream may just stop.",
)
RAISED = RULES.tolerance(
    "error-raised",
    "A library may raise a stream's error to its caller in the upstream's words, and write no event.",
)
_AS_CALLERS_FAULT = "break-as-400", "A stream that failed at the upstream is blamed on the client's request"


def compare_broken_stream(
    message: str, upstream: ParsedResponse, client: ParsedResponse, leg: Leg
) -> Iterator[Violation]:
    """`message` is that of the case's error, if it has one."""
    if not client.reply.is_success:
        yield from client.error_defects()
        yield from _check_status(upstream, client)
    elif sdk_raises(client):
        for violation in _compare_error_events(message, upstream, client, leg):
            yield violation._replace(
                sent=error_payload(upstream) if upstream.ending.failed else ABSENT,
                received=error_payload(client),
                sent_at=error_event(upstream),
                received_at=error_event(client),
            )
    elif leg.tolerates(RAISED, message and message in client.reply.headers.get(REFUSAL_HEADER, "")):
        return
    elif client.events is not None or not client.has_failure_word:
        for violation in _check_untold_failure(message, upstream, client, leg):
            yield violation._replace(
                received=client.stop_word or ABSENT,
                sent_at=error_event(upstream),
                received_at=client.places.of(client.stop_word),
            )


def _check_status(upstream: ParsedResponse, client: ParsedResponse) -> Iterator[Violation]:
    """A gateway that has written nothing yet may turn a failure into a status. The SDKs retry a 5xx and no 400."""
    sent, status = _failure(upstream), client.reply.status or 0
    message = f"{_told(upstream, sent)}, and the client got the status {status}."
    payload = error_payload(upstream) if upstream.ending.failed else ABSENT
    changed = KIND_CHANGED(message, sent=payload, received=status, sent_at=error_event(upstream))
    if sent.root_kind in LASTING and status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        yield changed.about("event-as-5xx", "An error event that no retry can mend reaches the client as a 5xx")
    elif sent.is_retryable and status == HTTPStatus.BAD_REQUEST:
        yield changed.about(*_AS_CALLERS_FAULT)


def _failure(upstream: ParsedResponse) -> AiError:
    stated = _error(upstream) if upstream.ending.failed else AiError(AiErrorKind.UNEXPECTED_EOF)
    return stated or AiError(AiErrorKind.UNKNOWN)


def _told(upstream: ParsedResponse, failure: AiError) -> str:
    if upstream.ending.failed:
        return f"The upstream's error event is of {in_words(failure.root_kind)}"
    return "The upstream's stream broke off"


def sdk_raises(client: ParsedResponse) -> bool:
    is_hidden_by_ending = client.ending.finished and not client.facts.errors.sdk_raises_at_error_event
    return client.ending.failed and not is_hidden_by_ending


def _compare_error_events(
    message: str, upstream: ParsedResponse, client: ParsedResponse, leg: Leg
) -> Iterator[Violation]:
    if client.ending.finished and not (leg.is_native and upstream.ending.finished):
        yield CONTRADICTED(f"The client's stream reports an error, and also {_ending(client)}.")
        return
    sent, received = _failure(upstream), _error(client)
    if received is not None and (changed := _compare_causes(upstream, client, sent, received, leg)):
        yield changed
    # Without that event the agent takes the stream for one that was cut, which is right for a passing failure.
    missing = _missing_closing_event(client)
    if missing and sent.root_kind in LASTING and not (leg.is_native and _missing_closing_event(upstream)):
        yield UNCLOSED(f"{_told(upstream, sent)}, and the client's stream has no {missing}.")
    if upstream.ending.failed and not holds_message(client, message):
        yield MESSAGE_HIDDEN("The upstream's message is not in the error event.")
    elif upstream.ending.failed and received is not None:
        leg.tolerates(ERROR_WRAPPING, received.message != sent.message)


def _compare_causes(
    upstream: ParsedResponse, client: ParsedResponse, sent: AiError, received: AiError, leg: Leg
) -> Violation | None:
    """An error in a stream has no status, so only its own words say whether to try again."""
    if sent.root_kind == received.root_kind:
        return None
    message = f"{_told(upstream, sent)}, and the client's error event is of {in_words(received.root_kind)}."
    if sent.is_retryable and received.root_kind in CALLERS_FAULT:
        changed = KIND_CHANGED(message)
        return changed if upstream.ending.failed else changed.about(*_AS_CALLERS_FAULT)
    if sent.root_kind in _lasting_with_a_word(client) and received.is_retryable:
        title = "An error event that no retry can mend reaches the client as one to retry"
        return KIND_CHANGED(message).about("event-as-retryable", title)
    return KIND_COARSENED(message) if leg.is_native and upstream.ending.failed else None


def _lasting_with_a_word(client: ParsedResponse) -> set[AiErrorKind]:
    """A closing event has a fixed list of codes, in which none is for a key that was refused."""
    closing = client.facts.errors.closing_event
    is_only_there = closing is not None and string(error_payload(client), "type") == closing.type
    return CALLERS_FAULT if is_only_there else LASTING


def _missing_closing_event(response: ParsedResponse) -> str | None:
    closing = response.facts.errors.closing_event
    if closing is None or any(map(closing.is_read_without_it, response.payloads)):
        return None
    return None if any(event.type == closing.type for event in response.events or []) else closing.type


def _ending(client: ParsedResponse) -> str:
    if not client.is_finished:
        return "just stops, with no error"
    if not client.stop_word:
        return "has the ending of a whole one"
    return f"ends with the stop reason {client.stop_word!r}, which no SDK takes for an error"


def _error(response: ParsedResponse) -> AiError | None:
    meaning = response.meaning()
    return meaning.error if isinstance(meaning, AiResponse) else None


def _check_untold_failure(
    message: str, upstream: ParsedResponse, client: ParsedResponse, leg: Leg
) -> Iterator[Violation]:
    """The client's response has no error that its SDK would raise."""
    is_dropped = client.is_aborted and not client.is_finished
    how = _ending(client)
    sent = _failure(upstream)
    if is_dropped and sent.root_kind in LASTING:
        yield DROPPED(f"{_told(upstream, sent)}, and the client's stream broke off with no error event.", sent=message)
    elif upstream.ending.failed and is_dropped:
        yield MESSAGE_HIDDEN("The client's stream broke off with no error event.", sent=message)
    elif upstream.ending.failed:
        yield SWALLOWED(f"The upstream's stream failed, and the client's answer {how}.", sent=message)
    elif leg.tolerates(BREAK_PASSED_ON, is_dropped):
        return
    elif upstream.is_corrupt:
        if not leg.tolerates(BREAK_PASSED_ON, client.is_corrupt):
            yield CORRUPTION_HIDDEN(f"A frame of the upstream's stream is corrupt, and the client's answer {how}.")
    elif upstream.is_aborted:
        yield ABORT_HIDDEN(f"The upstream's stream broke off, and the client's answer {how}.")
    elif client.is_finished:
        yield CUT_HIDDEN(f"The upstream's stream ended early, and the client's answer {how}.")
    elif not leg.tolerates(BREAK_PASSED_ON, leg.is_native):
        yield CUT_UNTOLD("The upstream's stream ended early, and the client's just stops, with no error.")
