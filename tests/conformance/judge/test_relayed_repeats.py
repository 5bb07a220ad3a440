"""A Responses stream repeats its content in the final response, which an upstream may itself get wrong."""

from nyro_conformance.judge.verdict import judge
from tests.conformance.judge.in_process import check_of, exchange_of, relay


def judged(case, edit):
    check = check_of(case, "rr", "stream")
    exchange = exchange_of(check, relay)
    exchange.reply.body = edit(exchange.reply.body)
    return [finding.rule for finding in judge(check, exchange).findings]


def test_a_final_response_that_lacked_the_message_upstream_is_not_the_gateways_fault():
    rules = judged("streams/final-output-without-message", lambda body: body.replace(b'":"', b'": "'))
    assert rules == []


def test_a_call_that_the_gateway_changes_in_that_final_response_is_its_fault():
    def change_last_call(body):
        before, _, after = body.rpartition(b"Wick")
        return before + b"Oban" + after

    assert judged("streams/final-output-without-message", change_last_call) == ["response.tool-call.arguments-changed"]
