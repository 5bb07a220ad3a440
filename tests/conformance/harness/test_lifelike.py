"""The scripted upstream's answers have what the vendors' own nearly always have, and all of it is true."""

import json
from collections import Counter

import pytest

from nyro_conformance.corpus.wire_names import stream_file
from nyro_conformance.exchange import Reply
from nyro_conformance.judge.response.reading import parse_response
from nyro_conformance.judge.verdict import judge
from nyro_conformance.pointers import dig
from nyro_conformance.reference.messages import HttpResponse
from nyro_ir import Protocol
from tests.conformance.judge.in_process import PROTOCOLS, check_of, corpus, exchange_of, relay
from tests.nyro_ir.traffic import body_of

CASES = ("text/hello", "tools/one-call", "usage/reasoning", "usage/cache-read")
CALLERS_OWN = {"input", "args", "tools", "metadata", "format"}
NOT_TRUE_OF_EVERY_CASE = {
    ("openai-chat", "event/choices/delta", "content"): "most recorded chunks are of long texts",
    ("gemini", "body/usageMetadata", "thoughtsTokenCount"): "it is left out where the model did not think",
    ("gemini", "event/candidates/content/parts/functionCall", "willContinue"): "Vertex streams arguments if asked",
}


def played(case_id, letter, mode="json"):
    return exchange_of(check_of(case_id, letter * 2, mode), relay).reply


def member_shares(protocol, replies, fewest):
    """For each kind of object that is seen often enough, the share of them that has each member."""
    holders, members = Counter(), Counter()

    def count(value, place):
        if type(value) is list:
            for item in value:
                count(item, place)
        elif type(value) is dict:
            place += f"<{value['type']}>" if "type" in value else ""
            holders[place] += 1
            for key, item in value.items():
                members[place, key] += 1
                if key not in CALLERS_OWN:
                    count(item, f"{place}/{key}")

    for reply in replies:
        response = parse_response(protocol, reply)
        count(response.payloads, "body" if response.events is None else "event")
    return {(place, key): seen / holders[place] for (place, key), seen in members.items() if holders[place] >= fewest}


def usual_members(recordings, protocol):
    responses = [one["response"] for one in recordings if one["first_party"] and one["protocol"] == protocol]
    replies = [Reply(200, one["headers"], body_of(one)) for one in responses if one and one["status"] == 200]
    return {member for member, share in member_shares(protocol, replies, 15).items() if share >= 0.8}


@pytest.mark.parametrize("letter", PROTOCOLS)
def test_answers_have_the_members_that_recorded_ones_nearly_always_have(request, letter):
    protocol = PROTOCOLS[letter]
    recordings = request.getfixturevalue("converse_recordings" if protocol == Protocol.BEDROCK else "recordings")
    ours = member_shares(protocol, [played(case, letter, mode) for case in CASES for mode in ("json", "stream")], 1)
    places = {place for place, _ in ours}
    usual = {member for member in usual_members(recordings, protocol) if member[0] in places}
    assert len(usual) > 15
    rare = {(protocol, *member) for member in usual if ours.get(member, 0) < 0.5}
    assert rare - NOT_TRUE_OF_EVERY_CASE.keys() == set()


def test_a_response_echoes_the_settings_that_reached_the_upstream():
    exchange = exchange_of(check_of("settings/temperature-zero", "cr"))
    response = json.loads(exchange.calls[0].reply.body)
    assert (response["temperature"], response["top_p"], response["truncation"]) == (0, 1, "disabled")


def test_a_zero_is_sent_only_where_it_is_true():
    def reasoning_tokens(case_id):
        return dig(json.loads(played(case_id, "c").body), "usage", "completion_tokens_details", "reasoning_tokens")

    assert reasoning_tokens("text/hello") == 0
    assert reasoning_tokens("usage/reasoning") == corpus()["usage/reasoning"].case.answer.usage.reasoning_tokens
    events = parse_response(Protocol.ANTHROPIC, played("usage/cache-read", "a", "stream")).payloads
    assert (
        events[-2]["usage"]["cache_read_input_tokens"] == events[0]["message"]["usage"]["cache_read_input_tokens"] > 0
    )


@pytest.mark.parametrize("case_id", ["text/bare-answer", "fields/chat-bookkeeping"])
def test_a_bare_answer_and_an_authored_one_are_played_as_they_are(case_id):
    assert played(case_id, "c").body == corpus()[case_id].files["openai-chat.response.json"]


@pytest.mark.parametrize("mode", ["json", "stream"])
@pytest.mark.parametrize("letter", PROTOCOLS)
def test_a_gateway_may_drop_all_that_was_added(letter, mode):
    check = check_of("text/hello", letter * 2, mode)
    protocol = PROTOCOLS[letter]
    bare = check.golden.files[f"{protocol}.response.json" if mode == "json" else stream_file(protocol)]

    async def tidying(call, send):
        return HttpResponse(200, (await send(call)).headers, bare)

    exchange = exchange_of(check, tidying)
    assert len(exchange.reply.body) < len(exchange.calls[0].reply.body)
    assert judge(check, exchange).findings == []
