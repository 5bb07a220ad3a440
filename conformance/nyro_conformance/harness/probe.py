"""The plainest of requests, which tells a route that a gateway lacks from one that it gets wrong."""

import json
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from nyro_conformance.corpus.case import Check
from nyro_conformance.corpus.generation import small_talk
from nyro_conformance.exchange import Exchange, Failure, Reply
from nyro_conformance.framing import parsed
from nyro_conformance.harness.gateway.target import Target, heading
from nyro_conformance.judge.response.reading import parse_response
from nyro_conformance.plain_text import clip
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.results import Outcome
from nyro_conformance.routes import Mode, Route, all_routes, as_globs
from nyro_ir import AiResponse
from nyro_ir.content import Text
from nyro_ir.protocol import Protocol

_QUOTED = 200
_CLEAN_REFUSALS = (400, 404, 405, 422, 501)


class State(StrEnum):
    """From the best to the worst."""

    WORKS = "works"
    WRONG_ANSWER = "answers wrongly"
    UNSUPPORTED = "unsupported"
    OTHER_PROTOCOL = "reached another upstream protocol"
    UNTRANSLATED = "untranslated"
    NOT_REACHED = "never reached the upstream"

    @property
    def can_be_checked(self) -> bool:
        return self in (State.WORKS, State.WRONG_ANSWER)


_OF_CONVERTERS = {Failure.UNSUPPORTED: State.UNSUPPORTED, Failure.CONVERTER_BROKEN: State.WRONG_ANSWER}


class Diagnosis(NamedTuple):
    state: State
    seen: str = ""
    cure: str = ""
    outcome: Outcome | None = None
    """What each check of the route gets in place of a verdict. `settled` decides it."""
    is_declared: bool = False
    """A converter said so itself, and will say so of each check that it does not support."""

    def __str__(self) -> str:
        return f"{self.state}: {self.seen}. {self.cure}".strip() if self.seen else self.state


def probe_check(route: Route, mode: Mode = Mode.JSON) -> Check:
    return Check(small_talk(), route, mode)


def diagnose(probe: Check, exchange: Exchange) -> Diagnosis:
    route, reply = probe.route, exchange.reply
    if exchange.gap is not None:
        return Diagnosis(State.NOT_REACHED, exchange.gap.rstrip("."), _check_base_url(route))
    if reply.failure in _OF_CONVERTERS:
        state = _OF_CONVERTERS[reply.failure]
        return Diagnosis(
            state, reply.body.decode().partition("\n")[0].rstrip("."), is_declared=state == State.UNSUPPORTED
        )
    if not exchange.calls:
        return _unreached(route, reply)
    call = exchange.calls[-1]
    if call.protocol != route.upstream:
        cure = f"Give {heading(route.table)} a model that the gateway sends there."
        return Diagnosis(State.OTHER_PROTOCOL, f"the upstream was called as {call.protocol}", cure)
    has_text = _has_text(route.client, reply)
    if not route.is_native:
        body = parsed(call.request.body)
        if _has_turns(route.client, body) and not _has_turns(route.upstream, body):
            return Diagnosis(State.UNTRANSLATED, "the request was passed on as it was")
        if not has_text and _has_text(route.upstream, reply):
            return Diagnosis(State.UNTRANSLATED, "the answer came back as it was")
    if reply.failure is not None or not has_text:
        return Diagnosis(State.WRONG_ANSWER, f"in {probe.mode} mode the upstream said hello, and {_described(reply)}")
    is_stream = parse_response(route.client, reply).events is not None
    if is_stream != (probe.mode == Mode.STREAM):
        seen = "a plain request got a stream" if is_stream else "a request for a stream got a plain answer"
        return Diagnosis(State.WRONG_ANSWER, seen)
    return Diagnosis(State.WORKS)


def for_both_modes(diagnoses: Sequence[Diagnosis]) -> Diagnosis:
    """A route that works in one mode is checked in both, so that the other's failure is a finding."""
    diagnoses = [diagnosis for diagnosis in diagnoses if not diagnosis.is_declared] or diagnoses
    worst = max(diagnoses, key=lambda diagnosis: list(State).index(diagnosis.state))
    if not worst.state.can_be_checked and any(diagnosis.state.can_be_checked for diagnosis in diagnoses):
        return Diagnosis(State.WRONG_ANSWER, f"in one of the two modes {worst.seen}")
    return worst


def settled(
    diagnoses: Mapping[Route, Diagnosis], required: Mapping[Route, str], target: Target
) -> dict[Route, Diagnosis]:
    """Decides for each route that cannot be checked whether it is excused, or fails the run."""
    failing = {route for route, diagnosis in diagnoses.items() if not diagnosis.state.can_be_checked}
    hosted = target.hosted_routes()
    others = [route for route in (*all_routes(), *hosted) if route not in failing and not target.lacks(route)]
    leave_out = ""
    if others:
        globs = as_globs(map(str, others), target.protocols(), [route.table for route in hosted])
        leave_out = f"If it has no such route, put this in the target file: routes = {json.dumps(globs)}"
    decided = dict(diagnoses)
    for route in failing:
        diagnosis = diagnoses[route]
        if diagnosis.state == State.UNSUPPORTED and route not in required:
            decided[route] = diagnosis._replace(outcome=Outcome.UNSUPPORTED)
            continue
        why = f"It must work, because {required[route]}." if route in required else leave_out
        decided[route] = diagnosis._replace(cure=f"{diagnosis.cure} {why}".strip(), outcome=Outcome.ERROR)
    return decided


def _unreached(route: Route, reply: Reply) -> Diagnosis:
    if reply.status in (401, 403):
        cure = f"Name the gateway's key in `api_key_env`, and its place in `auth` of [clients.{route.client}]."
        return Diagnosis(State.NOT_REACHED, _described(reply), cure)
    if reply.status in _CLEAN_REFUSALS:
        cure = f"Check `prefix` of [clients.{route.client}] and `model` of {heading(route.table)}."
        return Diagnosis(State.UNSUPPORTED, _described(reply), cure)
    return Diagnosis(State.NOT_REACHED, _described(reply), _check_base_url(route))


def _check_base_url(route: Route) -> str:
    return f"Check that the gateway's base URL for {route.table} is made from ${{upstream}}."


def _described(reply: Reply) -> str:
    if reply.status is None:
        return f"no answer came ({reply.failure})"
    said = " ".join(clip(reply.body.decode("utf-8", "replace"), _QUOTED * 4).split())
    cut = f" ({reply.failure})" if reply.failure else ""
    return f"the gateway answered {reply.status}{cut} {clip(said, _QUOTED)}".strip()


def _has_turns(protocol: Protocol, body: object) -> bool:
    return dig(body, spec_of(protocol).endpoints.turns_key) is not None


def _has_text(protocol: Protocol, reply: Reply) -> bool:
    if not reply.is_success:
        return False
    response = parse_response(protocol, reply).meaning()
    return isinstance(response, AiResponse) and any(type(block) is Text and block.text for block in response.content)
