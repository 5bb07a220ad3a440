"""The judge: a pure function from a check and its recorded exchange to findings."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from nyro_conformance.corpus.case import Check
from nyro_conformance.exchange import Exchange, Failure, Request
from nyro_conformance.judge.answer_leg import DROPPED, judge_answer
from nyro_conformance.judge.answers import read_answer
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.envelopes import check_envelope
from nyro_conformance.judge.evidence import Finding, present
from nyro_conformance.judge.findings import MUST, SHOULD, Violation, rule
from nyro_conformance.judge.request_leg import judge_request, may_decline
from nyro_conformance.transcript import parsed
from nyro_ir.jsonio import MAX_BYTES

TIMED_OUT = rule("gateway.timeout", MUST, "The gateway answers once its upstream has.", "the target's timeout")
UNDELIVERABLE = rule("gateway.body.unusable", MUST, "A body is in its stated encoding, and has an end.", "HTTP")
REFUSED = rule("gateway.refused", MUST, "A request that both protocols can express is passed on.")
NOT_CALLED = rule("gateway.upstream-not-called", MUST, "An answer comes from the upstream.")
REPEATED = rule("gateway.repeated", SHOULD, "A request that succeeded is not sent, and paid for, again.")


class Verdict(NamedTuple):
    findings: list[Finding]
    declined: bool = False
    """The gateway refused the request cleanly, as the carry table allows."""


def judge(check: Check, exchange: Exchange) -> Verdict:
    client = read_answer(check.route.client, exchange.reply)
    case, status = check.golden.case, exchange.reply.status or 0
    broken = list(_transport(exchange))
    if not exchange.calls:
        if not broken and 400 <= status < 500 and may_decline(case.request, Leg(*check.route)):
            return Verdict([present(found) for found in check_envelope(client.protocol, client.json)], declined=True)
        return Verdict([present(found) for found in broken or [_unasked(exchange)]])
    # The last call is the one whose answer the client got. It is judged in the protocol that it really used.
    call = exchange.calls[-1]
    sent, received = (_as_in_case(request, exchange.stand_ins) for request in (exchange.request, call.request))
    bodies = parsed(sent.body), parsed(received.body)
    leg = Leg(check.route.client, call.protocol)
    findings = [present(found, *bodies) for found in judge_request(case.request, received, leg)]
    upstream = read_answer(call.protocol, call.reply)
    answered = broken or judge_answer(case.answer, upstream, client, check.mode)
    findings += [present(found, upstream.json, client.json) for found in answered]
    if len(exchange.calls) > 1 and case.answer.error is None and not case.script.abort:
        findings.append(present(REPEATED(f"The upstream was called {len(exchange.calls)} times.")))
    return Verdict(list(dict.fromkeys(findings)))


def _transport(exchange: Exchange) -> Iterator[Violation]:
    failure = exchange.reply.failure
    if failure == Failure.TIMED_OUT:
        yield TIMED_OUT("The answer never ended." if exchange.reply.status else "No answer came in time.")
    elif failure == Failure.TOO_LARGE:
        yield UNDELIVERABLE(f"The body is larger than the limit of {MAX_BYTES >> 20} MiB.")
    elif failure == Failure.BAD_ENCODING:
        yield UNDELIVERABLE("The body is not in the encoding that its content-encoding header names.")
    elif failure == Failure.UNREACHABLE or (failure == Failure.ABORTED and not exchange.calls):
        yield DROPPED("The gateway dropped the connection, and did not call the upstream.")


def _unasked(exchange: Exchange) -> Violation:
    reply = exchange.reply
    told = parsed(reply.body) or reply.body.decode("utf-8", "replace")
    if reply.is_success:
        return NOT_CALLED("The gateway answered without calling the upstream.", received=told)
    return REFUSED(f"The gateway answered {reply.status} without calling the upstream.", received=told)


def _as_in_case(request: Request, stand_ins: dict[str, str]) -> Request:
    body = request.body
    for used, authored in stand_ins.items():
        # Some JSON writers escape every slash.
        pattern = re.escape(used).replace("/", r"\\?/")
        body = re.sub(pattern.encode(), authored.encode(), body, flags=re.IGNORECASE)
    return replace(request, body=body)
