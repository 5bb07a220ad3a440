"""The judge: a pure function from a check and its recorded exchange to findings."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from nyro_conformance.corpus.case import Check, Script, Sequel
from nyro_conformance.exchange import CallKind, Exchange, Request
from nyro_conformance.framing import parsed
from nyro_conformance.hosts.replies import protocol_of
from nyro_conformance.hosts.table import find_host, host_for
from nyro_conformance.judge import conduct
from nyro_conformance.judge.carry import Ledger, Leg
from nyro_conformance.judge.case_terms import as_at_vendor, restored, without_nonce
from nyro_conformance.judge.compaction import NOT_COMPACTED
from nyro_conformance.judge.consequences import with_shared_causes
from nyro_conformance.judge.evidence import SECOND_TURN, Finding, present
from nyro_conformance.judge.gateway_guide import (
    compare_ids_by_guide,
    compare_requests_by_guide,
    compare_responses_by_guide,
)
from nyro_conformance.judge.headers import judge_headers
from nyro_conformance.judge.one_bug import one_rule_for_each_bug
from nyro_conformance.judge.quirks import beside_control
from nyro_conformance.judge.refusals import (
    COMPRESSED,
    CONTENT_TOO_LARGE,
    OWN_ANSWER_REFUSED,
    REFUSED,
    UNSUPPORTED_MEDIA_TYPE,
    is_about_content,
    too_large,
    upstream_not_called,
)
from nyro_conformance.judge.request.defects import own_request_defects
from nyro_conformance.judge.request.flaws import may_refuse_history
from nyro_conformance.judge.request.host_fit import host_defects, is_beyond_host
from nyro_conformance.judge.request.leg import UNREADABLE, judge_request, may_decline, read_sent
from nyro_conformance.judge.request.model_fit import is_beyond_model
from nyro_conformance.judge.request.refused_settings import blames_ordinary_reasoning, intended_model, refused_setting
from nyro_conformance.judge.request.second_turn import SecondTurn, judge_second_request
from nyro_conformance.judge.request.views import settings_of
from nyro_conformance.judge.response.call_ids import compare_call_ids
from nyro_conformance.judge.response.leg import judge_response
from nyro_conformance.judge.response.reading import parse_response
from nyro_conformance.judge.side_calls import is_declined, judge_side_call
from nyro_conformance.rules import (
    ABSENT,
    MUST,
    Change,
    FaultKind,
    Feature,
    Rule,
    Side,
    Violation,
    explains,
    without_consequences,
)
from nyro_ir import ToolUse

_SPOILT_CONTENT = [
    FaultKind(feature, side=Side.RESPONSE) for feature in (Feature.TEXT, Feature.TOOL_CALL, Feature.CALL_ID)
]
SPOILS_THE_REPLAY = [
    *_SPOILT_CONTENT,
    FaultKind(Feature.ORDER, side=Side.RESPONSE),
    FaultKind(Feature.REASONING, Change.LEAKED),
]
"""A second turn sends the response back, so it would only show these again."""
_BREAKS_THE_RESPONSE = [
    *_SPOILT_CONTENT,
    *(
        FaultKind(feature, side=Side.RESPONSE)
        for feature in (Feature.MESSAGE, Feature.SHAPE, Feature.STREAM, Feature.ROLE)
    ),
    FaultKind(Feature.STOP, Change.INVALID),
    FaultKind(side=Side.SERVER),
]
"""What is missing from such a response is not allowed to be, though no finding may name it."""


class Verdict(NamedTuple):
    findings: list[Finding]
    declined: bool
    """The gateway refused the request cleanly, as the carry table or the model allows."""
    losses: list[str]
    tolerances: list[str]


class _Judgement(NamedTuple):
    violations: list[Violation]
    declined: bool = False


def judge(check: Check, exchange: Exchange) -> Verdict:
    ledger = Ledger()
    violations, declined = _judge_turns(check, restored(as_at_vendor(exchange)), ledger)
    # If two callers' words were mixed up, all else follows from that.
    violations = [one for one in violations if one.rule is conduct.CROSSED] or violations
    return Verdict(
        findings=with_shared_causes(list(dict.fromkeys(map(present, violations)))),
        declined=declined,
        losses=_allowed_losses(check, ledger, violations),
        tolerances=sorted(tolerance.name for tolerance in ledger.tolerances),
    )


def _judge_turns(check: Check, exchange: Exchange, ledger: Ledger) -> _Judgement:
    case = check.golden.case
    if case.call != CallKind.GENERATION:
        found = [*conduct.crossings(exchange), *judge_side_call(check, exchange, ledger), *judge_headers(exchange)]
        return _Judgement(found, is_declined(check, exchange))
    found, declined = _judge_turn(check, exchange, ledger)
    if case.script.gzip == "request" and (not exchange.calls or UNREADABLE in _rules(found)):
        if exchange.reply.status == UNSUPPORTED_MEDIA_TYPE:
            return _Judgement([], declined=True)
        return _Judgement(
            [COMPRESSED("A gzip request was neither decoded nor refused with 415.", received=exchange.reply.status)]
        )
    if exchange.control is not None:
        # The failure that was just played may have made the gateway keep away from the upstream.
        is_cooling = case.answer.error is not None and exchange.calls and not exchange.control.calls
        control = [] if is_cooling else _judge_turn(check, exchange.control, ledger).violations
        found = beside_control(found, control, exchange)
    for copy in exchange.copies:
        found += _new(_judge_turn(check, copy, ledger).violations, found)
        if case.script.repeats > 1 and copy.calls:
            found += _new(_compare_prefix(exchange, copy), found)
    is_spoilt = explains(_rules(found), SPOILS_THE_REPLAY) or NOT_COMPACTED in _rules(found)
    if case.sequel and exchange.sequel and not is_spoilt:
        later, declined = _judge_sequel(check, case.sequel, exchange, exchange.sequel, ledger)
        found += [one._replace(message=SECOND_TURN + one.message) for one in _new(later, found)]
    found += conduct.compare_attempts(exchange)
    for turn in exchange.turns():
        found += _new(judge_headers(turn), found)
    return _Judgement(found, declined)


def _allowed_losses(check: Check, ledger: Ledger, violations: list[Violation]) -> list[str]:
    case = check.golden.case
    if check.route.is_native or case.answer.error or case.script != Script():
        return []
    losses = [loss for loss in ledger.losses if not any(_reports(violation, loss) for violation in violations)]
    if explains(_rules(violations), _BREAKS_THE_RESPONSE):
        losses = [loss for loss in losses if loss.rule.side != Side.RESPONSE]
    return list(dict.fromkeys(loss.message for loss in losses))


def _reports(violation: Violation, loss: Violation) -> bool:
    """One rule serves many settings, so a fault in one says nothing of another."""
    if violation.rule.change == Change.LEAKED:
        return loss.sent is not ABSENT and violation.received == loss.sent
    return violation.message == loss.message or (violation.rule is loss.rule and violation.sent_at == loss.sent_at)


def _judge_turn(check: Check, exchange: Exchange, ledger: Ledger) -> _Judgement:
    client = parse_response(check.route.client, exchange.reply)
    case, broken = check.golden.case, list(conduct.broken_transport(exchange))
    if crossed := list(conduct.crossings(exchange)):
        return _Judgement(crossed)
    if not exchange.calls:
        if not broken and is_about_content(exchange):
            leg = Leg(check.route.client, check.route.upstream, host=find_host(check.route.upstream, exchange.host))
            _, written = read_sent(case.request, exchange.request, leg)
            model = intended_model(exchange, written, leg)
            has_ground = may_decline(case.request, leg, model) or may_refuse_history(written, leg)
            gives_other_ground = has_ground and blames_ordinary_reasoning(case.request, exchange.reply.body, leg)
            is_beyond = is_beyond_model(model, written, leg) or is_beyond_host(written, leg)
            if (has_ground and not gives_other_ground) or is_beyond:
                return _Judgement(client.error_defects(), declined=True)
            if unsupported := refused_setting(case.request, exchange.reply.body, model, leg):
                return _Judgement([unsupported, *client.error_defects()], declined=True)
        if case.script.request_padding and exchange.reply.status == CONTENT_TOO_LARGE:
            return _Judgement([too_large(case.script.request_padding)])
        return _Judgement(broken or [upstream_not_called(exchange, REFUSED)])
    # The last call is the one whose response the client got. It is judged in the protocol that it really used.
    call = exchange.calls[-1]
    leg = _request_leg(check, exchange, ledger)
    sent, received = _as_in_case(exchange.request, exchange), _as_in_case(call.request, exchange)
    found = _with_defects(judge_request(case.request, sent, received, leg), check, exchange)
    found += without_consequences(compare_requests_by_guide(sent, received, leg), found)
    if not case.script.hang_up:
        upstream = parse_response(protocol_of(leg.host, call.protocol, call.reply), call.reply)
        client.snapshot = upstream.snapshot = check.snapshot
        found += broken or judge_response(check, exchange, upstream, client, ledger)
        if not broken:
            found += without_consequences(compare_responses_by_guide(upstream, client, leg), found)
    found += conduct.judge_calls(case, exchange)
    return _Judgement(one_rule_for_each_bug(found))


def _judge_sequel(check: Check, sequel: Sequel, first: Exchange, second: Exchange, ledger: Ledger) -> _Judgement:
    if not second.calls:
        if sequel.replay == "id" and is_about_content(second) and not check.route.is_native:
            return _Judgement([], declined=True)
        return _Judgement(list(conduct.broken_transport(second)) or [upstream_not_called(second, OWN_ANSWER_REFUSED)])
    before, call = first.calls[-1], second.calls[-1]
    answer = before.said or check.golden.case.answer
    if sum(type(block) is ToolUse for block in answer.content) != len(sequel.results):
        return _Judgement([])  # The first request forbade or forced a call, and has a finding for that.
    case = replace(check.golden.case, answer=answer)
    turn = SecondTurn(
        first_request=_as_in_case(first.request, first),
        first_response=parse_response(before.protocol, before.reply).payloads,
        sent=_as_in_case(second.request, second),
        received=_as_in_case(call.request, second),
    )
    # What a second turn loses, the first has lost already.
    leg = _request_leg(check, second, Ledger(tolerances=ledger.tolerances))
    found = list(judge_second_request(case, sequel, turn, leg))
    keeps_history = sequel.replay != "id" and not settings_of(case.request, leg.source).is_compaction
    if not found and keeps_history:
        found += _compare_prefix(first, second)
    responses = [parse_response(leg.source, one.reply) for one in (first, second)]
    found += compare_ids_by_guide(*responses)
    if sequel.again:
        found += compare_call_ids(parse_response(before.protocol, before.reply), *responses)
    return _Judgement(_with_defects(found, check, second))


def _request_leg(check: Check, exchange: Exchange, ledger: Ledger) -> Leg:
    call = exchange.calls[-1]
    host = host_for(call.protocol, exchange.host, call.request.path)
    return Leg(check.route.client, call.protocol, ledger, exchange.earlier_reasoning, host)


def _compare_prefix(earlier: Exchange, later: Exchange) -> Iterable[Violation]:
    calls = (replace(turn.calls[-1], request=_as_in_case(turn.calls[-1].request, turn)) for turn in (earlier, later))
    return conduct.compare_prefix(*calls)


def _with_defects(meaning: Iterable[Violation], check: Check, exchange: Exchange) -> list[Violation]:
    call, found = exchange.calls[-1], list(meaning)
    sent, received = _as_in_case(exchange.request, exchange), _as_in_case(call.request, exchange)
    if UNREADABLE in _rules(found) and parsed(received.body) is None:
        return found
    leg = _request_leg(check, exchange, Ledger())
    defects = list(own_request_defects(sent, received, leg, found, check.snapshot))
    wire = _as_in_case(call.at_host or call.request, exchange)
    defects += host_defects(lambda: read_sent(check.golden.case.request, sent, leg)[1], sent, wire, leg)
    if any(defect.rule.level == MUST for defect in defects):
        # The defect says more exactly why the request cannot be read.
        found = [violation for violation in found if violation.rule is not UNREADABLE]
    return found + defects


def _rules(violations: Iterable[Violation]) -> set[Rule]:
    return {violation.rule for violation in violations}


def _new(violations: Iterable[Violation], reported: list[Violation]) -> list[Violation]:
    rules = _rules(reported)
    return [violation for violation in violations if violation.rule not in rules]


def _as_in_case(request: Request, exchange: Exchange) -> Request:
    return replace(request, body=without_nonce(request.body, exchange))
