"""The plainest of questions, which tells a route that a gateway lacks from one that it gets wrong."""

from enum import StrEnum
from typing import NamedTuple

from nyro_conformance.corpus.case import Check
from nyro_conformance.corpus.generation import small_talk
from nyro_conformance.exchange import Exchange, Failure, Reply
from nyro_conformance.harness.questions import TURNS
from nyro_conformance.judge.answers import read_answer
from nyro_conformance.pointers import dig
from nyro_conformance.routes import Mode, Route
from nyro_conformance.transcript import parsed
from nyro_ir import AiResponse
from nyro_ir.content import Text
from nyro_ir.protocol import Protocol

_QUOTED = 200
_LEAVE_OUT = "If the gateway has no such route, leave it out of `routes`."


class State(StrEnum):
    WORKS = "works"
    UNSUPPORTED = "unsupported"
    OTHER_PROTOCOL = "reached another upstream protocol"
    UNTRANSLATED = "untranslated"
    NOT_REACHED = "never reached the upstream"


class Diagnosis(NamedTuple):
    state: State
    seen: str = ""
    cure: str = ""

    def __str__(self) -> str:
        return f"{self.state}: {self.seen}. {self.cure}".strip() if self.seen else self.state


def probe_check(route: Route, mode: Mode = Mode.JSON) -> Check:
    return Check(small_talk(), route, mode)


def diagnose(route: Route, exchange: Exchange) -> Diagnosis:
    if not exchange.calls:
        return _unreached(route, exchange.reply)
    call = exchange.calls[-1]
    if call.protocol != route.upstream:
        cure = f"Give [upstreams.{route.upstream}] a model that the gateway sends there. {_LEAVE_OUT}"
        return Diagnosis(State.OTHER_PROTOCOL, f"the upstream was called as {call.protocol}", cure)
    if not route.is_native:
        body = parsed(call.request.body)
        if dig(body, TURNS[route.upstream]) is None and dig(body, TURNS[route.client]) is not None:
            return Diagnosis(State.UNTRANSLATED, "the request was passed on as it was", _LEAVE_OUT)
        if not _has_text(route.client, exchange.reply) and _has_text(route.upstream, exchange.reply):
            return Diagnosis(State.UNTRANSLATED, "the answer came back as it was", _LEAVE_OUT)
    return Diagnosis(State.WORKS)


def is_silent(exchange: Exchange) -> bool:
    return exchange.reply.failure in (Failure.TIMED_OUT, Failure.UNREACHABLE, Failure.ABORTED)


def _unreached(route: Route, reply: Reply) -> Diagnosis:
    said = " ".join(reply.body[: _QUOTED * 4].decode("utf-8", "replace").split())[:_QUOTED]
    seen = f"the gateway answered {reply.status} {said}".strip() if reply.status else f"no answer ({reply.failure})"
    if reply.status in (401, 403):
        cure = f"Name the gateway's key in `api_key_env`, and its place in `auth` of [clients.{route.client}]."
        return Diagnosis(State.NOT_REACHED, seen, cure)
    if reply.status in (400, 404, 405, 422, 501):
        cure = f"Check `prefix` of [clients.{route.client}] and `model` of [upstreams.{route.upstream}]. {_LEAVE_OUT}"
        return Diagnosis(State.UNSUPPORTED, seen, cure)
    cure = f"Check that the gateway's base URL for {route.upstream} is made from ${{upstream}}. {_LEAVE_OUT}"
    return Diagnosis(State.NOT_REACHED, seen, cure)


def _has_text(protocol: Protocol, reply: Reply) -> bool:
    answer = read_answer(protocol, reply).meaning()
    return isinstance(answer, AiResponse) and any(type(block) is Text and block.text for block in answer.content)
