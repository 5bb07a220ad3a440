import base64
import difflib
import json
import random

import pytest

from nyro_conformance.judge.evidence import present
from nyro_conformance.reports import detail
from nyro_conformance.reports.bodies import Body, legs, pinpoint
from nyro_conformance.reports.detail import explain, print_check
from nyro_conformance.results import Message
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side
from tests.conformance.reports.sample import PICTURE, changed_greeting, check, printed, turn

CHANGED = RuleSet(Side.REQUEST, Feature.TEXT, Harm.BREAKAGE).add(
    "request.tale.changed", MUST, Change.CHANGED, "", "", title=""
)


def lines_of(text):
    return Body(Message("gateway", "client", {}, text)).lines


def test_check(text_snapshot):
    assert printed(print_check, changed_greeting()) == text_snapshot


def test_bodies_in_two_protocols_are_not_compared_whole():
    result = changed_greeting()
    result.route = "anthropic:gemini"
    assert "What the gateway changed" not in printed(print_check, result)


def test_a_rule_of_this_release_is_given_with_its_source():
    assert "\n  source    " in printed(print_check, check("a/x", "request.text.lost"))


def test_values_that_the_finding_shortened_are_compared_whole():
    sent, received = ({"tale": {"start": start, "middle": "la " * 200, "end": end}} for start, end in ("ab", "cd"))
    result = check("a/x", outcome="fail")
    result.findings = [
        present(CHANGED("Changed.", sent=sent["tale"], received=received["tale"], sent_at="/tale", received_at="/tale"))
    ]
    result.messages = turn(sent, received, {}, {})
    assert 'differs   /end changed from "b" to "d"' in printed(print_check, result)


def test_a_finding_is_placed_in_the_turn_that_holds_its_value():
    bodies = [Body(message) for word in ("one", "two") for message in turn({"say": word}, {}, {"say": "x"}, {})]
    pairs = legs(bodies)
    assert [leg.name for leg in pairs] == ["request, turn 1", "answer, turn 1", "request, turn 2", "answer, turn 2"]
    for word, body in (("one", bodies[0]), ("two", bodies[4])):
        assert pinpoint(present(CHANGED("", sent=word, sent_at="/say")), pairs) == ((body, "/say"), None)


def test_a_gateway_that_answered_by_itself_has_two_messages():
    result = changed_greeting()
    del result.messages[1:3]
    assert "== 2. gateway → client ==" in printed(print_check, result)


def test_long_base64_is_shortened_and_still_tells_two_files_apart():
    one, other = (lines_of(json.dumps(PICTURE + end))[0] for end in "AB")
    assert one != other
    assert len(one) < 100


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("", []),
        ("<h1>Bad\r\nGateway", [r"<h1>Bad\r", "Gateway"]),
        ('{"cut": [1,\n2', ['{"cut": [1,', "2"]),
        ("[12345678901234567890123]", ["[", "  12345678901234567890123", "]"]),
        ('data: {"a": 1}\r\n\r\ndata: [DONE]', ['{"a":1}', "[DONE]  (no blank line ends it)"]),
    ],
)
def test_any_body_can_be_read(body, lines):
    assert lines_of(body) == lines


def test_an_explanation_follows_json_and_not_python():
    assert explain({"a": 1, "b/c": True}, {"a": 1.0, "b/c": 1}) == ["/b~1c changed from true to 1"]


def test_two_long_texts_are_shown_where_they_part():
    (line,) = explain("la " * 900 + "day", "la " * 900 + "night")
    assert line.endswith('night"')
    assert len(line) < 250


def test_the_deepest_json_allowed_gets_an_answer():
    assert len(explain(*(json.loads("[" * 255 + digit + "]" * 255) for digit in "12"))) == 1


def response(content):
    text = content.decode("utf-8", "backslashreplace")
    return Body(Message("gateway", "client", {}, text, status=200, body_base64=base64.b64encode(content).decode()))


def test_a_binary_body_is_shown_as_the_start_of_a_hex_dump():
    lines = response(b"\0\0\0\x9aframe" + bytes(5000)).lines
    assert lines[0] == "0000  00 00 00 9a 66 72 61 6d 65 00 00 00 00 00 00 00  ....frame......."
    assert (len(lines), lines[-1][:13]) == (65, "…[5009 bytes,")


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (b"caf\xe9", [r"caf\xe9"]),
        (b'data: {"a": 1}\n\ndata: "caf\xe9"\n\n', ['{"a":1}', r'"caf\xe9"']),
        (b'[{"a": 1},\r\n{"a": 2}]', ['{"a":1}', '{"a":2}']),
        (b'[{"a": 1},', ['{"a":1}  (the array has no closing bracket after it)']),
        (b'[{"a": 1},\n{"a', ['[{"a": 1},', '{"a']),
    ],
)
def test_a_stream_in_any_framing_has_a_line_for_each_event(content, lines):
    assert response(content).lines == lines


@pytest.mark.parametrize(("method", "line"), [("GET", "GET /v1/models"), (None, "POST /v1/models")])
def test_a_request_is_shown_with_its_method(method, line):
    assert Body(Message("client", "gateway", {}, "", path="/v1/models", method=method)).head == [line]


def test_texts_are_not_compared_line_by_line(monkeypatch):
    monkeypatch.delattr(difflib, "unified_diff")
    assert explain({"a": "one\ntwo"}, {"a": "one\nsix"}) == [r'/a changed from "one\ntwo" to "one\nsix"']


def test_one_event_more_in_a_long_stream_is_one_difference():
    events = [f'data: {{"type": "t{number % 7}"}}\n\n'.encode() for number in range(500)]
    result = changed_greeting()
    result.messages[2].body = b"".join(events).decode()
    result.messages[3].body = b"".join([*events[:100], b'data: {"type": "ping"}\n\n', *events[100:]]).decode()
    told = printed(print_check, result).partition("What the gateway changed in the answer")[2].partition("Verdict")[0]
    assert (told.count("event "), "event 100 was added" in told) == (1, True)


def test_aligned_runs_cover_both_lists_in_order():
    chance = random.Random(3)
    for _ in range(20):
        before, after = (chance.choices("abcdef", k=chance.randrange(300)) for _ in range(2))
        runs = list(detail._aligned(before, after))
        assert [before[index] for _, ours, _ in runs for index in ours] == before
        assert [after[index] for _, _, theirs in runs for index in theirs] == after
        assert all([before[i] for i in ours] == [after[i] for i in theirs] for alike, ours, theirs in runs if alike)
