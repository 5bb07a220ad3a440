"""The judge: a pure function from a check and its recorded exchange to findings."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from nyro_conformance.corpus.case import Check, Script, Sequel
from nyro_conformance.exchange import Exchange, Request
from nyro_conformance.judge import conduct
from nyro_conformance.judge.carry import Ledger, Leg
from nyro_conformance.judge.case_terms import restored, without_nonce
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import Finding, present, present_all
from nyro_conformance.judge.refusals import (
    COMPRESSED,
    OWN_ANSWER_REFUSED,
    REFUSED,
    UNSUPPORTED_MEDIA_TYPE,
    is_about_content,
    upstream_not_called,
)
from nyro_conformance.judge.request.defects import own_request_defects
from nyro_conformance.judge.request.leg import UNREADABLE, judge_request, may_decline
from nyro_conformance.judge.request.refused_settings import refused_setting
from nyro_conformance.judge.request.second_turn import SecondTurn, judge_second_request
from nyro_conformance.judge.response.leg import judge_response
from nyro_conformance.judge.response.reading import parse_response
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Side, Violation, explains
from nyro_conformance.transcript import parsed
from nyro_ir import ToolUse

_SPOILT_CONTENT = [
    FaultKind(feature, side=Side.RESPONSE) for feature in (Feature.TEXT, Feature.TOOL_CALL, Feature.CALL_ID)
]
_SPOILS_THE_REPLAY = [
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
    declined: bool = False
    """The gateway refused the request cleanly, as the carry table or the model allows."""
    losses: tuple[str, ...] = ()
    tolerances: tuple[str, ...] = ()


def judge(check: Check, exchange: Exchange) -> Verdict:
    ledger = Ledger()
    findings, declined, *_ = _judge(check, exchange, ledger)
    tolerances = sorted(tolerance.name for tolerance in ledger.tolerances)
    return Verdict(findings, declined, tuple(_allowed_losses(check, ledger, findings)), tuple(tolerances))


def _judge(check: Check, exchange: Exchange, ledger: Ledger) -> Verdict:
    case, exchange = check.golden.case, restored(exchange)
    findings, declined, *_ = _judge_turn(check, exchange, ledger)
    if case.script.gzip == "request" and (not exchange.calls or UNREADABLE.id in _rules(findings)):
        if exchange.reply.status == UNSUPPORTED_MEDIA_TYPE:
            return Verdict([], declined=True)
        return Verdict([present(COMPRESSED("A gzip request was taken for JSON.", received=exchange.reply.status))])
    if exchange.control is not None:
        findings = _beside_control(findings, _judge_turn(check, exchange.control, ledger).findings)
    for copy in exchange.copies:
        findings += _new(_judge_turn(check, copy, ledger).findings, findings)
        if case.script.repeats > 1 and copy.calls:
            findings += _new(map(present, _compare_prefix(exchange, copy)), findings)
    if case.sequel and exchange.sequel and not _has_fault(findings, _SPOILS_THE_REPLAY):
        later, declined, *_ = _judge_sequel(check, case.sequel, exchange, exchange.sequel, ledger)
        findings += [replace(one, message=f"On the second turn: {one.message}") for one in _new(later, findings)]
    findings += map(present, conduct.compare_attempts(exchange))
    crossed = [finding for finding in findings if finding.rule == conduct.CROSSED.id]
    return Verdict(list(dict.fromkeys(crossed or findings)), declined)


def _allowed_losses(check: Check, ledger: Ledger, findings: list[Finding]) -> list[str]:
    case = check.golden.case
    if check.route.is_native or case.answer.error or case.script != Script():
        return []
    reported = _rules(findings)
    losses = [loss for loss in ledger.losses if loss.rule.id not in reported]
    if _has_fault(findings, _BREAKS_THE_RESPONSE):
        losses = [loss for loss in losses if loss.rule.side != Side.RESPONSE]
    return list(dict.fromkeys(loss.message for loss in losses))


def _has_fault(findings: list[Finding], faults: list[FaultKind]) -> bool:
    return explains((rules_by_id()[finding.rule] for finding in findings), faults)


def _judge_turn(check: Check, exchange: Exchange, ledger: Ledger) -> Verdict:
    client = parse_response(check.route.client, exchange.reply)
    case, broken = check.golden.case, list(conduct.broken_transport(exchange))
    if crossed := list(conduct.crossings(exchange)):
        return Verdict(list(map(present, crossed)))
    if not exchange.calls:
        if not broken and is_about_content(exchange):
            if may_decline(case.request, Leg(*check.route)):
                return Verdict(list(map(present, client.error_defects())), declined=True)
            if unsupported := refused_setting(case.request, exchange.reply.body, Leg(*check.route)):
                return Verdict(list(map(present, (unsupported, *client.error_defects()))), declined=True)
        return Verdict([present(found) for found in broken or [upstream_not_called(exchange, REFUSED)]])
    # The last call is the one whose answer the client got. It is judged in the protocol that it really used.
    call = exchange.calls[-1]
    received, leg = _as_in_case(call.request, exchange), Leg(check.route.client, call.protocol, ledger)
    sent = _as_in_case(exchange.request, exchange)
    findings = _with_defects(judge_request(case.request, sent, received, leg), check, exchange)
    if not case.script.hang_up:
        upstream = parse_response(call.protocol, call.reply)
        client.snapshot = upstream.snapshot = check.snapshot
        violations = broken or judge_response(check, exchange, upstream, client, ledger)
        findings += present_all(violations, upstream.json, client.json)
    return Verdict(findings + list(map(present, conduct.judge_calls(case, exchange))))


def _judge_sequel(check: Check, sequel: Sequel, first: Exchange, second: Exchange, ledger: Ledger) -> Verdict:
    if not second.calls:
        if sequel.replay == "id" and is_about_content(second) and not check.route.is_native:
            return Verdict([], declined=True)
        broken = list(conduct.broken_transport(second)) or [upstream_not_called(second, OWN_ANSWER_REFUSED)]
        return Verdict(list(map(present, broken)))
    before, call = first.calls[-1], second.calls[-1]
    answer = before.said or check.golden.case.answer
    if sum(type(block) is ToolUse for block in answer.content) != len(sequel.results):
        return Verdict([])  # The first request forbade or forced a call, and has a finding for that.
    case = replace(check.golden.case, answer=answer)
    turn = SecondTurn(
        first_request=_as_in_case(first.request, first),
        first_response=parse_response(before.protocol, before.reply).payloads,
        sent=_as_in_case(second.request, second),
        received=_as_in_case(call.request, second),
    )
    # What a second turn loses, the first has lost already.
    leg = Leg(check.route.client, call.protocol, Ledger(tolerances=ledger.tolerances))
    found = list(judge_second_request(case, sequel, turn, leg))
    if not found and sequel.replay != "id":
        found += _compare_prefix(first, second)
    return Verdict(_with_defects(found, check, second))


def _compare_prefix(earlier: Exchange, later: Exchange) -> Iterable[Violation]:
    calls = (replace(turn.calls[-1], request=_as_in_case(turn.calls[-1].request, turn)) for turn in (earlier, later))
    return conduct.compare_prefix(*calls)


def _with_defects(meaning: Iterable[Violation], check: Check, exchange: Exchange) -> list[Finding]:
    call, found = exchange.calls[-1], list(meaning)
    sent, received = _as_in_case(exchange.request, exchange), _as_in_case(call.request, exchange)
    leg = Leg(check.route.client, call.protocol)
    defects = list(own_request_defects(sent, received, leg, found, check.snapshot))
    if parsed(received.body) is None and any(violation.rule == UNREADABLE for violation in found):
        defects = []
    elif any(defect.rule.level == MUST for defect in defects):
        # The defect says more exactly why the request cannot be read.
        found = [violation for violation in found if violation.rule != UNREADABLE]
    if not (found or defects):
        return []
    bodies = parsed(sent.body), parsed(received.body)
    return present_all([*found, *defects], *bodies)


def _beside_control(findings: list[Finding], control: list[Finding]) -> list[Finding]:
    """What goes wrong without the quirk too is an ordinary fault."""
    caused = [finding for finding in _new(findings, control) if finding.level == MUST][:1]
    return control + [
        replace(one, rule=conduct.MISREAD.id, level=SHOULD, message=f"{one.rule}: {one.message}") for one in caused
    ]


def _rules(findings: Iterable[Finding]) -> set[str]:
    return {finding.rule for finding in findings}


def _new(findings: Iterable[Finding], reported: list[Finding]) -> list[Finding]:
    rules = _rules(reported)
    return [finding for finding in findings if finding.rule not in rules]


def _as_in_case(request: Request, exchange: Exchange) -> Request:
    return replace(request, body=without_nonce(request.body, exchange))
