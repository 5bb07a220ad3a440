"""From a recorded exchange to a line of the report."""

from nyro_conformance.corpus.case import Check
from nyro_conformance.exchange import Exchange, Reply, Request
from nyro_conformance.harness.secrets import kept_headers, without_key
from nyro_conformance.judge.findings import MUST
from nyro_conformance.judge.verdict import allowed_losses, judge
from nyro_conformance.results import Message, Outcome, Result

_KEPT_BYTES = 1 << 18


def grade(check: Check, exchange: Exchange, *, strict: bool, keep_messages: bool = False) -> Result:
    if gap := next((turn.gap for turn in exchange.turns() if turn.gap), None):
        result = ungraded(check, Outcome.ERROR, gap)
        result.messages = _messages(exchange)
        return result
    try:
        findings, declined = judge(check, exchange)
        losses = allowed_losses(check, exchange, findings)
    except Exception as error:
        # A bug of ours costs one check its verdict, and is never put down to the gateway.
        result = ungraded(check, Outcome.ERROR, f"the judge failed: {error!r}")
        result.messages = _messages(exchange)
        return result
    failed = any(strict or finding.level == MUST for finding in findings)
    outcome = Outcome.FAIL if failed else Outcome.DECLINED if declined else Outcome.PASS
    messages = _messages(exchange) if findings or keep_messages else []
    return Result(
        *check.key, outcome, findings, messages=messages, losses=losses, retries=max(0, len(exchange.calls) - 1)
    )


def ungraded(check: Check, outcome: Outcome, reason: str) -> Result:
    return Result(*check.key, outcome, [], reason)


def _messages(exchange: Exchange) -> list[Message]:
    messages = [_message("client", "gateway", exchange.request)]
    for call in exchange.calls[-1:]:
        messages += [_message("gateway", "upstream", call.request), _message("upstream", "gateway", call.reply)]
    messages.append(_message("gateway", "client", exchange.reply))
    return messages + (_messages(exchange.sequel) if exchange.sequel else [])


def _message(sender: str, receiver: str, message: Request | Reply) -> Message:
    body = message.body[:_KEPT_BYTES].decode("utf-8", "backslashreplace")
    if isinstance(message, Request):
        return Message(sender, receiver, kept_headers(message.headers), body, path=without_key(message.path))
    return Message(
        sender, receiver, kept_headers(message.headers), body, status=message.status, failure=message.failure
    )
