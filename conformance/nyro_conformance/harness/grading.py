"""From a recorded exchange to a line of the report."""

import base64

from msgspec.structs import replace

from nyro_conformance.corpus.case import Check
from nyro_conformance.exchange import Exchange, Failure, Reply, Request
from nyro_conformance.harness.attempts import Attempt
from nyro_conformance.harness.gateway.secrets import kept_headers, without_key
from nyro_conformance.judge.conduct import TIMING
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.judge.verdict import judge
from nyro_conformance.results import Message, Outcome, Result
from nyro_conformance.rules import MUST

_KEPT_BYTES = 1 << 18


def grade_attempt(attempt: Attempt, *, strict: bool, keep_messages: bool = False) -> Result:
    result = grade(attempt.check, attempt.exchange, strict=strict, keep_messages=keep_messages)
    result.repeated = attempt.repeat
    if attempt.late is None or result.outcome == Outcome.ERROR:
        return result
    # Being late is forgiven. What else went wrong in that attempt is not.
    late = grade(attempt.check, attempt.late, strict=strict)
    forgiven = TIMING | {finding.rule for finding in result.findings}
    if others := [finding for finding in late.findings if finding.rule not in forgiven]:
        result.findings += [replace(one, message=f"On an earlier attempt: {one.message}") for one in others]
        result.messages = late.messages + result.messages
        if fails(others, strict):
            result.outcome = Outcome.FAIL
    return result


def grade(check: Check, exchange: Exchange, *, strict: bool, keep_messages: bool = False) -> Result:
    if gap := next((turn.gap for turn in exchange.turns() if turn.gap), None):
        result = ungraded(check, Outcome.ERROR, gap)
        result.messages = _messages(exchange)
        return result
    if turn := next((turn for turn in exchange.turns() if turn.reply.failure == Failure.UNSUPPORTED), None):
        return ungraded(check, Outcome.UNSUPPORTED, f"unsupported: {turn.reply.body.decode()}.")
    try:
        findings, declined, losses, tolerances = judge(check, exchange)
    except Exception as error:
        # A bug of ours costs one check its verdict, and is never put down to the gateway.
        result = ungraded(check, Outcome.ERROR, f"the judge failed: {error!r}")
        result.messages = _messages(exchange)
        return result
    outcome = Outcome.DECLINED if declined else Outcome.PASS
    if fails(findings, strict):
        outcome = Outcome.FAIL
    messages = _messages(exchange) if findings or keep_messages else []
    return Result(
        *check.key,
        outcome,
        findings,
        messages=messages,
        losses=losses,
        tolerances=tolerances,
        retries=max(0, len(exchange.calls) - 1),
        host=exchange.host or None,
    )


def ungraded(check: Check, outcome: Outcome, reason: str) -> Result:
    return Result(*check.key, outcome, [], reason)


def fails(findings: list[Finding], strict: bool) -> bool:
    return any(strict or finding.level == MUST for finding in findings)


def _messages(exchange: Exchange) -> list[Message]:
    messages = [_message("client", "gateway", exchange.request)]
    call = exchange.calls[-1] if exchange.calls else exchange.stray
    if call is not None:
        messages += [_message("gateway", "upstream", call.request), _message("upstream", "gateway", call.reply)]
    messages.append(_message("gateway", "client", exchange.reply))
    for other in (exchange.sequel, exchange.in_company):
        if other is not None:
            messages += _messages(other)
    return messages


def _message(sender: str, receiver: str, message: Request | Reply) -> Message:
    kept = message.body[:_KEPT_BYTES]
    saved = Message(sender, receiver, kept_headers(message.headers), kept.decode("utf-8", "backslashreplace"))
    if len(message.body) > _KEPT_BYTES:
        saved.body += "…"
    if not _is_text(message.body):
        saved.body_base64 = base64.b64encode(kept).decode()
    if isinstance(message, Request):
        saved.method, saved.path = message.method, without_key(message.path)
    else:
        saved.status, saved.failure = message.status, message.failure
    return saved


def _is_text(data: bytes) -> bool:
    try:
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False
