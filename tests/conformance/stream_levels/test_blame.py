"""Who is at fault for the form of a stream, and what such a finding leaves to be found."""

import json

import pytest

from nyro_conformance.judge.validity.defects import stream_defects
from nyro_conformance.judge.verdict import judge
from nyro_conformance.selftest.variants.editing import edited
from nyro_conformance.traffic.entries import Found
from nyro_conformance.traffic.linting import lint
from nyro_conformance.traffic.recorders import from_record
from nyro_conformance.traffic.secrets import Secrets
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI
from tests.conformance.judge.in_process import check_of, corpus, exchange_of, relay
from tests.conformance.judge.test_grammar import CALL, DELTA, bytes_of, events_of
from tests.conformance.judge.valid_wire import GONE

FRAMING_CASES = [name for name, golden in corpus().items() if golden.case.script.framing]
WEATHER = {"name": "weather", "input_schema": {"type": "object"}}
BETA = {"Anthropic-Beta": "interleaved-thinking-2025-05-14,fine-grained-tool-streaming-2025-05-14"}


def broken(protocol, *edits, **request):
    return [found.rule.id for found in stream_defects(protocol, events_of(protocol, *edits), **request)]


def rules_of(check, gateway):
    return [finding.rule for finding in judge(check, exchange_of(check, gateway)).findings]


def replacing(old, new):
    return edited(response=lambda message: message.update(bytes=[[old, new]]))


@pytest.mark.parametrize("route", ["cc", "rr", "aa", "gg"])
@pytest.mark.parametrize("case", FRAMING_CASES)
def test_a_form_that_is_only_relayed_is_not_the_gateways_fault(case, route):
    assert rules_of(check_of(case, route, "stream"), relay) == []


@pytest.mark.parametrize(("case", "route"), [("framing/comments", "gc"), ("framing/no-space", "gg")])
def test_a_form_from_another_protocol_or_of_the_gateways_own_is_its_fault(case, route):
    commenting = replacing("data: ", ": working\n\ndata: ")
    assert rules_of(check_of(case, route, "stream"), commenting) == ["stream.gemini.comment"]


def test_data_that_no_sdk_parses_does_not_make_the_answer_unreadable():
    chatty = replacing("event: message_stop", "data: working\n\nevent: message_stop")
    assert rules_of(check_of("text/hello", "ac", "stream"), chatty) == []


def test_a_habit_of_every_stream_hides_no_other_fault():
    assert broken(CHAT, (f"/1/{DELTA}/role", "assistant"), (f"/3/{CALL}/id", "c3")) == [
        "stream.chat.role-repeated",
        "stream.chat.call-index",
    ]
    assert broken(GEMINI, ("data: ", "data:"), ("/1/candidates/0/content", GONE), ("/0/colour", "red")) == [
        "stream.gemini.no-space",
        "stream.gemini.empty-chunk",
        "schema.event.unknown-key",
    ]


def test_a_block_that_never_stops_is_not_also_an_overlap():
    assert broken(ANTHROPIC, ("/3", GONE)) == ["stream.anthropic.block-unclosed"]


@pytest.mark.parametrize(
    ("tool", "headers", "is_fault"),
    [
        (WEATHER, {}, True),
        (WEATHER | {"eager_input_streaming": True}, {}, False),
        (WEATHER | {"eager_input_streaming": True, "name": "other"}, {}, True),
        (WEATHER, BETA, False),
        (WEATHER | {"eager_input_streaming": False}, BETA, True),
    ],
)
def test_input_that_is_streamed_eagerly_need_not_be_json(tool, headers, is_fault):
    cut = ("/5/delta/partial_json", '{"city": "Os')
    found = broken(ANTHROPIC, cut, request_body={"tools": [tool]}, headers=headers)
    assert found == ["stream.anthropic.tool-input"] * is_fault


def test_lint_quotes_no_event_that_holds_a_secret():
    def message(arguments):
        call = {"functionCall": {"name": "log_in", "args": arguments}}
        body = bytes_of(GEMINI, ("/0/candidates/0/content/parts/0", call), ("data: ", "data:")).decode()
        record = {"protocol": GEMINI, "response": {"status": 200, "headers": {}, "body": body}}
        [finding] = lint(Found("one", from_record(record)), Secrets()).findings
        return finding.message

    assert json.dumps({"user": "ada"}) in message({"user": "ada"})
    assert "hunter" not in message({"password": 'hunter"two\u00e9-2000'})
