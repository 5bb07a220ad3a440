"""From a recorded exchange to a line of the report."""

from nyro_conformance.corpus.case import Check
from nyro_conformance.exchange import Exchange, Reply, Request
from nyro_conformance.judge.findings import MUST
from nyro_conformance.judge.verdict import judge
from nyro_conformance.results import Message, Outcome, Result

_KEPT_BYTES = 1 << 18


def grade(check: Check, exchange: Exchange, *, strict: bool) -> Result:
    try:
        findings, declined = judge(check, exchange)
    except Exception as error:
        # A bug of ours costs one check its verdict, and is never put down to the gateway.
        result = ungraded(check, Outcome.ERROR, f"the judge failed: {error!r}")
        result.messages = _messages(exchange)
        return result
    failed = any(strict or finding.level == MUST for finding in findings)
    outcome = Outcome.FAIL if failed else Outcome.DECLINED if declined else Outcome.PASS
    messages = _messages(exchange) if findings else []
    return Result(check.golden.id, str(check.route), check.mode, outcome, findings, messages=messages)


def ungraded(check: Check, outcome: Outcome, reason: str) -> Result:
    return Result(check.golden.id, str(check.route), check.mode, outcome, [], reason)


def _messages(exchange: Exchange) -> list[Message]:
    messages = [_message("client", "gateway", exchange.request)]
    for call in exchange.calls[-1:]:
        messages += [_message("gateway", "upstream", call.request), _message("upstream", "gateway", call.reply)]
    return [*messages, _message("gateway", "client", exchange.reply)]


def _message(sender: str, receiver: str, message: Request | Reply) -> Message:
    body = message.body[:_KEPT_BYTES].decode("utf-8", "backslashreplace")
    if isinstance(message, Request):
        return Message(sender, receiver, message.headers, body, path=message.path)
    return Message(sender, receiver, message.headers, body, status=message.status, failure=message.failure)
