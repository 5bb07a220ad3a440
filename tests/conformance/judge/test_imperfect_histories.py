"""A gateway repairs or refuses a history that its client trimmed, retried or interrupted."""

import json

import pytest

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.request.defects import own_request_defects
from nyro_conformance.judge.validity.defects import check_request
from nyro_conformance.judge.verdict import judge
from nyro_conformance.reference.messages import Call, HttpResponse
from nyro_conformance.reference.translation import translate
from nyro_ir import AiError, AiErrorKind, encode_error
from tests.conformance.judge.in_process import PROTOCOLS, check_of, exchange_of

SOUTH_CALL = {
    "role": "assistant",
    "tool_calls": [{"id": "call_south", "type": "function", "function": {"name": "read_probe", "arguments": "{}"}}],
}
BOTH_TRIES = {
    "role": "tool",
    "tool_call_id": "call_north",
    "content": "probe busy, trying again\nnorth soil at 18 percent",
}
CALL = {"role": "model", "parts": [{"functionCall": {"name": "f", "args": {}}}]}
RESULT = {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {"o": 1}}}]}
GEMINI_PATH = "/v1beta/models/gemini-2.5-flash:generateContent"


def verdict_of(case, route, gateway=translate):
    check = check_of(case, route)
    return judge(check, exchange_of(check, gateway))


def rules(verdict):
    return [finding.rule for finding in verdict.findings]


def repairing(layout):
    """A gateway that first lays a Chat client's messages out anew. A number stands for the message at that index."""

    async def gateway(call, send):
        body = json.loads(call.body)
        body["messages"] = [body["messages"][entry] if type(entry) is int else entry for entry in layout]
        return await translate(Call(call.protocol, call.path, call.headers, json.dumps(body).encode()), send)

    return gateway


async def refusing(call, send):
    error = encode_error(call.protocol, AiError(AiErrorKind.INVALID_REQUEST, "The history is not well formed."))
    return HttpResponse(error.status, error.headers, error.content)


@pytest.mark.parametrize("route", ["cc", "cr", "ca", "cg"])
@pytest.mark.parametrize(
    ("case", "layout", "tolerance"),
    [
        (
            "call-without-result",
            [0, {"role": "assistant", "content": "I will read its probe."}, 2],
            "unanswered-call-dropped",
        ),
        ("result-without-call", [0, 2, 3, 4], "orphan-dropped"),
        ("result-without-call", [0, SOUTH_CALL, 1, 2, 3, 4], "orphan-given-call"),
        ("repeated-result", [0, 1, 2], "repeated-result"),
        ("repeated-result", [0, 1, 3], "repeated-result"),
        ("repeated-result", [0, 1, BOTH_TRIES], "repeated-result"),
        ("text-before-result", [0, 1, 3, 2], "result-reunited"),
        ("text-before-result", [0, 2, 1, 3], "result-reunited"),
        ("late-result", [0, 1, 5, 2, 3, 4], "result-reunited"),
    ],
)
def test_a_harmless_repair_passes_under_its_name(case, layout, tolerance, route):
    verdict = verdict_of(f"imperfect/{case}", route, repairing(layout))
    assert rules(verdict) == []
    assert tolerance in verdict.tolerances


@pytest.mark.parametrize(
    ("case", "layout", "rule"),
    [
        ("call-first", [0, 3], "request.tool-call.lost"),
        ("call-without-result", [0, 2], "request.text.lost"),
        ("one-result-of-two", [0, 3], "request.tool-result.lost"),
        ("result-without-call", [0, 4], "request.tool-result.lost"),
        ("repeated-result", [0, 1, 0], "request.tool-result.lost"),
        ("text-before-result", [0, 2], "request.tool-call.lost"),
        ("text-before-result", [2, 1, 3, 0], "request.order.changed"),
    ],
)
def test_a_repair_that_costs_more_than_the_flaw_is_a_finding(case, layout, rule):
    assert rule in rules(verdict_of(f"imperfect/{case}", "ca", repairing(layout)))


def test_a_result_without_a_call_that_is_sent_on_is_one_fault():
    async def merging(call, send):
        async def forward(upstream):
            body = json.loads(upstream.body)
            text, orphan, *rest = body["messages"]
            result = {"type": "tool_result", "tool_use_id": "call_south", "content": orphan["content"]}
            body["messages"] = [{"role": "user", "content": [result, {"type": "text", "text": text["content"]}]}, *rest]
            return await send(Call(upstream.protocol, upstream.path, upstream.headers, json.dumps(body).encode()))

        return await translate(call, forward)

    (finding,) = verdict_of("imperfect/result-without-call", "ca", merging).findings
    assert finding.rule == "api.anthropic.result-orphaned"
    assert finding.message.endswith("repair it, or refuse it with a 400.")


def test_only_an_api_that_needs_an_opening_turn_may_be_given_one():
    assert "opening-turn" in verdict_of("imperfect/call-first", "cg").tolerances
    opened = repairing([0, {"role": "user", "content": "Carry on."}, 1, 2, 3])
    assert rules(verdict_of("imperfect/call-first", "ca", opened)) == ["request.text.invented"]


@pytest.mark.parametrize(
    ("case", "route", "is_right"),
    [
        ("imperfect/result-without-call", "rc", True),
        ("imperfect/call-without-result", "aa", True),
        ("imperfect/text-before-result", "rc", True),
        ("imperfect/text-before-result", "rr", False),
        ("imperfect/call-first", "cg", True),
        ("imperfect/call-first", "ca", False),
        ("imperfect/empty-turn-after-result", "ca", True),
        ("imperfect/empty-turn-after-result", "cr", False),
        ("imperfect/calls-in-two-messages", "cg", True),
        ("history/parallel-results", "rc", False),
        ("history/id-reused-in-next-round", "ca", False),
        ("tools/additional-tools", "rc", False),
    ],
)
def test_a_refusal_is_right_where_an_api_at_either_end_would_refuse(case, route, is_right):
    verdict = verdict_of(case, route, refusing)
    assert (verdict.declined, rules(verdict)) == (is_right, [] if is_right else ["gateway.refused"])


@pytest.mark.parametrize(("client", "expected"), [("c", []), ("a", ["api.chat.call-unanswered"])])
def test_only_a_native_route_may_leave_the_refusal_to_the_upstream(client, expected):
    def request(letter):
        return exchange_of(check_of("imperfect/call-without-result", letter * 2)).request

    received = request("c")
    found = own_request_defects(request(client), received, Leg(PROTOCOLS[client], PROTOCOLS["c"]), [], None)
    assert [violation.rule.id for violation in found] == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"contents": [CALL, RESULT]}, ["api.gemini.call-first"]),
        ({"contents": [{"role": "model", "parts": [{"text": "Hello."}]}, CALL, RESULT]}, ["api.gemini.call-first"]),
        ({"contents": [CALL, RESULT], "cachedContent": "cachedContents/earlier"}, []),
        ({"contents": [{"parts": [{"text": "Hello."}]}, CALL, RESULT, CALL, RESULT]}, []),
    ],
)
def test_a_gemini_call_follows_a_user_turn_or_a_result(body, expected):
    found = check_request(PROTOCOLS["g"], body, path=GEMINI_PATH, headers={})
    assert [violation.rule.id for violation in found] == expected


def test_calls_of_one_turn_that_share_an_id_are_answered_in_their_order():
    case = "history/id-repeated-in-a-turn"
    assert rules(verdict_of(case, "ca")) == []
    assert set(rules(verdict_of(case, "ca", repairing([0, 1, 3, 2])))) == {"request.tool-result.mispaired"}


@pytest.mark.parametrize(
    ("route", "words", "is_right"),
    [
        ("ca", "(no output)", True),
        ("cg", "[Empty result]", True),
        ("cc", "(no output)", False),
        ("ca", "null", False),
        ("ca", "Error: no output", False),
    ],
)
def test_an_empty_result_may_say_only_that_it_is_empty(route, words, is_right):
    filled = {"role": "tool", "tool_call_id": "call_e", "content": words}
    verdict = verdict_of("history/empty-result", route, repairing([0, 1, filled, 3]))
    assert rules(verdict) == ([] if is_right else ["request.tool-result.changed"])
