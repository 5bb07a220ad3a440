"""An upstream's body that has a good status and no answer, held against what the client was told."""

from collections.abc import Iterator

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.response.broken_streams import BREAK_PASSED_ON, sdk_raises
from nyro_conformance.judge.response.defects import RELAYED
from nyro_conformance.judge.response.errors import AS_SUCCESS, MESSAGE_HIDDEN, holds_message
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.pointers import dig
from nyro_conformance.rules import Violation

_QUOTED_BYTES = 400


def compare_failed_body(
    message: str, upstream: ParsedResponse, client: ParsedResponse, leg: Leg
) -> Iterator[Violation]:
    """`message` is the case's own."""
    if leg.tolerates(RELAYED, leg.is_native and client.reply.is_success and _is_relayed(upstream, client)):
        return
    if leg.tolerates(BREAK_PASSED_ON, client.is_aborted and not client.is_finished):
        return
    is_error = upstream.json is not None
    if not client.reply.is_success:
        yield from client.error_defects()
    elif not (sdk_raises(client) or (client.events is None and client.has_failure_word)):
        what = "an error" if is_error else "no JSON"
        violation = AS_SUCCESS(
            f"The upstream's 200 holds {what}, and the client got a 200 at which its SDK raises no error.",
            sent=upstream.json or _start(upstream),
            received=client.stop_word or _start(client),
            received_at=client.places.of(client.stop_word),
        )
        yield violation.about("in-200", "An upstream's 200 that holds no answer reaches the client as a success")
        return
    if is_error and not holds_message(client, message):
        yield MESSAGE_HIDDEN("The upstream's message is not in the error.", sent=message)


def _is_relayed(upstream: ParsedResponse, client: ParsedResponse) -> bool:
    if upstream.json is None:
        return upstream.reply.body.strip() in client.reply.body
    return bool(dig(client.json, "error"))


def _start(response: ParsedResponse) -> str:
    return response.reply.body[:_QUOTED_BYTES].decode("utf-8", "replace")
