"""What real gateways do gives one finding, which says no more than the wire shows."""

import pytest
from msgspec.structs import replace

from nyro_conformance.judge.verdict import judge
from tests.conformance.judge.in_process import check_of, exchange_of
from tests.conformance.judge.test_meaning import edited


def found(check, exchange):
    return {finding.rule: finding.message for finding in judge(check, exchange).findings}


def with_reply(check, change, **members):
    exchange = exchange_of(check)
    return found(check, replace(exchange, reply=replace(exchange.reply, body=change(exchange.reply.body), **members)))


def with_request(check, edits):
    exchange = exchange_of(check)
    call = exchange.calls[-1]
    request = replace(call.request, body=edited(call.request.body, edits))
    return found(check, replace(exchange, calls=[replace(call, request=request)]))


@pytest.mark.parametrize(("value", "rules"), [("", []), ("fp_1", ["response.field.invented"])])
def test_an_empty_text_is_no_invention(value, rules):
    findings = with_reply(check_of("text/hello", "ca"), lambda body: edited(body, {"system_fingerprint": value}))
    assert list(findings) == rules


@pytest.mark.parametrize(
    ("case", "rule"),
    [
        ("failures/cut-in-text", "error.stream.cut-hidden"),
        ("failures/error-after-text", "error.stream.swallowed"),
        ("text/hello", "stream.chat.finish-missing"),
    ],
)
def test_only_a_whole_answer_needs_a_finish_reason(case, rule):
    def done_alone(body):
        unwanted = (b'"error"', b"[DONE]", b'"finish_reason":"')
        lines = [line for line in body.split(b"\n\n") if line and not any(word in line for word in unwanted)]
        return b"\n\n".join([*lines, b"data: [DONE]", b""])

    findings = with_reply(check_of(case, "ca", "stream"), done_alone)
    assert [name for name in findings if name.startswith(("error.", "stream."))] == [rule]


def test_our_names_for_errors_are_not_quoted_as_the_upstream_s():
    body = b'{"error":{"message":"Failed.","type":"server_error"}}'
    findings = with_reply(check_of("errors/unknown-status", "cc"), lambda _: body, status=500)
    assert findings["error.kind.changed"] == (
        "The upstream's error is of no known kind, and the client's of the kind server error. "
        "The status 409 became 500."
    )


@pytest.mark.parametrize(("extra", "words"), [(lambda text: text[:8], "Pieces of"), (lambda _: "Hm?", "did not send")])
def test_reasoning_that_the_client_sent_is_not_called_new(extra, words):
    def with_extra(blocks):
        return [{"type": "thinking", "thinking": extra(blocks[0]["thinking"]), "signature": "c2ln"}, *blocks]

    findings = with_request(check_of("reasoning/anthropic-history", "aa"), {"messages/1/content": with_extra})
    assert words in findings["request.text.invented"]
