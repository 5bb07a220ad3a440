"""A check that asks for no answer: a token count, a list of models or a WebSocket upgrade."""

from collections.abc import Iterator
from http import HTTPStatus

from nyro_conformance.corpus.case import Check
from nyro_conformance.exchange import CallKind, Exchange
from nyro_conformance.framing import parsed
from nyro_conformance.judge import conduct
from nyro_conformance.judge.carry import Ledger
from nyro_conformance.judge.case_terms import without_nonce
from nyro_conformance.judge.token_counts import judge_count, paid_generations
from nyro_conformance.judge.validity.side_calls import check_model_list
from nyro_conformance.protocols.facts.side_calls import WebSocket
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.protocols.side_calls import websocket_accept
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation

RULES = RuleSet(Side.SERVER, Feature.MESSAGE, Harm.BREAKAGE)
FAILED = RULES.add(
    "endpoint.failed",
    MUST,
    Change.FAILED,
    "A count or a list is answered, or the status says that there is none: 400, 404, 405, 422 or 501.",
    "RFC 9110, 15.5 and 15.6",
    title="A token count or a list of models fails",
)
SLOW_FALLBACK = RULES.add(
    "endpoint.websocket.slow-fallback",
    SHOULD,
    Change.FAILED,
    "An upgrade is accepted or refused with 426. After anything else Codex tries again and again before it uses HTTP.",
    "codex-rs/core/src/client.rs in openai/codex; RFC 6455, 4.2.2",
    title="A WebSocket upgrade is refused in a way that makes Codex retry",
    feature=Feature.TRANSPORT,
)
_HAS_NONE = (400, 404, 405, 422, 501)
_NAMES = {CallKind.COUNT: "A token count", CallKind.MODELS: "A list of models"}


def is_declined(check: Check, exchange: Exchange) -> bool:
    """The gateway says cleanly that it has no such endpoint. It cannot, once its upstream has answered for it."""
    reply, websocket = exchange.reply, spec_of(check.route.client).endpoints.websocket
    if check.golden.case.call == CallKind.UPGRADE:
        return websocket is not None and reply.status == websocket.fallback_status
    # A list has no nonce, and may be one that the gateway fetches on a schedule of its own.
    is_answered = any(call.kind != CallKind.MODELS and call.reply.is_success for call in exchange.calls)
    return reply.status in _HAS_NONE and reply.failure is None and not is_answered


def judge_side_call(check: Check, exchange: Exchange, ledger: Ledger) -> Iterator[Violation]:
    kind, endpoints = check.golden.case.call, spec_of(check.route.client).endpoints
    if is_declined(check, exchange):
        return
    if kind == CallKind.UPGRADE:
        assert endpoints.websocket is not None
        yield from _judge_upgrade(endpoints.websocket, exchange)
    elif kind == CallKind.COUNT and (paid := list(paid_generations(exchange))):
        # What the client then gets is that answer, or a number from it.
        yield from paid
    elif broken := list(conduct.broken_transport(exchange)):
        yield from broken
    elif exchange.reply.failure or not exchange.reply.is_success:
        yield _failure(kind, exchange)
    elif kind == CallKind.COUNT:
        yield from judge_count(check, exchange, ledger)
    else:
        assert endpoints.model_list is not None
        yield from check_model_list(endpoints.model_list, exchange.reply.body)


def _failure(kind: CallKind, exchange: Exchange) -> Violation:
    body = without_nonce(exchange.reply.body, exchange)
    what = "dropped the connection" if exchange.reply.failure else f"answered {exchange.reply.status}"
    if any(call.reply.is_success for call in exchange.calls):
        message = f"The upstream answered, and the gateway {what}."
        subject = kind.value, f"{_NAMES[kind]} fails, though the upstream gave it"
    else:
        message = f"The gateway {what}. If it has no such endpoint, 404 or 501 says so."
        subject = f"{kind}-unserved", f"{_NAMES[kind]} is neither answered nor cleanly refused"
    return FAILED(message, received=parsed(body) or body.decode("utf-8", "replace")).about(*subject)


def _judge_upgrade(websocket: WebSocket, exchange: Exchange) -> Iterator[Violation]:
    reply = exchange.reply
    if reply.status != HTTPStatus.SWITCHING_PROTOCOLS:
        got = f"the status {reply.status}" if reply.status else f"no response ({reply.failure})"
        yield SLOW_FALLBACK(f"The upgrade got {got}, and neither 101 nor {websocket.fallback_status}.")
    elif reply.headers.get("sec-websocket-accept") != websocket_accept(exchange.request.headers["sec-websocket-key"]):
        yield SLOW_FALLBACK("The upgrade got 101, but its `sec-websocket-accept` does not answer the client's key.")
