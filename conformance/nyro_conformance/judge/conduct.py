"""How a gateway behaves as a server: what it holds back, what it lets go of, and whether callers are kept apart."""

import re
from collections.abc import Iterator
from typing import Any

from nyro_conformance.corpus.case import Case
from nyro_conformance.exchange import Exchange, Failure, UpstreamCall, nonces_in
from nyro_conformance.judge.request.conversation import Item
from nyro_conformance.judge.request.views import RequestView, read_request
from nyro_conformance.judge.response.leg import DROPPED
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.content import ToolUse
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import MAX_BYTES, dumps_text
from nyro_ir.request import ToolSpec

RULES = RuleSet(Side.SERVER, Feature.TRANSPORT, Harm.BREAKAGE)
TIMED_OUT = RULES.add(
    "gateway.timeout",
    MUST,
    Change.FAILED,
    "The gateway answers once its upstream has.",
    "the target's timeout",
    title="The gateway does not answer, though its upstream has",
)
UNDELIVERABLE = RULES.add(
    "gateway.body.unusable",
    MUST,
    Change.INVALID,
    "A body is in its stated encoding, and has an end.",
    "HTTP",
    title="The response cannot be decoded, or has no end",
)
CONVERTER_BROKEN = RULES.add(
    "converter.broken",
    MUST,
    Change.FAILED,
    "A converter converts or refuses each message. It does not die, hang, or write anything else.",
    "the line protocol of converters",
    title="The converter dies, hangs or writes rubbish",
)
REPEATED = RULES.add(
    "gateway.repeated",
    SHOULD,
    Change.INVENTED,
    "A request that succeeded is not sent, and paid for, again.",
    "RFC 9110, 9.2.2: a proxy does not repeat a request that is not idempotent",
    title="A request that succeeded is sent upstream again",
    harm=Harm.COST,
)
CROSSED = RULES.add(
    "gateway.callers-crossed",
    MUST,
    Change.LEAKED,
    "One caller's words never reach another's prompt or answer.",
    "HTTP",
    title="One caller's words reach another caller",
    feature=Feature.MESSAGE,
    harm=Harm.MEANING,
)
INCONSISTENT = RULES.add(
    "gateway.inconsistent",
    MUST,
    Change.CHANGED,
    "A request is passed on every time, whatever else is in flight.",
    "HTTP",
    title="A request is passed on only some of the time",
    feature=Feature.MESSAGE,
    harm=Harm.MEANING,
)
BUFFERED = RULES.add(
    "gateway.buffered",
    SHOULD,
    Change.FAILED,
    "Text is passed on while the upstream is still streaming.",
    "HTTP",
    title="A stream is held back until the upstream has finished",
)
LEFT_OPEN = RULES.add(
    "gateway.hang-up-ignored",
    SHOULD,
    Change.LOST,
    "When the client hangs up the upstream is let go, and stops billing.",
    "HTTP",
    title="The upstream keeps generating after the client has hung up",
    harm=Harm.COST,
)
UNSTABLE = RULES.add(
    "request.prefix.unstable",
    SHOULD,
    Change.CHANGED,
    "The same history gives the same prompt, or the vendor's cache never hits.",
    "the vendors' guides to prompt caching",
    title="The same history gives another prompt each time, so the cache never hits",
    side=Side.REQUEST,
    feature=Feature.CACHE,
    harm=Harm.COST,
)
MISREAD = RULES.add(
    "response.quirk.misread",
    SHOULD,
    Change.CHANGED,
    "A harmless quirk of a compatible server changes nothing for the client.",
    "the same check without the quirk",
    title="A harmless quirk of a compatible server damages the response",
    side=Side.RESPONSE,
    feature=Feature.MESSAGE,
)
_TELLING_LINE = re.compile(r"^[\w.]*(?:Error|Exception)\b|\bpanic")
TIMING = frozenset({TIMED_OUT.id, REPEATED.id, BUFFERED.id, LEFT_OPEN.id})
"""The rules that a correct gateway can break when it is overloaded, or when the harness stands still."""


def broken_transport(exchange: Exchange) -> Iterator[Violation]:
    """Why there is no answer to judge."""
    failure = exchange.reply.failure
    if failure == Failure.TIMED_OUT:
        yield TIMED_OUT("The answer never ended." if exchange.reply.status else "No answer came in time.")
    elif failure == Failure.TOO_LARGE:
        yield UNDELIVERABLE(f"The body is larger than the limit of {MAX_BYTES >> 20} MiB.")
    elif failure == Failure.BAD_ENCODING:
        yield UNDELIVERABLE("The body is not in the encoding that its content-encoding header names.")
    elif failure == Failure.CONVERTER_BROKEN:
        yield _broken_converter(exchange.reply.body.decode())
    elif failure == Failure.UNREACHABLE or (failure == Failure.ABORTED and not exchange.calls):
        yield DROPPED("The gateway dropped the connection, and did not call the upstream.")


def _broken_converter(account: str) -> Violation:
    """Its first line says what happened, and the others are the end of the program's log."""
    what, *log = account.split("\n")
    telling = next((line for line in log if _TELLING_LINE.search(line)), log[-1] if log else None)
    return CONVERTER_BROKEN(what) if telling is None else CONVERTER_BROKEN(f"{what} {telling.strip()}", received=log)


def crossings(exchange: Exchange) -> Iterator[Violation]:
    bodies = {"prompt": [call.request.body for call in exchange.calls], "answer": [exchange.reply.body]}
    for place, some in bodies.items():
        nonces = {nonce for body in some for nonce in nonces_in(body)}
        if exchange.nonce and nonces - {exchange.nonce}:
            yield CROSSED(f"The {place} holds words that belong to another caller.")


def compare_attempts(alone: Exchange) -> Iterator[Violation]:
    """If the nonce is lost alone too, that attempt shows how, and has the findings."""
    earlier = alone.in_company
    if earlier is None or not all(_keeps_nonce(turn) for turn in alone.turns()):
        return
    if earlier.stray is not None:
        what = "A request reached the upstream without the user's first text"
    else:
        what = f"A request got {earlier.reply.status or 'no answer'}, and its user's text never reached the upstream"
    yield INCONSISTENT(f"{what}. When it was sent again alone, the text arrived.")


def _keeps_nonce(turn: Exchange) -> bool:
    return any(nonces_in(call.request.body) for call in turn.calls)


def judge_calls(case: Case, exchange: Exchange) -> Iterator[Violation]:
    last = exchange.calls[-1]
    if len(exchange.calls) > 1 and case.answer.error is None and not case.script.abort:
        yield REPEATED(f"The upstream was called {len(exchange.calls)} times.")
    if last.held_in_vain:
        yield BUFFERED("The upstream sent half of its stream and waited, but none of the text reached the client.")
    if last.left_open:
        yield LEFT_OPEN("The client hung up, and the gateway went on reading the upstream's stream.")


def compare_prefix(earlier: UpstreamCall, later: UpstreamCall) -> Iterator[Violation]:
    try:
        before, after = read_request(earlier.protocol, earlier.request), read_request(later.protocol, later.request)
    except DecodeError:
        return
    for (one, _), (other, part) in zip(_prompt(before), _prompt(after), strict=False):
        # As text, since the order of a schema's keys is part of the prompt.
        if dumps_text(one) != dumps_text(other):
            at = after.places.of_tool(part) if isinstance(part, ToolSpec) else after.at(part)
            message = "The start of the prompt differs between two requests."
            yield UNSTABLE(message, sent=one, received=other, received_at=at)
            return


def _prompt(view: RequestView) -> Iterator[tuple[list[Any], ToolSpec | Item]]:
    """What the model reads, in the order in which vendors cache it, each with the part that it is from."""
    for tool in view.settings.tools:
        yield [tool.name, tool.description, tool.parameters], tool
    for item in view.items:
        call = [item.block.name, item.block.input] if type(item.block) is ToolUse else []
        yield [item.role, item.text, *call], item
