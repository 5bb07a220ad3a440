"""What only two turns together show: a repeated id, and whether the model's signatures came back as it wrote them."""

from collections.abc import Iterator

from msgspec.structs import replace

from nyro_conformance.agents.model import Turn
from nyro_conformance.agents.session import Session
from nyro_conformance.hosts.table import host_for
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.case_terms import as_at_vendor, restored
from nyro_conformance.judge.evidence import Finding, present
from nyro_conformance.judge.gateway_guide import compare_ids_by_guide
from nyro_conformance.judge.request.second_turn import SIGNATURE_LOST, SecondTurn, compare_replay
from nyro_conformance.judge.request.views import read_request
from nyro_conformance.judge.response.reading import parse_response
from nyro_conformance.rules import Violation
from nyro_ir import DecodeError


def replay_findings(session: Session, turn: Turn) -> list[Finding]:
    """Of a turn that brings the results of the calls in the step before it."""
    if not (turn.place and turn.exchange.calls):
        return []
    step = session.task.scenario.steps[turn.place - 1]
    earlier = [one for one in session.turns if one.place == turn.place - 1 and one.is_answered]
    if not (earlier and step.uses) or step.fills_context:
        return []
    is_owed = session.task.agent.returns_signatures
    return [present(one) for one in _compare(earlier[-1], turn) if is_owed or one.rule is not SIGNATURE_LOST]


def _compare(earlier: Turn, later: Turn) -> Iterator[Violation]:
    # The ids that come back are those that the harness put into the earlier turn.
    first = restored(as_at_vendor(earlier.exchange))
    second = restored(replace(as_at_vendor(later.exchange), stand_ins=earlier.exchange.stand_ins))
    replies = (parse_response(later.check.route.client, one.reply) for one in (first, second))
    yield from compare_ids_by_guide(*replies)
    before, call = first.calls[-1], second.calls[-1]
    leg = Leg(later.check.route.client, call.protocol, host=host_for(call.protocol, second.host, call.request.path))
    try:
        sent, received = read_request(leg.source, second.request), read_request(leg.target, call.request)
    except DecodeError:
        return  # The judge reports that of the turn itself.
    payloads = parse_response(before.protocol, before.reply).payloads
    turn = SecondTurn(first.request, payloads, second.request, call.request)
    answer = before.said or earlier.check.golden.case.answer
    yield from compare_replay(answer.content, turn, sent, received, leg, is_finished=False)
