"""What a verdict says of the response leg besides its rules: where, what was lost, and what was tolerated."""

import pytest
from msgspec.structs import replace

from nyro_conformance.judge.carry import Ledger
from nyro_conformance.judge.response.errors import is_rounded_up
from nyro_conformance.judge.response.leg import judge_response
from nyro_conformance.judge.response.reading import parse_response
from nyro_conformance.judge.verdict import judge
from tests.conformance.judge.in_process import check_of, exchange_of


def rewritten(check, old, new, *, last_only=False):
    exchange = exchange_of(check)
    body = exchange.reply.body
    assert old in body
    pieces = body.rsplit(old, 1 if last_only else -1)
    exchange.reply = replace(exchange.reply, body=new.join(pieces))
    return exchange


def pointers(check, exchange):
    """As the comparisons give them."""
    call = exchange.calls[-1]
    upstream, client = parse_response(call.protocol, call.reply), parse_response(check.route.client, exchange.reply)
    violations = judge_response(check, exchange, upstream, client, Ledger())
    return [(violation.rule.id, violation.sent_at, violation.received_at) for violation in violations]


@pytest.mark.parametrize(
    ("check", "old", "new", "expected"),
    [
        # The two calls are equal, so a search by value could not tell them apart.
        (
            ("tools/identical-calls", "ca"),
            b":20}",
            b":6}",
            ("response.tool-call.arguments-changed", "/content/1", "/choices/0/message/tool_calls/1"),
        ),
        (
            ("tools/identical-calls", "ac", "stream"),
            b":20}",
            b":6}",
            ("response.tool-call.arguments-changed", "/4", "/4"),
        ),
        (
            ("tools/text-between-calls", "ag"),
            b"Clock",
            b"Watch",
            ("response.text.changed", "/candidates/0/content/parts/2/text", "/content/2/text"),
        ),
        (
            ("stops/anthropic-refusal", "ca"),
            b"content_filter",
            b"length",
            ("response.stop-reason.changed", "/stop_reason", "/choices/0/finish_reason"),
        ),
        (
            ("text/hello", "rg", "stream"),
            b'"input_tokens":23',
            b'"input_tokens":46',
            ("response.usage.changed", "/1/usageMetadata", "/8/response/usage"),
        ),
        (
            ("usage/openai-breakdowns", "cc"),
            b'"audio_tokens":5',
            b'"audio_tokens":6',
            ("response.field.lost", *["/usage/completion_tokens_details/audio_tokens"] * 2),
        ),
        (
            ("errors/rate-limit", "ag"),
            b"Too many",
            b"No",
            ("error.message.hidden", "/error/message", "/error/message"),
        ),
    ],
)
def test_a_violation_points_at_what_was_compared(check, old, new, expected):
    check = check_of(*check)
    assert pointers(check, rewritten(check, old, new, last_only=True)) == [expected]


def test_a_fault_in_repeated_content_is_located_in_the_repeat():
    check = check_of("tools/one-call", "rg", "stream")
    exchange = exchange_of(check)
    before, closing, after = exchange.reply.body.partition(b"event: response.function_call_arguments.done")
    exchange.reply.body = before + closing + after.replace(b"get_weather", b"get_rain", 1)
    assert pointers(check, exchange) == [("response.tool-call.renamed", "/0", "/5/item")]


@pytest.mark.parametrize(
    ("check", "loss"),
    [
        (("usage/cache-write", "ga"), "Cache write tokens are not reported."),
        (("tools/text-after-call", "ca"), "Text that followed a call now stands before all calls."),
    ],
)
def test_what_the_clients_protocol_has_no_place_for_is_an_allowed_loss(check, loss):
    check = check_of(*check)
    verdict = judge(check, exchange_of(check))
    assert verdict.findings == []
    assert loss in verdict.losses


def test_reasoning_may_be_kept_from_a_chat_client_but_is_listed_as_lost():
    check = check_of("reasoning/thought-then-text", "ca")
    loss = "The model's reasoning never reached the client."
    assert loss not in judge(check, exchange_of(check)).losses
    verdict = judge(check, rewritten(check, b'"reasoning', b'"private'))
    assert [finding for finding in verdict.findings if finding.level == "must"] == []
    assert loss in verdict.losses


@pytest.mark.parametrize(
    ("check", "old", "new", "tolerance"),
    [
        (("errors/rate-limit", "ag"), b"Too many", b"Upstream: Too many", "error-wrapping"),
        (("stops/anthropic-refusal", "ca"), b'"refusal":null', b'"refusal":"No."', "explained-refusal"),
        (("tools/identical-calls", "ca"), b'"content":null', b'"content":"\\n"', "blank-text"),
        (("tools/identical-calls", "ca"), b"call_d", b"call_e", "ids"),
        (
            ("reasoning/signed-thinking", "ca"),
            b'"usage":{',
            b'"usage":{"completion_tokens_details":{"reasoning_tokens":3},',
            "estimated-detail",
        ),
        (("hosted/gemini-code-execution", "cg"), b'"content":"', b'"content":"I ran some code. ', "blocks-as-text"),
    ],
)
def test_a_tolerance_is_named_only_where_it_decides(check, old, new, tolerance):
    check = check_of(*check)
    assert tolerance not in judge(check, exchange_of(check)).tolerances
    verdict = judge(check, rewritten(check, old, new))
    assert verdict.findings == []
    assert tolerance in verdict.tolerances


def test_token_counts_that_were_not_asked_for_are_not_owed():
    unasked, asked = check_of("usage/not-asked-for", "ca", "stream"), check_of("usage/plain", "ca", "stream")
    assert "unasked-usage" in judge(unasked, exchange_of(unasked)).tolerances
    assert "unasked-usage" not in judge(asked, exchange_of(asked)).tolerances


@pytest.mark.parametrize(
    ("sent", "received", "expected"),
    [(1.5, 2, True), (2, 3, True), (1.5004, 1.5, True), (1.5, 1, False), (1.5, 3, False), (20, 0, False)],
)
def test_a_wait_may_be_rounded_up_by_a_second(sent, received, expected):
    assert is_rounded_up(sent, received) is expected
