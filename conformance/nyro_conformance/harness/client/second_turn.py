"""The second request of a check: the first, with the gateway's response and what the case says next."""

from msgspec.structs import replace

from nyro_conformance.corpus.case import Sequel
from nyro_conformance.exchange import Exchange, Request
from nyro_conformance.judge.response.reading import parse_response
from nyro_conformance.protocols.facts.client import CallResult, Received
from nyro_conformance.protocols.registry import spec_of
from nyro_ir.jsonio import dumps, loads
from nyro_ir.protocol import Protocol


def second_request(client: Protocol, sequel: Sequel, first: Exchange) -> Request | None:
    """None if the response lacks the calls that the case has results for."""
    spec = spec_of(client)
    habits = spec.client
    response = parse_response(client, first.reply)
    received = Received(response.payloads, streamed=response.events is not None)
    model_turn = habits.model_turn(received)
    calls = habits.calls_in(model_turn)
    if not model_turn or len(calls) != len(sequel.results):
        return None
    body = loads(first.request.body)
    if sequel.replay == "documented" and habits.documented_turn:
        model_turn = habits.documented_turn(model_turn)
    elif sequel.replay == "agent" and habits.agent_memory:
        model_turn = habits.agent_memory.turn(model_turn)
    history = habits.history(body) + model_turn
    if sequel.replay == "id" and habits.replay_by_id:
        body |= habits.replay_by_id(received)
        history = []
        # The first turn's text may not reach the upstream again, and the nonce was in it.
        sequel = _with_nonce(sequel, first.nonce)
    results = [CallResult(call, text) for call, text in zip(calls, sequel.results, strict=True)]
    body[spec.endpoints.turns_key] = history + habits.user_turn(results, sequel.text)
    return replace(first.request, body=dumps(body))


def _with_nonce(sequel: Sequel, nonce: str) -> Sequel:
    if sequel.text:
        return replace(sequel, text=nonce + sequel.text)
    return replace(sequel, results=(nonce + sequel.results[0], *sequel.results[1:]))
